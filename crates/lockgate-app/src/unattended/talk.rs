//! One conversation, within the run's limits, with the host's own limits waited out.

use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use lockgate_core::run::State;
use lockgate_core::text;
use lockgate_core::unattended::{ASSUMED_PER_MILLION, Happened, Row};
use lockgate_hosts::conversation::{self, Conversation, Heard, Trouble, TroubleKind};
use lockgate_system::git::MADE_BY_A_RUN;
use lockgate_system::progress::Progress;

use super::budget::CENT;
use super::{Place, Runner, halt};
use crate::report::local;

/// The waits in a row where the host does not say how long, in seconds. A limit repeats the last; an outage ends there.
const WAITS: [i64; 7] = [2, 5, 15, 60, 180, 480, 900];

impl Runner<'_> {
    /// One try at `row`. It takes more than one conversation only where the host's limit or an outage cuts one short.
    pub(super) fn converse(&self, row: &Row, place: &Place, mut was_cut_off: bool) -> Result<Heard> {
        let (sitting, mut waits) = (self.sitting, 0);
        loop {
            let time_left = self.time_left()?;
            let brief = self.brief(row, place, was_cut_off)?;
            let mut variables = place.variables(sitting);
            variables.push((MADE_BY_A_RUN.0, MADE_BY_A_RUN.1.into()));
            let grant = self.grant(&row.id, place)?;
            let progress = (place.number <= 1).then(|| Progress::show(&row.text));
            let conversation = Conversation {
                root: place.root(),
                checkout: &sitting.checkout,
                brief: &brief,
                arguments: sitting.request.arguments,
                variables: &variables,
                deadline: time_left.min(sitting.config.run.task_time).unsigned_abs(),
                dollars: grant.dollars,
                on_usage: &|usage| grant.note(usage),
            };
            let mut heard = conversation::run(sitting.host, &conversation)?;
            drop(progress);
            heard.last_words = sitting.mask.redact(heard.last_words);

            let trouble = heard.trouble.as_ref().filter(|trouble| trouble.kind != TroubleKind::Other);
            let is_out_of_time = heard.timed_out && time_left < sitting.config.run.task_time;
            let is_out_of_money =
                heard.trouble.is_some() && heard.usage.cost.is_some_and(|it| it + CENT >= grant.dollars);
            // What the agent has ticked is judged, however the host ended.
            let is_try = (trouble.is_none() && !is_out_of_time && !is_out_of_money) || self.is_ticked(row, place);
            let millis = heard.elapsed.as_millis() as u64;
            self.record(Happened::Conversed { task: row.id.clone(), usage: heard.usage, millis, is_try })?;
            drop(grant);
            // The agent may have committed, or changed the branch.
            place.return_to(sitting, &row.commit)?;
            self.plan().keep_edits(sitting, place)?;
            if is_try {
                self.tell_of_no_cost(&heard);
                return Ok(heard);
            }
            if let Some(trouble) = trouble {
                self.wait_out(sitting.host.name(), trouble, heard.resets_at, &mut waits)?;
            }
            was_cut_off = true;
        }
    }

    fn time_left(&self) -> Result<SignedDuration> {
        let left = self.sitting.deadline.duration_since(Timestamp::now());
        if !left.is_positive() {
            let limit = self.sitting.config.run.max_time;
            return halt(State::Blocked, format!("the time limit of {limit:#} is reached (--max-time)"));
        }
        Ok(left)
    }

    fn tell_of_no_cost(&self, heard: &Heard) {
        let host = self.sitting.host.name();
        if heard.usage.cost.is_none() && !heard.timed_out {
            self.told_of_no_cost.call_once(|| {
                self.sitting.say(&match heard.usage.total {
                    0 => format!(
                        "{host} reported no cost and no tokens, so the cost limit counts an estimate from its time."
                    ),
                    _ => format!(
                        "{host} reported no cost, so the cost limit counts ${ASSUMED_PER_MILLION} for a million tokens."
                    ),
                });
            });
        }
    }

    /// Waits until `trouble` of `host` may be over, or stops the run if waiting cannot help. `waits` counts them.
    pub(super) fn wait_out(
        &self,
        host: &str,
        trouble: &Trouble,
        resets_at: Option<Timestamp>,
        waits: &mut usize,
    ) -> Result<()> {
        let Trouble { kind, message } = trouble;
        let what = match kind {
            TroubleKind::Limit => "has hit a rate or usage limit",
            TroubleKind::Outage if *waits < WAITS.len() => "cannot reach its model",
            TroubleKind::Outage => {
                return halt(State::Blocked, format!("{host} still cannot reach its model: {message}"));
            }
            TroubleKind::Untrusted => {
                return halt(
                    State::Waiting,
                    format!("{host} does not trust your checkout. Start it there, and trust the folder"),
                );
            }
            TroubleKind::Account | TroubleKind::Other => {
                return halt(State::Waiting, format!("{host} needs a login, a key or credit: {message}"));
            }
        };
        let (now, pause) = (Timestamp::now(), SignedDuration::from_secs(WAITS[(*waits).min(WAITS.len() - 1)]));
        let until = resets_at.filter(|at| *at > now).map_or(now + pause, |at| at + SignedDuration::from_secs(1));
        let (why, at) = (format!("{host} {what} ({})", text::line(message, 160)), local(until, "%-d %b, %H:%M:%S"));
        if until >= self.sitting.deadline {
            return halt(
                State::Blocked,
                format!("{why}, and waiting until {at} would pass the time limit (--max-time)"),
            );
        }
        *waits += 1;
        self.sitting.say(&format!("{why}. Waiting until {at}; this is no failed try."));
        self.set_state(State::Working, &format!("{why}; it goes on at {at}"))?;
        // By the clock, which goes on while the machine sleeps.
        while Timestamp::now() < until {
            std::thread::sleep(Duration::from_millis(250));
        }
        Ok(())
    }
}
