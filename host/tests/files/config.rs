use mordant_host::Config;
use mordant_sim::{Input, Pos, Spawn};

use crate::rig::config;

fn from_file(text: impl AsRef<[u8]>, pairs: &[String]) -> Result<Config, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.toml");
    std::fs::write(&path, text).unwrap();
    let hide_folder = |error: String| error.replace(path.to_str().unwrap(), "game.toml");
    Config::load(Some(&path), pairs).map_err(|error| hide_folder(error.to_string()))
}

#[test]
fn a_file_is_read_as_people_save_it_and_flags_win() {
    let clean =
        "[world]\nwidth = 1_000\nheight = 0x20\nspawn = [\n 7, # east\n 8 ]\nshape = 'circle'\n";
    let windows =
        format!("\u{feff}\n{}\n\n", clean.replace("[world]", "[World]")).replace('\n', "\r\n");
    let rules = from_file(clean, &[]).unwrap().rules;
    assert_eq!((rules.width, rules.height, rules.spawn), (1000, 32, Spawn::At(Pos::new(7, 8))));
    assert_eq!(from_file(windows.replace("circle", "CIRCLE"), &[]).unwrap().rules, rules);
    let flagged = from_file(clean, &["world.width = 9".into(), "world.spawn=\"anywhere\"".into()]);
    assert_eq!(flagged.map(|it| (it.rules.width, it.rules.spawn)), Ok((9, Spawn::Anywhere)));
}

#[test]
fn a_path_in_a_file_is_relative_to_that_file() {
    let config = from_file("host.world = 'saves/é.mordant'", &[]).unwrap();
    let path = config.world_file.unwrap();
    assert!(path.is_absolute() && path.ends_with("saves/é.mordant"));
}

#[test]
fn a_mistake_is_one_line_that_says_where_and_what() {
    for (text, expected) in [
        (
            &b"[world]\n\nwidht = 3"[..],
            "game.toml:3: there is no setting \"world.widht\": did you mean world.width?",
        ),
        (
            b"step_ms = 3",
            "game.toml:1: there is no setting \"step_ms\": did you mean unit.step_ms?",
        ),
        (b"world.hp = 3", "game.toml:1: there is no setting \"world.hp\": did you mean unit.hp?"),
        (
            b"unit.hp = 1.5",
            "game.toml:1: unit.hp cannot be \"1.5\": it must be a whole number from 1",
        ),
        (b"unit.hp = 1\nUnit.HP = 2", "game.toml:2: \"Unit.HP\" is set twice"),
        (b"\nworld.shape = circle", "game.toml:2: "),
        (b"\xff\xfea\0", "cannot read game.toml: it is not UTF-8 text"),
    ] {
        let error = from_file(text, &[]).unwrap_err();
        assert!(error.starts_with(expected) && !error.contains('\n'), "{error}");
    }
}

#[test]
fn a_stored_world_keeps_its_settings_takes_safe_changes_and_refuses_the_rest() {
    let world = config(&["world.width=40", "unit.hp=5"]).new_world(1).unwrap();
    let resume = |settings| {
        config(settings).resume(&world).map(|it| it.0.inputs).map_err(|it| it.to_string())
    };
    assert_eq!(resume(&["world.width=40"]), Ok(vec![Input::Restart]));
    let set = Input::Set { key: "unit.hp".into(), value: "100".into() };
    assert_eq!(resume(&["unit.hp=100"]), Ok(vec![Input::Restart, set]));
    assert!(resume(&["world.width=256"]).unwrap_err().contains("world.width = 40"));
    assert!(resume(&["world.seed=2"]).unwrap_err().contains("world.seed = 1"));
    assert!(resume(&["world.spawn=50,0"]).unwrap_err().contains("outside"));
}

#[test]
fn a_stored_world_takes_what_was_edited_in_its_map_at_any_size_that_holds_its_units() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.map");
    let config = config(&[&format!("game.map={}", path.display()), "world.spawn=0,0"]);
    std::fs::write(&path, "...\n..@").unwrap();
    let script =
        "fn on_start() { spawn_unit(0, 0); set_tile_dye(0, 0, 7); set_blocked(1, 1, true); }
        fn on_reload() { set_tile_kind(0, 1, 9); }";
    let mut world = config.new_world_with(mordant_sim::Script::new(script).ok(), 1).unwrap();
    world.tick(&[]);
    assert_eq!(config.resume(&world).unwrap().0.inputs, [Input::Restart]);

    std::fs::write(&path, "...\n@..").unwrap();
    let inputs = config.resume(&world).unwrap().0.inputs;
    let stored: Vec<Input> = postcard::from_bytes(&postcard::to_stdvec(&inputs).unwrap()).unwrap();
    world.tick(&stored);
    world.audit().unwrap();
    let tile =
        |x, y| world.map().get(mordant_sim::Pos::new(x, y)).map(|it| (it.kind, it.blocked, it.dye));
    let tiles = [tile(0, 0), tile(2, 0), tile(1, 1), tile(0, 1)].map(Option::unwrap);
    assert_eq!(tiles, [(1, true, 7), (0, false, 0), (0, true, 0), (9, false, 0)]);
    assert_eq!((world.units()[0].x, world.units()[0].y), (1, 0));
    assert_eq!(config.resume(&world).unwrap().0.inputs, [Input::Restart]);

    std::fs::write(&path, "@.@\n@@@").unwrap();
    assert!(config.resume(&world).unwrap_err().to_string().contains("cannot take the edited map"));
    std::fs::write(&path, "..\n..").unwrap();
    world.tick(&config.resume(&world).unwrap().0.inputs);
    assert_eq!((world.settings().width, world.units().len()), (2, 1));
}

#[test]
fn every_setting_is_in_the_manual_with_its_default() {
    let manual = [
        include_str!("../../../docs/settings.md"),
        include_str!("../../../docs/limits.md"),
        include_str!("../../../docs/scripting.md"),
    ]
    .concat();
    let manual = manual.replace(',', "").replace("64 MiB", "67108864");
    let defaults = mordant_sim::Settings::default();
    for key in Config::keys() {
        let mut rows = manual
            .lines()
            .filter(|line| line.starts_with('|') && line.contains(&format!("`{key}`")));
        assert!(rows.any(|row| row.contains(&defaults.get(key).unwrap_or_default())), "{key}");
    }
}
