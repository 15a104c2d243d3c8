//! The `lockgate` program: it parses a command or takes a host's event, calls one use case of `lockgate-app`, and prints.

mod cli;
mod hook;

use std::process::ExitCode;

use lockgate_hosts::claude::stray;

/// musl's own allocator maps and unmaps memory dozens of times in one hook.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let parts = [lockgate_scratch::helper::main, lockgate_tour::visitor::main, lockgate_app::demo::server::main];
    if let Some(code) = parts.iter().find_map(|part| part(&arguments)) {
        return code.into();
    }
    lockgate_system::debug_log::start();
    // What a host calls on every event does not wait for the command-line parser to be built.
    let code = match &arguments[..] {
        [command, word] if command == "hook" && (word == "--help" || word == "-h") => cli::main(),
        [command, rest @ ..] if command == "hook" => hook::main(rest),
        [] if stray::is_plugin_hook() => hook::main(&[]),
        [command] if command == "statusline" => cli::statusline::main(),
        _ => cli::main(),
    };
    code.into()
}
