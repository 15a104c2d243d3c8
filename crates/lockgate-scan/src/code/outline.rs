//! Finds the tests of a file, the groups around them, and its other functions.

use std::collections::HashSet;

use super::language::Blocks;
use super::{Class, Code, Span, word_matches};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Test,
    /// A class, a module or a `describe`.
    Group,
    /// A function that no runner calls.
    Function,
}

#[derive(Debug)]
pub struct Unit<'a> {
    pub role: Role,
    pub name: &'a str,
    /// The token of the name.
    pub at: usize,
    /// The index of the group around it.
    pub parent: Option<usize>,
    /// With its annotations.
    pub whole: Span,
    pub body: Span,
}

const GROUP_WORDS: &[&str] = &["class", "mod", "module", "object", "impl", "trait"];
const PROVIDES: &[&str] = &["return [ [", "return [ \" = >", "return array ( array", "yield ["];
/// Groups deeper than this are read as part of the one around them, which bounds the cost of a walk to the top.
const MAX_DEPTH: usize = 24;
/// How many tokens and bracketed parts an annotation list or a signature may have.
const MAX_HEAD: usize = 400;

/// The units of `code` in the order in which they begin. Nothing inside a test is listed.
pub fn outline<'a>(code: &Code<'a>) -> Vec<Unit<'a>> {
    let (mut units, mut groups) = (Vec::<Unit>::new(), Vec::<usize>::new());
    let (mut at, mut floor) = (0, 0);
    while at < code.tokens.len() {
        while groups.pop_if(|group| units[*group].whole.end <= at).is_some() {}
        let parent = groups.last().copied();
        let limit = parent.map_or(code.tokens.len(), |group| units[group].whole.end);
        let found = (code.class(at) == Some(Class::Word) && groups.len() < MAX_DEPTH)
            .then(|| call(code, at, limit).or_else(|| declaration(code, at, floor, limit)));
        let Some(mut unit) = found.flatten() else {
            at += 1;
            continue;
        };
        unit.parent = parent;
        // `it { ... }` has no title but its group's.
        if let Some(group) = parent.filter(|_| unit.role == Role::Test && unit.at == unit.whole.start) {
            unit.name = units[group].name;
        }
        if unit.role == Role::Function && is_test(code, &unit, parent.map(|group| &units[group])) {
            unit.role = Role::Test;
        }
        // Where tests are calls, a plain function may declare some.
        let may_declare =
            unit.role == Role::Function && code.language.test_marks.is_empty() && code.language.test_names.is_empty();
        let inside = unit.role == Role::Group || may_declare;
        at = if inside { unit.body.start } else { unit.whole.end }.max(at + 1);
        floor = at;
        if unit.role == Role::Group {
            groups.push(units.len());
        }
        units.push(unit);
    }
    if code.language.blocks == Blocks::Indentation {
        // A later definition replaces an earlier one of the same name and depth.
        let mut seen = HashSet::new();
        for unit in units.iter_mut().rev().filter(|unit| unit.role == Role::Test) {
            if !seen.insert((unit.parent, unit.name, code.tokens[unit.at].indent)) {
                unit.role = Role::Function;
            }
        }
    }
    units
}

fn is_test(code: &Code, unit: &Unit, parent: Option<&Unit>) -> bool {
    let language = code.language;
    let head = unit.whole.start..unit.at;
    let has = |span: Span, words: &[&str]| code.tokens[span].iter().any(|token| token.is_any(words));
    if code
        .matches(head.clone(), language.test_marks)
        .any(|mark| !code.is_any(mark.end - 1, &["BeforeTest", "AfterTest"]))
    {
        return true;
    }
    if has(head, &["private", "protected", "fixture"]) {
        return false;
    }
    let named = language.test_names.iter().any(|pattern| word_matches(pattern, unit.name));
    match (language.extensions[0], parent) {
        ("py", Some(class)) => {
            let bases = code.terms(class.at + 1..class.body.start).any(|base| base.text != "object");
            named && (bases || class.name.contains("Test") || class.name.ends_with("Mixin"))
        }
        ("go", _) => named && unit.name != "TestMain" && !unit.name[4..].starts_with(char::is_lowercase),
        ("java", Some(class)) => {
            unit.name.starts_with("test") && code.is(unit.at + 2, ")") && has(class.at..class.body.start, &["TestCase"])
        }
        // A data provider may have a test's name.
        ("php", Some(_)) if code.matches(unit.body.start..unit.body.start + 1, PROVIDES).next().is_some() => false,
        ("php", Some(_)) => named || has_test_docblock(code, unit),
        _ => named,
    }
}

