//! Secrets, levels and files that are left alone.

use insta::assert_snapshot;
use lockgate_core::finding::Level;
use lockgate_core::project::path::is_written_here;

use crate::languages::PYTHON;
use crate::*;

fn token() -> String {
    format!("ghp_{}", "k3Vn8Rw1Yc6H".repeat(3))
}

#[test]
fn a_secret_is_placed_and_never_shown() {
    let line = format!("import os\nTOKEN = '{}'; breakpoint()\n", token());
    assert_snapshot!(shown(&findings(&[("deploy.py", "import os\n", &line)])), @r"
    deploy.py:2  new secret: GitHub token
    deploy.py:2  debug leftover `TOKEN = '[redacted GitHub token]'; breakpoint()`
    ");
    for path in [".env", "README.md", "tests/test_api.py"] {
        assert_eq!(findings(&[(path, "", &token())]).len(), 1, "{path}");
    }
}

#[test]
fn an_old_or_made_up_secret_is_fine() {
    let key =
        format!(concat!("-----BEGIN ", "PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n"), "k3Vn8Rw1".repeat(8));
    assert_snapshot!(shown(&findings(&[("deploy/id", "", &key)])), @"deploy/id:1  new secret: private key");
    passes(&[("tests/certs/server.key", "", &key)]);
    passes(&[("tests/fixtures/reply.json", "", &token())]);
    passes(&[("tests/test_api.py", "", &format!("FAKE_TOKEN = '{}'", token()))]);
    passes(&[("README.md", "", &format!("ghp_{} AKIAIOSFODNN7EXAMPLE", "X".repeat(36)))]);
    passes(&[("a.py", &token(), ""), ("b.py", "", &format!("KEY = '{}'", token()))]);
}

#[test]
fn settings_change_levels_and_leave_findings_out() {
    let files = changes(&[("test_a.py", PYTHON, ""), ("a.py", "", "breakpoint()\n"), ("b.py", "", "breakpoint()\n")]);
    let settings = ScanSettings {
        levels: [(Kind::DeletedTest, Level::Off), (Kind::DebugLeftover, Level::Hold)].into(),
        except: [(Kind::DebugLeftover, vec!["a.py".into()])].into(),
        ..ScanSettings::default()
    };
    let found = scan(&files, &context(&settings));
    assert_eq!(found.iter().map(|it| (it.path.as_str(), it.level)).collect::<Vec<_>>(), [("b.py", Level::Hold)]);
}

#[test]
fn binary_generated_and_vendored_files_are_left_alone() {
    for path in ["logo.PNG", "Cargo.lock", "web/app.min.js", "web/node_modules/a/a.test.js"] {
        assert!(!is_written_here(path), "{path}");
    }
    passes(&[("test_a.py", &format!("# @generated\n{PYTHON}"), "")]);
    passes(&[("data", "", &format!("\0 {}", token()))]);
    assert_eq!(findings(&[("test_a.py", PYTHON, "# @generated\n")]).len(), 2);
}
