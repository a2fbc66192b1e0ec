//! The host's own bots. They are clients like any other, on in-memory transports.

use std::str::FromStr;

use mordant_client::{Behaviour, Client, Swarm};
use mordant_core::Door;
use mordant_protocol::{RoomChoice, Version};
use mordant_sim::{Mode, Pos, Rect, Settings};
use mordant_transport_mem::{Dialer, MemLink};

use crate::host::Host;

/// Where the host places its bots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Over the whole map.
    Spread,
    /// Within 101 × 101 tiles at its centre.
    Clustered,
}

impl Layout {
    fn area(self, map: Rect) -> Rect {
        match self {
            Self::Spread => map,
            Self::Clustered => {
                Rect::square(Pos::new(map.width() / 2, map.height() / 2), 1).grow(50)
            }
        }
    }
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "spread" | "s" => Ok(Self::Spread),
            "clustered" | "c" => Ok(Self::Clustered),
            _ => Err(format!("the layout is spread or clustered, not {text:?}")),
        }
    }
}

fn open_door(host: &mut Host, within: Rect, queue_bytes: usize) -> Dialer {
    let (transport, dialer) = mordant_transport_mem::listen(queue_bytes);
    let mut door = Door::default();
    (door.bots, door.within) = (true, Some(within));
    host.plug(transport, door);
    dialer
}

/// A host's bots.
#[derive(Debug)]
pub struct Bots {
    swarm: Swarm<MemLink>,
    /// By layout. Each has its own door, which is how the host knows where to place a bot.
    dialers: [Dialer; 2],
    queue_bytes: usize,
}

impl Bots {
    /// The most that one host runs. Each takes about 3 KB at the default view range.
    pub const MAX: usize = 1_000_000;

    /// The most that join in one tick.
    #[doc(hidden)]
    pub const JOINS_PER_TICK: usize = mordant_transport_mem::ACCEPTS;

    /// Opens the doors for bots, whose every choice follows from `seed`. `queue_bytes` may wait
    /// for each. With no `version`, they speak 1 in an open world, and 2 in a match or among rooms.
    pub fn new(
        host: &mut Host,
        version: Option<Version>,
        behaviour: Behaviour,
        seed: u64,
        queue_bytes: usize,
    ) -> Self {
        let map = host.world().map().bounds();
        let dialers = [Layout::Spread, Layout::Clustered]
            .map(|it| open_door(host, it.area(map), queue_bytes));
        Self {
            swarm: Swarm::new(
                version
                    .or(host.core().has_rooms().then_some(Version::Two))
                    .unwrap_or(Self::version_for(host.world().settings())),
                behaviour,
                host.world().settings().step_ms,
                seed,
            ),
            dialers,
            queue_bytes,
        }
    }

    /// The version that bots speak unless they are told otherwise.
    pub fn version_for(settings: &Settings) -> Version {
        if settings.mode == Mode::Open { Version::One } else { Version::Two }
    }

    /// A connection for another client of the host's own, such as a replica.
    pub fn connect(&self) -> MemLink {
        self.dialers[0].connect()
    }

    /// Adds bots, which join in the host's next ticks.
    pub fn add(&mut self, count: usize, layout: Layout) -> Result<(), String> {
        self.add_to_room(count, layout, &RoomChoice::Usual)
    }

    /// The same, in a host that has many rooms.
    #[doc(hidden)]
    pub fn add_to_room(
        &mut self,
        count: usize,
        layout: Layout,
        room: &RoomChoice,
    ) -> Result<(), String> {
        self.check_room_for(count)?;
        (0..count).for_each(|_| {
            self.swarm.add_to_room(self.dialers[layout as usize].connect(), "", room.clone())
        });
        Ok(())
    }

    /// Adds bots as a crowd round a tile, on about one tile in six.
    #[doc(hidden)]
    pub fn gather(&mut self, host: &mut Host, count: usize, round: Pos) -> Result<(), String> {
        self.check_room_for(count)?;
        if count > 0 {
            let area = Rect::square(round, 1).grow(2 + (count * 6).isqrt() as u16 / 2);
            let dialer = open_door(host, area, self.queue_bytes);
            (0..count).for_each(|_| self.swarm.add(dialer.connect()));
        }
        Ok(())
    }

    fn check_room_for(&self, count: usize) -> Result<(), String> {
        let fits = count <= Self::MAX - self.clients().len();
        fits.then_some(()).ok_or_else(|| format!("a host runs at most {} bots", Self::MAX))
    }

    /// Ends every bot's connection.
    pub fn clear(&mut self) {
        self.swarm.clear();
    }

    /// See [`Swarm::clients`].
    pub fn clients(&self) -> impl ExactSizeIterator<Item = (usize, &Client)> {
        self.swarm.clients()
    }

    /// Lets each bot do what is due.
    pub fn act(&mut self, now_ms: u64) {
        self.swarm.act(now_ms);
    }

    /// The same, but `play` first has each bot's number and client, and says whether it has taken over.
    #[doc(hidden)]
    pub fn act_unless(&mut self, now_ms: u64, play: impl FnMut(usize, &mut Client) -> bool) {
        self.swarm.act_unless(now_ms, play);
    }

    /// See [`Swarm::listen`].
    pub fn listen(&mut self) -> Result<(), String> {
        self.swarm.listen()
    }
}
