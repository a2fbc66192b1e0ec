//! The host of a game's test. It ticks every room, carries their letters, and keeps what each player
//! is told. The room that the test is in is the world that is lent to it, and the others are here.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::game::compile;
use super::syntax;
use crate::model::{
    Action, Audience, Call, CallError, Content, Event, Input, Leaderboards, Letter, Message,
    PlayerId, Random, Refusal, RoomInfo, RoomKind, ScriptError, Transfer, Traveller, Value,
};
use crate::rules::{Ctx, Fallible, budget};
use crate::store::Snapshot;

/// What a room's tick costs the test: it can run two million, a day and more of the game.
const TICK_OPS: usize = 50;

/// What opening a room costs it, so that it cannot open more than a thousand.
const ROOM_OPS: usize = 100_000;

/// What the clock says when a test starts: noon on Monday 1 January 2024, UTC.
const START_UTC_S: u64 = 1_704_110_400;

/// What `rooms.empty_ms` is by default.
const HOLD_MS: u32 = 300_000;

/// The rooms of a game that is tested, each as a new world with the game's script.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TestRooms {
    /// Each zone's name, whether it is instanced, and its world. A test starts in the first.
    pub zones: Vec<(Arc<str>, bool, Snapshot)>,
    /// A room with a code. A test of a game with no zones starts in one.
    pub room: Option<Snapshot>,
    /// Runs only the tests whose names contain this.
    pub only: Option<String>,
}

/// What waits for a room's next tick.
#[derive(Default)]
struct Inbox {
    first: Vec<Input>,
    letters: Vec<Arc<Letter>>,
    scores_version: u64,
}

#[derive(Default)]
pub(super) struct Bench {
    plan: TestRooms,
    /// By their names, in lower case.
    inboxes: BTreeMap<String, Inbox>,
    others: BTreeMap<String, Ctx>,
    boards: Leaderboards,
    kept: BTreeMap<PlayerId, Traveller>,
    pub(super) next_player: PlayerId,
    /// What each player has been told, and has not read yet.
    pub(super) unread: BTreeMap<PlayerId, Vec<Arc<Message>>>,
    pub(super) printed: Vec<Arc<str>>,
    pub(super) emitted: Vec<(Arc<str>, Value)>,
    /// That of the last call.
    pub(super) outcome: Option<Result<Value, CallError>>,
    /// Kept here, where a `catch` cannot hide it.
    pub(super) failure: Option<ScriptError>,
}

fn name_of(cx: &Ctx) -> &str {
    cx.store.room().map_or("", |room| &room.name)
}

fn key_of(cx: &Ctx) -> String {
    name_of(cx).to_ascii_lowercase()
}

/// Why a letter was refused: in the words of `can_join`, if it has given any.
fn reason_for(cx: &Ctx, letter: &Letter, why: Refusal) -> String {
    let told = |event: &Event| match (event, &letter.content) {
        (Event::Told(Audience::Player(to), message), Content::Player(it))
            if *to == it.traveller.player =>
        {
            if let Message::Notice(text) = &**message {
                Some(text.to_string())
            } else {
                None
            }
        }
        _ => None,
    };
    cx.events.iter().rev().find_map(told).unwrap_or_else(|| why.to_string())
}

impl Bench {
    /// Around the world that a test starts in. One that was recorded stays the room that it was.
    pub(super) fn start(&mut self, cx: &mut Ctx, plan: &TestRooms) -> Fallible<()> {
        (self.plan, self.next_player) = (plan.clone(), cx.store.globals.next_player);
        let first = match (plan.zones.first(), &plan.room) {
            (Some((name, ..)), _) => Some((name.clone(), RoomKind::Zone)),
            (None, room) => room.as_ref().map(|_| ("ROOM0".into(), RoomKind::Coded)),
        };
        if let Some((name, kind)) = first.filter(|_| cx.store.room().is_none()) {
            cx.store.put_room(Some(self.describe(name, kind).into()));
        }
        self.inboxes.insert(key_of(cx), Inbox::default());
        let is_new = cx.store.globals.tick.0 == 0;
        let utc_s = if is_new { START_UTC_S } else { cx.store.globals.unix_time_s() };
        for (name, _, world) in
            plan.zones.iter().filter(|it| !it.1 && !it.0.eq_ignore_ascii_case(name_of(cx)))
        {
            self.open(world, name, RoomKind::Zone, utc_s)?;
        }
        if is_new {
            cx.store.globals.set_ids_apart();
            self.tick(cx, Some(&Input::Time(utc_s)))?;
        }
        Ok(())
    }

