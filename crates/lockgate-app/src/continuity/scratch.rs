//! What `doctor` says of the scratch copy.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lockgate_core::continuity::health::Finding;
use lockgate_core::facts::Facts;
use lockgate_scratch::place;

use crate::world::{World, scratch};

pub fn findings(world: &World) -> Result<Vec<Finding>> {
    let mut findings = vec![confinement(world)?];
    for manifest in world.repo.files()?.iter().filter(|path| Path::new(path).ends_with("package.json")) {
        let packages = Path::new(manifest).with_file_name("node_modules");
        let links = stray_links(&world.repo.root.join(&packages));
        if !links.is_empty() {
            let links = lockgate_core::text::count(links.len(), "link");
            let message = format!("has {links} into a scratch copy of lockgate 0.2.0");
            let fix = "delete that folder, then install the packages again";
            findings.push(Finding::fail("scratch", &packages.to_string_lossy(), message, fix));
        }
    }
    Ok(findings)
}

fn confinement(world: &World) -> Result<Finding> {
    let warn = |message: String, fix: &str| Finding::warn("scratch", "confinement", message, fix);
    if !scratch::in_force(&world.policy()?.config.scratch).confine {
        let fix = format!("take `confine = false` out of [scratch], and `unconfined` out of {}", scratch::VARIABLE);
        return Ok(warn("off, so faulty code runs with all of your rights".into(), &fix));
    }
    Ok(match lockgate_scratch::why_unconfined(&std::env::current_exe()?) {
        None => Finding::ok("scratch", "confinement", "holds"),
        Some(why) => warn(
            format!("{why}, so nothing is proved and no failure is found to be old"),
            "use Linux 5.19 or macOS; or, to run faulty code with all of your rights, set `confine = false` under [scratch]",
        ),
    })
}

/// The links in the `node_modules` at `folder` that a package manager has pointed at a copy.
fn stray_links(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        match fs::read_link(entry.path()) {
            Ok(target) if place::is_in_a_copy_of_0_2(&target) => found.push(entry.path()),
            // Scopes, programs, and pnpm's store with a `node_modules` for each package.
            Err(_) if name.starts_with(['@', '.']) || name == "node_modules" || folder.ends_with(".pnpm") => {
                found.extend(stray_links(&entry.path()));
            }
            _ => {}
        }
    }
    found
}
