//! A Python environment for the copy, which reads the user's packages.
//!
//! A link to the user's environment would not do: an editable install in it names the user's code. So the copy has an
//! empty environment of its own, whose path goes first to the copy's code and then into the user's packages.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use lockgate_system::python::{PROGRAMS, editable_projects, package_folders};

use super::{Folder, Kind, Node};
use crate::mirror::Mirror;

/// A larger program is a binary, which has no path in it to replace.
const SCRIPT_BYTES: u64 = 64 << 10;

pub fn shadow(from: &Path, mirror: &Mirror) -> io::Result<Folder> {
    // Behind a link, the environment's scripts name its real folder.
    let real = dunce::canonicalize(from)?;
    let moved = |text: &str| mirror.redirect(&text.replace(&*real.to_string_lossy(), &from.to_string_lossy()));
    let mut venv = Folder::default();
    venv.entries.insert("pyvenv.cfg".into(), Node::text(fs::read(from.join("pyvenv.cfg"))?));
    for entry in fs::read_dir(from.join(PROGRAMS)).into_iter().flatten() {
        let entry = entry?;
        let metadata = entry.metadata()?;
        let is_small = metadata.is_file() && metadata.len() < SCRIPT_BYTES;
        let program = if is_small && let Ok(script) = fs::read_to_string(entry.path()) {
            Node::Text { content: moved(&script).as_bytes().into(), is_program: true }
        } else if metadata.is_file() && entry.file_name().to_string_lossy().starts_with("python") {
            Node::file(entry.path(), &metadata, Kind::Package)
        } else if metadata.is_dir() {
            continue;
        } else {
            Node::Link(dunce::canonicalize(entry.path()).unwrap_or(entry.path()))
        };
        venv.folder_at(Path::new(PROGRAMS)).entries.insert(entry.file_name(), program);
    }
    for packages in package_folders(from) {
        let mut lines: Vec<String> = editable_folders(&packages).iter().map(|line| mirror.redirect(line)).collect();
        lines.retain(|line| Path::new(line).starts_with(&mirror.top));
        lines.push(format!("import site; site.addsitedir({})\n", serde_json::json!(packages.to_string_lossy())));
        let own = packages.strip_prefix(from).unwrap_or(Path::new(""));
        venv.set(&own.join("lockgate.pth"), Some(Node::text(lines.join("\n"))));
    }
    Ok(venv)
}

/// Where the environment's packages are: in it, and wherever an editable one was installed from.
pub fn package_places(venv: &Path) -> Vec<PathBuf> {
    let folders = package_folders(venv);
    let mut places = folders.clone();
    for packages in folders {
        places.extend(editable_folders(&packages).iter().map(PathBuf::from).filter(|place| place.is_absolute()));
        places.extend(editable_projects(&packages));
    }
    places
}

/// The lines of the `.pth` files in `packages`.
fn editable_folders(packages: &Path) -> Vec<String> {
    let files = fs::read_dir(packages).into_iter().flatten().flatten().map(|entry| entry.path());
    let texts = files.filter(|file| file.extension().is_some_and(|it| it == "pth")).flat_map(fs::read_to_string);
    texts.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
}
