//! What a stored world can take of the settings, the script and the map that it is started with.

use std::fmt::Display;

use mordant_core::{Opening, Stored, StoredRoom, try_reload};
use mordant_sim::{
    Event, Input, RULES_VERSION, Refusal, RoomKind, Script, Settings, Stage, World, printable,
};
use tracing::warn;

use super::{Config, ConfigError, GameScript, ScriptFiles};

const NEW_SCRIPT: &str =
    "the script has changed: it enters as a reload, so on_start does not run again";

fn refuse(what: impl Display) -> ConfigError {
    ConfigError(format!(
        "{what}: undo that change, or start a new world that takes over its players, with \
         --world NEW_FILE --players-from THIS_FILE"
    ))
}

fn fixed(key: &str, has: impl Display, wanted: impl Display) -> ConfigError {
    refuse(format_args!("the stored world has {key} = {has}, which cannot become {wanted}"))
}

impl Config {
    /// How a stored world carries on under these settings. It keeps those that are not given, and a
    /// change that it cannot take is an error. The texts say what changes and what is kept.
    pub fn resume(&self, world: &World) -> Result<(Opening, Vec<String>), ConfigError> {
        self.resume_all(world, &[], Stored::default())
    }

    /// The same for the first room, which has inputs `waiting` for its lobby, and all that is `stored`
    /// beside it. The zones take a new script together, or none does. Other rooms keep their settings and maps.
    pub(super) fn resume_rooms(
        &self,
        world: &World,
        waiting: &[Input],
        mut stored: Stored,
    ) -> Result<(Opening, Vec<String>), ConfigError> {
        let first = self.of_stored(&self.name_of_first(world)?)?.with_waiting(waiting)?;
        let own_script = world.script();
        let script = match &self.script {
            GameScript::Unsaid => None,
            GameScript::None => own_script.and_then(|_| Script::new("").ok()),
            GameScript::File(path) => self.edited_script(world, &ScriptFiles::read(path))?,
        };
        let script = script.filter(|script| own_script != Some(script));
        let mut attempt = |script: Option<&Script>| {
            let (mut opening, mut notes) = first.resume_one(world, script)?;
            let mut failure = None;
            for zone in stored.rooms.iter_mut().filter(|it| it.record.kind == RoomKind::Zone) {
                let (name, mut own) = (&zone.record.name, self.of_stored(&zone.record.name)?);
                (own.seed, own.script) = (None, GameScript::None);
                let (opened, said) = own
                    .resume_one(&zone.world, script)
                    .map_err(|why| ConfigError(format!("in the zone {name}: {why}")))?;
                notes.extend(
                    said.into_iter()
                        .filter(|it| it != NEW_SCRIPT)
                        .map(|it| format!("{name}: {it}")),
                );
                if !self.zones.is_empty()
                    && self.zones.iter().all(|it| it.name != **name || it.is_instanced)
                {
                    warn!(
                        "the settings have no lasting zone {name}: it stays open, with all who are in it"
                    );
                }
                (zone.inputs, zone.after_match) = (opened.inputs, opened.after_match);
                if script.is_some() && failure.is_none() {
                    let trials = try_reload(&zone.world, &zone.inputs)
                        .map_err(|why| format!("in {name}: {why}"));
                    failure = trials.and_then(|()| try_reload(world, &opening.inputs)).err();
                }
            }
            let keeps_map =
                |input: &&Input| matches!(input, Input::Remap(_)) && first.map.is_none();
            opening.after_match.extend(waiting.iter().filter(keeps_map).cloned());
            Ok::<_, ConfigError>((opening, notes, failure))
        };
        let (mut opening, mut notes, failure) = attempt(script.as_ref())?;
        if let Some(why) = failure {
            warn!("not reloaded: {why} (the stored script carries on)");
            (opening, notes, _) = attempt(None)?;
        }
        let rate_of = |world: &World, inputs: &[Input]| {
            let is_set = inputs
                .iter()
                .any(|it| matches!(it, Input::Set { key, .. } if &**key == "world.tick_rate"));
            if is_set { self.rules.tick_rate } else { world.settings().tick_rate }
        };
        let waits = |inputs: &[Input]| rate_of(world, inputs) != world.settings().tick_rate;
        let is_odd = |it: &&StoredRoom| {
            rate_of(&it.world, &it.inputs) != rate_of(world, &opening.inputs)
                || waits(&opening.after_match)
        };
        if let Some(room) = stored.rooms.iter().find(is_odd) {
            return Err(ConfigError(format!(
                "all rooms have one world.tick_rate, and {} cannot take the new one: change it when no match, instance or room with a code is open",
                room.record.name
            )));
        }
        let others = stored.rooms.iter().filter(|it| it.record.kind != RoomKind::Zone).count();
        let is_a_change = |it: &Input| matches!(it, Input::Set { .. } | Input::Remap(_));
        if others > 0 && opening.inputs.iter().chain(&opening.after_match).any(is_a_change) {
            notes
                .push(format!("rooms that keep their settings and map until they close: {others}"));
        }
        (opening.plan, opening.stored) = (self.plan(Some(world))?, stored);
        Ok((opening, notes))
    }

