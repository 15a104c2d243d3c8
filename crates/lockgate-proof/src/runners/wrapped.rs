//! A check that does not name its runner, such as `make test`. It is run as it is written.

use std::io;

use lockgate_syntax::Language;

use super::{Ask, Call, Report, Runner, cargo, go, junit, pytest};
use crate::suite::line::quoted;

pub struct Wrapped;

impl Runner for Wrapped {
    fn started_by(&self, words: &[&str]) -> Option<usize> {
        Some(words.len())
    }

    fn runs(&self, _: Language) -> bool {
        true
    }

    /// pytest and Go take options from the environment, and Cargo names its tests unasked.
    fn prepare(&self, call: &mut Call, ask: &Ask) -> io::Result<()> {
        if let Some(pattern) = ask.junit {
            return junit::clear(ask.root, pattern);
        }
        let options: Vec<String> =
            [pytest::options(ask), pytest::filter(ask)].concat().iter().map(|option| quoted(option)).collect();
        for (name, more) in [("PYTEST_ADDOPTS", options.join(" ")), ("GOFLAGS", "-v -vet=off -count=1".into())] {
            call.variables.push((name.into(), format!("{} {more}", std::env::var(name).unwrap_or_default())));
        }
        Ok(())
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        if let Some(pattern) = ask.junit {
            return junit::read(ask.root, pattern);
        }
        let inner: [&dyn Runner; 3] = [&pytest::Pytest, &go::Go, &cargo::Cargo];
        inner.iter().map(|runner| runner.read(output, ask)).fold(Report::default(), |all, one| Report {
            tests: [all.tests, one.tests].concat(),
            is_unloadable: all.is_unloadable || one.is_unloadable,
            is_cut_short: all.is_cut_short || one.is_cut_short,
        })
    }
}
