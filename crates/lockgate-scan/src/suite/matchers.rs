//! The assertion calls of the common test frameworks.

use lockgate_syntax::Language;

use super::claims::{Claim, Fact, Relation};
use super::values::number;
use crate::syntax::{Link, Node, Shape, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Matcher {
    /// Takes a condition, and says that it has this value.
    Condition(bool),
    Relates(Relation),
    /// Takes an item and then a collection.
    Member,
    /// `Near`, with a tolerance that is given in decimal places, and their default.
    Places(i32),
}

/// Words that begin a matcher's name and add nothing to it.
const FILLERS: &[&str] = &["assert", "expect", "should", "must", "to", "is", "are", "be", "have", "has", "been"];
/// Words in an expected value that stand for many values.
const WILDCARDS: &[&str] = &[
    "any",
    "anything",
    "Anything",
    "ANY",
    "objectContaining",
    "arrayContaining",
    "stringContaining",
    "stringMatching",
    "hash_including",
    "a_string_including",
];
const ANY_ERROR: &[&str] = &["Exception", "BaseException", "Throwable", "Error", "StandardError"];

/// The words of a name in any case, in lower case, less the fillers at its start. `not` is taken out and counted.
fn plain(name: &str) -> (String, bool) {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() || c == '_' {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
    }
    let is_negation = |word: &&str| matches!(*word, "not" | "refute" | "wont");
    let words = spaced.split_whitespace().filter(|word| !is_negation(word));
    (words.skip_while(|word| FILLERS.contains(word)).collect(), spaced.split_whitespace().any(|it| is_negation(&it)))
}

#[rustfmt::skip]
fn matcher(plain: &str) -> Option<Matcher> {
    use Relation::*;
    Some(Matcher::Relates(match plain {
        "" | "true" | "ok" | "truthy" | "that" | "debugassert" => return Some(Matcher::Condition(true)),
        "false" | "falsy" | "falsey" => return Some(Matcher::Condition(false)),
        "in" => return Some(Matcher::Member),
        "almostequal" => return Some(Matcher::Places(7)),
        "closeto" => return Some(Matcher::Places(2)),
        "eq" | "eql" | "equal" | "equals" | "equalto" | "same" | "strictequal" | "deepequal" | "deepstrictequal"
        | "equalvalues" | "exactly" | "listequal" | "dictequal" | "arrayequals" | "containsexactly" | "equalerror"
        | "erroris" | "calledwith" | "calledoncewith" | "calledtimes" | "length" | "len" | "size" | "count"
        | "matchsnapshot" | "matchinlinesnapshot" | "jsoneq" | "elementsmatch" => Equals,
        "none" | "null" | "nil" | "undefined" | "empty" | "noerror" => Absent,
        "ne" | "deepne" => Differs,
        "indelta" | "inepsilon" | "within" | "allclose" | "equalswithdelta" => Near,
        "contain" | "contains" | "containequal" | "include" | "includes" | "match" | "matches" | "matchobject" | "regex"
        | "regexp" | "startwith" | "startswith" | "endwith" | "endswith" | "prefix" | "suffix" | "subset" | "property"
        | "errorcontains" | "stringcontainsstring" | "containsstring" => Contains,
        "oneof" => OneOf,
        "less" | "lessthan" | "below" => Below,
        "lessequal" | "lessorequal" | "lessthanorequal" | "lessthanorequalto" | "most" => AtMost,
        "greater" | "greaterthan" | "above" => Above,
        "greaterequal" | "greaterorequal" | "greaterthanorequal" | "greaterthanorequalto" | "least" => AtLeast,
        "defined" | "exist" | "present" | "instance" | "instanceof" | "isinstance" | "type" | "typeof" | "kindof" | "a"
        | "an" | "called" | "calledonce" | "error" | "some" | "err" | "positive" => Present,
        "raises" | "raisesregex" | "throw" | "throws" | "throwerror" | "throwsasync" | "throwsany" | "raiseerror"
        | "rejects" | "failswith" | "exception" => Raises,
        _ => return None,
    }))
}

/// The matcher that an ordinary function amounts to when a condition calls it.
pub fn predicate(name: &str) -> Option<Matcher> {
    match plain(name) {
        (name, false) if name == "ok" => Some(Matcher::Relates(Relation::Present)),
        (name, false) if !matches!(name.as_str(), "len" | "length" | "size" | "count") => matcher(&name),
        _ => None,
    }
}

/// The claim of a statement that calls an assertion at `verb`, and its tokens up to the message.
pub fn called<'a>(statement: Node<'a>, verb: usize) -> Option<(Claim<'a>, Span)> {
    let (code, links) = (statement.code, statement.links());
    let from = links.iter().position(|link| link.at >= verb)?;
    let first = from + links[from..].iter().position(|link| link.arguments.is_some()).unwrap_or(0);
    let (link, rest) = (&links[first], &links[first + 1..]);
    let given: Vec<Node> = link.given().iter().copied().skip_while(|it| it.reads(&["t", "tb"])).collect();
    let lower = link.name.to_ascii_lowercase();
    let claim = match (lower.as_str(), given.as_slice()) {
        // `expect(total).toBe(5)`. With nothing but a receiver before it, `request(app).expect(200)` is no such thing.
        ("expect" | "assertthat" | "that", [subject, ..])
            if !rest.is_empty() && (first > from || !code.is_member(link.at)) =>
        {
            chained(*subject, subject.span(), rest)?
        }
        ("assertthat" | "that", [subject, matcher, ..]) if matcher.is(Shape::Call) => {
            chained(*subject, subject.span(), &matcher.links())?
        }
        // `total.should.equal(5)`, `send.assert_called_with(5)`
        _ if from > 0
            && ["should", "must_", "wont_", "assert_called"]
                .iter()
                .any(|it| links[from].name.to_ascii_lowercase().starts_with(it)) =>
        {
            chained(statement, statement.start()..links[from].at - 1, &links[from..])?
        }
        // A project's own helper, such as `check(1, 2)`, may do anything with what it is given.
        _ if lower == "expect" || links[from].name.to_ascii_lowercase().starts_with("must") => return None,
        _ => {
            let (claim, used) = plain_call(link.name, &given)?;
            let message = given.get(used).filter(|it| it.is(Shape::Text));
            return Some((claim, statement.start()..message.map_or(statement.end(), |it| it.start())));
        }
    };
    Some((claim, statement.span()))
}

