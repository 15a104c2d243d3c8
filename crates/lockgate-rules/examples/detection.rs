//! Measures the detection of corrections on a file of `{"text": …, "correction": true}` lines.
//!
//! Every third line is reported apart: it was kept unseen while the cues were chosen.

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
struct Labelled {
    text: String,
    correction: bool,
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("usage: detection FILE")?;
    let rows =
        std::fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<Vec<Labelled>, _>>()?;
    for (name, thirds) in [("tuning", 0..2), ("held out", 2..3), ("all", 0..3)] {
        let part: Vec<_> =
            rows.iter().enumerate().filter(|(n, _)| thirds.contains(&(n % 3))).map(|(_, row)| row).collect();
        let flagged: Vec<_> = part.iter().filter(|row| lockgate_rules::is_correction(&row.text)).collect();
        let right = flagged.iter().filter(|row| row.correction).count() as f64;
        let (flagged, real) = (flagged.len() as f64, part.iter().filter(|row| row.correction).count() as f64);
        let (precision, recall, f1) = (right / flagged, right / real, 2.0 * right / (flagged + real));
        println!(
            "{name}: {} prompts, {real} corrections, precision {precision:.2}, recall {recall:.2}, F1 {f1:.2}",
            part.len()
        );
    }
    Ok(())
}
