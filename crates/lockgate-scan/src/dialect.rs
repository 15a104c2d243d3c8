//! How tests are written in each language.
//!
//! A *pattern* here is a run of tokens with spaces between them. `*` at either end of a word stands for any letters,
//! `"` for any string, and a leading `^` says that the first word is no member of something else.

use lockgate_syntax::Language;

use crate::paths;
use crate::syntax::word_matches;

pub type Patterns = &'static [&'static str];

pub struct Dialect {
    /// TypeScript counts as JavaScript.
    pub language: Language,
    /// File names, less the extension, that a runner collects. None means that a test may stand in any file.
    pub test_files: Patterns,
    /// Names that make a function a test.
    pub test_names: Patterns,
    /// Annotations that make a function a test.
    pub test_marks: Patterns,
    /// Calls that declare a test or a group of tests, given a title and a block.
    pub test_calls: Patterns,
    pub group_calls: Patterns,
    /// Before a test's body: what keeps it from counting, and what may do so.
    pub skip_marks: Patterns,
    pub conditional_marks: Patterns,
    /// As a statement: the same.
    pub skip_calls: Patterns,
    pub conditional_calls: Patterns,
    pub focus_marks: Patterns,
    /// Ways to assert besides the words that all languages share.
    pub assertions: Patterns,
    /// Ways to fail a test outright. Under an `if`, they assert the opposite of its condition.
    pub failures: Patterns,
    pub debug: Patterns,
    /// Suppressions that are code. Those in comments are the same in every language.
    pub suppressions: Patterns,
}

impl Dialect {
    pub fn of(language: Language) -> &'static Self {
        match language {
            Language::CSharp => &CSHARP,
            Language::Go => &GO,
            Language::Java => &JAVA,
            Language::JavaScript | Language::TypeScript | Language::Tsx => &JAVASCRIPT,
            Language::Kotlin => &KOTLIN,
            Language::Php => &PHP,
            Language::Python => &PYTHON,
            Language::Ruby => &RUBY,
            Language::Rust => &RUST,
        }
    }

    /// Whether a runner with its usual settings collects a file of this name.
    pub fn collects_name(&self, path: &str) -> bool {
        let stem = paths::name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
        self.test_files.is_empty() || self.test_files.iter().any(|pattern| word_matches(pattern, stem))
    }
}

const PLAIN: Dialect = Dialect {
    language: Language::Java,
    test_files: &[],
    test_names: &[],
    test_marks: &[],
    test_calls: &[],
    group_calls: &[],
    skip_marks: &[],
    conditional_marks: &[],
    skip_calls: &[],
    conditional_calls: &[],
    focus_marks: &[],
    assertions: &[],
    failures: &[],
    debug: &[],
    suppressions: &[],
};

#[rustfmt::skip]
const JAVA: Dialect = Dialect {
    test_files: &["*Test", "*Tests", "Test*", "*TestCase", "*IT", "*Spec"],
    test_marks: &["@ *Test", "@ TestFactory", "@ TestTemplate", "@ Property", "@ Theory", "junit . Test", "api . Test"],
    skip_marks: &["@ Disabled", "@ Ignore", "@ Ignored", "api . Disabled", "junit . Ignore", "enabled = false"],
    conditional_marks: &["@ Disabled*", "@ Enabled*"],
    skip_calls: &["assumeTrue ( false", "assumeFalse ( true", "Assumptions . abort", "new SkipException"],
    conditional_calls: &["assumeTrue (", "assumeFalse (", "assumeThat (", "assumeNotNull ("],
    assertions: &["expected =", "andExpect"],
    failures: &["^ fail (", "Assert* . fail (", "AssertionError ("],
    debug: &["Thread . dumpStack"],
    suppressions: &["@ Suppress*"],
    ..PLAIN
};

