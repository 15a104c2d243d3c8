//! The assertions of a test, and whether each can fail.

use super::language::Blocks;
use super::{Class, Code, Span, skips};

#[derive(Clone, Debug)]
pub struct Assertion {
    pub span: Span,
    pub hash: u64,
    /// False where it compares constants, is never reached, or has its failure swallowed.
    pub can_fail: bool,
}

/// A name that begins with one of these words asserts something.
const VERBS: &[&str] = &["assert", "expect", "verify", "check", "should", "must", "wont", "refute", "fail", "ensure"];
/// The frameworks' own assertions, which only judge their arguments. A project's helper may do anything with them.
const PLAIN: &[&str] = &[
    "assert",
    "Assert",
    "require",
    "expect",
    "Expect",
    "assert_eq",
    "assert_equal",
    "assertEqual",
    "assertEquals",
    "assertSame",
    "assertTrue",
    "assertFalse",
    "assertThat",
    "assertIsNone",
    "assertNull",
    "assertNotNull",
];
const CONSTANTS: &[&str] = &["true", "True", "false", "False", "None", "null", "nil", "undefined", "not", "is"];
const CATCH_ALLS: &[&str] = &["Exception", "BaseException", "AssertionError", "Throwable", "Error"];

fn asserts(code: &Code, at: usize) -> bool {
    let token = &code.tokens[at];
    if token.class != Class::Word {
        return token.is_any(&["[", ">", "."]) && code.match_at(at, code.language.assertions).is_some();
    }
    let word = token.text.trim_start_matches('_');
    let verb = VERBS.iter().any(|verb| {
        let begins = word.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb));
        begins && !word[verb.len()..].starts_with(char::is_lowercase)
    });
    if verb || word.ends_with("Assert") || word.contains("_assert") {
        let bare = code.language.blocks == Blocks::End || word == "assert" || word.starts_with("should");
        let used = code.is_any(at + 1, &["(", ".", "!", "<", "{"]) || (code.is(at + 1, ":") && code.is(at + 2, ":"));
        let unwraps = word == "expect" && code.language.function == Some("fn");
        // testify's `assert.New(t)` only makes an object to assert with.
        let makes = code.is(at + 1, ".") && code.is(at + 2, "New");
        return !unwraps && !makes && (used || (bare && !code.is_any(at + 1, &["=", ",", ")", ":", "]", ";"])));
    }
    code.match_at(at, code.language.assertions).is_some() && !code.is(at + 2, "New")
}

/// The assertions in `whole`. Those in `body`, which lies within it, are also judged by whether they are reached.
pub fn assertions(code: &Code, whole: Span, body: &Span) -> Vec<Assertion> {
    let mut dead = dead_spans(code, body).into_iter().peekable();
    let (mut found, mut at, mut floor) = (Vec::new(), whole.start, whole.start);
    while at < whole.end {
        let is_name = code.language.function.is_some_and(|keyword| code.is(at.wrapping_sub(1), keyword));
        let in_signature = !body.contains(&at) && code.match_at(at, code.language.assertions).is_none();
        if is_name || in_signature || !asserts(code, at) {
            at += 1;
            continue;
        }
        let span = if body.contains(&at) {
            code.statement_start(at, floor.max(body.start))..code.statement_end(at, body.end)
        } else {
            at..at + 1
        };
        while dead.next_if(|dead| dead.end <= at).is_some() {}
        let can_fail = !dead.peek().is_some_and(|dead| dead.contains(&at)) && !always_holds(code, at, &span);
        (at, floor) = (span.end, span.end);
        found.push(Assertion { hash: code.hash(span.clone()), span, can_fail });
    }
    found
}

