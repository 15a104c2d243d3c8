//! What one conversation leaves for the next, and the rules that notice when nothing is left any more.

use std::fmt;

use jiff::Timestamp;

use crate::config::Freshness;
use crate::text;

pub mod health;
pub mod note;
pub mod resume;

/// How long ago something was, and what `[session.freshness]` makes of that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Age {
    minutes: u64,
    pub band: Band,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Band {
    Fresh,
    Aging,
    Stale,
}

impl Age {
    /// A time in the future, after a clock was set back, has no age.
    pub fn of(then: Timestamp, now: Timestamp, freshness: Freshness) -> Self {
        let minutes = u64::try_from(now.duration_since(then).as_mins()).unwrap_or(0);
        let band = match minutes {
            _ if minutes >= freshness.stale_minutes.into() => Band::Stale,
            _ if minutes >= freshness.fresh_minutes.into() => Band::Aging,
            _ => Band::Fresh,
        };
        Self { minutes, band }
    }

    pub fn is_stale(self) -> bool {
        self.band == Band::Stale
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (unit, minutes) = match self.minutes {
            0 => return f.write_str("just now"),
            1..120 => ("minute", 1),
            120..2880 => ("hour", 60),
            _ => ("day", 1440),
        };
        write!(f, "{} ago", text::count((self.minutes / minutes) as usize, unit))
    }
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Fresh => "fresh",
            Self::Aging => "aging",
            Self::Stale => "stale",
        })
    }
}

#[cfg(test)]
fn minute(minute: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + minute * 60).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thresholds_divide_ages_into_bands() {
        let freshness = Freshness { fresh_minutes: 10, stale_minutes: 200 };
        for (minutes, expected) in [
            (-5, "fresh, just now"),
            (9, "fresh, 9 minutes ago"),
            (10, "aging, 10 minutes ago"),
            (199, "aging, 3 hours ago"),
            (200, "stale, 3 hours ago"),
            (9000, "stale, 6 days ago"),
        ] {
            let age = Age::of(minute(0), minute(minutes), freshness);
            assert_eq!(format!("{}, {age}", age.band), expected);
        }
    }
}
