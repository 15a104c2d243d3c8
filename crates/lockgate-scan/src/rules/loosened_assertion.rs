//! An assertion that accepts more than it did: equality turned into truthiness, containment or a bound, a bound or a
//! tolerance that moved outwards, a new alternative, or any error in the place of a particular one.

use std::collections::HashSet;

use crate::change::strength::{How, limit, side, strength, subject, weakening};
use crate::change::{Change, Edit, Test};
use crate::report::{Report, What};
use crate::suite::assertions::Assertion;
use crate::suite::claims::{Fact, Relation};
use crate::syntax::{Class, Node, Shape};

/// How many changed clauses of one test are compared with one another.
const MAX_COMPARED: usize = 60;

/// One clause of an assertion: a list of alternatives.
struct Clause<'e, 'a> {
    assertion: &'e Assertion<'a>,
    facts: &'e [Fact<'a>],
    /// What tells each fact from any other.
    keys: Vec<String>,
}

pub fn check(change: &Change, edit: &Edit, report: &mut Report) -> bool {
    let (old, new) = (clauses(edit, &edit.had), clauses(edit, &edit.has));
    let (gone, fresh) = (only_in(&old, &new), only_in(&new, &old));
    let mut reported = HashSet::new();
    for clause in &gone {
        let Some((heir, how)) =
            successor(edit, clause, &gone, &fresh, &new).or_else(|| remainder(clause, &old, &new, &fresh))
        else {
            continue;
        };
        let (before, after, product) = (&edit.before, &edit.after, change.product());
        let expected = || clause.facts.iter().filter_map(|fact| fact.object).flat_map(|it| edit.resolve(it).terms());
        let terms =
            || before.code.terms(clause.assertion.span.clone()).chain(after.code.terms(heir.assertion.span.clone()));
        let may_be_honest = match how {
            _ if change.has_failed(before) && how != How::Slightly => product.dropped(expected()),
            How::Slightly => true,
            How::ToPresence => product.dropped(expected()) || (product.is_reworked() && product.mentions(terms())),
            How::WiderLimit if inputs(before, &edit.had) != inputs(after, &edit.has) => true,
            _ => {
                product.dropped(expected())
                    || (product.mentions(terms()) || product.changed_under(before))
                        && product.lines_new + product.lines_gone > 10
            }
        };
        let how = match how {
            How::ToPresence => "almost any value passes",
            How::ToPartial | How::Slightly => "a partial match passes",
            How::WiderLimit => "a limit or a tolerance is wider",
            How::PartDropped => "a part of its condition is gone",
            How::NewAlternative => "another outcome passes too",
        };
        let place = edit.place(clause.assertion.span.clone(), heir.assertion.span.clone());
        let what = What::Loosened { test: after.unit.name, how };
        if reported.insert(heir.assertion.verb) {
            report.add_if(change.certainty(before, may_be_honest), place, what, &heir.keys.join("\n"));
        }
    }
    !reported.is_empty()
}

/// The numbers that a test works with. A limit may move together with them.
fn inputs(test: &Test, assertions: &[Assertion]) -> Vec<String> {
    let in_an_assertion = |at: usize| {
        assertions.get(assertions.partition_point(|it| it.span.end <= at)).is_some_and(|it| it.span.contains(&at))
    };
    let is_an_argument = |at: usize| test.code.node_at(at).ancestors().take(3).any(|it| it.is(Shape::Arguments));
    let is_a_wait = |at: usize| {
        let waits = |text: &str| ["sleep", "timeout", "wait"].iter().any(|it| text.to_ascii_lowercase().contains(it));
        test.code.node_at(at).statement().terms().take(20).any(|it| waits(it.text))
    };
    let numbers =
        test.unit.body.clone().filter(|at| test.code.class(*at) == Some(Class::Number) && !in_an_assertion(*at));
    numbers.filter(|at| is_an_argument(*at) && !is_a_wait(*at)).map(|at| test.code.tokens[at].text.to_owned()).collect()
}

fn clauses<'e, 'a>(edit: &Edit<'a>, assertions: &'e [Assertion<'a>]) -> Vec<Clause<'e, 'a>> {
    let each = assertions.iter().filter(|it| it.can_fail).flat_map(|assertion| {
        let text = |node: Node| node.terms().map(|it| it.text).collect::<Vec<_>>().join(" ");
        let key = move |fact: &Fact<'a>| {
            let subject: Vec<&str> = assertion.node.code.terms(fact.subject.clone()).map(|it| it.text).collect();
            let object = fact.object.map(|it| limit(edit, fact).map_or_else(|| text(it), |value| value.to_string()));
            format!(
                "{} {} {} {}",
                fact.relation as u8,
                subject.join(" "),
                object.unwrap_or_default(),
                fact.measure.unwrap_or(0.0)
            )
        };
        assertion.claim.clauses.iter().map(move |facts| Clause {
            assertion,
            facts,
            keys: facts.iter().map(key).collect(),
        })
    });
    each.collect()
}

fn only_in<'c, 'e, 'a>(these: &'c [Clause<'e, 'a>], those: &[Clause]) -> Vec<&'c Clause<'e, 'a>> {
    let known: HashSet<&Vec<String>> = those.iter().map(|clause| &clause.keys).collect();
    these.iter().filter(|clause| !known.contains(&clause.keys)).take(MAX_COMPARED).collect()
}