fn always_holds(code: &Code, verb: usize, span: &Span) -> bool {
    if !code.is_any(verb, PLAIN) {
        return false;
    }
    if code.matches(span.clone(), &["or True", "| | true", "or true", "True or", "true | |"]).next().is_some() {
        return true;
    }
    let keyword = !code.is_any(verb + 1, &["(", ".", "!", ":", "<", "{"])
        || code.is(verb, "assert") && code.language.blocks == Blocks::Indentation;
    let groups = code.top_level(verb..span.end).filter(|at| code.class(*at) == Some(Class::Open));
    let lists: Vec<Span> = match keyword {
        true => std::iter::once(verb + 1..span.end).collect(),
        false => groups.map(|open| open + 1..(code.after(open) - 1).max(open + 1)).collect(),
    };
    let chained = code.is_any(verb, &["expect", "Expect"]) && !code.is_member(verb) && code.is(verb + 1, "(");
    if chained
        && code.after(verb + 1) == span.end
        && code.language.function != Some("def")
        && code.is(span.start, "expect")
    {
        return code.top_level(lists[0].clone()).all(|at| !code.is(at, ","));
    }
    let mut operands = Vec::new();
    for list in lists {
        let mut start = list.start;
        for at in code.top_level(list.clone()).filter(|at| code.is_any(*at, &[",", "="])).chain([list.end]) {
            if at > start && !(at == start + 1 && code.is(start, "t")) {
                operands.push(start..at);
            }
            start = at + 1;
        }
    }
    let constant = |operand: &Span| {
        code.terms(operand.clone()).all(|it| it.is_any(CONSTANTS) || (it.is_literal() && !it.text.contains(['{', '$'])))
    };
    let forced_failure = operands.first().is_some_and(|it| code.is_any(it.start, &["false", "False"]));
    let forced_failure = forced_failure && code.is_any(verb, &["assert", "assertTrue"]);
    let same = |a: &Span, b: &Span| code.hash(a.clone()) == code.hash(b.clone());
    // The subject of a longer chain, such as `request(app).expect(200)`, stands before the verb.
    let has_subject = verb > span.start + 3 || (code.is_member(verb) && code.is_any(verb, &["expect", "assert"]));
    match operands.as_slice() {
        [] => false,
        _ if has_subject || forced_failure => false,
        [first, second, ..] if same(first, second) => true,
        all => all.iter().all(constant),
    }
}

/// The parts of `body` that never run or cannot fail it, in order.
fn dead_spans(code: &Code, body: &Span) -> Vec<Span> {
    const NEVER: &[&str] = &[
        "if False :",
        "if 0 :",
        "if false",
        "if ( false )",
        "if ( 0 )",
        "suppress ( AssertionError",
        "suppress ( Exception",
    ];
    const LEAVES: &[&str] = &["if True : return", "if true { return", "if ( true ) return", "if ( true ) { return"];
    let (mut dead, mut at, mut returns, mut tries) = (Vec::new(), body.start, 0, 0);
    while at < body.end {
        let end = match code.tokens[at].text {
            _ if code.class(at) != Some(Class::Word) => None,
            "if" | "suppress" if code.match_at(at, NEVER).is_some() => Some(code.block_end(at, body.end)),
            "if" if code.match_at(at, LEAVES).is_some() => Some(body.end),
            "return" | "next" if returns < 8 && (code.is(at, "return") || code.language.blocks == Blocks::End) => {
                returns += 1;
                let alone = code.statement_start(at, body.start) == at && skips::unconditional(code, body, at);
                if alone && !code.is(at + 1, "=") {
                    dead.push(code.statement_end(at, body.end)..body.end);
                    break;
                }
                None
            }
            "try" if tries < 32 => {
                tries += 1;
                Some(code.block_end(at, body.end)).filter(|end| swallows(code, *end, body.end))
            }
            _ => None,
        };
        dead.extend(end.map(|end| at..end));
        at = end.unwrap_or(at).max(at + 1);
    }
    dead
}

/// Whether a handler begins at `at` that catches a failed assertion and lets the test go on.
fn swallows(code: &Code, at: usize, limit: usize) -> bool {
    if at >= limit || !code.is_any(at, &["except", "catch"]) {
        return false;
    }
    let end = code.block_end(at, limit);
    let opens = code.top_level(at..end).find(|it| code.is_any(*it, &[":", "{"])).unwrap_or(end);
    let untyped = opens == at + 1 || code.language.extensions[0] == "js";
    // On the JVM a failed assertion is no `Exception`.
    let on_jvm = matches!(code.language.extensions[0], "java" | "kt");
    let broad = code.terms(at..opens).any(|it| it.is_any(&CATCH_ALLS[usize::from(on_jvm)..]));
    let reports = |it: usize| code.is_any(it, &["raise", "throw", "done", "reject", "="]) || asserts(code, it);
    (untyped || broad) && !(opens..end).any(reports)
}
