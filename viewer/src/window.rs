//! The window, which gives the app its input and shows its picture.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, anyhow};
use minifb::{InputCallback, Key, MouseButton, MouseMode, WindowOptions};

use crate::gfx::canvas::{Canvas, Point};
use crate::input::{Input, Mouse, Stroke};

/// The changes of the mouse's buttons that wait for a frame each.
const CLICKS: usize = 16;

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
    /// The mouse has no callback. It is polled between frames too, and each change gets a frame.
    clicks: VecDeque<Mouse>,
    mouse: Mouse,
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
        window.set_target_fps(0);
        let (sender, strokes) = mpsc::channel();
        window.set_input_callback(Box::new(Callback(sender)));
        let (clicks, mouse, title) = Default::default();
        Ok(Self { window, strokes, clicks, mouse, was_active: false, scrolled: 0.0, title })
    }

    /// Takes in what has happened. A click that begins and ends between two calls is lost.
    pub(crate) fn poll(&mut self) {
        self.window.update();
        self.note_mouse();
    }

    fn note_mouse(&mut self) {
        let (window, was) = (&self.window, self.mouse);
        self.scrolled += window.get_scroll_wheel().map_or(0.0, |(_, up)| up.clamp(-1.0, 1.0));
        let (x, y) = window.get_mouse_pos(MouseMode::Pass).unwrap_or_default();
        let [left, middle, right] = [MouseButton::Left, MouseButton::Middle, MouseButton::Right]
            .map(|it| window.get_mouse_down(it));
        self.mouse = Mouse { at: (x as i32, y as i32), left, middle, right, wheel: 0 };
        if (left, middle, right) != (was.left, was.middle, was.right) && self.clicks.len() < CLICKS
        {
            self.clicks.push_back(self.mouse);
        }
    }

    #[cfg(not(target_os = "macos"))]
    fn is_active(&mut self) -> bool {
        self.window.is_active()
    }

    /// minifb's answer never changes there, once the window has had the focus.
    #[cfg(target_os = "macos")]
    fn is_active(&mut self) -> bool {
        objc2_app_kit::NSRunningApplication::currentApplication().isActive()
    }

    /// Nothing, once it has been closed.
    pub(crate) fn input(&mut self, now_ms: u64) -> Option<Input> {
        let is_active = self.is_active();
        let is_blurred = std::mem::replace(&mut self.was_active, is_active) && !is_active;
        let mouse = self.clicks.pop_front().unwrap_or(self.mouse);
        let mouse = Mouse { wheel: self.scrolled as i32, ..mouse };
        self.scrolled = self.scrolled.fract();
        let strokes = self.strokes.try_iter().chain(is_blurred.then_some(Stroke::Blur)).collect();
        let (width, height) = self.window.get_size();
        let window = (width as i32, height as i32);
        self.window.is_open().then_some(Input { strokes, mouse, window, now_ms })
    }

    pub(crate) fn show(&mut self, canvas: &Canvas, title: &str) -> Result<()> {
        if self.title != title {
            self.title = title.to_owned();
            self.window.set_title(&mordant_sim::printable(title));
        }
        let (width, height) = (canvas.area().width as usize, canvas.area().height as usize);
        let shown = self.window.update_with_buffer(canvas.pixels(), width, height);
        self.note_mouse();
        shown.map_err(|error| anyhow!("cannot draw in the window: {error}"))
    }
}
