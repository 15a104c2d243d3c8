//! The tasks of a run that `lockgate run` drove: for each its commit, proof, tries, time, tokens and cost.

use jiff::{SignedDuration, Timestamp};
use lockgate_core::entry::Record;
use lockgate_core::unattended::{Happened, Journal, Row, Standing, Usage};

use super::prose::Prose;
use super::{Badge, lasted};

/// The most rows in a pull request, whose body a forge limits.
const ROWS: usize = 150;

pub(super) struct WorkRow {
    pub task: Prose,
    pub standing: Badge,
    pub commit: String,
    /// Its proof, or why it has none.
    pub evidence: Prose,
    /// Tries, time, tokens and cost. What the host did not report is a dash.
    pub figures: [String; 4],
}

/// A row for each task and each round of fixes, one for the critic, and then their sum. None for any other kind of run.
pub(super) fn rows(records: &[Record]) -> Vec<WorkRow> {
    let (journal, mut sum) = (Journal::of(records), Row { text: "In all".into(), ..Row::default() });
    let critic = (journal.critic.tries > 0).then(|| Row { text: "The critic".into(), ..journal.critic.clone() });
    for row in journal.rows.iter().chain(&critic) {
        (sum.tries, sum.millis) = (sum.tries + row.tries, sum.millis + row.millis);
        sum.usage.add(row.usage);
    }
    let sums = critic.into_iter().chain((!journal.rows.is_empty()).then_some(sum));
    let sums = sums.map(|row| WorkRow { standing: Badge::quiet(""), ..WorkRow::of(&row) });
    journal.rows.iter().map(WorkRow::of).chain(sums).collect()
}

impl WorkRow {
    fn of(row: &Row) -> Self {
        let (Usage { total, cost, .. }, dash) = (row.usage, || "–".to_owned());
        let has_passed = row.standing == Standing::Passed;
        Self {
            task: (&row.text).into(),
            standing: match row.standing {
                Standing::Open => Badge::quiet("open"),
                Standing::AtWork(_) => Badge::busy("begun"),
                Standing::Passed => Badge::good("passed"),
                Standing::SetAside => Badge::bad("set aside"),
                Standing::Withdrawn => Badge::note("withdrawn"),
            },
            commit: row.commit.chars().take(if has_passed { 8 } else { 0 }).collect(),
            evidence: (if has_passed { &row.proof } else { &row.why }).into(),
            figures: [
                row.tries.to_string(),
                lasted(Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH + SignedDuration::from_millis(row.millis as i64)),
                if total > 0 { total.to_string() } else { dash() },
                cost.map_or_else(dash, |cost| format!("${cost:.2}")),
            ],
        }
    }
}

/// The table for a pull request. It leaves out why a task failed, since that may name a path of this machine.
pub(super) fn markdown(rows: &[WorkRow]) -> Option<String> {
    let (sum, rows) = rows.split_last()?;
    let line = |row: &WorkRow| {
        let (result, proof) = match row.standing.word {
            "" => Default::default(),
            _ if row.commit.is_empty() => (format!("**{}**", row.standing.word), String::new()),
            _ => (row.commit.clone(), row.evidence.markdown()),
        };
        format!("\n| {} | {result} | {proof} | {} |", row.task.markdown(), row.figures.join(" | "))
    };
    let table: String = rows.iter().take(ROWS).chain([sum]).map(line).collect();
    let more =
        if rows.len() > ROWS { format!(" {} more rows are in the report.", rows.len() - ROWS) } else { String::new() };
    Some(format!(
        "### Tasks\n\n| Task | Commit | Proof | Tries | Time | Tokens | Cost |\n|---|---|---|--:|--:|--:|--:|{table}\n\n\
         Tokens and cost are as the host reported them.{more}"
    ))
}

/// `happened` in a line, unless it is only bookkeeping.
pub(super) fn describe(happened: &Happened) -> Option<String> {
    Some(match happened {
        Happened::Opened { host, .. } => format!("`lockgate run` began, with {host}"),
        Happened::Failed { why, .. } => format!("a try failed: {why}"),
        Happened::Passed { commit, proof, .. } => format!("committed {commit:.8}: {proof}"),
        Happened::SetAside { .. } => "the task was set aside".into(),
        _ => return None,
    })
}
