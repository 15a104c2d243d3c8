//! When a run was in each step, and when it was held. Places are percentages of the run's length.

use jiff::{SignedDuration, Timestamp};
use lockgate_core::entry::{Entry, Record};
use lockgate_core::run::{Run, State};

use super::{lasted, local};

pub struct Timeline {
    /// One for each step.
    pub lanes: Vec<Lane>,
    pub from: String,
    pub to: String,
}

#[derive(Default, Clone)]
pub struct Lane {
    pub bars: Vec<Bar>,
    pub holds: Vec<f64>,
    spent: SignedDuration,
}

#[derive(Clone)]
pub struct Bar {
    pub left: f64,
    pub width: f64,
    /// The run was waiting for a person, blocked, failed or parked.
    pub waits: bool,
}

impl Lane {
    pub fn lasted(&self) -> String {
        let start = Timestamp::UNIX_EPOCH;
        if self.bars.is_empty() { String::new() } else { lasted(start, start + self.spent) }
    }
}

impl Timeline {
    pub fn of(run: &Run, records: &[Record], end: Timestamp) -> Self {
        let whole = end.duration_since(run.started_at).as_secs_f64().max(0.001);
        let place = |at: Timestamp| (at.duration_since(run.started_at).as_secs_f64() / whole).clamp(0.0, 1.0) * 100.0;
        let mut lanes = vec![Lane::default(); run.workflow().steps.len()];
        let (mut step, mut waits, mut parked, mut since) = (run.start.step, false, false, run.started_at);
        let mut close = |step: usize, waits: bool, until: Timestamp, is_hold: bool| {
            // A decision bears the time at which it began, and follows the entries of the checks that it ran.
            let until = until.max(since);
            let (lane, left) = (&mut lanes[step], place(since));
            let width = place(until) - left;
            match lane.bars.last_mut().filter(|bar| bar.waits == waits && left - bar.left - bar.width < 0.01) {
                Some(bar) => bar.width += width,
                None => lane.bars.push(Bar { left, width, waits }),
            }
            lane.holds.extend(is_hold.then(|| place(until)));
            lane.spent += until.duration_since(since);
            since = until;
        };
        for record in records {
            close(step, waits || parked, record.at, matches!(record.entry, Entry::Held { hand_off: false, .. }));
            match record.entry {
                Entry::Reached { step: next, .. } | Entry::SentBack { step: next, .. } => step = next,
                Entry::State { state, .. } => waits = state != State::Working,
                Entry::Parked => parked = true,
                Entry::Taken => parked = false,
                _ => {}
            }
        }
        close(step, waits || parked, end, false);
        for lane in &mut lanes {
            // A moment between two entries of one decision is not worth a bar, unless it is all that the step took.
            let longest = lane.bars.iter().map(|bar| bar.width).fold(0.0, f64::max);
            lane.bars.retain(|bar| bar.width > 0.0 || longest == 0.0);
        }
        Self { lanes, from: local(run.started_at, "%-d %b, %H:%M"), to: local(end, "%-d %b, %H:%M") }
    }
}
