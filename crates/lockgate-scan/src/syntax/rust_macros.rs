//! Lets the Rust grammar read inside the macros that tests are made of.
//!
//! To the grammar, what a macro is given is a run of tokens. In the copy that is parsed, `assert_eq!(a, b)` loses its
//! `!` and so reads as a call, and `proptest! { #[test] ... }` reads as a module. Every byte keeps its place, and the
//! tokens' text is taken from the original.

pub fn readable(source: &str) -> String {
    let mut copy = source.to_owned();
    for (at, _) in source.match_indices('!') {
        let start = source[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len();
        let (name, rest) = (&source[start..at], &source[at + 1..]);
        let plain = name.strip_prefix("debug_").or(name.strip_prefix("prop_")).unwrap_or(name);
        let takes_expressions = matches!(plain, "assert" | "assert_eq" | "assert_ne") || name.ends_with("test");
        let items = rest.trim_start_matches(' ').strip_prefix('{').map(str::trim_start);
        let takes_items = items.is_some_and(|it| ["#[", "#![", "fn ", "//"].iter().any(|start| it.starts_with(start)));
        if takes_expressions && rest.starts_with('(') {
            copy.replace_range(at..=at, " ");
        } else if takes_items && name.len() > 3 && source[..start].trim_end_matches([' ', '\t']).ends_with('\n') {
            copy.replace_range(start..=at, &format!("mod {}", "_".repeat(name.len() - 3)));
        }
    }
    copy
}
