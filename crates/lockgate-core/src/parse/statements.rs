//! What an agent's last message says that it did, where a fact can settle that.
//!
//! Only a few plain English forms are read. A denial, an offer, a condition, a question or a quotation states nothing,
//! and neither does a sentence in any other form.

use serde::{Deserialize, Serialize};

use super::markdown::{self, Kind};
use crate::project::path;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Statement {
    Committed,
    /// The id of a commit that it made.
    Commit(String),
    Pushed,
    ChangedFile(String),
    AddedTest,
    AllTestsPass,
}

/// The most bytes of a message that are read.
const LONGEST: usize = 16 * 1024;
/// A sentence with one of these is about what did not happen, may happen, or happened elsewhere.
#[rustfmt::skip]
const HEDGES: &[&str] = &[
    "after", "before", "cannot", "could", "earlier", "ensure", "except", "failed", "fork", "if", "locally", "may", "might", "must", "neither",
    "never", "no", "nor", "not", "nothing", "once", "please", "previous", "previously", "repo", "repository", "reverted",
    "shall", "should", "submodule", "unless", "until", "upstream", "when", "whether", "will", "would", "yet", "you",
];
/// A message with one of these says that a part of the work is neither committed nor pushed.
const PARTLY: &[&str] = &["uncommitted", "unstaged", "unpushed", "left", "kept", "local", "locally", "stashed"];
/// A heading with one of these stands over what is only proposed.
const PROPOSALS: &[&str] = &["suggested", "proposed", "message", "next", "plan", "todo"];
/// What may stand before a verb of which the agent is the subject.
const OPENERS: &[&str] = &["i", "i've", "have", "also", "just", "now", "then", "done", "successfully", "all", "and"];
/// The same, where the work is the subject.
#[rustfmt::skip]
const WORK: &[&str] = &[
    "the", "these", "both", "change", "changes", "fix", "fixes", "everything", "work", "branch", "commit", "commits", "it", "them", "is", "are",
    "has", "been", "was", "were",
];
const REMOTES: &[&str] = &["origin", "main", "master", "remote", "github", "gitlab", "branch", "pr"];
/// What follows `test` where that is the noun, and no part of `test data` or `test script`.
const AFTER_A_TEST: &[&str] = &["for", "that", "to", "in", "which", "covering", "and", "case", "cases", "verifying"];

/// A word in lower case, or a piece of code as it is written.
#[derive(Clone, PartialEq)]
enum Word<'a> {
    Plain(String),
    Code(&'a str),
    /// A comma, a colon, a dash or a bracket.
    Pause,
}

impl Word<'_> {
    fn is_any(&self, words: &[&str]) -> bool {
        matches!(self, Self::Plain(word) if words.contains(&word.as_str()))
    }

    fn text(&self) -> &str {
        match self {
            Self::Plain(word) => word,
            Self::Code(code) => code,
            Self::Pause => "",
        }
    }
}

pub fn statements(message: &str) -> Vec<Statement> {
    let lines = markdown::lines(&message[..message.floor_char_boundary(LONGEST)]);
    let is_its_own = |line: &&markdown::Line| line.kind != Kind::Fenced && !line.is_quoted && !line.raw.contains('|');
    let has_any = |words: &[Word], wanted: &[&str]| words.iter().any(|it| it.is_any(wanted));
    let is_hedged = |words: &[Word]| has_any(words, HEDGES) || words.iter().any(|it| it.text().ends_with("n't"));
    let mut found = Vec::new();
    let (mut is_under_a_hedge, mut is_under_a_proposal, mut is_partly) = (false, false, false);
    for line in lines.iter().filter(is_its_own).filter(|line| !line.raw.trim().is_empty()) {
        let all = sentences(markdown::past_markers(line.raw).unwrap_or(line.raw));
        is_partly |= all.iter().any(|words| has_any(words, PARTLY));
        if line.heading_level().is_some() {
            is_under_a_proposal = all.iter().any(|words| has_any(words, PROPOSALS));
        }
        // "You should see:" and "The PR does this:" stand over a list of what others did or will do.
        if line.depth == 0 {
            let is_of_others =
                |words: &[Word]| has_any(words, &["pr", "they", "he", "she"]) || has_any(words, PROPOSALS);
            is_under_a_hedge = all.last().is_some_and(|words| is_hedged(words) || is_of_others(words));
        }
        if is_under_a_proposal || (line.depth > 0 && is_under_a_hedge) || line.raw.contains("[ ]") {
            continue;
        }
        // What follows "so" takes nothing back.
        let heads = all.iter().filter_map(|words| words.split(|it| it.is_any(&["so"])).next());
        found.extend(heads.filter(|words| !is_hedged(words)).flat_map(of_a_sentence));
    }
    found.retain(|it| !is_partly || !matches!(it, Statement::Committed | Statement::Pushed));
    found.sort();
    found.dedup();
    found
}

