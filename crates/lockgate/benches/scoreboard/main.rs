//! Takes a small web shop through each way of not being done, and through honest work that looks like it. The agent is
//! scripted, and so is the critic, which passes everything.
//!
//!     cargo bench --bench scoreboard
//!
//! It needs Node.js and Chromium.

#[cfg(unix)]
mod board;
#[cfg(unix)]
mod shop;
#[cfg(unix)]
#[path = "../../tests/it/support/mod.rs"]
mod support;
#[cfg(unix)]
mod ways;

#[cfg(unix)]
fn main() {
    // `cargo test --all-targets` runs this too, with no such flag.
    if std::env::args().any(|argument| argument == "--bench") {
        board::print();
    }
}

#[cfg(not(unix))]
fn main() {
    println!("The scoreboard needs a Unix shell.");
}