fn has_test_docblock(code: &Code, unit: &Unit) -> bool {
    let earlier = code.comments.partition_point(|comment| comment.line as usize <= code.line(unit.at));
    code.comments[..earlier].last().is_some_and(|comment| {
        let own = comment.line as usize >= code.line(unit.whole.start.saturating_sub(1));
        own && comment.text.split([' ', '\n', '*']).any(|word| word == "@test")
    })
}

/// `it("title", ...)`, `describe.each(table)("title", ...)`, `it "title" do`, `test("title") { ... }`.
fn call<'a>(code: &Code<'a>, start: usize, limit: usize) -> Option<Unit<'a>> {
    let language = code.language;
    let group = code.match_at(start, language.group_calls).map(|end| (Role::Group, end));
    let (role, mut at) = group.or_else(|| Some((Role::Test, code.match_at(start, language.test_calls)?)))?;
    if language.blocks == Blocks::End {
        return block_call(code, role, start, at, limit);
    }
    if code.is_any(start.wrapping_sub(1), &["function", "fun", "func"]) {
        return None;
    }
    loop {
        let table =
            matches!(code.class(at), Some(Class::Open | Class::Text)) && code.is_any(code.after(at), &["(", "."]);
        if code.is(at, ".") && !code.is_any(at + 1, &["step", "use", "extend", "configure", "setTimeout"]) {
            let hook =
                code.tokens.get(at + 1).is_none_or(|it| it.text.starts_with("before") || it.text.starts_with("after"));
            (!hook).then_some(())?;
            at += 2;
        } else if table && at > start + 1 && code.is(at - 2, ".") {
            at = code.after(at);
        } else {
            break;
        }
    }
    let close = code.after(at) - 1;
    if !code.is(at, "(") || close <= at + 1 || close >= limit {
        return None;
    }
    let title =
        if code.is(at + 1, "{") { (at + 1..close).take(20).find(|it| code.is(*it, "name"))? + 2 } else { at + 1 };
    let title = title.min(close - 1);
    let titled = code.class(title) == Some(Class::Text);
    let mut end = close + 1;
    while code.is(end, "-") && code.is(end + 1, ">") && code.is(end + 3, "(") {
        end = code.after(end + 3);
    }
    if code.is(end, ".") && code.is(end + 1, "config") {
        end = code.after(end + 2);
    }
    let body = if code.is(end, "{") && titled && !code.tokens[end].starts_line {
        let open = end;
        end = code.after(open);
        inside(code, open)
    } else {
        let comma = code.top_level(at + 1..close).find(|it| code.is(*it, ","));
        let block = |it: &usize| code.is(*it, "{") && !code.is_any(*it - 1, &[",", "("]);
        match (code.top_level(at + 1..close).find(block), comma) {
            (Some(open), _) => inside(code, open),
            (None, Some(comma)) => comma + 1..close,
            (None, None) if titled => close..close,
            (None, None) => return None,
        }
    };
    (end <= limit).then(|| Unit {
        role,
        name: code.tokens[title].text,
        at: title,
        parent: None,
        whole: start..end,
        body,
    })
}

fn inside(code: &Code, open: usize) -> Span {
    open + 1..(code.after(open) - 1).max(open + 1)
}

/// A Ruby call with a block.
fn block_call<'a>(code: &Code<'a>, role: Role, start: usize, at: usize, limit: usize) -> Option<Unit<'a>> {
    (code.tokens[start].starts_line && !code.is_any(at, &["=", "."])).then_some(())?;
    let opener = code.top_level(at..code.statement_end(start, limit)).find(|it| code.is_any(*it, &["do", "{"]))?;
    let (body, end) = if code.is(opener, "{") {
        (inside(code, opener), code.after(opener))
    } else {
        let end = code.indented_end(start, limit).max(opener + 1);
        (opener + 1..end, end)
    };
    let title = (at..opener).find(|it| matches!(code.class(*it), Some(Class::Text | Class::Word))).unwrap_or(start);
    (end <= limit).then(|| Unit {
        role,
        name: code.tokens[title].text,
        at: title,
        parent: None,
        whole: start..end,
        body,
    })
}

