//! In an application, new code that nothing but tests can reach.
//!
//! What is new can be used only by what has changed, so the change alone clears nearly all of it. The project is asked
//! about the rest, since a framework, a pattern or a setting may load a file that nothing imports.

#[cfg(test)]
mod examples;
mod files;
mod names;

use lockgate_core::project::{entries, path};

use crate::Project;
use crate::file::File;
use crate::lines::Lines;
use crate::report::Report;

pub fn check<'a>(
    all: &'a [File<'a>],
    written: &[(&'a File<'a>, Lines<'a>)],
    project: &dyn Project,
    report: &mut Report,
) {
    let is_judged = |file: &File| file.is_product_code() && is_in_an_application(file.path, project);
    let loose = files::check(all, written, &is_judged, project, report);
    names::check(all, written, &loose, &is_judged, project, report);
}

/// Whether the running product can make no use of the file at `path`.
fn is_aside(path: &str) -> bool {
    path::is_test(path) || path::is_prose(path) || path.contains(".stories.") || lockgate_core::config::is_own(path)
}

/// The folder of the nearest file above `path` that is called `name`, and its text.
fn nearest<'p>(path: &'p str, name: &str, project: &dyn Project) -> Option<(&'p str, String)> {
    path::upwards(path::folder(path)).find_map(|folder| Some((folder, project.text(&path::join(folder, name))?)))
}

fn is_an_entry(path: &str, project: &dyn Project) -> bool {
    entries::is_an_entry(path, &nearest(path, "package.json", project).unwrap_or_default().1)
}

/// Whether no other project can import the file at `path`.
fn is_in_an_application(path: &str, project: &dyn Project) -> bool {
    let has = |folder: &str, name: &str| project.text(&path::join(folder, name));
    match path::extension(path) {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "vue" | "svelte" => {
            nearest(path, "package.json", project).is_some_and(|(_, text)| entries::is_an_application(&text))
        }
        "py" => path::upwards(path::folder(path)).any(|folder| {
            let makes_a_server = |text: String| ["= Flask(", "= FastAPI("].iter().any(|call| text.contains(call));
            let starts = ["main.py", "app.py", "server.py", "__init__.py"];
            ["manage.py", "wsgi.py", "asgi.py"].iter().any(|name| has(folder, name).is_some())
                || starts.iter().filter_map(|name| has(folder, name)).any(makes_a_server)
        }),
        "go" => {
            let is_a_program = project.text(path).is_some_and(|text| text.lines().any(|line| line == "package main"));
            is_a_program || path::folders(path).any(|folder| folder == "internal")
        }
        "rs" => nearest(path, "Cargo.toml", project).is_some_and(|(folder, text)| {
            has(folder, "src/main.rs").is_some() && has(folder, "src/lib.rs").is_none() && !text.contains("[lib]")
        }),
        _ => false,
    }
}
