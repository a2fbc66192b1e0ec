//! What a client ought to see, worked out by brute force. It shares nothing with the host's views.

use std::collections::BTreeMap;

use mordant_client::{Client, Roster, Seen};
use mordant_protocol::Version;
use mordant_sim::game::SentTo;
use mordant_sim::{
    Audience, Chunk, ChunkPos, Event, Fields, Map, Message, PanelKind, PlayerId, Pos, Rect, Sight,
    Stage, Unit, UnitId, Value, ViewRange, World, limits,
};

/// A window up to this size is always sent its tiles within the tick. Wider ones may lag.
const PROMPT_WINDOW_SIDE: u16 = 32;

/// A world's units at one tick, to compare clients with.
#[derive(Debug)]
pub struct Truth<'a> {
    world: &'a World,
    /// Sorted by column, so that a check reads a strip of the map and not all of it.
    units: Vec<Unit>,
}

/// What one player sees.
struct Eyes<'a> {
    /// If its opaque tiles hide anything from them.
    map: Option<&'a Map>,
    /// Each footprint that they see from, and its range.
    all: Vec<(Rect, u16)>,
    bounds: Rect,
    is_told_all: bool,
}

/// Whether a line between the centres of two tiles gets by every opaque tile between, once it is
/// nudged a little to one side or the other.
fn is_clear(map: &Map, from: Pos, to: Pos) -> bool {
    let steps = from.x.abs_diff(to.x).max(from.y.abs_diff(to.y));
    [-1e-6, 1e-6].into_iter().any(|nudge| {
        (1..steps).all(|step| {
            let part = f64::from(step) / f64::from(steps);
            let along = |a: u16, b: u16| {
                (f64::from(a) + part * (f64::from(b) - f64::from(a)) + nudge).round() as u16
            };
            !map.is_opaque(Pos::new(along(from.x, to.x), along(from.y, to.y)))
        })
    })
}

impl<'a> Eyes<'a> {
    fn of(world: &'a World, player: PlayerId, is_replica: bool) -> Self {
        let (settings, bounds, record) =
            (world.settings(), world.map().bounds(), world.player(player));
        let is_told_all = is_replica || record.is_none_or(|it| it.watching);
        let map = (settings.sight == Sight::Line && !is_told_all).then(|| world.map());
        let side = [player]
            .into_iter()
            .chain(world.team(record.map_or(0, |it| it.team)).filter(|it| *it != player));
        let units = side
            .filter_map(|id| world.player(id))
            .flat_map(|it| it.units())
            .filter_map(|id| world.unit(*id));
        let all = match settings.view_range {
            _ if world.stage() == Stage::Lobby && !is_replica => Vec::new(),
            range if is_told_all || range == ViewRange::All && map.is_none() => vec![(bounds, 0)],
            _ => units
                .filter(|it| it.on_map)
                .map(|it| (it.footprint(), world.view_range_of(it.id)))
                .collect(),
        };
        Self { map, all, bounds, is_told_all }
    }

    fn windows(&self) -> impl Iterator<Item = Rect> {
        self.all.iter().map(|(footprint, range)| footprint.grow(*range).clip(self.bounds))
    }

    fn one_sees(&self, (footprint, range): (Rect, u16), pos: Pos) -> bool {
        let is_in_range = |area: Rect| area.grow(range).clip(self.bounds).contains(pos);
        is_in_range(footprint)
            && self.map.is_none_or(|map| {
                footprint
                    .tiles()
                    .any(|eye| is_in_range(Rect::square(eye, 1)) && is_clear(map, eye, pos))
            })
    }

    fn see(&self, area: Rect) -> bool {
        self.all.iter().any(|eye| area.tiles().any(|pos| self.one_sees(*eye, pos)))
    }

    /// A wall is shown from the floor beside it too.
    fn are_shown(&self, pos: Pos) -> bool {
        let is_opaque = |pos| self.map.is_some_and(|map| map.is_opaque(pos));
        self.all.iter().filter(|(footprint, range)| footprint.grow(*range).contains(pos)).any(
            |&eye| {
                let mut beside = Rect::square(pos, 1).grow(1).tiles();
                self.one_sees(eye, pos)
                    || is_opaque(pos) && beside.any(|it| !is_opaque(it) && self.one_sees(eye, it))
            },
        )
    }
}

/// The tiles that a client held at one moment.
#[derive(Clone, Debug, Default)]
pub struct HeldTiles(BTreeMap<ChunkPos, Chunk>);

impl HeldTiles {
    /// As they are now.
    pub fn of(client: &Client) -> Self {
        let all = ChunkPos::covering(client.view().settings().bounds());
        Self(all.filter_map(|at| Some((at, client.view().chunk(at)?.clone()))).collect())
    }

