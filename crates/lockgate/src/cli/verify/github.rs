//! The verdict for GitHub Actions, whose runner obeys commands in what a step prints.

use lockgate_core::redacted::Redacted;
use lockgate_core::text;

use lockgate_app::verify::{Item, Verdict};

use super::text::told;

/// The annotations, then the text with commands switched off.
pub fn annotated(verdict: &Verdict) -> String {
    let mut lines = Vec::new();
    for check in verdict.checks.iter().filter(|check| !check.passed || check.flaky) {
        let message = format!("{}\n{}", check.outcome, check.excerpt.as_deref().unwrap_or_default());
        let command = if check.holds() { "error" } else { "warning" };
        lines.push(format!("::{command} title=lockgate::{}", data(message.trim())));
    }
    for finding in &verdict.findings {
        let way_out = format!("\nIf this is meant, a reviewer writes: lockgate accept {} WHY", finding.id);
        lines.push(annotation(finding, &way_out));
    }
    with_text(lines, &super::text::of(verdict))
}

/// `finding` at its line, with `way_out` if it holds.
pub fn annotation(finding: &Item, way_out: &str) -> String {
    let (command, more) = match &finding.accepted {
        Some(_) => ("notice", ""),
        None if finding.holds() => ("error", way_out),
        None => ("warning", ""),
    };
    let (file, line) = (data(&finding.path).replace(':', "%3A").replace(',', "%2C"), finding.line);
    format!("::{command} file={file},line={line},title=lockgate {}::{}", finding.kind, data(&(told(finding) + more)))
}

/// The annotations in `lines`, then `styled` with commands switched off.
pub fn with_text(mut lines: Vec<String>, styled: &str) -> String {
    let plain = Redacted::new(anstream::adapter::strip_str(styled).to_string());
    // No text can hold its own digest, so nothing in it can switch commands on again.
    let token = text::digest(&*plain);
    lines.push(format!("::stop-commands::{token}\n{plain}\n::{token}::"));
    lines.join("\n")
}

fn data(text: &str) -> String {
    text::printable(&Redacted::new(text)).replace('%', "%25").replace('\n', "%0A")
}
