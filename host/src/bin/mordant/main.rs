//! `mordant`: make a game, test it, host it, soak it with bots, or replay its file.

mod args;
mod check;
mod console;
mod logging;
mod new;

mod replay;
mod report;
mod serve;
mod soak;
mod test;
mod watch;

use std::process::ExitCode;

use crate::args::Subcommand;

fn main() -> ExitCode {
    let outcome = args::parse().and_then(|command| match command {
        None => Ok(()),
        Some(Subcommand::Serve(args)) => serve::run(&args),
        Some(Subcommand::Soak(args)) => soak::run(&args),
        Some(Subcommand::Replay(args)) => replay::run(&args),
        Some(Subcommand::New(args)) => new::run(&args),
        Some(Subcommand::Check(args)) => check::run(&args),
        Some(Subcommand::Test(args)) => test::run(&args),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report::complain(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
