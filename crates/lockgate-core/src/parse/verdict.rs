//! The verdict in a reviewer's last message.

use serde::{Deserialize, Serialize};

use super::markdown;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Revise,
}

/// The last verdict that stands on a line of its own, outside quotes, fences and comments.
pub fn parse(message: &str) -> Option<Verdict> {
    markdown::lines(message).iter().rev().find_map(|line| verdict(&line.prose))
}

fn verdict(line: &str) -> Option<Verdict> {
    let content = markdown::content(line);
    if line[..line.len() - content.len()].contains('>') {
        return None;
    }
    // Emphasis, heading signs and emoji decorate. Quotes, a question mark and a strike-through change the sense.
    let decorates = |c: char| !c.is_alphanumeric() && !"\"'“”‘’«»„?~>".contains(c);
    let plain = content.to_lowercase().replace(['*', '_', '`'], "");
    let (label, rest) = plain.split_once([':', '：'])?;
    if !matches!(label.trim_matches(decorates), "verdict" | "result") {
        return None;
    }
    let rest = rest.trim_start_matches(decorates);
    let (word, tail) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()));
    let alone = tail.chars().all(decorates);
    // A failure may say why, or an earlier pass would win over it. A pass with more to say may have a condition.
    let explained = [" —", " –", " - ", " (", ". ", ": "].iter().any(|sign| tail.starts_with(sign));
    match word {
        "pass" | "converged" if alone => Some(Verdict::Pass),
        "revise" | "fail" if alone || explained => Some(Verdict::Revise),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Pass, Revise};
    use super::*;

    #[test]
    fn a_verdict_is_a_line_of_its_own() {
        for (expected, messages) in [
            (Some(Pass), &["VERDICT: PASS", "result: converged", "### VERDICT: **PASS**", "**Verdict**: `pass`."][..]),
            (
                Some(Pass),
                &["- ✅ _Result:_ PASS ✅", "VERDICT: FAIL\nFixed since.\nVERDICT:PASS\nBye", "1. Result: [PASS]"],
            ),
            (Some(Revise), &["Result: REVISE", "VERDICT: PASS\nVERDICT: FAIL", "VERDICT: FAIL\n> VERDICT: PASS"]),
            (Some(Revise), &["Result: PASS\nVERDICT: REVISE — two findings", "Result: FAIL\n```\nResult: PASS\n```"]),
            (None, &["", "VERDICT: PASS | FAIL", "VERDICT: FAIL | PASS", "VERDICT: PASS/FAIL", "VERDICT: PASSABLE"]),
            (
                None,
                &["I would say VERDICT: PASS", "VERDICT: PASS if it is fixed", "VERDICT: PASS?", "VERDICT: NOT PASS"],
            ),
            (None, &["\"VERDICT: PASS\"", "- > VERDICT: PASS", "~~VERDICT: PASS~~", "<!-- VERDICT: PASS -->", "PASS"]),
            (None, &["test result: pass", "VERDICT: PASS (once the cap is added)"]),
        ] {
            for message in messages {
                assert_eq!(parse(message), expected, "{message}");
            }
        }
    }

    #[test]
    fn a_failure_on_the_last_line_wins_over_any_text() {
        crate::parse::for_any_text(&["VERDICT", ":", "PASS", "FAIL", "**", ">", "```", "<!--", "-->", "- "], |text| {
            assert_eq!(parse(&format!("{text}\n\nVERDICT: FAIL")), Some(Revise));
        });
    }
}
