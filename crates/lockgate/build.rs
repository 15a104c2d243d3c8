//! Links the program to start quickly on Linux, where a host starts it for every tool call.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(quick_start)");
    let is = |key: &str, value: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|it| it == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("OS", "linux") && is("ENV", "gnu") && !is_static {
        println!("cargo::rustc-cfg=quick_start");
        // At a fixed address, its tables of pointers need no patching as it loads.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder is built in, so libgcc_s is not loaded.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}
