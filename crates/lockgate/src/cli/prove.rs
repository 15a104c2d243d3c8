//! `lockgate prove`.

use anyhow::Result;
use lockgate_app::call::Call;
use lockgate_app::{prove, verify};
use lockgate_core::message;
use lockgate_core::proof::Proof;
use lockgate_system::env;
use serde::Serialize;

use super::Output;
use super::output::{BAD, DIM, GOOD, NOTE, paint};
use super::verify::github;

#[derive(clap::Args)]
pub struct Args {
    /// The branch or commit that the change goes into. Its lockgate.toml applies. Default: the open run's start, or HEAD
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Prove the whole branch, against the base that `verify` finds
    #[arg(long, overrides_with = "base")]
    branch: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Add GitHub annotations. Default: where GITHUB_ACTIONS is true
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    met: bool,
    #[serde(flatten)]
    proof: &'a Proof,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let base = if args.branch { verify::default_base(call)? } else { args.base.clone() };
    let proof = prove::run(base.as_deref(), call)?;
    let met = proof.is_met();
    let (style, head) = if met { (GOOD, "") } else { (BAD, "NOT DONE: ") };
    let mut lines = map(&proof);
    lines.push(paint(style, format!("{head}{}.", message::proof::clause(&proof))));
    lines.extend((!met).then(|| message::proof::advice(&proof).to_owned()));
    let output = if args.json {
        Output::json(&Json { met, proof: &proof })?
    } else if args.github || env::variable("GITHUB_ACTIONS").is_some_and(|it| it == "true") {
        let annotations = verify::proof::items(&proof).iter().map(|item| github::annotation(item, "")).collect();
        Output::data(github::with_text(annotations, &lines.join("\n")))
    } else {
        Output::styled(lines.join("\n"))
    };
    Ok(output.met_if(met))
}

/// The map of tasks, tests and functions, one line each.
pub fn map(proof: &Proof) -> Vec<String> {
    let line = |(word, text): (&str, String)| {
        let style = match word {
            "tested" | "seen working" => GOOD,
            "not proved" | "untested" => BAD,
            "unnoticed" => DIM,
            _ => NOTE,
        };
        format!("{} {text}", paint(style, format!("{word:<12}")))
    };
    message::proof::map(proof).into_iter().map(line).collect()
}
