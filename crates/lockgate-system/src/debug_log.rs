//! The debug log: each hook, decision and child process, in the file that `LOCKGATE_LOG` names.

use std::io::Write;
use std::path::{Path, PathBuf};

use lockgate_core::redacted::Redacted;
use lockgate_core::text;

use crate::{env, files};

/// None is standard error.
struct DebugLog(Option<PathBuf>);

/// Turns the log on if `LOCKGATE_LOG` is set: to a path, or to a bare word such as `1` for standard error.
pub fn start() {
    let Some(place) = env::variable("LOCKGATE_LOG") else { return };
    let is_path = Path::new(&place).components().nth(1).is_some() || place.contains('.');
    if log::set_boxed_logger(Box::new(DebugLog(is_path.then(|| place.into())))).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
}

impl log::Log for DebugLog {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("lockgate")
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let said = text::line(&Redacted::new(record.args().to_string()), 2000);
        let line = format!("{:.3} {} {}: {said}\n", jiff::Timestamp::now(), std::process::id(), record.target());
        // A log that cannot be written must not change what lockgate does.
        match &self.0 {
            Some(path) => _ = files::private::append(path, line.as_bytes()),
            None => _ = std::io::stderr().write_all(line.as_bytes()),
        }
    }

    fn flush(&self) {}
}
