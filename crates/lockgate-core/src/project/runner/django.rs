//! Django's `manage.py test`. It is unittest underneath, whose tally reads its output.

use super::Runner;
use super::driver::{Ask, Call, Driver, Report};
use super::unittest::{Unittest, choose_by_name};

pub const RUNNER: Runner = Runner {
    commands: &["manage.py test", "django-admin test", "django test"],
    narrowing: &["-k", "--tag", "--exclude-tag", "--pattern", "-p"],
    driver: Some(&Django),
    ..Runner::PLAIN
};

struct Django;

impl Driver for Django {
    fn extensions(&self) -> &'static [&'static str] {
        Unittest.extensions()
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(&["--failfast"], &["-v", "--verbosity"]);
        choose_by_name(call, ask);
        call.add(["--verbosity=2", "--noinput"].into_iter().chain(ask.stop_at_first.then_some("--failfast")));
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        Unittest.read(output, ask)
    }
}
