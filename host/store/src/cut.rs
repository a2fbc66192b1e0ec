//! Copying part of a recording to a file that stands alone.

use std::path::Path;

use mordant_core::Commit;
use mordant_sim::{Tick, World};
use redb::CompactionMode;

use crate::error::{FileError, unwritable};
use crate::format::Origin;
use crate::recording::Recording;
use crate::writer::WorldFile;

/// A run ends once it has this many inputs and ticks, and a transaction at this many runs.
const RUN_ITEMS: usize = 100_000;
const BATCH_RUNS: usize = 8;

impl Recording {
    /// Writes the ticks from `from` to `to` to a new file. It has the present accounts of the
    /// players at `to`, so that it can be served, and the crash record that follows `to`, if any.
    /// Gives the named players among them who have left for good since, and so have no token.
    pub fn cut(&self, from: Tick, to: Tick, out: &Path) -> Result<Vec<String>, FileError> {
        let accounts = self.accounts()?;
        let end = self.copy(from, to, out, true)?;
        let has_token = |id| accounts.binary_search_by_key(&id, |it| it.0).is_ok();
        let locked_out =
            end.players().into_iter().filter(|it| !it.name.is_empty() && !has_token(it.id));
        Ok(locked_out.map(|player| player.label()).collect())
    }

    /// The same with no accounts, and so with no hashes of tokens and no bans: for a bug report.
    pub fn cut_without_accounts(&self, from: Tick, to: Tick, out: &Path) -> Result<(), FileError> {
        self.copy(from, to, out, false).map(drop)
    }

    /// Gives the world at `to`.
    fn copy(
        &self,
        from: Tick,
        to: Tick,
        out: &Path,
        has_accounts: bool,
    ) -> Result<World, FileError> {
        let (start, end) = (self.world_at(from)?, self.world_at(to)?);
        let accounts = self.accounts()?.into_iter();
        let accounts = accounts.filter(|(id, _)| has_accounts && end.player(*id).is_some());
        let mut closing = Commit::snapshot_of(&end);
        closing.accounts = accounts.map(|(id, account)| (id, Some(account))).collect();
        closing.crash = self.crashes()?.into_iter().find(|crash| crash.tick.0 == to.0 + 1);
        WorldFile::draft(out, Origin::Cut, false, |file| {
            let (mut batch, mut run, mut items) =
                (vec![Commit::snapshot_of(&start)], Commit::default(), 0);
            for (tick, record) in (from.0 + 1..=to.0).map(Tick).zip(self.ticks_after(from)) {
                let record = record?;
                items += 1 + record.inputs.len();
                run.ticks.push(record);
                (run.last, run.snapshot) =
                    (tick, self.snapshot_at(tick).map_err(|it| it.at(self.path()))?);
                if items >= RUN_ITEMS || run.snapshot.is_some() || tick == to {
                    batch.push(std::mem::take(&mut run));
                    items = 0;
                }
                if batch.len() >= BATCH_RUNS {
                    file.append(&std::mem::take(&mut batch))?;
                }
            }
            batch.push(closing);
            file.append(&batch)?;
            file.set_waiting(self.waiting_at(to))?;
            let compacted = file.database.compact(CompactionMode::Maximum);
            compacted.map(drop).map_err(|error| unwritable(error).at(out))
        })?;
        Ok(end)
    }
}
