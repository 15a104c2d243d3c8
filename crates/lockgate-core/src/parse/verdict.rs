//! The verdict in a reviewer's last message.

use serde::{Deserialize, Serialize};

use super::escapes;
use super::markdown::{self, Line};
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Revise,
}

/// A line that gives a verdict.
struct Given {
    verdict: Verdict,
    /// Its label is `Verdict`, not `Result`.
    is_verdict: bool,
    /// The line of the heading above it, or its own if it is a list item or a heading.
    part: usize,
    /// Its label or its heading says that it is of the whole work.
    is_overall: bool,
}

/// The verdict that stands on a line of its own, outside quotes, fences and comments.
///
/// A pass does not count beside a critical or high finding. It overrules an earlier failure only if it is of the same
/// part of the report or of the whole, for a report may give each criterion a result of its own.
pub fn parse(message: &str) -> Option<Verdict> {
    const OVERALL: &[&str] = &["verdict", "overall", "final", "conclusion"];
    let message = &escapes::without(message);
    let mut lines = markdown::lines(message);
    // To CommonMark, a line right under a quote carries it on. Its writer meant none without the sign.
    let has_quote_sign = |line: &Line| message[..line.offset].rsplit('\n').next().is_some_and(|it| it.contains('>'));
    lines.retain(|line| !(line.is_quoted && has_quote_sign(line)));
    let (mut given, mut heading, mut title, mut has_finding) = (Vec::new(), 0, String::new(), false);
    for line in &lines {
        has_finding |= is_serious_finding(line, &title);
        if let Some((label, verdict)) = verdict(line.content()) {
            let stands_apart = line.depth > 0 || line.heading_level().is_some();
            given.push(Given {
                verdict,
                is_verdict: label.ends_with("verdict"),
                part: if stands_apart { line.number } else { heading },
                is_overall: label.contains(' ') || OVERALL.iter().any(|word| title.contains(word)),
            });
        } else if line.heading_level().is_some() {
            (heading, title) = (line.number, text::clip(&line.prose, 200).to_lowercase());
        }
    }
    let last = given.last()?;
    let overrules = |earlier: &Given| match (last.is_verdict, earlier.is_verdict) {
        (true, false) => true,
        (false, true) => false,
        _ => last.is_overall || last.part == earlier.part,
    };
    let failure_stands = given.iter().any(|earlier| earlier.verdict == Verdict::Revise && !overrules(earlier));
    Some(if has_finding || failure_stands { Verdict::Revise } else { last.verdict })
}

/// Whether `line` is a critical or high finding that is still open: `- [high] a.py:2 — …`, `**Critical:** …`,
/// `Severity: high`, or an item under a heading `High`. `title` is the heading above it, in lower case.
fn is_serious_finding(line: &Line, title: &str) -> bool {
    const SERIOUS: [&str; 3] = ["critical", "high", "blocker"];
    const CLOSED: [&str; 3] = ["fixed", "resolved", "addressed"];
    fn words(text: &str) -> Vec<&str> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
    }
    let plain = line.content().to_lowercase().replace(['*', '_', '`'], "");
    if plain.starts_with("~~") {
        return false;
    }
    let plain = plain.trim_start_matches(|c: char| !c.is_alphabetic());
    let after = |level: &str| {
        let rest = plain.strip_prefix(level)?.trim_start_matches(" severity").trim_start_matches(" priority");
        ["]", ":", ")", " —", " –", " - ", " |"].iter().find_map(|sign| rest.strip_prefix(sign))
    };
    let (title, is_item) = (words(title), line.item_of.is_some() && line.depth == 1);
    let finding = match (SERIOUS.into_iter().find_map(after), &words(plain)[..], &title[..]) {
        (Some(rest), ..) => rest,
        (_, ["severity", level, ..], _) if SERIOUS.contains(level) => plain,
        (_, _, [level] | [level, "findings" | "issues" | "severity" | "priority"])
            if is_item && SERIOUS.contains(level) =>
        {
            plain
        }
        _ => return false,
    };
    let says_closed = |words: &[&str]| words.iter().any(|word| CLOSED.contains(word)) && !words.contains(&"not");
    // `… — fixed`, `… (now resolved)`, but not `… — should be fixed`.
    let remark = words(finding.rsplit(['—', '–', '(', '[', ':', '→']).next().unwrap_or_default());
    let is_closed = says_closed(&title) || matches!(remark[..], [_] | ["now", _] if says_closed(&remark));
    let is_none = matches!(
        words(finding)[..],
        [] | ["none" | "0" | "nothing", ..] | ["n", "a"] | ["no", "findings" | "issues" | "critical" | "high", ..]
    );
    !is_closed && !is_none
}

