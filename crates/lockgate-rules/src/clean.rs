//! A person's own words, out of what a host calls a prompt.

use lockgate_core::typed_secrets;

const MAX_CHARS: usize = 4000;
/// How the names of the tags that hosts inject begin.
const INJECTED: &str = "system-reminder system_ task-notification agent-message teammate-message cross-session- command- \
                        local-command- bash-input bash-stdout bash-stderr ide_ pasted user-prompt-submit-hook hook_ \
                        environment_context user_instructions turn_aborted subagent_notification scheduled-task";
const PLACEHOLDERS: [&str; 6] = ["[Image #", "[Image:", "[Image]", "[Pasted ", "[...Truncated", "[Request interrupted"];
/// How a prompt that nobody typed begins.
const GENERATED: [&str; 7] = [
    "Base directory for this skill:",
    "This session is being continued from",
    "Caveat: The messages below",
    "Stop hook feedback:",
    "[SYSTEM NOTIFICATION",
    "# AGENTS.md instructions",
    "lockgate:",
];

/// `None` if nothing of `prompt` was typed, or it is a command.
pub fn own_words(prompt: &str) -> Option<String> {
    let prompt = prompt.split("--- Content from referenced files ---").next().unwrap_or_default();
    let typed = without_blocks(prompt);
    let typed = typed.trim();
    let first = typed.split_whitespace().next()?;
    let slash_command = first.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']));
    let own_command = first == "lockgate" && typed.split_whitespace().nth(3).is_none();
    if slash_command || own_command || GENERATED.iter().any(|start| typed.starts_with(start)) {
        return None;
    }
    // Redacting more than is kept means that the cut leaves no half of a secret.
    Some(first_chars(&typed_secrets::redact(first_chars(typed, 2 * MAX_CHARS)), MAX_CHARS).to_owned())
}

pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

fn without_blocks(prompt: &str) -> String {
    let mut kept = String::new();
    let mut rest = prompt;
    while kept.len() < 8 * MAX_CHARS {
        let Some(at) = memchr::memchr3(b'<', b'[', b'`', rest.as_bytes()) else { return kept + rest };
        kept.push_str(&rest[..at]);
        let skipped = block_length(&rest[at..]);
        if skipped.is_none() {
            kept.push_str(&rest[at..=at]);
        }
        rest = &rest[at + skipped.unwrap_or(1)..];
    }
    kept
}

/// The length of the injected or pasted block that `text` begins with. One that is never closed runs to the end.
fn block_length(text: &str) -> Option<usize> {
    let through = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    if text.starts_with("```") {
        return Some(through(3, "```"));
    }
    if PLACEHOLDERS.iter().any(|start| text.starts_with(start)) {
        return Some(through(0, "]"));
    }
    let tag = text.strip_prefix('<')?;
    let name = &tag[..tag.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')?];
    if !INJECTED.split(' ').any(|start| name.starts_with(start)) {
        return None;
    }
    let opened = through(0, ">");
    if text[..opened].ends_with("/>") {
        return Some(opened);
    }
    // A block may quote another of its kind.
    let mut depth = 1;
    let closed = text[opened..].match_indices(name).map(|(at, _)| opened + at).find(|&at| {
        depth += i32::from(text[..at].ends_with('<')) - i32::from(text[..at].ends_with("</"));
        depth == 0
    });
    Some(closed.map_or(text.len(), |at| through(at, ">")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_typed_is_left() {
        for (prompt, expected) in [
            ("Add a footer<system-reminder>You missed it</system-reminder>", Some("Add a footer")),
            ("<ide_selection a=\"b\">x</ide_selection>\nfix <div> and a[0] `b`", Some("fix <div> and a[0] `b`")),
            ("<system-reminder>a<system-reminder>b</system-reminder>c</system-reminder>é", Some("é")),
            ("See [Image #1][Pasted text #2 +40 lines]this", Some("See this")),
            ("Why?\n```\nYou forgot\n```", Some("Why?")),
            ("Look <pasted_content id=\"1\">You forgot</pasted_content id=\"1\">", Some("Look")),
            ("Read @a.py\n--- Content from referenced files ---\nwrong", Some("Read @a.py")),
            ("/srv/app/a.py is wrong", Some("/srv/app/a.py is wrong")),
            ("<task-notification>\n<result>cut short", None),
            ("<agent-message from=\"a\">\nwrong\n</agent-message>", None),
            ("[Image: source: /tmp/a.png]", None),
            ("/lockgate:approve", None),
            ("lockgate approve", None),
            ("lockgate: refunds is not done (step 2 of 3, build).", None),
            (" \n", None),
        ] {
            assert_eq!(own_words(prompt).as_deref(), expected, "{prompt}");
        }
    }

    #[test]
    fn the_cut_leaves_no_part_of_a_secret() {
        let words = own_words(&format!("{} ghp_{} and more", "é".repeat(3980), "x7Qm2Lp9Zr4T".repeat(3))).unwrap();
        assert!(!words.contains("x7Qm"));
        assert_eq!(own_words(&"é <".repeat(100_000)).unwrap().chars().count(), MAX_CHARS);
    }
}