    /// Says which tile the client has since been told of and does not see, if any. It must have heard just
    /// the tick that `world` last ran. Only the map as it was made is no secret.
    pub fn check_news(
        &self,
        world: &World,
        player: PlayerId,
        client: &Client,
    ) -> Result<(), String> {
        let (eyes, mut unplayed) = (Eyes::of(world, player, client.world().is_some()), None);
        for (at, chunk) in
            Self::of(client).0.iter().filter(|(at, chunk)| self.0.get(at) != Some(chunk))
        {
            let unplayed = unplayed.get_or_insert_with(|| world.unplayed_map());
            let is_news = |pos: &Pos| {
                let known = [self.0.get(at).map(|old| old.get(*pos)), unplayed.get(*pos)];
                !known.contains(&Some(chunk.get(*pos)))
            };
            if let Some(pos) = at
                .area()
                .clip(eyes.bounds)
                .tiles()
                .filter(is_news)
                .find(|pos| !eyes.are_shown(*pos))
            {
                return Err(format!("it was told of the tile at {pos:?}, which it does not see"));
            }
        }
        Ok(())
    }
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
    pub(crate) fn check_view(&self, player: PlayerId, client: &Client) -> Result<(), String> {
        let (settings, is_replica) = (self.world.settings(), client.world().is_some());
        let record = self.world.player(player).ok_or("its player is not in the world")?;
        let own = record.units().iter().filter_map(|id| self.world.unit(*id));
        let (own, eyes) =
            (Vec::from_iter(own.filter(|it| it.on_map)), Eyes::of(self.world, player, is_replica));

        let mut expected: BTreeMap<UnitId, &Unit> = BTreeMap::new();
        for window in eyes.windows() {
            let reach = u16::from(limits::UNIT_SIDE);
            let from = self.units.partition_point(|unit| unit.x + reach <= window.min.x);
            let strip = self.units[from..].iter().take_while(|unit| unit.x < window.end.x);
            expected
                .extend(strip.filter(|it| it.footprint().overlaps(window)).map(|it| (it.id, it)));
        }
        expected.retain(|_, unit| {
            eyes.is_told_all
                || !self.world.is_hidden_from(unit, player)
                    && (eyes.map.is_none() || eyes.see(unit.footprint()))
        });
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
        let (mut roster, view) = (Roster::of(self.world), client.view());
        for unit in view.units().filter(|_| self.world.game().is_some()) {
            let real = self.world.sent_components(unit.id, SentTo::Owner);
            let real = Some(&real).filter(|it| unit.owner == Some(player) && !it.is_empty());
            if real != view.secrets(unit.id) {
                return Err(format!(
                    "it should hold {real:?}, and holds {:?}",
                    view.secrets(unit.id)
                ));
            }
        }
        for member in roster.members.iter_mut().filter(|it| it.team != record.team) {
            member.team *= u16::from(eyes.is_told_all || !self.world.has_secret_teams());
        }
        if (view.settings(), view.roster()) != (settings, &roster) {
            return Err(format!("it holds {:?} and {:?}", view.roster(), view.settings()));
        }
        for &kind in PanelKind::ALL {
            let (real, seen) = (self.world.panel(player, kind), client.view().panel(kind));
            if real.as_ref() != seen {
                return Err(format!("it should show {real:?}, and shows {seen:?}"));
            }
        }
        // A countdown runs on without a word.
        let timeless =
            |(name, it): (&str, &Fields)| (name.to_owned(), it.clone().with("ms", Value::Nothing));
        let real =
            Vec::from_iter(self.world.elements(player).iter().map(|it| timeless((it.0, &it.1))));
        let seen = Vec::from_iter(view.elements().map(timeless));
        if real != seen {
            return Err(format!("it should show {real:?}, and shows {seen:?}"));
        }
        self.check_tiles(&eyes, client)
    }

    /// Says which of the messages that a client got in the last tick was said only out of its sight, if any.
    pub fn check_heard(world: &World, player: PlayerId, heard: &[Message]) -> Result<(), String> {
        for message in heard {
            let eyes = Eyes::of(world, player, false);
            let may_hear = world.events().iter().filter_map(|event| match event {
                Event::Told(Audience::Near(area), said) if **said == *message => {
                    Some(eyes.see(*area))
                }
                Event::Told(_, said) => (**said == *message).then_some(true),
                _ => None,
            });
            if may_hear.max() == Some(false) {
                return Err(format!("it was told {message:?}, which was said out of its sight"));
            }
        }
        Ok(())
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

    fn check_tiles(&self, eyes: &Eyes<'_>, client: &Client) -> Result<(), String> {
        let windows: Vec<_> = eyes.windows().collect();
        let is_small = |it: &Rect| it.width().max(it.height()) <= PROMPT_WINDOW_SIDE;
        let may_lag = windows.len() > 1 || !windows.iter().all(is_small);
        for pos in windows.iter().flat_map(|window| window.tiles()) {
            let (real, seen) = (self.world.map().get(pos), client.view().tile(pos));
            if seen != real && !(may_lag && seen.is_none()) && eyes.are_shown(pos) {
                return Err(format!("the tile at {pos:?} is {real:?}, and it holds {seen:?}"));
            }
        }
        Ok(())
    }
}
