use lockgate_rules::Prompt;

use crate::World;

#[test]
fn a_note_is_short_and_does_not_nag() {
    let mut world = World::new();
    let (correction, feature) = (world.say("You forgot the email").unwrap(), world.say("Build a refund flow").unwrap());
    assert!(correction.len() <= 500 && feature.len() <= 500);
    insta::assert_snapshot!(format!("{correction}\n{feature}"), @r#"
    lockgate: if this corrects you, fix it first. Then, only if the lesson holds beyond this task, save it in one general sentence: `lockgate rules add "<lesson>" --cause "<what was missed>"` (`--domain style` for a preference, `--everywhere` if it holds in any project).
    lockgate: if this is a whole feature, run `lockgate start <name>` first, for a spec, tasks and a review. For a small change, just do it.
    "#);
    assert_eq!(world.say("You forgot the receipt"), None);
    world.wait(1);
    assert_eq!(world.say("You forgot the total"), Some(correction));
    assert_eq!(world.say("Build a billing dashboard"), None);
    assert_eq!((world.rows("prompts").len(), world.rows("corrections").len()), (5, 3));
}

#[test]
fn each_note_and_the_log_can_be_switched_off() {
    for (key, expected) in
        [("correction_nudge", (false, true, 2)), ("feature_nudge", (true, false, 2)), ("log_prompts", (true, true, 0))]
    {
        let world = World::new();
        world.put("data/config.json", format!("\u{feff}{{\"{key}\": false}}\r\n"));
        let notes = (world.say("You forgot it").is_some(), world.say("Build a refund flow").is_some());
        assert_eq!((notes.0, notes.1, world.rows("prompts").len()), expected, "{key}");
    }
}

#[test]
fn a_broken_config_is_named_and_nothing_is_logged() {
    let world = World::new();
    world.put("data/config.json", "{\n\"log_prompts\": false,\n}");
    let error = world.library.capture(&Prompt { text: "hello", ..Prompt::default() }).unwrap_err();
    insta::assert_snapshot!(world.shown(format!("{error:#}")), @r"~/data/config.json needs mending: trailing comma at line 3 column 1");
    assert!(world.rows("prompts").is_empty());
}

#[test]
fn automated_runs_are_logged_only_on_request() {
    let world = World::new();
    let prompt = Prompt { text: "You forgot it", entrypoint: Some("sdk-cli"), ..Prompt::default() };
    assert_eq!(world.library.capture(&prompt).unwrap(), None);
    assert!(!world.path("data").exists());
    world.put("data/config.json", r#"{"learn_from_automated": true}"#);
    world.library.capture(&prompt).unwrap();
    assert_eq!(world.rows("corrections")[0]["entrypoint"], "sdk-cli");
}

#[test]
fn a_torn_line_does_not_swallow_the_next() {
    let world = World::new();
    world.put("data/prompts.jsonl", "{\"prompt\": \"cut sh");
    world.say("hello");
    assert_eq!(world.rows("prompts")[0]["prompt"], "hello");
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_folder() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    world.say("You forgot it");
    world.library.seed().unwrap();
    let mode = |path| world.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["data", "data/prompts.jsonl", "data/core.md"].map(mode), [0o700, 0o600, 0o600]);
}
