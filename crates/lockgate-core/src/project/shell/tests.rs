use super::*;

fn shown(line: &str) -> String {
    let show = |simple: &Simple| [&simple.assignments[..], &simple.words].concat().join(",");
    commands(line).iter().map(show).collect::<Vec<_>>().join(" / ")
}

#[test]
fn a_line_is_split_into_its_commands() {
    for (line, expected) in [
        ("a 1; b && c || d | e & f\n(g)", "a,1 / b / c / d / e / f / g"),
        (r#"a 'b; c' "d \" && e" f\ g '' $'h\'i'"#, "a,b; c,d \" && e,f g,,h'i"),
        ("a >x 2>&1 <y b &>>z 2> w <<<'s t' c", "a,b,c"),
        ("cat <<'EOF' >x; b\ngit push\nEOF\nc", "cat / b / c"),
        ("cat <<-A <<B\n\tx\n\tA\ny\nB\nc", "cat / c"),
        ("git commit -m \"$(cat <<'EOF'\nit's (done); git push\nEOF\n)\" && b", "cat / git,commit,-m,$() / b"),
        ("a $(b $(c)) \"`d`\" <(e) '$(f)'", "c / b,$() / d / e / a,$(),$(),$(),$(f)"),
        ("bash -euo pipefail -lc 'a && sh -c \"b 1\"'; eval 'c 2'; sh x.sh -c", "a / b,1 / c,2 / sh,x.sh,-c"),
        ("A=1 env -u X B=2 sudo -u me nohup timeout -s 9 5m time command exec a C=3", "A=1,B=2,a,C=3"),
        ("A=1 sh -c b", "A=1 / b"),
        ("command -v git; env", "command,-v,git / env"),
        ("if ! a; then b; else { c; }; fi", "a / b / c"),
        ("a # b; c\nd e#f \\\n g", "a / d,e#f,g"),
        ("a $((1 << (2)))\nb", "a,$() / b"),
        ("a 'open", "a,open"),
    ] {
        assert_eq!(shown(line), expected, "{line}");
    }
}

#[test]
fn a_command_is_known_by_what_it_does() {
    for (prefix, expected, lines) in [
        ("git push", true, &["git push", "/usr/bin/git -C x -c a=b --no-pager push -u origin", "git.exe push"][..]),
        ("git push", false, &["git push --dry-run", "git push -n", "git --help push", "git stash push", "git -C push"]),
        ("git push", false, &["echo git push", "git commit -m 'git push'", "git", "A=1"]),
        ("git merge", true, &["git merge -n x", "git merge -m --abort x", "git --git-dir=.git merge --continue"]),
        ("git merge", false, &["git merge-base a b", "git merge --abort", "git merge -h"]),
        ("gh pr merge", true, &["gh pr merge 1 --squash", "gh -R a/b pr merge", "gh pr --repo a/b merge"]),
        ("gh pr merge", false, &["gh pr view merge", "gh pr merge --help"]),
        ("git push --force", true, &["git push origin --force"]),
        ("git push --force", false, &["git push origin"]),
        ("git merge --abort", true, &["git merge --abort"]),
    ] {
        for line in lines {
            assert_eq!(commands(line).iter().any(|simple| simple.is(prefix)), expected, "{line}");
        }
    }
}

#[test]
fn only_a_line_that_runs_as_written_is_sole() {
    for (line, expected) in [
        ("lockgate status --json 2>&1\n", "lockgate,status,--json"),
        (
            r#"lockgate blocked 'a $(b); c?' "it's \"d\" \$5!" --note=é"#,
            r#"lockgate,blocked,a $(b); c?,it's "d" $5!,--note=é"#,
        ),
        (r"a 'it'\''s' ''", "a,it's,"),
    ] {
        assert_eq!(sole(line).unwrap().join(","), expected);
    }
    for rest in
        ["; b", "&& b", "| b", "&", "\nb", "\rb", "$(b)", "`b`", "\"$(b)\"", "\"`b`\"", "$B", "\"$B\"", "$'b'", "*"]
            .into_iter()
            .chain([
                "?", "[b]", "{b,c}", "~", "=b", ">b", "<b", "2>&1 b", "b2>&1", "<(b)", "#b", "'b", "\"b", "\\", "\\\nb",
            ])
            .chain(["'b 2>&1", "\\ 2>&1", "\u{a0}b", "!b"])
    {
        assert_eq!(sole(&format!("a {rest}")), None, "{rest}");
    }
    for line in ["", " ", "A=1 a", "(a)"] {
        assert_eq!(sole(line), None, "{line}");
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    for opener in ["$(", "\"$(", "<(", "(", "eval ", "env ", "> $("] {
        assert!(commands(&format!("git push; {}", opener.repeat(20_000)))[0].is("git push"));
    }
}

#[test]
fn both_readers_agree_on_a_sole_command() {
    const PIECES: &[&str] =
        &["a", "a", "'", "\"", "\\", "$", "(", ")", "`", "<", ">", "&", ";", "|", "#", "=", "2", "sh -c ", "env ", "-"];
    crate::parse::for_any_text(PIECES, |line| {
        assert!(!commands(line).iter().any(|simple| simple.is("git push")));
        if let Some(words) = sole(line) {
            assert_eq!(lexer::split(line).commands.into_iter().map(|it| it.words).collect::<Vec<_>>(), [words]);
        }
    });
}

#[test]
fn the_files_that_a_line_writes_are_its_redirections_and_no_quoted_text() {
    for (line, written) in [
        ("echo a > 'my file.py' 2>&1; echo b>>b.py < in.py", &["my file.py", "b.py"][..]),
        ("make &> log.txt; sh -c 'echo >| c.py'", &["log.txt", "c.py"]),
        ("cat > a.py <<EOF\nif x > b.py:\nEOF\ngit commit -m 'a -> c.py'", &["a.py"]),
    ] {
        assert_eq!(read(line).written, written, "{line}");
    }
}
