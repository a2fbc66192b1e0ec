//! The keys and the mouse, as one frame sees them.

use minifb::Key;
use mordant_sim::{Channel, Direction, limits};

use crate::gfx::canvas::Point;

pub(crate) enum Stroke {
    Down(Key),
    Up(Key),
    Typed(char),
    /// The window has lost the focus, and with it the news of keys going up.
    Blur,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Mouse {
    pub(crate) at: Point,
    pub(crate) left: bool,
    pub(crate) middle: bool,
    pub(crate) right: bool,
    /// Notches away from the player.
    pub(crate) wheel: i32,
}

#[derive(Default)]
pub(crate) struct Input {
    pub(crate) strokes: Vec<Stroke>,
    pub(crate) mouse: Mouse,
    pub(crate) window: Point,
    pub(crate) now_ms: u64,
}

#[derive(Default)]
pub(crate) struct Keyboard {
    /// The keys that are down, the newest last.
    held: Vec<Key>,
    /// Those that were when this frame began.
    was_held: Vec<Key>,
    /// In this frame: the keys that went down, the signs typed and the chat line ended.
    pub(crate) pressed: Vec<Key>,
    pub(crate) typed: Vec<char>,
    pub(crate) said: Option<(Channel, String)>,
    typing: Option<(Channel, String)>,
}

pub(crate) fn direction_of(key: &Key) -> Option<Direction> {
    match key {
        Key::Up | Key::W => Some(Direction::North),
        Key::Right | Key::D => Some(Direction::East),
        Key::Down | Key::S => Some(Direction::South),
        Key::Left | Key::A => Some(Direction::West),
        _ => None,
    }
}

impl Keyboard {
    pub(crate) fn take(&mut self, strokes: Vec<Stroke>, may_chat: bool) {
        (self.pressed, self.typed, self.said) = Default::default();
        self.was_held.clone_from(&self.held);
        for stroke in strokes {
            match stroke {
                Stroke::Blur => self.held.clear(),
                Stroke::Up(key) => self.held.retain(|held| *held != key),
                stroke if self.typing.is_some() => self.edit(stroke),
                // By its letter, which would else be the first of the line.
                Stroke::Typed('t' | 'T') if may_chat => self.start_typing(Channel::ALL),
                Stroke::Typed(sign) => self.typed.push(sign),
                Stroke::Down(key) if self.held.contains(&key) => {}
                Stroke::Down(key) => {
                    self.held.push(key);
                    self.pressed.push(key);
                    if key == Key::Enter && may_chat {
                        self.start_typing(Channel::NEAR);
                    }
                }
            }
        }
    }

    /// Whether a key was down at any time in this frame.
    pub(crate) fn has(&self, key: Key) -> bool {
        self.was_held.contains(&key) || self.pressed.contains(&key)
    }

    pub(crate) fn has_shift(&self) -> bool {
        self.has(Key::LeftShift) || self.has(Key::RightShift)
    }

    pub(crate) fn has_control(&self) -> bool {
        self.has(Key::LeftCtrl) || self.has(Key::RightCtrl)
    }

    /// The directions that are held, the newest last.
    pub(crate) fn directions(&self) -> impl Iterator<Item = Direction> {
        self.held.iter().filter_map(direction_of)
    }

    /// The chat line being typed, with its prompt.
    pub(crate) fn typing(&self) -> Option<String> {
        let (channel, text) = self.typing.as_ref()?;
        Some(format!(
            "{}: {text}",
            if *channel == Channel::ALL { "To everyone" } else { "To those near" }
        ))
    }

    fn start_typing(&mut self, channel: Channel) {
        self.typing = Some((channel, String::new()));
        self.held.retain(|key| *key == Key::Enter);
    }

    fn edit(&mut self, stroke: Stroke) {
        let Some((_, text)) = &mut self.typing else { return };
        match stroke {
            Stroke::Typed(letter)
                if !letter.is_control() && text.chars().count() < limits::CHAT_CHARS =>
            {
                text.push(letter);
            }
            Stroke::Down(Key::Backspace) => _ = text.pop(),
            Stroke::Down(key @ (Key::Enter | Key::Escape)) if !self.held.contains(&key) => {
                self.said =
                    self.typing.take().filter(|(_, text)| key == Key::Enter && !text.is_empty());
                self.held.push(key);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chord_counts_even_if_its_first_key_goes_up_in_the_frame_that_completes_it() {
        let mut keys = Keyboard::default();
        keys.take(vec![Stroke::Down(Key::LeftCtrl)], false);
        keys.take(vec![Stroke::Down(Key::Q), Stroke::Up(Key::LeftCtrl)], false);
        assert!(keys.has_control());
        keys.take(Vec::new(), false);
        assert!(!keys.has_control());
    }
}
