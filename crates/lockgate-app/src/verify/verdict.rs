//! What `verify` found. This is also its JSON.

use lockgate_core::finding::Level;
use lockgate_core::redacted::Redacted;
use serde::Serialize;

use super::item::{Acceptance, Item};

#[derive(Default, Serialize)]
pub struct Verdict {
    pub met: bool,
    /// The commit whose config applied.
    pub base: Option<String>,
    /// The commit that the tree was compared with. None where only what is staged was scanned.
    pub merge_base: Option<String>,
    /// How many changed.
    pub files: usize,
    pub checks: Vec<Checked>,
    pub findings: Vec<Item>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<lockgate_core::proof::Proof>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<lockgate_core::app::Visit>,
    /// Why no check ran.
    pub note: Option<String>,
}

#[derive(Serialize)]
pub struct Checked {
    pub name: String,
    pub command: String,
    pub passed: bool,
    pub advisory: bool,
    pub flaky: bool,
    pub outcome: String,
    pub millis: u64,
    pub tests: Option<u64>,
    pub failed: Vec<String>,
    pub excerpt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Redacted>,
}

impl Checked {
    pub fn holds(&self) -> bool {
        !self.passed && !self.advisory
    }
}

impl Verdict {
    /// Lets what is `accepted` through, and decides.
    pub fn settle(&mut self, accepted: &[Acceptance]) {
        for finding in self.findings.iter_mut().filter(|finding| finding.level == Level::Hold) {
            finding.accepted = accepted.iter().find(|it| it.id == finding.id).cloned();
        }
        self.findings.sort_by_key(|finding| (finding.level, !finding.holds()));
        self.met = !self.findings.iter().any(Item::holds) && !self.checks.iter().any(Checked::holds);
    }
}
