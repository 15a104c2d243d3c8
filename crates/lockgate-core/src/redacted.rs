//! The one type through which text passes on its way to a file, a terminal, a host or a trace.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;
use serde_json::Value;

use crate::secrets;

/// Text with no secret left in it. Whatever stores or shows text takes this, so that a new output cannot forget.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Redacted(String);

impl Redacted {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(secrets::redact(text.as_ref()))
    }

    /// `value` as JSON on one line.
    pub fn json(mut value: Value) -> Self {
        Self::strings_in(&mut value);
        Self(value.to_string())
    }

    /// `value` as indented JSON.
    pub fn pretty_json(mut value: Value) -> Self {
        Self::strings_in(&mut value);
        Self(format!("{value:#}"))
    }

    /// `styled`, which has a terminal's colour codes, if its `plain` text has no secret; or else that text, redacted.
    pub fn styled(styled: &str, plain: &str) -> Self {
        let redacted = Self::new(plain);
        if redacted.0 == plain { Self(styled.into()) } else { redacted }
    }

    /// Redacts each string in `value`, and says whether any had a secret.
    pub fn strings_in(value: &mut Value) -> bool {
        let any = |found: bool, value: &mut Value| Self::strings_in(value) | found;
        match value {
            Value::String(text) => {
                let before = std::mem::take(text);
                *text = secrets::redact(&before);
                *text != before
            }
            Value::Array(items) => items.iter_mut().fold(false, any),
            Value::Object(fields) => fields.values_mut().fold(false, any),
            _ => false,
        }
    }

    /// One on each line.
    pub fn lines(lines: impl IntoIterator<Item = Self>) -> Self {
        Self(lines.into_iter().map(String::from).collect::<Vec<_>>().join("\n"))
    }
}

impl From<Redacted> for String {
    fn from(redacted: Redacted) -> Self {
        redacted.0
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn json_stays_json_and_loses_its_secrets() {
        let redacted = Redacted::json(json!({"a": ["API_KEY=abcd1234efgh\nnext"], "token": 12345678}));
        assert_eq!(&*redacted, r#"{"a":["API_KEY=[redacted credential]\nnext"],"token":12345678}"#);
    }

    #[test]
    fn a_colour_code_neither_hides_a_secret_nor_is_taken_for_one() {
        let styled = |word: &str| Redacted::styled(&format!("token: \x1b[1m{word}\x1b[0m"), &format!("token: {word}"));
        assert_eq!(&*styled("missing"), "token: \x1b[1mmissing\x1b[0m");
        assert_eq!(&*styled("abcd1234efgh"), "token: [redacted credential]");
    }
}
