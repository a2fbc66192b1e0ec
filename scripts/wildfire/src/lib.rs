//! A forest of 100,000 trees, each of which dries, catches fire, burns down and grows again. Players put
//! fires out with a bucket.

use fixed::types::I32F32 as Fixed;
use mordant_sim::game::{Ctx, Game, Phase, Result, SentTo};
use mordant_sim::{Audience, Direction, PlayerId, Pos, Rect, UnitId};
use serde::{Deserialize, Serialize};

// The kinds of unit that `art.toml` has pictures for.
const TREE: u16 = 10;
const FIRE: u16 = 11;
const STUMP: u16 = 12;

const BURNING_TICKS: u8 = 30;
const LIGHTNING_TICKS: u64 = 100;
const WIND_TICKS: u64 = 600;
const REFILL_TICKS: u64 = 40;
const BUCKET: u8 = 5;
const THROW_TILES: u32 = 4;

/// A wet tree is dry after 1,000 ticks.
const DRYING: Fixed = Fixed::lit("0.001");

/// Every tree has one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wood {
    /// From 0, dry, to 1, which cannot catch fire.
    pub moisture: Fixed,
}

/// A tree that is on fire.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Burning {
    /// When it will have burnt down.
    pub until: u64,
}

/// A tree that has burnt down.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stump {
    /// When it will have grown again.
    pub until: u64,
}

/// What a player carries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bucket {
    /// How often they can still throw water.
    pub water: u8,
}

/// Fire spreads three times as fast with the wind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weather {
    /// Where it blows to.
    pub wind: Option<Direction>,
}

/// A command: throw water on a tile and those around it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Douse(pub Pos);

/// An event, for all who see the place.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Lightning(pub Pos);

/// The rules.
pub fn game() -> Game {
    Game::new("wildfire", 1)
        .component::<Wood>("wood")
        .component::<Stump>("stump")
        .sent_component::<Burning>("burning", SentTo::Viewers)
        .sent_component::<Bucket>("bucket", SentTo::Owner)
        .resource::<Weather>("weather")
        .command("douse", douse)
        .event::<Lightning>("lightning")
        .hook("on_start", plant)
        .hook("on_player_joined", equip)
        .hook("on_interact", interact)
        .system(Phase::AfterOrders, dry)
        .system(Phase::AfterOrders, storm)
        .system(Phase::AfterOrders, burn)
        .system(Phase::AfterOrders, regrow)
        .system(Phase::AfterOrders, refill)
}

/// Five tiles in eight get a tree: just enough for a fire to cross the forest.
fn plant(cx: &mut Ctx) -> Result {
    let bounds = cx.map().bounds();
    let mut tiles = u64::from(bounds.width()) * u64::from(bounds.height());
    let mut trees = tiles * 5 / 8;
    for pos in bounds.tiles() {
        if cx.random(tiles) < trees {
            trees -= 1;
            if cx.map().get(pos).is_some_and(|it| !it.blocked) {
                let tree = cx.spawn_unit(pos, |it| (it.kind, it.solid) = (TREE, false))?;
                let moisture = fraction(cx) / 2;
                cx.set(tree, Wood { moisture })?;
            }
        }
        tiles -= 1;
    }
    Ok(())
}

fn equip(cx: &mut Ctx, player: PlayerId) -> Result {
    let units = cx.player(player)?.units().to_vec();
    units.into_iter().try_for_each(|unit| cx.set(unit, Bucket { water: BUCKET }))?;
    cx.notify(Audience::Player(player), "Lightning is coming. Interact to throw water.")
}

fn dry(cx: &mut Ctx) -> Result {
    cx.update_all(|_, wood: &mut Wood| wood.moisture = (wood.moisture - DRYING).max(Fixed::ZERO))
}

