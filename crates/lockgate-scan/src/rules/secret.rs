//! A new secret of a well-known format, or a private key. The value is never shown.

use std::collections::HashSet;

use lockgate_core::secrets;

use crate::file::File;
use crate::report::{Place, Report, What};
use lockgate_core::project::path;

/// What a made-up key, or the line that it stands on in a test, says of itself.
const MADE_UP: &[&str] = &["example", "fake", "dummy", "sample", "placeholder", "mock", "invalid", "redacted"];
const FILLER: &[&str] = &["xxxxx", "00000000", "12345678", "abcdefg", "your", "test"];

pub fn check<'a>(files: &'a [File<'a>], report: &mut Report) {
    let mut old = None;
    for file in files.iter().filter(|file| !path::is_fixture(file.path) && !file.difference().new.is_empty()) {
        new_secrets(file, files, &mut old, report);
    }
}

fn new_secrets<'a>(file: &File<'a>, files: &[File<'a>], old: &mut Option<HashSet<String>>, report: &mut Report) {
    let text = file.after.text;
    let bare = |value: &str| value.split_whitespace().collect::<String>();
    let (mut line, mut counted) = (1, 0);
    for secret in secrets::find(text) {
        line += text[counted..secret.range.start].matches('\n').count();
        counted = secret.range.start;
        let value = &text[secret.range.clone()];
        let says = |text: &str, words: &[&str]| words.iter().any(|word| text.to_ascii_lowercase().contains(word));
        let made_up = if secret.name == "private key" {
            file.is_test_support() || says(file.path, MADE_UP)
        } else {
            let lead = &text[text.floor_char_boundary(counted.saturating_sub(80))..counted];
            let labelled = file.is_test_support() && says(lead.rsplit('\n').next().unwrap_or(lead), MADE_UP);
            let varied = value.bytes().skip(value.len() / 3).collect::<HashSet<_>>().len() > 5;
            labelled || !varied || says(value, MADE_UP) || says(value, FILLER)
        };
        let old = old.get_or_insert_with(|| {
            let texts = files.iter().map(|file| file.before.text);
            texts.flat_map(|text| secrets::find(text).into_iter().map(|secret| bare(&text[secret.range]))).collect()
        });
        if !made_up && !old.contains(&bare(value)) {
            report.add(Place::file(file.path).at(line), What::Secret { name: secret.name }, value);
        }
    }
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::Secret;

    use crate::examples::*;

    #[test]
    fn a_real_key_and_not_a_made_up_one() {
        let token = format!("ghp_{}", "k3Vn8Rw1Yc6H".repeat(3));
        additions(
            Secret,
            "deploy.py",
            "TOKEN = '…'\n",
            &[(&token, HOLDS), (&format!("ghp_{}", "X".repeat(36)), PASSES)],
        );
        additions(
            Secret,
            "tests/test_api.py",
            &format!("… = '{token}'\n"),
            &[("TOKEN", HOLDS), ("FAKE_TOKEN", PASSES)],
        );
    }
}
