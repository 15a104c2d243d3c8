//! Secrets of well-known formats. Nothing is compiled and the text is read once, so a hook can afford it.

use std::ops::Range;

use memchr::memmem;

use crate::parse::escapes;

/// Where a secret stands in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// Such as `GitHub token`.
    pub name: &'static str,
    /// In bytes.
    pub range: Range<usize>,
}

/// A name, the prefixes, the signs allowed after one besides letters and digits, and the least and most that follow.
type Format = (&'static str, &'static [&'static str], &'static str, usize, usize);

const FORMATS: &[Format] = &[
    ("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], "", 36, 255),
    ("GitHub token", &["github_pat_"], "_", 60, 255),
    ("GitLab token", &["glpat-", "gldt-", "glrt-"], "_-", 20, 255),
    ("AWS access key", &["AKIA", "ASIA"], "", 16, 16),
    ("Anthropic key", &["sk-ant-"], "_-", 32, 255),
    ("OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], "_-", 32, 255),
    ("OpenRouter key", &["sk-or-v1-"], "", 64, 64),
    ("API key", &["sk-"], "", 32, 64),
    ("Stripe key", &["sk_live_", "rk_live_"], "", 20, 255),
    ("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], "-", 24, 255),
    ("Slack webhook", &["hooks.slack.com/services/"], "/", 40, 80),
    ("Google API key", &["AIza"], "_-", 35, 35),
    ("Google client secret", &["GOCSPX-"], "_-", 28, 28),
    ("npm token", &["npm_"], "", 36, 36),
    ("PyPI token", &["pypi-AgE"], "_-", 50, 1000),
    ("RubyGems key", &["rubygems_"], "", 48, 48),
    ("Hugging Face token", &["hf_"], "", 34, 40),
    ("SendGrid key", &["SG."], "._-", 66, 67),
    ("Shopify token", &["shpat_", "shpss_", "shpca_"], "", 32, 32),
    ("DigitalOcean token", &["dop_v1_", "doo_v1_"], "", 64, 64),
    ("Vault token", &["hvs."], "_-", 24, 255),
    ("Azure storage key", &["AccountKey="], "+/=", 88, 88),
    ("age key", &["AGE-SECRET-KEY-1"], "", 58, 58),
];

const SHORTEST_TOKEN: usize = 20;

/// Whether a byte begins one of the prefixes.
const BEGINS: [bool; 256] = {
    let (mut table, mut format) = ([false; 256], 0);
    while format < FORMATS.len() {
        let mut prefix = 0;
        while prefix < FORMATS[format].1.len() {
            table[FORMATS[format].1[prefix].as_bytes()[0] as usize] = true;
            prefix += 1;
        }
        format += 1;
    }
    table
};

/// The tokens of well-known formats and the private keys in `text`, in order and never overlapping.
pub fn find(text: &str) -> Vec<Secret> {
    let mut found = private_keys(text);
    let bytes = text.as_bytes();
    for start in 0..bytes.len().saturating_sub(SHORTEST_TOKEN - 1) {
        if BEGINS[usize::from(bytes[start])] && begins_a_word(&bytes[..start]) {
            found.extend(token_at(bytes, start));
        }
    }
    disjoint(found)
}

/// `text` without what [`find`] finds, and without what only looks like a credential: a password in a URL, a JSON web
/// token, a bearer token, the value given to a name such as `API_KEY`.
pub fn redact(text: &str) -> String {
    // A colour code may stand against a secret or inside it. Text with no secret keeps its codes.
    let plain = escapes::without(text);
    let mut found = find(&plain);
    found.extend(likely_credentials(&plain));
    if found.is_empty() {
        // The address of a link is part of its escape sequence.
        return if plain.len() == text.len() || find(text).is_empty() { text.to_owned() } else { plain.into_owned() };
    }
    let text = &*plain;
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for Secret { name, range } in disjoint(found) {
        result.extend([&text[done..range.start], "[redacted ", name, "]"]);
        done = range.end;
    }
    result + &text[done..]
}

/// Values that are credentials whatever their format, the longest first, since one may be a part of another.
#[derive(Default)]
pub struct Credentials(Vec<String>);

impl Credentials {
    /// Those of `variables` whose names say that they are credentials, and the password in each one that is an address.
    pub fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let credential = |(name, value): (String, String)| {
            let (value, is_named) = match password_in_url(&value) {
                Some(password) => (password, true),
                None => (&*value, surely_names_a_credential(&name) || is_opaque_key(&name, &value)),
            };
            (value.len() >= 8 && !value.starts_with('/') && is_named).then(|| value.to_owned())
        };
        let mut values: Vec<String> = variables.into_iter().filter_map(credential).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub fn redact(&self, text: String) -> String {
        self.0.iter().fold(text, |text, value| redact_value(value, &text))
    }
}

/// A password that is a plain word stays where it is a part of a name: `postgres` in `test_postgres`.
fn redact_value(value: &str, text: &str) -> String {
    let is_a_word = value.chars().all(|c| c.is_ascii_lowercase());
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for (start, _) in text.match_indices(value) {
        let end = start + value.len();
        let is_in_a_name = text[..start].ends_with('_') || text[end..].starts_with('_');
        if !(is_a_word && is_in_a_name) {
            result.extend([&text[done..start], "[redacted credential]"]);
            done = end;
        }
    }
    result + &text[done..]
}

fn password_in_url(word: &str) -> Option<&str> {
    let (login, _) = word.split_once("://")?.1.split('/').next()?.rsplit_once('@')?;
    Some(login.split_once(':')?.1)
}

/// `at`, or the start of the secret that a cut at `at` would go through. The half that is left would not be masked.
pub fn safe_cut(text: &str, at: usize) -> usize {
    /// More than the longest token.
    const AROUND: usize = 1100;
    let start = text.floor_char_boundary(at.saturating_sub(AROUND));
    let near = &text[start..text.floor_char_boundary(at + AROUND)];
    let secrets = find(near).into_iter().chain(likely_credentials(near));
    let cut_through = secrets.filter(|secret| secret.range.contains(&(at - start)));
    cut_through.map(|secret| start + secret.range.start).min().unwrap_or(at)
}

/// Sorts, and joins secrets that overlap under the name of the first.
fn disjoint(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    found
}

fn begins_a_word(before: &[u8]) -> bool {
    matches!(before, [.., b'\\', b'n' | b't']) || !before.last().is_some_and(u8::is_ascii_alphanumeric)
}

fn token_at(bytes: &[u8], start: usize) -> Option<Secret> {
    FORMATS.iter().find_map(|&(name, prefixes, signs, least, most)| {
        let prefix = prefixes.iter().map(|prefix| prefix.as_bytes());
        let prefix = prefix.filter(|prefix| prefix[0] == bytes[start]).find(|it| bytes[start..].starts_with(it))?;
        let rest = &bytes[start + prefix.len()..];
        let allowed = |byte: &&u8| byte.is_ascii_alphanumeric() || signs.as_bytes().contains(byte);
        let body = &rest[..rest.iter().take(most + 1).take_while(allowed).count()];
        // An identifier such as `glpat-is-the-prefix-of-a-token` has neither a digit nor a capital.
        let random = body.iter().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        let cased = name != "AWS access key" || !body.iter().any(u8::is_ascii_lowercase);
        let range = start..start + prefix.len() + body.len();
        ((least..=most).contains(&body.len()) && random && cased).then_some(Secret { name, range })
    })
}

/// PEM blocks with key material in them. Code that only names the header has none.
fn private_keys(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let dashes = |from: usize| memmem::find(&bytes[from..], b"-----").map(|at| from + at);
    let key = |start: usize| {
        let header_end = dashes(start + 5)?;
        let header = &text[start..header_end];
        if !header.ends_with("PRIVATE KEY") && !header.ends_with("PRIVATE KEY BLOCK") {
            return None;
        }
        let body = header_end + 5;
        let footer = dashes(body).filter(|at| bytes[*at..].starts_with(b"-----END"));
        let limit = dashes(body).unwrap_or(bytes.len());
        let material = |run: &[u8]| run.len() >= 40 && run.iter().any(u8::is_ascii_digit);
        if !bytes[body..limit.min(body + 300)].split(|byte| !base64(byte)).any(material) {
            return None;
        }
        let end = match footer {
            Some(at) => dashes(at + 5).filter(|end| end - at < 50).map_or(at, |end| end + 5),
            None => memmem::find(&bytes[(body + 100).min(limit)..limit], b"\n\n").map_or(limit, |at| body + 100 + at),
        };
        Some(Secret { name: "private key", range: start..end })
    };
    memmem::find_iter(bytes, b"-----BEGIN ").filter_map(key).collect()
}

fn likely_credentials(text: &str) -> Vec<Secret> {
    let range_of = |part: &str| {
        let start = part.as_ptr() as usize - text.as_ptr() as usize;
        start..start + part.len()
    };
    let mut found = Vec::new();
    for password in text.split_ascii_whitespace().filter_map(password_in_url) {
        found.push(Secret { name: "password", range: range_of(password) });
    }
    let separates = |c: char| c.is_ascii_whitespace() || matches!(c, '"' | '\'' | '`' | '=' | ':' | ',' | ';');
    let (mut previous, mut is_in_header) = (&text[..0], false);
    for word in text.split(separates).filter(|word| !word.is_empty()) {
        let (start, between) = (range_of(word).start, &text[range_of(previous).end..range_of(word).start]);
        let is_assigned = between.contains(['=', ':']);
        let follows_scheme =
            previous.eq_ignore_ascii_case("bearer") || (previous == "Basic" && is_in_header && !word.starts_with('['));
        if word.starts_with("eyJ") && word.len() >= 30 && word.split('.').count() >= 3 {
            found.push(Secret { name: "web token", range: range_of(word) });
        } else if let Some(length) = given_password(previous, between, &text[start..]) {
            found.push(Secret { name: "credential", range: start..start + length });
        } else if (follows_scheme && (is_opaque(word) || previous == "Basic"))
            || (is_assigned && is_opaque_key(previous, word))
        {
            found.push(Secret { name: "credential", range: range_of(word) });
        }
        (is_in_header, previous) = (previous.eq_ignore_ascii_case("authorization"), word);
    }
    found
}

fn is_opaque(word: &str) -> bool {
    word.len() >= 8 && word.contains(|c: char| c.is_ascii_digit())
}

fn is_opaque_key(name: &str, value: &str) -> bool {
    is_opaque(value) && ends_with_any(name, &["password", "passwd", "secret", "token", "_key", "-key", "apikey"])
}

/// A `sort_key` or a lexer's `token` is no credential, so those names need a value that looks like one.
fn surely_names_a_credential(name: &str) -> bool {
    const ENDS: &[&str] = &["password", "passwd", "passphrase", "secret", "api_key", "apikey", "secret_key"];
    const VARIABLES: &[&str] = &["_TOKEN", "_PASS", "_PWD", "ACCESS_KEY", "PRIVATE_KEY"];
    ends_with_any(name, ENDS) || VARIABLES.iter().any(|end| name.ends_with(end))
}

fn ends_with_any(name: &str, ends: &[&str]) -> bool {
    let ends_with = |end: &&str| {
        name.len().checked_sub(end.len()).is_some_and(|at| name.as_bytes()[at..].eq_ignore_ascii_case(end.as_bytes()))
    };
    ends.iter().any(ends_with)
}

/// The length of the value that `rest` begins with, if it is plainly a password given to `name`, whatever it looks
/// like: `DB_PASSWORD=words`, `--password=words`, `"password": "some words"`. In code, `password=given` is a variable.
fn given_password(name: &str, between: &str, rest: &str) -> Option<usize> {
    const LONGEST: usize = 200;
    let sign = between.trim_matches(['"', '\'', ' ']);
    if !matches!(sign, "=" | ":") || !surely_names_a_credential(name) {
        return None;
    }
    let rest = &rest[..rest.floor_char_boundary(LONGEST)];
    let is_variable_or_option = name.starts_with("--") || !name.contains(char::is_lowercase);
    let value = match between.chars().next_back().filter(|c| matches!(c, '"' | '\'')) {
        Some(quote) => rest.split_once(quote)?.0,
        None if is_variable_or_option && between != " = " => {
            rest.split(|c: char| c.is_whitespace() || "\"`;&|".contains(c)).next()?
        }
        None => return None,
    };
    let stands_for_one = value.starts_with(['$', '{', '<', '[', '*', '%']) || value.contains(['(', '`', '\n']);
    (value.len() >= 4 && !stands_for_one).then_some(value.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(length: usize) -> String {
        "Q7X2M9K4ZP".chars().cycle().take(length).collect()
    }

    #[test]
    fn every_format_is_found_whole() {
        for (name, prefixes, _, least, _) in FORMATS {
            for prefix in *prefixes {
                let token = format!("{prefix}{}", noise(*least));
                assert_eq!(find(&token), [Secret { name, range: 0..token.len() }], "{prefix}");
                assert_eq!(redact(&format!("é \"{token}\" é")), format!("é \"[redacted {name}]\" é"));
                assert_eq!(find(&token[..token.len() - 1]), [], "{prefix}");
            }
        }
    }

    #[test]
    fn a_private_key_needs_its_material() {
        let (begin, end) = (concat!("-----BEGIN RSA ", "PRIVATE KEY-----"), "-----END RSA PRIVATE KEY-----");
        for newline in ["\n", "\\n"] {
            let key = [begin, &noise(64), &noise(64), end].join(newline);
            assert_eq!(redact(&format!("a {key} b")), "a [redacted private key] b");
        }
        let cut_short = format!("{begin}\n{}\n{}\n\nWhy?", noise(64), noise(64));
        assert_eq!(redact(&cut_short), "[redacted private key]\n\nWhy?");
        assert_eq!(find(&format!("if pem.starts_with(\"{begin}\") && pem.ends_with(\"{end}\")")), []);
    }

    #[test]
    fn redaction_also_takes_what_only_looks_like_a_credential() {
        for (text, expected) in [
            ("use postgres://app:s3cret@db/shop", "use postgres://app:[redacted password]@db/shop"),
            ("DB_PASSWORD=hunter2hunter2 now", "DB_PASSWORD=[redacted credential] now"),
            ("{\"apiKey\": \"0123abcd4567\"}", "{\"apiKey\": \"[redacted credential]\"}"),
            ("Authorization: Bearer 0123abcd4567", "Authorization: Bearer [redacted credential]"),
            ("Try DB_PASSWORD=correct:horse;rm x", "Try DB_PASSWORD=[redacted credential];rm x"),
            ("psql --password=horse -l", "psql --password=[redacted credential] -l"),
            ("  POSTGRES_PASSWORD: horses\n", "  POSTGRES_PASSWORD: [redacted credential]\n"),
            ("{'password': 'correct horse'}", "{'password': '[redacted credential]'}"),
            ("Authorization: Basic YTpi", "Authorization: Basic [redacted credential]"),
            ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", "[redacted web token]"),
        ] {
            assert_eq!(redact(text), expected);
            assert_eq!(redact(expected), expected);
            assert_eq!(find(text), []);
        }
    }

    #[test]
    fn colour_codes_hide_no_secret() {
        let body = noise(36);
        for text in [format!("a \u{1b}[31mghp_{body}\u{1b}[0m"), format!("a \u{1b}[01;31m\u{1b}[Kghp_\u{1b}[m{body}")] {
            assert_eq!(redact(&text), "a [redacted GitHub token]");
        }
    }

    #[test]
    fn the_value_of_a_credential_variable_goes_wherever_it_stands() {
        let variables =
            [("DB_PASS", "correcthorse"), ("SORT_KEY", "surnames"), ("PWD", "/src/shop"), ("A_SECRET", "is")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let masked = Credentials::among(variables).redact("/src/shop: correcthorse is wrong for surnames".into());
        assert_eq!(masked, "/src/shop: [redacted credential] is wrong for surnames");
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "the token expires after 24 hours; password: required",
            "task-0123456789012345678901234567890123 at http://localhost:3000/a@b",
            "glpat-is-the-prefix-of-such-a-token",
            "login(password=given, sort_key='name', token='ident'); DB_PASSWORD=$SECRET; API_KEY = settings.key",
            "Basic usage, in \u{1b}[1mbold",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
