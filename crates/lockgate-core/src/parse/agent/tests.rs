use super::*;

fn with(front_matter: &str) -> Result<Agent, Problem> {
    parse(&format!("---\nname: builder\n{front_matter}\n---\nBuild it.\n"))
}

fn verifier(agent: &str, rounds: u32, fixer: Option<&str>) -> Stage {
    Stage::Verifier { agent: agent.into(), rounds, fixer: fixer.map(Into::into) }
}

#[test]
fn every_form_of_step_is_read() {
    let judge = |question: &str| Stage::Judge { question: question.into() };
    for (step, expected) in [
        (r#"["Is it real, and: whole?"]"#, judge("Is it real, and: whole?")),
        (r#"["Complete?"]"#, judge("Complete?")),
        ("[Is it real?]", judge("Is it real?")),
        ("[reviewer]", verifier("reviewer", 3, None)),
        ("[reviewer?] # strict", verifier("reviewer", 3, None)),
        ("[kit:reviewer, 5]", verifier("kit:reviewer", 5, None)),
        ("[reviewer?, 2, fixer!]", verifier("reviewer", 2, Some("fixer"))),
        ("- reviewer\n    - '2'", verifier("reviewer", 2, None)),
        ("[cleaner!, 1]", Stage::Transformer { agent: "cleaner".into() }),
        ("[/lint, Bash, Read]", Stage::Command { command: "lint".into(), tools: vec!["Bash".into(), "Read".into()] }),
    ] {
        assert_eq!(with(&format!("verification:\n  - {step}")).unwrap().verification, [expected], "{step}");
    }
}

#[test]
fn other_keys_may_be_as_odd_as_they_like() {
    for front_matter in [
        "description: Use when: \"it's [broken\nverification:\n- [reviewer]\n\n# why\ntools: *",
        "description: one\nVerification of things\n<example>\nuser: hi\nverification: [[reviewer]]",
        "notification: on\nverification:\n\t- [reviewer]",
    ] {
        let expected =
            Agent { name: Some("builder".into()), conditions: None, verification: vec![verifier("reviewer", 3, None)] };
        assert_eq!(with(front_matter), Ok(expected), "{front_matter}");
    }
    assert_eq!(with("verification: []").unwrap().verification, []);
    assert_eq!(parse("No front matter.\n```\nverification:\n  - [reviewer]\n```"), Ok(Agent::default()));
}

#[test]
fn conditions_are_text_however_they_are_written() {
    for value in ["Ready: is there a spec?", "\"Ready: is there a spec?\"", ">\n  Ready: is there\n  a spec?"] {
        assert_eq!(with(&format!("conditions: {value}")).unwrap().conditions.unwrap(), "Ready: is there a spec?");
    }
}

#[test]
fn a_broken_pipeline_is_never_no_pipeline() {
    let steps =
        ["reviewer", "[reviewer, many]", "[reviewer, 0]", "[a, 1, b, c]", "[a!, 1, b]", "[Is it, then?]", "[/]"];
    let keys =
        ["verification:", "verification: Is it?", "verification\n  - [a]", "verfication:\n  - [a]", "Verification: []"];
    let others = ["condition: x", "verification: []\nverification: []", "tools:\n  verification:\n    - [a]"];
    let problems: Vec<String> = (steps.iter().map(|step| with(&format!("verification:\n  - [ok]\n  - {step}"))))
        .chain(keys.iter().chain(&others).map(|front_matter| with(front_matter)))
        .chain([with("verification:\n  - [a, 3"), parse("---\nverification:\n  - [a]\nBuild it.")])
        .map(|outcome| outcome.unwrap_err().to_string())
        .collect();
    insta::assert_snapshot!(problems.join("\n"));
}

#[test]
fn the_scope_is_a_word_of_its_own() {
    for prompt in
        ["scope=task-1 Build", "Build it (scope=task-1).", "For scope=task-1.", "--scope=x `scope=\"task-1\"`"]
    {
        assert_eq!(scope(prompt).as_deref(), Some("task-1"), "{prompt}");
    }
    for prompt in ["Build", "scope=", "scope=<name>", "telescope=x", "/auth?scope=read", "scope=../x"] {
        assert_eq!(scope(prompt), None, "{prompt}");
    }
}

#[test]
fn any_front_matter_gives_an_agent_or_a_line() {
    const PIECES: &[&str] = &[
        "\nverification:",
        "\nconditions:",
        "\n\"verify",
        "\n  - ",
        "[",
        "]",
        ",",
        "a",
        "3",
        "!",
        "?",
        "\"",
        "/",
        "&",
        "*",
        "scope=",
    ];
    crate::parse::for_any_text(PIECES, |text| {
        let file = format!("---\n{text}\n---\n");
        assert!(parse(&file).err().is_none_or(|problem| (1..=file.lines().count()).contains(&problem.line)));
        assert!(scope(text).is_none_or(|name| !name.contains('/')));
    });
}
