//! The window, which gives the app its input and shows its picture.

use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, anyhow};
use minifb::{InputCallback, Key, MouseButton, MouseMode, WindowOptions};

use crate::gfx::canvas::{Canvas, Point};
use crate::input::{Input, Mouse, Stroke};

struct Callback(Sender<Stroke>);

impl InputCallback for Callback {
    fn add_char(&mut self, code: u32) {
        char::from_u32(code).map(|letter| self.0.send(Stroke::Typed(letter)));
    }

    fn set_key_state(&mut self, key: Key, down: bool) {
        _ = self.0.send(if down { Stroke::Down(key) } else { Stroke::Up(key) });
    }
}

pub(crate) struct Window {
    window: minifb::Window,
    /// Polling would miss a key that goes down and up within one frame, so keys come by callback.
    strokes: Receiver<Stroke>,
    was_active: bool,
    /// Scrolling that does not yet add up to a notch, as a touchpad gives.
    scrolled: f32,
    title: String,
}

impl Window {
    pub(crate) fn open((width, height): Point) -> Result<Self> {
        let options = WindowOptions { resize: true, ..WindowOptions::default() };
        let mut window = minifb::Window::new("Mordant", width as usize, height as usize, options)
            .map_err(|error| {
            anyhow!("cannot open a window: is there a display? ({error:?})")
        })?;
        window.set_target_fps(60);
        let (sender, strokes) = mpsc::channel();
        window.set_input_callback(Box::new(Callback(sender)));
        Ok(Self { window, strokes, was_active: false, scrolled: 0.0, title: String::new() })
    }

    /// Nothing, once it has been closed.
    pub(crate) fn input(&mut self, now_ms: u64) -> Option<Input> {
        let window = &mut self.window;
        let is_blurred =
            std::mem::replace(&mut self.was_active, window.is_active()) && !self.was_active;
        self.scrolled += window.get_scroll_wheel().map_or(0.0, |(_, up)| up.clamp(-1.0, 1.0));
        let (x, y) = window.get_mouse_pos(MouseMode::Pass).unwrap_or_default();
        let [left, middle, right] = [MouseButton::Left, MouseButton::Middle, MouseButton::Right]
            .map(|it| window.get_mouse_down(it));
        let mouse =
            Mouse { at: (x as i32, y as i32), left, middle, right, wheel: self.scrolled as i32 };
        self.scrolled = self.scrolled.fract();
        let strokes = self.strokes.try_iter().chain(is_blurred.then_some(Stroke::Blur)).collect();
        let (width, height) = window.get_size();
        window.is_open().then_some(Input {
            strokes,
            mouse,
            window: (width as i32, height as i32),
            now_ms,
        })
    }

    pub(crate) fn show(&mut self, canvas: &Canvas, title: &str) -> Result<()> {
        if self.title != title {
            self.title = title.to_owned();
            self.window.set_title(&mordant_sim::printable(title));
        }
        let (width, height) = (canvas.area().width as usize, canvas.area().height as usize);
        let shown = self.window.update_with_buffer(canvas.pixels(), width, height);
        shown.map_err(|error| anyhow!("cannot draw in the window: {error}"))
    }
}
