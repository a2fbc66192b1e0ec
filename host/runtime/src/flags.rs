//! What the command lines of `mordant` and `mordant-viewer` have in common.

use std::sync::OnceLock;

use mordant_sim::game::Game;

use crate::config::ConfigError;

static GAME: OnceLock<Game> = OnceLock::new();

/// Says which game in Rust this program was built with.
pub fn set_game(game: Game) {
    GAME.get_or_init(|| game).register();
}

/// That game, if any.
pub fn game() -> Option<Game> {
    GAME.get().cloned()
}

/// Declares an argh command that also takes the flags that describe a game. argh cannot share them.
#[macro_export]
macro_rules! game_command {
    ($(#[$($attr:tt)*])* struct $name:ident { $($fields:tt)* }) => {
        #[derive(argh::FromArgs)]
        $(#[$($attr)*])*
        pub(crate) struct $name {
            $($fields)*
            /// a TOML file of settings (default: mordant.toml, if it is there)
            #[argh(option, arg_name = "FILE")]
            config: Option<std::path::PathBuf>,
            /// one setting, which wins over the file
            #[argh(option, arg_name = "KEY=VALUE")]
            set: Vec<String>,
            /// the game's rhai script (default: the built-in game)
            #[argh(option, arg_name = "FILE|none")]
            script: Option<String>,
            /// a Tiled map (.tmx or .tmj) or a Moving AI one (.map)
            #[argh(option, arg_name = "FILE")]
            map: Option<String>,
            /// the seed of a new world's random numbers
            #[argh(option, arg_name = "N")]
            seed: Option<u64>,
        }

        impl $name {
            /// The settings that the flags give, with `file` unless they name another.
            pub(crate) fn config(
                &self,
                file: Option<&std::path::Path>,
            ) -> Result<$crate::Config, $crate::ConfigError> {
                let mut config = $crate::Config::find(self.config.as_deref().or(file), &self.set)?;
                for (key, flag) in [("game.script", &self.script), ("game.map", &self.map)] {
                    flag.iter().try_for_each(|value| config.set(key, value))?;
                }
                (config.seed, config.game) = (self.seed.or(config.seed), $crate::game());
                Ok(config)
            }
        }
    };
}

/// The process's arguments, with `--flag=value` as two words, as argh needs it.
pub fn arguments() -> Result<Vec<String>, ConfigError> {
    let mut words = Vec::new();
    for word in std::env::args_os().skip(1) {
        let word = word.into_string().map_err(|it| ConfigError(format!("{it:?} is not UTF-8")))?;
        match word.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => {
                words.extend([flag, value].map(String::from))
            }
            _ => words.push(word),
        }
    }
    Ok(words)
}
