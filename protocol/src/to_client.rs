//! What a host says.

use mordant_sim::{
    Channel, Chunk, ChunkPos, Direction, Fields, Message, Panel, PanelKind, PlayerId, Pos, Tick,
    Tile, UnitId, Value,
};

use crate::fields::{put, put_number, put_short_text, sized_text, take};
use crate::frame::write_message;
use crate::{Listing, Roster, Token};

/// Why a handshake was refused. The text that comes with it says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RefusalCode(pub u8);

impl RefusalCode {
    /// The first frame was not a handshake.
    pub const HANDSHAKE: Self = Self(1);
    /// The host does not speak that version, or a replica is too old for its rules.
    pub const VERSION: Self = Self(2);
    /// There is no room now. This alone will pass: try again, with a wait that grows.
    pub const FULL: Self = Self(3);
    /// The name cannot be used.
    pub const NAME: Self = Self(4);
    /// The token is wrong, or its player has left.
    pub const TOKEN: Self = Self(5);
    /// A match is under way.
    pub const MATCH: Self = Self(6);
    /// The host takes no replicas, or not with that key.
    pub const REPLICA: Self = Self(7);
    /// The player or their address is banned.
    pub const BANNED: Self = Self(8);
    /// The host has a password, and that is not it.
    pub const PASSWORD: Self = Self(9);
    /// There is no such room, or it will not have this client.
    pub const ROOM: Self = Self(10);
    /// The ticket is not good, or the host needs one.
    pub const TICKET: Self = Self(11);
    /// The room is on another host, which the [`ToClient::Redirect`] before it has named.
    pub const ELSEWHERE: Self = Self(12);
}

/// Why a host is closing its connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShutdownReason(pub u8);

impl ShutdownReason {
    /// The host is exiting.
    pub const EXIT: Self = Self(0);
    /// The port is closing, and the world goes on.
    pub const MAINTENANCE: Self = Self(1);
}

/// A unit as version 1 describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// Its id.
    pub id: u64,
    /// Where it is.
    pub pos: Pos,
    /// The way it faces.
    pub facing: Direction,
}

impl Sighting {
    /// Its size on the wire.
    pub const BYTES: usize = 13;

    /// Its bytes.
    #[inline]
    pub fn encode(self) -> [u8; Self::BYTES] {
        let mut bytes = [self.facing as u8; Self::BYTES];
        bytes[..8].copy_from_slice(&self.id.to_be_bytes());
        bytes[8..10].copy_from_slice(&self.pos.x.to_be_bytes());
        bytes[10..12].copy_from_slice(&self.pos.y.to_be_bytes());
        bytes
    }

    /// Appends [`ToClient::Batch`]es of these encoded sightings: none if there are none.
    #[inline]
    #[doc(hidden)]
    pub fn write_batches(units: impl IntoIterator<Item = [u8; Self::BYTES]>, out: &mut Vec<u8>) {
        let mut units = units.into_iter().peekable();
        while units.peek().is_some() {
            write_message(out, |out| {
                out.extend_from_slice(&[0x25, 0]);
                let count = out.len() - 1;
                let batch = units.by_ref().take(u8::MAX.into());
                batch.for_each(|unit| out.extend_from_slice(&unit));
                out[count] = ((out.len() - count) / Self::BYTES) as u8;
            });
        }
    }

    /// Reads what [`encode`](Self::encode) wrote.
    #[inline]
    pub fn decode(bytes: &[u8; Self::BYTES]) -> Option<Self> {
        let (id, place) = bytes.split_first_chunk()?;
        let (pos, facing) = read_place(place)?;
        Some(Self { id: u64::from_be_bytes(*id), pos, facing })
    }
}

#[inline]
fn put_update_head(ticks: u64, out: &mut Vec<u8>) {
    out.push(if ticks == 1 { 0x92 } else { 0x83 });
    put_number(out, ticks);
    out.truncate(out.len() - usize::from(ticks == 1));
}

#[inline]
fn read_place(bytes: &[u8]) -> Option<(Pos, Direction)> {
    let &[x1, x0, y1, y0, facing] = bytes else { return None };
    let pos = Pos::new(u16::from_be_bytes([x1, x0]), u16::from_be_bytes([y1, y0]));
    Some((pos, Direction::from_number(facing)?))
}