    fn describe(&self, name: Arc<str>, kind: RoomKind) -> RoomInfo {
        let zones = self.plan.zones.iter().map(|it| (it.0.clone(), it.1)).collect();
        RoomInfo { id: self.inboxes.len() as u64, name, kind, zones, hold_ms: HOLD_MS }
    }

    fn open(&mut self, world: &Snapshot, name: &str, kind: RoomKind, utc_s: u64) -> Fallible<()> {
        budget::pay(ROOM_OPS)?;
        let mut cx = Ctx::restore(world, compile).map_err(|error| error.to_string())?;
        let room = self.describe(name.into(), kind);
        cx.store.globals.random = Random::new(cx.store.globals.seed.wrapping_add(room.id));
        cx.store.globals.set_ids_apart();
        cx.store.put_room(Some(room.into()));
        self.inboxes
            .insert(key_of(&cx), Inbox { first: vec![Input::Time(utc_s)], ..Inbox::default() });
        self.others.insert(key_of(&cx), cx);
        Ok(())
    }

    /// Gives its code.
    pub(super) fn open_room(&mut self, cx: &Ctx) -> Fallible<String> {
        let world =
            self.plan.room.clone().ok_or("the game has no rooms with codes: set rooms.max")?;
        let code = format!("ROOM{}", self.inboxes.len());
        self.open(&world, &code, RoomKind::Coded, cx.store.globals.unix_time_s()).map(|()| code)
    }

    /// Makes another room the one that is lent.
    pub(super) fn visit(&mut self, cx: &mut Ctx, room: &str) -> Fallible<()> {
        self.settle(cx)?;
        if !room.eq_ignore_ascii_case(name_of(cx)) {
            let other = self.others.remove(&room.to_ascii_lowercase());
            let left =
                std::mem::replace(cx, other.ok_or_else(|| format!("there is no room {room}"))?);
            self.others.insert(key_of(&left), left);
        }
        Ok(())
    }

    pub(super) fn room_of(&self, cx: &Ctx, player: PlayerId) -> Option<String> {
        let mut rooms = [cx].into_iter().chain(self.others.values());
        rooms.find(|it| it.store.player(player).is_some()).map(|it| name_of(it).to_owned())
    }

    /// Visits a player's room, if they are in one.
    pub(super) fn follow(&mut self, cx: &mut Ctx, player: PlayerId) -> Fallible<()> {
        self.room_of(cx, player).map_or(Ok(()), |room| self.visit(cx, &room))
    }

    /// What brings a player back: where they are away, or else in the room that is lent.
    pub(super) fn way_back(&mut self, cx: &mut Ctx, player: PlayerId) -> Fallible<Input> {
        let Some(traveller) = self.kept.get(&player).cloned() else {
            return self.follow(cx, player).map(|()| Input::Return(player));
        };
        let content = Content::Player(
            Transfer { traveller, place: None, failure: None, must_enter: false }.into(),
        );
        Ok(Input::Receive(Letter { from: "".into(), to: name_of(cx).into(), content }.into()))
    }

    /// What has `on_command` called: where a player is, or else in the room that is lent.
    pub(super) fn call(
        &mut self,
        cx: &mut Ctx,
        player: Option<PlayerId>,
        action: Action,
    ) -> Fallible<Input> {
        player.iter().try_for_each(|it| self.follow(cx, *it))?;
        let visitor = player.and_then(|it| self.kept.get(&it).cloned());
        Ok(Input::Receive(Letter::from(Call { number: 0, action, player, visitor }).into()))
    }

    /// Whether a room has yet to get a letter or a score.
    pub(super) fn has_mail(&self) -> bool {
        self.inboxes
            .values()
            .any(|it| !it.letters.is_empty() || it.scores_version != self.boards.version())
    }

