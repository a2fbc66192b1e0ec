//! What a client says.

use mordant_sim::{Channel, Command, Direction, Group, Order, RULES_VERSION, Tick};

use crate::fields::{put, sized_text, take};
use crate::frame::write_message;
use crate::rooms::RoomChoice;

const SIGNATURE: &[u8; 4] = b"DYEW";

/// The longest ticket that leaves the rest of a handshake room in its frame.
pub const TICKET_BYTES: usize = 3_800;

/// Stands for a name that is not a text. Every world refuses it.
const NO_TEXT: &str = "\0";

/// A version of the protocol. A client picks one in its handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// DyeWars's.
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

impl Token {
    /// Its 32 hex digits, which [`str::parse`] reads.
    pub fn reveal(self) -> String {
        format!("{:032x}", u128::from_be_bytes(self.0))
    }
}

impl std::str::FromStr for Token {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = u128::from_str_radix(text.trim(), 16).ok().filter(|_| text.trim().len() == 32);
        number.map(|it| Self(it.to_be_bytes())).ok_or_else(|| "a token is 32 hex digits".into())
    }
}

/// A client's wish to be a replica: to be sent inputs, and run the world itself.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lockstep {
    /// The operator's key, or nothing. It does not print.
    pub key: String,
    /// Whether it wants a player too. One that cannot have one watches.
    pub plays: bool,
    /// The newest rules that it can run.
    pub rules: u32,
}

impl Lockstep {
    /// With the operator's key, or an empty one.
    pub fn new(key: &str, plays: bool) -> Self {
        Self { key: key.to_owned(), plays, rules: RULES_VERSION }
    }
}

impl std::fmt::Debug for Lockstep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lockstep").field("plays", &self.plays).finish_non_exhaustive()
    }
}

/// The handshake. Version 1 carries only its number. Its secrets do not print.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hello {
    /// The number of a [`Version`].
    pub version: u16,
    /// The name of a new player, or nothing.
    pub name: String,
    /// That of a player who is coming back.
    pub token: Option<Token>,
    /// Present for a replica.
    pub lockstep: Option<Lockstep>,
    /// The host's password, or nothing. A player who has a token needs none.
    pub password: String,
    /// Random bytes of a new player's own. If the answer to the handshake is lost, the same again
    /// gives the player that was made, whose name would else be locked to a token that nobody has.
    pub claim: Option<Token>,
    /// Where it wants to be, if the host has many rooms.
    pub room: RoomChoice,
    /// A JWT, whose subject is the account to play as; or nothing. With a `token` too, that player
    /// becomes the account's, if it has none yet.
    pub ticket: String,
}

impl std::fmt::Debug for Hello {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Hello")
            .field("version", &self.version)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

impl Hello {
    /// That of a new player with a thin client.
    pub fn new(version: Version, name: &str) -> Self {
        Self {
            version: version as u16,
            name: name.to_owned(),
            token: None,
            lockstep: None,
            password: String::new(),
            claim: None,
            room: RoomChoice::Usual,
            ticket: String::new(),
        }
    }

