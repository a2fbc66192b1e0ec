//! The window, and the loop that runs a frame.

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use minifb::{Window, WindowOptions};
use mordant_client::Status;

use crate::canvas::Canvas;
use crate::connection::Connection;
use crate::controls::{self, Controls};
use crate::draw;
use crate::scene::{Memory, Scene};

const SIZE: (usize, usize) = (1024, 720);

pub(crate) fn open(title: &str) -> Result<Window> {
    let options = WindowOptions { resize: true, ..WindowOptions::default() };
    let mut window = Window::new(title, SIZE.0, SIZE.1, options)
        .map_err(|error| anyhow!("cannot open a window: is there a display? ({error:?})"))?;
    window.set_target_fps(60);
    Ok(window)
}

/// Plays until the window is closed. If the connection ends first, the window says why.
pub(crate) fn play(mut window: Window, connection: &Connection) -> Result<()> {
    let (strokes, mut controls) = (controls::strokes(&mut window), Controls::default());
    let (mut memory, mut canvas) = (Memory::default(), Canvas::default());
    let (start, mut was_active, mut has_said) = (Instant::now(), false, false);
    while window.is_open() && !controls.wants_to_quit {
        if std::mem::replace(&mut was_active, window.is_active()) && !was_active {
            controls.release_all();
        }
        let (now_ms, size) = (start.elapsed().as_millis() as u64, window.get_size());
        let scene = connection.with(|client| {
            controls.play(strokes.try_iter(), client, now_ms);
            Scene::of(client, &controls, &mut memory, now_ms, size)
        });
        match &scene.status {
            Status::Ended(why) if !has_said && !scene.is_reconnecting => {
                eprintln!("{why}");
                has_said = true;
            }
            _ => {}
        }
        canvas.resize(size);
        draw::scene(&mut canvas, &scene);
        let (width, height) = canvas.size();
        if let Err(error) =
            window.update_with_buffer(canvas.pixels(), width as usize, height as usize)
        {
            bail!("cannot draw in the window: {error}");
        }
    }
    connection.with(|client| client.leave());
    Ok(())
}