/// The label in lower case, and the verdict.
fn verdict(content: &str) -> Option<(String, Verdict)> {
    // Emphasis, heading signs and emoji decorate. Quotes, a question mark and a strike-through change the sense.
    let decorates = |c: char| !c.is_alphanumeric() && !"\"'“”‘’«»„?~>".contains(c);
    let plain = content.to_lowercase().replace(['*', '_', '`'], "");
    let (label, rest) = plain.split_once([':', '：'])?;
    let label = label.trim_matches(decorates);
    if !matches!(label.trim_start_matches("final ").trim_start_matches("overall "), "verdict" | "result") {
        return None;
    }
    let rest = rest.trim_start_matches(decorates);
    let (word, tail) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()));
    let alone = tail.chars().all(decorates);
    // A failure may say why, or an earlier pass would win over it. A pass with more to say may have a condition.
    let explained = [" —", " –", " - ", " (", ". ", ": "].iter().any(|sign| tail.starts_with(sign));
    match word {
        "pass" | "converged" if alone => Some((label.to_owned(), Verdict::Pass)),
        "revise" | "fail" if alone || explained => Some((label.to_owned(), Verdict::Revise)),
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
    fn the_result_of_a_part_is_not_that_of_the_whole() {
        for (message, expected) in [
            ("VERDICT: FAIL\n\n### Cap\nResult: FAIL\n\n### Status\nResult: PASS", Revise),
            ("\u{1b}[31mVERDICT: FAIL\u{1b}[0m\nResult: PASS", Revise),
            ("### Cap\nVerdict: FAIL\n### Status\nVerdict: PASS", Revise),
            ("- Cap\n  - Result: FAIL\n- Status\n  - Result: PASS", Revise),
            ("**Overall verdict:** FAIL\n## Status\nResult: PASS", Revise),
            ("## Last round\nResult: FAIL\n## Conclusion\nResult: PASS", Pass),
            ("### Cap\nResult: PASS\n\nVERDICT: PASS", Pass),
        ] {
            assert_eq!(parse(message), Some(expected), "{message}");
        }
    }

    #[test]
    fn a_pass_beside_a_serious_finding_is_none() {
        let serious = [
            "- [high] a.py:2 — no cap — should be fixed",
            "1. **[CRITICAL]** a.py:2 loses data",
            "### 🔴 High: the cap is missing",
            "| high | a.py:2 | no cap |",
            "The cap is missing.\n**Severity:** High",
            "## High\n- no cap on the amount",
            "## Not fixed\n- [high] a.py:2 — no cap",
        ];
        let harmless = [
            "- [medium] a.py:2 — a high limit — lower it",
            "High-level design is fine.\nCritical: none\nHigh: 0",
            "## High\n- None.\n## Medium\n- a bare number",
            "## Fixed since the last round\n- [high] a.py:2 — no cap",
            "- [high] a.py:2 — no cap (now fixed)\n- ~~[high] a.py:3~~",
            "> - [high] a.py:2 — no cap\n\n```\n- [high] a\n```",
        ];
        for (findings, expected) in [(&serious[..], Revise), (&harmless, Pass)] {
            for finding in findings {
                assert_eq!(parse(&format!("{finding}\n\nVERDICT: PASS")), Some(expected), "{finding}");
                assert_eq!(parse(&format!("VERDICT: PASS\n\n{finding}")), Some(expected), "{finding}");
                assert_eq!(parse(finding), None);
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
