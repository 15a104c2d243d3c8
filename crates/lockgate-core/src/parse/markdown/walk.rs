//! The parser's events, gathered into lines.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::{Kind, Line, LineNumbers};

struct Walk<'a, 'n> {
    document: &'a str,
    numbers: &'n LineNumbers,
    lines: Vec<Line<'a>>,
    kind: Kind,
    block: usize,
    /// The lists that are open, each known by where it begins.
    lists: Vec<usize>,
    /// A list item has begun, and has no line yet.
    in_new_item: bool,
    quotes: usize,
    /// The line so far, and its code spans and comments.
    line: Option<Range<usize>>,
    spans: Vec<(Range<usize>, Span)>,
}

#[derive(PartialEq)]
enum Span {
    Code,
    Comment,
}

/// The lines of `document` by the structure of its `mended` copy.
pub fn walk<'a>(document: &'a str, mended: &str, numbers: &LineNumbers) -> Vec<Line<'a>> {
    let mut walk = Walk {
        document,
        numbers,
        lines: Vec::new(),
        kind: Kind::Text,
        block: 0,
        lists: Vec::new(),
        in_new_item: false,
        quotes: 0,
        line: None,
        spans: Vec::new(),
    };
    for (event, range) in Parser::new(mended).into_offset_iter() {
        match event {
            Event::Start(Tag::Emphasis | Tag::Strong) => walk.extend(range.start..range.start),
            Event::End(TagEnd::Emphasis | TagEnd::Strong) => walk.extend(range.end..range.end),
            Event::Start(tag) => walk.begin(&tag, range),
            Event::End(tag) => walk.end(tag),
            Event::Text(_) if matches!(walk.kind, Kind::Fenced | Kind::Indented) => {
                let mut at = range.start;
                for line in mended[range].split_inclusive('\n') {
                    walk.extend(at..at + line.len());
                    walk.end_line();
                    at += line.len();
                }
            }
            Event::Text(_) => walk.extend(range),
            Event::Code(_) => walk.span(range, Span::Code),
            Event::InlineHtml(_) => walk.span(range, Span::Comment),
            Event::SoftBreak | Event::HardBreak | Event::Rule => walk.end_line(),
            _ => {}
        }
    }
    walk.lines
}

impl Walk<'_, '_> {
    fn begin(&mut self, tag: &Tag, range: Range<usize>) {
        self.end_line();
        self.block += 1;
        match tag {
            Tag::Heading { level, .. } => self.kind = Kind::Heading(*level as usize),
            Tag::CodeBlock(CodeBlockKind::Indented) => self.kind = Kind::Indented,
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => self.kind = Kind::Fenced,
            Tag::List(_) => self.lists.push(range.start),
            Tag::Item => self.in_new_item = true,
            Tag::BlockQuote(_) => self.quotes += 1,
            // Only a comment is HTML in the mended copy. Its block takes in the rest of its last line.
            Tag::HtmlBlock => {
                let mut at = range.start;
                self.extend(range.clone());
                while let Some(start) = self.document[at..range.end].find("<!--").map(|start| at + start)
                    && let Some(length) = self.document[start..range.end].find("-->")
                {
                    at = start + length + "-->".len();
                    self.span(start..at, Span::Comment);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        self.end_line();
        (self.block, self.kind) = (self.block + 1, Kind::Text);
        match tag {
            TagEnd::List(_) => _ = self.lists.pop(),
            TagEnd::Item => self.in_new_item = false,
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            _ => {}
        }
    }

    fn extend(&mut self, range: Range<usize>) {
        let line = self.line.get_or_insert(range.clone());
        line.end = line.end.max(range.end);
    }

    fn span(&mut self, range: Range<usize>, span: Span) {
        self.extend(range.clone());
        self.spans.push((range, span));
    }

    fn end_line(&mut self) {
        let (Some(mut place), mut spans) = (self.line.take(), std::mem::take(&mut self.spans)) else { return };
        // A line begins with its first word, past any comment.
        let past_space = |at: usize| place.end - self.document[at..place.end].trim_start().len();
        let mut start = past_space(place.start);
        spans.retain(|(range, span)| {
            let leads = *span == Span::Comment && range.start == start;
            start = if leads { past_space(range.end) } else { start };
            !leads
        });
        place = start..start + self.document[start..place.end].trim_end().len();
        if place.is_empty() {
            return;
        }
        let raw = &self.document[place.clone()];
        let (mut prose, mut outside_code) = (Cow::Borrowed(raw), Cow::Borrowed(raw));
        if !spans.is_empty() {
            let (mut kept, mut masked, mut done) = (String::new(), String::new(), place.start);
            for (range, span) in spans.into_iter().chain([(place.end..place.end, Span::Comment)]) {
                kept.push_str(&self.document[done..range.start]);
                masked.push_str(&self.document[done..range.start]);
                if span == Span::Code {
                    kept.push_str(&self.document[range.clone()]);
                    masked.push_str(&"x".repeat(range.len()));
                }
                done = range.end;
            }
            (prose, outside_code) = (kept.into(), masked.into());
        }
        self.lines.push(Line {
            number: self.numbers.at(place.start),
            offset: place.start,
            raw,
            prose,
            outside_code,
            kind: self.kind,
            block: self.block,
            depth: self.lists.len(),
            item_of: self.lists.last().copied().filter(|_| std::mem::take(&mut self.in_new_item)),
            is_quoted: self.quotes > 0,
        });
    }
}
