//! From keys to commands.

use std::sync::mpsc::{self, Receiver, Sender};

use minifb::{InputCallback, Key, Window};
use mordant_client::Client;
use mordant_sim::{Channel, Command, Direction, PanelKind, limits};

/// The rows of a menu that the keys 1 to 9 reach. The key 0 turns the page.
pub(crate) const MENU_PAGE: usize = 9;

pub(crate) enum Stroke {
    Down(Key),
    Up(Key),
    Typed(char),
}

struct Callback(Sender<Stroke>);

impl InputCallback for Callback {
    fn add_char(&mut self, code: u32) {
        char::from_u32(code).map(|letter| self.0.send(Stroke::Typed(letter)));
    }

    fn set_key_state(&mut self, key: Key, down: bool) {
        _ = self.0.send(if down { Stroke::Down(key) } else { Stroke::Up(key) });
    }
}

/// Polling would miss a key that goes down and up within one frame, so keys come by callback.
pub(crate) fn strokes(window: &mut Window) -> Receiver<Stroke> {
    let (sender, strokes) = mpsc::channel();
    window.set_input_callback(Box::new(Callback(sender)));
    strokes
}

#[derive(Default)]
pub(crate) struct Controls {
    /// The keys that are down, the newest last.
    held: Vec<Key>,
    /// A press that has not become a step yet.
    tapped: Option<Direction>,
    attack_due_ms: u64,
    typing: Option<(Channel, String)>,
    pub(crate) menu_page: usize,
    pub(crate) wants_to_quit: bool,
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

impl Controls {
    /// The chat line being typed, with its prompt.
    pub(crate) fn typing(&self) -> Option<String> {
        let (channel, text) = self.typing.as_ref()?;
        Some(format!(
            "{}: {text}",
            if *channel == Channel::ALL { "To everyone" } else { "To those near" }
        ))
    }

    /// For when the window loses the focus, and with it the news of keys going up.
    pub(crate) fn release_all(&mut self) {
        self.held.clear();
    }

    /// Acts on a frame's strokes, and on the keys that are still held.
    pub(crate) fn play(
        &mut self,
        strokes: impl Iterator<Item = Stroke>,
        client: &mut Client,
        now_ms: u64,
    ) {
        let mut attacks = false;
        for stroke in strokes {
            match stroke {
                Stroke::Up(key) => self.held.retain(|held| *held != key),
                stroke if self.typing.is_some() => self.edit(stroke, client),
                // By its letter, which would else be the first of the line.
                Stroke::Typed('t' | 'T') => self.start_typing(Channel::ALL),
                Stroke::Down(key) if !self.held.contains(&key) => {
                    self.held.push(key);
                    self.tapped = direction_of(key).or(self.tapped);
                    attacks |= key == Key::Space;
                    self.press(key, client);
                }
                _ => {}
            }
        }
        let way = self.tapped.or_else(|| self.held.iter().rev().find_map(|key| direction_of(*key)));
        let only_turns =
            self.held.iter().any(|key| matches!(key, Key::LeftShift | Key::RightShift));
        match way {
            Some(way) if only_turns && client.me().is_some_and(|me| me.facing != way) => {
                client.command(Command::Turn(way));
            }
            Some(way) if !only_turns && !client.walk(way, now_ms) => {}
            _ => self.tapped = None,
        }
        if (attacks || self.held.contains(&Key::Space)) && now_ms >= self.attack_due_ms {
            self.attack_due_ms = now_ms + u64::from(client.view().settings().attack_wait_ms);
            client.command(Command::Attack);
        }
        let rows = client.view().panel(PanelKind::Menu).map_or(0, |menu| menu.rows.len());
        self.menu_page %= rows.div_ceil(MENU_PAGE).max(1);
    }

