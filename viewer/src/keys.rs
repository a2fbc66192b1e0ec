//! The keyboard. Polling would miss a key that goes down and up within one frame, so keys come
//! from the window's callback.

use std::sync::mpsc::{self, Receiver, Sender};

use minifb::{InputCallback, Key, Window};
use mordant_sim::Direction;

struct Callback(Sender<(Key, bool)>);

impl InputCallback for Callback {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, down: bool) {
        _ = self.0.send((key, down));
    }
}

pub(crate) struct Keys {
    events: Receiver<(Key, bool)>,
    /// The walking keys that are down, the newest last.
    held: Vec<Key>,
    /// A press that has not become a step yet.
    tapped: Option<Direction>,
}

fn direction_of(key: Key) -> Option<Direction> {
    match key {
        Key::Up | Key::W => Some(Direction::North),
        Key::Right | Key::D => Some(Direction::East),
        Key::Down | Key::S => Some(Direction::South),
        Key::Left | Key::A => Some(Direction::West),
        _ => None,
    }
}

impl Keys {
    pub(crate) fn of(window: &mut Window) -> Self {
        let (sender, events) = mpsc::channel();
        window.set_input_callback(Box::new(Callback(sender)));
        Self { events, held: Vec::new(), tapped: None }
    }

    /// Takes in what has happened, and returns the other keys that went down.
    pub(crate) fn poll(&mut self) -> Vec<Key> {
        let mut pressed = Vec::new();
        for (key, down) in self.events.try_iter() {
            match direction_of(key) {
                Some(_) if !down => self.held.retain(|held| *held != key),
                Some(direction) if !self.held.contains(&key) => {
                    self.held.push(key);
                    self.tapped = Some(direction);
                }
                None if down => pressed.push(key),
                _ => {}
            }
        }
        pressed
    }

    /// Offers `walk` the way that the player wants to go, if any. A tap waits until it is taken.
    pub(crate) fn steer(&mut self, walk: impl FnOnce(Direction) -> bool) {
        if self.tapped.or_else(|| direction_of(*self.held.last()?)).is_some_and(walk) {
            self.tapped = None;
        }
    }

    /// For when the window loses the focus, and with it the news of keys going up.
    pub(crate) fn release_all(&mut self) {
        self.held.clear();
    }
}
