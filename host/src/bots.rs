//! The host's own bots. They are clients like any other, on in-memory transports.

use std::str::FromStr;

use mordant_client::{Client, Status, Swarm};
use mordant_protocol::{DEFAULT_QUEUE_BYTES, Version};
use mordant_sim::{Pos, Rect};
use mordant_transport_mem::{Dialer, MemLink};

use crate::{Door, Host};

/// Where the host places its bots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// A host's bots.
#[derive(Debug)]
pub struct Bots {
    swarm: Swarm<MemLink>,
    /// By layout. Each has its own door, which is how the host knows where to place a bot.
    dialers: [Dialer; 2],
}

impl Bots {
    /// The most that one host runs. Each takes about 3 KB.
    pub const MAX: usize = 1_000_000;

    /// Opens the doors for bots, which will speak `version` and choose their steps from `seed`.
    pub fn new(host: &mut Host, version: Version, seed: u64) -> Self {
        let dialers = [Layout::Spread, Layout::Clustered].map(|layout| {
            let (transport, dialer) = mordant_transport_mem::listen(DEFAULT_QUEUE_BYTES);
            let within = Some(layout.area(host.world().map().bounds()));
            host.plug(transport, Door { bots: true, within });
            dialer
        });
        Self { swarm: Swarm::new(version, host.world().settings().step_ms, seed), dialers }
    }

    /// Adds bots, which join in the host's next tick.
    pub fn add(&mut self, count: usize, layout: Layout) -> Result<(), String> {
        if count > Self::MAX - self.clients().len() {
            return Err(format!("a host runs at most {} bots", Self::MAX));
        }
        (0..count).for_each(|_| self.swarm.add(self.dialers[layout as usize].connect()));
        Ok(())
    }

    /// Ends every bot's connection.
    pub fn clear(&mut self) {
        self.swarm.retain(|_| false);
    }

    /// The bots' clients, oldest first.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = &Client> {
        self.swarm.clients()
    }

    /// Lets each bot do what is due.
    pub fn act(&mut self, now_ms: u64) {
        self.swarm.act(now_ms);
    }

    /// Lets each bot hear what the host has sent. If the connections of some have ended, it
    /// drops those bots and says how many and why.
    pub fn listen(&mut self) -> Option<String> {
        self.swarm.listen();
        let (before, mut reason) = (self.clients().len(), None);
        self.swarm.retain(|client| match client.status() {
            Status::Ended(ending) => {
                reason.get_or_insert_with(|| ending.to_string());
                false
            }
            _ => true,
        });
        reason
            .map(|why| format!("{} of {before} bots are out: {why}", before - self.clients().len()))
    }
}
