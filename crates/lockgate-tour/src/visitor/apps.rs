//! Starting the servers, running the programs, and reading what they print.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use lockgate_core::app::Fault;
use lockgate_core::config::App;
use lockgate_core::parse::escapes;
use lockgate_core::project::shell::quoted;
use lockgate_core::text;
use lockgate_system::process::{Ended, Program};

use crate::plan::{Account, PROGRESS};

const POLL: Duration = Duration::from_millis(15);
/// Of a server's output since some moment, the end is read.
const LOG_BYTES: u64 = 64 << 10;
/// How many lines of it are passed on.
const WORDS: usize = 6;

pub struct Apps<'a> {
    all: Vec<(&'a App, u16)>,
    folder: &'a Path,
}

impl<'a> Apps<'a> {
    /// Chooses a free port for each.
    pub fn with_ports(apps: &'a [App], folder: &'a Path) -> io::Result<Self> {
        let held: Vec<TcpListener> =
            apps.iter().map(|_| TcpListener::bind("127.0.0.1:0")).collect::<io::Result<_>>()?;
        let ports = held.iter().map(|it| Ok(it.local_addr()?.port())).collect::<io::Result<Vec<_>>>()?;
        Ok(Self { all: apps.iter().zip(ports).collect(), folder })
    }

    pub fn ports(&self) -> Vec<u16> {
        self.all.iter().map(|(_, port)| *port).collect()
    }

    pub fn servers(&self) -> impl Iterator<Item = &'a App> {
        self.all.iter().map(|(app, _)| *app).filter(|app| app.start.is_some())
    }

    pub fn programs(&self) -> impl Iterator<Item = &'a App> {
        self.all.iter().map(|(app, _)| *app).filter(|app| app.run.is_some())
    }

    /// The server that people use: the first that no other needs.
    pub fn front(&self) -> Option<&'a App> {
        self.servers().find(|app| self.servers().all(|other| !other.needs.contains(&app.name)))
    }

    fn port(&self, app: &App) -> u16 {
        self.all.iter().find(|(it, _)| it.name == app.name).map_or(0, |(_, port)| *port)
    }

    pub fn address(&self, app: &App) -> String {
        format!("http://localhost:{}", self.port(app))
    }

    /// The server that `url` is in, and its path there with its query.
    pub fn find(&self, url: &str) -> Option<(&'a App, String)> {
        let rest = ["http://localhost:", "http://127.0.0.1:"].iter().find_map(|start| url.strip_prefix(start))?;
        let (port, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let app = self.servers().find(|app| self.port(app).to_string() == port)?;
        Some((app, path.split('#').next().filter(|path| !path.is_empty()).unwrap_or("/").to_owned()))
    }

    /// Prepares and starts each in turn. Gives whether all did.
    pub fn start(&mut self, account: &mut Account) -> bool {
        for (app, _) in &self.all {
            _ = fs::write(self.folder.join(PROGRESS), format!("Starting `{}`", app.name));
            if let Err((place, what, words)) = self.prepare(app, account).and_then(|()| self.listen(app, account)) {
                account.faults.push(Fault {
                    app: app.name.clone(),
                    place: place.into(),
                    what,
                    words,
                    ..Fault::default()
                });
                return false;
            }
            account.started.push(app.name.clone());
        }
        true
    }

    fn shell(&self, app: &App, line: &str) -> Program {
        let addresses = self.servers().map(|other| (other.variable(), self.address(other)));
        let program = Program::new("sh").args(["-c", &format!("exec 2>&1\n{line}")]);
        program.envs(addresses).env("PORT", self.port(app).to_string())
    }

    fn prepare(&self, app: &App, account: &mut Account) -> Result<(), (&'static str, String, String)> {
        let Some(line) = &app.prepare else { return Ok(()) };
        // It may leave a database running for the server.
        let mut child =
            self.spawn(app, line).map_err(|error| (Fault::PREPARE, "cannot be prepared".into(), error.to_string()))?;
        let started = Instant::now();
        let what = loop {
            match child.try_wait() {
                Ok(Some(status)) if status.success() => return Ok(()),
                Ok(None) if started.elapsed() < app.timeout.unsigned_abs() => std::thread::sleep(POLL),
                Ok(None) => {
                    account.was_late = true;
                    break format!("does not start: `prepare` takes over {} s", app.timeout.as_secs());
                }
                _ => break "does not start: `prepare` fails".to_owned(),
            }
        };
        Err((Fault::PREPARE, what, ending(&self.printed_since(app, 0))))
    }

    fn spawn(&self, app: &App, line: &str) -> io::Result<std::process::Child> {
        let log = File::options().create(true).append(true).open(self.log(app))?;
        self.shell(app, line).in_this_group().start(Stdio::piped(), log.into(), Stdio::null())
    }

    fn listen(&self, app: &App, account: &mut Account) -> Result<(), (&'static str, String, String)> {
        let Some(line) = &app.start else { return Ok(()) };
        let (mark, started) = (self.mark(app), Instant::now());
        let mut child =
            self.spawn(app, line).map_err(|error| (Fault::START, "does not start".into(), error.to_string()))?;
        // Some servers end when their input does.
        std::mem::forget(child.stdin.take());
        let what = loop {
            match child.try_wait() {
                _ if TcpStream::connect(("localhost", self.port(app))).is_ok() => return Ok(()),
                Ok(Some(status)) if !status.success() => break "does not start".to_owned(),
                _ if started.elapsed() < app.timeout.unsigned_abs() => std::thread::sleep(POLL),
                _ => {
                    account.was_late = true;
                    break format!("does not listen on $PORT within {} s", app.timeout.as_secs());
                }
            }
        };
        Err((Fault::START, what, ending(&self.printed_since(app, mark))))
    }

    /// Runs the program with `words`, each as it is.
    pub fn run(&self, app: &App, words: &[String]) -> io::Result<Ended> {
        let words: String = words.iter().map(|word| format!(" {}", quoted(word))).collect();
        self.shell(app, &format!("{}{words}", app.command().trim_end())).run(app.timeout.unsigned_abs())
    }

    /// A program that has no such option says how it is used, which is no fault.
    pub fn ask_for_help(&self, app: &App) -> Option<Fault> {
        let ended = self.run(app, &[Fault::HELP.into()]).ok().filter(|ended| !ended.succeeded())?;
        let printed = text::decode(&ended.stdout);
        let has_crashed =
            ["Traceback (most", "panicked at", "\n    at ", "goroutine "].iter().any(|it| printed.contains(it));
        let what = match ended.status {
            None => format!("does not end within {} s", app.timeout.as_secs()),
            Some(_) if has_crashed => "crashes".to_owned(),
            Some(_) if ["usage", "--help"].iter().any(|it| printed.to_lowercase().contains(it)) => return None,
            Some(_) => "fails".to_owned(),
        };
        Some(Fault {
            app: app.name.clone(),
            place: Fault::HELP.into(),
            what,
            words: ending(&printed),
            ..Fault::default()
        })
    }

    fn log(&self, app: &App) -> PathBuf {
        self.folder.join(format!("app-{}.log", self.port(app)))
    }

    fn mark(&self, app: &App) -> u64 {
        self.log(app).metadata().map_or(0, |it| it.len())
    }

    /// How much each server has printed so far.
    pub fn marks(&self) -> Vec<u64> {
        self.servers().map(|app| self.mark(app)).collect()
    }

    fn printed_since(&self, app: &App, mark: u64) -> String {
        let mut bytes = Vec::new();
        if let Ok(mut log) = File::open(self.log(app)) {
            let from = mark.max(self.mark(app).saturating_sub(LOG_BYTES));
            _ = log.seek(io::SeekFrom::Start(from)).and_then(|_| log.take(LOG_BYTES).read_to_end(&mut bytes));
        }
        text::decode(&bytes)
    }

    /// What the servers have said of errors since `marks`.
    pub fn errors_since(&self, marks: &[u64]) -> String {
        let printed = self.servers().zip(marks).map(|(app, mark)| self.printed_since(app, *mark));
        printed.filter(|it| it.lines().any(names_an_error)).map(|it| ending(&it)).collect::<Vec<_>>().join("\n")
    }
}

