//! Whether the writers are alive. A store that is readable and well-formed says nothing about that.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::{Age, Band};
use crate::config::Freshness;
use crate::text;

const CATEGORY: &str = "lifecycle";
/// One episode that has left nothing is only still going.
const EPISODES_TO_JUDGE: usize = 2;
/// How many stranded episodes are named one by one.
const NAMED: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    Ok,
    Warn,
    Fail,
}

/// One line of `doctor`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub level: Level,
    pub category: &'static str,
    pub subject: String,
    pub message: String,
    /// The command that shows or fixes it.
    pub fix: Option<String>,
}

impl Finding {
    pub fn ok(category: &'static str, subject: &str, message: impl AsRef<str>) -> Self {
        let (subject, message) = (text::line(subject, 200), text::line(message.as_ref(), 500));
        Self { level: Level::Ok, category, subject, message, fix: None }
    }

    pub fn warn(category: &'static str, subject: &str, message: impl AsRef<str>, fix: &str) -> Self {
        Self { level: Level::Warn, fix: Some(text::line(fix, 500)), ..Self::ok(category, subject, message) }
    }

    pub fn fail(category: &'static str, subject: &str, message: impl AsRef<str>, fix: &str) -> Self {
        Self { level: Level::Fail, ..Self::warn(category, subject, message, fix) }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the ledger and the receipts show.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    /// When the newest handover of this worktree and branch was written, or the newest checkpoint if there is none.
    pub newest_note: Option<Timestamp>,
    /// The episodes that opened in this worktree and on this branch after it.
    pub opened_since: usize,
    /// All the episodes that the repository has had.
    pub episodes: usize,
    /// Each open episode's session id, and its last sign of life.
    pub open: Vec<(String, Timestamp)>,
    /// The hooks that did not end well since the last `recover`, oldest first.
    pub mishaps: Vec<Mishap>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Mishap {
    pub at: Timestamp,
    /// The host's name for the event.
    pub event: String,
    /// None for a hook that died: its receipt has neither an outcome nor a failure.
    pub failure: Option<String>,
}

/// The findings of the category `lifecycle`. There is always one on the writers, so silence is never the answer.
pub fn lifecycle(activity: &Activity, now: Timestamp, freshness: Freshness) -> Vec<Finding> {
    let age = |then| Age::of(then, now, freshness);
    let mut findings = vec![writers(activity, activity.newest_note.map(age))];

    let stranded =
        activity.open.iter().filter(|(_, seen)| activity.episodes >= EPISODES_TO_JUDGE && age(*seen).is_stale());
    findings.extend(stranded.clone().take(NAMED).map(|(conversation, seen)| {
        let message = format!("still open, and last heard from {}", age(*seen));
        Finding::fail(CATEGORY, &format!("episode {conversation}"), message, "lockgate recover")
    }));
    if let more @ 1.. = stranded.count().saturating_sub(NAMED) {
        findings.push(Finding::fail(CATEGORY, "episodes", format!("{more} more are stranded"), "lockgate recover"));
    }

    let died = activity.mishaps.iter().filter(|it| it.failure.is_none() && !age(it.at).is_stale());
    if let Some(last) = died.clone().next_back() {
        let hooks = text::count(died.count(), "hook");
        let message = format!(
            "{hooks} fired and died, with neither outcome nor failure; the last was {}, {}",
            last.event,
            age(last.at)
        );
        let fix = "see that the host's hook timeout is above the checks' own, then: lockgate recover";
        findings.push(Finding::fail(CATEGORY, "receipts", message, fix));
    }
    let failed = activity.mishaps.iter().filter(|it| it.failure.is_some() && age(it.at).band == Band::Fresh);
    if let Some(Mishap { at, event, failure: Some(failure) }) = failed.clone().next_back() {
        let message =
            format!("{} failed; the last was {event}, {}: {failure}", text::count(failed.count(), "hook"), age(*at));
        findings.push(Finding::fail(CATEGORY, "failures", message, "fix that cause, then: lockgate recover"));
    }
    findings
}

fn writers(activity: &Activity, newest: Option<Age>) -> Finding {
    let opened = text::count(activity.opened_since, "episode");
    let message = match newest {
        Some(age) => {
            format!("the newest checkpoint or handover here is {} (written {age}); {opened} opened since", age.band)
        }
        None => format!("no checkpoint or handover here; {opened} opened"),
    };
    if activity.opened_since >= EPISODES_TO_JUDGE && newest.is_none_or(Age::is_stale) {
        let fix =
            "end a conversation with the host's own exit; if this stays, its end hook does not fire: lockgate setup";
        return Finding::fail(CATEGORY, "writers", message, fix);
    }
    Finding::ok(CATEGORY, "writers", message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::continuity::minute;

    const FRESHNESS: Freshness = Freshness { fresh_minutes: 10, stale_minutes: 100 };

    fn failing(activity: &Activity, now: i64) -> Vec<String> {
        let findings = lifecycle(activity, minute(now), FRESHNESS);
        findings.into_iter().filter(|finding| finding.level == Level::Fail).map(|finding| finding.subject).collect()
    }

    fn mishap(failure: Option<&str>) -> Mishap {
        Mishap { at: minute(0), event: "Stop".into(), failure: failure.map(Into::into) }
    }

    #[test]
    fn writers_are_judged_only_while_episodes_keep_opening() {
        for (has_note, opened_since, now, fails) in [
            (true, 2, 100, true),
            (false, 2, 0, true),
            (true, 9, 99, false),
            (true, 0, 9000, false),
            (true, 1, 9000, false),
            (false, 1, 9000, false),
        ] {
            let activity = Activity { newest_note: has_note.then(|| minute(0)), opened_since, ..Activity::default() };
            assert_eq!(failing(&activity, now) == ["writers"], fails, "{activity:?} at {now}");
        }
    }

    #[test]
    fn a_silent_open_episode_is_stranded_unless_it_is_the_only_one() {
        let open = vec![("old".to_owned(), minute(0)), ("live".to_owned(), minute(90))];
        assert_eq!(failing(&Activity { episodes: 2, open: open.clone(), ..Activity::default() }, 100), ["episode old"]);
        assert_eq!(failing(&Activity { episodes: 1, open: open[..1].to_vec(), ..Activity::default() }, 100), [""; 0]);
        let many = Activity { episodes: 50, open: vec![open[0].clone(); 50], ..Activity::default() };
        assert_eq!(failing(&many, 100).len(), NAMED + 1);
    }

    #[test]
    fn mishaps_count_while_they_are_recent() {
        let activity = Activity { mishaps: vec![mishap(None), mishap(Some("disk full"))], ..Activity::default() };
        assert_eq!([9, 10, 100].map(|now| failing(&activity, now).join(" ")), ["receipts failures", "receipts", ""]);
    }

    #[test]
    fn each_failure_has_a_fix_and_is_one_printable_line() {
        let activity = Activity {
            newest_note: Some(minute(-9000)),
            opened_since: 3,
            episodes: 5,
            open: vec![("0a1b".into(), minute(-200))],
            mishaps: vec![mishap(None), mishap(Some("disk\n\u{1b}[2Jfull"))],
        };
        let findings =
            [activity, Activity::default()].map(|activity| lifecycle(&activity, minute(1), FRESHNESS)).concat();
        let failures: Vec<_> = findings.iter().filter(|finding| finding.level == Level::Fail).collect();
        let subjects: Vec<&str> = failures.iter().map(|finding| &*finding.subject).collect();
        assert_eq!(subjects, ["writers", "episode 0a1b", "receipts", "failures"]);
        assert!(failures.iter().all(|finding| finding.fix.is_some() && !finding.message.contains(char::is_control)));
    }
}
