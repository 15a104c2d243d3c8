//! The rule by which stored fingerprints are made. It does not depend on the name of any type or field, and it must
//! not change, or the evidence in users' ledgers would go stale.
//!
//! A value is written as text, and that is hashed with [`text::digest`]:
//!
//! | Value | Text |
//! |---|---|
//! | a string | in double quotes, with the escapes of a Rust string |
//! | a number | in decimal |
//! | a duration | as `lockgate.toml` may write it: `1m 30s` |
//! | an optional value | `None`, or `Some(a)` |
//! | a tuple, a list, a map | `(a, b)`, `[a, b]`, `{key: a, other: b}` |
//! | a task's mark | `Open`, `Done`, `Deferred` or `Optional` |

use std::collections::BTreeMap;

use jiff::SignedDuration;

use crate::id::Fingerprint;
use crate::parse::tasks::Mark;
use crate::text;

/// A value that has a text under the rule.
pub trait Encode {
    fn encode(&self) -> String;
}

impl Fingerprint {
    pub fn of(value: &(impl Encode + ?Sized)) -> Self {
        Self::of_text(&value.encode())
    }

    pub fn of_text(text: &str) -> Self {
        text::digest(text).into()
    }
}

impl Encode for str {
    fn encode(&self) -> String {
        let escape = |c: char| if c == '\'' { c.to_string() } else { c.escape_debug().to_string() };
        format!("\"{}\"", self.chars().map(escape).collect::<String>())
    }
}

impl Encode for String {
    fn encode(&self) -> String {
        self.as_str().encode()
    }
}

impl Encode for u8 {
    fn encode(&self) -> String {
        self.to_string()
    }
}

impl Encode for SignedDuration {
    fn encode(&self) -> String {
        format!("{self:#}")
    }
}

impl Encode for Mark {
    fn encode(&self) -> String {
        match self {
            Self::Open => "Open",
            Self::Done => "Done",
            Self::Deferred => "Deferred",
            Self::Optional => "Optional",
        }
        .into()
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    fn encode(&self) -> String {
        (**self).encode()
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self) -> String {
        self.as_ref().map_or("None".into(), |value| format!("Some({})", value.encode()))
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self) -> String {
        format!("[{}]", self.iter().map(T::encode).collect::<Vec<_>>().join(", "))
    }
}

impl<K: Encode, V: Encode> Encode for BTreeMap<K, V> {
    fn encode(&self) -> String {
        let pairs: Vec<String> =
            self.iter().map(|(key, value)| format!("{}: {}", key.encode(), value.encode())).collect();
        format!("{{{}}}", pairs.join(", "))
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<$($name: Encode),*> Encode for ($($name,)*) {
            fn encode(&self) -> String {
                format!("({})", [$(self.$index.encode()),*].join(", "))
            }
        }
    )*};
}

tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_of_each_kind_of_value_is_fixed() {
        let check = ("it's \"é\"\n\u{301}\\", None::<String>, SignedDuration::from_secs(90), 2_u8, Some("r.xml"));
        assert_eq!(check.encode(), r#"("it's \"é\"\n\u{301}\\", None, 1m 30s, 2, Some("r.xml"))"#);
        assert_eq!(BTreeMap::from([("b", "2"), ("a", "1")]).encode(), r#"{"a": "1", "b": "2"}"#);
        assert_eq!(vec![("a", Mark::Open), ("b", Mark::Deferred)].encode(), r#"[("a", Open), ("b", Deferred)]"#);
        assert_eq!(Fingerprint::of_text("abc").as_str(), "ba7816bf8f01cfea414140de5dae2223");
    }
}
