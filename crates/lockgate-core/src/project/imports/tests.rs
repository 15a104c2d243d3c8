use super::*;

/// The files that the first of `files` uses.
fn used(files: &[(&str, &str)]) -> String {
    let paths: Vec<String> = files.iter().map(|(path, _)| path.to_string()).collect();
    let text = |path: &str| files.iter().find(|it| it.0 == path).unwrap().1;
    let graph = Graph::new(&paths, &|path| mentions(path, text(path)));
    let steps = graph.reached_from([files[0].0]);
    paths.iter().filter(|path| steps.get(path.as_str()) == Some(&1)).cloned().collect::<Vec<_>>().join(" ")
}

fn uses(from: &str, text: &str, others: &str) -> String {
    used(&[vec![(from, text)], others.split(' ').map(|path| (path, "")).collect()].concat())
}

#[test]
fn scripts_are_found_by_path_alias_and_pattern() {
    let others =
        "web/src/lib/api.ts web/src/cart/index.tsx web/src/pages/a.vue admin/src/lib/api.ts web/src/lib/react.ts";
    for (text, expected) in [
        ("import { a } from './lib/api.js';", "web/src/lib/api.ts"),
        ("import {\n  a,\n} from \"@/lib/api\"\r\nimport React from 'react'", "web/src/lib/api.ts"),
        ("export * from '$lib/api'", "web/src/lib/api.ts"),
        ("lazy(() =>\n  import(\n    './cart'\n  ))", "web/src/cart/index.tsx"),
        ("const page = await import(`./pages/${name}.vue`)", "web/src/pages/a.vue"),
        ("import.meta.glob('./pages/*.vue')", "web/src/pages/a.vue"),
        ("// import './cart'", ""),
    ] {
        assert_eq!(uses("web/src/main.ts", text, others), expected, "{text}");
    }
}

#[test]
fn a_package_of_the_workspace_is_found_by_its_name() {
    let money = [("packages/money/package.json", r#"{"name": "@shop/money"}"#), ("packages/money/src/index.ts", "")];
    assert_eq!(used(&[&[("apps/web/a.ts", "import '@shop/money'")], &money[..]].concat()), money[1].0);
    let go =
        [("cmd/a.go", "import (\n\t\"a.org/shop/money\"\n)"), ("go.mod", "module a.org/shop\n"), ("money/b.go", "")];
    assert_eq!(used(&go), "money/b.go");
}

#[test]
fn python_is_found_by_import_and_by_string() {
    let others =
        "src/shop/__init__.py src/shop/json.py src/shop/cart/__init__.py src/shop/cart/urls.py templates/cart/a.html";
    for (text, expected) in [
        ("import json", ""),
        ("from shop import (\n    json,  # ours\n)", "src/shop/__init__.py src/shop/json.py"),
        ("from ..json import dump", "src/shop/__init__.py src/shop/json.py"),
        ("from . import urls as u", "src/shop/cart/__init__.py src/shop/cart/urls.py"),
        ("include('shop.cart.urls')", "src/shop/__init__.py src/shop/cart/__init__.py src/shop/cart/urls.py"),
        ("render(request, \"cart/a.html\")", "templates/cart/a.html"),
    ] {
        assert_eq!(uses("src/shop/cart/views.py", text, others), expected, "{text}");
    }
    assert_eq!(uses("templates/b.html", "<a href=\"{% static 'a.css' %}\">", "static/a.css"), "static/a.css");
}

#[test]
fn steps_are_counted_through_a_cycle() {
    let files = ["a.py", "b.py", "c.py"].map(String::from);
    let next = |path: &str| vec![Mention::Module(if path == "b.py" { "c" } else { "b" }.into())];
    assert_eq!(Graph::new(&files, &next).leading_to(["c.py"]), [("a.py", 2), ("b.py", 1), ("c.py", 0)].into());
}