/// `assertEqual(total, 5)`: the claim, and how many of the arguments make it.
fn plain_call<'a>(name: &str, given: &[Node<'a>]) -> Option<(Claim<'a>, usize)> {
    let (plain, negated) = plain(name);
    let language = given.first()?.code.dialect.language;
    let matcher = match plain.as_str() {
        "" if given.len() > 1 && !name.starts_with("assert") && name != "refute"
            || name.starts_with("assertIs") && plain.is_empty() =>
        {
            Matcher::Relates(Relation::Equals)
        }
        _ => matcher(&plain)?,
    };
    // JUnit 4 takes the message first.
    let message_first = language == Language::Java && given[0].is(Shape::Text) && given.len() > 1;
    Some(match (matcher, given) {
        (Matcher::Condition(_) | Matcher::Relates(Relation::Absent), _) if message_first => {
            return plain_call(name, &given[1..]).map(|(claim, _)| (claim, 2));
        }
        (_, [_, _, last]) if message_first && !last.is(Shape::Text) => {
            return plain_call(name, &given[1..]).map(|(claim, _)| (claim, 3));
        }
        (Matcher::Condition(value), [condition, ..]) => (Claim::of(*condition, value != negated), 1),
        (Matcher::Member, [item, collection, ..]) => (Claim::member(*item, *collection, !negated), 2),
        (Matcher::Relates(Relation::Raises), _) => (raises(given), given.len()),
        (Matcher::Relates(relation @ (Relation::Absent | Relation::Present)), [subject, rest @ ..]) => (
            Claim::relating(relation, subject.span(), rest.first().copied().filter(|it| !it.is(Shape::Text)), !negated),
            1,
        ),
        (_, [left, right, more @ ..]) => {
            let (relation, tolerance) = with_tolerance(matcher, more)?;
            // PHPUnit's `assertLessThan(limit, actual)`.
            let (left, right) = if language == Language::Php { (right, left) } else { (left, right) };
            (Claim::comparing(relation, *left, *right, !negated).measured(tolerance), 2)
        }
        _ => return None,
    })
}

