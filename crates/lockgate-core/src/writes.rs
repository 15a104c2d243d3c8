//! When a conversation could write to a worktree. With the time of a file's last change, that tells whose change it is.

use serde::{Deserialize, Serialize};

use crate::project::path;

/// A file system's clock ticks coarsely, so a file can seem this many milliseconds older than the call that wrote it.
const CLOCK_TICK: i64 = 10;
/// How many spans are kept while work is owed, and how many afterwards, for other conversations to read.
const KEPT: usize = 400;
const KEPT_AFTERWARDS: usize = 40;

/// A time in which the conversation could write, in milliseconds. Each tool call reads and writes many, so what is
/// usual is left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Span {
    start: i64,
    end: Option<i64>,
    /// The one path that could be written, if the tool named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// It was lockgate's own checks that ran.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_a_check: bool,
    /// Its commands only ran tests, which seldom write source.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_tests: bool,
}

impl Span {
    fn open(start: i64, path: Option<&str>) -> Self {
        Self { start, end: None, path: path.map(String::from), is_a_check: false, only_tests: false }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Writes {
    /// The time from which the spans are complete. None while nothing is known.
    known_since: Option<i64>,
    /// How many commands are running.
    running: u32,
    spans: Vec<Span>,
}

/// Who last wrote a file, as far as one conversation can tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    ThisConversation,
    AnotherConversation,
    /// A person in their editor, or a program of theirs.
    SomeoneElse,
}

impl Writes {
    /// A tool is about to edit `path`. No event is needed for its end: the span lasts as long as the turn. The first
    /// edit of a path has one, and so has the latest.
    pub fn edit(&mut self, path: &str, now: i64) {
        let is_open = |span: &&mut Span| span.end.is_none() && span.path.as_deref() == Some(path);
        match self.spans.iter_mut().filter(is_open).nth(1) {
            Some(latest) => latest.start = now - CLOCK_TICK,
            None => self.add(Span::open(now - CLOCK_TICK, Some(path))),
        }
    }

    /// A command that may write anything is about to run.
    pub fn begin_command(&mut self, now: i64, only_tests: bool) {
        let is_open = |span: &Span| span.path.is_none() && span.end.is_none() && (only_tests || !span.only_tests);
        if self.running == 0 || !self.spans.iter().any(is_open) {
            self.add(Span { only_tests, ..Span::open(now - CLOCK_TICK, None) });
        }
        self.running += 1;
    }

    pub fn end_command(&mut self, now: i64) {
        self.running = self.running.saturating_sub(1);
        if self.running == 0 {
            self.spans.iter_mut().filter(|span| span.path.is_none()).for_each(|span| span.end = span.end.or(Some(now)));
        }
    }

    /// lockgate ran the checks for this conversation between these times, and they may have written anything.
    pub fn checked(&mut self, from: i64, until: i64) {
        self.add(Span { end: Some(until), is_a_check: true, ..Span::open(from, None) });
    }

    /// The turn is over. With `is_settled`, nothing that it wrote will be asked about again.
    pub fn end_turn(&mut self, now: i64, is_settled: bool) {
        self.running = 0;
        self.spans.iter_mut().for_each(|span| span.end = span.end.or(Some(now)));
        if is_settled {
            self.keep(KEPT_AFTERWARDS);
        }
    }

    /// Who wrote `path` at the time `written`. What cannot be told is this conversation's.
    pub fn author(&self, path: &str, written: i64, others: &[Self]) -> Author {
        let own = self.covers(path, written);
        // Of two calls that could have written it, the one that began later is the likelier.
        match (own, others.iter().filter_map(|other| other.covers(path, written)).max()) {
            _ if self.known_since.is_none_or(|since| written < since) => Author::ThisConversation,
            (Some(own), other) if own.0 || other.is_none_or(|other| other.1 <= own.1) => Author::ThisConversation,
            (_, Some(_)) => Author::AnotherConversation,
            (_, None) => Author::SomeoneElse,
        }
    }

