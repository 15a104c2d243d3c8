use lockgate_core::finding::Kind::Unwired;

use crate::examples::*;

const MAIN: &str = "import { Orders } from './orders';\nrender(<Orders />);\n";
const VITE: &[(&str, &str)] = &[
    ("package.json", r#"{"private": true}"#),
    ("index.html", "<script src='/src/main.tsx'></script>"),
    ("src/main.tsx", MAIN),
    ("src/orders.tsx", "export const Orders = () => <p />;\n"),
];
const PINNED: Sides = ("src/pinned.tsx", "", "export function Pinned() {\n  return <ul />;\n}\n");

#[test]
fn a_file_that_the_application_does_not_reach() {
    let test =
        ("src/pinned.test.tsx", "", "import { Pinned } from './pinned';\nit('is', () => expect(Pinned()).toBe(1));\n");
    let page = ("src/page.tsx", "", "import { Pinned } from '@/pinned';\nexport const Page = () => <Pinned />;\n");
    let barrel = ("src/all/index.ts", "", "export * from '../pinned';\n");
    let story =
        ("src/pinned.stories.tsx", "", "import { Pinned } from './pinned';\nexport const A = () => <Pinned />;\n");
    for beside in [test, page, barrel, story] {
        change_beside(VITE, Unwired, &[PINNED, beside], NUDGES);
    }
    let with = |line: &str| format!("{line}\n{MAIN}");
    for (line, expected) in [
        ("import { Pinned } from './pinned';\nrender(<Pinned />);", PASSES),
        ("lazy(() => import('./pinned').then((it) => it.Pinned));", PASSES),
        ("import * as all from './pinned';\nrender({ ...all });", PASSES),
        ("import { Pinned } from '@ui/pinned';\nrender(<Pinned />);", PASSES),
        ("import { Pinned as P } from './pinned';", PASSES),
        ("import {\n  Pinned,\n} from './pinned';\n// render(<Pinned />);", NUDGES),
    ] {
        change_beside(VITE, Unwired, &[PINNED, ("src/main.tsx", MAIN, &with(line))], expected);
    }
}

#[test]
fn what_something_else_loads_is_fine() {
    let page = |path| (path, "", "export default function Page() {\n  return <ul />;\n}\n");
    let next = [("package.json", r#"{"private": true, "dependencies": {"next": "15"}}"#)];
    change_beside(&next, Unwired, &[page("app/pins/page.tsx")], PASSES);
    change_beside(&next, Unwired, &[page("app/pins/table.tsx")], NUDGES);
    change_beside(&[("package.json", r#"{"main": "index.js"}"#)], Unwired, &[PINNED], PASSES);
    for old in [
        ("src/jobs/mail.ts", "export default () => 1;"),
        ("src/all.ts", "import.meta.glob('./jobs/*.tsx')"),
        ("Procfile", "worker: tsx src/jobs/pins.tsx"),
    ] {
        change_beside(&[VITE, &[old]].concat(), Unwired, &[page("src/jobs/pins.tsx")], PASSES);
    }
    change_beside(VITE, Unwired, &[("src/list.tsx", PINNED.2, ""), PINNED], PASSES);
}

#[test]
fn a_function_that_nothing_calls_or_registers() {
    let old = "def orders(request):\n    return 1\n";
    let urls = ("shop/urls.py", "urls = []\n", "urls = [path('pins', views.pins)]\n");
    for (head, beside, expected) in [
        ("", None, NUDGES),
        ("@login_required\n@require_POST\n", None, NUDGES),
        ("class PinList(LoginRequiredMixin, ListView):\n    pass\n\n\n@app.get('/')\n", None, NUDGES),
        ("SUM = (\n    2\n    * pins(1)\n)\n", None, PASSES),
        ("@bp.route('/pins')\n@login_required\n", None, PASSES),
        ("@receiver(post_save)\n", None, PASSES),
        ("", Some(urls), PASSES),
        ("", Some(("shop/a.html", "", "{{ pins }}")), PASSES),
    ] {
        let new = format!("{old}\n\n{head}def pins(request):\n    return 2\n");
        let files: Vec<Sides> = [("shop/views.py", old, new.as_str())].into_iter().chain(beside).collect();
        change_beside(&[("manage.py", "main()")], Unwired, &files, expected);
        change_beside(&[("setup.py", "setup()")], Unwired, &files, PASSES);
    }
    let express =
        [("package.json", r#"{"scripts": {"start": "node app"}}"#), ("app.js", "const api = require('./api');")];
    let api = "exports.getOrders = (req, res) => res.end();\n";
    change_beside(
        &express,
        Unwired,
        &[("api.js", api, &format!("{api}exports.getPins = async (req, res) => res.end();\n"))],
        NUDGES,
    );
    change_beside(&express, Unwired, &[("pins.js", "", "function pin() {}\nmodule.exports = { pin };\n")], NUDGES);
    let go =
        |package: &str| [format!("package {package}\n"), format!("package {package}\nfunc Pin() int {{ return 1 }}\n")];
    change_beside(&[], Unwired, &[("cmd/a.go", &go("main")[0], &go("main")[1])], NUDGES);
    change_beside(&[], Unwired, &[("pin/a.go", &go("pin")[0], &go("pin")[1])], PASSES);
    let rust = "fn main() {}\nfn pin() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn pins() { assert_eq!(pin(), 1) }\n}\n";
    change_beside(&[("Cargo.toml", "[package]")], Unwired, &[("src/main.rs", "fn main() {}\n", rust)], NUDGES);
}