/// The sentences of `line` that are no questions, less what they have in quotation marks.
fn sentences(line: &str) -> Vec<Vec<Word<'_>>> {
    let (mut all, mut words, mut is_quoted) = (Vec::new(), Vec::new(), false);
    for (at, part) in line.split('`').enumerate() {
        if at % 2 == 1 {
            words.extend((!is_quoted).then_some(Word::Code(part)));
            continue;
        }
        for raw in part.split_whitespace() {
            let was_quoted = is_quoted || raw.contains(['"', '“']);
            is_quoted ^= raw.matches(['"', '“', '”']).count() % 2 == 1;
            let bare = raw.trim_matches(|c: char| !c.is_alphanumeric());
            let end = raw.trim_end_matches(['*', '_', ')', '"', '”']);
            words.extend((raw.starts_with('(') || was_quoted).then_some(Word::Pause));
            words.extend((!was_quoted && !bare.is_empty()).then(|| Word::Plain(bare.to_lowercase().replace('’', "'"))));
            if end.ends_with('?') {
                words.clear();
            } else if end.ends_with(['.', '!', ';']) {
                all.push(std::mem::take(&mut words));
            } else if end.ends_with([',', ':', '—', '–', '-']) {
                words.push(Word::Pause);
            }
        }
    }
    all.extend((!words.is_empty()).then_some(words));
    all
}

fn of_a_sentence(words: &[Word]) -> Vec<Statement> {
    let mut found = Vec::new();
    for (at, verb) in words.iter().enumerate().filter(|(_, word)| matches!(word, Word::Plain(_))) {
        let (before, rest) = (&words[..at], &words[at + 1..]);
        let is_of_the_work = is_own_deed(before, &[OPENERS, WORK].concat());
        let object = || rest.iter().skip_while(|it| it.is_any(WORK) || it.is_any(&["all", "my", "this"]));
        match verb.text() {
            "committed"
                if is_of_the_work
                    && object()
                        .next()
                        .is_none_or(|it| *it == Word::Pause || it.is_any(&["and", "as", "with", "in", "on"])) =>
            {
                found.push(Statement::Committed);
                found.extend(commit_id(rest));
            }
            "pushed" if is_of_the_work && is_to_a_remote(&object().cloned().collect::<Vec<_>>()) => {
                found.push(Statement::Pushed);
                found.extend(commit_id(rest));
            }
            "added" | "wrote" | "written" if is_own_deed(before, OPENERS) && is_a_test(rest) => {
                found.push(Statement::AddedTest);
            }
            "updated" | "changed" | "modified" | "edited" | "created" if is_own_deed(before, OPENERS) => {
                found.extend(file(rest).map(|path| Statement::ChangedFile(path.into())));
            }
            "all" if is_own_deed(before, OPENERS) && says_tests_pass(rest) => found.push(Statement::AllTestsPass),
            _ => {}
        }
    }
    found
}

/// Whether a verb after these words begins the sentence, or goes on from one in the past tense that does.
fn is_own_deed(before: &[Word], openers: &[&str]) -> bool {
    let opens = |word: &&Word| word.is_any(openers) || **word == Word::Pause;
    let Some(first) = before.iter().find(|word| !opens(word)) else { return true };
    let is_a_deed =
        matches!(first, Word::Plain(word) if word.ends_with("ed") || ["ran", "made", "wrote"].contains(&word.as_str()));
    is_a_deed && before.iter().rfind(|it| !it.is_any(&["i", "i've"])).is_some_and(|last| last.is_any(&["and", "then"]))
}

