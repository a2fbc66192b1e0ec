//! Bringing a stored world to newer rules.

use super::ctx::{Ctx, Outcome};
use crate::model::{
    Account, Event, Holder, Input, Lane, Refusal, Ruleset, Script, ScriptError, Task, UnitId,
};
use crate::nav::Paths;
use crate::store::Store;

impl Ctx {
    /// Applies a tick's first input if that is an upgrade, and says whether it is.
    pub(super) fn take_upgrade(&mut self, first: Option<&Input>) -> bool {
        let Some(Input::Upgrade { rules, script }) = first else { return false };
        let rules = Ruleset::of(*rules).filter(|new| new.version > self.store.rules().version);
        let outcome = rules
            .ok_or(Refusal::BadValue)
            .and_then(|rules| self.attempt(|cx| cx.upgrade_with(rules, script.as_ref())));
        self.events.extend(outcome.err().map(|why| Event::Refused { input: 0, why }));
        true
    }

    fn upgrade_with(&mut self, rules: &'static Ruleset, script: Option<&Script>) -> Outcome {
        self.take_rules(rules);
        match (script, self.store.script().cloned()) {
            (Some(new), old) if Some(new) != old.as_ref() => self.reload(new),
            (_, Some(old)) => self.load(&old).map_err(|error| self.refuse_script(error)),
            _ => Ok(()),
        }
    }

    /// The same between two ticks, to the newest rules. If that fails, nothing has changed.
    pub(crate) fn upgrade(&mut self) -> Result<(), ScriptError> {
        let rules = Ruleset::newest();
        if self.store.rules() != rules {
            let compile = |script: &Script| Ok((script.clone(), (self.compile)(script, rules)?));
            let game = self.store.script().map(compile).transpose()?;
            self.take_rules(rules);
            self.put_game(game);
        }
        Ok(())
    }

    /// The hash and the caches are worked out afresh, as they follow the rules. Searches start again.
    fn take_rules(&mut self, rules: &'static Ruleset) {
        let mut snapshot = self.store.snapshot(Vec::new());
        snapshot.rules = rules;
        self.store = Store::restore(&snapshot).expect("newer rules allow all that older ones did");
        self.paths = Paths::default();
        // Rules 1 kept the deaths that it put off among the values.
        while let Some((unit, killer)) = self.store.dying_unit() {
            let task = Task::Dying(unit, killer.as_int().map(|by| UnitId(by as u64)));
            self.store.remove_values(Holder::Dying(unit));
            self.owe(Account::Game, Lane::Hooks, 0, &task);
        }
        self.end_tick();
        self.store.forget_changes();
    }
}
