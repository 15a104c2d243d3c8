//! Splits source text into words, literals, brackets and comments. It never fails: broken code gives poorer tokens.

use memchr::{memchr, memchr_iter, memmem};

use super::language::{Quirk, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    /// A string, a character or a regular expression. The token's text is without the quotes.
    Text,
    Open,
    Close,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub class: Class,
    pub line: u32,
    /// The indentation of the line on which the token's statement line began.
    pub indent: u16,
    pub starts_line: bool,
    /// The index of the matching bracket, or the token's own.
    pub partner: u32,
}

impl Token<'_> {
    pub fn is(&self, code: &str) -> bool {
        self.text == code && self.class != Class::Text
    }

    pub fn is_any(&self, codes: &[&str]) -> bool {
        self.class != Class::Text && codes.contains(&self.text)
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.class, Class::Text | Class::Number)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Comment<'a> {
    pub text: &'a str,
    pub line: u32,
}

/// How deep strings may nest inside interpolations before the inner ones are read as plain text.
const MAX_NESTING: usize = 8;
/// How far a regular expression or the opening of a raw string may reach.
const LOOKAHEAD: usize = 400;

pub fn lex<'a>(source: &'a str, syntax: &Syntax) -> (Vec<Token<'a>>, Vec<Comment<'a>>) {
    let tokens = Vec::with_capacity(source.len() / 5);
    let mut lexer = Lexer { source, bytes: source.as_bytes(), syntax, tokens, heredocs: Vec::new() };
    let (mut comments, mut open) = (Vec::new(), Vec::<usize>::new());
    let (mut at, mut line, mut indent, mut starts_line) = (0, 1, 0u16, true);
    while let Some(&byte) = lexer.bytes.get(at) {
        if byte.is_ascii_whitespace() && byte != b'\n' {
            indent = indent.saturating_add(u16::from(starts_line));
            at += 1;
            continue;
        }
        let mut multiline = true;
        let end = if byte == b'\n' {
            if !lexer.bytes[..at].ends_with(b"\\") {
                (indent, starts_line) = (0, true);
            }
            lexer.after_heredocs(at + 1, line)
        } else if let Some(end) = lexer.comment(at) {
            comments.push(Comment { text: &source[at..end], line });
            end
        } else {
            let (class, text, end) = lexer.token(at);
            let index = lexer.tokens.len();
            let mut partner = index as u32;
            if class == Class::Open {
                open.push(index);
            } else if class == Class::Close {
                let pairs = |it: &usize| matches!((lexer.tokens[*it].text, text), ("(", ")") | ("[", "]") | ("{", "}"));
                // A stray bracket, as in the text of JSX, must not unpair the rest of the file.
                if let Some(depth) = open.iter().rev().take(if text == "}" { 3 } else { 1 }).position(pairs) {
                    let opener = open[open.len() - 1 - depth];
                    open.truncate(open.len() - 1 - depth);
                    lexer.tokens[opener].partner = partner;
                    partner = opener as u32;
                }
            }
            if text != "\\" || class != Class::Sign {
                lexer.tokens.push(Token { text, class, line, indent, starts_line, partner });
                starts_line = false;
            }
            multiline = class == Class::Text;
            end
        };
        if multiline {
            line += memchr_iter(b'\n', &lexer.bytes[at..end]).count() as u32;
        }
        at = end;
    }
    (lexer.tokens, comments)
}

struct Lexer<'a, 's> {
    source: &'a str,
    bytes: &'a [u8],
    syntax: &'s Syntax,
    tokens: Vec<Token<'a>>,
    /// The end markers of the here-documents that begin on the next line.
    heredocs: Vec<&'a str>,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

impl<'a> Lexer<'a, '_> {
    fn has(&self, quirk: Quirk) -> bool {
        self.syntax.quirks.contains(&quirk)
    }

    fn run(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        from + self.bytes[from..].iter().take_while(|byte| belongs(**byte)).count()
    }

    fn line_end(&self, from: usize) -> usize {
        memchr(b'\n', &self.bytes[from..]).map_or(self.bytes.len(), |at| from + at)
    }

    /// Where `closer` next starts and ends, or the end of the text twice.
    fn until(&self, from: usize, closer: &[u8]) -> (usize, usize) {
        let end = self.bytes.len();
        memmem::find(&self.bytes[from..], closer).map_or((end, end), |at| (from + at, from + at + closer.len()))
    }

