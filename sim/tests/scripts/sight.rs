//! What players see, and all that could give away what they do not.

use mordant_sim::*;

use crate::game::*;

const LINE: &[(&str, &str)] = &[("world.sight", "line"), ("unit.step_ms", "50")];

#[test]
fn scripts_see_what_the_manual_says() {
    assert_passes(&Game::with(Script::new("").unwrap(), LINE), include_str!("sight.test.rhai"));
}

#[test]
fn a_field_of_view_is_what_its_player_sees() {
    let source = "fn on_tick(t) {
        for n in 0..12 { set_blocked(random(20), random(20), random(4) == 0); set_opaque(random(20), random(20), [true, false, ()][random(3)]); }
        teleport(unit_of(1), random(20), random(20));
        set_view_range(unit_of(1), random(20));
    }";
    let mut game = Game::with(Script::new(source).unwrap(), &[LINE[0], ("unit.size", "2")]);
    game.tick(&[Input::join(ADA)]);
    let (mut copy, mut view) = (game.0.opacity().unwrap().clone(), FieldOfView::default());
    for _ in 0..60 {
        assert!(game.tick(&[]).is_empty());
        let (world, unit) = (&game.0, game.unit(ADA));
        world.changes().opacity.iter().for_each(|pos| copy.set(*pos, world.map().is_opaque(*pos)));
        assert_eq!(Some(&copy), world.opacity());
        copy.look(unit.footprint(), world.view_range_of(unit.id), &mut view);
        for pos in world.map().bounds().tiles() {
            assert_eq!(view.contains(pos), world.hears(ADA, Audience::Near(Rect::square(pos, 1))));
            assert_eq!(copy.shows(&view, pos), world.sees_tile(ADA, pos));
        }
    }
}

#[test]
fn a_maps_opacity_is_recorded_and_an_edit_keeps_what_play_has_changed() {
    let mut game =
        Game::with(Script::new("fn on_start() { set_opaque(2, 2, true); }").unwrap(), LINE);
    for side in [20, 30] {
        let mut map = Map::new(side, side).unwrap();
        map.set_opaque(Pos::new(side - 1, 9), Some(true));
        let bytes = postcard::to_stdvec(&Input::Remap(map.clone().into())).unwrap();
        game.tick(&[postcard::from_bytes(&bytes).unwrap()]);
        assert!(game.0.was_made_from(&map));
        let opaque = map.bounds().tiles().filter(|pos| game.0.opacity().unwrap().is_opaque(*pos));
        assert!(opaque.eq([Pos::new(2, 2), Pos::new(side - 1, 9)]));
    }
}

#[test]
fn secret_teams_are_known_to_their_members_and_to_watchers() {
    let mut game = Game::new(
        "fn on_player_joined(p) { set_teams_secret(true); set_team(p, 1 + p % 2); set_watching(p, p == 4); }",
    );
    game.tick(&[1, 2, 3, 4].map(|id| Input::join(PlayerId(id))));
    let ada = game.0.player(ADA).unwrap();
    assert_eq!([1, 2, 3, 4].map(|id| game.0.team_known_to(Some(PlayerId(id)), ada)), [2, 0, 2, 2]);
    assert_eq!(game.0.team_known_to(None, ada), 0);
}
