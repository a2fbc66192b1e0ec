//! `mordant`: make a game, test it, host it, soak it with bots, try it with faults, or replay its file.

mod admin;
mod api;
mod args;
mod chaos;
mod check;
mod cluster;
mod console;
mod control;
mod dashboard;
mod doc;
mod history;
mod http;
mod logging;
mod new;
mod new_crate;
mod output;
mod serve;
mod site;
mod soak;
mod test;

use std::process::ExitCode;

use crate::args::Subcommand;

/// `mordant serve` with these flags, for a fuzzer, whose process has flags of its own.
#[doc(hidden)]
pub fn serve(flags: &[&str]) -> anyhow::Result<()> {
    let args = argh::FromArgs::from_args(&["serve"], flags);
    serve::run(&args.map_err(|it| anyhow::anyhow!(it.output))?)
}

/// Runs the `mordant` command that the process was started with: `serve`, `replay`, `chaos` or any other.
/// With a game, all its worlds are of that.
pub fn main(game: impl Into<Option<mordant_sim::game::Game>>) -> ExitCode {
    game.into().into_iter().for_each(mordant_runtime::set_game);
    let outcome = args::parse().and_then(|command| match command {
        None => Ok(()),
        Some(Subcommand::Serve(args)) => serve::run(&args),
        Some(Subcommand::Soak(args)) => soak::run(&args),
        Some(Subcommand::Chaos(args)) => chaos::run(&args),
        Some(Subcommand::Replay(args)) => history::replay::run(&args),
        Some(Subcommand::Diff(args)) => history::diff::run(&args),
        Some(Subcommand::Cut(args)) => history::cut::cut(&args),
        Some(Subcommand::Report(args)) => history::cut::report(&args),
        Some(Subcommand::Info(args)) => history::info::run(&args),
        Some(Subcommand::Ctl(args)) => control::run(&args),
        Some(Subcommand::New(args)) => new::run(&args),
        Some(Subcommand::Check(args)) => check::run(&args),
        Some(Subcommand::Test(args)) => test::run(&args),
        Some(Subcommand::Doc(args)) => doc::run(&args),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            logging::last_words(&error);
            ExitCode::FAILURE
        }
    }
}
