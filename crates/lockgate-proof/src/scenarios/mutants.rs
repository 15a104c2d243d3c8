//! One small fault in a changed line of a proved function: does any test check this branch?

use std::collections::HashSet;

use lockgate_core::proof::{MutantProof, MutantVerdict};
use lockgate_core::text;
use lockgate_syntax::functions::Mutant;

use super::Session;
use super::functions::Tried;
use super::probe::{Fault, Probe};
use crate::change::Changed;
use crate::lab::Trial;

const MUTANTS: usize = 7;
/// Those that are tried are mostly among this many of the first.
pub const LIKELY: usize = 6 * MUTANTS;

/// The mutants that are tried, each with its probe.
#[derive(Default)]
pub struct Chosen<'a>(Vec<(&'a Mutant, Probe<'a>)>);

impl<'a> Chosen<'a> {
    /// Drops those of other functions than these, and fills up with theirs. No two are on one line, or in one expression.
    pub fn keep_to<'t>(&mut self, functions: impl Iterator<Item = &'t Tried<'a>>)
    where
        'a: 't,
    {
        let functions: Vec<Changed> = functions.map(|tried| tried.of).collect();
        self.0.retain(|(_, probe)| functions.iter().any(|of| of.place() == probe.of.place()));
        for (of, mutant) in ranked(functions) {
            let clashes = |(other, probe): &(&Mutant, Probe)| {
                let overlaps =
                    other.edit.place.start < mutant.edit.place.end && mutant.edit.place.start < other.edit.place.end;
                probe.of.path == of.path && (other.line == mutant.line || overlaps)
            };
            if self.0.len() < MUTANTS && !self.0.iter().any(clashes) {
                let label = format!("Trying a fault at {}:{}", of.path, mutant.line);
                self.0.push((mutant, Probe::new(of, Fault::Mutant, vec![vec![mutant.edit.clone()]], label)));
            }
        }
    }

    pub fn probes(&mut self) -> impl Iterator<Item = &mut Probe<'a>> {
        self.0.iter_mut().map(|(_, probe)| probe)
    }
}

impl<'a> Session<'a> {
    pub(super) fn try_mutants(&mut self, mut chosen: Chosen<'a>) -> Vec<MutantProof> {
        self.survey(chosen.probes().collect());
        self.try_on_likely_tests(chosen.probes().collect(), true);
        self.try_on_all_tests(chosen.probes().collect());
        let proof = |(mutant, probe): (&Mutant, Probe)| {
            let of = probe.of;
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
        let mut proofs: Vec<MutantProof> = chosen.0.into_iter().filter_map(proof).collect();
        proofs.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        proofs
    }
}

/// The mutants in the changed lines of `functions`. Guards come first, then one from each function in turn.
pub fn ranked<'a>(functions: impl IntoIterator<Item = Changed<'a>>) -> Vec<(Changed<'a>, &'a Mutant)> {
    let mut ranked = Vec::new();
    for of in functions {
        let changed = changed_lines(of);
        let mutants =
            of.function.mutants.iter().filter(|it| changed.as_ref().is_none_or(|lines| lines.contains(&it.line)));
        ranked.extend(mutants.enumerate().map(|(turn, mutant)| (!mutant.is_guard, turn, of, mutant)));
    }
    ranked.sort_by_key(|(is_no_guard, turn, ..)| (*is_no_guard, *turn));
    ranked.into_iter().map(|(.., of, mutant)| (of, mutant)).collect()
}

/// The lines of a changed function's file that the old file lacks, whatever their indentation. None for a new function.
fn changed_lines(of: Changed) -> Option<HashSet<usize>> {
    let [old, new] = [&of.was?.0.text, &of.source.text].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let steps = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let added = steps.iter().filter(|step| step.tag() != similar::DiffTag::Equal).flat_map(|step| step.new_range());
    Some(added.map(|index| index + 1).collect())
}
