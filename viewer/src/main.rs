//! `mordant-viewer`: play a Mordant game in a window.

mod art;
mod canvas;
mod connection;
mod controls;
mod draw;
mod hud;
mod scene;
mod window;

use std::process::ExitCode;

use anyhow::{Context, Result};
use argh::FromArgs;

use crate::connection::Connection;

/// Play a Mordant game. The window lists its keys.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Args {
    /// the server (default: 127.0.0.1:8081)
    #[argh(positional, arg_name = "ADDR")]
    addr: Option<String>,
    /// the name that others see
    #[argh(option, arg_name = "NAME", default = "String::new()")]
    name: String,
}

fn main() -> ExitCode {
    match run(&argh::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<()> {
    let addr = match &args.addr {
        Some(text) => {
            mordant_transport_tcp::resolve(text).with_context(|| format!("bad address {text:?}"))?
        }
        None => mordant_transport_tcp::DEFAULT_ADDR,
    };
    // With neither a display nor a server, the display is what to hear about first.
    let window = window::open(&format!("Mordant - {addr}"))?;
    let connection = Connection::open(addr, &args.name)?;
    window::play(window, &connection)
}
