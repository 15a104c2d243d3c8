//! The copy of a document that the parser reads. It is as long as the document, so a place in it holds in both.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// One fault is mended in each pass of the parser. These two limit the work on a document with many.
pub const MOST_PASSES: usize = 100;
const MOST_BYTES: usize = 4 << 20;

/// Takes the place of a sign, and means nothing to the parser.
const BLANK: &str = "%";

pub struct Mended {
    pub text: String,
    /// Each with its offset.
    pub problems: Vec<(usize, String)>,
    pub fences_pair_up: bool,
}

enum Fault {
    /// The fence that ends a block belongs to one that was opened inside it.
    NestedFence {
        inner: Range<usize>,
        closing: Range<usize>,
    },
    OpenFence(Range<usize>),
    OpenComment(usize),
}

pub fn mend(document: &str) -> Mended {
    let mut mended = Mended { text: without_links_and_tags(document), problems: Vec::new(), fences_pair_up: true };
    let may_have_faults = ["```", "~~~", "<!--"].iter().any(|sign| document.contains(sign));
    let mut passes = (MOST_BYTES / document.len().max(1)).clamp(4, MOST_PASSES);
    while may_have_faults && let Some(fault) = first_fault(&mended.text) {
        passes -= 1;
        match fault {
            Fault::NestedFence { inner: Range { start, .. }, .. }
            | Fault::OpenFence(Range { start, .. })
            | Fault::OpenComment(start)
                if passes == 0 =>
            {
                let rest = mended.text.split_off(start).replace("```", "%%%").replace("~~~", "%%%").replace('<', BLANK);
                mended.text.push_str(&rest);
                let message = "too many fences or comments are nested or left open; the rest is read as plain text";
                mended.problems.push((start, message.into()));
                break;
            }
            Fault::NestedFence { inner, closing } => [inner, closing].into_iter().for_each(|it| mended.blank(it)),
            Fault::OpenFence(fence) => {
                let fix = &document[fence.start..fence.end.min(fence.start + 12)];
                mended.problems.push((fence.start, format!("this code fence is never closed; end it with {fix}")));
                mended.fences_pair_up = false;
                mended.blank(fence);
            }
            Fault::OpenComment(at) => {
                mended.problems.push((at, "this comment is never closed; end it with -->".into()));
                mended.blank(at..at + 1);
            }
        }
    }
    mended
}

impl Mended {
    fn blank(&mut self, place: Range<usize>) {
        self.text.replace_range(place.clone(), &BLANK.repeat(place.len()));
    }
}

/// To CommonMark, `- [WIP]: pay` defines a link, and a list under `<details>` is HTML. Here both are text.
fn without_links_and_tags(document: &str) -> String {
    let mut copy = String::with_capacity(document.len());
    for (at, c) in document.char_indices() {
        match c {
            '\u{feff}' if at == 0 => copy.push_str("\n\n\n"),
            '\r' if !document[at..].starts_with("\r\n") => copy.push('\n'),
            '<' if !document[at..].starts_with("<!--") => copy.push_str(BLANK),
            '[' => copy.push_str(BLANK),
            _ => copy.push(c),
        }
    }
    copy
}

/// All that follows a fault is misread, so only the first is of use.
fn first_fault(text: &str) -> Option<Fault> {
    // The fence that is open, those opened inside it, and where its content ends so far.
    let (mut open, mut inner, mut content_end) = (None::<Range<usize>>, Vec::new(), 0);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                open = fence_in(text, range.clone());
                content_end = text[range.clone()].find('\n').map_or(range.end, |at| range.start + at);
            }
            Event::Text(_) if let Some(outer) = &open => {
                let mut at = range.start;
                for line in text[range.clone()].split_inclusive('\n') {
                    if line.trim_start().starts_with(&text[outer.clone()])
                        && let Some(fence) = fence_in(text, at..at + line.len())
                    {
                        match text[fence.end..at + line.len()].trim() {
                            "" => _ = inner.pop(),
                            language if !language.contains(['`', '~']) => inner.push(fence),
                            _ => {}
                        }
                    }
                    at += line.len();
                }
                content_end = range.end;
            }
            Event::End(TagEnd::CodeBlock) if let Some(outer) = open.take() => {
                match (fence_in(text, content_end.min(range.end)..range.end), inner.pop()) {
                    (None, _) => return Some(Fault::OpenFence(outer)),
                    (Some(closing), Some(inner)) => return Some(Fault::NestedFence { inner, closing }),
                    (Some(_), None) => {}
                }
            }
            Event::Start(Tag::HtmlBlock) if !text[range.clone()].contains("-->") => {
                return text[range.clone()].find('<').map(|at| Fault::OpenComment(range.start + at));
            }
            _ => {}
        }
    }
    None
}

/// The first run of backticks or tildes in `place`.
fn fence_in(text: &str, place: Range<usize>) -> Option<Range<usize>> {
    let start = place.start + text[place.clone()].find(['`', '~'])?;
    let rest = text[start..place.end].trim_start_matches(char::from(text.as_bytes()[start]));
    Some(start..place.end - rest.len())
}
