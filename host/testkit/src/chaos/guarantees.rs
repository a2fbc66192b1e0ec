//! What players are promised whatever the load or the script's bugs, worked out from each tick's
//! inputs and events.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use mordant_core::traveller_in;
use mordant_sim::{Event, Input, Panel, PanelKind, PlayerId, Presence, Refusal, UnitChange, World};

use super::laws::slept_ms;
use super::plan::BROKEN;

/// The least time for which a restart shelters a player's units, less a tick.
const SHELTER_MS: u64 = 29_000;

#[derive(Debug, Default)]
pub(super) struct Guarantees {
    /// The world's time, near enough, and never less.
    now_ms: u64,
    /// Each player's oldest command that waited at the end of the last tick.
    waiting: BTreeMap<PlayerId, u32>,
    /// The number of each player's last command that was answered late.
    answered: BTreeMap<PlayerId, u32>,
    /// Until when the units of each player whom the host sent away cannot be hurt.
    sheltered: BTreeMap<PlayerId, u64>,
    /// What each name of a menu has stood for, to each player who is here.
    menus: BTreeMap<(PlayerId, Arc<str>), Panel>,
}

impl Guarantees {
    /// Checks the tick that `world` has just run on `inputs`.
    pub(super) fn check(&mut self, world: &World, inputs: &[Input]) -> Result<()> {
        self.now_ms += slept_ms(inputs) + 1000_u64.div_ceil(world.settings().tick_rate.into());
        check_failures(world, inputs)?;
        self.check_waiting_commands(world)?;
        self.check_shelter(world, inputs)?;
        self.check_menus(world)
    }

    /// A command that waits is answered once, in its turn, unless its player is kicked or leaves the room.
    fn check_waiting_commands(&mut self, world: &World) -> Result<()> {
        for event in world.events() {
            match *event {
                Event::Answered { player, number: number @ 1.., .. } => {
                    let last = self.answered.insert(player, number).unwrap_or(0);
                    let first = self.waiting.remove(&player).unwrap_or(number);
                    ensure!(
                        number > last && number == first,
                        "command {number} of player {player} was answered out of turn"
                    );
                }
                Event::Kicked(player, _) => _ = self.waiting.remove(&player),
                Event::Sent(ref letter) => {
                    _ = traveller_in(letter).map(|it| self.waiting.remove(&it.player()))
                }
                _ => {}
            }
        }
        for (player, number) in &self.waiting {
            let is_waiting = world.first_waiting_command(*player) == Some(*number);
            ensure!(is_waiting, "command {number} of player {player} waited, and was lost");
        }
        let players = world.present_players();
        self.waiting
            .extend(players.filter_map(|it| Some((it.id, world.first_waiting_command(it.id)?))));
        Ok(())
    }

    fn check_shelter(&mut self, world: &World, inputs: &[Input]) -> Result<()> {
        let is_dropped =
            |id| world.player(id).is_some_and(|it| matches!(it.presence, Presence::Dropped { .. }));
        let is_back = |id| {
            world.events().contains(&Event::Returned(id))
                || world.events().contains(&Event::Rebuilt)
        };
        self.sheltered
            .retain(|id, until_ms| *until_ms > self.now_ms && is_dropped(*id) && !is_back(*id));
        for UnitChange { before, after } in world.changes().units {
            if let (Some(before), Some(after)) = (before, after)
                && before.owner.is_some_and(|owner| self.sheltered.contains_key(&owner))
                && after.hp < before.hp.min(after.max_hp)
            {
                bail!("unit {} was hurt while the host had sent its player away", after.id);
            }
        }
        let is_sent_away =
            |id| inputs.iter().any(|it| *it == Input::Restart || *it == Input::SendAway(id));
        // One whose departure only waits for its hook is not coming back.
        let may_return = |presence| matches!(presence, Presence::Dropped { until_ms } if until_ms < mordant_sim::limits::ID_END);
        let sent_away = world
            .present_players()
            .filter(|it| may_return(it.presence) && is_sent_away(it.id) && !is_back(it.id));
        self.sheltered.extend(sent_away.map(|it| (it.id, self.now_ms + SHELTER_MS)));
        Ok(())
    }

    /// A choice names a menu, so one name must never stand for two.
    fn check_menus(&mut self, world: &World) -> Result<()> {
        let mut shown = BTreeSet::new();
        for event in world.events() {
            match *event {
                Event::Shown(Some(player), PanelKind::Menu) => _ = shown.insert(player),
                Event::Left(player) => self.menus.retain(|(id, _), _| *id != player),
                Event::Rebuilt => self.menus.clear(),
                _ => {}
            }
        }
        for (player, menu) in
            shown.into_iter().filter_map(|id| Some((id, world.panel(id, PanelKind::Menu)?)))
        {
            match self.menus.entry((player, menu.name.clone())) {
                Entry::Occupied(seen) if *seen.get() != menu => {
                    bail!(
                        "player {player} was shown two menus as {:?}, so a choice could mean either",
                        menu.name
                    )
                }
                entry => _ = entry.or_insert(menu),
            }
        }
        Ok(())
    }

    /// With no new commands for seconds, those that waited must be moving.
    pub(super) fn check_at_rest(&self, world: &World) -> Result<()> {
        match self.waiting.iter().find(|(player, _)| !self.answered.contains_key(player)) {
            Some((player, number)) => bail!(
                "command {number} of player {player} has waited {} ms",
                world.backlog().late_ms
            ),
            None => Ok(()),
        }
    }
}

/// A script's bug costs its players nothing.
fn check_failures(world: &World, inputs: &[Input]) -> Result<()> {
    let (events, mut deaths) = (world.events(), 0);
    for (place, event) in events.iter().enumerate() {
        let Event::ScriptFailed(error) = event else { continue };
        let is_refused =
            matches!(events.get(place + 1), Some(Event::Refused { why: Refusal::BadScript, .. }));
        ensure!(error.file != BROKEN || is_refused, "a script was taken though its reload failed");
        deaths += usize::from(error.hook == Some("on_death"));
    }
    let is_reloaded = inputs.iter().any(|input| matches!(input, Input::Reload(_)));
    if deaths > 0 && world.stage().is_playing() && !is_reloaded {
        ensure!(world.backlog().parked >= deaths, "a death whose hook failed was not kept");
    }
    Ok(())
}
