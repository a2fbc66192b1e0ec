//! What an operator or a website asks of a [`Core`], and learns from it.

use mordant_sim::CallErrorKind::{Invalid, NotFound, Taken};
use mordant_sim::{Action, CallError, Input, Leaderboards, PlayerId};
use sha2::{Digest, Sha256};

use crate::auth::Auth;
use crate::driver::Core;
use crate::feed::Feed;
use crate::gateway::{check_subject, default_name};
use crate::limits::SEARCH_STEP;
use crate::receipts::Idempotency;
use crate::request::{Measure, Reply, Request, Target, Who};
use crate::rooms::{Callee, Whereabouts};
use crate::script_log::ScriptLog;
use crate::shared::{HostTick, RoomId};

#[doc(hidden)]
impl Core {
    /// Sets who may log in from now on.
    pub fn set_auth(&mut self, auth: Auth) {
        self.gateway.auth = auth;
    }

    /// Starts on a request, and gives the number under which [`poll_reply`](Self::poll_reply) answers it.
    pub fn request(&mut self, request: Request) -> u64 {
        let number = self.rooms.next_request();
        let started = match request {
            Request::Do { words, target, key } => self.command(number, words, target, key),
            Request::Create { account, name } => self.create(number, &account, name),
            Request::Moderate(who, measure) => self.moderate(number, &who, measure),
        };
        started.unwrap_or_else(|why| self.rooms.reply(number, Err(why)));
        number
    }

    /// The next request whose outcome is stored, and its reply.
    pub fn poll_reply(&mut self) -> Option<(u64, Reply)> {
        self.rooms.poll_reply()
    }

    /// What the scripts have emitted.
    pub fn feed(&self) -> &Feed {
        &self.rooms.feed
    }

    /// Every total of every leaderboard.
    pub fn leaderboards(&self) -> &Leaderboards {
        self.rooms.boards()
    }

    /// The subject of the tickets that lead to a player, if any do.
    pub fn account_of(&self, player: PlayerId) -> Option<&str> {
        self.gateway.accounts.subject_of(player)
    }

    /// When a player's ban ends, in seconds since 1970 began in UTC, if they have one that does.
    pub fn ban_end_of(&self, player: PlayerId) -> Option<u64> {
        self.ban_of(player).and(self.gateway.accounts.profile(player))?.ban_until_s
    }

