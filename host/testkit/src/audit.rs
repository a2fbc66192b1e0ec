//! What a client ought to see, worked out by brute force. It shares nothing with the host's views.

use std::collections::BTreeMap;

use mordant_client::{Client, Roster, Seen};
use mordant_protocol::Version;
use mordant_sim::{PanelKind, PlayerId, Rect, Stage, Unit, UnitId, ViewRange, World, limits};

/// A window up to this size is always sent its tiles within the tick. Wider ones may lag.
const PROMPT_WINDOW_SIDE: u16 = 32;

/// A world's units at one tick, to compare clients with.
#[derive(Debug)]
pub struct Truth<'a> {
    world: &'a World,
    /// Sorted by column, so that a check reads a strip of the map and not all of it.
    units: Vec<Unit>,
}

impl<'a> Truth<'a> {
    /// The truth as it is now.
    pub fn of(world: &'a World) -> Self {
        let mut units = world.units();
        units.retain(|unit| unit.on_map);
        units.sort_by_key(|unit| unit.x);
        Self { world, units }
    }

    /// Says what is wrong with the view of a player's client, if anything. The client must have
    /// heard all of the last tick, and have no command on its way.
    pub fn check(&self, player: PlayerId, client: &Client) -> Result<(), String> {
        self.check_view(player, client)?;
        let believed = client.me().map(|me| (me.pos, me.facing));
        match self.world.first_unit(player).filter(|me| me.on_map).map(|me| (me.pos(), me.facing)) {
            Some(real) if believed != Some(real) => {
                Err(format!("it is at {real:?}, and believes {believed:?}"))
            }
            _ => Ok(()),
        }
    }

    /// The same, but for where the client believes that it is itself. Commands may be on their way.
    pub fn check_view(&self, player: PlayerId, client: &Client) -> Result<(), String> {
        let (settings, bounds) = (self.world.settings(), self.world.map().bounds());
        let record = self.world.player(player).ok_or("its player is not in the world")?;
        let units_of = |player| {
            let ids = self.world.player(player).into_iter().flat_map(|it| it.units());
            ids.filter_map(|id| self.world.unit(*id)).filter(|unit| unit.on_map)
        };
        let own: Vec<_> = units_of(player).collect();
        let eyes = units_of(player).chain(self.world.team(record.team).flat_map(units_of));
        let is_replica = client.world().is_some();
        let windows: Vec<Rect> = match settings.view_range {
            _ if self.world.stage() == Stage::Lobby && !is_replica => Vec::new(),
            range if range == ViewRange::All || record.watching || is_replica => vec![bounds],
            range => eyes.map(|unit| range.around(unit.footprint()).clip(bounds)).collect(),
        };

        let mut expected: BTreeMap<UnitId, &Unit> = BTreeMap::new();
        for window in &windows {
            let reach = u16::from(limits::UNIT_SIDE);
            let from = self.units.partition_point(|unit| unit.x + reach <= window.min.x);
            let strip = self.units[from..].iter().take_while(|unit| unit.x < window.end.x);
            expected
                .extend(strip.filter(|it| it.footprint().overlaps(*window)).map(|it| (it.id, it)));
        }
        let is_v1 = client.version() == Version::One;
        if is_v1 {
            expected.retain(|id, unit| unit.solid && Some(*id) != own.first().map(|me| me.id));
        }
        let describe = |unit: &Unit| match is_v1 {
            true => Seen::bare(unit.id, unit.pos(), unit.facing),
            false => Seen::in_world(unit, self.world),
        };

        if let Some(unit) = client.view().units().find(|unit| !expected.contains_key(&unit.id)) {
            return Err(format!("it holds unit {}, which is not in its range", unit.id));
        }
        for unit in expected.into_values().map(describe) {
            let seen = client.view().unit(unit.id);
            if seen != Some(&unit) {
                return Err(format!("it should hold {unit:?}, and holds {seen:?}"));
            }
        }
        if is_v1 {
            return Ok(());
        }
        let (roster, view) = (Roster::of(self.world), client.view());
        if (view.settings(), view.roster()) != (settings, &roster) {
            return Err(format!("it holds {:?} and {:?}", view.roster(), view.settings()));
        }
        for &kind in PanelKind::ALL {
            let (real, seen) = (self.world.panel(player, kind), client.view().panel(kind));
            if real.as_ref() != seen {
                return Err(format!("it should show {real:?}, and shows {seen:?}"));
            }
        }
        self.check_tiles(&windows, client)
    }

    /// Says which unit a version 2 client holds that is not so in the world, if any. This holds at
    /// the tick of its view, however much is still on its way.
    pub fn check_seen(&self, client: &Client) -> Result<(), String> {
        client.view().units().try_for_each(|seen| {
            let real = self.world.unit(seen.id).map(|unit| Seen::in_world(&unit, self.world));
            let is_so = real.as_ref() == Some(seen);
            is_so.then_some(()).ok_or_else(|| format!("it saw {seen:?}, which is {real:?}"))
        })
    }

    fn check_tiles(&self, windows: &[Rect], client: &Client) -> Result<(), String> {
        let is_small = |it: &Rect| it.width().max(it.height()) <= PROMPT_WINDOW_SIDE;
        let may_lag = windows.len() > 1 || !windows.iter().all(is_small);
        for pos in windows.iter().flat_map(|window| window.tiles()) {
            let (real, seen) = (self.world.map().get(pos), client.view().tile(pos));
            if seen != real && !(may_lag && seen.is_none()) {
                return Err(format!("the tile at {pos:?} is {real:?}, and it holds {seen:?}"));
            }
        }
        Ok(())
    }
}
