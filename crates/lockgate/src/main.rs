//! The `lockgate` program: all the I/O around the decisions of `lockgate-core`.

mod call;
mod cli;
mod continuity;
mod exec;
mod files;
mod git;
mod hook;
mod host;
mod platform;
mod report;
mod splice;
mod store;
mod world;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    // What a host calls on every event does not wait for the command-line parser to be built.
    match &arguments[..] {
        [command, name] if command == "hook" => match name.to_str().and_then(host::named) {
            Some(host) => hook::run(host),
            None => cli::main(),
        },
        [command] if command == "statusline" => cli::statusline::main(),
        _ => cli::main(),
    }
}
