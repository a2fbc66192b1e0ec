//! What a client may know of the tiles. The map as it was made is no secret, and what play has done to
//! a tile is told only to those who see it.

use mordant_sim::{Chunk, ChunkPos, Map, PlayerId, Pos, Rect, Tile, World};

use super::blocks::{BLOCK_SIDE, each_bit};
use super::vision::{Optics, Vision, Word, locate};

#[derive(Debug)]
pub(super) struct Ground {
    pub(super) unplayed: Map,
    /// The world's tiles, as of the last update.
    last: Map,
    /// The tiles that this tick changed, each as it was before, sorted by chunk.
    pub(super) changed: Vec<(Pos, Tile)>,
}

impl Ground {
    pub(super) fn of(world: &World) -> Self {
        Self { unplayed: world.unplayed_map(), last: world.map().clone(), changed: Vec::new() }
    }

    pub(super) fn update(&mut self, world: &World) {
        self.changed.clear();
        for &pos in world.body_changes().tiles {
            if let Some((old, new)) =
                self.last.get(pos).zip(world.map().get(pos)).filter(|(old, new)| old != new)
            {
                self.last.set(pos, new);
                self.changed.push((pos, old));
            }
        }
        self.changed.sort_unstable_by_key(|(pos, _)| (ChunkPos::of(*pos), *pos));
    }
}

/// The tile of a block that a bit stands for.
pub(super) fn tile_at(block: Pos, bit: usize) -> Pos {
    Pos::new(
        block.x * BLOCK_SIDE + bit as u16 % BLOCK_SIDE,
        block.y * BLOCK_SIDE + bit as u16 / BLOCK_SIDE,
    )
}

/// Which tiles one player is shown: those of [`World::sees_tile`], found a block at a time.
#[derive(Clone, Copy)]
pub(super) struct Shown<'a> {
    pub(super) optics: Optics<'a>,
    pub(super) player: PlayerId,
    /// With none, all are.
    pub(super) vision: Option<&'a Vision>,
}

impl Shown<'_> {
    /// Those of some tiles of a block.
    #[inline]
    pub(super) fn among(self, block: Pos, bits: u64) -> u64 {
        let Some(vision) = self.vision else { return bits };
        let Word { seen, in_range, .. } = vision.word(block);
        let (Some(opacity), mut shown) = (self.optics.opacity, bits & seen) else {
            return bits & seen;
        };
        each_bit(bits & in_range & !seen, |bit| {
            let (pos, lights) = (tile_at(block, bit), |it| {
                !opacity.is_opaque(it) && vision.word(locate(it).0).seen & locate(it).1 != 0
            });
            let is_lit = opacity.is_opaque(pos) && Rect::square(pos, 1).grow(1).tiles().any(lights);
            // Of several units, one and the same must have it in range and see what is beside it.
            shown |= u64::from(
                is_lit && (vision.is_single || self.optics.world.sees_tile(self.player, pos)),
            ) << bit;
        });
        shown
    }

    /// A chunk as it is to be sent. `withhold` is given the tiles of each block that are not so in the world.
    pub(super) fn chunk(
        self,
        at: ChunkPos,
        ground: &Ground,
        mut withhold: impl FnMut(Pos, u64),
    ) -> Chunk {
        let [live, unplayed] = [self.optics.world.map(), &ground.unplayed]
            .map(|map| map.chunk(at).expect("views keep to the map"));
        let mut chunk = live.clone();
        if self.vision.is_none() || live == unplayed {
            return chunk;
        }
        for block in at.area().cells(BLOCK_SIDE).tiles() {
            let is_played =
                |bit: &usize| live.get(tile_at(block, *bit)) != unplayed.get(tile_at(block, *bit));
            let played = (0..64).filter(is_played).fold(0, |bits, bit| bits | 1 << bit);
            let secret = played & !self.among(block, played);
            each_bit(secret, |bit| {
                chunk.set(tile_at(block, bit), unplayed.get(tile_at(block, bit)))
            });
            if secret != 0 {
                withhold(block, secret);
            }
        }
        chunk
    }
}
