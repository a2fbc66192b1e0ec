//! Notices when the script's files are saved.
//!
//! It compares their contents, and does not ask the system for events: editors save in many ways,
//! some of which leave a file empty or absent for a moment.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use mordant_runtime::ScriptFiles;

use super::handle::Admin;

/// How often it looks, and how long the files must then stay as they are.
const PAUSE: Duration = Duration::from_millis(200);

/// Call it before the script is loaded, so that no save falls in between.
pub(crate) fn start(main: PathBuf, admin: Admin) {
    let mut files = ScriptFiles::read(&main);
    thread::spawn(move || {
        let mut is_saved = false;
        loop {
            thread::sleep(PAUSE);
            if !files.are_current() {
                (files, is_saved) = (ScriptFiles::read(&main), true);
            } else if std::mem::take(&mut is_saved) && admin.saved().is_none() {
                return;
            }
        }
    });
}
