//! Splits shell text into commands and words, in one pass.

/// How deep substitutions are followed. Deeper ones are read as text.
const DEPTH: usize = 32;

pub fn split(line: &str) -> Lexer<'_> {
    let mut lexer = Lexer { rest: line, commands: Vec::new(), written: Vec::new(), depth: 0 };
    lexer.list(None);
    lexer
}

/// The commands of `line` with each word as it was written, quotes and redirections too, so that it can be put together
/// again. None for a line that is more than commands in a row.
pub fn in_a_row(line: &str) -> Option<Vec<Vec<String>>> {
    let mut lexer = Lexer { rest: line, commands: Vec::new(), written: Vec::new(), depth: 0 };
    let mut commands = vec![Vec::new()];
    while let Some(c) = lexer.peek() {
        let start = lexer.rest;
        if lexer.eat("&&") || lexer.eat(";") || lexer.eat("\n") {
            commands.push(Vec::new());
        } else if "&|()<#".contains(c) {
            return None;
        } else if ![" ", "\t", "\r", "\\\n"].iter().any(|blank| lexer.eat(blank)) {
            lexer.word(None);
            while lexer.eat(">&") || lexer.eat(">") {
                lexer.word(None);
            }
            commands.last_mut()?.push(start[..start.len() - lexer.rest.len()].replace("\\\n", ""));
        }
    }
    commands.retain(|words| !words.is_empty());
    let is_compound = |words: &Vec<String>| ["if", "for", "while", "until", "case", "{"].contains(&words[0].as_str());
    (!commands.iter().any(is_compound)).then_some(commands)
}

pub struct Lexer<'a> {
    rest: &'a str,
    /// The words of each command. A substitution's commands come before the command that holds it.
    pub commands: Vec<Vec<String>>,
    /// The files that output is redirected to.
    pub written: Vec<String>,
    depth: usize,
}

impl Lexer<'_> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Takes the text up to `end`, and drops `end`.
    fn until(&mut self, end: &str) -> &str {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    /// Reads commands up to `closer`, or to the end.
    fn list(&mut self, closer: Option<char>) {
        let (mut words, mut here_documents, mut parentheses) = (Vec::new(), Vec::new(), 0_usize);
        while let Some(c) = self.peek() {
            match c {
                _ if Some(c) == closer && (c == '`' || parentheses == 0) => {
                    self.next();
                    break;
                }
                ' ' | '\t' | '\r' => self.rest = &self.rest[1..],
                '\\' if self.eat("\\\n") => {}
                '#' => self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..],
                '<' | '>' if self.eat("<(") || self.eat(">(") => words.push(self.substitution(')').to_owned()),
                '<' | '>' => here_documents.extend(self.redirection(closer)),
                '&' if self.rest.starts_with("&>") => self.rest = &self.rest[1..],
                '(' if self.eat("((") => self.arithmetic(),
                ';' | '&' | '|' | '\n' | '(' | ')' => {
                    self.next();
                    self.finish(&mut words);
                    match c {
                        '(' => parentheses += 1,
                        ')' => parentheses = parentheses.saturating_sub(1),
                        '\n' => here_documents.drain(..).for_each(|end: String| self.skip_body(&end)),
                        _ => {}
                    }
                }
                _ => {
                    let word = self.word(closer);
                    let is_descriptor = self.rest.starts_with(['<', '>']) && word.bytes().all(|b| b.is_ascii_digit());
                    words.extend((!is_descriptor).then_some(word));
                }
            }
        }
        self.finish(&mut words);
    }

    fn finish(&mut self, words: &mut Vec<String>) {
        if !words.is_empty() {
            self.commands.push(std::mem::take(words));
        }
    }

    /// Reads a redirection and its target. Gives the word that ends a here-document.
    fn redirection(&mut self, closer: Option<char>) -> Option<String> {
        let is_output = self.rest.starts_with('>');
        let here_document = !self.eat("<<<") && (self.eat("<<-") || self.eat("<<"));
        self.rest = self.rest.trim_start_matches(['<', '>']);
        let is_to_a_file = is_output && !self.rest.starts_with('&');
        self.rest = self.rest.strip_prefix(['&', '|']).unwrap_or(self.rest).trim_start_matches([' ', '\t']);
        let target = self.word(closer);
        if is_to_a_file {
            self.written.push(target);
            return None;
        }
        here_document.then_some(target)
    }

    fn skip_body(&mut self, end: &str) {
        while !self.rest.is_empty() && self.until("\n").trim_matches(['\t', '\r']) != end {}
    }

    /// Drops what follows `((`, where `<<` is a shift.
    fn arithmetic(&mut self) {
        let mut open = 2_usize;
        while open > 0 {
            match self.next() {
                Some('(') => open += 1,
                Some(')') => open -= 1,
                Some(_) => {}
                None => break,
            }
        }
    }

    fn substitution(&mut self, closer: char) -> &'static str {
        if self.depth < DEPTH {
            self.depth += 1;
            self.list(Some(closer));
            self.depth -= 1;
        }
        "$()"
    }

    fn word(&mut self, closer: Option<char>) -> String {
        let (mut word, mut quoted) = (String::new(), false);
        while let Some(c) = self.peek().filter(|c| quoted || !(" \t\r\n;&|()<>".contains(*c) || Some(*c) == closer)) {
            self.next();
            match c {
                '"' => quoted = !quoted,
                '\'' if !quoted => word.push_str(self.until("'")),
                '\\' => match self.next() {
                    Some('\n') | None => {}
                    Some(next) if quoted && !"\"\\$`".contains(next) => word.extend([c, next]),
                    Some(next) => word.push(next),
                },
                '`' => word.push_str(self.substitution('`')),
                '$' if self.eat("((") => {
                    self.arithmetic();
                    word.push_str("$()");
                }
                '$' if self.eat("(") => word.push_str(self.substitution(')')),
                '$' if !quoted && self.eat("'") => {
                    while let Some(c) = self.next().filter(|c| *c != '\'') {
                        word.extend(if c == '\\' { self.next() } else { Some(c) });
                    }
                }
                _ => word.push(c),
            }
        }
        word
    }
}
