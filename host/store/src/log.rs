//! Reading the log, in which the ticks of all rooms but the first lie mixed.

use mordant_core::{HostTick, Logged};
use mordant_protocol::{TickRecord, unpack};

use crate::error::Cause;
use crate::format;
use crate::reader::Reader;

fn damaged() -> Cause {
    Cause::Damaged("the rooms' log cannot be read".into())
}

/// Gives `visit` each tick that was run from one of the host's ticks to another, in order.
pub(crate) fn each_logged(
    reader: &Reader,
    (from, to): (HostTick, HostTick),
    mut visit: impl FnMut(Logged<'_>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    reader.scan(format::LOG, from.0, |key, packed| {
        for logged in Logged::read_all(&unpack(packed, usize::MAX).ok_or_else(damaged)?) {
            let logged = logged.ok_or_else(damaged)?;
            if (from..=to).contains(&logged.host_tick) {
                visit(logged)?;
            }
        }
        Ok(key < to.0)
    })
}

pub(crate) fn read_record(bytes: &mut &[u8]) -> Result<TickRecord, Cause> {
    TickRecord::read(bytes).ok_or_else(damaged)
}
