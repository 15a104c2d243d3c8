//! The binary under test, which `.ci/platforms` may have built for another platform than the tests run on.

use std::env;
use std::path::PathBuf;

use serde_json::Value;

/// What `LOCKGATE_TEST_BINARY` names, which may be a script that starts an emulator, or else what cargo built.
pub fn binary() -> PathBuf {
    env::var_os("LOCKGATE_TEST_BINARY").map_or(super::BINARY.into(), PathBuf::from)
}

/// Whether it is a Windows program under Wine, where this machine's `/` is the drive `Z:`.
pub fn is_windows() -> bool {
    windows_sh().is_some()
}

/// Under Wine, the `sh` that runs the tests' stand-ins for other programs.
pub fn windows_sh() -> Option<String> {
    env::var("LOCKGATE_TEST_WINE").ok()
}

/// An absolute `path` of this machine, as the binary under test names it.
pub fn path(path: impl AsRef<std::path::Path>) -> String {
    let path = path.as_ref().to_str().unwrap();
    if is_windows() { format!("Z:{}", path.replace('/', "\\")) } else { path.into() }
}

/// Whether the shell `line` makes what the binary under test cannot see. Under Wine that is a link, a mode, a time that
/// was set back, or a name that is not UTF-8.
pub fn cannot_see(line: &str) -> bool {
    is_windows() && ["ln -s", "chmod ", "touch -t", r"\351"].iter().any(|part| line.contains(part))
}

/// `text` with each path under `folder` as it is from there, with `/` between its parts.
pub fn without_folder(text: &str, folder: &std::path::Path) -> String {
    let with_slashes = |text: &str| if is_windows() { text.replace('\\', "/") } else { text.into() };
    with_slashes(text).replace(&with_slashes(&path(folder)), "")
}

/// Respells the paths in a host's `event`, as a host on that platform sends them.
pub fn spell_paths(event: &mut Value) {
    for pointer in ["/cwd", "/transcript_path", "/tool_input/file_path"] {
        if let Some(Value::String(text)) = event.pointer_mut(pointer)
            && text.starts_with('/')
        {
            *text = path(&text);
        }
    }
}