    #[cold]
    fn read(version: u16, mut rest: &[u8]) -> Option<Self> {
        let mut hello = Self { version, ..Self::new(Version::One, "") };
        match Version::from_number(version) {
            Some(Version::One) => return rest.is_empty().then_some(hello),
            Some(Version::Two) if !rest.is_empty() => {}
            _ => return Some(hello),
        }
        let Some(name) = take(&mut rest) else {
            return Some(Self { name: NO_TEXT.into(), ..hello });
        };
        hello.name = name;
        if !rest.is_empty() {
            hello.token = take::<Option<_>>(&mut rest)?.map(Token);
        }
        if !rest.is_empty() {
            hello.lockstep =
                take::<Option<_>>(&mut rest)?.map(|(key, plays)| Lockstep { key, plays, rules: 1 });
        }
        if !rest.is_empty() {
            hello.password = take(&mut rest)?;
        }
        if !rest.is_empty() {
            hello.claim = take::<Option<_>>(&mut rest)?.map(Token);
        }
        if let Some(lockstep) = hello.lockstep.as_mut().filter(|_| !rest.is_empty()) {
            lockstep.rules = take(&mut rest)?;
        }
        if !rest.is_empty() {
            hello.room = RoomChoice::read(&mut rest)?;
        }
        if !rest.is_empty() {
            hello.ticket = take(&mut rest)?;
        }
        Some(hello)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(0x00);
        out.extend(self.version.to_be_bytes());
        out.extend(SIGNATURE);
        if self.version == Version::One as u16 {
            return;
        }
        put(out, &self.name);
        // Fields at the end that say nothing are left out.
        let has_ticket = !self.ticket.is_empty();
        let has_room = has_ticket || self.room != RoomChoice::Usual;
        let has_claim = has_room || self.claim.is_some() || self.lockstep.is_some();
        let has_password = has_claim || !self.password.is_empty();
        if has_password || self.token.is_some() {
            put(out, &self.token.map(|token| token.0));
        }
        if has_password {
            put(out, &(self.lockstep.as_ref().map(|it| (&it.key, it.plays)), &self.password));
        }
        if has_claim {
            put(out, &self.claim.map(|claim| claim.0));
        }
        self.lockstep.iter().for_each(|lockstep| put(out, &lockstep.rules));
        if has_room {
            self.room.write(out);
        }
        if has_ticket {
            put(out, &self.ticket);
        }
    }
}

/// The start of a version 2 command, which takes no time to read.
#[derive(Clone, Copy, Debug)]
pub struct CommandHeader {
    /// The command's number.
    pub number: u32,
    /// Whether it is an order, whose few bytes can stand for thousands of units.
    pub is_order: bool,
    /// Whether it is a message for the script, which can hold thousands of values.
    pub is_message: bool,
}

impl CommandHeader {
    /// That of a frame, if it is a command.
    #[inline]
    pub fn read(frame: &[u8]) -> Option<Self> {
        let [opcode @ 0xA0..=0xDF, ref fields @ ..] = *frame else { return None };
        Some(Self {
            number: take(&mut &*fields)?,
            is_order: opcode == 0xA8,
            is_message: opcode == 0xA7,
        })
    }
}

/// A message from a client. Directions in version 1 are plain bytes, because a wrong one is
/// answered with a correction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "docs/protocol.md describes the fields")]
pub enum ToHost<'a> {
    /// `00`: the handshake.
    Hello(Box<Hello>),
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
    /// `90`, a replica: the tick that it has run, and how many bytes it has read on this connection.
    Progress { tick: Tick, bytes: u64 },
    /// `91`, a replica: its hash of this tick differs, so it needs a snapshot.
    Resync(Tick),
    /// `97`: asks for a file of the game's art, from an offset. With no name, it asks to be told of the manifest.
    Fetch { file: &'a str, offset: u64 },
    /// `9A`: asks for a pass, with which another device can take this player over.
    Move,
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
            [0x00, high, low, ref rest @ ..] => Self::Hello(
                Hello::read(u16::from_be_bytes([high, low]), rest.strip_prefix(SIGNATURE)?)?.into(),
            ),
            [0x90, ref rest @ ..] => {
                take(&mut &*rest).map(|(tick, bytes)| Self::Progress { tick, bytes })?
            }
            [0x91, ref rest @ ..] => Self::Resync(take(&mut &*rest)?),
            [0x97, ref rest @ ..] => {
                take(&mut &*rest).map(|(file, offset)| Self::Fetch { file, offset })?
            }
            [0x9A, ..] => Self::Move,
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
            Self::Hello(hello) => hello.write(out),
            Self::Progress { tick, bytes } => put(out, &(0x90_u8, tick, bytes)),
            Self::Resync(tick) => put(out, &(0x91_u8, tick)),
            Self::Fetch { file, offset } => put(out, &(0x97_u8, file, offset)),
            Self::Move => out.push(0x9A),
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

#[inline]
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
        0xA8 => {
            let (kind, queued): (u8, bool) = take(fields)?;
            let order = match kind {
                0 => Order::Move(take(fields)?),
                1 => Order::Attack(take(fields)?),
                2 => Order::AttackMove(take(fields)?),
                3 => Order::Stop,
                _ => return None,
            };
            take::<Group>(fields)?.ordered(order, queued)
        }
        0xA9 => Command::Ready(take(fields)?),
        0xAA => Command::Set(take(fields)?),
        0xAB => Command::Kick(take(fields)?),
        0xAC => Command::Lock(take(fields)?),
        0xAD => Command::Lead(take(fields)?),
        0xAE => Command::Press(take(fields)?),
        0xAF => Command::Click(take(fields)?, take(fields)?),
        0xB0 => Command::Answer(take(fields)?),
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
        Some(Command::Order(orders)) => {
            put(out, &(0xA8_u8, number));
            match orders.order {
                Order::Move(to) => put(out, &(0_u8, orders.queued, to)),
                Order::Attack(target) => put(out, &(1_u8, orders.queued, target)),
                Order::AttackMove(to) => put(out, &(2_u8, orders.queued, to)),
                _ => put(out, &(3_u8, orders.queued)),
            }
            put(out, &orders.units);
        }
        Some(Command::Ready(ready)) => put(out, &(0xA9_u8, number, ready)),
        Some(Command::Set(setting)) => put(out, &(0xAA_u8, number, setting)),
        Some(Command::Kick(player)) => put(out, &(0xAB_u8, number, player)),
        Some(Command::Lock(is_locked)) => put(out, &(0xAC_u8, number, is_locked)),
        Some(Command::Lead(player)) => put(out, &(0xAD_u8, number, player)),
        Some(Command::Press(name)) => put(out, &(0xAE_u8, number, name)),
        Some(Command::Click(at, unit)) => put(out, &(0xAF_u8, number, at, unit)),
        Some(Command::Answer(answer)) => put(out, &(0xB0_u8, number, answer)),
        // The last opcode is never assigned.
        _ => put(out, &(0xDF_u8, number)),
    }
}