fn storm(cx: &mut Ctx) -> Result {
    let (tick, bounds) = (cx.current_tick().0, cx.map().bounds());
    if tick % WIND_TICKS == 1 {
        let wind = Direction::from_number(cx.random(5) as u8);
        cx.update_resource(|it: &mut Weather| it.wind = wind)?;
    }
    // Each 32 × 32 tiles are struck about as often, on a map of any size.
    let squares = u64::from(bounds.width().div_ceil(32)) * u64::from(bounds.height().div_ceil(32));
    for _ in 0..(squares + cx.random(LIGHTNING_TICKS)) / LIGHTNING_TICKS {
        let [x, y] = [bounds.width(), bounds.height()].map(|side| cx.random(side.into()) as u16);
        let pos = Pos::new(x, y);
        cx.send(Audience::Near(Rect::square(pos, 1)), &Lightning(pos))?;
        ignite(cx, pos, Fixed::ONE)?;
    }
    Ok(())
}

fn burn(cx: &mut Ctx) -> Result {
    let (tick, wind) = (cx.current_tick().0, cx.resource::<Weather>().wind);
    for (tree, fire) in cx.query::<Burning>() {
        let way = Direction::ALL[cx.random(4) as usize];
        if let Some(next) = cx.unit(tree)?.pos().toward(way) {
            ignite(cx, next, if wind == Some(way) { Fixed::ONE } else { Fixed::ONE / 3 })?;
        }
        if tick >= fire.until {
            let until = tick + 1200 + cx.random(1200);
            cx.remove::<Burning>(tree);
            cx.set(tree, Stump { until })?;
            cx.edit_unit(tree, |it| it.kind = STUMP)?;
        }
    }
    Ok(())
}

/// Sets fire to the tree on a tile, with this chance if it is dry.
fn ignite(cx: &mut Ctx, pos: Pos, chance: Fixed) -> Result {
    for tree in cx.units_in(Rect::square(pos, 1)) {
        let Some(moisture) = cx.get::<Wood>(tree).map(|it| it.moisture) else { continue };
        if cx.unit(tree)?.kind == TREE && fraction(cx) < chance * (Fixed::ONE - moisture) {
            cx.set(tree, Burning { until: cx.current_tick().0 + u64::from(BURNING_TICKS) })?;
            cx.edit_unit(tree, |it| it.kind = FIRE)?;
        }
    }
    Ok(())
}

fn regrow(cx: &mut Ctx) -> Result {
    let tick = cx.current_tick().0;
    cx.query::<Stump>().filter(|it| it.1.until <= tick).try_for_each(|(tree, _)| {
        cx.remove::<Stump>(tree);
        soak(cx, tree)
    })
}

fn refill(cx: &mut Ctx) -> Result {
    let drop = u8::from(cx.current_tick().0.is_multiple_of(REFILL_TICKS));
    cx.update_all(|_, it: &mut Bucket| it.water = BUCKET.min(it.water + drop))
}

fn interact(cx: &mut Ctx, unit: UnitId, x: u16, y: u16) -> Result {
    throw_water(cx, unit, Pos::new(x, y))
}

fn douse(cx: &mut Ctx, player: PlayerId, Douse(pos): Douse) -> Result {
    let unit = *cx.player(player)?.units().first().ok_or("they have no unit")?;
    if cx.unit(unit)?.pos().distance(pos) > THROW_TILES {
        return Err("that is too far to throw".into());
    }
    throw_water(cx, unit, pos)
}

fn throw_water(cx: &mut Ctx, unit: UnitId, pos: Pos) -> Result {
    let Some(water) = cx.get::<Bucket>(unit).and_then(|it| it.water.checked_sub(1)) else {
        return Ok(());
    };
    cx.set(unit, Bucket { water })?;
    for tree in cx.units_in(Rect::square(pos, 1).grow(1)) {
        if cx.get::<Wood>(tree).is_some() && cx.get::<Stump>(tree).is_none() {
            cx.remove::<Burning>(tree);
            soak(cx, tree)?;
        }
    }
    Ok(())
}

fn soak(cx: &mut Ctx, tree: UnitId) -> Result {
    cx.set(tree, Wood { moisture: Fixed::ONE })?;
    cx.edit_unit(tree, |it| it.kind = TREE)
}

/// From 0 up to 1, by chance.
fn fraction(cx: &mut Ctx) -> Fixed {
    Fixed::from_bits(cx.random(1 << Fixed::FRAC_NBITS).cast_signed())
}
