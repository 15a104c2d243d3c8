//! The `lockgate` program: it parses a command or takes a host's event, calls one use case of `lockgate-app`, and prints.

mod cli;
mod hook;

use std::process::ExitCode;

fn main() -> ExitCode {
    lockgate_system::debug_log::start();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    // What a host calls on every event does not wait for the command-line parser to be built.
    let code = match &arguments[..] {
        [command, name] if command == "hook" => {
            name.to_str().and_then(lockgate_hosts::named).map_or_else(cli::main, hook::run)
        }
        [command] if command == "statusline" => cli::statusline::main(),
        _ => cli::main(),
    };
    code.into()
}
