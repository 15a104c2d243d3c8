//! The packages of Yarn's Plug'n'Play, which are archives in a cache outside the project.
//!
//! `.pnp.cjs` names each by a relative path, and does not know one that it reaches through a link. So they are copied.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// Where Yarn lists the packages.
const MAPS: &[&str] = &[".pnp.cjs", ".pnp.data.json"];

/// The archives outside the worktree at `root` that the Yarn projects among `files` use.
pub fn archives(root: &Path, files: &[String]) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    for lock in files.iter().filter(|file| Path::new(file).ends_with("yarn.lock")) {
        let project = root.join(lock).with_file_name("");
        for map in MAPS.iter().flat_map(|name| fs::read_to_string(project.join(name))) {
            let places = map.split("\"packageLocation\": \"").skip(1).filter_map(|rest| rest.split('"').next());
            let archives = places.filter(|it| it.starts_with("../")).filter_map(|it| Some(it.split_once(".zip/")?.0));
            found.extend(archives.map(|archive| resolve(&project, &format!("{archive}.zip"))));
        }
    }
    found.retain(|archive| !archive.starts_with(root));
    found
}

fn resolve(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in Path::new(relative).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            name => path.push(name),
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_archives_outside_the_project_are_found() {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("shop");
        let places = ["./", "../../cache/a.zip/node_modules/a/", "../.yarn/cache/b.zip/node_modules/b/"];
        fs::create_dir_all(root.join("web")).unwrap();
        fs::write(root.join("web/.pnp.cjs"), places.map(|it| format!("\"packageLocation\": \"{it}\",\\\n")).concat())
            .unwrap();
        assert_eq!(archives(&root, &["web/yarn.lock".into()]), [home.path().join("cache/a.zip")].into());
    }
}
