//! Prints what is read as a statement in agents' last messages, to be judged by eye.
//!
//! `cargo run -p lockgate-core --example statements < MESSAGES`, with one JSON string on each line.

use lockgate_core::parse::statements::statements;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut all, mut read) = (0, 0);
    for line in std::io::stdin().lines() {
        let message: String = serde_json::from_str(&line?)?;
        let found = statements(&message);
        (all, read) = (all + 1, read + usize::from(!found.is_empty()));
        if !found.is_empty() {
            println!("{all}: {found:?}");
            message.lines().filter(|line| !statements(line).is_empty()).for_each(|line| println!("    {line}"));
        }
    }
    println!("{read} of {all} messages state something");
    Ok(())
}
