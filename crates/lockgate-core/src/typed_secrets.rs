//! Secrets in what a person types, where they need no name and have any shape. This takes out more than is right for code
//! or for a program's output.

use crate::secrets;

/// A shorter run of letters and digits cannot be told from a name.
const SHORTEST: usize = 12;
const NAMES: &[&str] = &["password", "passwd", "passphrase", "pw", "secret", "token", "key"];
const GONE: &str = "[redacted credential]";

/// `prompt` without what [`secrets::redact`] takes out, any word that looks random, and a password given in a sentence.
pub fn redact(prompt: &str) -> String {
    let (mut kept, mut before) = (String::new(), [String::new(), String::new()]);
    for piece in secrets::redact(prompt).split_inclusive(char::is_whitespace) {
        let word = piece.trim_matches(|c: char| c.is_whitespace() || ".,;:\"'`()".contains(c));
        match !word.is_empty() && (is_random(word) || is_given(word, piece, &before)) {
            true => kept += &piece.replacen(word, GONE, 1),
            false => kept += piece,
        }
        if !word.is_empty() {
            before = [std::mem::take(&mut before[1]), piece.trim().to_lowercase()];
        }
    }
    kept
}

/// In a name or a path, capitals, small letters and digits come in runs. In a key they do not.
fn is_random(word: &str) -> bool {
    let has_no_runs = |part: &str| {
        let signs: Vec<u8> = part.bytes().filter(u8::is_ascii_alphanumeric).collect();
        let is_a_break = |pair: &&[u8]| {
            pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
        };
        signs.len() >= SHORTEST
            && signs.windows(2).filter(is_a_break).count() * 4 >= signs.len()
            && letters_of_words(part) * 2 < signs.len()
    };
    // A key may be one part of an address, or have such signs in it.
    has_no_runs(word) || word.split(|c: char| !c.is_ascii_alphanumeric()).any(has_no_runs)
}

/// How many letters of `name` are in what may be words: `find` and `User` in `findUserById`.
fn letters_of_words(name: &str) -> usize {
    let mut pieces = vec![String::new()];
    for sign in name.chars() {
        pieces.extend((!sign.is_ascii_lowercase()).then(String::new));
        pieces.last_mut().into_iter().filter(|_| sign.is_ascii_alphabetic()).for_each(|piece| piece.push(sign));
    }
    let can_be_said = |piece: &&String| piece.len() >= 3 && piece.contains(|c| "aeiouyAEIOU".contains(c));
    pieces.iter().filter(can_be_said).map(String::len).sum()
}

/// Whether `word` is the value in "the password is hunter2" or "password: tiger". In "the password is wrong" it is none.
fn is_given(word: &str, piece: &str, [second_last, last]: &[String; 2]) -> bool {
    let is_unusual = word.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*+".contains(c)) && word.len() >= 4;
    let follows_a_name = |name: &str| NAMES.contains(&name.trim_end_matches([':', '=']));
    let name = if ["is", "was", "to", "="].contains(&last.trim_end_matches(':')) { second_last } else { last };
    let is_set_apart = name.starts_with("pass") && (last.ends_with(':') || piece.starts_with(['"', '\'', '`']));
    follows_a_name(name) && !word.starts_with("[redacted") && (is_unusual || is_set_apart)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_or_a_password_with_no_known_shape_is_taken_out() {
        for (before, secret, after) in [
            ("use ", "q8Zr3LmX0vTb7NcK2pWd", " for staging"),
            ("it is \"", "9f2c4e1ab07d48f6a3b5c9d1e2f70846", "\"."),
            ("open ", "https://hooks.example.org/incoming/services/T4kP9xQ2mB7vR1zL", ""),
            ("the password is ", "hunter2", ", so log in"),
            ("The password is: ", "tiger", ""),
            ("Password: ", "tiger", ""),
            ("set the password to '", "tiger", "'"),
            ("log in as ann, pw ", "s3cret!", ""),
        ] {
            assert_eq!(redact(&format!("{before}{secret}{after}")), format!("{before}{GONE}{after}"));
        }
    }

    #[test]
    fn nine_in_ten_random_keys_are_taken_out() {
        let (small, digits) = ("abcdefghijklmnopqrstuvwxyz", "0123456789");
        for signs in [format!("{small}{}{digits}", small.to_uppercase()), format!("abcdef{digits}")] {
            let sign = |seed: String| signs.as_bytes()[crate::text::hash(seed) as usize % signs.len()] as char;
            let key = |number: usize| (0..32).map(|at| sign(format!("{number} {at}"))).collect::<String>();
            let missed = (0..500).filter(|number| redact(&key(*number)) != GONE).count();
            assert!(missed < 50, "{missed} of {signs}");
        }
    }

    #[test]
    fn names_paths_and_talk_of_passwords_stay() {
        for prompt in [
            "the password is wrong, and the token expires",
            "You forgot getUserAccountBalanceById in src/components/UserList2.tsx:120",
            "test_utf8_decoding_v2 fails since 2027-01-04 in migrations/0123_alter_channel_kind.py",
            "Fix TestGetUserById, findUserById and test_sha256_v2_utf8, and pin to 18.2.0",
            "the key is missing\n\n  in Base64UrlEncoder, see a975ef6",
        ] {
            assert_eq!(redact(prompt), prompt);
        }
    }
}
