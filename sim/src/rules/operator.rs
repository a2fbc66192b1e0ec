//! Calls from an operator or a website. One is done whole in the tick that takes it, and never waits in
//! the world: so the host can store its answer in the same commit.

use super::ctx::{Ctx, Outcome};
use crate::model::CallErrorKind::{Invalid, NotFound, Refused, ScriptFailed, Taken};
use crate::model::limits::{CHAT_CHARS, KEY_BYTES};
use crate::model::{
    Action, Answer, Audience, Baggage, Call, CallError, Content, Event, Holder, Hook, Message,
    Player, PlayerId, Pos, Presence, Refusal, Stored, Tenure, Traveller, Value, is_good_new_name,
    is_space,
};

/// The key of a player's data that has the end of their mute, in seconds since 1970. As data, it goes
/// wherever they do.
pub const MUTED_UNTIL: &str = "mordant.muted_until";

/// A call's outcome, unless it has to wait.
type Attempt = Result<Result<Value, CallError>, Refusal>;

impl Ctx {
    pub(super) fn receive_call(&mut self, call: &Call) -> Outcome {
        self.take_in(|cx| {
            cx.or_undo(|cx| {
                call.visitor.iter().try_for_each(|it| cx.unpack_visitor(it))?;
                call.player.iter().try_for_each(|id| cx.known(*id).map(drop))
            })?;
            let outcome = match (&call.action, call.player) {
                (Action::Command(words), player) => cx.run_call(words, player)?,
                (Action::Rename(name), Some(id)) => cx.rename(id, name.trim_matches(is_space))?,
                (Action::Mute(ms), Some(id)) => Ok(cx.mute(id, *ms).into()),
                (Action::Erase, Some(id)) => cx.erase_or_kick(id)?,
                (_, None) => Err(Invalid.because("that takes a player")),
            };
            let visitor = call.visitor.as_ref().and_then(|it| cx.pack_visitor(it));
            cx.send("", Content::Answer(Answer { number: call.number, outcome, visitor }.into()));
            Ok(())
        })
    }

    fn run_call(&mut self, words: &[Box<str>], player: Option<PlayerId>) -> Attempt {
        #[cfg(feature = "planted-panic")]
        assert!(words.join(" ") != "planted panic", "a planted panic");
        let rest: Value = words.iter().skip(1).map(|word| &**word).collect();
        let Some(name) =
            words.first().filter(|it| it.len() <= KEY_BYTES && rest.is_within_limits())
        else {
            return Ok(Err(Invalid.because(format!("refused: {}", Refusal::BadValue))));
        };
        self.calls.caller = player;
        let outcome = self.offer(Hook::Command, || [(**name).into(), rest]);
        self.calls.caller = None;
        Ok(match (outcome, self.last_failure()) {
            (Ok(()), _) => Ok(std::mem::take(&mut self.calls.answer)),
            (Err(Refusal::HookFailed), Some(error)) => Err(CallError {
                kind: if error.thrown { Refused } else { ScriptFailed },
                message: error.message.clone(),
                trace: Some(error.to_string()),
            }),
            (Err(Refusal::NoHook), _) => Err(NotFound.because("the script has no on_command")),
            (Err(why), _) => return Err(why),
        })
    }

    /// The player whom the running `on_command` is about.
    pub(crate) fn caller(&self) -> Option<PlayerId> {
        self.calls.caller
    }

    /// Why `can_name` will not have a name, if it will not.
    fn objection_to(&mut self, name: &str) -> Result<Option<String>, Refusal> {
        if name.is_empty() || !self.has(Hook::CanName) {
            return Ok(None);
        }
        match (self.ask(Hook::CanName, || [name.into()]), &self.calls.answer) {
            (Ok(()), Value::Text(text)) => Ok(Some(text.chars().take(CHAT_CHARS).collect())),
            (Ok(()), _) => Ok(None),
            (Err(Refusal::Busy), _) => Err(Refusal::Busy),
            (Err(_), _) => Ok(Some("the game does not allow that name".into())),
        }
    }