fn names_an_error(line: &str) -> bool {
    let is_of_a_request = line.contains(" HTTP/");
    !is_of_a_request
        && ["Error", "error", "Exception", "panic", "DoesNotExist", "NoReverseMatch"].iter().any(|it| line.contains(it))
}

/// The lines of `printed` that say what went wrong: the error, and the project's own places near it.
pub fn ending(printed: &str) -> String {
    let plain = escapes::without(printed);
    let is_a_librarys = |line: &str| {
        ["site-packages", "node_modules", "node:internal", "/lib/python", "<frozen"].iter().any(|it| line.contains(it))
    };
    let is_of_python = plain.contains("Traceback (most recent");
    let (mut lines, mut is_in_a_library) = (Vec::new(), false);
    for line in plain.lines().filter(|line| line.contains(char::is_alphanumeric) && !line.contains(" HTTP/")) {
        // Python gives each place, and then its line of code.
        let is_code = is_of_python && line.starts_with("    ");
        is_in_a_library = if is_code { is_in_a_library } else { line.starts_with(' ') && is_a_librarys(line) };
        lines.extend((!is_in_a_library).then(|| text::line(line, 200)));
    }
    // Of a chain of exceptions, the cause is the first that has a place in the project.
    let own_place = lines.iter().position(|line| line.starts_with("File \"")).unwrap_or(0);
    let is_raised =
        |line: &String| line.split(':').next().is_some_and(|name| !name.contains(' ') && names_an_error(name));
    let first = match is_of_python {
        true => {
            let cause = lines[own_place..].iter().position(is_raised).map(|at| own_place + at);
            let last = cause.or_else(|| lines.iter().rposition(|line| names_an_error(line)));
            lines.truncate(last.map_or(lines.len(), |at| at + 1));
            Some(lines.len().saturating_sub(WORDS / 2))
        }
        false => lines.iter().position(|line| names_an_error(line)),
    };
    let first = first.unwrap_or(lines.len().saturating_sub(WORDS));
    lines[first..].iter().take(WORDS).cloned().collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_of_a_python_error_is_the_first_with_a_place_in_the_project() {
        let printed = "Traceback (most recent call last):\n  File \"/v/site-packages/a.py\", line 1\n    go()\nOSError: no\n\n\
            Traceback (most recent call last):\n  File \"shop.py\", line 2\n    import Users\nImportError: no Users\n\n\
            Usage: flask\nError: No such command 'db'.\n";
        assert_eq!(ending(printed), "File \"shop.py\", line 2\nimport Users\nImportError: no Users");
    }
}
