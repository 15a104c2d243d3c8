//! What a turn that ends is waiting for. The host takes the turn up again when a background job ends, or a wake-up is due.

use lockgate_system::env::{self, variable};
use serde_json::Value;

use crate::string;

/// The words of a command that runs until it is stopped, and so never wakes the agent.
const SERVES: &[&str] = &[
    "dev",
    "flask",
    "gunicorn",
    "http.server",
    "nodemon",
    "preview",
    "runserver",
    "serve",
    "server",
    "start",
    "storybook",
    "tail",
    "up",
    "uvicorn",
    "vite",
    "watch",
    "watchall",
];
/// A wake-up later than this is an appointment, and not a wait.
const LONGEST_WAIT_MS: i64 = 2 * 60 * 60 * 1000;

/// The ids of the jobs and wake-ups of a Stop, but for subagents. A headless host waits for none of them.
pub fn jobs(stop: &Value) -> Vec<String> {
    let is_headless = variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it.starts_with("sdk"))
        || variable("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|it| it == "0");
    let all = |name: &str| stop[name].as_array().into_iter().flatten().filter(move |_| !is_headless);
    let will_end = |task: &&Value| {
        let serves = task["type"] == "shell" && serves(&string(&task["command"]));
        ["running", "pending"].iter().any(|it| task["status"] == *it) && task["type"] != "subagent" && !serves
    };
    let is_soon = |cron: &&Value| {
        cron["recurring"] != true
            && cron["next_fire_at"].as_i64().is_none_or(|at| at - env::now().as_millisecond() < LONGEST_WAIT_MS)
    };
    all("background_tasks")
        .filter(will_end)
        .chain(all("session_crons").filter(is_soon))
        .map(|job| string(&job["id"]))
        .collect()
}

fn serves(command: &str) -> bool {
    // `tail` serves only with `-f`; at the end of a pipe it just shortens a job's output.
    let command = command.to_lowercase().replace("| tail", "");
    let words = command
        .split(|c: char| c.is_whitespace() || c == ':')
        .map(|word| word.rsplit('/').next().unwrap_or(word).trim_start_matches('-'));
    words.flat_map(|word| [word, word.split('.').next().unwrap_or(word)]).any(|word| SERVES.contains(&word))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_server_is_told_from_a_job_that_ends() {
        for command in [
            "npm run dev",
            "pnpm dev:web 2>/dev/null",
            "node server.js",
            "tsc --watch",
            "tail -f a.log",
            "docker compose up",
        ] {
            assert!(super::serves(command), "{command}");
        }
        for command in
            ["pytest -q | tail -5", "cargo build 2>/dev/null", "sh import-orders.sh", "pytest tests/test_server.py"]
        {
            assert!(!super::serves(command), "{command}");
        }
    }
}
