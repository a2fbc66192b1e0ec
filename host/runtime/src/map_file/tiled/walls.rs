//! The ways in which a map says that something is a wall.

use super::model::{Layer, Object, TileRef};
use super::shapes::Outline;

/// What a layer, tile or object says of itself. The later of two is the stronger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wall {
    Unsaid,
    /// By its class or shape, or a layer's name `Collisions`.
    Implied,
    /// `collides` is false.
    Denied,
    /// `collides` is true, or a layer is named `Collision`.
    Declared,
}

fn is_collision(word: &str) -> bool {
    ["collision", "collisions"].iter().any(|it| word.trim().eq_ignore_ascii_case(it))
}

/// Whether its tiles only mark what is blocked, and nobody is meant to see them.
pub(super) fn is_marker(layer: &Layer) -> bool {
    layer.properties.collides() != Some(false)
        && (is_collision(&layer.name) || is_collision(&layer.class))
}

impl Wall {
    fn new(collides: Option<bool>, is_implied: bool) -> Self {
        match collides {
            Some(true) => Self::Declared,
            Some(false) => Self::Denied,
            None if is_implied => Self::Implied,
            None => Self::Unsaid,
        }
    }

    pub(super) fn of_layer(layer: &Layer, group: Self) -> Self {
        let is_declared = layer.name.trim().eq_ignore_ascii_case("collision");
        let collides = layer.properties.collides().or(is_declared.then_some(true));
        match Self::new(collides, is_marker(layer)) {
            Self::Denied => Self::Denied,
            own => own.max(group),
        }
    }

    pub(super) fn of_tile(tile: &TileRef) -> Self {
        Self::new(tile.collides(), is_collision(tile.class()))
    }

    pub(super) fn of_object(object: &Object, layer: Self) -> Self {
        let of_tile = object.tile.as_ref().and_then(TileRef::collides);
        match object.properties.collides() {
            Some(own) => Self::new(Some(own), false),
            None => Self::new(of_tile, is_collision(object.class())).max(layer),
        }
    }
}

/// The collision shapes of a tile, in the pixels of its picture.
pub(super) fn collision_shapes(tile: &TileRef) -> impl Iterator<Item = Outline> {
    let layer = tile.info().and_then(|info| info.objectgroup.as_ref());
    let layer = layer.filter(|layer| layer.properties.collides() != Some(false));
    let shapes = layer.into_iter().flat_map(|layer| &layer.objects);
    shapes.filter(|it| !it.point && it.properties.collides() != Some(false)).map(Outline::of)
}