/// The claim of the matchers that follow a subject. `whole` is the subject's node, or one around it.
pub fn chained<'a>(whole: Node<'a>, subject: Span, links: &[Link<'a>]) -> Option<Claim<'a>> {
    let (mut holds, mut clauses) = (true, Vec::new());
    for (index, link) in links.iter().enumerate() {
        let (name, negated) = plain(link.name);
        holds ^= negated;
        let is_node = whole.span() == subject;
        let given = link.given();
        let claim = match (matcher(&name), given) {
            _ if link.arguments.is_none() && index + 1 < links.len() => continue,
            (Some(Matcher::Condition(_)), []) if name.is_empty() => continue,
            // `to eq(5)`, `To(Equal(5))`
            (_, [inner]) if name.is_empty() && !link.name.to_ascii_lowercase().ends_with("be") => {
                let inner = chained(whole, subject.clone(), &inner.links()).filter(|_| !inner.is(Shape::Binary))?;
                if holds { inner } else { inner.negated() }
            }
            (Some(Matcher::Condition(value)), []) if is_node => Claim::of(whole, value == holds),
            (Some(Matcher::Condition(value)), []) => {
                Claim::relating(Relation::Present, subject.clone(), None, value == holds)
            }
            (Some(Matcher::Relates(Relation::Raises)), _) if holds => raises(given),
            (Some(Matcher::Relates(Relation::Contains)), [item]) if is_node && whole.is(Shape::List) => {
                Claim::member(*item, whole, holds)
            }
            (Some(matcher), _) => {
                let matcher = match matcher {
                    Matcher::Condition(_) => Matcher::Relates(Relation::Equals),
                    Matcher::Member => Matcher::Relates(Relation::OneOf),
                    other => other,
                };
                let (relation, tolerance) = with_tolerance(
                    matcher,
                    given
                        .get(1..)
                        .unwrap_or_default()
                        .iter()
                        .copied()
                        .filter(|_| matcher != Matcher::Relates(Relation::Equals))
                        .collect::<Vec<_>>()
                        .as_slice(),
                )?;
                match given {
                    [object] if is_node && object.reads(&["true", "false"]) && relation == Relation::Equals => {
                        Claim::comparing(relation, whole, *object, holds)
                    }
                    _ => Claim::relating(relation, subject.clone(), given.first().copied(), holds).measured(tolerance),
                }
            }
            (None, _) => Claim::relating(Relation::Other, subject.clone(), None, true),
        };
        clauses.extend(claim.clauses);
    }
    Some(Claim { clauses })
}

/// What is said of an error: its type and its message count one each.
fn raises<'a>(given: &[Node<'a>]) -> Claim<'a> {
    let says = |it: &&Node| !it.is(Shape::Closure) && !it.terms().next().is_some_and(|first| first.is_any(ANY_ERROR));
    Claim::relating(Relation::Raises, 0..0, None, true).measured(Some(given.iter().filter(says).count() as f64))
}

/// The relation of a matcher that is given `more` after its operands, and the tolerance among those.
fn with_tolerance(matcher: Matcher, more: &[Node]) -> Option<(Relation, Option<f64>)> {
    let places = |count: f64| 10f64.powf(-count);
    let in_csharp = more.first().is_some_and(|it| it.code.dialect.language == Language::CSharp);
    let given = more.iter().find_map(|argument| {
        let value = match argument.is(Shape::Number) {
            true => number(*argument),
            false => argument
                .descendants()
                .find(|it| it.is(Shape::Number))
                .and_then(number)
                .filter(|_| matcher != Matcher::Relates(Relation::Equals)),
        }?;
        let is_count = value.fract() == 0.0 && (in_csharp || matches!(matcher, Matcher::Places(_)));
        Some(if is_count && !argument.terms().any(|it| it.is_any(&["delta", "within", "offset"])) {
            places(value)
        } else {
            value
        })
    });
    Some(match matcher {
        Matcher::Places(default) => (Relation::Near, given.or(Some(places(default.into())))),
        Matcher::Relates(Relation::Equals) if given.is_some() && more[0].is(Shape::Number) => (Relation::Near, given),
        Matcher::Relates(Relation::Near) => (Relation::Near, given),
        Matcher::Relates(relation) => (relation, None),
        Matcher::Condition(_) | Matcher::Member => return None,
    })
}

/// `fact`, with what its operands add: `== approx(5)`, `abs(total - 5) < 1`, `toEqual(expect.any(Number))`.
pub fn refined(mut fact: Fact) -> Fact {
    let Some(object) = fact.object else { return fact };
    let code = object.code;
    // A bare `any` is a type.
    let has_wildcard =
        object.span().any(|at| code.is_any(at, WILDCARDS) && (code.is_member(at) || !code.is(at, "any")));
    match fact.relation {
        Relation::Equals if object.terms().take(2).any(|it| it.is("approx")) => {
            let more = object.links().pop().and_then(|link| link.arguments).unwrap_or_default();
            let given = with_tolerance(Matcher::Relates(Relation::Near), more.get(1..).unwrap_or_default());
            (fact.relation, fact.measure) = (Relation::Near, given.and_then(|(_, it)| it).or(Some(1e-6)));
        }
        Relation::Equals if has_wildcard => {
            fact.relation = Relation::Contains;
        }
        Relation::Differs if has_wildcard => fact.relation = Relation::Other,
        Relation::Below | Relation::AtMost if code.terms(fact.subject.clone()).any(|it| it.is_any(&["abs", "Abs"])) => {
            fact.relation = Relation::Near;
            fact.measure = number(object);
        }
        _ => {}
    }
    fact
}
