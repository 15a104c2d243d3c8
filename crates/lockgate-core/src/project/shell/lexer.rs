//! Splits shell text into commands and words, in one pass.

/// How deep substitutions are followed. Deeper ones are read as text.
const DEPTH: usize = 32;

pub fn split(line: &str) -> Lexer<'_> {
    let mut lexer = Lexer { rest: line, commands: Vec::new(), written: Vec::new(), is_a_row: true, depth: 0 };
    lexer.list(None);
    lexer
}

/// The commands of `line` with each word as it was written, quotes and redirections too, so that it can be put together
/// again. None for a line that is more than commands in a row.
pub fn in_a_row(line: &str) -> Option<Vec<Vec<String>>> {
    let Lexer { commands, is_a_row, .. } = split(line);
    let commands: Vec<Vec<String>> = commands.into_iter().filter(|it| !it.is_nested).map(|it| it.as_written).collect();
    let is_compound = |words: &Vec<String>| ["if", "for", "while", "until", "case", "{"].contains(&words[0].as_str());
    (is_a_row && !commands.iter().any(is_compound)).then_some(commands)
}

/// What stands before a command.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Joint {
    /// `;`, `&`, a line end, or nothing.
    #[default]
    Then,
    And,
    Or,
    Pipe,
}

#[derive(Debug, Default)]
pub struct Command {
    pub joint: Joint,
    /// Without their quotes. A substitution stands in a word as `$()`.
    pub words: Vec<String>,
    /// The words and the redirections, as they were written.
    pub as_written: Vec<String>,
    /// It is in a substitution.
    pub is_nested: bool,
}

pub struct Lexer<'a> {
    rest: &'a str,
    /// A substitution's commands come before the command that holds it.
    pub commands: Vec<Command>,
    /// The files that output is redirected to.
    pub written: Vec<String>,
    /// The commands are joined only by `&&`, `;` and line ends, and there is no input and no comment.
    is_a_row: bool,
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
        let mut command = Command::default();
        let mut here_documents = Vec::new();
        let mut parentheses = 0_usize;
        while let Some(c) = self.peek() {
            let start = self.rest;
            self.is_a_row &= self.depth > 0 || !"&|()<#".contains(c) || start.starts_with("&&");
            match c {
                _ if Some(c) == closer && (c == '`' || parentheses == 0) => {
                    self.next();
                    break;
                }
                ' ' | '\t' | '\r' => self.rest = &self.rest[1..],
                '\\' if self.eat("\\\n") => {}
                '#' => self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..],
                '&' if start.starts_with("&>") => self.rest = &self.rest[1..],
                '(' if self.eat("((") => self.arithmetic(),
                '&' if self.eat("&&") => self.finish(&mut command, Joint::And),
                '|' if self.eat("||") => self.finish(&mut command, Joint::Or),
                '|' if self.eat("|") => self.finish(&mut command, Joint::Pipe),
                ';' | '&' | '\n' | '(' | ')' => {
                    self.next();
                    // In `a || (b)`, the joint is still that of `b`.
                    let joint = if command.as_written.is_empty() { command.joint } else { Joint::Then };
                    self.finish(&mut command, joint);
                    match c {
                        '(' => parentheses += 1,
                        ')' => parentheses = parentheses.saturating_sub(1),
                        '\n' => here_documents.drain(..).for_each(|end: String| self.skip_body(&end)),
                        _ => {}
                    }
                }
                _ => {
                    let after_the_descriptor = start.trim_start_matches(|c: char| c.is_ascii_digit());
                    if self.eat("<(") || self.eat(">(") {
                        command.words.push(self.substitution(')').to_owned());
                    } else if after_the_descriptor.starts_with(['<', '>']) {
                        self.rest = after_the_descriptor;
                        here_documents.extend(self.redirection(closer));
                    } else {
                        command.words.push(self.word(closer));
                    }
                    command.as_written.push(start[..start.len() - self.rest.len()].replace("\\\n", ""));
                }
            }
        }
        self.finish(&mut command, Joint::Then);
    }

    /// Ends `command`, and begins the next with `joint`.
    fn finish(&mut self, command: &mut Command, joint: Joint) {
        let ended = std::mem::replace(command, Command { joint, ..Command::default() });
        if !ended.as_written.is_empty() {
            self.commands.push(Command { is_nested: self.depth > 0, ..ended });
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