    /// Where a player is.
    pub fn whereabouts(&self, player: PlayerId) -> Option<Whereabouts<'_>> {
        self.rooms.whereabouts(player)
    }

    /// If a player is connected: their ping, once it is known, and the bytes that wait for them.
    pub fn line_of(&self, player: PlayerId) -> Option<(Option<u16>, usize)> {
        self.gateway.line_of(player)
    }

    /// The next few players from an id on, in order: as many as can be looked at between two ticks.
    pub fn player_ids(&self, from: PlayerId) -> Vec<PlayerId> {
        self.rooms.player_ids(from, SEARCH_STEP)
    }

    /// The script's errors, and the latest chat.
    pub fn script_log(&self) -> &ScriptLog {
        &self.rooms.script_log
    }

    /// Has all that was done so far stored with the next tick, and gives that.
    pub fn barrier(&mut self) -> HostTick {
        self.rooms.journal.barrier()
    }

    /// The last tick that a crash cannot undo.
    pub fn stored_tick(&self) -> HostTick {
        self.rooms.journal.stored()
    }

    /// The one player whom an id, a name or an account means. An account may have outlasted its player.
    pub fn find(&self, who: &Who) -> Result<PlayerId, CallError> {
        let is_known = |id: &PlayerId| self.has_player(*id) || self.account_of(*id).is_some();
        let (found, what) = match who {
            Who::Id(id) => (Vec::from_iter(Some(*id).filter(is_known)), format!("player #{id}")),
            Who::Name(name) => (self.rooms.players_named(name), format!("player {name:?}")),
            Who::Account(subject) => {
                let found = self.gateway.accounts.with_subject(subject);
                (Vec::from_iter(found), format!("account {subject:?}"))
            }
        };
        match found[..] {
            [] => Err(NotFound.because(format!("there is no {what}"))),
            [only] => Ok(only),
            _ => {
                let ids = Vec::from_iter(found.iter().map(|id| format!("#{id}"))).join(" or ");
                Err(Invalid.because(format!("{what} may be {ids}: give the id")))
            }
        }
    }

    /// The same, for a call, which needs a player who exists.
    fn callee(&mut self, who: &Who) -> Result<Callee, CallError> {
        let player = self.find(who)?;
        self.gateway.revive(player, &mut self.rooms);
        Ok(Callee::Player(player))
    }

    fn command(
        &mut self,
        number: u64,
        words: Box<[Box<str>]>,
        target: Target,
        key: Option<String>,
    ) -> Result<(), CallError> {
        let idempotency = key.map(|key| {
            let request = postcard::to_stdvec(&(&words, &target)).expect("requests serialise");
            Idempotency { key: Sha256::digest(key).into(), request: Sha256::digest(request).into() }
        });
        // First, as the player of a call that was done may have gone since.
        if idempotency.is_some_and(|it| self.rooms.repeat(number, it)) {
            return Ok(());
        }
        let callee = match &target {
            Target::First => Callee::Room(RoomId::FIRST),
            Target::Room(name) => {
                let missing = || NotFound.because(format!("there is no room {name:?}"));
                Callee::Room(self.rooms.room_id(name).ok_or_else(missing)?)
            }
            Target::Player(who) => self.callee(who)?,
        };
        self.rooms.call(number, callee, Action::Command(words), idempotency);
        Ok(())
    }

    fn create(
        &mut self,
        number: u64,
        subject: &str,
        name: Option<String>,
    ) -> Result<(), CallError> {
        check_subject(subject).map_err(|why| Invalid.because(why))?;
        if let Some(player) = self.gateway.accounts.with_subject(subject) {
            self.rooms.reply_after_creation(number, player);
            return Ok(());
        }
        let player = self.rooms.next_player;
        self.rooms.next_player.0 += 1;
        self.gateway.accounts.issue(player, None);
        self.gateway.accounts.link(player, subject, &default_name(player));
        self.rooms.create(player, &default_name(player));
        let name = name.unwrap_or_else(|| default_name(player));
        self.rooms.call(number, Callee::NewPlayer(player), Action::Rename(name.into()), None);
        Ok(())
    }

    fn moderate(&mut self, number: u64, who: &Who, measure: Measure) -> Result<(), CallError> {
        let player = self.find(who)?;
        let action = match measure {
            Measure::Mute(ms) => Some(Action::Mute(ms)),
            Measure::Rename(name) => Some(Action::Rename(name.into())),
            Measure::Erase => Some(Action::Erase),
            Measure::Link(subject) => self.link(player, &subject)?,
            Measure::Kick(why) => {
                self.submit(Input::Kick(player, why.into()));
                None
            }
            Measure::Ban(why, ms) => {
                self.gateway.ban(player, (&why, ms), &mut self.rooms, &mut self.outbox);
                None
            }
            Measure::Unban => {
                self.unban(player);
                None
            }
            Measure::LogOut => {
                self.log_out(player);
                None
            }
        };
        match action {
            Some(action) => {
                let callee = self.callee(&Who::Id(player))?;
                self.rooms.call(number, callee, action, None);
            }
            None => self.rooms.reply(number, Ok(player.into())),
        }
        Ok(())
    }

    /// Gives what a guest needs in order to last.
    fn link(&mut self, player: PlayerId, subject: &str) -> Result<Option<Action>, CallError> {
        check_subject(subject).map_err(|why| Invalid.because(why))?;
        let accounts = &mut self.gateway.accounts;
        let Some(profile) = accounts.profile(player) else {
            return Err(Invalid.because("a bot, or a player of protocol 1, can have no account"));
        };
        if let Some(other) = accounts.with_subject(subject).filter(|it| *it != player) {
            return Err(Taken.because(format!("that account is player #{other}'s")));
        }
        let name = self.rooms.whereabouts(player).map_or(&*profile.name, |it| it.name()).to_owned();
        accounts.link(player, subject, &name);
        Ok(name.is_empty().then(|| Action::Rename(default_name(player).into())))
    }

    fn log_out(&mut self, player: PlayerId) {
        let why = "this player has been logged out";
        self.gateway.disconnect(player, why, &mut self.rooms, &mut self.outbox);
        let accounts = &mut self.gateway.accounts;
        if accounts.profile(player).is_some() {
            let utc_s = accounts.utc_s;
            accounts.issue(player, None);
            accounts.edit(player, |it| it.profile.logged_out_s = Some(utc_s));
        }
    }
}
