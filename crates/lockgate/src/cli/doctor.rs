//! `lockgate doctor` and `lockgate watch`.

use std::time::Duration;

use anyhow::{Result, ensure};
use lockgate_core::continuity::health::{Finding, Level};

use super::output::{self, BAD, DIM, GOOD, NOTE, Output, paint};
use crate::call::Call;
use crate::continuity::health;

const DRIFT: u8 = 11;

#[derive(clap::Args)]
pub struct Args {
    /// Print each finding as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct WatchArgs {
    /// Keep watching, and print each finding as it comes and as it goes
    #[arg(long)]
    follow: bool,
    /// The time between two looks
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "follow")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    interval: u64,
    /// Print each finding as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let findings = health::examine(call)?;
    Ok(listing(&findings, args.json, "FAIL")?.met_if(!has_failure(&findings)))
}

pub fn watch(args: &WatchArgs, call: &Call) -> Result<Output> {
    ensure!(!(args.follow && call.by_hook), "Run `lockgate watch --follow` at a terminal.");
    let mut before: Option<Vec<Finding>> = None;
    loop {
        let mut now = health::examine(call)?;
        now.retain(|finding| finding.level != Level::Ok);
        let old = before.as_deref().unwrap_or_default();
        let same = |a: &Finding, b: &Finding| a.category == b.category && a.subject == b.subject;
        let come = now.iter().filter(|it| !old.iter().any(|old| same(old, it) && old.level == it.level)).cloned();
        let gone = old.iter().filter(|old| !now.iter().any(|it| same(old, it)));
        let mut news: Vec<_> = come.chain(gone.map(|old| Finding::ok(old.category, &old.subject, "cleared"))).collect();
        if before.is_none() && !has_failure(&now) {
            news.push(Finding::ok("lifecycle", "watch", "no drift"));
        }
        let (news, code) = (listing(&news, args.json, "DRIFT")?, if has_failure(&now) { DRIFT } else { 0 });
        if !args.follow {
            return Ok(Output { code, ..news });
        }
        if !news.text.is_empty() && !output::say(&news.text) {
            return Ok(Output { code, ..Output::default() });
        }
        before = Some(now);
        std::thread::sleep(Duration::from_secs(args.interval));
    }
}

fn has_failure(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.level == Level::Fail)
}

/// In text, a failure goes by the word `failure`.
fn listing(findings: &[Finding], json: bool, failure: &str) -> Result<Output> {
    if json {
        return Ok(Output::data(findings.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?.join("\n")));
    }
    let line = |Finding { level, category, subject, message, fix }: &Finding| {
        let level = match level {
            Level::Ok => paint(GOOD, level.to_string()),
            Level::Warn => paint(NOTE, level.to_string()),
            Level::Fail => paint(BAD, failure),
        };
        let fix = fix.as_ref().map(|fix| format!("\n  {}", paint(DIM, format!("fix: {fix}"))));
        format!("{level} {category} {subject} — {message}{}", fix.unwrap_or_default())
    };
    Ok(Output::styled(findings.iter().map(line).collect::<Vec<_>>().join("\n")))
}
