//! Django's `manage.py test`. It is unittest underneath, whose tally reads its output.

use super::Runner;
use super::driver::{Ask, Call, Driver, Report, Test};
use super::trials::Named;
use super::unittest::Unittest;
use crate::project::path;
use crate::project::shell::quoted;

pub const RUNNER: Runner = Runner {
    commands: &["manage.py test", "django-admin test", "django test"],
    narrowing: &["-k", "--tag", "--exclude-tag", "--pattern", "-p"],
    driver: Some(&Django),
    ..Runner::PLAIN
};

const VALUED: &[&str] = &["--exclude-tag", "--parallel", "--settings", "--tag", "--verbosity", "-k", "-v"];

struct Django;

impl Driver for Django {
    fn extensions(&self) -> &'static [&'static str] {
        Unittest.extensions()
    }

    /// Modules that are named are all that it loads, and it then makes only the databases that they need.
    fn narrow(&self, call: &mut Call, ask: &Ask) {
        let is_in_a_package = |file: &str| {
            let folders = path::upwards(path::folder(file)).filter(|folder| !folder.is_empty());
            folders.into_iter().all(|it| ask.files.contains(&path::join(ask.folder, &format!("{it}/__init__.py"))))
        };
        let is_found = |file: &String| path::name(file).starts_with("test") && is_in_a_package(file);
        let searches_all = call.operands(VALUED).is_empty() && !call.has(&["-p", "--pattern"]);
        let modules = ask.picked_files().filter(|files| searches_all && files.iter().all(is_found));
        if modules.is_none() || ask.names().is_some() {
            Unittest.narrow(call, ask);
        }
        let labels = modules.iter().flatten().map(|file| quoted(&file.trim_end_matches(".py").replace('/', ".")));
        call.arguments.splice(..0, labels);
    }

    fn repeats(&self) -> bool {
        true
    }

    fn examined(&self, named: Named, ask: &Ask) -> Option<Test> {
        Unittest.examined(named, ask)
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(&["--failfast"], &["-v", "--verbosity"]);
        self.narrow(call, ask);
        call.add(["--verbosity=2", "--noinput"].into_iter().chain(ask.stop_at_first.then_some("--failfast")));
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        Unittest.read(output, ask)
    }
}
