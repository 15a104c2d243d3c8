//! New files to which no file of the product leads.

use std::collections::HashSet;

use lockgate_core::project::imports::{self, Graph, Mention};
use lockgate_core::project::path::{self, Role};
use lockgate_core::text;
use lockgate_syntax::Language;

use super::{is_an_entry, is_aside, nearest};
use crate::Project;
use crate::change::named;
use crate::file::File;
use crate::lines::Lines;
use crate::report::{Place, Report, What};

/// Gives the paths that nothing reaches.
pub fn check<'a>(
    all: &'a [File<'a>],
    written: &[(&'a File<'a>, Lines<'a>)],
    is_judged: &dyn Fn(&File) -> bool,
    project: &dyn Project,
    report: &mut Report,
) -> Vec<&'a str> {
    let is_written_anew = |(file, new): &&(&File, Lines)| {
        let was_moved = all.iter().any(|it| !it.after.exists && path::stem(it.path) == path::stem(file.path));
        !file.before.exists && !was_moved && 2 * new.len() > file.difference().new.len()
    };
    let new = written.iter().filter(is_written_anew).map(|(file, _)| *file);
    let mut loose: Vec<&str> = new.filter(|file| waits_to_be_imported(file)).map(|file| file.path).collect();
    // An `index.ts` that only hands names on is as loose as they are.
    loose.extend(all.iter().filter(|it| !it.before.exists && is_a_barrel(it)).map(|it| it.path));
    if loose.is_empty() {
        return loose;
    }
    let file = |path: &str| all.iter().find(|file| file.path == path);
    let paths: Vec<String> = all.iter().filter(|it| it.after.exists).map(|it| it.path.to_owned()).collect();
    let mentioned = |path: &str| file(path).map(|it| imports::mentions(path, it.after.text)).unwrap_or_default();
    let of_the_change = Graph::new(&paths, &mentioned);
    // Each step costs more than the last. A file that one clears also clears those that it uses.
    keep_unreached(&mut loose, &of_the_change);
    loose.retain(|path| {
        file(path).is_some_and(is_judged) && !is_an_entry(path, project) && !has_an_alias(path, all, project)
    });
    keep_unreached(&mut loose, &of_the_change);
    if loose.is_empty() {
        return loose;
    }
    let Some(graph) = project.graph() else { return Vec::new() };
    loose.retain(|path| {
        !is_loaded_like_its_kin(path, &graph, all, project) && !is_named_in_a_setting(path, all, project)
    });
    keep_unreached(&mut loose, &graph);

    let is_reported = |path: &str| loose.contains(&path) && file(path).is_some_and(|it| !is_a_barrel(it));
    for path in loose.iter().filter(|path| is_reported(path)) {
        // Connecting the file that uses it connects this one too.
        let is_above = |other: &str| other != *path && is_reported(other);
        let below = graph.reached_from([*path]);
        if !graph.leading_to([*path]).into_keys().any(|other| is_above(other) && !below.contains_key(other)) {
            let has_a_test = graph.users_of(path).any(path::is_test);
            report.add(Place::file(path), What::UnwiredFile { has_a_test }, "");
        }
    }
    loose
}

/// Whether it has functions for others to call. A script runs by itself, and a file of types or constants runs never.
fn waits_to_be_imported(file: &File) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| file.after.text.contains(word));
    match path::extension(file.path) {
        "vue" | "svelte" => true,
        "py" => {
            has(&["def "])
                && !has(&["__main__"])
                && !file.after.text.starts_with("#!")
                && !file.after.text.lines().any(is_a_call)
        }
        "go" | "rs" => false,
        _ => {
            let has_a_function =
                || file.after.parsed().is_some_and(|it| !it.units.is_empty()) || has(&[") => {", ") => ("]);
            has(&["export ", "module.exports", "exports."]) && has_a_function()
        }
    }
}

/// Whether a line of Python does something as its file is loaded.
fn is_a_call(line: &str) -> bool {
    let name = line.split('(').next().unwrap_or_default();
    line.starts_with("for ")
        || line.starts_with("with ")
        || (line.contains('(') && name.chars().all(text::is_of_a_word))
}

/// Whether the product imports something of this name from a package. The graph does not know every alias for a folder.
fn has_an_alias(path: &str, changed: &[File], project: &dyn Project) -> bool {
    let names_it = |mention: &Mention| {
        let Mention::Import(name) = mention else { return false };
        let is_installed = || nearest(path, "package.json", project).is_some_and(|(_, text)| text.contains(name));
        let is_known = name.starts_with(['.', '~']) || name.starts_with("@/");
        !is_known && name.ends_with(&format!("/{}", path::stem(path))) && !is_installed()
    };
    changed.iter().any(|it| !is_aside(it.path) && imports::mentions(it.path, it.after.text).iter().any(names_it))
}

fn is_a_barrel(file: &File) -> bool {
    path::stem(file.path) == "index" && file.language.is_some() && !waits_to_be_imported(file)
}

fn keep_unreached(loose: &mut Vec<&str>, graph: &Graph) {
    let suspects: HashSet<&str> = loose.iter().copied().collect();
    let is_wired = |path: &&str| {
        let mut pending = vec![*path];
        let mut seen = HashSet::from([*path]);
        while let Some(next) = pending.pop() {
            for user in graph.users_of(next).filter(|user| !is_aside(user) && seen.insert(*user)) {
                if !suspects.contains(user) {
                    return true;
                }
                pending.push(user);
            }
        }
        false
    };
    loose.retain(|path| !is_wired(path));
}

/// Whether nothing imports most of the old files beside it, or of those that have its name. Then something loads them.
fn is_loaded_like_its_kin(path: &str, graph: &Graph, changed: &[File], project: &dyn Project) -> bool {
    // A script that offers nothing is run, and not loaded.
    let offers_something = |path: &str| {
        Language::of(path) != Some(Language::JavaScript)
            || project.text(path).is_some_and(|text| text.contains("export"))
    };
    let is_old = |other: &&String| changed.iter().all(|it| it.before.exists || it.path != *other);
    let are_loaded = |is_kin: &dyn Fn(&str) -> bool| {
        let kin = graph.files().iter().filter(|it| is_kin(it) && path::role(it) == Role::Code && !is_aside(it));
        let kin: Vec<&String> = kin.filter(|it| path::stem(it) != "__init__").filter(is_old).collect();
        2 * kin.iter().filter(|it| graph.users_of(it).all(is_aside) && offers_something(it)).count() > kin.len()
    };
    are_loaded(&|other| path::folder(other) == path::folder(path))
        || are_loaded(&|other| path::name(other) == path::name(path))
}

/// Whether a command or a setting, such as one in a `Dockerfile`, names it as a file or as a module.
fn is_named_in_a_setting(path: &str, changed: &[File], project: &dyn Project) -> bool {
    let module = format!("{}.{}", path::name(path::folder(path)), path::without_extension(path));
    let names = [path::name(path), &module, &module.replacen('.', "/", 1)];
    let is_a_setting = |path: &str| path::role(path) != Role::Code && !is_aside(path);
    changed.iter().any(|it| is_a_setting(it.path) && names.iter().any(|name| named(&[it.after.text], name)))
        || project.files_with(&names).is_none_or(|found| found.iter().any(|(path, _)| is_a_setting(path)))
}
