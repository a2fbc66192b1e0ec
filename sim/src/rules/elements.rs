//! The elements on players' screens, and what players do with them.
//!
//! They are kept beside the panels. A player is shown everyone's and their own, and of two with one
//! name, their own.

use super::ctx::{Ctx, Outcome};
use crate::model::{
    Command, Event, Fields, Holder, Hook, PlayerId, Pos, Refusal, Stored, UnitId, Value, is_space,
    steers,
};

/// Sets an element's key apart from a panel's.
const PREFIX: &str = "element ";

/// A countdown keeps the world time at which it ends, and is sent the time that is left.
pub(super) const ENDS: &str = "ends_ms";

pub(super) fn key_of(name: &str) -> String {
    [PREFIX, name].concat()
}

impl Ctx {
    /// An element of one player's own, or of everyone's, as it is sent.
    pub(crate) fn element(&self, screen: Option<PlayerId>, name: &str) -> Option<Fields> {
        let stored = self.store.value(Holder::Screen(screen), &key_of(name))?;
        let fields = Fields::from(stored.build::<Value>());
        let Some(ends_ms) = fields.number::<u64>(ENDS) else { return Some(fields) };
        let left_ms = ends_ms.saturating_sub(self.store.globals.now_ms);
        Some(fields.with(ENDS, Value::Nothing).with("ms", Value::Int(left_ms as i64)))
    }

    pub(crate) fn element_for(&self, player: PlayerId, name: &str) -> Option<Fields> {
        self.element(Some(player), name).or_else(|| self.element(None, name))
    }

    pub(super) fn element_names(&self, screen: Option<PlayerId>) -> impl Iterator<Item = &str> {
        self.store.keys(Holder::Screen(screen)).filter_map(|key| key.strip_prefix(PREFIX))
    }

    /// All that a player is shown, by name.
    pub(crate) fn elements(&self, player: PlayerId) -> Vec<(&str, Fields)> {
        let mut names: Vec<_> =
            self.element_names(None).chain(self.element_names(Some(player))).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().filter_map(|it| Some((it, self.element_for(player, it)?))).collect()
    }

    pub(super) fn put_element(
        &mut self,
        screen: Option<PlayerId>,
        name: &str,
        new: Option<Stored>,
    ) {
        let (holder, key) = (Holder::Screen(screen), key_of(name));
        if self.store.value(holder, &key) != new.as_ref() {
            self.store.put_value(holder, key.into(), new);
            self.events.push(Event::ElementChanged(screen, name.into()));
        }
    }

    /// Only a button that they are shown can be pressed, so a script can trust that.
    pub(super) fn press(&mut self, player: PlayerId, name: &str) -> Outcome {
        match self.element_for(player, name).and_then(|it| it.command(name)) {
            Some(Command::Press(_)) => self.offer(Hook::Button, || [player.into(), name.into()]),
            _ => Err(Refusal::NotShown),
        }
    }

    /// A unit that they do not see counts as none, whether or not there is one.
    pub(super) fn click(&mut self, player: PlayerId, at: Pos, unit: Option<UnitId>) -> Outcome {
        if !self.store.map().bounds().contains(at) {
            return Err(Refusal::BadValue);
        }
        let (unit, mut work) = (unit.and_then(|id| self.store.unit(id)), 0);
        let seen = unit.filter(|it| self.sees_unit(player, it, &mut work)).map(|it| it.id);
        self.afford((work / super::sight::WORK_PER_OP) as i64)?;
        self.offer(Hook::Click, || [player.into(), at.x.into(), at.y.into(), seen.into()])
    }

    pub(super) fn answer(&mut self, player: PlayerId, name: &str, text: Option<&str>) -> Outcome {
        let most = self.element(Some(player), name).and_then(|it| it.number::<usize>("most"));
        let most = most.ok_or(Refusal::NotShown)?;
        let text = text.map(|it| it.replace(steers, " "));
        let text = text.as_deref().map(|it| it.trim_matches(is_space));
        if text.is_some_and(|it| it.chars().count() > most) {
            return Err(Refusal::BadValue);
        }
        self.put_element(Some(player), name, None);
        let text = text.map_or(Value::Nothing, Value::from);
        self.call(Hook::Answer, || [player.into(), name.into(), text])
    }
}
