//! What a task list adds to the scan: when unwired code holds, and the files that its ticked tasks name.

use super::{Subject, documents, proof};
use crate::facts::{Facts, Result};
use crate::finding::{Finding, Kind, Level};
use crate::parse::tasks::Mark;
use crate::project::path;
use crate::text;

/// After one of these, a path may be an example, or one that is not meant to be there.
#[rustfmt::skip]
const DOUBTS: &[&str] = &[
    "around", "at", "delete", "drop", "e.g", "example", "if", "instead", "like", "move", "no", "not", "optional", "or", "port", "remove",
    "rename", "replace", "similar", "stop", "such", "upstream",
];

/// While a task is open, it may yet connect what is unwired. Once all are done, none will.
pub(super) fn weigh_unwired(findings: &mut Vec<Finding>, subject: &Subject, facts: &dyn Facts) -> Result<()> {
    let has_any = findings.iter().any(|finding| finding.kind == Kind::Unwired);
    let (Some(path), true) = (subject.task_list, has_any) else { return Ok(()) };
    let list = documents::read_task_list(path, facts)?.unwrap_or_default();
    if list.count(Mark::Open) > 0 {
        findings.retain(|finding| finding.kind != Kind::Unwired);
    } else if list.count(Mark::Done) > 0 && list.count(Mark::Deferred) == 0 {
        let policy = facts.policy()?;
        for finding in findings.iter_mut().filter(|finding| finding.kind == Kind::Unwired) {
            finding.level = policy.config.scan.level(Kind::Unwired, &finding.path, Level::Hold);
        }
    }
    Ok(())
}

/// The files that the tasks which this change ticked name, and that neither exist nor were removed.
pub(super) fn missing_files(subject: &Subject, facts: &dyn Facts) -> Result<Vec<Finding>> {
    let claims = proof::claims_to_judge(subject, facts)?;
    let mut named: Vec<_> = claims.iter().flat_map(|claim| files_in(&claim.text).map(move |it| (claim, it))).collect();
    named.retain(|(_, name)| !facts.exists(name));
    if named.is_empty() {
        return Ok(Vec::new());
    }
    let (policy, known) = (facts.policy()?, [facts.files()?, facts.changed(subject.base)?].concat());
    // A plan's `cart.ts` may rightly have become `cart.tsx`, or a folder.
    let bare = |path: &str| path::join(path::folder(path), path::without_extension(path));
    named.retain(|(_, name)| {
        !known.iter().any(|path| [&bare(path), path::folder(path)].iter().any(|it| path::is_called(it, &bare(name))))
    });
    let finding = |(claim, name): (&crate::proof::notes::Claim, &str)| Finding {
        kind: Kind::MissingFile,
        level: policy.config.scan.level(Kind::MissingFile, &claim.path, Level::Hold),
        path: claim.path.clone(),
        line: claim.line,
        message: format!("a ticked task names `{}`, which does not exist", text::line(name, 120)),
        key: text::digest(format!("missing {name}"))[..10].into(),
        before: None,
        after: None,
    };
    Ok(named.into_iter().map(finding).filter(|finding| finding.level != Level::Off).collect())
}

fn files_in(task: &str) -> impl Iterator<Item = &str> {
    let words = task.split([' ', ',', ';']).map(|word| word.trim_matches(['`', '"', '\'', '*', ':', '.', '(', ')']));
    let is_sure = |word: &&str| DOUBTS.iter().all(|doubt| !word.eq_ignore_ascii_case(doubt));
    // A migration gets its number when it is made.
    let is_final = |name: &&str| !path::name(name).starts_with(char::is_numeric);
    // `React/Next.js` is no path, and a bare name counts only as code.
    let is_meant = move |name: &&str| {
        task.contains(&format!("`{name}`")) || (name.contains('/') && name.starts_with(char::is_lowercase))
    };
    words.take_while(is_sure).filter_map(path::named_file).filter(is_meant).filter(is_final)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_names_the_files_that_it_plainly_means() {
        for (task, expected) in [
            (
                "Mail the customer from `shop/mail.py`, in src/app/[id]/page.tsx.",
                &["shop/mail.py", "src/app/[id]/page.tsx"][..],
            ),
            ("Add `cart.ts` (docs/cart.md)", &["cart.ts", "docs/cart.md"]),
            ("Serve `/api/orders.js`, `order.total`, `out/report.csv` and example.com/a.js with React/Next.js", &[]),
            ("Add `migrations/<n>_pin.py` and `src/*.ts`", &[]),
            ("Add a helper, e.g. `shop/mail.py`", &[]),
            ("Create `src/mail.py` to mail the customer or the agent", &["src/mail.py"]),
            ("Add `shop/migrations/0002_pin.py`, and work around `django/db/query.py`", &[]),
            ("Remove `shop/old.py`", &[]),
        ] {
            assert_eq!(files_in(task).collect::<Vec<_>>(), expected, "{task}");
        }
    }
}