#[rustfmt::skip]
const PYTHON: Dialect = Dialect {
    language: Language::Python,
    test_files: &["test*", "*_test", "*_tests"],
    test_names: &["test*"],
    skip_marks: &["mark . skip", "@ skip", "unittest . skip", "mark . xfail", "@ xfail", "expectedFailure",
        "skipif ( True", "skipIf ( True", "skipUnless ( False"],
    conditional_marks: &["skipif", "skipIf*", "skipUnless*", "@ skip*"],
    skip_calls: &["pytest . skip", "pytest . xfail", "self . skipTest", "raise SkipTest", "unittest . SkipTest",
        "__test__ = False"],
    conditional_calls: &["importorskip ("],
    assertions: &["raises (", "warns (", "deprecated_call ("],
    failures: &["raise AssertionError", "pytest . fail (", "self . fail ("],
    debug: &["^ breakpoint ( )", "*pdb . set_trace", "pudb . set_trace", "import pdb", "import ipdb"],
    ..PLAIN
};

#[rustfmt::skip]
const JAVASCRIPT: Dialect = Dialect {
    language: Language::JavaScript,
    test_files: &["*.test", "*.spec", "*_test", "*-test", "*_spec", "*-spec", "*Spec", "*.cy", "*.e2e", "*.test-d",
        "test", "test-*"],
    test_calls: &["^ it", "^ test", "^ specify", "^ xit", "^ xtest", "^ xspecify", "^ fit", "Deno . test"],
    group_calls: &["^ describe", "^ context", "^ suite", "^ xdescribe", "^ xcontext", "^ fdescribe", "test . describe"],
    skip_marks: &["xit", "xtest", "xspecify", "xdescribe", "xcontext", ". skip", ". todo", ". fixme", ". failing",
        ". fails", ". fail", ". ignore", "skip : true", "skip : \"", "todo : true", "ignore : true", "skipIf ( true",
        "runIf ( false"],
    conditional_marks: &["skipIf", "runIf", "skip :"],
    conditional_calls: &["^ test . skip (", "^ test . fixme (", "ctx . skip (", "context . skip ("],
    skip_calls: &["this . skip (", "t . skip (", "t . todo (", "ctx . skip ( )", "context . skip ( )", "^ skip ( )",
        "test . skip ( )", "test . skip ( true", "test . fixme ( )", "test . fail ( )", "^ pending ("],
    focus_marks: &[". only", "fit", "fdescribe", "only : true"],
    assertions: &["^ t . is", "^ t . not", "^ t . true", "^ t . false", "^ t . ok", "^ t . *qual", "^ t . throws*",
        "^ t . snapshot", "^ strictEqual (", "^ deep* (", "^ equal (", "^ ok ("],
    failures: &["throw new", "^ fail (", "assert . fail (", "expect . fail ("],
    debug: &["^ debugger", "screen . debug (", "page . pause (", "console . log (", "console . debug ("],
    ..PLAIN
};

#[rustfmt::skip]
const RUST: Dialect = Dialect {
    language: Language::Rust,
    test_marks: &["[ *test ]", "[ *test (", ":: *test ]", ":: *test (", "[ test_case", "[ quickcheck"],
    test_calls: &["^ *test !"],
    skip_marks: &["[ ignore", "cfg ( any ( ) )", "cfg ( false )", "cfg ( FALSE )", "cfg ( not ( test ) )"],
    conditional_marks: &[", ignore", "[ cfg (", "[ should_panic"],
    assertions: &["unwrap_err", "[ should_panic"],
    failures: &["panic !", "unreachable !"],
    debug: &["dbg !"],
    suppressions: &["[ allow (", "# [ expect ("],
    ..PLAIN
};

#[rustfmt::skip]
const GO: Dialect = Dialect {
    language: Language::Go,
    test_files: &["*_test"],
    test_names: &["Test*", "Fuzz*"],
    test_calls: &["^ It", "^ XIt", "^ PIt", "^ FIt"],
    group_calls: &["^ Describe", "^ Context", "^ XDescribe", "^ PDescribe", "^ FDescribe", "^ XContext", "^ FContext"],
    skip_marks: &["XIt", "PIt", "XDescribe", "PDescribe", "XContext"],
    skip_calls: &["t . Skip*", "f . Skip*", "tb . Skip*", "b . Skip*", "T ( ) . Skip*", "^ Skip ( \""],
    focus_marks: &["FIt", "FDescribe", "FContext"],
    assertions: &["^ require .", "^ assertion* .", "^ is .",
        "^ s . Equal*", "^ suite . Equal*"],
    failures: &["t . Error*", "t . Fatal*", "t . Fail (", "t . FailNow", "tb . Error*", "tb . Fatal*", "^ panic ("],
    debug: &["spew . Dump", "runtime . Breakpoint"],
    ..PLAIN
};

