//! The host drops the context of a `/clear` and of a `/compress`, so their briefing waits in a file for the next prompt.

use std::fs;
use std::path::PathBuf;

use lockgate_core::text;
use lockgate_system::env;
use serde_json::Value;

use lockgate_system::files;

/// One that cannot be kept is lost, and the next hold still says what to do.
pub fn keep(event: &Value, briefing: &str) {
    _ = file(event).map(|path| files::replace(&path, briefing));
}

pub fn take(event: &Value) -> Option<String> {
    let path = file(event)?;
    fs::read_to_string(&path).ok().filter(|_| fs::remove_file(&path).is_ok())
}

fn file(event: &Value) -> Option<PathBuf> {
    Some(env::data_folder().ok()?.join("gemini-briefings").join(text::digest(event["session_id"].as_str()?)))
}
