//! The related tests of a Rust change, with the real Cargo.

use lockgate_core::config::Paths;
use lockgate_proof::{FileChange, related};

use crate::project::Project;

#[test]
fn cargo_runs_the_tests_of_the_changed_crate_and_no_others() {
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let (cap, broken) = ("pub fn cap(n: u32) -> u32 { n.min(10) }\n", "pub fn cap(n: u32) -> u32 { n.max(10) }\n");
    let (shop, bank) = (package("shop"), package("bank"));
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = [\"shop\", \"bank\"]\nresolver = \"2\"\n"),
        ("shop/Cargo.toml", &shop),
        (
            "shop/src/lib.rs",
            "mod limits;\npub fn pay() -> u32 { limits::cap(15) }\n#[test]\nfn pays() { assert_eq!(pay(), 10) }\n",
        ),
        ("shop/src/limits.rs", broken),
        ("shop/tests/till.rs", "#[test]\nfn opens() {}\n"),
        ("bank/Cargo.toml", &bank),
        ("bank/src/lib.rs", "#[test]\nfn sums_the_year() {}\n"),
    ];
    let project = Project::new("cargo test --workspace --no-fail-fast", &files);
    let (root, all) = (&project.root, &Vec::from_iter(files.map(|(path, _)| path.to_owned())));
    let change = FileChange { path: "shop/src/limits.rs".into(), before: Some(cap.into()), after: Some(broken.into()) };
    let found = related::tests(
        &project.check,
        &related::Project { root, files: all, paths: &Paths::default() },
        &[change],
        &[],
    );
    assert_eq!((found.files.join(" ").as_str(), found.of), ("shop/src/lib.rs shop/tests/till.rs", 3));

    let line = related::command(&project.check, &found.files, root, all).unwrap();
    let ran = std::process::Command::new("sh")
        .args(["-c", &line])
        .env("CARGO_TARGET_DIR", root.join("target"))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&ran.stdout);
    assert!(printed.contains("pays ... FAILED") && printed.contains("opens ... ok"), "{printed}");
    assert!(!ran.status.success() && !printed.contains("sums_the_year"), "{printed}");
}
