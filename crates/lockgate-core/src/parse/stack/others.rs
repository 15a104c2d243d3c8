//! The stacks that have one usual command.

use super::{Check, Folder, Kind};

pub fn cargo(folder: &Folder) -> Vec<Check> {
    let is_workspace = |folder: &Folder| folder.mentions("Cargo.toml", "[workspace");
    if !folder.has("Cargo.toml")
        || (!is_workspace(folder) && folder.upwards().skip(1).any(|above| is_workspace(&above)))
    {
        return Vec::new();
    }
    let all = if is_workspace(folder) { " --workspace" } else { "" };
    let uses_clippy = folder.has_any(&["clippy.toml", ".clippy.toml"])
        || folder.mentions("Cargo.toml", "lints.clippy")
        || folder.repository.automation_mentions("clippy");
    let lint = Check::new(Kind::Lint, format!("cargo clippy{all} --all-targets -- -D warnings"));
    // Without `--no-fail-fast`, a known failure in one target would hide every target after it.
    let test = Check::new(Kind::Test, format!("cargo test{all} --no-fail-fast"));
    [test].into_iter().chain(uses_clippy.then_some(lint)).collect()
}

pub fn go(folder: &Folder) -> Vec<Check> {
    if !folder.has("go.mod") {
        return Vec::new();
    }
    let settings = [".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"];
    let lint = if folder.has_any(&settings) { "golangci-lint run --fix=false" } else { "go vet ./..." };
    vec![Check::new(Kind::Test, "go test ./..."), Check::new(Kind::Lint, lint)]
}

pub fn maven(folder: &Folder) -> Vec<Check> {
    if !folder.has("pom.xml") || folder.upwards().skip(1).any(|above| above.mentions("pom.xml", "<module>")) {
        return Vec::new();
    }
    let to_the_end = if folder.mentions("pom.xml", "<module>") { " --fail-at-end" } else { "" };
    Check::test(format!("{} -B{to_the_end} test", if folder.has("mvnw") { "./mvnw" } else { "mvn" }))
}

pub const GRADLE: &[&str] = &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub fn gradle(folder: &Folder) -> Vec<Check> {
    // An app's `android` folder is the wrapping of its JavaScript or Dart, and needs the Android SDK.
    let is_wrapping = folder.path.rsplit('/').next() == Some("android")
        && folder.upwards().nth(1).is_some_and(|app| app.has_any(&["package.json", "pubspec.yaml"]));
    if !folder.has_any(GRADLE) || is_wrapping || folder.upwards().skip(1).any(|above| above.has_any(GRADLE)) {
        return Vec::new();
    }
    Check::test(if folder.has("gradlew") { "./gradlew --continue test" } else { "gradle --continue test" })
}

pub fn mix(folder: &Folder) -> Vec<Check> {
    let is_in_an_umbrella = || folder.upwards().skip(1).any(|above| above.mentions("mix.exs", "apps_path"));
    if folder.has("mix.exs") && !is_in_an_umbrella() { Check::test("mix test") } else { Vec::new() }
}

pub fn ruby(folder: &Folder) -> Vec<Check> {
    let test = folder.mentions("Gemfile", "rspec").then(|| Check::new(Kind::Test, "bundle exec rspec"));
    let lint = folder.mentions("Gemfile", "rubocop").then(|| Check::new(Kind::Lint, "bundle exec rubocop"));
    test.into_iter().chain(lint).collect()
}

pub fn php(folder: &Folder) -> Vec<Check> {
    let uses = |tool| folder.mentions("composer.json", tool);
    let test = uses("phpunit/phpunit").then(|| Check::new(Kind::Test, "vendor/bin/phpunit"));
    let is_set_up = uses("phpstan/phpstan") && folder.has_any(&["phpstan.neon", "phpstan.neon.dist"]);
    test.into_iter().chain(is_set_up.then(|| Check::new(Kind::Types, "vendor/bin/phpstan analyse"))).collect()
}
