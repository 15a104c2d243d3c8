//! Times whole processes, interleaved, and prints each as a ratio to its floor.
//!
//!     cargo bench -- [calls] [trees] [ledger] [store] [growth] [run] [scratch] [tour] [--other 'COMMAND LINE']
//!
//! `--other` times another tool's hook too, on the same tool call and the same Stop after a small edit.

#[cfg(unix)]
mod cases;
#[cfg(unix)]
mod scratch;
#[cfg(unix)]
#[path = "../../tests/it/support/mod.rs"]
mod support;
#[cfg(unix)]
mod timing;
#[cfg(unix)]
mod tour;
#[cfg(unix)]
mod unattended;

#[cfg(unix)]
fn main() {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, with no such flag.
    if arguments.extract_if(.., |argument| argument == "--bench").count() == 0 {
        return;
    }
    let other = arguments.iter().position(|argument| argument == "--other").and_then(|at| arguments.drain(at..).nth(1));
    let wants = |part: &str| arguments.is_empty() || arguments.iter().any(|argument| argument == part);
    if wants("calls") {
        cases::calls(other.as_deref());
    }
    if wants("trees") {
        [5_000, 50_000].into_iter().for_each(|files| cases::trees(files, other.as_deref()));
    }
    if wants("ledger") {
        cases::ledger();
    }
    if wants("store") {
        cases::store();
    }
    if wants("growth") {
        cases::growth();
    }
    if wants("scratch") {
        scratch::costs();
    }
    if wants("tour") {
        tour::costs();
    }
    if wants("run") {
        unattended::tasks();
    }
}

#[cfg(not(unix))]
fn main() {
    println!("The benchmark needs a Unix shell.");
}