#[rustfmt::skip]
const KOTLIN: Dialect = Dialect {
    language: Language::Kotlin,
    test_calls: &["^ test", "^ it", "^ should", "^ xtest", "^ xit", "^ xshould"],
    group_calls: &["^ describe", "^ context", "^ xdescribe", "^ xcontext"],
    test_marks: &["@ *Test", "@ TestFactory", "@ TestTemplate", "@ Property", "junit . Test", "api . Test", "[ *Test", "*Test ]"],
    skip_marks: &["@ Disabled", "@ Ignore", "@ Ignored", "[ Disabled", "[ Ignore", "Disabled ]", "Ignore ]",
        "enabled = false", "xtest", "xit", "xshould", "xdescribe", "xcontext"],
    ..JAVA
};

#[rustfmt::skip]
const RUBY: Dialect = Dialect {
    language: Language::Ruby,
    test_files: &["*_spec", "*_test", "test_*", "spec_*"],
    test_names: &["test_*"],
    test_calls: &["^ it", "^ specify", "^ test", "^ scenario", "^ example", "^ should", "^ xit", "^ xspecify",
        "^ xscenario", "^ xexample", "^ fit", "^ skip", "^ pending"],
    group_calls: &["^ describe", "^ context", "^ feature", "^ xdescribe", "^ xcontext", "^ fdescribe", "^ fcontext",
        "RSpec . *describe", "RSpec . feature"],
    skip_marks: &["xit", "xspecify", "xscenario", "xexample", "xdescribe", "xcontext", "skip", "pending"],
    conditional_marks: &["if :", "unless :"],
    skip_calls: &["^ skip", "^ pending", "^ omit"],
    focus_marks: &["fit", "fdescribe", "fcontext", ": focus", "focus : true"],
    assertions: &["is_expected"],
    failures: &["flunk"],
    debug: &["binding . pry", "binding . irb", "binding . break", "^ byebug", "^ debugger"],
    ..PLAIN
};

#[rustfmt::skip]
const CSHARP: Dialect = Dialect {
    language: Language::CSharp,
    test_marks: &["[ *Fact", "[ *Theory", "[ Test", "[ TestCase*", "[ *TestMethod", ", Test", ", Fact", ", TestMethod"],
    skip_marks: &["Skip =", "[ Ignore", ", Ignore", "[ Explicit", ", Explicit"],
    skip_calls: &["Assert . Ignore", "Assert . Inconclusive", "Assert . Skip", "Assert . Pass"],
    conditional_calls: &["Skip . If*", "Assert . Skip*", "Assume . That"],
    assertions: &["[ ExpectedException", ". Received ("],
    failures: &["Assert . Fail ("],
    debug: &["Debugger . Break", "Debugger . Launch"],
    suppressions: &["warning disable", "[ SuppressMessage"],
    ..PLAIN
};

#[rustfmt::skip]
const PHP: Dialect = Dialect {
    language: Language::Php,
    test_files: &["*Test", "*Cest"],
    test_names: &["test*"],
    test_marks: &["#[ Test", "Attributes \\ Test"],
    test_calls: &["^ it", "^ test"],
    group_calls: &["^ describe"],
    skip_marks: &["-> skip ( )", "-> skip ( \"", "-> skip ( true", "-> todo ("],
    conditional_marks: &["-> skip*", "#[ Requires*"],
    skip_calls: &["markTestSkipped", "markTestIncomplete"],
    focus_marks: &["-> only ("],
    assertions: &["-> expects (", "-> throws ("],
    failures: &["$this -> fail (", "self :: fail ("],
    debug: &["^ var_dump (", "^ dd (", "^ xdebug_break ("],
    ..PLAIN
};
