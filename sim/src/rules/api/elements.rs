//! What a game puts on screens beside its panels: elements, cues and units' labels.

use std::sync::Arc;

use super::checks::key;
use super::screen::pay_for_copies;
use crate::model::limits::{CHAT_CHARS, ELEMENTS, LABEL_CHARS};
use crate::model::{
    Audience, CUE, Event, Fields, Form, Holder, Message, PlayerId, Rect, Stored, UnitId, Value,
    steers,
};
use crate::rules::budget;
use crate::rules::ctx::{Ctx, Fallible};
use crate::rules::elements::{ENDS, key_of};
use crate::rules::sight::WORK_PER_OP;

impl Ctx {
    /// On one player's screen, or on all.
    pub(crate) fn show_element(
        &mut self,
        screen: Option<PlayerId>,
        name: &str,
        given: &Fields,
    ) -> Fallible<()> {
        screen.map(|id| self.player(id)).transpose()?;
        let (key, fields) =
            (key_of(key(name)?), Form::of_element(given.text("type"))?.admit(given)?);
        if screen.is_none() && fields.is("prompt") {
            return Err("a prompt is for one player: use show".into());
        } else if screen.is_none() && fields.get("unit").is_some() {
            return Err("that could give a unit away: use set_unit_label, or show".into());
        }
        let new = Stored::new(&self.complete(fields)?.into());
        let old = self.store.value(Holder::Screen(screen), &key);
        if old.is_none() {
            let count = self.element_names(screen).count();
            budget::pay(count / 4)?;
            if count >= ELEMENTS {
                return Err(format!("a screen has at most {ELEMENTS} elements: hide some"));
            }
        }
        if old != Some(&new) {
            pay_for_copies(screen.map_or(self.store.present_count(), |_| 1), new.size())?;
        }
        self.make_room(&key, old, new.size())?;
        self.put_element(screen, name, Some(new));
        Ok(())
    }

    /// Checks what only the world can, and fills in what clients are promised.
    fn complete(&mut self, fields: Fields) -> Fallible<Fields> {
        self.place_of(&fields)?;
        let or = |fields: Fields, name, usual: i64| match fields.get(name) {
            Some(_) => fields,
            None => fields.with(name, usual.into()),
        };
        Ok(if let Some(ms) = fields.number::<i64>("ms") {
            fields
                .with("ms", Value::Nothing)
                .with(ENDS, (self.store.globals.now_ms as i64 + ms).into())
        } else if fields.is("prompt") {
            // Else the answer that it starts with would be refused.
            let most = fields.number("most").unwrap_or(CHAT_CHARS);
            let value = fields.text("value").map(|it| it.chars().take(most).collect::<String>());
            let fields = fields.with("value", value.as_deref().map_or(Value::Nothing, Value::from));
            or(fields, "most", most as i64)
        } else if fields.is("camera") {
            let (end, from) =
                (self.store.map().bounds().end, |name| fields.number(name).unwrap_or(0_i64));
            let (x, y) = (from("x"), from("y"));
            let usual = [
                ("x", x),
                ("y", y),
                ("width", i64::from(end.x) - x),
                ("height", i64::from(end.y) - y),
            ];
            usual.into_iter().fold(fields, |fields, (name, it)| or(fields, name, it))
        } else {
            fields
        })
    }

    /// The tiles that it is about, if any.
    fn place_of(&mut self, fields: &Fields) -> Fallible<Option<Rect>> {
        Ok(match (fields.number("unit"), fields.number("x").zip(fields.number("y"))) {
            (Some(unit), _) => Some(self.active_unit(UnitId(unit))?.footprint()),
            (_, Some((x, y))) => Some(Rect::square(self.pos(x, y)?, 1)),
            _ => None,
        })
    }

    pub(crate) fn hide_element(&mut self, screen: Option<PlayerId>, name: &str) -> Fallible<()> {
        screen.map(|id| self.player(id)).transpose()?;
        if self.store.value(Holder::Screen(screen), &key_of(key(name)?)).is_some() {
            pay_for_copies(screen.map_or(self.store.present_count(), |_| 1), name.len())?;
            self.put_element(screen, name, None);
        }
        Ok(())
    }

    /// For one player or for all, but for those who do not see its place.
    pub(crate) fn cue(&mut self, player: Option<PlayerId>, given: &Fields) -> Fallible<()> {
        player.map(|id| self.player(id)).transpose()?;
        let mut cue = CUE.admit(given)?;
        let (area, unit) = (self.place_of(&cue)?, cue.number("unit").map(UnitId));
        if let Some(Rect { min, .. }) = area {
            cue = cue.with("x", min.x.into()).with("y", min.y.into());
        }
        let bytes = Value::from(cue.clone()).size();
        if player.is_none() && unit.is_none_or(|it| !self.is_hidden(it)) {
            return self.broadcast(
                area.map_or(Audience::All, Audience::Near),
                Message::Cue(cue),
                bytes,
            );
        }
        let (unit, message) =
            (unit.and_then(|id| self.store.unit(id)), Arc::new(Message::Cue(cue)));
        for player in player.map_or_else(|| self.player_ids(|_| true), |it| vec![it]) {
            let mut work = WORK_PER_OP / 2;
            let sees = match &unit {
                Some(unit) => self.sees_unit(player, unit, &mut work),
                None => area.is_none_or(|area| self.sees_area(player, area, &mut work)),
            };
            budget::pay(work.div_ceil(WORK_PER_OP) + usize::from(sees) * bytes / 512)?;
            self.events
                .extend(sees.then(|| Event::Told(Audience::Player(player), message.clone())));
        }
        Ok(())
    }

    pub(crate) fn set_unit_label(&mut self, id: UnitId, text: &str) -> Fallible<()> {
        let label = text.chars().take(LABEL_CHARS).collect::<String>().replace(steers, " ");
        self.set_traits(id, |it| it.label = label.into())
    }
}
