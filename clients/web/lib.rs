//! The page that plays every game, and the JavaScript library under it.

/// The built-in pictures of units, which the viewer draws too.
pub const UNITS: &str = include_str!("page/units.txt");

/// What loads the [`FILES`].
pub const INDEX: &str = include_str!("index.html");

macro_rules! files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!($path))),*]
    };
}

/// Each with its path.
pub const FILES: &[(&str, &str)] = files![
    "client/client.js",
    "client/connection.js",
    "client/fields.js",
    "client/index.js",
    "client/messages.js",
    "client/view.js",
    "page/actions.js",
    "page/app.js",
    "page/army.js",
    "page/art.js",
    "page/base.css",
    "page/builtin.js",
    "page/camera.js",
    "page/chat.js",
    "page/controls.js",
    "page/cues.js",
    "page/dialogs.js",
    "page/dom.js",
    "page/fog.js",
    "page/ground.js",
    "page/join.js",
    "page/lettering.js",
    "page/lobby.js",
    "page/main.js",
    "page/minimap.js",
    "page/panels.js",
    "page/play.css",
    "page/pointer.js",
    "page/qr.js",
    "page/scene.js",
    "page/sound.js",
    "page/steering.js",
    "page/storage.js",
    "page/title.js",
    "page/units.txt",
];
