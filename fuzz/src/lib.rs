//! What the fuzz targets share.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mordant_host::{Core, Door, DoorId, Limits, Opening};
use mordant_sim::game::{Game, SentTo};
use mordant_sim::{Input, Join, Mode, PlayerId, Script, Setup, Tenure, World};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

static MOST_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Stingy;

// SAFETY: each call goes to the system's allocator as it is, or fails in the way that is allowed.
unsafe impl GlobalAlloc for Stingy {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MOST_BYTES.load(Relaxed) {
            std::ptr::null_mut()
        } else {
            unsafe { System.alloc(layout) }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MOST_BYTES.load(Relaxed) {
            std::ptr::null_mut()
        } else {
            unsafe { System.alloc_zeroed(layout) }
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Stingy = Stingy;

/// From now on a larger allocation is a crash: a declared size was trusted.
pub fn allow_megabytes(most: usize) {
    MOST_BYTES.store(most << 20, Relaxed);
}

/// Writes a file, in a folder that all of them share.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

/// The messages in an input, each after a byte that gives its size.
pub fn messages(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let size = usize::from(*rest.split_off_first()?).min(rest.len());
        rest.split_off(..size)
    })
}

/// Each form that the types of a game in Rust can have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Typed {
    #[default]
    Unit,
    Wide(u64, i128, u128),
    Fields {
        letter: char,
        maybe: Option<Option<bool>>,
        nothing: (),
    },
    Names(BTreeMap<String, Typed>),
    Pairs(BTreeMap<(i8, Option<u8>), Typed>),
    List(Vec<Typed>),
}

/// It stores what players send, and sends it on.
pub fn game() -> Game {
    static GAME: LazyLock<Game> = LazyLock::new(|| {
        let game = Game::new("fuzz", 1).sent_component::<Typed>("typed", SentTo::Viewers);
        game.command("typed", |cx, player, typed: Typed| {
            let unit = *cx.player(player)?.units().first().ok_or("they have no unit")?;
            cx.set(unit, typed)
        })
    });
    GAME.clone()
}

/// A small world, with a script that answers what players do. An open one has the game in Rust too.
fn setup(is_match: bool) -> Setup {
    let script = r#"fn on_interact(unit, x, y) { set_blocked(x, y, !is_blocked(x, y)); set_hidden(unit, x > 5); }
        fn on_action(player, key) {
            show_menu(player, "", "", [1, 2]); set_team(player, key % 3); add_score("b", player, key);
            show(player, "p", #{ type: "prompt", text: "?" });
        }
        fn on_menu(player, menu, row) { spawn_unit(3, 3, #{ owner: player, size: 1 + row }); }
        fn on_message(player, name, data) { set_player_data(player, name, data); }
        fn on_command(name, words) { emit(name, words); end_match([]); }"#;
    let mut setup = Setup::default();
    (setup.settings.width, setup.settings.height, setup.settings.units_per_player) = (12, 12, 3);
    (setup.settings.step_ms, setup.script) = (20, Some(Script::new(script).unwrap()));
    setup.settings.mode = if is_match { Mode::Match } else { Mode::Open };
    setup.game = (!is_match).then(game);
    setup
}

/// Such a world, with three players.
pub fn world(is_match: bool) -> World {
    static WORLDS: LazyLock<[World; 2]> = LazyLock::new(|| {
        [false, true].map(|is_match| {
            let mut world = World::new(setup(is_match)).unwrap();
            for (id, tenure) in (1..).zip([Tenure::Connection, Tenure::Grace, Tenure::Lasting]) {
                let mut join = Join::new(PlayerId(id));
                join.tenure = tenure;
                world.tick(&[Input::from(join)]);
            }
            world
        })
    });
    WORLDS[usize::from(is_match)].clone()
}

/// A host of that game with a door. In a cluster it has rooms too.
pub fn core(is_clustered: bool) -> (Core, DoorId) {
    let (mut opening, mut limits) = (Opening::default(), Limits::default());
    (opening.plan.is_clustered, limits.threads) = (is_clustered, 1);
    if is_clustered {
        (opening.plan.room, limits.rooms) = (Some(setup(false)), 2);
    }
    let mut core = Core::new(world(false), opening, limits, false, [0; 32]);
    let door = core.open_door(Door::default());
    (core, door)
}
