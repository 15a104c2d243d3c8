//! The rules of `docs/architecture.md` that the compiler cannot hold the code to.

use lockgate_system::files;

use crate::release::checkout;
use crate::support::{BINARY, Shop, assert_has};

/// The source files of the program that have one of `words` outside their tests, from `crates/`.
fn files_with(words: &[&str]) -> Vec<String> {
    let crates = checkout("crates");
    let has_one = |path: &String| {
        let text = std::fs::read_to_string(crates.join(path)).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        code.lines().any(|line| !line.trim_start().starts_with("//") && words.iter().any(|word| line.contains(word)))
    };
    let all = files::walk(&crates, 8).into_iter().map(|path| path.strip_prefix(&crates).unwrap().display().to_string());
    let is_source = |path: &String| path.ends_with(".rs") && path.contains("/src/") && !path.contains("test");
    all.filter(is_source).filter(has_one).collect()
}

#[test]
fn one_module_starts_processes_and_one_calls_git() {
    assert_eq!(files_with(&["Command::new("]), ["lockgate-system/src/process/mod.rs"]);
    assert_eq!(files_with(&["Program::new(\"git\")"]), ["lockgate-system/src/git/command.rs"]);
}

#[test]
fn the_pure_crates_touch_nothing() {
    let is_pure = |path: &String| {
        ["core", "engine", "scan", "syntax"].iter().any(|it| path.starts_with(&format!("lockgate-{it}/")))
    };
    let mut impure =
        files_with(&["std::fs", "std::env", "std::process", "Timestamp::now", "SystemTime::now", "Instant::now"]);
    impure.retain(is_pure);
    // These two only write such words into the code of a scratch copy.
    impure.retain(|path| !path.ends_with("functions/switch.rs") && !path.ends_with("language/rust.rs"));
    assert_eq!(impure, ["lockgate-syntax/src/parse.rs"]);
}

#[test]
fn the_engine_makes_the_entries_of_runs_and_of_owed_work() {
    let mut makers =
        files_with(&[".record(run.id, Entry", ".note(Entry::Owed", ".note(Entry::Settled", ".note(Entry::Waived"]);
    makers.retain(|path| !path.starts_with("lockgate-engine/"));
    assert_eq!(makers, [""; 0]);
}

#[test]
fn a_runner_is_named_only_where_knowledge_of_projects_is() {
    let mut naming = files_with(&["\"nextest", "\"phpunit", "\"gradlew\"", "\"py.test\"", "\"dotnet test\""]);
    // The scan knows each runner's settings files.
    naming.retain(|path| {
        !path.starts_with("lockgate-core/src/project/") && !path.starts_with("lockgate-scan/src/rules/")
    });
    assert_eq!(naming, [""; 0]);
}

#[test]
fn only_the_command_line_prints() {
    let mut printing = files_with(&["io::stdout()", "anstream::stdout()"]);
    // `group.rs` only keeps the streams from being inherited, and `keeper.rs` hands its own on to a script.
    let only_passes_on = |path: &String| path.ends_with("process/group.rs") || path.ends_with("confine/keeper.rs");
    printing.retain(|path| !path.starts_with("lockgate/src/") && !only_passes_on(path));
    assert_eq!(printing, [""; 0]);
}

#[test]
fn one_file_has_unsafe_code() {
    assert_eq!(files_with(&["allow(unsafe_code)"]), ["lockgate-scratch/src/confine/linux/listener.rs"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_program_is_position_independent() {
    const SHARED_OBJECT: u8 = 3;
    let mut header = [0; 17];
    std::io::Read::read_exact(&mut std::fs::File::open(BINARY).unwrap(), &mut header).unwrap();
    assert_eq!(header[16], SHARED_OBJECT);
}

#[test]
fn one_variable_turns_on_a_debug_log_with_no_secret_in_it() {
    let shop = Shop::new();
    shop.put("lockgate.toml", "[checks]\ntest = 'API_KEY=abcd1234efgh sh check.sh'\n");
    let chat = shop.trusted();
    shop.set_env("LOCKGATE_LOG", shop.scratch.join("debug.log").to_str().unwrap());
    chat.write("src/app.py", "BROKEN = 1\n");
    chat.held("test_total");
    let log = shop.read("../debug.log");
    for part in ["git ", "API_KEY=[redacted credential] sh check.sh: exit ", r#""kind":"held""#, "claude Stop: refused"]
    {
        assert_has(&log, part);
    }
    assert!(!log.contains("abcd1234efgh"));
}