    fn comment(&self, at: usize) -> Option<usize> {
        let Syntax { slash_comments, hash_comments, .. } = *self.syntax;
        match &self.bytes[at..] {
            [b'/', b'/', ..] if slash_comments => Some(self.line_end(at)),
            [b'/', b'*', ..] if slash_comments => Some(self.until(at + 2, b"*/").1),
            [b'#', b'[', ..] if slash_comments => None,
            [b'#', ..] if hash_comments => Some(self.line_end(at)),
            [b'=', b'b', b'e', b'g', b'i', b'n', ..] if at == 0 || self.bytes[at - 1] == b'\n' => {
                Some(self.until(at, b"\n=end").1)
            }
            _ => None,
        }
    }

    fn token(&mut self, at: usize) -> (Class, &'a str, usize) {
        let byte = self.bytes[at];
        if byte == b'`' && self.has(Quirk::BacktickNames) {
            let (stop, end) = self.until(at + 1, b"`");
            return (Class::Word, &self.source[at + 1..stop], end);
        }
        if let Some((start, stop, end)) = self.literal(at) {
            return (Class::Text, &self.source[start..stop], end);
        }
        let (class, end) = match byte {
            b'0'..=b'9' => (Class::Number, self.run(at, in_word)),
            b'(' | b'[' | b'{' => (Class::Open, at + 1),
            b')' | b']' | b'}' => (Class::Close, at + 1),
            _ if in_word(byte) => (Class::Word, self.run(at, in_word)),
            _ => (Class::Sign, at + 1),
        };
        (class, &self.source[at..end], end)
    }

