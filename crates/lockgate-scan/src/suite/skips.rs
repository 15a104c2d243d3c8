//! What keeps a test, or all the tests of a group or a file, from running.

use lockgate_syntax::Language;

use super::units::{Role, Unit};
use crate::syntax::{Class, Code, Node, Shape, Span};
use lockgate_syntax::Patterns;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum When {
    Sometimes,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skip {
    pub when: When,
    pub line: usize,
}

/// Functions that run before each test of their group.
const SET_UP: &[&str] = &[
    "setUp",
    "setUpClass",
    "setUpModule",
    "setup",
    "setup_method",
    "setup_class",
    "setup_module",
    "SetUp",
    "SetupTest",
    "SetupSuite",
];
/// What projects call their own helpers that skip.
const SKIPPING_HELPERS: Patterns = &[
    "skipIf* (",
    "SkipIf* (",
    "skipOn* (",
    "SkipOn* (",
    "skipUnless* (",
    "SkipUnless* (",
    "skipWithout* (",
    "skip_if* (",
    "skip_on_* (",
    "skip_unless* (",
    "skip_if* !",
    "skip_unless* !",
    "maybeSkip* (",
];

pub fn is_set_up(code: &Code, unit: &Unit) -> bool {
    let marks: Patterns = &["autouse = True", "@ Before*", "[ SetUp", "[ OneTimeSetUp", "[ TestInitialize"];
    SET_UP.contains(&unit.name) || code.matches(unit.whole.start..unit.at, marks).next().is_some()
}

/// Each of `patterns` that annotates `unit`.
pub fn marks(code: &Code, unit: &Unit, patterns: Patterns) -> impl Iterator<Item = Span> {
    let around = code.matches(unit.whole.start..unit.body.start, patterns);
    around.chain(code.matches(unit.body.end..unit.whole.end, patterns)).filter(|found| found.start != unit.at)
}

/// The skips that `unit` itself is annotated with.
pub fn annotated(code: &Code, unit: &Unit) -> Vec<Skip> {
    marked(code, |patterns| marks(code, unit, patterns).collect())
}

/// The skips among some marks. `found` gives the places at which its patterns match there.
fn marked(code: &Code, found: impl Fn(Patterns) -> Vec<Span>) -> Vec<Skip> {
    let dialect = code.dialect;
    let always = found(dialect.skip_marks).into_iter().map(|found| {
        // `xfail(sys.platform == "win32")` has a condition, and `pytest.param(1, marks=...)` is about one case.
        let condition = code.is(found.end - 1, "xfail") && code.is(found.end, "(") && !code.is(found.end + 2, "=");
        let condition = condition && !code.is_any(found.end + 1, &[")", "True"]);
        let one_case = (found.start.saturating_sub(5)..found.start).any(|at| code.is(at, "marks"));
        Skip { when: if condition || one_case { When::Sometimes } else { When::Always }, line: code.line(found.start) }
    });
    let sometimes = found(dialect.conditional_marks)
        .into_iter()
        .filter(|found| !(code.is(found.end, "test") && code.is(found.end + 1, ")")))
        .filter(|found| {
            !only_off_in_a_tool(code, found.start + 1) && !only_off_in_a_tool(code, found.start.wrapping_sub(3))
        })
        .map(|found| Skip { when: When::Sometimes, line: code.line(found.start) });
    always.chain(sometimes).collect()
}

/// The statements of `span` that skip. `body` is the test, group or file that they belong to.
pub fn called(code: &Code, body: &Span, span: Span) -> Vec<Skip> {
    let dialect = code.dialect;
    // In Ruby `skip` is a bare word, which may as well be a variable.
    let is_statement = |at: usize| {
        let statement = code.node_at(at).statement();
        let is_condition = code.is_any(at.wrapping_sub(1), &["if", "unless"]);
        let calls = matches!(statement.shape(), Shape::Name | Shape::Call) && !code.is_any(at + 1, &[".", "["]);
        dialect.language != Language::Ruby || (statement.start() == at && calls && !is_condition)
    };
    let skip = |at: usize| {
        if code.is(at, "pytestmark") && code.is(at + 1, "=") {
            return marked(code, |patterns| code.matches(code.node_at(at).statement().span(), patterns).collect())
                .into_iter()
                .max();
        }
        let when = if code.match_at(at, dialect.skip_calls).is_some() && is_statement(at) {
            if is_unconditional(code.node_at(at), body) { When::Always } else { When::Sometimes }
        } else {
            let helper =
                code.match_at(at, SKIPPING_HELPERS).filter(|_| code.node_at(at).statement().plain().is(Shape::Call));
            code.match_at(at, dialect.conditional_calls).or(helper).map(|_| When::Sometimes)?
        };
        Some(Skip { when, line: code.line(at) })
    };
    let mut found: Vec<Skip> = span.filter(|at| code.class(*at) == Some(Class::Word)).filter_map(skip).collect();
    found.dedup_by_key(|skip| skip.line);
    found
}

/// Whether `node` runs whenever `body` does.
pub fn is_unconditional(node: Node, body: &Span) -> bool {
    let within = |it: &Node| it.id != 0 && body.start <= it.start() && it.end() <= body.end;
    !node.ancestors().skip(1).take_while(within).any(|it| {
        use Shape::*;
        matches!(it.shape(), If | Ternary | Switch | Loop | Try | Catch | Closure | Function | Binary | MacroInput)
    })
}

/// For each of `units`, the strongest skip that applies to it: its own, its groups' or the file's.
pub fn skips(code: &Code, units: &[Unit]) -> Vec<Option<Skip>> {
    // Slot 0 is the file. What stands between the units of a group applies to all of them.
    let slot = |parent: Option<usize>| parent.map_or(0, |group| group + 1);
    let whole_file = code.all();
    let body = |slot: usize| if slot == 0 { &whole_file } else { &units[slot - 1].body };
    let strongest = |body: &Span, span: Span| called(code, body, span).into_iter().max();
    let mut own = vec![None; units.len() + 1];
    let mut read_to: Vec<usize> = (0..own.len()).map(|slot| body(slot).start).collect();
    for (index, unit) in units.iter().enumerate() {
        let around = slot(unit.parent);
        own[around] = own[around].max(strongest(body(around), read_to[around]..unit.whole.start));
        read_to[around] = read_to[around].max(unit.whole.end);
        match unit.role {
            Role::Function if is_set_up(code, unit) => {
                own[around] = own[around].max(strongest(&unit.body, unit.body.clone()));
            }
            Role::Function => {}
            Role::Group | Role::Test => own[index + 1] = annotated(code, unit).into_iter().max(),
        }
    }
    for slot in (0..own.len()).filter(|slot| *slot == 0 || units[slot - 1].role != Role::Function) {
        own[slot] = own[slot].max(strongest(body(slot), read_to[slot]..body(slot).end));
    }
    own[0] = own[0].max(file_condition(code));
    for (index, unit) in units.iter().enumerate() {
        own[index + 1] = own[index + 1].max(own[slot(unit.parent)]);
    }
    own.split_off(1)
}

/// Go's `//go:build` and Rust's `#![cfg(...)]`.
fn file_condition(code: &Code) -> Option<Skip> {
    let header = code.comments_on(0..code.line(0)).iter();
    let mut constraints = header.filter(|it| it.text.starts_with("//go:build ") || it.text.starts_with("// +build "));
    if let Some(comment) = constraints.next().filter(|it| !is_opt_out(it.text)) {
        let when = if comment.text.ends_with(" ignore") { When::Always } else { When::Sometimes };
        return Some(Skip { when, line: comment.line as usize });
    }
    let attributes = code.root().children().map(Node::start).take_while(|at| code.is(at + 1, "!"));
    let mut conditions = attributes.map(|at| at + 3).filter(|at| code.is(*at, "cfg") && !code.is(at + 2, "test"));
    conditions.find(|at| !only_off_in_a_tool(code, *at)).map(|at| {
        let always = code.match_at(at, code.dialect.skip_marks).is_some();
        Skip { when: if always { When::Always } else { When::Sometimes }, line: code.line(at) }
    })
}

/// Whether a build constraint is one like `!nocache`, which holds unless someone asks otherwise.
fn is_opt_out(constraint: &str) -> bool {
    let tag = constraint.split_once("build !").map_or("", |(_, tag)| tag);
    tag.chars().all(|c| c.is_alphanumeric() || c == '_')
        && ["no", "without", "disable"].iter().any(|word| tag.starts_with(word))
}

/// Whether the attribute at `at` leaves a test out only under a tool that `cargo test` does not use.
fn only_off_in_a_tool(code: &Code, at: usize) -> bool {
    code.match_at(at, &["cfg ( not ( miri ) )", "cfg ( not ( loom ) )", "cfg_attr ( miri ,"]).is_some()
}
