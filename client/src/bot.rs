//! Players that play by themselves. A bot is a real client: it knows only what it was sent.

use mordant_protocol::{Link, Version};
use mordant_sim::{Direction, Random};

use crate::{Client, Status};

/// A bot that has fallen further behind than this skips the steps that it missed. The host
/// would refuse them as a burst.
const CATCH_UP_MS: u64 = 100;

/// Tries a step in a random direction as often as it may, turning first.
#[derive(Debug)]
pub struct Bot {
    client: Client,
    random: Random,
    step_ms: u32,
    due_ms: Option<u64>,
}

impl Bot {
    /// A bot whose every choice follows from `seed`. Version 1 is not told the world's
    /// `unit.step_ms`, so it goes by `step_ms`.
    pub fn new(version: Version, step_ms: u32, seed: u64) -> Self {
        Self { client: Client::new(version, ""), random: Random::new(seed), step_ms, due_ms: None }
    }

    /// Its client.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Its client, to carry bytes to and from.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    /// Does what is due.
    pub fn act(&mut self, now_ms: u64) {
        if self.due_ms.is_some_and(|due_ms| due_ms > now_ms)
            || *self.client.status() != Status::Playing
        {
            return;
        }
        let step_ms = u64::from(match self.client.version() {
            Version::One => self.step_ms.max(1),
            _ => self.client.view().settings().step_ms,
        });
        // Each starts at its own moment, so that a crowd does not step all at once.
        let due_ms = self.due_ms.unwrap_or_else(|| now_ms + self.random.below(step_ms));
        let mut due_ms = if due_ms + CATCH_UP_MS < now_ms { now_ms } else { due_ms };
        while due_ms <= now_ms {
            self.client.turn_and_step(Direction::ALL[self.random.below(4) as usize]);
            due_ms += step_ms;
        }
        self.due_ms = Some(due_ms);
    }
}

/// Many bots, each on its own link.
#[derive(Debug)]
pub struct Swarm<L> {
    bots: Vec<(Bot, L)>,
    version: Version,
    step_ms: u32,
    seeds: Random,
}

impl<L: Link> Swarm<L> {
    /// An empty swarm. See [`Bot::new`].
    pub fn new(version: Version, step_ms: u32, seed: u64) -> Self {
        // Not the numbers that a world with the same seed draws.
        Self { bots: Vec::new(), version, step_ms, seeds: Random::new(!seed) }
    }

    /// Adds a bot, which sends its handshake.
    pub fn add(&mut self, mut link: L) {
        let mut bot = Bot::new(self.version, self.step_ms, self.seeds.below(u64::MAX));
        bot.client.send(&mut link);
        self.bots.push((bot, link));
    }

    /// The bots' clients, in the order in which they were added.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = &Client> {
        self.bots.iter().map(|(bot, _)| &bot.client)
    }

    /// Drops the bots, and with them the links, that `keep` turns down.
    pub fn retain(&mut self, mut keep: impl FnMut(&Client) -> bool) {
        self.bots.retain(|(bot, _)| keep(&bot.client));
    }

    /// Lets each bot hear what has arrived, and answer pings.
    pub fn listen(&mut self) {
        for (bot, link) in &mut self.bots {
            bot.client.receive(link);
            bot.client.send(link);
        }
    }

    /// Lets each bot do what is due.
    pub fn act(&mut self, now_ms: u64) {
        for (bot, link) in &mut self.bots {
            bot.act(now_ms);
            bot.client.send(link);
        }
    }
}
