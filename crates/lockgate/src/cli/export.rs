//! `lockgate export`.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use lockgate_app::export;
use lockgate_core::text;

use super::Output;
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct Args {
    /// Only this run
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    /// Only the lines whose `seq` is greater
    #[arg(long, value_name = "SEQ", conflicts_with = "otlp")]
    after: Option<u32>,
    /// Send the spans not yet sent to this OTLP/HTTP endpoint (a person), or to the one in lockgate.toml
    #[arg(long, value_name = "URL")]
    otlp: Option<Option<String>>,
    /// Also send those that the endpoint has taken before, with the same ids
    #[arg(long, requires = "otlp")]
    again: bool,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let Some(url) = &args.otlp else { return print_lines(args, call) };
    Ok(Output::plain(match export::send(call, args.run.as_deref(), url.as_deref(), args.again)? {
        (0, destination) => format!("There is nothing new to send to {destination}."),
        (sent, destination) => format!("Sent {} to {destination}.", text::count(sent, "span")),
    }))
}

/// Prints each entry as it is read.
fn print_lines(args: &Args, call: &Call) -> Result<Output> {
    let (mut stdout, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    export::lines(call, args.run.as_deref(), args.after.unwrap_or(0).into(), |line| {
        if written.is_ok() {
            written = writeln!(stdout, "{line}");
        }
    })?;
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("the export cannot be written"),
        _ => Ok(Output::default()),
    }
}
