use super::*;

const JEST: &str = r#"{"scripts": {"test": "jest"}}"#;
const CASE: &str = "import unittest\nclass A(unittest.TestCase): pass";

fn proposed(files: &[(&str, &str)]) -> Vec<Proposal> {
    let names: Vec<String> = files.iter().map(|(name, _)| name.to_string()).collect();
    detect(&names, &|path| files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string()))
}

fn shown(files: &[(&str, &str)]) -> String {
    let show = |it: &Proposal| format!("{} = {} {}", it.name, it.run, it.paths.join(" ")).trim_end().to_owned();
    proposed(files).iter().map(show).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_stack_gets_its_own_command() {
    for (files, expected) in [
        (&[("Cargo.toml", "[package]")][..], "cargo test --no-fail-fast"),
        (&[("Cargo.toml", "[workspace]"), ("crates/a/Cargo.toml", "")], "cargo test --workspace --no-fail-fast"),
        (&[("package.json", JEST), ("examples/a/package.json", JEST), ("test/fixtures/go.mod", "")], "npm test"),
        (
            &[("package.json", JEST), ("pnpm-workspace.yaml", ""), ("pnpm-lock.yaml", ""), ("a/package.json", JEST)],
            "pnpm test",
        ),
        (&[("package.json", r#"{"packageManager": "yarn@4", "scripts": {"test": "vitest"}}"#)], "CI=true yarn test"),
        (&[("package.json", JEST), ("bun.lock", "")], "bun run test"),
        (
            &[("package.json", r#"{"scripts": {"test": "jest --watch", "test:ci": "jest --watch=false"}}"#)],
            "npm run test:ci",
        ),
        (&[("pyproject.toml", "pytest"), ("uv.lock", ""), ("tests/test_a.py", CASE)], "uv run pytest"),
        (&[("pyproject.toml", "[tool.poetry]"), ("tests/test_a.py", "def test_a(): pass")], "poetry run pytest"),
        (&[("test_a.py", "def test_a(): pass"), (".venv/pyvenv.cfg", "")], ".venv/bin/python -m pytest"),
        (&[("tests/test_a.py", CASE)], "python3 -m unittest discover -s tests"),
        (&[("tests/test_a.py", CASE), ("tests/__init__.py", "")], "python3 -m unittest"),
        (&[("manage.py", ""), ("shop/tests.py", CASE)], "python3 manage.py test"),
        (&[("go.mod", ""), ("Makefile", "test:")], "go test ./..."),
        (&[("pom.xml", "<module>a</module>"), ("mvnw", ""), ("a/pom.xml", "")], "./mvnw -B test"),
        (&[("settings.gradle.kts", ""), ("gradlew", ""), ("app/build.gradle.kts", "")], "./gradlew test"),
        (
            &[("Makefile", "test := 1\n.PHONY: test\ncheck: all\n\tcd web && npm test"), ("web/package.json", JEST)],
            "make check",
        ),
        (&[("justfile", "test *args:\n  ./run")], "just test"),
    ] {
        assert_eq!(shown(files), format!("test = {expected}"));
    }
}

#[test]
fn nothing_is_proposed_that_cannot_judge() {
    for script in
        [r#"echo \"Error: no test specified\" && exit 1"#, "echo ok", "jest --watchAll", "mocha -w", "ng test", ""]
    {
        assert_eq!(
            shown(&[("package.json", &format!(r#"{{"scripts": {{"test": "{script}", "lint": "eslint --fix"}}}}"#))]),
            ""
        );
    }
    assert_eq!(
        shown(&[("package.json", "[1"), ("requirements.txt", ""), ("justfile", "test name:"), ("Makefile", "all:")]),
        ""
    );
}

#[test]
fn a_monorepo_has_a_check_for_each_part() {
    let web = r#"{"scripts": {"test": "vitest run", "lint": "eslint ."}, "dependencies": {"ui": "*", "react": "19"}}"#;
    insta::assert_snapshot!(shown(&[
        ("package.json", r#"{"workspaces": ["apps/*", "libs/*"]}"#),
        ("pnpm-lock.yaml", ""),
        ("apps/web/package.json", web),
        ("libs/ui/package.json", r#"{"name": "ui", "dependencies": {"web": "*"}}"#),
        ("libs/web/package.json", r#"{"name": "web", "scripts": {"test": "jest"}}"#),
        ("Bob's api/pyproject.toml", ""),
        ("Bob's api/tests/test_a.py", ""),
        ("worker/go.mod", ""),
        ("worker/Cargo.toml", ""),
    ]), @r"
    bob-s-api = cd 'Bob'\''s api' && python3 -m pytest Bob's api/**
    web = cd apps/web && pnpm test apps/web/** libs/ui/** libs/web/** pnpm-lock.yaml
    web-lint = cd apps/web && pnpm run lint apps/web/** libs/ui/** libs/web/** pnpm-lock.yaml
    libs-web = cd libs/web && pnpm test libs/web/** pnpm-lock.yaml
    worker = cd worker && cargo test --no-fail-fast worker/**
    worker-go = cd worker && go test ./... worker/**
    ");
}

#[test]
fn any_folder_name_stays_one_word_and_matches_its_paths() {
    crate::parse::for_any_text(&["a", "'", "\"", "$(b)", ";", "*", "[", "{", "!", "\\", "-"], |name| {
        let (name, file) = (format!("{}x", name.replace(['/', '.'], "")), "go.mod");
        let path = format!("{name}/{file}");
        let proposal = proposed(&[(&path, "")]).remove(0);
        let commands = crate::parse::shell::commands(&proposal.run);
        assert_eq!((commands.len(), commands[0].words[1].trim_start_matches("./")), (2, &*name));
        assert!(crate::glob::any(&proposal.paths, &path));
    });
}
