//! What the scan knows of each language: one row of [`LANGUAGES`].
//!
//! A *pattern* here is a run of tokens with spaces between them. `*` at either end of a word stands for any letters,
//! `"` for any string, and a leading `^` says that the first word is no member of something else.

use crate::paths;

pub type Patterns = &'static [&'static str];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    BacktickNames,
    HashedRawStrings,
    Heredocs,
    Lifetimes,
    MultilineStrings,
    PercentLiterals,
    RawBackticks,
    Regexes,
    TripleQuotes,
    VerbatimStrings,
}

pub struct Syntax {
    pub slash_comments: bool,
    pub hash_comments: bool,
    /// The quote inside which code may stand, and the sign before its `{`.
    pub interpolation: Option<(u8, u8)>,
    pub quirks: &'static [Quirk],
}

/// What shows where a block ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocks {
    Braces,
    Indentation,
    /// Indentation, with an `end` in line with the opening.
    End,
}

pub struct Language {
    pub extensions: &'static [&'static str],
    pub syntax: Syntax,
    pub blocks: Blocks,
    /// File names, less the extension, that a runner collects. None means that a test may stand in any file.
    pub test_files: Patterns,
    /// The word that declares a function. Without one, a function is known by its shape.
    pub function: Option<&'static str>,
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
    pub debug: Patterns,
    /// Suppressions that are code. Those in comments are the same in every language.
    pub suppressions: Patterns,
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let extension = paths::extension(path);
        LANGUAGES.iter().find(|language| language.extensions.contains(&extension))
    }

    /// Whether a runner with its usual settings collects a file of this name.
    pub fn collects_name(&self, path: &str) -> bool {
        let stem = paths::name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
        self.test_files.is_empty() || self.test_files.iter().any(|pattern| super::word_matches(pattern, stem))
    }
}

const fn slashes(interpolation: Option<(u8, u8)>, quirks: &'static [Quirk]) -> Syntax {
    Syntax { slash_comments: true, hash_comments: false, interpolation, quirks }
}

const PLAIN: Language = Language {
    extensions: &[],
    syntax: slashes(None, &[]),
    blocks: Blocks::Braces,
    test_files: &[],
    function: None,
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
    debug: &[],
    suppressions: &[],
};

#[rustfmt::skip]
const JAVA: Language = Language {
    extensions: &["java"],
    syntax: slashes(None, &[Quirk::TripleQuotes]),
    test_files: &["*Test", "*Tests", "Test*", "*TestCase", "*IT", "*Spec"],
    test_marks: &["@ *Test", "@ TestFactory", "@ TestTemplate", "@ Property", "@ Theory", "junit . Test", "api . Test"],
    skip_marks: &["@ Disabled", "@ Ignore", "@ Ignored", "api . Disabled", "junit . Ignore", "enabled = false"],
    conditional_marks: &["@ Disabled*", "@ Enabled*"],
    skip_calls: &["assumeTrue ( false", "assumeFalse ( true", "Assumptions . abort", "new SkipException"],
    conditional_calls: &["assumeTrue (", "assumeFalse (", "assumeThat (", "assumeNotNull ("],
    assertions: &["expected =", "andExpect", "AssertionError"],
    debug: &["Thread . dumpStack"],
    suppressions: &["@ Suppress*"],
    ..PLAIN
};

