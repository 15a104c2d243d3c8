//! Path patterns, as `lockgate.toml` and workflows write them. Nothing is compiled, so a hook can afford them.

/// Whether `path` (relative to the worktree, with `/`) matches `pattern`.
///
/// A pattern that names a folder matches all beneath it. One with a wildcard and no `/`, such as `*.md`, matches at
/// any depth.
pub fn matches(pattern: &str, path: &str) -> bool {
    let anchored = pattern.contains('/') || !pattern.contains('*');
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    if pattern == "." || path.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) {
        return true;
    }
    let subject = if anchored { path } else { path.rsplit('/').next().unwrap_or(path) };
    fast_glob::glob_match(pattern, subject)
}

/// Whether the last of `patterns` that matches `path` is a plain one; `!pattern` takes paths out again.
pub fn any(patterns: &[impl AsRef<str>], path: &str) -> bool {
    let verdict = |pattern: &str| match pattern.strip_prefix('!') {
        Some(excluded) => matches(excluded, path).then_some(false),
        None => matches(pattern, path).then_some(true),
    };
    patterns.iter().rev().find_map(|pattern| verdict(pattern.as_ref())).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_people_expect() {
        for (pattern, path, expected) in [
            ("web/**", "web/a/b.ts", true),
            ("web", "web/a.ts", true),
            ("./web/", "web/a.ts", true),
            ("web", "webapp/a.ts", false),
            ("*.md", "a/b/c.md", true),
            ("docs/*.md", "docs/a/b.md", false),
            ("**/*.{js,ts}", "a.ts", true),
            ("Cargo.lock", "a/Cargo.lock", false),
            ("app/[id]", "app/[id]/page.tsx", true),
        ] {
            assert_eq!(matches(pattern, path), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_later_pattern_takes_paths_out() {
        assert!(any(&["*.md", "!prompts/**"], "README.md"));
        assert!(!any(&["*.md", "!prompts/**"], "prompts/a.md"));
    }
}
