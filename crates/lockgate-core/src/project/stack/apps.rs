//! The apps that `lockgate init` proposes, and the checks that only an application has.

use serde_json::Value;

use super::folder::has_word;
use super::{Check, Folder, Kind, beneath, in_folder, node, python};
use crate::config::App;
use crate::project::path;

/// A package with one of these serves requests.
const SERVERS: &[&str] = &["express", "fastify", "koa", "hono", "@nestjs/core", "@hapi/hapi", "react-scripts"];
/// The programs that serve a site while it is developed. Each takes `--port`.
const DEV_SERVERS: &[&str] = &["vite", "next", "nuxt", "nuxi", "astro", "react-router", "ng"];
const MANIFESTS: &[&str] = &["pyproject.toml", "requirements.txt", "setup.py", "Pipfile"];

/// The app in `folder`, with its commands as they are run from the root, and its checks.
pub fn find(folder: &Folder) -> (Option<App>, Vec<Check>) {
    let found = [of_python, of_node, of_rust, of_go].iter().find_map(|stack| stack(folder));
    let Some((mut app, checks)) = found else { return (None, Vec::new()) };
    if !folder.path.is_empty() {
        app.name = path::name(folder.path).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        app.paths = [beneath(folder.path)].into_iter().chain(node::outside(folder)).collect();
    }
    for command in [&mut app.start, &mut app.run, &mut app.prepare].into_iter().flatten() {
        *command = in_folder(folder.path, command);
    }
    (Some(app), checks)
}

fn server(start: String) -> App {
    App { start: Some(start), ..App::named("web") }
}

fn program(run: String) -> App {
    App { run: Some(run), ..App::named("cli") }
}

fn of_node(folder: &Folder) -> Option<(App, Vec<Check>)> {
    let package = node::manifest(folder).filter(|_| !node::is_workspace(folder))?;
    let (manager, script) = (node::manager(folder), |name: &str| package["scripts"][name].as_str());
    let needs = |name: &&str| ["dependencies", "devDependencies"].iter().any(|key| !package[key][name].is_null());
    let is_a_dev_server = |body: &str| {
        // It may be behind a program that sets its variables, such as dotenv, which passes `--port` on.
        let server = body.rsplit(['&', '|', ';']).next().unwrap_or(body).split(' ').find(|it| DEV_SERVERS.contains(it));
        // A library may use Vite too, and has no page.
        let has_pages = server != Some("vite") || folder.has("index.html") || needs(&"@sveltejs/kit");
        server.is_some() && has_pages && !body.contains("build") && !body.ends_with(['"', '\''])
    };
    let starts_a_server = |body: &str| {
        let mut files = body.split_whitespace().filter_map(|word| folder.read(word.trim_start_matches("./")));
        SERVERS.iter().any(needs) || files.any(|text| text.contains(".listen("))
    };
    let first = |names: [&'static str; 2], is_it: &dyn Fn(&str) -> bool| {
        names.into_iter().find(|it| script(it).is_some_and(is_it))
    };
    let app = if let Some(name) = first(["dev", "start"], &is_a_dev_server) {
        server(format!("{manager} run {name} {}--port $PORT", if manager == "npm" { "-- " } else { "" }))
    } else if let Some(name) = first(["dev", "start"], &starts_a_server) {
        let builds = name == "start" && script("build").is_some() && !needs(&"react-scripts");
        App {
            prepare: builds.then(|| format!("{manager} run build")),
            ..server(format!("BROWSER=none {manager} run {name}"))
        }
    } else {
        let file = package["bin"].as_str().or_else(|| package["bin"].as_object()?.values().find_map(Value::as_str))?;
        let is_built = !folder.has(file.trim_start_matches("./"));
        let prepare = script("build").filter(|_| is_built).map(|_| format!("{manager} run build"));
        App { prepare, ..program(format!("node {}", super::quote(file))) }
    };
    let build = script("build").filter(|_| app.prepare.is_none() && app.start.is_some());
    Some((app, Vec::from_iter(build.map(|_| Check::new(Kind::Build, format!("{manager} run build"))))))
}

