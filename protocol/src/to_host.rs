//! What a client says.

use mordant_sim::{Channel, Command, Direction};

use crate::fields::{put, sized_text, take};
use crate::frame::write_message;

const SIGNATURE: &[u8; 4] = b"DYEW";

/// Stands for a name that is not a text. Every world refuses it.
const NO_TEXT: &str = "\0";

/// A version of the protocol. A client picks one in its handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// DyeWars's, byte for byte.
    One = 1,
    /// Adds settings, tiles, numbered commands and compact updates.
    Two = 2,
}

impl Version {
    /// The version with this number, if there is one.
    pub fn from_number(number: u16) -> Option<Self> {
        [Self::One, Self::Two].into_iter().find(|version| *version as u16 == number)
    }
}

/// The secret with which a version 2 player comes back. It does not print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token(pub [u8; 16]);

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Token(..)")
    }
}

/// A message from a client. Directions in version 1 are plain bytes, because a wrong one is
/// answered with a correction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "docs/protocol.md describes the fields")]
pub enum ToHost<'a> {
    /// `00`: the handshake. Only version 2 carries a name or a token.
    Hello { version: u16, name: &'a str, token: Option<Token> },
    /// `01`, version 1.
    Step { direction: u8, facing: u8 },
    /// `02`, version 1.
    Turn { facing: u8 },
    /// `04`, version 1.
    Interact,
    /// `40`, version 1.
    Attack,
    /// `50`, version 1.
    Chat { channel: u8, text: &'a str },
    /// `A0` and up, version 2: a numbered command. One that is unknown or malformed is absent, and
    /// is acknowledged like any other that is refused.
    Command { number: u32, command: Option<Command> },
    /// `F9`: the answer to a ping.
    Pong([u8; 4]),
    /// `FA`.
    Heartbeat,
    /// `FE`.
    Goodbye,
}

impl<'a> ToHost<'a> {
    /// The message in a frame, unless its opcode is unknown or its fields are wrong.
    #[inline]
    pub fn read(frame: &'a [u8]) -> Option<Self> {
        Some(match *frame {
            [0x01, direction, facing] => Self::Step { direction, facing },
            [0x02, facing] => Self::Turn { facing },
            [0x04] => Self::Interact,
            [0x40] => Self::Attack,
            [0x50, channel, high, low, ref text @ ..] => {
                Self::Chat { channel, text: sized_text(u16::from_be_bytes([high, low]), text)? }
            }
            [0x00, high, low, ref rest @ ..] => {
                let version = u16::from_be_bytes([high, low]);
                let mut rest = rest.strip_prefix(SIGNATURE)?;
                let name = match Version::from_number(version) {
                    Some(Version::One) if !rest.is_empty() => return None,

                    Some(Version::Two) if !rest.is_empty() => take(&mut rest).unwrap_or(NO_TEXT),
                    _ => "",
                };
                let is_v2 = version == Version::Two as u16 && !rest.is_empty();
                let token: Option<[u8; 16]> =
                    if is_v2 && name != NO_TEXT { take(&mut rest)? } else { None };
                Self::Hello { version, name, token: token.map(Token) }
            }
            [opcode @ 0xA0..=0xDF, ref rest @ ..] => read_command(opcode, rest)?,
            [0xF9, a, b, c, d] => Self::Pong([a, b, c, d]),
            [0xFA] => Self::Heartbeat,
            [0xFE] => Self::Goodbye,
            _ => return None,
        })
    }

    /// Appends its frame. A host reads no message larger than a frame.
    pub fn write(&self, out: &mut Vec<u8>) {
        write_message(out, |out| match self {
            Self::Hello { version, name, token } => {
                out.push(0x00);
                out.extend(version.to_be_bytes());
                out.extend(SIGNATURE);
                if *version != Version::One as u16 {
                    put(out, name);
                    token.iter().for_each(|token| put(out, &Some(token.0)));
                }
            }
            Self::Step { direction, facing } => out.extend([0x01, *direction, *facing]),
            Self::Turn { facing } => out.extend([0x02, *facing]),
            Self::Interact => out.push(0x04),
            Self::Attack => out.push(0x40),
            Self::Chat { channel, text } => {
                out.extend([0x50, *channel]);
                out.extend((text.len() as u16).to_be_bytes());
                out.extend(text.as_bytes());
            }
            Self::Command { number, command } => write_command(*number, command.as_ref(), out),
            Self::Pong(stamp) => put(out, &(0xF9_u8, stamp)),
            Self::Heartbeat => out.push(0xFA),
            Self::Goodbye => out.push(0xFE),
        });
    }
}

fn read_command(opcode: u8, mut fields: &[u8]) -> Option<ToHost<'static>> {
    let fields = &mut fields;
    let number = take(fields)?;
    Some(ToHost::Command { number, command: read_fields(opcode, fields) })
}

fn read_fields(opcode: u8, fields: &mut &[u8]) -> Option<Command> {
    Some(match opcode {
        0xA0 => Command::Step(Direction::from_number(take(fields)?)?),
        0xA1 => Command::Turn(Direction::from_number(take(fields)?)?),
        0xA2 => Command::Interact,
        0xA3 => Command::Attack,
        0xA4 => Command::Chat(Channel(take(fields)?), take(fields)?),
        0xA5 => Command::Action(take(fields)?),
        0xA6 => Command::Choose(take(fields)?, take(fields)?),
        0xA7 => Command::Message(take(fields)?),
        _ => return None,
    })
}

fn write_command(number: u32, command: Option<&Command>, out: &mut Vec<u8>) {
    match command {
        Some(Command::Step(direction)) => put(out, &(0xA0_u8, number, *direction as u8)),
        Some(Command::Turn(facing)) => put(out, &(0xA1_u8, number, *facing as u8)),
        Some(Command::Interact) => put(out, &(0xA2_u8, number)),
        Some(Command::Attack) => put(out, &(0xA3_u8, number)),
        Some(Command::Chat(channel, text)) => put(out, &(0xA4_u8, number, channel.0, text)),
        Some(Command::Action(key)) => put(out, &(0xA5_u8, number, key)),
        Some(Command::Choose(menu, row)) => put(out, &(0xA6_u8, number, menu, row)),
        Some(Command::Message(message)) => put(out, &(0xA7_u8, number, message)),
        // The last opcode is never assigned.
        _ => put(out, &(0xDF_u8, number)),
    }
}