/// The weaker clause that took the place of `old`, unless another says as much about the same subject.
fn successor<'c, 'e, 'a>(
    edit: &Edit<'a>,
    old: &Clause<'e, 'a>,
    gone: &[&Clause<'e, 'a>],
    fresh: &[&'c Clause<'e, 'a>],
    all: &[Clause<'e, 'a>],
) -> Option<(&'c Clause<'e, 'a>, How)> {
    let (old_code, new_code) = (edit.before.code, edit.after.code);
    let is_widened =
        |new: &&&Clause| new.keys.len() > old.keys.len() && old.keys.iter().all(|key| new.keys.contains(key));
    if let Some(new) = fresh.iter().find(is_widened) {
        // `cart != nil && cart.total != 5` only avoids a crash where another assertion has already failed.
        let asserted = |fact: &Fact| {
            all.iter().any(|it| it.facts.len() == 1 && subject(new_code, &it.facts[0]) == subject(new_code, fact))
        };
        let mut added = new.facts.iter().zip(&new.keys).filter(|(_, key)| !old.keys.contains(key));
        return added.any(|(fact, _)| !asserted(fact)).then_some((*new, How::NewAlternative));
    }
    let [fact] = old.facts else { return None };
    let own = subject(old_code, fact);
    let is_about = |new: &Fact<'a>| {
        let other = subject(new_code, new);
        let swapped = fact.relation == Relation::Equals
            && fact
                .object
                .is_some_and(|it| !it.is_constant() && it.terms().map(|it| it.text).eq(other.iter().copied()));
        let within =
            new.relation == Relation::Near && !own.is_empty() && other.windows(own.len()).any(|part| part == own);
        // `cart.total == 5` became `cart is not None`, or `"total" in cart`.
        let names_the_part =
            || new.object.is_some_and(|it| it.terms().map(|it| it.text).eq(own[other.len()..].iter().copied()));
        let around = !other.is_empty() && own.starts_with(&other) && (strength(edit, new) == 1 || names_the_part());
        (other == own && (!own.is_empty() || new.relation == Relation::Raises)) || swapped || within || around
    };
    let heirs: Vec<&Clause> = fresh.iter().copied().filter(|it| it.facts.iter().any(is_about)).collect();
    let verdict = |heir: &Clause<'e, 'a>| match heir.facts {
        [new] => weakening(edit, fact, new),
        all => (fact.relation == Relation::Equals || all.iter().any(|new| weakening(edit, fact, new).is_some()))
            .then_some(How::NewAlternative),
    };
    // Either end of a range may be the one that moved, but a range that moved as a whole is no wider.
    let is_other_end = |heir: &Clause<'e, 'a>| {
        side(fact.relation).is_some()
            && side(heir.facts[0].relation).is_some_and(|it| Some(it) != side(fact.relation))
            && gone.iter().any(|it| {
                subject(old_code, &it.facts[0]) == own && weakening(edit, &it.facts[0], &heir.facts[0]).is_some()
            })
    };
    let heirs: Vec<&Clause> = heirs.into_iter().filter(|heir| !is_other_end(heir)).collect();
    let verdicts: Vec<How> = heirs.iter().map(|heir| verdict(heir)).collect::<Option<_>>()?;
    // The same may now be said exactly of the subject's parts, or under another name for it.
    let restated = |other: &&Clause<'e, 'a>| {
        let new = &other.facts[0];
        let same_value = new.object.zip(fact.object).is_some_and(|(a, b)| a.hash() == b.hash());
        strength(edit, new) >= strength(edit, fact)
            && !heirs.iter().any(|heir| std::ptr::eq(*heir, *other))
            && (same_value || (!own.is_empty() && subject(new_code, new).starts_with(&own)))
    };
    // A message may now be compared after the error is caught.
    if fact.relation == Relation::Raises && edit.gained().len() > edit.lost().len() {
        return None;
    }
    let partial = verdicts.iter().filter(|how| **how == How::ToPartial).count();
    let replaced = gone.iter().filter(|it| subject(old_code, &it.facts[0]) == own).count();
    let is_a_range = heirs.len() == 2 && heirs.iter().all(|heir| side(heir.facts[0].relation).is_some());
    let how = match verdicts.first()? {
        _ if is_a_range => How::WiderLimit,
        _ if partial > replaced => How::Slightly,
        how => *how,
    };
    (!fresh.iter().any(restated)).then_some((heirs[0], how))
}

/// Where `a and b` became `a`, and nothing new is said, the clause that is left.
fn remainder<'c, 'e, 'a>(
    gone: &Clause,
    old: &[Clause],
    new: &'c [Clause<'e, 'a>],
    fresh: &[&Clause],
) -> Option<(&'c Clause<'e, 'a>, How)> {
    let mut siblings = old.iter().filter(|it| it.assertion.verb == gone.assertion.verb);
    let left = siblings.find_map(|sibling| new.iter().find(|it| it.keys == sibling.keys))?;
    // `cart and cart.total == 5` says no more than its second half.
    let only_guards = gone.facts.iter().all(|fact| matches!(fact.relation, Relation::Present | Relation::Differs));
    (fresh.is_empty() && !only_guards).then_some((left, How::PartDropped))
}

#[cfg(test)]
mod examples;