fn of_python(folder: &Folder) -> Option<(App, Vec<Check>)> {
    let (manager, python) = (python::manager(folder), python::interpreter(folder));
    let needs =
        |name: &str| MANIFESTS.iter().filter_map(|it| folder.read(it)).any(|text| has_word(&text.to_lowercase(), name));
    let migrations = |run: String| vec![Check::new(Kind::Migrations, run)];
    if folder.has("manage.py") && folder.mentions("manage.py", "django") {
        let manage = format!("{python} manage.py");
        let app = App {
            prepare: Some(format!("{manage} migrate -v 0")),
            ..server(format!("{manage} runserver --noreload $PORT"))
        };
        return Some((app, migrations(format!("{manage} makemigrations --check --dry-run"))));
    }
    let sources = || {
        folder
            .files()
            .filter(|it| it.ends_with(".py") && it.matches('/').count() < 3 && path::role(it) == path::Role::Code)
    };
    let module = |file: &str| {
        file.trim_start_matches("src/").trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")
    };
    // The module that makes the app at its top, and the name that it gives it.
    let making = |class: &str| {
        sources().find_map(|file| {
            let name = folder.read(file)?.lines().find_map(|line| {
                line.split_once(&format!(" = {class}(")).map(|it| it.0.to_owned()).filter(|name| !name.contains(' '))
            })?;
            Some((format!("{}:{name}", module(file)), if file.starts_with("src/") { "PYTHONPATH=src " } else { "" }))
        })
    };
    let alembic = folder.has("alembic.ini").then(|| format!("{manager}alembic"));
    let (app, migrator) = if needs("flask") {
        let is_found = folder.has_any(&["app.py", "wsgi.py", ".flaskenv"]);
        let factory = || sources().find(|file| folder.mentions(file, "def create_app(")).map(|file| (module(file), ""));
        let named = if is_found { None } else { Some(making("Flask").or_else(factory)?) };
        let flask =
            named.map_or(format!("{python} -m flask"), |(name, path)| format!("{path}{python} -m flask --app {name}"));
        let migrator = folder.has("migrations/env.py").then(|| (format!("{flask} db"), "upgrade"));
        (server(format!("{flask} run --port $PORT")), migrator.or(alembic.map(|it| (it, "upgrade head"))))
    } else if let Some((name, path)) = needs("fastapi").then(|| making("FastAPI")).flatten() {
        let app = server(format!("{path}{python} -m uvicorn {name} --port $PORT"));
        let is_moved = sources().any(|file| folder.mentions(file, "openapi_url"));
        (
            App { pages: vec![if is_moved { "/docs" } else { "/openapi.json" }.into()], ..app },
            alembic.map(|it| (it, "upgrade head")),
        )
    } else {
        let is_a_project = folder.path.is_empty() || folder.has_any(MANIFESTS);
        let main = sources().find(|file| is_a_project && module(file).split('.').skip(1).eq(["__main__"]));
        let of_a_package = main.map(|file| {
            format!(
                "{}{python} -m {}",
                if file.starts_with("src/") { "PYTHONPATH=src " } else { "" },
                module(path::folder(file))
            )
        });
        let script = || {
            let manifest: toml::Table = folder.read("pyproject.toml")?.parse().ok()?;
            let (module, function) =
                manifest.get("project")?.get("scripts")?.as_table()?.values().next()?.as_str()?.split_once(':')?;
            let is_plain = [module, function].concat().chars().all(|c| c.is_alphanumeric() || "._".contains(c));
            is_plain
                .then(|| format!("PYTHONPATH=src {python} -c 'import sys, {module} as it; sys.exit(it.{function}())'"))
        };
        (program(of_a_package.or_else(script)?), None)
    };
    let checks = migrator.as_ref().map(|(it, upgrade)| migrations(format!("{it} {upgrade} && {it} check")));
    Some((App { prepare: migrator.map(|(it, upgrade)| format!("{it} {upgrade}")), ..app }, checks.unwrap_or_default()))
}