    fn resume_one(
        &self,
        world: &World,
        script: Option<&Script>,
    ) -> Result<(Opening, Vec<String>), ConfigError> {
        if let Some(seed) = self.seed.filter(|seed| *seed != world.seed()) {
            return Err(fixed("world.seed", world.seed(), seed));
        }
        let is_mid_match = matches!(world.stage(), Stage::Running | Stage::Ended);
        let changes = self.changes_to(world)?;
        let is_remapped = changes.iter().any(|input| matches!(input, Input::Remap(_)));

        let mut notes = self.what_is_kept(world);
        let when = if is_mid_match { ", once this match has ended" } else { "" };
        for input in &changes {
            if let Input::Set { key, value } = input {
                notes.push(format!("{key} is now {value}{when}"));
            }
        }

        if is_remapped {
            notes.push(format!(
                "the map has been edited: what differs is changed in the world{when}"
            ));
        }
        if script.is_some() {
            notes.push(NEW_SCRIPT.into());
        }
        // `on_reload` is where a script takes in an edited map.
        let script = script.or(world.script().filter(|_| is_remapped && !is_mid_match)).cloned();
        let mut opening = Opening::default();
        opening.inputs.push(Input::Restart);
        if is_mid_match { &mut opening.after_match } else { &mut opening.inputs }.extend(changes);
        opening.inputs.extend(script.map(Input::Reload));
        Ok((opening, notes))
    }

    /// One that a reload would refuse stays out, and the world starts with its own. Only if that
    /// no longer loads, under the newest rules, is any other taken.
    fn edited_script(
        &self,
        world: &World,
        files: &ScriptFiles,
    ) -> Result<Option<Script>, ConfigError> {
        let script = files.load()?;
        if world.script() != Some(&script)
            && (world.rules_version() == RULES_VERSION || world.clone().upgrade().is_ok())
            && let Err(why) = self.check_reload(files)
        {
            warn!(
                "not reloaded: {why} (the stored script carries on; `reload --force` loads this one)"
            );
            return Ok(None);
        }
        Ok(Some(script))
    }

    /// These settings, with those that an earlier start left waiting for the lobby unless they are
    /// given anew.
    fn with_waiting(&self, waiting: &[Input]) -> Result<Self, ConfigError> {
        let mut config = self.clone();
        for input in waiting {
            if let Input::Set { key, value } = input
                && !self.is_given(key)
            {
                config.set(key, value)?;
            }
        }
        Ok(config)
    }

    /// In an order in which each works with those before it.
    fn changed_settings(
        &self,
        world: &World,
        mut settings: Settings,
    ) -> Result<Vec<Input>, ConfigError> {
        let (mut wanted, mut inputs) = (Vec::new(), Vec::new());
        for ((key, new), (_, old)) in self.rules.pairs().zip(world.settings().pairs()) {
            let is_the_maps = Settings::MAP_KEYS.contains(&key);
            if new == old || !self.given.contains(key) || is_the_maps && self.map.is_some() {
                continue;
            }
            let lobby_can = world.stage() != Stage::Open && key != "world.mode";
            if !(Settings::can_change(key) || lobby_can && !(is_the_maps && world.has_a_map_file()))
            {
                return Err(match key {
                    "world.mode" => ConfigError(format!(
                        "the stored world has {key} = {old}, which cannot become {new}: undo that change, or give --world NEW_FILE"
                    )),
                    _ => fixed(key, old, new),
                });
            }
            wanted.push((key, new));
        }
        while !wanted.is_empty() {
            let with = |(key, value): &(&str, String)| {
                let mut next = settings.clone();
                next.set(key, value).and_then(|()| next.check()).map(|()| next)
            };
            let next = wanted.remove(wanted.iter().position(|it| with(it).is_ok()).unwrap_or(0));
            settings = with(&next).map_err(ConfigError::new)?;
            inputs.push(Input::Set { key: next.0.into(), value: next.1.into() });
        }
        Ok(inputs)
    }

    /// The changed settings and the edited map. A spawn may have to move before a map shrinks, or after it has grown.
    fn changes_to(&self, world: &World) -> Result<Vec<Input>, ConfigError> {
        let Some(map) = self.load_map()?.filter(|map| !world.was_made_from(map)) else {
            return self.changed_settings(world, world.settings().clone());
        };
        let attempt = |is_map_first: bool| {
            let mut settings = world.settings().clone();
            if is_map_first {
                (settings.width, settings.height) = (map.bounds().width(), map.bounds().height());
            }
            let (mut inputs, mut trial) = (self.changed_settings(world, settings)?, world.clone());
            let place = if is_map_first { 0 } else { inputs.len() };
            inputs.insert(place, Input::Remap(map.clone().into()));
            // If it cannot be upgraded, that is said later.
            _ = trial.upgrade();
            let refusal = trial.tick(&inputs).iter().find_map(|event| match *event {
                Event::Refused { input, why: Refusal::BadSetting } if input == place => {
                    Some("world.spawn or unit.size does not fit it".into())
                }
                Event::Refused { input, why } if input == place && why != Refusal::WrongStage => {
                    Some(why.to_string())
                }
                _ => None,
            });
            refusal.map_or(Ok(inputs), |why| {
                Err(refuse(format_args!("the stored world cannot take the edited map, as {why}")))
            })
        };
        attempt(false).or_else(|first| attempt(true).or(Err(first)))
    }

    fn what_is_kept(&self, world: &World) -> Vec<String> {
        let mut notes = Vec::new();
        let is_the_maps = |key| world.has_a_map_file() && Settings::MAP_KEYS.contains(&key);
        let kept: Vec<_> = (world.settings().pairs().zip(self.rules.pairs()))
            .filter(|(has, usual)| {
                has != usual && !self.given.contains(has.0) && !is_the_maps(has.0)
            })
            .map(|((key, value), _)| format!("{key} = {value}"))
            .collect();
        if !kept.is_empty() {
            notes.push(format!("the world keeps its {}", kept.join(", ")));
        }
        if let Some(script) = world.script().filter(|_| self.script == GameScript::Unsaid) {
            notes.push(format!("the world keeps its script, {}", printable(script.main())));
        }
        notes
    }
}
