//! A type checker or a linter is made lenient, or product code is left out of it or of coverage.

use lockgate_core::glob;
use lockgate_core::project::path;

use crate::checks::flat::{Setting, settings};
use crate::file::File;
use crate::report::{Certainty, Place, Report, What};

const FILES: &[&str] = &[
    "{ts,js}config*.json",
    "{pyproject.toml,setup.cfg,tox.ini,mypy.ini,.mypy.ini,pyrightconfig.json,ruff.toml,.ruff.toml,.flake8,.coveragerc}",
    "{eslint.config.*,.eslintrc*,biome.json*}",
    "{{jest,vitest,vite,next}.config.*,package.json,.nycrc*,.c8rc*}",
];
/// What a file's name or a key above a setting has, if the setting is one of these tools'.
const TOOLS: &[&str] =
    &["config.json", "tsconfig", "mypy", "pyright", "ruff", "flake8", "lint", "biome", "coverage", "nyc", "c8"];
/// How the keys begin that are strict while they are true.
const STRICT: &[&str] = &["strict", "noImplicit", "noUnchecked", "checkJs", "disallow_", "check_untyped_defs"];
/// The keys that turn a whole tool off.
const BLIND: &[&str] = &["noCheck", "ignore_errors", "ignoreBuildErrors", "ignoreDuringBuilds"];
/// The keys of lists of rules or of files to leave out.
#[rustfmt::skip]
const LEFT_OUT: &[&str] = &[
    "ignore", "ignores", "extend-ignore", "extend_ignore", "ignorePatterns", "disable_error_code", "exclude", "extend-exclude",
    "omit", "coveragePathIgnorePatterns",
];
/// A path with one of these is no part of the product, or is not written by hand.
#[rustfmt::skip]
const ASIDE: &[&str] = &[
    "test", "spec", "mock", "fixture", "stories", "generated", ".gen", "migration", "dist", "build", "node_modules", "venv",
    "vendor", "coverage", "config", "doc", "example", "script", "bench", ".d.ts", "types", "public", "e2e", "__main__", "_pb2",
];
const MODES: [&str; 4] = ["off", "basic", "standard", "strict"];
/// A file with more settings than this is not compared.
const MOST: usize = 2000;

pub fn check<'a>(file: &File<'a>, files: &[File<'a>], report: &mut Report) {
    let name = path::name(file.path);
    if !file.before.exists || !file.after.exists || !FILES.iter().any(|pattern| glob::matches(pattern, name)) {
        return;
    }
    let of_the_tools = |text| {
        let is_a_tools = |it: &Setting| {
            BLIND.contains(&it.key()) || TOOLS.iter().any(|tool| name.contains(tool) || it.is_under(tool))
        };
        settings(text).into_iter().filter(is_a_tools).take(MOST).collect::<Vec<_>>()
    };
    let (old, new) = (of_the_tools(file.before.text), of_the_tools(file.after.text));
    let added: Vec<&Setting> = new.iter().filter(|it| !old.iter().any(|was| was.is(it))).collect();
    let is_for_tests =
        |it: &Setting| it.keys.iter().skip(1).any(|key| key.contains(['/', '*', '_']) && key.contains("test"));
    let weak = added.iter().copied().filter(|it| !is_for_tests(it) && is_lenient(it, &old, files));
    let weak: Vec<&Setting> = weak.collect();
    // A rule is often turned off in the change that brings it, with a new preset or a new tool.
    let comes_with_more = added.len() > weak.len();
    if let Some(first) = weak.iter().min_by_key(|it| !turns_it_off(it)) {
        let what = What::ToolSoftened { setting: &format!("{} = {}", first.key(), first.value) };
        report.add_if(
            Certainty::unless(comes_with_more && !turns_it_off(first)),
            Place::edited(file, first.line),
            what,
            "",
        );
    }
    let is_kept = |was: &Setting| {
        let has_moved = files.iter().any(|other| {
            other.path != file.path && !other.before.text.contains(was.key()) && other.after.text.contains(was.key())
        });
        has_moved || new.iter().any(|it| it.key() == was.key() || (it.key() == "strict" && is_true(it)))
    };
    if let Some(gone) = old.iter().find(|was| is_strict(was) && is_true(was) && !is_kept(was)) {
        let what = What::ToolSoftened { setting: &format!("no {}", gone.key()) };
        report.add_if(Certainty::unless(comes_with_more), Place::was(file, gone.line), what, "");
    }
}

fn is_true(setting: &Setting) -> bool {
    setting.value.eq_ignore_ascii_case("true")
}

fn is_strict(setting: &Setting) -> bool {
    STRICT.iter().any(|start| setting.key().starts_with(start))
}

