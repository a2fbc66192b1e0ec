//! Moments in a recording, as people name them.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use mordant_sim::Tick;

use crate::error::{Cause, FileError};
use crate::format::Mark;
use crate::recording::Recording;

/// A tick, or something that stands for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// The first tick of a file.
    Start,
    /// Its last.
    End,
    /// This tick.
    Tick(Tick),
    /// So many seconds since 1970 began in UTC.
    Time(u64),
}

/// Reads a tick, `start`, `end`, or a date and time, which is in UTC unless it has an offset.
impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_uppercase();
        let text = text.trim_end_matches("UTC").trim_end();
        let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
        let time = || u64::try_from(text.parse().ok().or_else(in_utc)?.as_second()).ok();
        match (text, text.replace(['_', ','], "").parse()) {
            ("START", _) => Ok(Self::Start),
            ("END", _) => Ok(Self::End),
            (_, Ok(tick)) => Ok(Self::Tick(Tick(tick))),
            _ => time().map(Self::Time).ok_or_else(|| {
                "it must be a tick, start, end, or a time like \"2026-03-17 14:05\" (UTC) or \
                 2026-03-17T14:05+01:00"
                    .into()
            }),
        }
    }
}

/// A time as `2026-03-17 14:05:09`, which reads as a [`Moment`].
pub fn utc_text(utc_s: u64) -> String {
    let time = Timestamp::from_second(utc_s as i64).unwrap_or(Timestamp::MAX);
    time.strftime("%F %T").to_string()
}

impl Recording {
    /// The tick that a moment stands for. A time at which the host was down gives the last tick
    /// before it. One that the clock passed twice, having been set back, is an error.
    pub fn find(&self, moment: Moment) -> Result<Tick, FileError> {
        let found = match moment {
            Moment::Start => Ok(self.first_tick()),
            Moment::End => Ok(self.last_tick()),
            Moment::Tick(tick) => self.check_tick(tick).map(|()| tick),
            Moment::Time(utc_s) => return self.tick_at(utc_s),
        };
        found.map_err(|cause| cause.at(self.path()))
    }

    /// The ticks from one moment to another. A time before the file begins, or after it ends, stands
    /// for that end, as long as the file has some of the span.
    pub fn find_span(&self, from: Moment, to: Moment) -> Result<(Tick, Tick), FileError> {
        let (first, last) = self.time_span()?.unwrap_or((0, u64::MAX));
        let from =
            if matches!(from, Moment::Time(it) if it < first) { Moment::Start } else { from };
        let to = if matches!(to, Moment::Time(it) if it > last) { Moment::End } else { to };
        Ok((self.find(from)?, self.find(to)?))
    }

    fn times(&self) -> Vec<(Tick, u64)> {
        let time = |&(tick, mark)| match mark {
            Mark::Time(utc_s) => Some((tick, utc_s)),
            // Its time is cut to a whole second, so it serves only until a better one.
            Mark::Snapshot(utc_s) if tick == self.first_tick() => Some((tick, utc_s)),
            _ => None,
        };
        let mut times: Vec<_> = self.marks().iter().filter_map(time).collect();
        times.dedup_by_key(|(tick, _)| *tick);
        times
    }

    fn tick_rate_at(&self, tick: Tick) -> Result<u64, FileError> {
        Ok(self.snapshot_before(tick)?.settings().tick_rate.into())
    }

    /// The first and last times that it knows, in seconds since 1970.
    pub fn time_span(&self) -> Result<Option<(u64, u64)>, FileError> {
        let times = self.times();
        let Some((&(_, first), &(tick, last))) = times.first().zip(times.last()) else {
            return Ok(None);
        };
        Ok(Some((
            first,
            last + self.last_tick().0.saturating_sub(tick.0) / self.tick_rate_at(tick)?,
        )))
    }

    fn tick_at(&self, utc_s: u64) -> Result<Tick, FileError> {
        let (times, span) = (self.times(), self.time_span()?);
        // Where the world ran at that time, and where it was down or the clock jumped over it.
        let (mut ran, mut skipped) = (Vec::new(), Vec::new());
        for (place, &(tick, then)) in times.iter().enumerate() {
            let next = times.get(place + 1);
            let goes_on_to = next.map(|it| it.1).filter(|next| *next >= then);
            if utc_s < then || goes_on_to.is_some_and(|next| utc_s >= next) {
                continue;
            }
            let end = next.map_or(self.last_tick().0, |(next, _)| next.0 - 1);
            let found = tick.0 + (utc_s - then) * self.tick_rate_at(tick)?;
            if found <= end {
                ran.push(Tick(found));
            } else if goes_on_to.is_some() && span.is_some_and(|(_, last)| utc_s <= last) {
                skipped.push(Tick(end));
            }
        }
        let wanted = utc_text(utc_s);
        let has = match (&*if ran.is_empty() { skipped } else { ran }, span) {
            ([tick], _) => return Ok(*tick),
            ([first, .., last], _) => format!(
                "{wanted} UTC both at tick {first} and at tick {last}, as the clock was set back: give a tick"
            ),
            (_, Some((first, last))) => {
                format!("{} to {} UTC, and not {wanted}", utc_text(first), utc_text(last))
            }
            (_, None) => "no times".into(),
        };
        Err(Cause::NoSuchTime(has).at(self.path()))
    }
}
