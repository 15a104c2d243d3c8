//! `lockgate hook HOST`: one event in, at most one JSON object out, and exit 0 whatever happens.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};

use lockgate_hosts::Host;

pub fn run(host: &'static dyn Host) -> u8 {
    panic::set_hook(Box::new(|_| {}));
    let answer = || lockgate_app::hook::answer(host, io::stdin().lock(), crate::cli::typed::answer);
    if let Ok(Some(answer)) = panic::catch_unwind(AssertUnwindSafe(answer)) {
        _ = io::stdout().write_all(format!("{answer}\n").as_bytes());
    }
    0
}
