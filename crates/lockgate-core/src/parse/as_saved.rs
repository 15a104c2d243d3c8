//! Writing an edited text back the way that its file was saved.

use std::collections::{HashMap, VecDeque};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use super::Problem;

/// The bytes for `edited`, an edit of what [`crate::text::decode`] made of `saved`. Each line that was there keeps its
/// bytes and its line end, whatever its encoding. A new line gets the file's first line end. Lines may also come from
/// `earlier`, another version of the file.
///
/// A line that was not UTF-8 and has been changed cannot be written without loss, and is the error.
pub fn encode(edited: &str, saved: &[u8], earlier: &[u8]) -> Result<Vec<u8>, Problem> {
    let [now, earlier] = [saved, earlier].map(as_utf8);
    let mut known: HashMap<String, VecDeque<_>> = HashMap::new();
    for (content, end) in lines(&now).chain(lines(&earlier)) {
        known.entry(String::from_utf8_lossy(content).into_owned()).or_default().push_back((content, end));
    }
    let usual_end = lines(&now).map(|(_, end)| end).find(|end| !end.is_empty()).unwrap_or(b"\n");
    let mut bytes = Vec::with_capacity(edited.len());
    for (number, line) in (1..).zip(edited.split_inclusive('\n')) {
        let text = line.trim_end_matches('\n');
        let (content, end) = match known.get_mut(text).and_then(VecDeque::pop_front) {
            Some(as_it_was) => as_it_was,
            None if text.contains('\u{fffd}') => {
                return Err(Problem::new(number, "this line is not UTF-8; save the file as UTF-8 and try again"));
            }
            None => (text.as_bytes(), usual_end),
        };
        bytes.extend(content);
        if line.ends_with('\n') {
            bytes.extend(if end.is_empty() { usual_end } else { end });
        }
    }
    Ok(encoded_like(saved, bytes))
}

/// `saved` with the lines replaced for which `edit` gives new bytes. It gets a line's number and its bytes, without the
/// line end, and as UTF-8 if the file is UTF-16.
pub fn edit_lines(saved: &[u8], mut edit: impl FnMut(usize, &[u8]) -> Option<Vec<u8>>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(saved.len());
    for (number, (content, end)) in (1..).zip(lines(&as_utf8(saved))) {
        bytes.extend(edit(number, content).as_deref().unwrap_or(content));
        bytes.extend(end);
    }
    encoded_like(saved, bytes)
}

/// The bytes of the line of this `number`, as [`edit_lines`] gives them.
pub fn line(saved: &[u8], number: usize) -> Option<Vec<u8>> {
    lines(&as_utf8(saved)).nth(number.checked_sub(1)?).map(|(content, _)| content.to_vec())
}

/// `bytes` with the byte order mark of `saved`, and in UTF-16 if that is its encoding.
fn encoded_like(saved: &[u8], mut bytes: Vec<u8>) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(saved).unwrap_or((UTF_8, 0));
    if encoding != UTF_8 {
        let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        bytes = String::from_utf8_lossy(&bytes).encode_utf16().flat_map(unit).collect();
    }
    [&saved[..mark], &bytes].concat()
}

/// `saved` without its byte order mark, and turned into UTF-8 if that mark is UTF-16's.
fn as_utf8(saved: &[u8]) -> Vec<u8> {
    match Encoding::for_bom(saved) {
        Some((encoding, _)) if encoding != UTF_8 => encoding.decode(saved).0.into_owned().into_bytes(),
        mark => saved[mark.map_or(0, |(_, length)| length)..].to_vec(),
    }
}

/// Each line, and its line end.
fn lines(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (content, after) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        let end;
        (end, rest) = after.split_at(if after.starts_with(b"\r\n") { 2 } else { after.len().min(1) });
        (!content.is_empty() || !end.is_empty()).then_some((content, end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text;

    #[test]
    fn lines_that_stay_keep_their_bytes() {
        for (saved, expected) in [
            (&b"a\r\nCaf\xe9\nb"[..], &b"new\r\nCaf\xe9\nb"[..]),
            (b"\xef\xbb\xbfa\rb\r", b"\xef\xbb\xbfnew\rb\r"),
            (b"\xff\xfea\0\r\0\n\0", b"\xff\xfen\0e\0w\0\r\0\n\0"),
            (b"\xfe\xff\0a", b"\xfe\xff\0n\0e\0w"),
        ] {
            assert_eq!(encode(&text::decode(saved), saved, b"").unwrap(), saved);
            assert_eq!(encode(&text::decode(saved).replacen('a', "new", 1), saved, b"").unwrap(), expected);
        }
        assert_eq!(encode("a\n\u{fffd}\n", b"a", b"\xe9\n").unwrap(), b"a\n\xe9\n");
    }

    #[test]
    fn a_change_that_would_lose_bytes_is_refused() {
        assert_eq!(encode("a\nCaf\u{fffd}s\n", b"a\nCaf\xe9\n", b"").unwrap_err().line, 2);
    }
}
