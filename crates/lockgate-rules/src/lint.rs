//! Requirements that would fit any product. Advice only.

use serde::Serialize;

use lockgate_core::parse::markdown;

use crate::markdown::{has, past_box, spaced};

/// Parts of the titles of sections that state requirements, and of those that do not.
const REQUIRING: &str = " state| lifecycle| capabilit| failure| edge| error| cross cutting| acceptance| requirement| \
                         business rule| permission| notification| behavio| coverage";
const TELLING: &str = " out of scope| goal| question| background| notes | assumption| future| problem| current state";
const VAGUE: &str = "gracefully|graceful|properly|appropriately|appropriate|as needed|as necessary|if needed|\
                     where applicable|as expected|robust|robustly|seamless|seamlessly|user friendly|intuitive|\
                     best practices|all edge cases|works correctly|etc|and so on|tbd|to be decided";
const NOTIFYING: &str = "notify|notifies|notified|send a notification|sends a notification|send notifications|\
                         receives a notification|gets a notification|notification is sent|notifications are sent";
const CHANNELS: &str = "email|emails|emailed|mail|sms|text message|push|in app|inbox|banner|toast|webhook|slack|teams|\
                        discord|whatsapp|telegram|phone|letter|pager|badge|bell";
const NOT_NOTIFYING: &str = "not notified|not notify|never notified|not be notified|nobody|no one|no notification";

/// A line of a spec that says too little.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Vague {
    /// From 1.
    pub line: usize,
    pub text: String,
    /// The words at fault; none for a notification with no channel.
    pub phrase: Option<&'static str>,
}

/// `line` without what stands in quotation marks or backticks.
fn unquoted(line: &str) -> String {
    let (mut kept, mut quoted, mut close) = (String::new(), String::new(), None);
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let in_word = chars.peek().is_some_and(|next| next.is_alphanumeric());
        match (close, c) {
            (Some(end), _) if c == end && !(matches!(c, '\'' | '’') && in_word) => {
                (close, quoted) = (None, String::new())
            }
            (Some(_), _) => quoted.push(c),
            (None, '"' | '`') => close = Some(c),
            (None, '\'') if !kept.ends_with(char::is_alphanumeric) => close = Some(c),
            (None, '“') => close = Some('”'),
            (None, '‘') => close = Some('’'),
            (None, _) => kept.push(c),
        }
    }
    kept + " " + &quoted
}

pub fn lint_spec(spec: &str) -> Vec<Vague> {
    let lines = markdown::lines(spec);
    let mut sections: Vec<(usize, bool)> = Vec::new();
    let mut found = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some(level) = line.heading_level() {
            sections.retain(|(open, _)| *open < level);
            let title = spaced(&line.prose);
            let names = |parts: &str| parts.split('|').any(|part| title.contains(part));
            // The document's title says nothing about its sections.
            let parent = sections.last().filter(|(level, requiring)| *level > 1 || *requiring);
            let is_title = level == 1 && lines[..at].iter().all(|line| line.heading_level() != Some(1));
            let requiring =
                !is_title && !names(TELLING) && parent.map_or(names(REQUIRING), |(_, requiring)| *requiring);
            sections.push((level, requiring));
            continue;
        }
        if line.is_quoted || !sections.last().is_some_and(|(_, requiring)| *requiring) {
            continue;
        }
        let body = past_box(line.content());
        let (all, text) = (spaced(body), spaced(&unquoted(body).replace("/etc", "")));
        if has(&all, "n a") || has(&all, "not applicable") {
            continue;
        }
        let first = |text: &str, phrases: &'static str| phrases.split('|').find(|phrase| has(text, phrase));
        // The channel may stand on the next line, where the item wraps or a list of channels begins.
        let next = lines.get(at + 1).filter(|next| next.block == line.block || body.ends_with(':'));
        let next = next.map(|next| next.content());
        let no_channel = || first(&(spaced(next.unwrap_or_default()) + &all), CHANNELS).is_none();
        let phrase = first(&text, VAGUE);
        if phrase.is_some()
            || (first(&text, NOTIFYING).is_some() && first(&text, NOT_NOTIFYING).is_none() && no_channel())
        {
            found.push(Vague { line: line.number, text: body.to_owned(), phrase });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requirement_lines_are_flagged_and_no_others() {
        let spec = "# Notifications\nRobust, at last.\n## 1. Goal\nA robust refund.\n## 5. Failure & edge cases\n\
                    - Handle errors gracefully.\n- A refund above 10 is refused.\n- It shows \"Saved properly\".\n\
                    > as needed\n```\nTBD\n```\n- N/A: nothing to handle properly\n- It reads /etc/shop and is improper.\n\
                    ### Customer\n- [ ] The customer's limit is TBD, the agent's too\n- The customer is notified.\n\
                    - The agent is notified\n  by email.\n- Nobody is notified.\n## Out of scope\n- Coupons, etc.\n\
                    ### Permissions\n- Roles, etc.\n";
        let found: Vec<_> = lint_spec(spec).into_iter().map(|vague| (vague.line, vague.phrase)).collect();
        assert_eq!(found, [(6, Some("gracefully")), (16, Some("tbd")), (17, None)]);
    }
}