    /// Runs one tick of each room, and returns why the input was refused, if it was. The time of day
    /// and a reload are for all rooms.
    pub(super) fn tick(
        &mut self,
        cx: &mut Ctx,
        input: Option<&Input>,
    ) -> Fallible<Option<Refusal>> {
        self.settle(cx)?;
        let refusal = self.tick_room(cx, input)?;
        for key in self.others.keys().cloned().collect::<Vec<_>>() {
            let mut other = self.others.remove(&key).expect("it was listed");
            let outcome = self.tick_room(
                &mut other,
                input.filter(|it| matches!(it, Input::Time(_) | Input::Reload(_))),
            );
            self.others.insert(key, other);
            outcome?;
        }
        Ok(refusal)
    }

    fn tick_room(&mut self, cx: &mut Ctx, input: Option<&Input>) -> Fallible<Option<Refusal>> {
        budget::pay(TICK_OPS)?;
        let (key, mut refusal, mut waiting) = (key_of(cx), None, Vec::new());
        let inbox = self.inboxes.entry(key.clone()).or_default();
        let news =
            self.boards.since(std::mem::replace(&mut inbox.scores_version, self.boards.version()));
        let mut inputs = std::mem::take(&mut inbox.first);
        inputs.extend(news.into_iter().map(Input::Scores));
        inputs.extend(inbox.letters.drain(..).map(Input::Receive).chain(input.cloned()));
        syntax::with_deep_stack(|| cx.tick(&inputs));
        cx.store.forget_changes();
        for event in &cx.events {
            let Event::Refused { input: place, why } = *event else { continue };
            match &inputs[place] {
                _ if input.is_some() && place + 1 == inputs.len() => refusal = Some(why),
                Input::Receive(letter) if why == Refusal::Busy => waiting.push(letter.clone()),
                Input::Receive(letter) => self.send_back(letter, &reason_for(cx, letter, why)),
                _ => {}
            }
        }
        self.inboxes.entry(key).or_default().letters.splice(..0, waiting);
        self.settle(cx).map(|()| refusal)
    }

    /// Finishes what the test's own calls have set off, and hands out what was said and sent.
    pub(super) fn settle(&mut self, cx: &mut Ctx) -> Fallible<()> {
        cx.catch_up();
        for event in std::mem::take(&mut cx.events) {
            match event {
                Event::Printed { text, .. } => self.printed.push(text),
                Event::ScriptFailed(error) => _ = self.failure.get_or_insert((*error).clone()),
                Event::Joined(player) => _ = self.kept.remove(&player),
                Event::Sent(letter) => self.route(letter, cx.store.globals.unix_time_s())?,
                Event::Told(audience, message) => {
                    budget::spend(cx.store.present_count());
                    for player in cx.store.present_players().filter(|it| cx.hears(it.id, audience))
                    {
                        self.unread.entry(player.id).or_default().push(message.clone());
                    }
                }
                _ => {}
            }
        }
        self.failure.as_ref().map_or(Ok(()), |error| Err(error.to_string()))
    }

    fn route(&mut self, letter: Arc<Letter>, utc_s: u64) -> Fallible<()> {
        match &letter.content {
            Content::Keep(it) => _ = self.kept.insert(it.player, (**it).clone()),
            Content::Score { board, player, name, amount } => {
                _ = self.boards.add(board, *player, name, *amount)?
            }
            Content::ClearScores { board } => _ = self.boards.clear(board),
            Content::Emit { name, data } => self.emitted.push((name.clone(), data.clone())),
            Content::Answer(answer) => {
                self.kept.extend(answer.visitor.clone().map(|it| (it.player, it)));
                self.outcome = Some(answer.outcome.clone());
            }
            Content::Ban { player, ms, reason } => {
                let inbox = self.inboxes.entry(letter.from.to_ascii_lowercase()).or_default();
                inbox.first.extend((*ms > 0).then(|| Input::Kick(*player, (**reason).into())));
            }
            Content::OpenInstance { zone } => {
                let world = self.plan.zones.iter().find(|it| it.0 == *zone).map(|it| it.2.clone());
                world
                    .map(|world| self.open(&world, &letter.to, RoomKind::Instance, utc_s))
                    .transpose()?;
            }
            _ => self.post(letter),
        }
        Ok(())
    }

    fn post(&mut self, letter: Arc<Letter>) {
        match self.inboxes.get_mut(&letter.to.to_ascii_lowercase()) {
            Some(inbox) => inbox.letters.push(letter),
            None => self.send_back(&letter, "there is no such room"),
        }
    }

    fn send_back(&mut self, letter: &Letter, why: &str) {
        letter.clone().returned(why).into_iter().for_each(|back| self.post(back.into()));
    }
}