/// A function or a group that is declared at `at`. Its annotations begin no earlier than `floor`.
fn declaration<'a>(code: &Code<'a>, at: usize, floor: usize, limit: usize) -> Option<Unit<'a>> {
    let token = &code.tokens[at];
    let (role, name) = if code.is_member(at) {
        return None;
    } else if token.is_any(GROUP_WORDS) {
        (Role::Group, at + 1)
    } else if let Some(keyword) = code.language.function {
        token.is(keyword).then_some(())?;
        let receiver = keyword == "func" && token.starts_line && code.is(at + 1, "(");
        (Role::Function, if receiver { code.after(at + 1) } else { at + 1 })
    } else {
        let typed =
            code.class(at.wrapping_sub(1)) == Some(Class::Word) || code.is_any(at.wrapping_sub(1), &[">", "]", "?"]);
        (typed && code.is(at + 1, "(") && !code.is(at - 1, "new")).then_some(())?;
        (Role::Function, at)
    };
    (name < limit && code.class(name) == Some(Class::Word)).then_some(())?;
    let (start, body, end) = match code.language.blocks {
        Blocks::Braces => {
            let (body, end) = braced_body(code, name, limit)?;
            (annotations_start(code, at, floor), body, end)
        }
        Blocks::Indentation | Blocks::End => {
            let first = if code.is(at.wrapping_sub(1), "async") { at - 1 } else { at };
            (code.tokens[first].starts_line && token.is_any(&["def", "class", "module"])).then_some(())?;
            let end = code.indented_end(at, limit).max(name + 1);
            let opens = |it: &usize| code.tokens[*it].starts_line || code.is_any(*it - 1, &[":", ";"]);
            (decorators_start(code, first, floor), code.top_level(name + 1..end).find(opens).unwrap_or(end)..end, end)
        }
    };
    Some(Unit { role, name: code.tokens[name].text, at: name, parent: None, whole: start..end, body })
}

fn braced_body(code: &Code, name: usize, limit: usize) -> Option<(Span, usize)> {
    let stops = |it: &usize| {
        let next_item = code.tokens[*it].starts_line && code.is_any(*it, &["@", "fun", "val", "var", "class", "func"]);
        next_item || code.is_any(*it, &["{", "=", ";"]) || code.class(*it) == Some(Class::Close)
    };
    let at = code.top_level(name + 1..limit).take(MAX_HEAD).find(stops)?;
    let end = if code.is(at, "{") {
        return (code.after(at) <= limit).then(|| (inside(code, at), code.after(at)));
    } else if code.is(at, "=") && code.is(at + 1, ">") {
        code.top_level(at..limit).find(|it| code.is(*it, ";")).unwrap_or(limit)
    } else if code.is(at, "=") && code.language.function == Some("fun") {
        code.statement_end(at, limit)
    } else {
        return None;
    };
    Some((at + 1..end, end))
}

fn annotations_start(code: &Code, mut at: usize, floor: usize) -> usize {
    if code.is(at, "func") {
        return at;
    }
    for _ in 0..MAX_HEAD {
        if at <= floor || code.is_any(at - 1, &[";", "{", "}", "("]) {
            break;
        }
        let previous = (at - 1).min(code.tokens[at - 1].partner as usize).max(floor);
        // Rust's `#![...]` belongs to what is around it.
        if code.is(previous, "[") && code.is(previous.wrapping_sub(1), "!") {
            break;
        }
        at = previous;
    }
    at
}

fn decorators_start(code: &Code, mut at: usize, floor: usize) -> usize {
    while at > floor && code.language.blocks == Blocks::Indentation {
        let mut previous = at;
        while previous > floor && (previous == at || !code.tokens[previous].starts_line) {
            previous = (previous - 1).min(code.tokens[previous - 1].partner as usize);
        }
        if !code.is(previous, "@") {
            break;
        }
        at = previous;
    }
    at
}
