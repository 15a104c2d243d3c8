//! What a run's output says went wrong.

use lockgate_core::{secrets, text};

/// The line that says it best.
pub fn complaint(output: &str) -> String {
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let names_an_error = |line: &&str| ["Error:", "error:", "error[", "not found"].iter().any(|it| line.contains(it));
    let of_gradle = || lines().skip_while(|line| *line != "* What went wrong:").nth(1);
    let best = lines().find(names_an_error).or_else(of_gradle).or(lines().next_back());
    text::line(&secrets::redact(best.unwrap_or("no output")), 160)
}

/// Each `FILE:LINE` that a compiler names, outside its warnings.
pub fn places_of_errors(output: &str) -> Vec<(String, usize)> {
    let place = |word: &str| {
        let mut parts = word.trim_start_matches("./").split(':');
        Some((parts.next().filter(|file| file.contains('.'))?.to_owned(), parts.next()?.parse().ok()?))
    };
    let (mut places, mut is_a_warning) = (Vec::new(), false);
    for line in output.lines() {
        is_a_warning = line.starts_with("warning") || is_a_warning && !line.starts_with("error");
        places.extend(line.split_whitespace().filter(|_| !is_a_warning).filter_map(place));
    }
    places
}
