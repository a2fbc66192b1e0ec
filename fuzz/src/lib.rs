//! What the fuzz targets share.

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mordant_sim::{Input, Join, Mode, PlayerId, Script, Setup, Tenure, World};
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

/// A small world with three players, and a script that answers what they do.
pub fn world(is_match: bool) -> World {
    let script = "fn on_interact(unit, x, y) { set_blocked(x, y, !is_blocked(x, y)); }
        fn on_action(player, key) { show_menu(player, \"\", \"\", [1, 2]); set_team(player, key % 3); }
        fn on_menu(player, menu, row) { spawn_unit(3, 3, #{ owner: player, size: 1 + row }); }
        fn on_message(player, name, data) { set_player_data(player, name, data); }
        fn on_command(name, words) { end_match([]); }";
    let mut setup = Setup::default();
    (setup.settings.width, setup.settings.height, setup.settings.units_per_player) = (12, 12, 3);
    (setup.settings.step_ms, setup.script) = (20, Script::new(script).ok());
    setup.settings.mode = if is_match { Mode::Match } else { Mode::Open };
    let mut world = World::new(setup).unwrap();
    for (id, tenure) in (1..).zip([Tenure::Connection, Tenure::Grace, Tenure::Lasting]) {
        let mut join = Join::new(PlayerId(id));
        join.tenure = tenure;
        world.tick(&[Input::from(join)]);
    }
    world
}
