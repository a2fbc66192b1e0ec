//! The keys and the mouse, as one frame sees them.

use minifb::Key;
use mordant_sim::{Channel, Command, Direction, Fields, limits};

use crate::gfx::canvas::Point;
use crate::screen::{Element, Screen};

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

/// Where the line that is being typed goes.
enum Recipient {
    Chat(Channel),
    /// The prompt with this name.
    Prompt(String),
}

#[derive(Default)]
pub(crate) struct Keyboard {
    /// The keys that are down, the newest last.
    held: Vec<Key>,
    /// Those that were when this frame began.
    was_held: Vec<Key>,
    /// In this frame: the keys that went down, the signs typed and what a line that was ended asks for.
    pub(crate) pressed: Vec<Key>,
    pub(crate) typed: Vec<char>,
    pub(crate) said: Option<Command>,
    typing: Option<(Recipient, String)>,
    /// The last prompt that was opened. It is not opened again while its answer is on its way.
    prompt: Fields,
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

/// As a script's button names it.
pub(crate) fn name_of(key: Key) -> Option<String> {
    let is_plain = (Key::Key0..=Key::Z).contains(&key) || key == Key::Space;
    is_plain.then(|| format!("{key:?}").trim_start_matches("Key").to_lowercase())
}

impl Keyboard {
    /// Opens a line for the script's prompt, or closes that of one that has gone.
    pub(crate) fn follow_prompt(&mut self, screen: &Screen) {
        let prompt = screen.all("prompt").next();
        let is_stale = |(to, _): &mut (Recipient, String)| matches!(to, Recipient::Prompt(name) if prompt.is_none_or(|it| it.name != *name));
        self.typing.take_if(is_stale);
        let Some(Element { name, fields, .. }) =
            prompt.filter(|it| !it.fields.is_same(&self.prompt))
        else {
            return;
        };
        if self.typing.is_none() {
            self.start_typing(
                Recipient::Prompt(name.clone()),
                fields.text("value").unwrap_or_default(),
            );
        }
        if matches!(self.typing, Some((Recipient::Prompt(_), _))) {
            self.prompt = fields.clone();
        }
    }

    /// The question that is being answered, and the answer so far.
    pub(crate) fn answering(&self) -> Option<(String, String)> {
        let Some((Recipient::Prompt(_), line)) = &self.typing else { return None };
        Some((self.prompt.text("text")?.into(), line.clone()))
    }

    pub(crate) fn take(&mut self, strokes: Vec<Stroke>, may_chat: bool, screen: &Screen) {
        (self.pressed, self.typed, self.said) = Default::default();
        self.was_held.clone_from(&self.held);
        for stroke in strokes {
            match stroke {
                Stroke::Blur => self.held.clear(),
                Stroke::Up(key) => self.held.retain(|held| *held != key),
                // macOS gives its arrows and function keys as these characters too.
                Stroke::Typed('\u{F700}'..='\u{F8FF}') => {}
                stroke if self.typing.is_some() => self.edit(stroke),
                // By its letter, which would else be the first of the line.
                Stroke::Typed('t' | 'T') if may_chat && screen.button("t").is_none() => {
                    self.start_typing(Recipient::Chat(Channel::ALL), "")
                }
                Stroke::Typed(sign) => self.typed.push(sign),
                Stroke::Down(key) if self.held.contains(&key) => {}
                Stroke::Down(key) => {
                    self.held.push(key);
                    self.pressed.push(key);
                    if key == Key::Enter && may_chat {
                        self.start_typing(Recipient::Chat(Channel::NEAR), "");
                    }
                }
            }
        }
    }

    /// The keys that were down at any time in this frame.
    pub(crate) fn all(&self) -> impl Iterator<Item = Key> {
        self.was_held.iter().chain(&self.pressed).copied()
    }

    fn has(&self, key: Key) -> bool {
        self.all().any(|it| it == key)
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
        let (Recipient::Chat(channel), text) = self.typing.as_ref()? else { return None };
        Some(format!(
            "{}: {text}",
            if *channel == Channel::ALL { "To everyone" } else { "To those near" }
        ))
    }

    fn start_typing(&mut self, recipient: Recipient, start: &str) {
        self.typing = Some((recipient, start.into()));
        self.held.retain(|key| *key == Key::Enter);
    }

    fn edit(&mut self, stroke: Stroke) {
        let Some((to, text)) = &mut self.typing else { return };
        let most = self.prompt.number("most").filter(|_| matches!(to, Recipient::Prompt(_)));
        match stroke {
            Stroke::Typed(letter)
                if !letter.is_control()
                    && text.chars().count() < most.unwrap_or(limits::CHAT_CHARS) =>
            {
                text.push(letter);
            }
            Stroke::Down(Key::Backspace) => _ = text.pop(),
            Stroke::Down(key @ (Key::Enter | Key::Escape)) if !self.held.contains(&key) => {
                let line = Some(std::mem::take(text)).filter(|_| key == Key::Enter);
                self.said = self.typing.take().and_then(|(to, _)| match to {
                    Recipient::Chat(channel) => {
                        line.filter(|it| !it.is_empty()).map(|it| Command::Chat(channel, it.into()))
                    }
                    Recipient::Prompt(name) => Some(Command::Answer((name, line).into())),
                });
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
        keys.take(vec![Stroke::Down(Key::LeftCtrl)], false, &Screen::default());
        keys.take(vec![Stroke::Down(Key::Q), Stroke::Up(Key::LeftCtrl)], false, &Screen::default());
        assert!(keys.has_control());
        keys.take(Vec::new(), false, &Screen::default());
        assert!(!keys.has_control());
    }
}
