//! Starting a script, and putting another in its place.

use super::ctx::{Ctx, Outcome};
use crate::model::{Event, Hook, Refusal, Script, ScriptError, Stage};

/// The note that this lobby's `on_lobby` has run.
const OPENED: &str = "opened";

impl Ctx {
    /// Whether the script owes no `on_start` or `on_lobby`.
    #[inline]
    pub(super) fn has_started(&self) -> bool {
        match self.store.globals.stage {
            Stage::Lobby => !self.has(Hook::Lobby) || self.store.noted(None, OPENED).is_some(),
            Stage::Ended => true,
            _ => self.store.globals.started || self.game.is_none(),
        }
    }

    #[inline]
    pub(super) fn start_script(&mut self) -> Outcome {
        if self.has_started() { Ok(()) } else { self.apart(Self::set_up) }
    }

    /// All or nothing. A savepoint does here what a clone would, and costs only what the hook changes.
    pub(super) fn reload(&mut self, script: &Script) -> Outcome {
        let old = self.store.script().cloned().zip(self.script.clone());
        let is_new = self.store.script() != Some(script);
        self.load(script).map_err(|error| self.refuse_script(error))?;
        self.apart(|cx| {
            let (savepoint, events) = (cx.store.savepoint(), cx.events.len());
            if is_new {
                cx.close_menus();
            }
            if cx.set_up().is_err() {
                cx.store.undo(savepoint);
                cx.events
                    .extract_if(events.., |event| {
                        matches!(event, Event::Shown(..) | Event::ElementChanged(..))
                    })
                    .for_each(drop);
                cx.put_game(old);
                return Err(Refusal::BadScript);
            }
            cx.store.keep(savepoint);
            cx.unpark();
            Ok(())
        })
    }

    pub(super) fn refuse_script(&mut self, error: ScriptError) -> Refusal {
        self.events.push(Event::ScriptFailed(error.into()));
        Refusal::BadScript
    }

    /// A world's first script gets `on_start`, and each later one `on_reload`.
    fn set_up(&mut self) -> Outcome {
        if self.store.globals.stage == Stage::Lobby && self.has(Hook::Lobby) {
            self.store.put_note(None, OPENED, Some(1));
            return self.call(Hook::Lobby, || []);
        } else if !self.store.globals.stage.is_playing() {
            return Ok(());
        }
        let started = std::mem::replace(&mut self.store.globals.started, true)
            && !self.store.globals.start_failed;
        let printed = self.game.as_ref().map(|it| it.printed_on_loading()).unwrap_or_default();
        self.events.extend(printed.into_iter().map(|text| Event::Printed { text, undone: false }));
        let earlier = self.events.len();
        let outcome = self.call(if started { Hook::Reload } else { Hook::Start }, || []);
        // A hook's own failure is the last thing that it reports.
        self.store.globals.start_failed = matches!(
            self.events.get(earlier..),
            Some([.., Event::ScriptFailed(error)]) if error.hook == Some(Hook::Start.name())
        );
        outcome
    }
}
