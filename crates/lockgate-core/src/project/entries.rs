//! Where an application begins: the files that a framework loads by their place or name, with no import.

use super::path;

/// Frameworks that make a route of each file in some folders, as `package.json` names them.
#[rustfmt::skip]
const FILE_ROUTERS: &[&str] = &[
    "\"astro\"", "\"gatsby\"", "\"expo-router\"", "\"@remix-run/", "\"@react-router/", "\"@tanstack/router-", "\"@solidjs/start\"",
    "\"@builder.io/qwik-city\"", "\"vite-plugin-pages\"", "\"unplugin-vue-router\"", "\"@fastify/autoload\"", "\"@sveltech/routify\"",
];
const ROUTED_FOLDERS: &[&str] = &["app", "pages", "plugins", "routes", "layouts"];
/// With these, a file is used by its name alone, from anywhere.
const AUTO_IMPORTS: &[&str] = &["\"nuxt", "\"unplugin-auto-import\"", "\"unplugin-vue-components\"", "\"ember-"];
/// The names that mean something in Next.js's `app` folder, or beside it.
#[rustfmt::skip]
const OF_NEXT: &[&str] = &[
    "page", "layout", "route", "loading", "error", "global-error", "not-found", "global-not-found", "template", "default",
    "forbidden", "unauthorized", "middleware", "proxy", "instrumentation", "instrumentation-client", "mdx-components",
    "sitemap", "robots", "manifest", "icon", "apple-icon", "opengraph-image", "twitter-image", "request",
];
#[rustfmt::skip]
const PYTHON_NAMES: &[&str] = &[
    "__init__", "__main__", "admin", "apps", "asgi", "celery", "fabfile", "gunicorn", "locustfile", "main", "models", "settings", "tasks", "wagtail_hooks", "wsgi",
];
const PYTHON_FOLDERS: &[&str] = &["commands", "settings", "templatetags"];
/// A host or a browser loads what is in these.
const SERVED_FOLDERS: &[&str] = &["convex", "functions", "netlify", "public", "static", "supabase", "seeders", "seeds"];

/// Whether something outside the project's own code loads the file at `path`. `package` is the text of the nearest
/// `package.json` above it.
pub fn is_an_entry(path: &str, package: &str) -> bool {
    let stem = path::stem(path);
    let is_under = |folders: &[&str]| path::folders(path).any(|folder| folders.contains(&folder));
    if path::extension(path) == "py" {
        return PYTHON_NAMES.contains(&stem) || is_under(PYTHON_FOLDERS);
    }
    let uses = |names: &[&str]| names.iter().any(|name| package.contains(name));
    let is_of_sveltekit = stem.starts_with('+') || ["hooks", "service-worker"].contains(&stem) || is_under(&["params"]);
    is_under(SERVED_FOLDERS)
        || path.starts_with("api/")
        || stem.ends_with("_controller")
        || uses(AUTO_IMPORTS)
        || (uses(&["\"next\""]) && (OF_NEXT.contains(&stem) || is_under(&["pages"])))
        || (uses(&["\"@sveltejs/kit\""]) && is_of_sveltekit)
        || (uses(FILE_ROUTERS) && (is_under(ROUTED_FOLDERS) || ["middleware", "root", "entry"].contains(&stem)))
}

/// Whether the `package.json` with this text is that of something which is run, and which nobody imports.
pub fn is_an_application(package: &str) -> bool {
    let Ok(json) = serde_json::from_str::<serde_json::Value>(package.trim_start_matches('\u{feff}')) else {
        return false;
    };
    let has = |keys: &[&str]| keys.iter().any(|key| json.get(key).is_some());
    let is_started = json["scripts"].get("start").is_some();
    // With no `main`, a package that is published is its `index.js`.
    let is_run = is_started || (!has(&["main"]) && (json["private"] == true || json["scripts"].get("dev").is_some()));
    is_run && !has(&["exports", "module", "types", "typings", "files", "peerDependencies", "workspaces"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_of_routes_is_an_entry_only_under_a_file_router() {
        let [next, kit, vite] = ["next", "@sveltejs/kit", "vite"].map(|name| format!("{{\"{name}\": \"1\"}}"));
        for (path, package, expected) in [
            ("src/app/orders/page.tsx", &next, true),
            ("src/app/orders/table.tsx", &next, false),
            ("pages/orders.tsx", &next, true),
            ("src/routes/orders/+page.server.ts", &kit, true),
            ("src/routes/orders/Table.svelte", &kit, false),
            ("src/app/routes/orders.tsx", &vite, false),
            ("src/pages/orders.tsx", &vite, false),
            ("shop/management/commands/mail.py", &vite, true),
            ("shop/refunds.py", &vite, false),
        ] {
            assert_eq!(is_an_entry(path, package), expected, "{path}");
        }
    }

    #[test]
    fn a_package_that_others_import_is_no_application() {
        let apps = [r#"{"private": true}"#, r#"{"main": "a.js", "scripts": {"start": "node a.js"}}"#];
        let others = ["{}", "[", r#"{"main": "a.js", "private": true}"#, r#"{"private": true, "exports": {}}"#];
        assert!(apps.into_iter().all(is_an_application) && !others.into_iter().any(is_an_application));
    }
}
