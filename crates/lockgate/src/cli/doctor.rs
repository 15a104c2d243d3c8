//! `lockgate doctor` and `lockgate watch`.

use std::time::Duration;

use anyhow::{Result, ensure};
use lockgate_core::continuity::health::{Finding, Level};

use super::output::{self, BAD, DIM, GOOD, NOTE, Output, paint};
use lockgate_app::call::Call;
use lockgate_app::continuity::health;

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
    let findings = health::doctor(call)?;
    Ok(listing(&findings, args.json, "FAIL")?.met_if(!has_failure(&findings)))
}

pub fn watch(args: &WatchArgs, call: &Call) -> Result<Output> {
    ensure!(!(args.follow && call.by_hook), "Run `lockgate watch --follow` at a terminal.");
    let mut before: Option<Vec<Finding>> = None;
    loop {
        let (now, news) = health::drift(call, before.as_deref())?;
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
        return Ok(Output::json_lines(findings));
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
