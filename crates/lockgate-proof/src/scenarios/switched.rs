//! Several probes in one build, where building is most of a run.
//!
//! Each probe is still tried alone, since a variable turns on one at a time. Only a notice is taken from such a build.
//! What survives it goes on to the whole suite, with its edit made in the plain way.

use std::collections::BTreeMap;

use lockgate_syntax::functions::Edit;

use super::Session;
use super::probe::{Probe, overlay};
use super::reach::Code;
use crate::change::Changed;
use crate::lab::Trial;
use lockgate_core::project::runner::driver::Test;

impl<'a> Session<'a> {
    /// Tries `probes` on `tests`, which are steady, and gives back those that must be built one at a time.
    pub(super) fn try_in_one_build<'p>(
        &mut self,
        probes: Vec<&'p mut Probe<'a>>,
        tests: &[Test],
    ) -> Vec<&'p mut Probe<'a>> {
        let (mut switched, mut others): (Vec<_>, Vec<_>) =
            probes.into_iter().partition(|probe| probe.of.source.can_switch(probe.of.function, probe.edits().1));
        if switched.len() > 1 {
            self.say("Building several faults at once");
            let edits = switches(&switched);
            let all = overlay(edits.iter().map(|(of, edit)| (*of, std::slice::from_ref(edit))));
            // With every probe off the tests must pass, or the switch itself is what they notice.
            if matches!(self.lab.try_switched(&all, 0, tests), Ok(Trial::Survived)) {
                let mut trials = Vec::new();
                for (probe, number) in switched.iter().zip(1..) {
                    self.say(&probe.label);
                    trials.push(self.lab.try_switched(&all, number, tests));
                }
                // What the tests run is asked last, since that takes another build.
                for (probe, trial) in std::mem::take(&mut switched).into_iter().zip(trials) {
                    match trial {
                        Ok(Trial::Survived) => {}
                        Ok(Trial::Noticed(failed)) => match self.first_that_runs(Code::Function(probe.of), &failed) {
                            Ok(witness) if witness.is_some() || failed.is_empty() => {
                                self.notice(probe, Vec::from_iter(witness))
                            }
                            _ => others.push(probe),
                        },
                        Ok(Trial::Unfit(_)) | Err(_) => others.push(probe),
                    }
                }
            }
        }
        switched.into_iter().chain(others).collect()
    }
}

/// One edit for each function, with its probes numbered from 1 in the order of `probes`.
fn switches<'a>(probes: &[&mut Probe<'a>]) -> Vec<(Changed<'a>, Edit)> {
    let mut by_function = BTreeMap::<_, (Changed, Vec<_>)>::new();
    for (probe, number) in probes.iter().zip(1..) {
        let (of, edits) = probe.edits();
        by_function.entry(of.place()).or_insert((of, Vec::new())).1.push((number, edits));
    }
    by_function.into_values().map(|(of, forms)| (of, of.source.with_switch(of.function, &forms))).collect()
}
