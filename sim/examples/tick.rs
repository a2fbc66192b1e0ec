//! A world with no server: give it inputs, and read what happened.

#![expect(clippy::disallowed_macros, reason = "a program may print, which the crate may not")]

use mordant_sim::{Command, Direction, Input, PlayerId, Pos, Script, Setup, World};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut setup, ada) = (Setup::default(), PlayerId(1));
    setup.script =
        Some(Script::new("fn on_player_moved(player, x, y) { set_tile_dye(x, y, 0xFF0000); }")?);
    let mut world = World::new(setup)?;
    world.tick(&[Input::join(ada)]);
    println!("{:?}", world.tick(&[Input::command(ada, Command::Step(Direction::South))]));
    assert_eq!(world.map().get(Pos::new(5, 4)).map(|tile| tile.dye), Some(0xFF0000));
    Ok(())
}