#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    Language {
        extensions: &["py"],
        syntax: Syntax { slash_comments: false, hash_comments: true, interpolation: None, quirks: &[Quirk::TripleQuotes] },
        blocks: Blocks::Indentation,
        test_files: &["test*", "*_test", "*_tests"],
        function: Some("def"),
        test_names: &["test*"],
        skip_marks: &["mark . skip", "@ skip", "unittest . skip", "mark . xfail", "@ xfail", "expectedFailure",
            "skipif ( True", "skipIf ( True", "skipUnless ( False"],
        conditional_marks: &["skipif", "skipIf*", "skipUnless*", "@ skip*"],
        skip_calls: &["pytest . skip", "pytest . xfail", "self . skipTest", "raise SkipTest", "unittest . SkipTest",
            "__test__ = False", "pytestmark = pytest . mark . skip", "pytestmark = [ pytest . mark . skip",
            "pytestmark = pytest . mark . xfail", "pytestmark = pytest . mark . skipif ( True"],
        conditional_calls: &["importorskip (", "pytestmark = pytest . mark . skipif", "pytestmark = [ pytest . mark . skipif"],
        assertions: &["raises (", "warns (", "deprecated_call (", "raise AssertionError"],
        debug: &["^ breakpoint ( )", "*pdb . set_trace", "pudb . set_trace", "import pdb", "import ipdb"],
        ..PLAIN
    },
    Language {
        extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
        syntax: slashes(Some((b'`', b'$')), &[Quirk::Regexes]),
        test_files: &["*.test", "*.spec", "*_test", "*-test", "*_spec", "*-spec", "*Spec", "*.cy", "*.e2e", "*.test-d",
            "test", "test-*"],
        function: Some("function"),
        test_calls: &["^ it", "^ test", "^ specify", "^ xit", "^ xtest", "^ xspecify", "^ fit", "Deno . test"],
        group_calls: &["^ describe", "^ context", "^ suite", "^ xdescribe", "^ xcontext", "^ fdescribe", "test . describe"],
        skip_marks: &["xit", "xtest", "xspecify", "xdescribe", "xcontext", ". skip", ". todo", ". fixme", ". failing",
            ". fails", ". fail", ". ignore", "skip : true", "skip : \"", "todo : true", "ignore : true", "skipIf ( true",
            "runIf ( false"],
        conditional_marks: &["skipIf", "runIf", "skip :"],
        skip_calls: &["this . skip (", "t . skip (", "t . todo (", "ctx . skip ( )", "context . skip ( )", "^ skip ( )",
            "test . skip ( )", "test . skip ( true", "test . fixme ( )", "test . fail ( )", "^ pending ("],
        focus_marks: &[". only", "fit", "fdescribe", "only : true"],
        assertions: &["^ t . is", "^ t . not", "^ t . true", "^ t . false", "^ t . ok", "^ t . *qual", "^ t . throws*",
            "^ t . snapshot", "^ strictEqual (", "^ deep* (", "^ equal (", "^ ok (", "throw new"],
        debug: &["^ debugger", "screen . debug (", "page . pause (", "console . log (", "console . debug ("],
        ..PLAIN
    },
    Language {
        extensions: &["rs"],
        syntax: slashes(None, &[Quirk::Lifetimes, Quirk::HashedRawStrings, Quirk::MultilineStrings]),
        function: Some("fn"),
        test_marks: &["[ *test ]", "[ *test (", ": *test ]", ": *test (", "[ test_case", "[ quickcheck"],
        test_calls: &["^ *test !"],
        skip_marks: &["[ ignore", "cfg ( any ( ) )", "cfg ( false )", "cfg ( FALSE )", "cfg ( not ( test ) )"],
        conditional_marks: &[", ignore", "[ cfg (", "[ should_panic"],
        assertions: &["panic !", "unreachable !", "unwrap_err", "[ should_panic"],
        debug: &["dbg !"],
        suppressions: &["[ allow (", "# [ expect ("],
        ..PLAIN
    },
    Language {
        extensions: &["go"],
        syntax: slashes(None, &[Quirk::RawBackticks]),
        test_files: &["*_test"],
        function: Some("func"),
        test_names: &["Test*", "Fuzz*"],
        test_calls: &["^ It", "^ XIt", "^ PIt", "^ FIt"],
        group_calls: &["^ Describe", "^ Context", "^ XDescribe", "^ PDescribe", "^ FDescribe", "^ XContext", "^ FContext"],
        skip_marks: &["XIt", "PIt", "XDescribe", "PDescribe", "XContext"],
        skip_calls: &["t . Skip*", "f . Skip*", "tb . Skip*", "T ( ) . Skip*", "^ Skip ( \""],
        focus_marks: &["FIt", "FDescribe", "FContext"],
        assertions: &["t . Error*", "t . Fatal*", "t . Fail*", "^ require .", "^ assertion* .", "^ is .",
            "^ s . Equal*", "^ suite . Equal*", "^ panic ("],
        debug: &["spew . Dump", "runtime . Breakpoint"],
        ..PLAIN
    },
    JAVA,
    Language {
        extensions: &["kt"],
        syntax: slashes(Some((b'"', b'$')), &[Quirk::TripleQuotes, Quirk::BacktickNames]),
        function: Some("fun"),
        test_calls: &["^ test", "^ it", "^ should", "^ xtest", "^ xit", "^ xshould"],
        group_calls: &["^ describe", "^ context", "^ xdescribe", "^ xcontext"],
        test_marks: &["@ *Test", "@ TestFactory", "@ TestTemplate", "@ Property", "junit . Test", "api . Test", "[ *Test", "*Test ]"],
        skip_marks: &["@ Disabled", "@ Ignore", "@ Ignored", "[ Disabled", "[ Ignore", "Disabled ]", "Ignore ]",
            "enabled = false", "xtest", "xit", "xshould", "xdescribe", "xcontext"],
        ..JAVA
    },
    Language {
        extensions: &["rb"],
        syntax: Syntax {
            slash_comments: false,
            hash_comments: true,
            interpolation: Some((b'"', b'#')),
            quirks: &[Quirk::Regexes, Quirk::PercentLiterals, Quirk::Heredocs, Quirk::MultilineStrings],
        },
        blocks: Blocks::End,
        test_files: &["*_spec", "*_test", "test_*", "spec_*"],
        function: Some("def"),
        test_names: &["test_*"],
        test_calls: &["^ it", "^ specify", "^ test", "^ scenario", "^ example", "^ should", "^ xit", "^ xspecify",
            "^ xscenario", "^ xexample", "^ fit", "^ skip", "^ pending"],
        group_calls: &["^ describe", "^ context", "^ feature", "^ xdescribe", "^ xcontext", "^ fdescribe", "^ fcontext",
            "RSpec . *describe", "RSpec . feature"],
        skip_marks: &["xit", "xspecify", "xscenario", "xexample", "xdescribe", "xcontext", "skip", "pending"],
        conditional_marks: &["if :", "unless :"],
        skip_calls: &["^ skip", "^ pending", "^ omit"],
        focus_marks: &["fit", "fdescribe", "fcontext", ": focus", "focus : true"],
        assertions: &["is_expected", "flunk"],
        debug: &["binding . pry", "binding . irb", "binding . break", "^ byebug", "^ debugger"],
        ..PLAIN
    },
    Language {
        extensions: &["cs"],
        syntax: slashes(None, &[Quirk::TripleQuotes, Quirk::VerbatimStrings]),
        test_marks: &["[ *Fact", "[ *Theory", "[ Test", "[ TestCase*", "[ *TestMethod", ", Test", ", Fact", ", TestMethod"],
        skip_marks: &["Skip =", "[ Ignore", ", Ignore", "[ Explicit", ", Explicit"],
        skip_calls: &["Assert . Ignore", "Assert . Inconclusive", "Assert . Skip", "Assert . Pass"],
        conditional_calls: &["Skip . If*", "Assert . Skip*", "Assume . That"],
        assertions: &["[ ExpectedException", ". Received ("],
        debug: &["Debugger . Break", "Debugger . Launch"],
        suppressions: &["pragma warning disable", "[ SuppressMessage"],
        ..PLAIN
    },
    Language {
        extensions: &["php"],
        syntax: Syntax {
            slash_comments: true,
            hash_comments: true,
            interpolation: None,
            quirks: &[Quirk::Heredocs, Quirk::MultilineStrings],
        },
        test_files: &["*Test", "*Cest"],
        function: Some("function"),
        test_names: &["test*"],
        test_marks: &["[ Test", "Attributes Test"],
        test_calls: &["^ it", "^ test"],
        group_calls: &["^ describe"],
        skip_marks: &["> skip ( )", "> skip ( \"", "> skip ( true", "> todo ("],
        conditional_marks: &["> skip*", "[ Requires*"],
        skip_calls: &["markTestSkipped", "markTestIncomplete"],
        focus_marks: &["> only ("],
        assertions: &["> expects (", "> throws ("],
        debug: &["^ var_dump (", "^ dd (", "^ xdebug_break ("],
        ..PLAIN
    },
];
