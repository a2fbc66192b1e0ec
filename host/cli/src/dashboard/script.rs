//! Which script is live, and how it is doing.

use mordant_core::{Core, ErrorTally};
use mordant_runtime::utc_s;
use mordant_sim::Script;
use serde::Serialize;

use crate::admin::handle::RefusedReload;

/// An error is still happening for so long after it last did.
const HAPPENING_S: u64 = 10;

/// `docs/dashboard.md` describes the keys.
#[derive(Clone, Default, Serialize)]
pub(super) struct ScriptStatus {
    file: Option<String>,
    version: Option<String>,
    loaded_tick: u64,
    loaded_at: u64,
    rooms_behind: usize,
    pub(super) refused: Vec<RefusedReload>,
    pub(super) errors: Vec<ErrorRow>,
    #[serde(skip)]
    running: Option<Script>,
    #[serde(skip)]
    loaded_host_tick: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ErrorState {
    Happening,
    Stopped,
    /// Its script is no longer the one that runs.
    Replaced,
}

#[derive(Clone, Serialize)]
pub(super) struct ErrorRow {
    pub(super) text: String,
    pub(super) place: String,
    count: u64,
    ago_s: u64,
    pub(super) state: ErrorState,
    /// Whether it is how `on_command` says no to its caller.
    #[serde(skip)]
    pub(super) is_an_answer: bool,
}

impl ScriptStatus {
    /// Call it after each tick.
    pub(super) fn notice_reload(&mut self, core: &Core) {
        let script = core.world().script();
        if self.running.as_ref() != script || self.loaded_at == 0 {
            *self = Self {
                file: script.map(|it| it.main().into()),
                version: script.map(|it| format!("{:08x}", it.fingerprint() as u32)),
                loaded_tick: core.world().current_tick().0,
                loaded_at: utc_s(),
                loaded_host_tick: core.host_tick().0,
                running: script.cloned(),
                ..Self::default()
            };
        }
    }

    pub(super) fn with_errors(&self, core: &Core) -> Self {
        let rate = u64::from(core.world().settings().tick_rate);
        let row = |ErrorTally { error, script, count, last }: &ErrorTally| {
            let ago_s = core.host_tick().0.saturating_sub(last.0) / rate;
            // A room may have kept the old script, and go on failing.
            let state = match *script == self.running || last.0 > self.loaded_host_tick + rate {
                true if ago_s < HAPPENING_S => ErrorState::Happening,
                true => ErrorState::Stopped,
                false => ErrorState::Replaced,
            };
            let (text, place, count) = (error.to_string(), error.place(), *count);
            let is_an_answer = error.thrown && error.hook == Some("on_command");
            ErrorRow { text, place, count, ago_s, state, is_an_answer }
        };
        let mut errors = Vec::from_iter(core.script_log().tallies().iter().map(row));
        // Those that go on happening keep their order.
        errors.sort_by_cached_key(|it| (it.state, it.ago_s / HAPPENING_S, it.place.clone()));
        let behind = core.rooms().filter(|it| it.world.script() != self.running.as_ref());
        Self { errors, rooms_behind: behind.count(), ..self.clone() }
    }
}
