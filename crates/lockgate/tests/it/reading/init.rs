//! `init` is safe, thorough and honest.

use crate::support::{Shop, assert_has};

fn project(files: &[(&str, &str)]) -> Shop {
    let shop = Shop::new();
    shop.sh("git rm -q lockgate.toml").ok();
    files.iter().for_each(|(path, text)| shop.put(path, text));
    shop.commit();
    shop
}

#[test]
fn tests_are_never_made_advisory() {
    for (python, setting, said) in [
        ("echo 'no tests ran in 0.01s'; exit 5", "allow_no_tests = true", "has no tests yet"),
        ("echo 'it broke'; exit 1", "test = \"python3 -m pytest\"", "does not name its failing tests"),
        ("exit 127", "test = \"python3 -m pytest\"", "cannot start"),
    ] {
        let shop = project(&[("pyproject.toml", "[tool.pytest.ini_options]\n")]);
        shop.program("python3", python);
        assert_has(&shop.sh("lockgate init").ok(), said);
        assert_has(&shop.read("lockgate.toml"), setting);
        assert!(!shop.read("lockgate.toml").contains("advisory"));
    }
}

#[test]
fn what_rewrites_files_or_has_no_tests_is_named() {
    let makefile = "lint:\n\tblack .\ntypecheck:\n\ttidy\n";
    let shop = project(&[("Makefile", makefile), ("app/pubspec.yaml", "")]);
    shop.program("make", "echo \"$1\" >> src/app.py");
    let said = shop.sh("lockgate init").ok();
    for words in ["`make lint` rewrites files", "`typecheck` changed src/app.py", "No tests were found for app/pubspec"]
    {
        assert_has(&said, words);
    }
    assert!(!shop.read("src/app.py").contains("lint"));
    assert_has(&said, "Trusted, with no checks");
}

#[test]
fn a_linked_worktree_uses_the_virtual_environment_on_its_own_code() {
    let shop = project(&[("test_a.py", "def test_a(): pass"), (".gitignore", ".venv\n")]);
    shop.put(".venv/pyvenv.cfg", "");
    shop.program("python3", "echo \"$PYTHONPATH\" > \"$HOME/imports\"; echo '1 passed in 0.01s'");
    shop.sh("mkdir .venv/bin && mv ../bin/python3 .venv/bin").ok();
    assert_has(&shop.sh("lockgate init").ok(), "`test` passes");
    assert!(!shop.read("lockgate.toml").contains(".venv"));
    shop.commit();
    shop.sh("git worktree add -q ../side && cd ../side && echo x=2 > src/app.py && lockgate check").ok();
    assert!(shop.read("../home/imports").starts_with(&format!("{}/side/src", shop.scratch.display())));
}

#[test]
fn the_proof_runs_the_tests_with_the_virtual_environment_too() {
    let test = "import unittest\n\nimport installed\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    \
        def test_total(self):\n        self.assertEqual(shop.total(), 1)\n";
    let code = "def total():\n    return 1\n";
    let shop = project(&[("shop.py", code), ("test_shop.py", test), (".gitignore", ".venv\n__pycache__\n")]);
    shop.sh("python3 -m venv --without-pip .venv && touch \"$(echo .venv/lib/*/site-packages)/installed.py\"").ok();
    assert_has(&shop.sh("lockgate init").ok(), "`test` passes");
    shop.commit();
    shop.sh("git worktree add -q ../side").ok();
    for worktree in [".", "../side"] {
        let said = shop.sh(&format!("cd {worktree} && sed -i.old s/1/22/ *shop.py && rm *.old && lockgate prove")).ok();
        assert_has(&said, "test_total");
    }
}