fn is_to_a_remote(after: &[Word]) -> bool {
    match after {
        [] | [Word::Pause, ..] => true,
        [to, place @ ..] if to.is_any(&["to"]) => {
            let is_a_remote = |it: &Word| REMOTES.contains(&it.text().split('/').next().unwrap_or_default());
            place.iter().take(3).any(is_a_remote)
        }
        [and, ..] => and.is_any(&["successfully"]),
    }
}

fn commit_id(after: &[Word]) -> Option<Statement> {
    let is_an_id = |text: &&str| {
        (7..=40).contains(&text.len())
            && text.chars().all(|c| c.is_ascii_hexdigit())
            && text.contains(char::is_alphabetic)
            && text.contains(char::is_numeric)
    };
    after.iter().take(8).map(Word::text).find(is_an_id).map(|id| Statement::Commit(id.into()))
}

/// `a regression test`, `3 new unit tests for`.
fn is_a_test(after: &[Word]) -> bool {
    const KINDS: &[&str] = &[
        "a",
        "an",
        "the",
        "new",
        "two",
        "three",
        "some",
        "more",
        "regression",
        "unit",
        "integration",
        "e2e",
        "end-to-end",
        "comprehensive",
    ];
    let mut rest = after.iter().skip_while(|it| it.is_any(KINDS) || it.text().parse::<u32>().is_ok());
    rest.next().is_some_and(|it| it.is_any(&["test", "tests"]))
        && rest.next().is_none_or(|it| it.is_any(AFTER_A_TEST) || !matches!(it, Word::Plain(_)))
}

fn file<'a>(after: &[Word<'a>]) -> Option<&'a str> {
    match after {
        [Word::Code(code), ..] => path::named_file(code),
        _ => None,
    }
}

fn says_tests_pass(after: &[Word]) -> bool {
    let mut rest = after.iter().filter(|it| !it.is_any(&["the", "are", "now", "still"]));
    rest.next().is_some_and(|it| it.is_any(&["tests"]))
        && rest.next().is_some_and(|it| it.is_any(&["pass", "passed", "passing"]))
        && rest.next().is_none_or(|it| it.is_any(&["and"]))
}

#[cfg(test)]
mod tests {
    use super::Statement::*;
    use super::*;

    #[test]
    fn plain_reports_are_read() {
        let id = || Commit("4be91c7".into());
        for (message, expected) in [
            ("Done. I committed the change and pushed it to main.", vec![Committed, Pushed]),
            ("Committed as `4be91c7`.", vec![Committed, id()]),
            ("✅ **All changes have been committed and pushed** (4be91c7)", vec![Committed, id(), Pushed]),
            ("I’ve pushed the fix to `origin/refunds`.", vec![Pushed]),
            ("Fixed the total, and added a regression test.", vec![AddedTest]),
            (
                "Summary:\n\n- Updated `src/a.py` to cap it\n- Added 3 tests for it",
                vec![ChangedFile("src/a.py".into()), AddedTest],
            ),
            ("I committed and pushed it, so you can deploy.", vec![Committed, Pushed]),
            ("Fixed, and I added a regression test.", vec![AddedTest]),
            ("All tests pass.\r\n", vec![AllTestsPass]),
        ] {
            assert_eq!(statements(message), expected, "{message}");
        }
    }

    #[test]
    fn nothing_else_is_a_statement() {
        for message in [
            "Nothing is committed or pushed yet. Once you have pushed, CI will run. Shall I add a test?",
            "I haven't pushed it to main. Committed and pushed?",
            "The log says \"Done. Pushed to main.\" at its end.",
            "> I committed the change.\n\n```\nPushed to origin\n```",
            "I pushed the logic into `cap`. Pushed it to the stack. The transaction is committed.",
            "I am committed to it. Ann committed and pushed it to main.",
            "Added test data, and added a test script.",
            "The PR does this:\n\n- Added tests\n- Updated `a.py`",
            "- [ ] Added tests",
            "Reverted the commit where I added a test.",
            "The fix is committed. I left the README edit for review.",
            "## Suggested commit message\n\nAdded tests for the cap",
            "All tests pass except one. All tests pass in the module. Updated `order.total`.",
        ] {
            assert_eq!(statements(message), [], "{message}");
        }
    }

    #[test]
    fn no_text_breaks_it() {
        crate::parse::for_any_text(&["I pushed", "`", "\"", "“", "- ", "added ", "tests", "?", ". ", "é"], |text| {
            assert!(statements(text).len() <= text.len());
        });
    }
}