/// A message from a host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "docs/protocol.md describes the fields")]
pub enum ToClient<'a> {
    /// `F0`: the handshake is accepted.
    Accepted,
    /// `F1`: the handshake is refused.
    Refused { code: RefusalCode, text: &'a str },
    /// `F2`: the host is closing the connection.
    Shutdown(ShutdownReason),
    /// `F3`: this client is thrown out.
    Kicked(&'a str),
    /// `F8`: answer with a pong of the same bytes.
    Ping([u8; 4]),
    /// `FB`: the answer to a heartbeat.
    Alive,
    /// `FF`: the answer to a goodbye.
    Farewell,

    /// `10`, version 1: the client's own unit.
    Welcome(Sighting),
    /// `11`, version 1: where that unit really is.
    Position { pos: Pos, facing: Direction },
    /// `12`, version 1: the way it really faces.
    Facing(Direction),
    /// `25`, version 1: encoded [`Sighting`]s of units that changed or came into view. More than
    /// 255 are written as several batches.
    Batch(&'a [[u8; Sighting::BYTES]]),
    /// `26`, version 1: a unit left the view or the game.
    Gone(u64),

    /// `80`, version 2: the client's own player.
    Joined { player: PlayerId, tick: Tick, token: Token, last_command: u32 },
    /// `81`, version 2: the rule settings, as keys and values.
    Settings(Vec<(&'a str, &'a str)>),
    /// `82`, version 2: a square of tiles.
    Chunk { at: ChunkPos, chunk: Chunk },
    /// `83`, version 2: what a tick changed, as encoded [`Entry`](crate::Entry)s.
    Update { ticks: u64, entries: &'a [u8] },
    /// `84` to `86` and `96`, version 2: a notice, a chat line, the script's own data or a cue.
    Message(Message),
    /// `87`, version 2: what a panel now shows. One with no rows is gone.
    Panel(PanelKind, Panel),
    /// `88`, version 2: the match and its players.
    Roster(Roster),
    /// `89`, version 2: the world has been made anew. Forget all units, tiles and panels.
    Reset,
    /// `8A`, version 2: the match is paused for this player, or goes on.
    Waiting(Option<PlayerId>),
    /// `8B`, to a replica: a world, as [`pack_snapshot`](crate::pack_snapshot) writes it.
    Snapshot(&'a [u8]),
    /// `8C`, to a replica: the next tick, as [`TickRecord`](crate::TickRecord) writes it.
    Tick(&'a [u8]),
    /// `8D`, version 2: the code or the name of the client's room, if the host has many.
    Room(&'a str),
    /// `93`, version 2: the public rooms.
    Rooms(Vec<Listing>),
    /// `95`, version 2: what the element with this name now is. One with no fields is gone.
    Element(&'a str, Fields),
    /// `9E`, version 2: all the components of a player's unit that they alone are sent.
    Components(UnitId, Fields),
    /// `98`, version 2: the name of the file that holds the manifest of the game's art.
    Art(&'a str),
    /// `99`, version 2: some of a file of that art. One that is not there has the size 0.
    Part { file: &'a str, size: u64, offset: u64, bytes: &'a [u8] },
    /// `9B`, version 2: what another device gives as its token, once and within so many milliseconds.
    Pass { pass: Token, ms: u64 },
    /// `9C`, version 2: the same handshake, with this claim, is to go to the host at one of these.
    Redirect { claim: Token, addresses: Vec<&'a str> },
}

impl<'a> ToClient<'a> {
    /// The message in these bytes, unless its opcode is unknown or its fields are wrong.
    pub fn read(message: &'a [u8]) -> Option<Self> {
        let (opcode, mut fields) = message.split_first()?;
        Some(match (opcode, fields) {
            (0xF0, []) => Self::Accepted,
            (0xF1, [code, length, text @ ..]) => {
                Self::Refused { code: RefusalCode(*code), text: sized_text(*length, text)? }
            }
            (0xF2, [reason]) => Self::Shutdown(ShutdownReason(*reason)),
            (0xF3, [length, text @ ..]) => Self::Kicked(sized_text(*length, text)?),
            (0xF8, stamp) => Self::Ping(stamp.try_into().ok()?),
            (0xFB, []) => Self::Alive,
            (0xFF, []) => Self::Farewell,

            (0x10, unit) => Self::Welcome(Sighting::decode(unit.try_into().ok()?)?),
            (0x11, place) => {
                read_place(place).map(|(pos, facing)| Self::Position { pos, facing })?
            }
            (0x12, [facing]) => Self::Facing(Direction::from_number(*facing)?),
            (0x25, [count, units @ ..]) if units.len() == usize::from(*count) * Sighting::BYTES => {
                Self::Batch(units.as_chunks().0)
            }
            (0x26, id) => Self::Gone(u64::from_be_bytes(id.try_into().ok()?)),

            (0x80, _) => {
                let (player, tick, token, last_command) = take(&mut fields)?;
                Self::Joined { player, tick, token: Token(token), last_command }
            }
            (0x81, _) => Self::Settings(take(&mut fields)?),
            (0x82, _) => {
                let (at, runs): (Pos, Vec<(u16, WireTile)>) = take(&mut fields)?;
                let runs = runs.into_iter().map(|(count, tile)| (count, tile_from_wire(tile)));
                Self::Chunk { at: ChunkPos(at), chunk: Chunk::from_runs(runs)? }
            }
            (0x83, _) => Self::Update { ticks: take(&mut fields)?, entries: fields },
            (0x92, _) => Self::Update { ticks: 1, entries: fields },
            (0x84, _) => Self::Message(Message::Notice(take(&mut fields)?)),
            (0x85, _) => {
                let (from, name, channel, text) = take(&mut fields)?;
                Self::Message(Message::Chat { from, name, channel: Channel(channel), text })
            }
            (0x86, _) => {
                Self::Message(Message::Data { name: take(&mut fields)?, value: take(&mut fields)? })
            }
            (0x87, _) => {
                let (kind, name, title, rows): (u8, _, _, _) = take(&mut fields)?;
                let mut panel = Panel::new(name, title, rows);
                panel.extras = take::<Value>(&mut fields).unwrap_or_default().into();
                Self::Panel(*PanelKind::ALL.get(usize::from(kind))?, panel)
            }
            (0x88, _) => Self::Roster(Roster::read(&mut fields)?),
            (0x89, _) => Self::Reset,
            (0x8A, _) => Self::Waiting(Some(take(&mut fields)?).filter(|it| *it != PlayerId(0))),
            (0x8B, _) => Self::Snapshot(fields),
            (0x8C, _) => Self::Tick(fields),
            (0x8D, _) => Self::Room(take(&mut fields)?),
            (0x95, _) => Self::Element(take(&mut fields)?, take::<Value>(&mut fields)?.into()),
            (0x96, _) => Self::Message(Message::Cue(take::<Value>(&mut fields)?.into())),
            (0x9E, _) => Self::Components(take(&mut fields)?, take::<Value>(&mut fields)?.into()),
            (0x98, _) => Self::Art(take(&mut fields)?),
            (0x99, _) => {
                let (file, size, offset) = take(&mut fields)?;
                Self::Part { file, size, offset, bytes: fields }
            }
            (0x9B, _) => {
                take(&mut fields).map(|(pass, ms)| Self::Pass { pass: Token(pass), ms })?
            }
            (0x9C, _) => {
                let (claim, addresses) = take(&mut fields)?;
                Self::Redirect { claim: Token(claim), addresses }
            }
            (0x93, _) => Self::Rooms(Listing::read_all(&mut fields)?),
            _ => return None,
        })
    }

    /// Appends its frames. A message too large for one is split, never cut.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Batch(units) => Sighting::write_batches(units.iter().copied(), out),
            Self::Gone(id) => write_message(out, |out| {
                out.push(0x26);
                out.extend_from_slice(&id.to_be_bytes());
            }),
            other => write_message(out, |out| other.write_fields(out)),
        }
    }

    /// Appends an [`Update`](Self::Update) of the entries that `fill` appends, and says whether there were
    /// any. One with none is left out, unless it `is_due`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn write_update(
        ticks: u64,
        is_due: bool,
        out: &mut Vec<u8>,
        fill: impl FnOnce(&mut Vec<u8>),
    ) -> bool {
        let (start, mut is_written) = (out.len(), is_due);
        write_message(out, |out| {
            put_update_head(ticks, out);
            let head = out.len();
            fill(out);
            is_written |= out.len() > head;
        });
        out.truncate(if is_written { usize::MAX } else { start });
        is_written
    }

    fn write_fields(&self, out: &mut Vec<u8>) {
        let mut plain = |opcode: u8, fields: &[u8]| {
            out.push(opcode);
            out.extend_from_slice(fields);
        };
        match self {
            Self::Accepted => plain(0xF0, &[]),
            Self::Refused { code, text } => {
                plain(0xF1, &[code.0]);
                put_short_text(out, text);
            }
            Self::Shutdown(reason) => plain(0xF2, &[reason.0]),
            Self::Kicked(text) => {
                plain(0xF3, &[]);
                put_short_text(out, text);
            }
            Self::Ping(stamp) => plain(0xF8, stamp),
            Self::Alive => plain(0xFB, &[]),
            Self::Farewell => plain(0xFF, &[]),

            Self::Welcome(unit) => plain(0x10, &unit.encode()),
            &Self::Position { pos, facing } => {
                plain(0x11, &Sighting { id: 0, pos, facing }.encode()[8..]);
            }
            Self::Facing(facing) => plain(0x12, &[*facing as u8]),
            Self::Batch(_) | Self::Gone(_) => {
                unreachable!("`write` has the busiest messages inline")
            }

            Self::Joined { player, tick, token, last_command } => {
                put(out, &(0x80_u8, player, tick, token.0, last_command))
            }
            Self::Settings(pairs) => put(out, &(0x81_u8, pairs)),
            Self::Chunk { at, chunk } => {
                put(out, &(0x82_u8, at.0, chunk.runs().count()));
                chunk.runs().for_each(|(count, tile)| put(out, &(count, tile_to_wire(tile))));
            }
            Self::Update { ticks, entries } => {
                put_update_head(*ticks, out);
                out.extend_from_slice(entries);
            }
            Self::Message(Message::Notice(text)) => put(out, &(0x84_u8, text)),
            Self::Message(Message::Chat { from, name, channel, text }) => {
                put(out, &(0x85_u8, from, name, channel.0, text))
            }
            Self::Message(Message::Data { name, value }) => put(out, &(0x86_u8, name, value)),
            Self::Roster(roster) => {
                out.push(0x88);
                roster.write(out);
            }
            Self::Reset => plain(0x89, &[]),
            Self::Waiting(player) => put(out, &(0x8A_u8, player.unwrap_or_default())),
            Self::Snapshot(bytes) => plain(0x8B, bytes),
            Self::Tick(bytes) => plain(0x8C, bytes),
            Self::Room(name) => put(out, &(0x8D_u8, name)),
            Self::Components(unit, all) => put(out, &(0x9E_u8, unit, Value::from(all.clone()))),
            Self::Art(manifest) => put(out, &(0x98_u8, manifest)),
            Self::Part { file, size, offset, bytes } => {
                put(out, &(0x99_u8, file, size, offset));
                out.extend_from_slice(bytes);
            }
            Self::Pass { pass, ms } => put(out, &(0x9B_u8, pass.0, ms)),
            Self::Redirect { claim, addresses } => put(out, &(0x9C_u8, claim.0, addresses)),
            Self::Rooms(rooms) => {
                out.push(0x93);
                Listing::write_all(rooms, out);
            }
            Self::Element(name, it) if it.is_empty() => put(out, &(0x95_u8, name, Value::Nothing)),
            Self::Element(name, it) => put(out, &(0x95_u8, name, Value::from(it.clone()))),
            Self::Message(Message::Cue(cue)) => put(out, &(0x96_u8, Value::from(cue.clone()))),
            // From a newer `sim` than this crate. The opcode is never assigned.
            Self::Message(_) => plain(0x9F, &[]),
            Self::Panel(kind, Panel { name, title, rows, extras, .. }) => {
                put(out, &(0x87_u8, *kind as u8, name, title, rows));
                if !extras.is_empty() {
                    put(out, &Value::from(extras.clone()));
                }
            }
        }
    }
}

/// Spelled out here, so that a new field in the record cannot change the wire.
pub(crate) type WireTile = (u16, bool, u32);

pub(crate) fn tile_to_wire(tile: Tile) -> WireTile {
    (tile.kind, tile.blocked, tile.dye)
}

pub(crate) fn tile_from_wire((kind, blocked, dye): WireTile) -> Tile {
    Tile::new(kind, blocked, dye)
}
