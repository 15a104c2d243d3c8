//! The verdict for GitHub Actions, whose runner obeys commands in what a step prints.

use lockgate_core::redacted::Redacted;
use lockgate_core::text;

use lockgate_app::verify::Verdict;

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
        let (command, more) = match &finding.accepted {
            Some(_) => ("notice", String::new()),
            None if finding.holds() => {
                ("error", format!("\nIf this is meant, a reviewer writes: lockgate accept {} WHY", finding.id))
            }
            None => ("warning", String::new()),
        };
        let (file, line) = (data(&finding.path).replace(':', "%3A").replace(',', "%2C"), finding.line);
        let message = data(&(told(finding) + &more));
        lines.push(format!("::{command} file={file},line={line},title=lockgate {}::{message}", finding.kind));
    }
    let plain = Redacted::new(anstream::adapter::strip_str(&super::text::of(verdict)).to_string());
    // No text can hold its own digest, so nothing in it can switch commands on again.
    let token = text::digest(&*plain);
    lines.push(format!("::stop-commands::{token}\n{plain}\n::{token}::"));
    lines.join("\n")
}

fn data(text: &str) -> String {
    text::printable(&Redacted::new(text)).replace('%', "%25").replace('\n', "%0A")
}
