use super::*;

fn read(path: &str, text: &str) -> Source {
    Source::read(path, text, path.contains("test")).unwrap().unwrap()
}

/// What is put into each function that is not exempt. Every result must still parse.
fn emptied(path: &str, text: &str) -> Vec<String> {
    let source = read(path, text);
    let mut found = Vec::new();
    for function in source.functions.iter().filter(|function| !function.is_exempt) {
        let mutants = function.mutants.iter().map(|mutant| &mutant.edit);
        for edit in function.emptied.iter().flatten().chain(mutants).chain([&function.breakage]) {
            read(path, &apply(text, std::slice::from_ref(edit)));
        }
        let marks = [Some(function), None].map(|function| super::Mark { function, number: 1, file: "/a \"b\"".into() });
        read(path, &source.marked(&marks[..1 + usize::from(source.can_mark_loading())]));
        found.extend(function.emptied.iter().map(|form| format!("{}: {}", function.name, form[0].text.trim())));
    }
    found
}

fn with_old_body(path: &str, old: &str, new: &str) -> String {
    let (old, new) = (read(path, old), read(path, new));
    let function = &new.functions[0];
    let was = old.functions.iter().find(|was| was.name == function.name).unwrap();
    read(path, &apply(&new.text, &new.with_old_body(function, &old, was)[0])).text
}

#[test]
fn python_functions_return_the_plainest_value_of_their_type() {
    let text = r#"
def label(order):
    """Says it."""
    if order: return f"{order}"
def total(order) -> int: return sum(order)
@cache
def big(n):
    def inner(): return "x"
    return n > 9
def rows():
    yield 1
class Cart:
    def __init__(self, lines):
        self.lines = lines
    @property
    def size(self): return self._size
    @abstractmethod
    def pay(self): return bank()
    def say(self): logger.info("x")
    def owner(self, order): return order.owner
def main(): run()
"#;
    let expected = [
        "label: return ''",
        "total: return 0;",
        "big: return False",
        "big: return True",
        "rows: return",
        "owner: return None;",
    ];
    assert_eq!(emptied("a.py", text), expected);
}

#[test]
fn script_functions_are_found_however_they_are_declared() {
    let text = "const cap = (n) => ({ n });\nexports.fee = function (n) { return n / 50 }\n\
        module.exports = { tax(n) { go(n) }, isBig: async n => check(n) };\n\
        class A extends B { constructor(x) { super(); open(x) } get x() { return this.#x } }\n\
        app.get('/pay', (request) => { pay(request) });";
    let expected = [
        "cap: (Boolean(1) ? ({}) : (({ n })))",
        "fee: if (Boolean(1)) return 0;",
        "tax: if (Boolean(1)) return undefined;",
        "isBig: (Boolean(1) ? false : (check(n)))",
        "isBig: (Boolean(1) ? true : (check(n)))",
        "constructor: ; if (Boolean(1)) return ;",
        "get /pay: if (Boolean(1)) return undefined;",
    ];
    assert_eq!(emptied("a.js", text), expected);
    let typed = "export async function names(a: A): Promise<string[]> { return load(a) }\nfunction f(a: 1): void;";
    assert_eq!(emptied("a.ts", typed), ["names: if (Boolean(1)) return [] as never;"]);
}

#[test]
fn compiled_functions_keep_their_bodies_out_of_reach() {
    let rust = "fn a(n: u8) -> io::Result<(u8, Option<u8>)> { go(n) }\n\
        impl A { fn n(&self) -> &u8 { &self.n } fn with(mut self, n: u8) -> Self { self.n += n; self } }\n\
        #[cfg(test)]\nmod tests { fn helper() { go() } }";
    let expected = ["a: if true { return Ok((Default::default(), None,)); }", "with: if true { return self; }"];
    assert_eq!(emptied("a.rs", rust), expected);
    let go = "package a\nfunc (c *Cart) Sum(n int) (a, b int, err error) { return add(n) }\n\
        func (c *Cart) N() int { return c.n }\nfunc Run() {\n\tstart()\n}\n";
    let expected = ["Sum: if true { return *new(int), *new(int), *new(error) };", "Run: if true { return  };"];
    assert_eq!(emptied("a.go", go), expected);
    let java = "class A { int n; int getN() { return n; } void setN(int n) { this.n = n; } \
        abstract int x(); List<A> all() { return load(); } }";
    assert_eq!(emptied("A.java", java), ["all: if (true) return new java.util.ArrayList<>();"]);
}

#[test]
fn comments_and_layout_are_no_change_but_indentation_is() {
    let tokens = |text: &str| read("a.py", text).functions[0].tokens.clone();
    let plain = tokens("def f(a):\n    if a:\n        g(a, 'x')\n    h()\n");
    assert_eq!(plain, tokens("def f(a):\r\n  'Doc.'\r\n  if a:  # why\r\n    g(\r\n a, \"x\",\r\n)\r\n  h()\r\n"));
    assert_ne!(plain, tokens("def f(a):\n    if a:\n        g(a, 'x')\n        h()\n"));
}

