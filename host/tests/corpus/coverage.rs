//! What the release could do, and how much of that the corpus holds.

use std::collections::BTreeSet;
use std::fmt::Debug;

use mordant_sim::{Command, Event, Input, Stage, World};

use crate::stored::{Stored, dumped};

const INPUTS: &str = "Command Join Leave Lost Return Restart Set Time Reload Operator StartMatch \
    EndMatch Rebuild Kick Forget Remap";
const COMMANDS: &str = "Step Turn Interact Attack Chat Action Choose Message Order Ready Set";
const ORDERS: &str = "Move Attack AttackMove Stop";
const EVENTS: &str = "Joined Dropped Returned Left Stepped Kicked Died Told Shown Printed \
    ScriptFailed Arrived Regrouped SettingChanged Rebuilt MatchStarted MatchEnded";
const REFUSALS: &str = "WrongFacing TooSoon Blocked BadSetting Busy Forbidden BadValue BadChoice \
    NotYours OutOfSight WrongStage NotLeader";
/// All but `on_check`, which no tick runs.
const HOOKS: &str = "on_start on_reload on_tick on_timer on_player_joined on_player_left \
    on_player_moved on_unit_moved on_enter on_unit_arrived on_interact on_attack on_damage \
    on_death on_chat on_action on_menu on_message on_command on_match_start on_match_end \
    can_step can_attack can_damage can_chat";
const LIMITS: &str = "script.hook_ops script.tick_ops script.start_ops script.chain_depth \
    script.data_bytes";
const FUNCTIONS: &str = "print random current_tick current_ms time_of_day unix_time world_width \
    world_height setting spawn_point players away_players is_away find_player forget_player \
    player_exists is_connected name_of unit_of units_of kick spawn_unit remove_unit unit_exists \
    unit_at units_at units_near units x_of y_of facing_of size_of owner_of front_of kind_of \
    set_kind colour_of color_of set_colour set_color speed_of set_speed is_solid set_solid \
    is_fixed set_fixed range_of set_range damage_of set_damage hp_of set_hp max_hp_of set_max_hp \
    damage heal teleport turn_unit step_unit shove_unit attack_with send_unit attack_move \
    attack_unit stop_unit has_orders orders_of team_of set_team is_watching set_watching \
    match_stage end_match is_on_map is_free is_blocked set_blocked tile_kind set_tile_kind \
    tile_dye set_tile_dye tile_mark mark_tile places place world_data set_world_data world_keys \
    player_data set_player_data player_keys unit_data set_unit_data unit_keys tile_data \
    set_tile_data best_players set_timer set_interval cancel_timer notify notify_near notify_all \
    send_message send_message_near send_message_all show_scores show_status show_menu close_menu";
const KILLS: &str = "in_a_match with_deaths with_timers with_a_ban";

/// Each thing seen, as its sort and its name.
#[derive(Default)]
pub(crate) struct Coverage(BTreeSet<(&'static str, String)>);

impl Coverage {
    fn note(&mut self, sort: &'static str, name: &str) {
        self.0.insert((sort, name.into()));
    }

    fn note_variant(&mut self, sort: &'static str, value: &impl Debug) {
        let text = format!("{value:?}");
        self.note(sort, text.split(['(', ' ']).next().unwrap());
    }

    pub(crate) fn note_tick(&mut self, world: &World) {
        for event in world.events() {
            match event {
                Event::Refused { why, .. } => self.note_variant("refusal", why),
                Event::ScriptFailed(error) => {
                    self.note("failed", error.hook.unwrap_or_default());
                    let passed = LIMITS.split_whitespace().filter(|it| error.message.contains(it));
                    passed.for_each(|limit| self.note("limit", limit));
                }
                _ => {}
            }
            self.note_variant("event", event);
        }
        // A match's start and end make the world anew, and its counts with it.
        if world.events().iter().any(|it| matches!(it, Event::MatchEnded(_))) {
            self.note_data(world);
        }
    }

    /// `hooks.rhai` counts each hook that ends well. The world `calls` keeps the result of each row
    /// of a `switch` on the tile of that row's number.
    fn note_data(&mut self, world: &World) {
        let source = world.script().and_then(|it| it.file("calls.rhai")).unwrap_or_default();
        for datum in dumped(world, "data") {
            let key = datum["key"].as_str().unwrap();
            if let Some(hook) = key.strip_prefix("ran ") {
                self.note("hook", hook);
            } else if key == "result" {
                let [x, y] = ["x", "y"].map(|it| datum["on"]["tile"][it].as_u64().unwrap());
                let row = source.split_once(&format!("{} => {{ ", 32 * y + x)).unwrap().1;
                let row = row.lines().next().unwrap();
                let words = row.split(|it: char| !it.is_alphanumeric() && it != '_');
                // Only a match can be ended, which `hooks.rhai` does.
                let did_run = |it: &&str| datum["value"][0] == "gives" || *it == "end_match";
                let called = words.filter(did_run).filter(|it| row.contains(&format!("{it}(")));
                called.for_each(|function| self.note("function", function));
            }
        }
    }

    pub(crate) fn note_file(&mut self, stored: &Stored, last: &World) {
        let recording = stored.open();
        for input in recording.ticks_after(recording.first_tick()).flat_map(|it| it.unwrap().inputs)
        {
            self.note_variant("input", &input);
            if let Input::Command { command, .. } = &input {
                self.note_variant("command", command);
                if let Command::Order(orders) = command {
                    self.note_variant("order", &orders.order);
                }
            }
        }
        self.note_data(last);
        let accounts = stored.facts["accounts"].as_array().unwrap();
        let left = [
            last.stage() == Stage::Running,
            last.units().iter().any(|unit| unit.hp == 0),
            dumped(last, "timers").iter().any(|timer| timer["name"] == "owed"),
            accounts.iter().any(|account| account["banned"] == true),
        ];
        for (what, is_so) in KILLS.split_whitespace().zip(left) {
            if is_so && stored.facts["killed"] == true {
                self.note("kill", what);
            }
        }
    }

    pub(crate) fn missing(&self) -> Vec<String> {
        let wanted = [
            ("input", INPUTS),
            ("command", COMMANDS),
            ("order", ORDERS),
            ("event", EVENTS),
            ("refusal", REFUSALS),
            ("hook", HOOKS),
            ("failed", HOOKS),
            ("limit", LIMITS),
            ("function", FUNCTIONS),
            ("kill", KILLS),
        ];
        (wanted.into_iter())
            .flat_map(|(sort, names)| names.split_whitespace().map(move |it| (sort, it.to_owned())))
            .filter(|it| !self.0.contains(it))
            .map(|(sort, name)| format!("{sort} {name}"))
            .collect()
    }
}
