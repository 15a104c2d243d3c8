use std::time::Duration;

use super::capture::OUTPUT_LIMIT;
use super::{GIT_VARIABLES, Program};

const LONG: Duration = Duration::from_secs(60);

#[test]
fn it_gives_the_status_and_both_streams() {
    let ended = Program::new("sh").args(["-c", "cat; echo no >&2; exit 3"]).input("yes").run(LONG).unwrap();
    assert_eq!((ended.status.unwrap().code(), &*ended.stdout, &*ended.stderr), (Some(3), &b"yes"[..], &b"no\n"[..]));
    assert!(!ended.is_cut);
}

#[test]
fn a_program_that_is_stopped_may_clean_up_first() {
    let folder = tempfile::tempdir().unwrap();
    let line = "sh -c \"trap 'sleep 0.2; rm lock; exit' TERM; touch lock; sleep 60 & wait\"; echo too far";
    let lock = folder.path().join("lock");
    let ended = Program::shell(line).current_dir(&folder).run_until(LONG, || lock.exists()).unwrap();
    assert!(ended.status.is_none() && ended.stdout.is_empty() && !lock.exists(), "{ended:?}");
}

#[test]
fn the_deadline_stops_it() {
    for program in [Program::shell("sleep 60"), Program::new("sleep").arg("60").in_this_group()] {
        assert!(program.run(Duration::from_millis(50)).unwrap().status.is_none());
    }
}

#[test]
fn it_has_no_terminal_to_wait_on() {
    assert!(Program::shell("read line </dev/tty").run(LONG).unwrap().status.is_some_and(|status| !status.success()));
}

#[test]
fn a_flood_is_cut_in_the_middle_and_said_to_be() {
    let ended = Program::shell("echo first; head -c 20000000 /dev/zero; echo last").run(LONG).unwrap();
    assert!(ended.is_cut && ended.stdout.len() < OUTPUT_LIMIT + 100);
    assert!(ended.stdout.starts_with(b"first\n") && ended.stdout.ends_with(b"last\n"));
}

#[test]
fn every_variable_that_ties_git_to_a_repository_is_cleared() {
    let listed = Program::new("git").args(["rev-parse", "--local-env-vars"]).run(LONG).unwrap().stdout;
    let kept = ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT", "GIT_INTERNAL_SUPER_PREFIX"];
    let names: Vec<&str> = str::from_utf8(&listed).unwrap().lines().filter(|name| !kept.contains(name)).collect();
    assert!(!names.is_empty() && names.iter().all(|name| GIT_VARIABLES.contains(name)), "{names:?}");
}
