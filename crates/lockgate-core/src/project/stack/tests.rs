use super::*;

const JEST: &str = r#"{"scripts": {"test": "jest"}}"#;
const CASE: &str = "import unittest\nclass A(unittest.TestCase): pass";

fn detected(files: &[(&str, &str)]) -> Detection {
    let names: Vec<String> = files.iter().map(|(name, _)| name.to_string()).collect();
    detect(&names, &|path| files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string()))
}

fn shown(files: &[(&str, &str)]) -> String {
    let show = |it: &Proposal| format!("{} = {} {}", it.name, it.run, it.paths.join(" ")).trim_end().to_owned();
    detected(files).proposals.iter().map(show).collect::<Vec<_>>().join("\n")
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
        (&[("pyproject.toml", "pytest"), ("uv.lock", ""), ("tests/test_a.py", CASE)], "uv run --frozen pytest"),
        (&[("pyproject.toml", "[tool.poetry]"), ("tests/test_a.py", "def test_a(): pass")], "poetry run pytest"),
        (&[("test_a.py", "def test_a(): pass"), (".venv/pyvenv.cfg", "")], "python3 -m pytest"),
        (&[("pyproject.toml", "pytest")], "python3 -m pytest"),
        (&[("Shop.sln", ""), ("tests/A/A.csproj", "xunit"), ("src/B/B.csproj", "")], "dotnet test Shop.sln"),
        (&[("A.Tests/A.csproj", "NUnit")], "dotnet test A.Tests/A.csproj"),
        (&[("mix.exs", "apps_path"), ("apps/a/mix.exs", "")], "mix test"),
        (&[("tests/test_a.py", CASE)], "python3 -m unittest discover -s tests"),
        (&[("tests/test_a.py", CASE), ("tests/__init__.py", "")], "python3 -m unittest"),
        (&[("manage.py", ""), ("shop/tests.py", CASE)], "python3 manage.py test"),
        (&[("go.mod", ""), ("Makefile", "test:")], "go test ./...\nlint = go vet ./..."),
        (&[("pom.xml", "<module>a</module>"), ("mvnw", ""), ("a/pom.xml", "")], "./mvnw -B --fail-at-end test"),
        (&[("settings.gradle.kts", ""), ("gradlew", ""), ("app/build.gradle.kts", "")], "./gradlew --continue test"),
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
fn linters_and_type_checkers_are_found() {
    let ruff = "lint = ruff check --no-fix --no-fix-only";
    let tools = r#"{"scripts": {"lint": "eslint --fix"}, "devDependencies": {"eslint": "9", "typescript": "5"}}"#;
    for (files, expected) in [
        (&[("pyproject.toml", "[tool.ruff]\n[tool.mypy]"), ("a.py", "")][..], &*format!("{ruff}\ntypecheck = mypy .")),
        (&[(".pre-commit-config.yaml", "id: ruff"), ("a.py", "")], ruff),
        (&[(".pre-commit-config.yaml", "id: trufflehog\n# id: mypy"), ("a.py", "")], ""),
        (&[("mypy.ini", "[mypy]\nfiles = src"), ("poetry.lock", ""), ("a.py", "")], "typecheck = poetry run mypy"),
        (
            &[("package.json", tools), ("eslint.config.js", ""), ("tsconfig.json", "{}")],
            "lint = npx --no -- eslint .\ntypecheck = npx --no -- tsc --noEmit",
        ),
        (
            &[("Cargo.toml", ""), (".github/workflows/ci.yml", "cargo clippy")],
            "test = cargo test --no-fail-fast\nlint = cargo clippy --all-targets -- -D warnings",
        ),
        (&[("Makefile", "lint:\n\tblack --check .\nfmt:\n\tblack .")], "lint = make lint"),
    ] {
        assert_eq!(shown(files), expected);
    }
}

#[test]
fn a_fixer_is_found_behind_any_script_or_recipe() {
    let package = |scripts: &str| format!(r#"{{"workspaces": ["web"], "scripts": {{{scripts}}}}}"#);
    let member = r#"{"scripts": {"tidy": "sh tidy.sh"}}"#;
    for (file, text, command) in [
        ("package.json", package(r#""lint": "npm run tidy --workspace web""#), "npm run lint"),
        ("package.json", package(r#""lint": "turbo tidy""#), "npm run lint"),
        ("package.json", package(r#""lint": "run-s lint:*", "lint:js": "prettier -w .""#), "npm run lint"),
        ("package.json", package(r#""test": "jest", "pretest": "biome check --write""#), "npm test"),
        ("Makefile", "test: fmt\n\tgo test\nfmt:\n\t@go fmt ./...".into(), "make test"),
        ("justfile", "lint:\n  cd web && ./tidy.sh".into(), "just lint"),
    ] {
        let found = detected(&[(file, &text), ("web/package.json", member), ("web/tidy.sh", "ruff format .")]);
        assert_eq!((found.proposals, found.rewriting), (vec![], vec![command.to_owned()]), "{text}");
    }
}

#[test]
fn each_part_with_no_test_check_is_named_once() {
    let found = detected(&[
        ("package.json", JEST),
        ("admin/package.json", "{}"),
        ("examples/a/go.mod", ""),
        ("core/Cargo.toml", "[workspace]"),
        ("core/a/Cargo.toml", ""),
        ("native/CMakeLists.txt", ""),
        ("native/src/CMakeLists.txt", ""),
        ("tools/pyproject.toml", ""),
        ("tools/setup.py", ""),
        ("a/b/c/d/go.mod", ""),
    ]);
    let expected = ["admin/package.json", "native/CMakeLists.txt", "tools/pyproject.toml", "a/b/c/d/go.mod"];
    assert_eq!(found.untested, expected);
    assert_eq!(detected(&[("package.json", "{,}")]).untested, ["package.json (not valid JSON)"]);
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
    worker-lint = cd worker && go vet ./... worker/**
    ");
}

#[test]
fn any_folder_name_stays_one_word_and_matches_its_paths() {
    crate::parse::for_any_text(&["a", "'", "\"", "$(b)", ";", "*", "[", "{", "!", "\\", "-"], |name| {
        let (name, file) = (format!("{}x", name.replace(['/', '.'], "")), "go.mod");
        let path = format!("{name}/{file}");
        let proposal = detected(&[(&path, "")]).proposals.remove(0);
        let commands = crate::project::shell::commands(&proposal.run);
        assert_eq!((commands.len(), commands[0].words[1].trim_start_matches("./")), (2, &*name));
        assert!(crate::glob::any(&proposal.paths, &path));
    });
}

#[test]
fn a_back_end_and_a_front_end_get_each_check_once() {
    let detected = |files: &[(&str, &str)]| {
        let paths: Vec<String> = files.iter().map(|(path, _)| path.to_string()).collect();
        let found = detect(&paths, &|path| files.iter().find(|it| it.0 == path).map(|it| it.1.to_owned()));
        let line = |it: &Proposal| format!("{} {:?} {}", it.name, it.kind, it.paths.join(" "));
        (found.proposals.iter().map(line).collect::<Vec<_>>(), found.untested)
    };
    let front = ("web/package.json", r#"{"scripts": {"test": "playwright test", "test:unit": "vitest run"}}"#);
    let (proposals, untested) = detected(&[
        ("package.json", r#"{"workspaces": ["web"], "scripts": {"test": "npm run test --workspace web"}}"#),
        ("pyproject.toml", "[tool.uv.workspace]\n[tool.ruff]"),
        ("scripts/release.py", ""),
        ("api/pyproject.toml", "pytest ruff"),
        ("api/test_app.py", ""),
        front,
    ]);
    assert_eq!(proposals, ["api Test api/**", "api-lint Lint api/**", "web-e2e Browser web/**", "web Test web/**"]);
    assert!(untested.is_empty(), "{untested:?}");
    assert_eq!(detected(&[("pyproject.toml", "pytest"), ("test_app.py", ""), front]).0[0], "test Test ** !web/**");
}

#[test]
fn a_package_that_a_tested_one_depends_on_is_not_called_untested() {
    let found = detected(&[
        ("package.json", r#"{"workspaces": ["web", "db", "mcp"]}"#),
        ("web/package.json", r#"{"name": "web", "scripts": {"test": "jest"}, "dependencies": {"db": "workspace:*"}}"#),
        ("db/package.json", r#"{"name": "db"}"#),
        ("mcp/package.json", r#"{"name": "mcp"}"#),
    ]);
    assert_eq!(found.untested, ["mcp/package.json"]);
}