    fn press(&mut self, key: Key, client: &mut Client) {
        let menu = client.view().panel(PanelKind::Menu).map(|menu| Box::<str>::from(&*menu.name));
        let digit = (Key::Key0..=Key::Key9).contains(&key).then(|| key as u8 - Key::Key0 as u8);
        let command = match (key, digit, menu) {
            (Key::E, ..) => Command::Interact,
            (Key::Enter, ..) => return self.start_typing(Channel::NEAR),
            (Key::Escape, _, Some(menu)) => Command::Choose(menu, None),
            (Key::Escape, ..) => return self.wants_to_quit = true,
            (_, Some(0), _) => return self.menu_page += 1,
            (_, Some(digit), Some(menu)) => Command::Choose(
                menu,
                Some(((self.menu_page * MENU_PAGE) as u8).saturating_add(digit - 1)),
            ),
            (_, Some(digit), None) => Command::Action(digit),
            _ => return,
        };
        client.command(command);
    }

    fn start_typing(&mut self, channel: Channel) {
        self.typing = Some((channel, String::new()));
        self.held.retain(|key| *key == Key::Enter);
    }

    fn edit(&mut self, stroke: Stroke, client: &mut Client) {
        let Some((channel, text)) = &mut self.typing else { return };
        match stroke {
            Stroke::Typed(letter)
                if !letter.is_control() && text.chars().count() < limits::CHAT_CHARS =>
            {
                text.push(letter);
            }
            Stroke::Down(Key::Backspace) => _ = text.pop(),
            Stroke::Down(key @ (Key::Enter | Key::Escape)) if !self.held.contains(&key) => {
                if key == Key::Enter && !text.is_empty() {
                    client.command(Command::Chat(*channel, text.as_str().into()));
                }
                self.typing = None;
                self.held.push(key);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use mordant_protocol::{Deframer, Entry, Seen, ToClient, ToHost, Token, Version};
    use mordant_sim::{Panel, PlayerId, Pos, Tick, UnitId};

    use super::Stroke::*;
    use super::*;

    /// The commands that one frame's strokes give, with a menu of so many rows open.
    fn commands(menu_rows: usize, strokes: impl IntoIterator<Item = Stroke>) -> Vec<Command> {
        let (mut bytes, mut entries) = (Vec::new(), Vec::new());
        let mut me = Seen::bare(UnitId(1), Pos::new(5, 5), Direction::South);
        me.owner = Some(PlayerId(1));
        Entry::Unit(me).write(&mut entries);
        let menu = Panel::new("m".into(), "".into(), vec![Default::default(); menu_rows]);
        ToClient::Joined {
            player: PlayerId(1),
            tick: Tick(1),
            token: Token([0; 16]),
            last_command: 0,
        }
        .write(&mut bytes);
        ToClient::Update { ticks: 0, entries: &entries }.write(&mut bytes);
        ToClient::Panel(PanelKind::Menu, menu).write(&mut bytes);
        let mut client = Client::new(Version::Two, "");
        client.handle_bytes(&bytes);

        Controls::default().play(strokes.into_iter(), &mut client, 0);
        let mut commands = Vec::new();
        let note = |frame: &[u8]| {
            if let Some(ToHost::Command { command, .. }) = ToHost::read(frame) {
                commands.extend(command);
            }
        };
        Deframer::default().feed(&client.poll_bytes(), note).unwrap();
        commands
    }

    #[test]
    fn a_tap_within_one_frame_is_a_step_and_with_shift_a_turn() {
        let (turn, step) = (Command::Turn(Direction::West), Command::Step(Direction::West));
        assert_eq!(commands(0, [Down(Key::A), Up(Key::A)]), [turn.clone(), step]);
        assert_eq!(commands(0, [Down(Key::LeftShift), Down(Key::Left)]), [turn]);
    }

    #[test]
    fn digits_are_actions_or_the_rows_of_an_open_menu() {
        assert_eq!(commands(0, [Down(Key::Key2)]), [Command::Action(2)]);
        assert_eq!(
            commands(12, [Down(Key::Key0), Down(Key::Key2)]),
            [Command::Choose("m".into(), Some(10))]
        );
        assert_eq!(commands(1, [Down(Key::Escape)]), [Command::Choose("m".into(), None)]);
    }

    #[test]
    fn what_is_typed_is_chat_and_moves_nobody() {
        let strokes = [
            Down(Key::T),
            Typed('t'),
            Down(Key::W),
            Typed('w'),
            Typed('x'),
            Down(Key::Backspace),
            Down(Key::Enter),
        ];
        assert_eq!(commands(0, strokes), [Command::Chat(Channel::ALL, "w".into())]);
    }
}
