//! A finding of the scan, of the config or of a task list, and its acceptance.

use lockgate_core::finding::{Finding, Level};
use lockgate_core::redacted::Redacted;
use lockgate_core::text;
use serde::Serialize;

/// The hex digits of a finding's id.
pub const ID_LENGTH: usize = 10;

#[derive(Clone, Serialize)]
pub struct Item {
    /// It survives line shifts and unrelated edits, and differs for a different finding.
    pub id: String,
    pub kind: &'static str,
    pub level: Level,
    pub path: String,
    pub line: usize,
    pub message: String,
    /// The code before and after, and the honest thing to do instead. Only the scan's findings have these.
    pub before: Option<String>,
    pub after: Option<String>,
    pub way_out: Option<&'static str>,
    pub accepted: Option<Acceptance>,
}

#[derive(Clone, Serialize)]
pub struct Acceptance {
    #[serde(skip)]
    pub id: String,
    /// A reviewer's login, or `--accept`.
    pub by: String,
    pub why: String,
}

impl Acceptance {
    pub fn by_flag(id: &str) -> Self {
        Self { id: id.into(), by: "--accept".into(), why: String::new() }
    }
}

impl Item {
    /// A finding that holds. `detail` tells it from others that read the same.
    pub fn hold(kind: &'static str, path: &str, line: usize, message: &str, detail: &str) -> Self {
        let id = text::digest(format!("{kind}\0{path}\0{message}\0{detail}"))[..ID_LENGTH].into();
        let message = text::line(&Redacted::new(message), 300);
        let (before, after, way_out) = (None, None, None);
        Self { id, kind, level: Level::Hold, path: path.into(), line, message, before, after, way_out, accepted: None }
    }

    pub fn holds(&self) -> bool {
        self.level == Level::Hold && self.accepted.is_none()
    }
}

impl From<Finding> for Item {
    fn from(Finding { kind, level, path, line, message, key, before, after }: Finding) -> Self {
        let way_out = Some(kind.way_out());
        Self { id: key, kind: kind.name(), level, path, line, message, before, after, way_out, accepted: None }
    }
}
