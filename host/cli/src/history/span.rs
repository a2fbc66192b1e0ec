//! Spans of ticks. Each room counts its own, and the host's tell which were run together.

use anyhow::Result;
use mordant_core::HostTick;
use mordant_sim::Tick;
use mordant_store::Recording;

/// Its first tick and its last.
pub(super) type Span = (Tick, Tick);

/// The same time in all rooms.
#[derive(Clone, Copy)]
pub(super) struct HostSpan(pub(super) HostTick, pub(super) HostTick);

impl HostSpan {
    /// That of a span of the room that is being read. Others may have run on after its last tick.
    pub(super) fn of(recording: &Recording, (from, to): Span) -> Result<Self> {
        let until = match to == recording.last_tick() {
            true => recording.last_host_tick(),
            false => recording.host_tick_of(to)?,
        };
        Ok(Self(recording.host_tick_of(from)?, until))
    }

    /// In the ticks of the room that is being read.
    pub(super) fn within(self, recording: &Recording) -> Result<Span> {
        Ok((tick_by(recording, self.0)?, tick_by(recording, self.1)?))
    }
}

/// A point at which something holds, though not at the one before. It is known not to at `low`, and to
/// hold at `high`. The `cheap` points are tried first.
pub(super) fn narrow(
    (mut low, mut high): (u64, u64),
    cheap: &[Tick],
    mut holds: impl FnMut(u64) -> Result<bool>,
) -> Result<u64> {
    while high > low + 1 {
        let inside = &cheap[cheap.partition_point(|it| it.0 <= low)..];
        let inside = &inside[..inside.partition_point(|it| it.0 < high)];
        let middle = inside.get(inside.len() / 2).map_or(low.midpoint(high), |it| it.0);
        *(if holds(middle)? { &mut high } else { &mut low }) = middle;
    }
    Ok(high)
}

/// The room's last tick by one of the host's, or else its first.
pub(super) fn tick_by(recording: &Recording, at: HostTick) -> Result<Tick> {
    let span = (recording.first_tick().0, recording.last_tick().0 + 1);
    Ok(Tick(narrow(span, &[], |it| Ok(recording.host_tick_of(Tick(it))? > at))? - 1))
}