#[test]
fn an_old_body_brings_back_what_it_needs() {
    let old = "import os\nimport re\nWORD = re.compile('a')\ndef f(a):\n  x = _cut(a)\n  return x\ndef _cut(a):\n  return WORD.sub(a)\n";
    assert_eq!(
        with_old_body("a.py", old, "import os\ndef f(a, b=1):\n    return a[b:]\n"),
        "import os\nimport re\ndef f(a, b=1):\n    x = _cut(a)\n    return x\n\ndef _cut(a):\n  return WORD.sub(a)\n\n\
         WORD = re.compile('a')\n"
    );
    assert_eq!(with_old_body("a.js", "const f = (a) => a + 1;", "const f = (b) => b + 2;"), "const f = (a) => a + 1;");
    assert_eq!(
        with_old_body("a.go", "package a\nimport \"os\"\nfunc f() { os.Exit(1) }", "package a\nfunc f() { g() }"),
        "package a\nimport \"os\"\nfunc f() { if true { { os.Exit(1) }; return };  g() }"
    );
}

#[test]
fn mutants_leave_logging_and_messages_alone() {
    let text = "def f(a):\n    if a < 0:\n        raise E(a + 1)\n    if a > 9:\n        log.info(a - 1)\n    return 'x' + g(a * 2)\n";
    let mutants = read("a.py", text).functions.remove(0).mutants;
    let found: Vec<_> = mutants.iter().map(|it| (it.line, it.change.as_str(), it.is_guard)).collect();
    assert_eq!(
        found,
        [(2, "`a < 0` was made false", true), (2, "`<` became `>=`", false), (6, "`*` became `/`", false)]
    );
}

#[test]
fn tests_are_named_as_their_source_names_them() {
    let names = |path: &str, text: &str| read(path, text).tests.into_iter().map(|test| test.name).collect::<Vec<_>>();
    assert_eq!(names("test_a.py", "class T:\n    @mark\n    def test_a(self): pass\ndef helper(): pass"), ["test_a"]);
    assert_eq!(
        names("a.test.ts", "describe('a', () => { it('caps it', f); test.each([1])('n %i', f) })"),
        ["caps it", "n %i"]
    );
    assert_eq!(names("a_test.go", "package a\nfunc TestA(t *T) {}\nfunc TestMain(m *M) {}"), ["TestA"]);
    assert_eq!(names("test/A.java", "class A { @ParameterizedTest void caps() {} void helper() {} }"), ["caps"]);
    assert_eq!(names("a.rs", "fn test_link() {}\n#[tokio::test]\n// why\nasync fn caps() {}"), ["caps"]);
}

#[test]
fn tests_beside_the_product_can_be_swapped() {
    let old = read("a.rs", "fn a() { 1 }\n#[cfg(test)]\nmod t { #[test] fn old() {} }");
    let new = read("a.rs", "fn a() { 1 }\n#[cfg(test)]\nmod t { #[test] fn new() {} }\n#[test] fn more() {}");
    assert_eq!(old.product_tokens, new.product_tokens);
    assert_eq!(new.with_tests_of(Some(&old)), "fn a() { 1 }\n\n\n#[cfg(test)]\nmod t { #[test] fn old() {} }\n");
}

#[test]
fn syntax_that_the_grammar_lacks_costs_one_function_at_most() {
    let script = "export function fee(n: number) { return n / 50 }\n";
    for (path, odd, rest) in [
        ("a.tsx", "export function Terms() {\n  return <a href=\"/t?a=1&b=2\">Terms & Conditions</a>;\n}\n", script),
        ("a.tsx", "const Terms = () => <p>Q&A</p>;\n", script),
        ("a.ts", "function rows() { return sql<Row>`select 1` }\n", script),
        ("a.ts", "export type * from './types';\n", script),
        ("a.go", "package a\nfunc next(a int) *int { return new(a + 1) }\n", "func fee(n int) int { return n / 50 }\n"),
    ] {
        let source = read(path, &format!("{odd}{rest}"));
        assert!(source.functions.iter().any(|it| it.name == "fee" && it.error_line.is_none()), "{odd}");
    }
    assert_eq!(read("a.py", "def a():\n    return 1\ndef cap(n:\n").error_line, Some(3));
}

#[test]
fn a_component_has_the_functions_of_its_scripts() {
    let text = "<script module>\nexport const a = () => go();\n</script>\n<p>é</p>\n\
        <script lang=\"ts\" generic=\"T extends A<B>\">\nfunction euros(n: T) { return n / 100 }\n</script>\n<b>{euros()}</b>\n";
    let source = read("a.svelte", text);
    assert_eq!(Vec::from_iter(source.functions.iter().map(|it| (&*it.name, it.line))), [("a", 2), ("euros", 6)]);
    assert!(
        apply(text, &source.functions[1].emptied[0])
            .ends_with("return 0 as never;  return n / 100 }\n</script>\n<b>{euros()}</b>\n")
    );
    assert_ne!(source.product_tokens, read("a.svelte", &text.replace("<b>", "<i>")).product_tokens);
    assert!(read("a.vue", "<template><b/></template>").functions.is_empty());
}

#[test]
fn a_function_that_gives_only_the_plainest_value_is_empty_already() {
    for (path, text) in [
        ("a.py", "def a():\n    return []\ndef b():\n    return [1]\n"),
        ("a.js", "const a = () => ({}); function b() { return false }"),
        ("a.rs", "fn a() -> R { Ok(()) } fn b() -> R { go()?; Ok(()) }"),
    ] {
        assert_eq!(Vec::from_iter(read(path, text).functions.iter().map(|it| it.is_empty)), [true, false], "{path}");
    }
}
