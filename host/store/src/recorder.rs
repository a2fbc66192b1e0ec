//! Writing the ticks of a world that has no host.

use std::path::Path;

use mordant_core::{Commit, HostTick};
use mordant_protocol::TickRecord;
use mordant_sim::{Input, World};

use crate::error::{Cause, FileError};
use crate::format::Origin;
use crate::writer::WorldFile;

/// The ticks that wait before they are written: five seconds, at the usual rate.
const RUN_TICKS: usize = 100;

/// How often the whole world is written, as by a host.
const SNAPSHOT_TICKS: u64 = 1200;

/// Writes any world's ticks as a world file, for `mordant replay`, the other tools and the viewer.
///
/// It writes on the caller's thread, a hundred ticks at a time, and the rest when it is closed or dropped.
#[derive(Debug)]
pub struct Recorder {
    /// None once it is closed.
    file: Option<WorldFile>,
    waiting: Commit,
}

impl Recorder {
    /// Starts a file with a world as it is, at any tick. It never replaces a file.
    pub fn create(path: &Path, world: &World) -> Result<Self, FileError> {
        let (mut start, mut waiting) = (Commit::snapshot_of(world), Commit::default());
        (start.host_tick, waiting.first.last) =
            (HostTick(world.current_tick().0), world.current_tick());
        Ok(Self { file: Some(WorldFile::create(path, start, Origin::Serve, false)?), waiting })
    }

    /// Adds the tick that `world` has just run on these inputs. It must follow the last, so with rollback,
    /// record a tick once it is confirmed.
    pub fn record(&mut self, inputs: &[Input], world: &World) -> Result<(), FileError> {
        let (tick, run) = (world.current_tick(), &mut self.waiting.first);
        if let Some(file) = self.file.as_ref().filter(|_| tick.0 != run.last.0 + 1) {
            return Err(Cause::NotTheNext { given: tick, last: run.last }.at(file.path()));
        }
        run.ticks.push(TickRecord { inputs: inputs.to_vec(), hash: TickRecord::hash_of(world) });
        run.last = tick;
        if tick.0.is_multiple_of(SNAPSHOT_TICKS) {
            run.snapshot = Some((world.snapshot(), world.hash()));
        }
        let is_due = run.ticks.len() >= RUN_TICKS || run.snapshot.is_some();
        (self.waiting.host_tick, self.waiting.next_player) =
            (HostTick(tick.0), world.next_player());
        if is_due { self.flush() } else { Ok(()) }
    }

    /// Writes all that waits, and closes the file.
    pub fn close(mut self) -> Result<(), FileError> {
        self.finish()
    }

    /// After an error they go on waiting, so that the file has no gap.
    fn flush(&mut self) -> Result<(), FileError> {
        if let Some(file) = self.file.as_mut().filter(|_| !self.waiting.first.ticks.is_empty()) {
            file.append(std::slice::from_ref(&self.waiting))?;
            self.waiting.first.ticks.clear();
            self.waiting.first.snapshot = None;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), FileError> {
        let flushed = self.flush();
        flushed.and(self.file.take().map_or(Ok(()), WorldFile::close))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            tracing::error!("{error}");
        }
    }
}
