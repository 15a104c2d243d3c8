//! Where a finding is, with the code there before and after the change.

use lockgate_core::{secrets, text};

use crate::file::{File, Side};
use crate::syntax::{Code, Span};

/// How many lines of a statement are joined to show it, and how many bytes of those are shown.
const SHOWN_LINES: usize = 6;
const SHOWN_BYTES: usize = 120;

pub struct Place<'a> {
    pub path: &'a str,
    pub line: usize,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The lines `first..=last` of `side`, as one.
fn excerpt(side: &Side, first: usize, last: usize) -> Option<String> {
    let lines: Vec<&str> = (first..=last).take(SHOWN_LINES).filter_map(|number| side.line(number)).collect();
    // A finding's cost must not grow with the length of a line.
    let joined = lines.iter().map(|line| line[..line.floor_char_boundary(4096)].trim()).collect::<Vec<_>>().join(" ");
    (!joined.is_empty()).then(|| text::line(&secrets::redact(&joined), SHOWN_BYTES))
}

fn excerpt_of(side: &Side, code: &Code, span: Span) -> Option<String> {
    excerpt(side, code.line(span.start), code.line(span.end.saturating_sub(1).max(span.start)))
}

impl<'a> Place<'a> {
    /// A file as a whole. No code is shown.
    pub fn file(path: &'a str) -> Self {
        Self { path, line: 1, before: None, after: None }
    }

    /// A line that is new.
    pub fn new(file: &'a File, line: usize) -> Self {
        Self::file(file.path).now(file, line)
    }

    /// A line that is gone.
    pub fn was(file: &'a File, line: usize) -> Self {
        Self { before: excerpt(&file.before, line, line), ..Self::file(file.path).at(line) }
    }

    /// A line that is new, with the one that it replaced if there is one like it.
    pub fn edited(file: &'a File, line: usize) -> Self {
        let before = file.line_replaced_by(line).and_then(|old| excerpt(&file.before, old, old));
        Self { before, ..Self::new(file, line) }
    }

    pub fn at(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub fn now(self, file: &File, line: usize) -> Self {
        Self { line, after: excerpt(&file.after, line, line), ..self }
    }

    /// Shows `span` of the old side of `file`.
    pub fn before(self, file: &File, code: &Code, span: Span) -> Self {
        Self { before: excerpt_of(&file.before, code, span), ..self }
    }

    /// Shows `span` of the new side of `file`, and moves there.
    pub fn after(self, file: &File, code: &Code, span: Span) -> Self {
        Self { line: code.line(span.start), after: excerpt_of(&file.after, code, span), ..self }
    }
}
