//! Notices when the script's files are saved, or the keys for tickets.
//!
//! It compares their contents, and does not ask the system for events: editors save in many ways,
//! some of which leave a file empty or absent for a moment.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use mordant_runtime::{Config, ScriptFiles};
use tracing::{info, warn};

use super::handle::Admin;

/// How often it looks, and how long the files must then stay as they are.
const PAUSE: Duration = Duration::from_millis(200);

/// Call it before the script is loaded, so that no save falls in between.
pub(crate) fn start(main: PathBuf, admin: Admin) {
    let mut files = ScriptFiles::read(&main);
    thread::spawn(move || {
        admin.check_start(&files);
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

/// A provider changes its keys now and then, and whoever fetches them need only replace the file.
pub(crate) fn start_on_keys(config: &Config, admin: Admin) {
    let Some(path) = config.public_key_file().map(PathBuf::from) else { return };
    let stamp = move || path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
    let (config, mut last) = (config.clone(), stamp());
    thread::spawn(move || {
        loop {
            thread::sleep(5 * PAUSE);
            if std::mem::replace(&mut last, stamp()) == last {
                continue;
            }
            match config.auth() {
                Ok(auth) => {
                    smol::block_on(admin.ask::<()>(|core, _, _| core.set_auth(auth)));
                    info!("auth.public_key has been read again");
                }
                Err(why) => warn!("{why} (the old keys carry on)"),
            }
        }
    });
}