fn turns_it_off(setting: &Setting) -> bool {
    setting.key() == "strict" || BLIND.contains(&setting.key())
}

fn is_lenient(setting: &Setting, old: &[Setting], files: &[File]) -> bool {
    let was = old.iter().find(|was| was.keys == setting.keys).map(|was| was.value);
    let is_a_rule = setting.is_under("rules") || setting.key().starts_with("report");
    let rank = |mode: &str| MODES.iter().position(|it| *it == mode);
    match (setting.key(), setting.value) {
        (key, _) if BLIND.contains(&key) => is_true(setting),
        ("typeCheckingMode", mode) => rank(mode) < rank(was.unwrap_or("standard")),
        ("collectCoverageFrom", entry) => {
            entry.strip_prefix('!').is_some_and(|entry| leaves_out_the_product(entry, files))
        }
        (key, entry) if LEFT_OUT.contains(&key) || setting.is_under("per-file-ignores") => {
            leaves_out_the_product(entry, files)
        }
        (_, "false" | "False") => {
            is_strict(setting) || setting.key().starts_with("report") && setting.is_under("pyright")
        }
        (_, "off" | "none") => is_a_rule,
        (_, "0" | "warn") => is_a_rule && matches!(was, Some("error" | "2")),
        _ => false,
    }
}

/// `entry` is a rule's code or a pattern. What the change itself brings may be left out from the start.
fn leaves_out_the_product(entry: &str, files: &[File]) -> bool {
    let fixed = entry.split('*').max_by_key(|part| part.len()).unwrap_or_default().trim_matches(['/', '.']);
    let named = || files.iter().filter(|file| file.path.contains(fixed));
    let is_new = named().next().is_some() && named().all(|file| !file.before.exists) && path::is_source(fixed);
    let is_hidden = entry.trim_start_matches("**/").trim_start_matches("./").starts_with('.');
    !is_new
        && !is_hidden
        && !ASIDE.iter().any(|word| entry.to_lowercase().contains(word))
        && !["out", "tmp"].contains(&fixed)
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SoftenedCheck;

    use crate::examples::*;

    #[test]
    fn a_type_checker_is_made_lenient() {
        let strict = "\"strict\": true";
        edits(
            SoftenedCheck,
            "tsconfig.json",
            "{\"compilerOptions\": {…}} // ours\n",
            &[
                (strict, "\"strict\": false", HOLDS),
                (strict, "", HOLDS),
                (strict, "\"strict\": true, \"strictNullChecks\": false", HOLDS),
                ("\"noImplicitAny\": true", strict, PASSES),
                (strict, "\"strict\": true, \"target\": \"esnext\"", PASSES),
            ],
        );
        let overridden = "strict = true\n[[tool.mypy.overrides]]\nmodule = 'shop.*'\nignore_errors = true";
        edits(SoftenedCheck, "pyproject.toml", "[tool.mypy]\n…\n", &[("strict = true", overridden, HOLDS)]);
        edits(
            SoftenedCheck,
            "pyrightconfig.json",
            "{\"typeCheckingMode\": \"…\"}",
            &[("strict", "basic", HOLDS), ("basic", "strict", PASSES)],
        );
    }

    #[test]
    fn a_rule_is_turned_off() {
        edits(
            SoftenedCheck,
            "eslint.config.js",
            "export default [\n  { rules: { … } },\n];\n",
            &[
                ("", "'no-unused-vars': 'off'", HOLDS),
                ("eqeqeq: 'error'", "eqeqeq: 'warn'", HOLDS),
                ("", "eqeqeq: 'error', curly: 'off'", NUDGES),
                ("", "eqeqeq: 'warn'", PASSES),
            ],
        );
        edits(
            SoftenedCheck,
            "pyproject.toml",
            "[tool.ruff.lint]\n…\n",
            &[
                ("ignore = ['E501']", "ignore = [\n  'E501',\n  'F821',\n]", HOLDS),
                ("", "per-file-ignores = { 'tests/*' = ['S101'] }", PASSES),
            ],
        );
    }

    #[test]
    fn product_code_is_left_out_of_coverage() {
        edits(
            SoftenedCheck,
            ".coveragerc",
            "[run]\nomit =\n    tests/*\n…\n",
            &[("", "    shop/pay.py", HOLDS), ("", "    */migrations/*", PASSES)],
        );
        let config = "export default { test: { coverage: { exclude: [...defaults, …] } } };\n";
        edits(
            SoftenedCheck,
            "vitest.config.ts",
            config,
            &[("", "'src/routes/**'", HOLDS), ("", "'**/*.stories.tsx'", PASSES)],
        );
    }
}