    /// Refuses a newcomer whose name the script will not have, and tells them why.
    pub(super) fn judge_name(&mut self, player: &Player) -> Outcome {
        let Some(why) = self.objection_to(&player.name)? else { return Ok(()) };
        let notice = Message::Notice(why.into());
        self.events.push(Event::Told(Audience::Player(player.id), notice.into()));
        Err(Refusal::BadName)
    }

    fn rename(&mut self, id: PlayerId, name: &str) -> Attempt {
        if name.is_empty() || !is_good_new_name(name, self.store.rules()) {
            return Ok(Err(Invalid.because(Refusal::BadName)));
        } else if self.store.player_named(name).is_some_and(|it| it.id != id) {
            return Ok(Err(Taken.because("that name belongs to another player")));
        } else if let Some(why) = self.objection_to(name)? {
            return Ok(Err(Refused.because(why)));
        }
        let mut player = Player { name: name.into(), ..self.known(id)?.clone() };
        // A guest who gets a name lasts, as if they had come with it.
        if player.tenure == Tenure::Grace && player.presence != Presence::Away {
            player.tenure = self.tenure_here(Tenure::Lasting);
        }
        self.store.mark_renamed(player.units());
        self.store.put_player(id, Some(player));
        Ok(Ok(id.into()))
    }

    fn mute(&mut self, id: PlayerId, ms: u64) -> PlayerId {
        let until = Some(self.end_of_mute(ms)).filter(|it| *it != Value::Nothing);
        self.store.put_value(
            Holder::Player(id),
            MUTED_UNTIL.into(),
            until.as_ref().map(Stored::new),
        );
        id
    }

    /// What is kept under [`MUTED_UNTIL`] for a mute that starts now.
    pub(super) fn end_of_mute(&self, ms: u64) -> Value {
        let until_s = self.store.globals.unix_time_s() + ms.div_ceil(1000).min(1 << 40);
        if ms == 0 { Value::Nothing } else { Value::Int(until_s as i64) }
    }

    pub(crate) fn is_muted(&self, id: PlayerId) -> bool {
        let until_s = self.store.value(Holder::Player(id), MUTED_UNTIL).and_then(Stored::as_int);
        until_s.is_some_and(|it| it > self.store.globals.unix_time_s() as i64)
    }

    /// One who is here leaves in the usual way, with their hooks, and the host asks again.
    fn erase_or_kick(&mut self, id: PlayerId) -> Attempt {
        match self.known(id)?.presence {
            Presence::Away => self.forget(id)?,
            _ => self.kick(id, "this player has been erased".into())?,
        }
        Ok(Ok(id.into()))
    }

    /// As they do not last here, they hold no name, and their units are off the map.
    fn unpack_visitor(&mut self, visitor: &Traveller) -> Outcome {
        let id = visitor.player;
        self.can_hold(&visitor.name, Some(id))?;
        self.afford_baggage(visitor)?;
        let player = Player::new(id, &visitor.name, Tenure::Grace);
        self.store.put_player(id, Some(Player { presence: Presence::Away, ..player }));
        let Baggage { data, units, timers, .. } = visitor.baggage.unpack();
        for (key, value) in data {
            self.store.put_value(Holder::Player(id), key, Some(value));
        }
        self.unpack_timers(id, timers, false)?;
        self.place_units(id, units, Some(Pos::new(0, 0)), true)
    }

    fn pack_visitor(&mut self, before: &Traveller) -> Option<Traveller> {
        self.store.player(before.player)?;
        let (after, old) = (self.pack(before.player), before.baggage.unpack());
        let Baggage { data, units, lent_units, timers, .. } = after.baggage.unpack();
        let mut units = if self.lends_units() { lent_units } else { units };
        // Their ids and places are those of the room that they may go back to.
        for (new, old) in units.iter_mut().zip(&old.units) {
            new.unit = new.unit.at(old.unit.pos());
            new.unit.id = old.unit.id;
        }
        let baggage = Baggage { data, units, timers, ..old }.pack();
        Some(Traveller { name: after.name, baggage, ..before.clone() })
    }
}
