//! A small JSON file that changes with every tool call. Making a new file each time would be a tenth of the hook's cost,
//! so one that fits in a page is written over, with one call that a kill cannot cut short.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::{cannot, is_absent, replace_lightly};

const PAGE: usize = 4096;

/// Its bytes, which may end in spaces. A missing file has none.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = match File::open(path) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        opened => opened?,
    };
    file.lock_shared()?;
    let mut bytes = Vec::with_capacity(PAGE);
    file.take(u64::MAX).read_to_end(&mut bytes).map(|_| bytes)
}

/// Puts `new` in the place of `old`, which [`read`] gave. The caller keeps other writers out meanwhile.
pub fn write(path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    let length = old.len().max(new.len());
    if old.is_empty() || length > PAGE {
        return replace_lightly(path, new);
    }
    let mut padded = new.to_vec();
    padded.resize(length, b' ');
    let write_over = || {
        let mut file = File::options().write(true).open(path)?;
        file.lock()?;
        file.write_all(&padded)
    };
    write_over().with_context(|| cannot("write", path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_sees_one_whole_text_whatever_its_size_and_whenever_it_reads() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("note");
        let texts =
            [(b'a', 900), (b'b', 30), (b'c', PAGE), (b'd', PAGE + 1), (b'e', 10)].map(|(byte, n)| vec![byte; n]);
        assert_eq!(read(&path).unwrap(), b"");
        write(&path, b"", &texts[0]).unwrap();
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for text in texts.iter().cycle().take(500) {
                    write(&path, &read(&path).unwrap(), text).unwrap();
                    assert_eq!(read(&path).unwrap().trim_ascii_end(), text);
                }
            });
            while !writer.is_finished() {
                let seen = read(&path).unwrap();
                assert!(texts.iter().any(|text| text == seen.trim_ascii_end()));
            }
        });
    }
}
