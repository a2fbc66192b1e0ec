//! From a scene to pixels. There is no window here, so tests can look at the picture.

use mordant_client::{Seen, Status};
use mordant_sim::{Pos, Tile};

use crate::canvas::{Canvas, LETTER, blend, text_width};
use crate::scene::{DOTS, Figure, Scene, Spot};

const VOID: u32 = 0x101218;
const INK: u32 = 0x1A1C24;
const PAPER: u32 = 0xF2F0E6;

/// Okabe and Ito's colours, which people with the common kinds of colour blindness can tell apart.
const PLAYERS: [u32; 7] = [0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7];

/// `#` is the colour, `+` a lighter and `-` a darker shade of it, `o` is paper and `x` is ink.
type Art = [&'static str; DOTS as usize];

const FLOOR: Art = [
    "########", "########", "##+#####", "########", "######-#", "########", "###-####", "########",
];
const WALL: Art = [
    "+++-++++", "###-####", "###-####", "--------", "+++++++-", "#######-", "#######-", "--------",
];

/// By facing.
const PERSON: [Art; 4] = [
    [
        "  xxxx  ", " x++++x ", " x####x ", " x####x ", "x------x", "x#----#x", " x----x ",
        " xx  xx ",
    ],
    [
        "  xxxx  ", " x++++x ", " x##oxx ", " x####x ", " x----x ", " x-##-x ", " x----x ",
        "  xx xx ",
    ],
    [
        "  xxxx  ", " x++++x ", " xoxxox ", " x####x ", "x------x", "x#----#x", " x----x ",
        " xx  xx ",
    ],
    [
        "  xxxx  ", " x++++x ", " xxo##x ", " x####x ", " x----x ", " x-##-x ", " x----x ",
        " xx xx  ",
    ],
];

pub(crate) fn scene(canvas: &mut Canvas, scene: &Scene) {
    let (width, height) = Canvas::size(canvas);
    canvas.fill((0, 0), (width, height), VOID);
    // The top-left pixel of something `side` tiles high. North is up.
    let corner = |(x, y): Spot, side: u8| {
        let px = |tiles: f32| (tiles * scene.tile_px as f32).round() as i32;
        let top = px(y + f32::from(side)) - px(scene.camera.1);
        (width / 2 + px(x) - px(scene.camera.0), height / 2 - top)
    };
    for &(pos, it, in_sight) in &scene.tiles {
        tile(canvas, corner((pos.x.into(), pos.y.into()), 1), scene.tile_px, pos, it, in_sight);
    }
    for it in &scene.figures {
        figure(canvas, corner(it.spot, it.unit.size), scene.tile_px, it);
    }
    for it in &scene.figures {
        label(canvas, corner(it.spot, it.unit.size), scene.tile_px, it);
    }
    status_line(canvas, scene);
}

fn paint(
    canvas: &mut Canvas,
    (x, y): (i32, i32),
    side_px: i32,
    art: &Art,
    shade: impl Fn(u8) -> u32,
) {
    let dot = side_px / DOTS;
    for (row, line) in (0..).zip(art) {
        let mut column = 0;
        for run in line.as_bytes().chunk_by(PartialEq::eq) {
            if run[0] != b' ' {
                canvas.fill(
                    (x + column * dot, y + row * dot),
                    (run.len() as i32 * dot, dot),
                    shade(run[0]),
                );
            }
            column += run.len() as i32;
        }
    }
}

/// What a mark in the art stands for. `contrast` is in parts of 256.
fn shade(mark: u8, colour: u32, contrast: u32) -> u32 {
    match mark {
        b'+' => blend(colour, PAPER, contrast),
        b'-' => blend(colour, INK, contrast),
        b'o' => PAPER,
        b'x' => INK,
        _ => colour,
    }
}

fn tile(canvas: &mut Canvas, at: (i32, i32), side_px: i32, pos: Pos, tile: Tile, in_sight: bool) {
    let (art, colour, contrast) =
        if tile.blocked { (&WALL, 0x6B6F80, 70) } else { (&FLOOR, 0x3E4A45, 16) };
    let colour = if tile.dye == 0 { colour } else { blend(colour, tile.dye, 150) };
    let colour = blend(colour, INK, if (pos.x + pos.y) % 2 == 0 { 0 } else { 20 });
    let dimming = if in_sight { 0 } else { 140 };
    paint(canvas, at, side_px, art, |mark| blend(shade(mark, colour, contrast), VOID, dimming));
}

fn colour_of(unit: &Seen) -> u32 {
    match (unit.colour, unit.owner) {
        (0, Some(owner)) => PLAYERS[(owner.0 % PLAYERS.len() as u64) as usize],
        (0, None) => 0xA0A4B0,
        (colour, _) => colour,
    }
}

fn figure(canvas: &mut Canvas, at: (i32, i32), tile_px: i32, Figure { unit, is_me, .. }: &Figure) {
    let side_px = tile_px * i32::from(unit.size);
    if *is_me {
        canvas.tint(at, (side_px, side_px), PAPER, 50);
    }
    paint(canvas, at, side_px, &PERSON[unit.facing as usize], |mark| {
        shade(mark, colour_of(unit), 70)
    });
}

fn label(
    canvas: &mut Canvas,
    (x, y): (i32, i32),
    tile_px: i32,
    Figure { unit, is_me, .. }: &Figure,
) {
    let side_px = tile_px * i32::from(unit.size);
    if let Some(name) = unit.name.as_deref().or(is_me.then_some("you")) {
        canvas.text((x + (side_px - text_width(name)) / 2, y - LETTER.1 - 2), name, PAPER);
    }
}

fn status_line(canvas: &mut Canvas, scene: &Scene) {
    let (width, height) = Canvas::size(canvas);
    let bar_px = LETTER.1 + 12;
    canvas.tint((0, height - bar_px), (width, bar_px), VOID, 220);
    let place = scene.me().map_or("no unit".into(), |me| format!("{}, {}", me.pos.x, me.pos.y));
    let left = format!("{place}   {} in view", scene.figures.len());
    let right = "arrows or WASD walk   Esc quits";
    canvas.text((10, height - bar_px + 6), &left, PAPER);
    canvas.text((width - text_width(right) - 10, height - bar_px + 6), right, 0x9AA0B0);
    if let Status::Ended(why) = &scene.status {
        let why = why.to_string();
        canvas.tint((0, 0), (width, height), VOID, 150);
        canvas.fill((0, height / 3 - 24), (width, 48 + LETTER.1), INK);
        canvas.text(((width - text_width(&why)).max(0) / 2, height / 3), &why, PAPER);
    }
}

#[cfg(test)]
mod tests {
    use mordant_client::Client;
    use mordant_host::{Door, Host, Limits};
    use mordant_protocol::{DEFAULT_QUEUE_BYTES, Version};
    use mordant_sim::{Map, Setup, World};

    use super::*;
    use crate::scene::Motion;

    #[test]
    fn the_picture_has_the_player_in_the_middle_the_others_and_north_at_the_top() {
        let (mut setup, mut map) = (Setup::default(), Map::new(20, 20).unwrap());
        map.set(Pos::new(5, 7), Tile::WALL);
        setup.map = Some(map);
        let mut host = Host::new(World::new(setup).unwrap(), Vec::new(), Limits::default(), None);
        let (transport, dialer) = mordant_transport_mem::listen(DEFAULT_QUEUE_BYTES);
        host.plug(transport, Door::default());
        let mut clients = [(); 2].map(|()| (Client::new(Version::Two, ""), dialer.connect()));
        clients.iter_mut().for_each(|(client, link)| client.send(link));
        host.tick(0).unwrap();
        let (client, link) = &mut clients[0];
        client.receive(link);

        let mut canvas = Canvas::default();
        canvas.resize((1024, 720));
        let picture = Scene::of(client, &mut Motion::default(), 0, (1024, 720));
        scene(&mut canvas, &picture);
        // Just above the middle of the tile that lies this far east and north of the player.
        let at = |east: i32, north: i32| {
            let (x, y) = (512 + east * picture.tile_px, 359 - north * picture.tile_px);
            canvas.pixels()[(y * 1024 + x) as usize]
        };
        assert_eq!((at(0, 0), at(0, -1)), (PLAYERS[1], PLAYERS[2]));
        assert_eq!(at(0, 2), shade(b'-', 0x6B6F80, 70), "the wall");
        assert_eq!(at(-6, 0), VOID, "past the edge of the map");
        assert!(at(6, 0) < at(4, 0), "out of sight is dimmed");
    }
}