/// A build is apart from the start, since a first one may take minutes.
fn compiled(main: &str, build: &str, run: &str) -> (App, Vec<Check>) {
    let app = if main.contains("\"PORT\"") { server(run.trim_end_matches(" --").into()) } else { program(run.into()) };
    (App { prepare: Some(build.into()), timeout: jiff::SignedDuration::from_mins(10), ..app }, Vec::new())
}

fn of_rust(folder: &Folder) -> Option<(App, Vec<Check>)> {
    let main = folder.read("src/main.rs").filter(|_| folder.has("Cargo.toml"))?;
    Some(compiled(&main, "cargo build -q", "cargo run -q --"))
}

fn of_go(folder: &Folder) -> Option<(App, Vec<Check>)> {
    let is_near = |file: &&str| file.ends_with(".go") && (!file.contains('/') || file.starts_with("cmd/"));
    let mut files = folder.files().filter(|_| folder.has("go.mod")).filter(is_near);
    let (file, main) =
        files.find_map(|file| Some((file, folder.read(file).filter(|it| it.contains("\nfunc main()"))?)))?;
    let build = format!("go build -o \"$TMPDIR/app\" {}", super::quote(&format!("./{}", path::folder(file))));
    Some(compiled(&main, &build, "\"$TMPDIR/app\""))
}

#[cfg(test)]
mod tests {
    use crate::project::stack::detect;

    #[test]
    fn each_kind_of_app_is_found() {
        let (fastapi, main) = ("app = FastAPI()\n", "package main\nfunc main() {}");
        let cases: [(&[(&str, &str)], &str); 13] = [
            (&[("package.json", r#"{"scripts": {"dev": "vite"}}"#), ("index.html", "")], "npm run dev -- --port $PORT"),
            (&[("package.json", r#"{"scripts": {"dev": "vite"}}"#)], ""),
            (
                &[("web/package.json", r#"{"scripts": {"dev": "next dev"}}"#), ("pnpm-lock.yaml", "")],
                "cd web && pnpm run dev --port $PORT",
            ),
            (
                &[("package.json", r#"{"scripts": {"start": "node a.js"}}"#), ("a.js", "s.listen(p)")],
                "BROWSER=none npm run start",
            ),
            (
                &[("package.json", r#"{"scripts": {"dev": "dotenv -e ../.env -- next dev"}}"#)],
                "npm run dev -- --port $PORT",
            ),
            (&[("package.json", r#"{"scripts": {"dev": "concurrently 'tsc -w' 'npx next dev'"}}"#)], ""),
            (&[("package.json", r#"{"bin": {"shop": "cli.js"}}"#), ("cli.js", "")], "node cli.js"),
            (&[("manage.py", "django")], "python3 manage.py runserver --noreload $PORT"),
            (
                &[("requirements.txt", "Flask"), ("shop/__init__.py", "def create_app():")],
                "python3 -m flask --app shop run --port $PORT",
            ),
            (
                &[("pyproject.toml", "fastapi"), ("shop/main.py", fastapi)],
                "python3 -m uvicorn shop.main:app --port $PORT",
            ),
            (&[("src/shop/__main__.py", "")], "PYTHONPATH=src python3 -m shop"),
            (&[("Cargo.toml", ""), ("src/main.rs", "")], "cargo run -q --"),
            (&[("go.mod", ""), ("cmd/shop/main.go", main)], "\"$TMPDIR/app\""),
        ];
        for (files, expected) in cases {
            let paths: Vec<String> = files.iter().map(|(path, _)| path.to_string()).collect();
            let found = detect(&paths, &|path| files.iter().find(|it| it.0 == path).map(|it| it.1.to_owned()));
            assert_eq!(found.apps.iter().map(|app| app.command()).collect::<String>(), expected, "{paths:?}");
        }
    }
}
