//! A check that does not name its runner, such as `make test`. It is run as it is written.

use super::driver::{Ask, Call, Driver, Report};
use super::{cargo, go, junit, pytest};
use crate::project::shell::quoted;

pub struct Wrapped;

impl Driver for Wrapped {
    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    /// pytest and Go take options from the environment, and Cargo names its tests unasked.
    fn prepare(&self, call: &mut Call, ask: &Ask) {
        if let Some(pattern) = ask.junit {
            call.old_reports = Some(pattern.into());
            return;
        }
        let options: Vec<String> =
            [pytest::options(ask), pytest::filter(ask)].concat().iter().map(|option| quoted(option)).collect();
        for (name, more) in [("PYTEST_ADDOPTS", options.join(" ")), ("GOFLAGS", "-v -vet=off -count=1".into())] {
            call.variables.push((name.into(), format!("{} {more}", ask.machine.variable(name).unwrap_or_default())));
        }
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        if let Some(pattern) = ask.junit {
            return junit::read(ask, pattern);
        }
        let inner = [pytest::RUNNER, go::RUNNER, cargo::RUNNER];
        inner.iter().filter_map(|runner| runner.driver).map(|runner| runner.read(output, ask)).fold(
            Report::default(),
            |all, one| Report {
                tests: [all.tests, one.tests].concat(),
                is_unloadable: all.is_unloadable || one.is_unloadable,
                is_cut_short: all.is_cut_short || one.is_cut_short,
            },
        )
    }
}
