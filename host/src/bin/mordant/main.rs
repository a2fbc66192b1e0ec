//! `mordant`: host a world, soak it with bots, or replay its file.

mod args;
mod console;
mod logging;
mod remote_soak;
mod replay;
mod report;
mod serve;
mod soak;

use std::process::ExitCode;

use crate::args::Subcommand;

fn main() -> ExitCode {
    let outcome = args::parse().and_then(|command| match command {
        None => Ok(()),
        Some(Subcommand::Serve(args)) => serve::run(&args),
        Some(Subcommand::Soak(args)) => soak::run(&args),
        Some(Subcommand::Replay(args)) => replay::run(&args),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report::complain(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
