//! One small fault in a changed line of a proved function: does any test check this branch?

use std::collections::HashSet;

use lockgate_core::proof::{MutantProof, MutantVerdict};
use lockgate_core::text;
use lockgate_syntax::functions::Mutant;

use super::Session;
use super::functions::Tried;
use super::probe::Probe;
use crate::change::Changed;
use crate::lab::Trial;

const MUTANTS: usize = 7;

impl<'a> Session<'a> {
    pub(super) fn try_mutants(&mut self, functions: &[Tried<'a>]) -> Vec<MutantProof> {
        let chosen = choose(functions.iter().filter(|tried| tried.noticed_by().is_some()).map(|tried| tried.of));
        let probe = |(of, mutant): &(Changed<'a>, &Mutant)| {
            let label = format!("Trying a fault at {}:{}", of.path, mutant.line);
            Probe::new(*of, vec![vec![mutant.edit.clone()]], label)
        };
        let mut probes: Vec<Probe> = chosen.iter().map(probe).collect();
        self.try_on_likely_tests(probes.iter_mut().collect(), true);
        self.try_on_all_tests(probes.iter_mut().collect());
        let proof = |((of, mutant), probe): (&(Changed, &Mutant), Probe)| {
            let verdict = match probe.answer? {
                Ok(Trial::Noticed(_)) => MutantVerdict::Caught,
                Ok(Trial::Survived) => MutantVerdict::Survived,
                // The compiler has ruled this fault out.
                Ok(Trial::Unfit(_)) => return None,
                Err(_) => MutantVerdict::Unknown,
            };
            let (path, function) = (of.path.to_owned(), of.function.name.clone());
            Some(MutantProof { path, line: mutant.line, function, change: text::line(&mutant.change, 120), verdict })
        };
        let mut proofs: Vec<MutantProof> = chosen.iter().zip(probes).filter_map(proof).collect();
        proofs.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        proofs
    }
}

/// Guards first, then one from each function in turn. No two are on one line, or in one expression.
fn choose<'a>(functions: impl Iterator<Item = Changed<'a>>) -> Vec<(Changed<'a>, &'a Mutant)> {
    let mut ranked = Vec::new();
    for of in functions {
        let changed = changed_lines(of);
        let mutants =
            of.function.mutants.iter().filter(|it| changed.as_ref().is_none_or(|lines| lines.contains(&it.line)));
        ranked.extend(mutants.enumerate().map(|(turn, mutant)| (!mutant.is_guard, turn, of, mutant)));
    }
    ranked.sort_by_key(|(is_no_guard, turn, ..)| (*is_no_guard, *turn));
    let mut chosen: Vec<(Changed, &Mutant)> = Vec::new();
    for (.., of, mutant) in ranked {
        let clashes = |(other_of, other): &(Changed, &Mutant)| {
            let overlaps =
                other.edit.place.start < mutant.edit.place.end && mutant.edit.place.start < other.edit.place.end;
            other_of.path == of.path && (other.line == mutant.line || overlaps)
        };
        if chosen.len() < MUTANTS && !chosen.iter().any(clashes) {
            chosen.push((of, mutant));
        }
    }
    chosen
}

/// The lines of a changed function's file that the old file lacks, whatever their indentation. None for a new function.
fn changed_lines(of: Changed) -> Option<HashSet<usize>> {
    let [old, new] = [&of.was?.0.text, &of.source.text].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let steps = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let added = steps.iter().filter(|step| step.tag() != similar::DiffTag::Equal).flat_map(|step| step.new_range());
    Some(added.map(|index| index + 1).collect())
}
