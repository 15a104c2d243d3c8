//! A Python environment for the copy, which reads the user's packages and cannot change them.
//!
//! One link to the user's environment would not do: `uv run` or `pip install -e .` would point it at the copy. So the
//! copy has an empty environment of its own, whose path goes on into the user's. Installers change only their own.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::environment::redirect;
use super::{link, make_folder, remove};

/// A larger program is a binary, which has no path in it to replace.
const SCRIPT_BYTES: u64 = 64 << 10;

pub fn shadow(from: &Path, to: &Path, original: &Path, root: &Path) -> io::Result<()> {
    remove(to)?;
    make_folder(to)?;
    fs::copy(from.join("pyvenv.cfg"), to.join("pyvenv.cfg"))?;
    let moved = |text: &str| redirect(&redirect(text, from, to), original, root);
    for programs in ["bin", "Scripts"].into_iter().filter(|name| from.join(name).is_dir()) {
        make_folder(&to.join(programs))?;
        for entry in fs::read_dir(from.join(programs))? {
            let entry = entry?;
            let (metadata, program) = (entry.metadata()?, to.join(programs).join(entry.file_name()));
            let script =
                (metadata.is_file() && metadata.len() < SCRIPT_BYTES).then(|| fs::read_to_string(entry.path()));
            if let Some(Ok(text)) = script {
                fs::write(&program, moved(&text))?;
                fs::set_permissions(&program, metadata.permissions())?;
            } else if metadata.is_file() && entry.file_name().to_string_lossy().starts_with("python") {
                fs::copy(entry.path(), &program)?;
            } else if !metadata.is_dir() {
                link(&dunce::canonicalize(entry.path()).unwrap_or(entry.path()), &program)?;
            }
        }
    }
    for packages in package_folders(from) {
        let own = to.join(packages.strip_prefix(from).unwrap_or(Path::new("")));
        fs::create_dir_all(&own)?;
        // An editable install names the user's folder. The same folder of the copy goes before it.
        let mut lines: Vec<String> = editable_folders(&packages, original).iter().map(|line| moved(line)).collect();
        lines.push(format!("import site; site.addsitedir({})\n", serde_json::json!(packages.to_string_lossy())));
        fs::write(own.join("lockgate.pth"), lines.join("\n"))?;
    }
    Ok(())
}

fn package_folders(venv: &Path) -> Vec<PathBuf> {
    let versions = fs::read_dir(venv.join("lib")).into_iter().flatten().flatten().map(|entry| entry.path());
    versions.chain([venv.join("Lib")]).map(|folder| folder.join("site-packages")).filter(|it| it.is_dir()).collect()
}

fn editable_folders(packages: &Path, original: &Path) -> Vec<String> {
    let files = fs::read_dir(packages).into_iter().flatten().flatten().map(|entry| entry.path());
    let texts = files.filter(|file| file.extension().is_some_and(|it| it == "pth")).flat_map(fs::read_to_string);
    let lines = texts.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>());
    lines.filter(|line| Path::new(line).starts_with(original)).collect()
}