    /// The start and the stop of a literal's content, and the literal's end.
    fn literal(&mut self, at: usize) -> Option<(usize, usize, usize)> {
        let closed = |start: usize, (stop, end): (usize, usize)| Some((start, stop, end));
        let rest = &self.bytes[at..];
        match rest {
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] if self.has(Quirk::TripleQuotes) => {
                let (stop, end) = self.until(at + 3, &rest[..3]);
                let escaped = self.syntax.hash_comments && self.bytes[..stop].ends_with(b"\\");
                let escaped = escaped && !self.bytes[..stop].ends_with(b"\\\\") && stop < end;
                let (stop, end) = if escaped { self.until(stop + 1, &rest[..3]) } else { (stop, end) };
                Some((at + 3, stop, self.run(end, |byte| byte == rest[0])))
            }
            [b'\'', next, ..] if self.has(Quirk::Lifetimes) && *next != b'\\' => {
                let stop = at + 1 + self.source[at + 1..].chars().next()?.len_utf8();
                (self.bytes.get(stop) == Some(&b'\'')).then_some((at + 1, stop, stop + 1))
            }
            [b'r', b'"' | b'#', ..] | [b'b', b'r', b'"' | b'#', ..] if self.has(Quirk::HashedRawStrings) => {
                let hashes = at + if rest[0] == b'b' { 2 } else { 1 };
                let quote = self.run(hashes, |byte| byte == b'#');
                (self.bytes.get(quote) == Some(&b'"')).then_some(())?;
                closed(quote + 1, self.until(quote + 1, &[b"\"", &self.bytes[hashes..quote]].concat()))
            }
            [b'@', b'"', ..] | [b'@', b'$', b'"', ..] if self.has(Quirk::VerbatimStrings) => {
                let start = at + if rest[1] == b'$' { 3 } else { 2 };
                let mut found = self.until(start, b"\"");
                while self.bytes.get(found.1) == Some(&b'"') {
                    found = self.until(found.1 + 1, b"\"");
                }
                closed(start, found)
            }
            [b'`', ..] if self.has(Quirk::RawBackticks) => closed(at + 1, self.until(at + 1, b"`")),
            [quote @ (b'"' | b'\'' | b'`'), ..] => closed(at + 1, self.quoted(at + 1, *quote, *quote, 0)?),
            [b'/', next, ..] if *next != b'>' && self.has(Quirk::Regexes) && self.expects_a_value(at) => {
                closed(at + 1, self.regex(at + 1)?)
            }
            [b'%', ..] if self.has(Quirk::PercentLiterals) && self.expects_a_value(at) => {
                let opener = at + 1 + usize::from(rest.get(1).is_some_and(|byte| b"qQwWiIrx".contains(byte)));
                let pair = [b"()", b"[]", b"{}", b"<>", b"||", b"!!", b"//", b"\"\"", b"''"];
                let [open, close] = *pair.into_iter().find(|pair| self.bytes.get(opener) == Some(&pair[0]))?;
                closed(opener + 1, self.quoted(opener + 1, open, close, 0)?)
            }
            [b'<', b'<', ..] if self.has(Quirk::Heredocs) => {
                let marked = at + 2 + usize::from(matches!(rest.get(2), Some(b'<' | b'~' | b'-')));
                let quoted = usize::from(matches!(self.bytes.get(marked), Some(b'"' | b'\'')));
                let (start, stop) = (marked + quoted, self.run(marked + quoted, in_word));
                (stop > start && (marked > at + 2 || self.bytes[start].is_ascii_uppercase())).then_some(())?;
                self.heredocs.push(&self.source[start..stop]);
                Some((start, stop, stop + usize::from(quoted == 1 && self.bytes.get(stop) == self.bytes.get(marked))))
            }
            _ => None,
        }
    }

    /// Whether a `/` or `%` at `at` begins a literal and is no operator.
    fn expects_a_value(&self, at: usize) -> bool {
        let Some(last) = self.tokens.last() else { return true };
        let bare_argument = || self.bytes[at - 1] == b' ' && !matches!(self.bytes.get(at + 1), Some(b' ' | b'='));
        match last.class {
            Class::Open => true,
            Class::Sign => last.text != "<" || self.bytes[at - 1] == b' ',
            Class::Word => last.is("return") || (self.has(Quirk::PercentLiterals) && bare_argument()),
            _ => self.has(Quirk::PercentLiterals) && self.bytes[at - 1].is_ascii_whitespace() && bare_argument(),
        }
    }

    fn regex(&self, from: usize) -> Option<(usize, usize)> {
        let (mut at, mut in_class) = (from, false);
        while at < from + LOOKAHEAD {
            match *self.bytes.get(at)? {
                b'\n' => break,
                b'\\' => at += 1,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => return Some((at, at + 1)),
                _ => {}
            }
            at += 1;
        }
        None
    }

    /// `None` for a lone quote, such as an apostrophe in the text of JSX.
    fn quoted(&self, from: usize, open: u8, close: u8, nesting: usize) -> Option<(usize, usize)> {
        let multiline = close == b'`' || self.has(Quirk::MultilineStrings);
        let interpolation = self.syntax.interpolation.filter(|(quote, _)| *quote == close && nesting < MAX_NESTING);
        let (mut at, mut depth) = (from, 0);
        while let Some(&byte) = self.bytes.get(at) {
            match byte {
                b'\\' => at += 1,
                b'\n' if !multiline => return (at - from > LOOKAHEAD).then_some((at, at)),
                b'{' if interpolation.is_some_and(|(_, sign)| self.bytes[at - 1] == sign) => {
                    at = self.interpolated(at + 1, nesting + 1);
                }
                _ if byte == close && depth == 0 => return Some((at, at + 1)),
                _ if byte == close => depth -= 1,
                _ if byte == open => depth += 1,
                _ => {}
            }
            at += 1;
        }
        Some((self.bytes.len(), self.bytes.len()))
    }

    /// The index of the brace that closes an interpolation.
    fn interpolated(&self, from: usize, nesting: usize) -> usize {
        let (mut at, mut depth) = (from, 0);
        while let Some(&byte) = self.bytes.get(at) {
            match byte {
                b'}' if depth == 0 => break,
                b'}' => depth -= 1,
                b'{' => depth += 1,
                b'/' if self.bytes[at - 1] == b'(' => at = self.regex(at + 1).map_or(at, |(stop, _)| stop),
                b'"' | b'\'' | b'`' => at = self.quoted(at + 1, byte, byte, nesting).map_or(at, |(stop, _)| stop),
                _ => {}
            }
            at += 1;
        }
        at
    }

    /// Reads the here-documents that the last line opened, each as one token, and returns where code goes on.
    fn after_heredocs(&mut self, mut at: usize, line: u32) -> usize {
        for marker in std::mem::take(&mut self.heredocs) {
            let start = at;
            let mut stop = self.bytes.len();
            while at < self.bytes.len() {
                let code = self.run(at, |byte| byte == b' ' || byte == b'\t');
                let rest = self.bytes[code..].strip_prefix(marker.as_bytes());
                if rest.is_some_and(|rest| rest.first().is_none_or(|next| b"\n\r;,)".contains(next))) {
                    (stop, at) = (at, code + marker.len());
                    break;
                }
                at = (self.line_end(at) + 1).min(self.bytes.len());
            }
            let (text, partner) = (self.source[start..stop].trim(), self.tokens.len() as u32);
            self.tokens.push(Token { text, class: Class::Text, line, indent: u16::MAX, starts_line: false, partner });
        }
        at
    }
}