    /// Whether a tool named `path` to edit it, at the time `since` or later.
    pub fn has_edited(&self, path: &str, since: i64) -> bool {
        self.spans.iter().any(|span| span.path.as_deref() == Some(path) && span.end.is_none_or(|end| end > since))
    }

    /// Whether a command that may write anything ran at some moment of these `times`.
    pub fn ran_a_command(&self, times: std::ops::Range<i64>) -> bool {
        let is_a_command = |span: &&Span| span.path.is_none() && !span.is_a_check;
        self.spans
            .iter()
            .filter(is_a_command)
            .any(|it| it.start < times.end && it.end.is_none_or(|end| end >= times.start))
    }

    /// Of the spans in which `path` could be written at that time: whether one names it, and when that began.
    fn covers(&self, path: &str, time: i64) -> Option<(bool, i64)> {
        let fits = |Span { start, end, path: of, only_tests, .. }: &&Span| {
            let may_write_it = of.as_deref().map_or(!(*only_tests && path::is_source(path)), |of| of == path);
            *start <= time && end.is_none_or(|end| time <= end) && may_write_it
        };
        self.spans.iter().filter(fits).map(|span| (span.path.is_some(), span.start)).max()
    }

    fn add(&mut self, span: Span) {
        self.known_since.get_or_insert(span.start);
        self.spans.push(span);
        self.keep(KEPT);
    }

    fn keep(&mut self, count: usize) {
        for Span { end, .. } in self.spans.drain(..self.spans.len().saturating_sub(count)) {
            // Nothing is known of the time of a span that is dropped while it is open.
            self.known_since = self.known_since.zip(end).map(|(since, end)| since.max(end + 1));
        }
        if self.known_since.is_none() {
            self.known_since = self.spans.last().map(|span| span.start);
            (self.running, self.spans) = (0, vec![Span::open(0, None)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Author::*;
    use super::*;

    #[test]
    fn a_file_is_written_by_whoever_could_write_it_then() {
        let (mut own, mut other) = (Writes::default(), Writes::default());
        own.begin_command(100, false);
        other.edit("b", 150);
        own.end_command(200);
        own.edit("a", 300);
        let author = |path, time| own.author(path, time, std::slice::from_ref(&other));
        assert_eq!([author("c", 160), author("a", 900), author("c", 50)], [ThisConversation; 3]);
        assert_eq!(
            [author("b", 160), author("c", 250), author("c", 900)],
            [AnotherConversation, SomeoneElse, SomeoneElse]
        );
    }

    #[test]
    fn of_an_edit_and_a_command_the_later_one_wrote_the_file() {
        let (mut own, mut other) = (Writes::default(), Writes::default());
        other.edit("a", 100);
        own.begin_command(200, false);
        assert_eq!(own.author("a", 250, std::slice::from_ref(&other)), ThisConversation);
        other.edit("a", 300);
        assert_eq!(own.author("a", 350, &[other]), AnotherConversation);
    }

    #[test]
    fn a_command_covers_its_time_until_all_that_run_beside_it_have_ended() {
        let mut own = Writes::default();
        own.begin_command(100, false);
        own.begin_command(150, false);
        own.end_command(200);
        assert_eq!(own.author("a", 250, &[]), ThisConversation);
        own.end_command(300);
        assert_eq!(own.author("a", 350, &[]), SomeoneElse);
    }

    #[test]
    fn a_run_of_tests_writes_no_source_but_what_runs_beside_it_may() {
        let mut own = Writes::default();
        own.begin_command(100, true);
        own.begin_command(200, false);
        let author = |path, time| own.author(path, time, &[]);
        assert_eq!([author("a.py", 150), author("a.snap", 150)], [SomeoneElse, ThisConversation]);
        assert_eq!(author("a.py", 250), ThisConversation);
    }

    #[test]
    fn what_has_been_forgotten_is_the_conversations_own() {
        let mut own = Writes::default();
        (0..2 * KEPT as i64).for_each(|number| own.edit(&number.to_string(), 100 + number));
        assert_eq!([own.author("0", 100, &[]), own.author("1", 5000, &[])], [ThisConversation; 2]);
    }
}
