//! What a [`Core`] tells its cluster's directory, and makes of the answers.

use mordant_sim::{PlayerId, Standing};

use crate::cluster::{FromDirectory, Heartbeat, Member, Ranked, ToDirectory};
use crate::driver::Core;
use crate::limits::{HEARTBEAT_GAP_MS, HEARTBEAT_MS};
use crate::rooms::stranger;

#[doc(hidden)]
impl Core {
    /// Which host it is, if it is one of a cluster.
    pub fn member(&self) -> Option<Member> {
        self.rooms.member.filter(|_| self.rooms.ledger.is_some())
    }

    /// Takes the time, in milliseconds since 1970 began in UTC, and gives what is to go to the directory.
    /// Call it before the first tick, and after each tick and each commit.
    pub fn poll_directory(&mut self, utc_ms: u64) -> Vec<ToDirectory> {
        let (mut out, tick, stored) = (Vec::new(), self.host_tick(), self.stored_tick());
        let Some(ledger) = &mut self.rooms.ledger else { return out };
        ledger.utc_ms = utc_ms;
        out.extend(ledger.poll_batch(stored).map(ToDirectory::Batch));
        // A host that runs no ticks drops out.
        let last = self.heartbeat;
        let has_passed = |ms| last.is_none_or(|it| tick > it.0 && utc_ms.abs_diff(it.1) >= ms);
        if has_passed(HEARTBEAT_GAP_MS) {
            let vacancy = self.gateway.vacancy(&self.rooms);
            let has_news = last.is_none_or(|it| it.2 != vacancy);
            if has_news || has_passed(HEARTBEAT_MS) || !self.gateway.router.arrived.is_empty() {
                self.heartbeat = Some((tick, utc_ms, vacancy));
                let arrived = std::mem::take(&mut self.gateway.router.arrived);
                let rooms =
                    if self.gateway.takes_clients() { self.rooms.list() } else { Vec::new() };
                out.push(ToDirectory::Heartbeat(Heartbeat { vacancy, arrived, rooms }));
            }
        }
        out.extend(self.gateway.router.lookups.drain(..).map(ToDirectory::Lookup));
        out
    }

    /// Takes what the directory has said. `now_ms` is the clock of [`handle`](Self::handle).
    pub fn handle_directory(&mut self, now_ms: u64, message: FromDirectory) {
        match message {
            FromDirectory::Joined(prefix) => {
                self.gateway.accounts.prefix = Some(prefix);
                self.rooms.join_cluster(prefix);
            }
            FromDirectory::Answer(number, answer) => {
                self.gateway.resume(now_ms, (number, answer), &mut self.rooms, &mut self.outbox)
            }
            FromDirectory::Posted(epochs) => self.rooms.posted(epochs),
            FromDirectory::Boards(cleared, boards) => {
                let standing = |it: Ranked| Standing {
                    player: self.player_of_entry(&it).unwrap_or_else(|| stranger(&it.entry)),
                    name: it.name.into(),
                    score: it.score,
                };
                let boards = (boards.into_iter())
                    .map(|(board, best)| (board, best.into_iter().map(standing).collect()))
                    .collect();
                self.rooms.show_boards(cleared, boards);
            }
        }
    }

    /// The player that an entry of a shared leaderboard has on this host, if any.
    pub fn player_of_entry(&self, ranked: &Ranked) -> Option<PlayerId> {
        match &ranked.account {
            Some(subject) => self.gateway.accounts.with_subject(subject),
            None => self.rooms.ledger.as_ref()?.guest_in(&ranked.entry),
        }
    }

    /// Whether the directory has yet to confirm some of its scores.
    pub fn has_unposted_scores(&self) -> bool {
        self.rooms.ledger.as_ref().is_some_and(|it| !it.is_settled())
    }
}
