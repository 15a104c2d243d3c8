//! Which compilers and interpreters the tests get. A version manager can change that with no trace in the project or `PATH`.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use lockgate_core::text;
use lockgate_syntax::Language;
use lockgate_system::process::Program;

/// It also gives when a package was last installed.
const PYTHON: &str = "python3 -c 'import os, sys; \
                      print(sys.version, [os.stat(it).st_mtime for it in sys.path[1:] if \"-packages\" in it])'";

/// A digest of what those for the `changed` files say of themselves at `root`. A Python environment has its own, which the
/// copy watches.
pub fn digest(root: &Path, changed: &[String], has_an_environment: bool) -> String {
    let question = |path: &String| match Language::of(path)? {
        Language::Go => Some("GOTOOLCHAIN=local go version"),
        Language::Java | Language::Kotlin => Some("java -version"),
        Language::JavaScript | Language::TypeScript | Language::Tsx => Some("node --version"),
        Language::Python => (!has_an_environment).then_some(PYTHON),
        Language::Rust => Some("RUSTUP_AUTO_INSTALL=0 rustc -vV"),
        Language::CSharp => Some("dotnet --version"),
        Language::Php => Some("php --version"),
        Language::Ruby => Some("ruby --version"),
    };
    let ask = |line: &str| Program::shell_after("exec 2>&1\n", line).current_dir(root).run(Duration::from_secs(10));
    let answers = changed.iter().filter_map(question).collect::<BTreeSet<_>>().into_iter().flat_map(ask);
    text::digest(answers.flat_map(|ended| ended.stdout).collect::<Vec<u8>>())
}
