//! `mordant-viewer`: play a Mordant game in a window, or watch a recording.

mod app;
mod args;
mod art;
mod camera;
mod draw;
mod gfx;
mod hud;
mod input;
mod play;
mod report;
mod scene;
mod screen;
mod sight;
mod source;
#[cfg(test)]
mod tests;
mod window;

use std::fs::File;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::app::App;
use crate::args::Args;
use crate::gfx::png_file::{check_replaceable, write_png};
use crate::gfx::sprite::SOLID;
use crate::input::Input;
use crate::report::Mood;
use crate::source::Source;
use crate::window::Window;

const FRAME: Duration = Duration::from_micros(16_667);

/// How often the mouse is looked at.
const POLL: Duration = Duration::from_millis(1);

/// For a screenshot, a game is watched for this many frames, after waiting up to so long to get in.
const SETTLING_FRAMES: usize = 45;
const PATIENCE: Duration = Duration::from_secs(10);

/// Runs the viewer with the flags that the process was started with. With a game in Rust it can also host
/// that with `--local`, be a replica of it and replay its files. Any viewer can join a host of one.
pub fn main(game: impl Into<Option<mordant_sim::game::Game>>) -> ExitCode {
    game.into().into_iter().for_each(mordant_runtime::set_game);
    tracing_subscriber::fmt().with_target(false).with_writer(std::io::stderr).init();
    match Args::parse().and_then(|args| args.as_ref().map_or(Ok(()), run)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<()> {
    if let Some(path) = &args.write_sheet {
        return art::write_built_in_sheet(path);
    }
    args.screenshot.as_deref().map(check_replaceable).transpose()?;
    // Before connecting, so that with no display no player is made.
    let window = args.screenshot.is_none().then(|| Window::open(args.size)).transpose()?;
    let (mut app, mut times) = (args.app()?, Vec::new());
    if let (Source::Replay(replay), Some(_)) = (&mut app.source, args.frames) {
        replay.is_paused = false;
    }
    let outcome = match (window, &args.screenshot) {
        (Some(window), _) => play(window, &mut app, args, &mut times),
        (None, path) => shoot(path.as_deref().context("no file")?, &mut app, args, &mut times),
    };
    if let Source::Live(connection) = &app.source {
        // A goodbye would give a match up, and closing the window should not.
        let is_mid_match = app.report.roster.stage == mordant_sim::Stage::Running;
        connection.with(|line| (!is_mid_match).then(|| line.client.leave()));
    }
    if args.frames.is_some() && !times.is_empty() {
        times.sort_unstable();
        let [median, slow] = [50, 99].map(|percent| times[times.len() * percent / 100]);
        println!("{} frames: median {median:.2?}, 99th percentile {slow:.2?}", times.len());
    }
    outcome
}

/// Frames are made on another thread, so that this one never looks away from the mouse for long.
fn play(mut window: Window, app: &mut App, args: &Args, times: &mut Vec<Duration>) -> Result<()> {
    let (start, mut said, app) = (Instant::now(), None, &Mutex::new(app));
    let lock = || app.lock().expect("a frame has not panicked");
    std::thread::scope(|scope| {
        let ((inputs, to_draw), (drawn, frames)) = (mpsc::channel(), mpsc::channel());
        scope.spawn(move || {
            to_draw.into_iter().map(|it| lock().frame(it)).try_for_each(|()| drawn.send(()))
        });
        while let Some(input) = window.input(start.elapsed().as_millis() as u64)
            && args.frames.is_none_or(|frames| times.len() < frames.get())
        {
            let due = Instant::now() + FRAME;
            inputs.send(input).ok().context("cannot draw")?;
            while frames.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                window.poll();
            }
            let app = lock();
            times.extend(args.frames.map(|_| app.frame_time));
            if app.report.trouble != said && app.report.trouble.as_deref() != Some(app.server()) {
                said = app.report.trouble.clone().inspect(|why| eprintln!("{why}"));
            }
            window.show(&app.canvas, &app.title())?;
            if app.wants_to_quit {
                break;
            }
            while Instant::now() + POLL / 2 < due {
                std::thread::sleep(POLL);
                window.poll();
            }
        }
        Ok(())
    })
}

/// If the game cannot be got into, the picture shows why, and that is an error too.
fn shoot(path: &Path, app: &mut App, args: &Args, times: &mut Vec<Duration>) -> Result<()> {
    let (start, is_live) = (Instant::now(), matches!(app.source, Source::Live(_)));
    let frames =
        args.frames.map_or(if is_live { SETTLING_FRAMES } else { 1 }, |frames| frames.get());
    let waits = |app: &App| app.art.library.is_waiting() && is_live && start.elapsed() < PATIENCE;
    while (times.len() < frames || waits(app)) && app.report.mood != Mood::Over {
        app.frame(Input {
            window: args.size,
            now_ms: start.elapsed().as_millis() as u64,
            ..Input::default()
        });
        match app.report.trouble {
            None => times.push(app.frame_time),
            Some(_) if start.elapsed() > PATIENCE => break,
            Some(_) => {}
        }
        std::thread::sleep(FRAME.saturating_sub(app.frame_time));
    }
    let pixels: Vec<_> = app.canvas.pixels().iter().map(|pixel| pixel | SOLID).collect();
    let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    write_png(file, args.size.0 as u32, &pixels)?;
    app.report.trouble.as_ref().map_or(Ok(()), |why| bail!("{why}"))
}
