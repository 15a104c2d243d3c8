//! The `lockgate` program: all the I/O around the decisions of `lockgate-core`.
#![cfg_attr(all(quick_start, not(test)), no_main)]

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

#[cfg(not(quick_start))]
fn main() -> std::process::ExitCode {
    run().into()
}

/// Gives the exit code.
#[cfg_attr(test, allow(dead_code))]
fn run() -> u8 {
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
