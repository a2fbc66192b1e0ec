//! From a scene to pixels. There is no window here, so tests can look at the picture.

use mordant_sim::Direction;

use crate::art::{DOTS, INK, PAPER, Picture, VOID};
use crate::canvas::{Canvas, LETTER, blend, text_width};
use crate::hud;
use crate::scene::{Figure, Scene, Spot};

pub(crate) fn scene(canvas: &mut Canvas, scene: &Scene) {
    let (width, height) = Canvas::size(canvas);
    canvas.fill((0, 0), (width, height), VOID);
    // The top-left pixel of something `side` tiles high. North is up.
    let corner = |(x, y): Spot, side: u8| {
        let px = |tiles: f32| (tiles * scene.tile_px as f32).round() as i32;
        let top = px(y + f32::from(side)) - px(scene.camera.1);
        (width / 2 + px(x) - px(scene.camera.0), height / 2 - top)
    };
    for &(pos, tile, in_sight) in &scene.tiles {
        let chequer = if (pos.x + pos.y).is_multiple_of(2) { 0 } else { 14 };
        let dimming = chequer + if in_sight { 0 } else { 140 };
        paint(
            canvas,
            corner((pos.x.into(), pos.y.into()), 1),
            scene.tile_px,
            &Picture::of_tile(tile),
            dimming,
        );
    }
    for Figure { unit, spot, is_me } in &scene.figures {
        let (at, side_px) = (corner(*spot, unit.size), scene.tile_px * i32::from(unit.size));
        if *is_me {
            canvas.tint(at, (side_px, side_px), PAPER, 50);
        }
        paint(canvas, at, side_px, &Picture::of_unit(unit), 0);
    }
    for it in &scene.figures {
        label(canvas, corner(it.spot, it.unit.size), scene.tile_px, it);
    }
    hud::draw(canvas, scene);
}

/// `dimming` is in parts of 256.
fn paint(canvas: &mut Canvas, (x, y): (i32, i32), side_px: i32, picture: &Picture, dimming: u32) {
    let dot = side_px / DOTS;
    for (row, line) in (0..).zip(picture.dots.split('|')) {
        let mut column = 0;
        for run in line.as_bytes().chunk_by(PartialEq::eq) {
            if run[0] != b' ' {
                let colour = blend(picture.shade(run[0]), VOID, dimming);
                canvas.fill(
                    (x + column * dot, y + row * dot),
                    (run.len() as i32 * dot, dot),
                    colour,
                );
            }
            column += run.len() as i32;
        }
    }
}

/// A unit's name, and its hit points once it is hurt.
fn label(
    canvas: &mut Canvas,
    (x, y): (i32, i32),
    tile_px: i32,
    Figure { unit, is_me, .. }: &Figure,
) {
    let side_px = tile_px * i32::from(unit.size);
    if unit.hp < unit.max_hp {
        let left_px = i64::from(side_px - 6) * i64::from(unit.hp) / i64::from(unit.max_hp);
        canvas.fill((x + 2, y + side_px - 2), (side_px - 4, 6), INK);
        canvas.fill((x + 3, y + side_px - 1), (left_px as i32, 4), 0xE05A4A);
    }
    if let Some(name) = unit.name.as_deref().or(is_me.then_some("you")) {
        // Clear of the tile that it faces, which is the one that its player is looking at.
        let y = if unit.facing == Direction::North { y + side_px + 4 } else { y - LETTER.1 - 2 };
        canvas.text((x + (side_px - text_width(name)) / 2, y), name, PAPER);
    }
}

#[cfg(test)]
mod tests {
    use mordant_client::Client;
    use mordant_host::{Door, Host, Limits};
    use mordant_protocol::{DEFAULT_QUEUE_BYTES, Version};
    use mordant_sim::{Map, Pos, Setup, Tile, World};

    use super::*;
    use crate::art::PLAYERS;
    use crate::controls::Controls;
    use crate::scene::Memory;

    #[test]
    fn the_picture_has_the_player_in_the_middle_the_others_and_north_at_the_top() {
        let (mut setup, mut map) = (Setup::default(), Map::new(20, 20).unwrap());
        map.set(Pos::new(5, 7), Tile::WALL);
        setup.map = Some(map);
        let mut host =
            Host::new(World::new(setup).unwrap(), Default::default(), Limits::default(), None);
        let (transport, dialer) = mordant_transport_mem::listen(DEFAULT_QUEUE_BYTES);
        host.plug(transport, Door::default());
        let mut clients = [(); 2].map(|()| (Client::new(Version::Two, ""), dialer.connect()));
        clients.iter_mut().for_each(|(client, link)| client.send(link));
        host.tick(0).unwrap();
        let (client, link) = &mut clients[0];
        client.receive(link);

        let mut canvas = Canvas::default();
        canvas.resize((1024, 720));
        let picture =
            Scene::of(client, &Controls::default(), &mut Memory::default(), 0, (1024, 720));
        scene(&mut canvas, &picture);
        // Just above the middle of the tile that lies this far east and north of the player.
        let at = |east: i32, north: i32| {
            let (x, y) = (512 + east * picture.tile_px, 359 - north * picture.tile_px);
            canvas.pixels()[(y * 1024 + x) as usize]
        };
        assert_eq!((at(0, 0), at(0, -1)), (PLAYERS[0], PLAYERS[1]));
        assert_eq!(at(0, 2), Picture::of_tile(Tile::WALL).shade(b'-'), "the wall");
        assert_eq!(at(-6, 0), VOID, "past the edge of the map");
        assert!(at(6, 0) < at(4, 0), "out of sight is dimmed");
    }
}
