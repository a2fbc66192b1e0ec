//! Players that play by themselves. A bot is a real client: it knows only what it was sent.

use std::str::FromStr;

use mordant_protocol::{Hello, Link, RefusalCode, RoomChoice, Version};
use mordant_sim::{Channel, Command, Direction, PanelKind, Random, Stage};

use crate::army::General;
use crate::{Client, Ending, Status};

/// A bot that has fallen further behind than this skips the steps that it missed. The host
/// would refuse them as a burst.
const CATCH_UP_MS: u64 = 100;

/// What bots do in an open world. Each tries a step in a random direction as often as it may, turning first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Behaviour {
    /// Only that.
    #[default]
    Walk,
    /// After one step in three it interacts.
    Interact,
    /// After one step in three it attacks.
    Attack,
    /// Both, and now and then it chats, presses an action key and answers a menu.
    Play,
}

impl FromStr for Behaviour {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "walk" => Ok(Self::Walk),
            "interact" => Ok(Self::Interact),
            "attack" => Ok(Self::Attack),
            "play" => Ok(Self::Play),
            "explore" => {
                Err("only `mordant soak` explores: its guesses would harm a real world".into())
            }
            _ => Err("it must be walk, interact, attack or play".into()),
        }
    }
}

/// What plays a bot. It can play any client.
#[derive(Debug)]
pub struct Pilot {
    behaviour: Behaviour,
    step_ms: u32,
    random: Random,
    due_ms: Option<u64>,
    /// Present once it has been in a match.
    general: Option<Box<General>>,
}

impl Pilot {
    /// One whose every choice follows from `seed`. Version 1 is not told the world's
    /// `unit.step_ms`, so it goes by `step_ms`.
    pub fn new(behaviour: Behaviour, step_ms: u32, seed: u64) -> Self {
        Self { behaviour, step_ms, random: Random::new(seed), due_ms: None, general: None }
    }

    /// Has the client do what is due, and says whether anything was.
    #[inline]
    pub fn act(&mut self, client: &mut Client, now_ms: u64) -> bool {
        if self.due_ms.is_some_and(|due_ms| due_ms > now_ms) || *client.status() != Status::Playing
        {
            return false;
        }
        if client.view().roster().stage != Stage::Open {
            self.general.get_or_insert_default().act(client, &mut self.random, now_ms);
            return true;
        }
        let step_ms = match client.version() {
            Version::One => self.step_ms.max(1).into(),
            _ => client.step_ms(),
        };
        // Each starts at its own moment, so that a crowd does not step all at once.
        let due_ms = self.due_ms.unwrap_or_else(|| now_ms + self.random.below(step_ms));
        let mut due_ms = if due_ms + CATCH_UP_MS < now_ms { now_ms } else { due_ms };
        while due_ms <= now_ms {
            client.turn_and_step(Direction::ALL[self.random.below(4) as usize]);
            if let Some(command) = self.whim(client) {
                client.command(command);
            }
            due_ms += step_ms;
        }
        self.due_ms = Some(due_ms);
        true
    }

    fn whim(&mut self, client: &Client) -> Option<Command> {
        if self.behaviour == Behaviour::Walk {
            return None;
        }
        let (roll, menu) = (self.random.below(300), client.view().panel(PanelKind::Menu));
        Some(match (self.behaviour, roll, menu) {
            (Behaviour::Play, 0..100, Some(menu)) if menu.extras.flag("stays") => {
                Command::Choose((*menu.name).into(), None)
            }
            (Behaviour::Play, _, Some(menu)) => {
                Command::Choose((*menu.name).into(), Some((roll % menu.rows.len() as u64) as u8))
            }
            (Behaviour::Interact | Behaviour::Play, 0..100, _) => Command::Interact,
            (Behaviour::Attack | Behaviour::Play, 100..200, _) => Command::Attack,
            (Behaviour::Play, 200, _) => Command::Chat(Channel::NEAR, "Hello!".into()),
            (Behaviour::Play, 201..=209, _) => Command::Action((roll - 200) as u8),
            (Behaviour::Play, 210..240, _) => {
                let buttons = client.view().elements().filter_map(|(name, it)| it.command(name));
                let mut own: Vec<_> =
                    buttons.filter(|it| matches!(it, Command::Press(_))).collect();
                own.swap_remove((roll as usize).checked_rem(own.len())?)
            }
            _ => return None,
        })
    }
}

#[derive(Debug)]
struct Bot<L> {
    number: usize,
    client: Client,
    link: L,
    pilot: Pilot,
}

/// Many bots, each on its own link.
#[derive(Debug)]
pub struct Swarm<L> {
    bots: Vec<Bot<L>>,
    added: usize,
    version: Version,
    behaviour: Behaviour,
    step_ms: u32,
    seeds: Random,
}

impl<L: Link> Swarm<L> {
    /// An empty swarm, whose every choice follows from `seed`. Version 1 is not told the world's
    /// `unit.step_ms`, so its bots go by `step_ms`.
    pub fn new(version: Version, behaviour: Behaviour, step_ms: u32, seed: u64) -> Self {
        // Not the numbers that a world with the same seed draws.
        Self { bots: Vec::new(), added: 0, version, behaviour, step_ms, seeds: Random::new(!seed) }
    }

    /// Adds a bot, which sends its handshake.
    pub fn add(&mut self, link: L) {
        self.add_with_password(link, "");
    }

    /// The same, for a host that has a password.
    pub fn add_with_password(&mut self, link: L, password: &str) {
        self.add_to_room(link, password, RoomChoice::Usual);
    }

    /// The same, for a host that has many rooms. An empty password is none.
    pub fn add_to_room(&mut self, mut link: L, password: &str, room: RoomChoice) {
        let mut hello = Hello::new(self.version, "");
        (hello.password, hello.room) = (password.into(), room);
        let mut client = Client::greeting(hello);
        client.view.events.stop();
        let pilot = Pilot::new(self.behaviour, self.step_ms, self.seeds.below(u64::MAX));
        client.send(&mut link);
        self.bots.push(Bot { number: self.added, client, link, pilot });
        self.added += 1;
    }

    /// The bots' clients, each with its number: how many were added before it.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = (usize, &Client)> {
        self.bots.iter().map(|bot| (bot.number, &bot.client))
    }

    /// Has every bot say goodbye, and drops it with its link.
    pub fn clear(&mut self) {
        for Bot { mut client, mut link, .. } in self.bots.drain(..) {
            client.leave();
            client.send(&mut link);
        }
    }

    /// Lets each bot hear what has arrived, and answer pings. Those whose connection has ended are
    /// dropped. Unless the game kicked them, this says how many and why.
    pub fn listen(&mut self) -> Result<(), String> {
        self.listen_and_follow(|_| Err("they are sent to another host of a cluster".into()))
    }

    /// The same, but a bot that a cluster sends to another host gets a link to its addresses from `dial`.
    #[doc(hidden)]
    pub fn listen_and_follow(
        &mut self,
        mut dial: impl FnMut(&[String]) -> Result<L, String>,
    ) -> Result<(), String> {
        let (before, mut lost, mut reason) = (self.bots.len(), 0, None);
        self.bots.retain_mut(|Bot { client, link, .. }| {
            client.receive(link);
            if matches!(client.status(), Status::Ended(Ending::Refused(RefusalCode::ELSEWHERE, _)))
                && client.poll_redial(0)
            {
                match dial(client.redirect()) {
                    Ok(new) => *link = new,
                    Err(why) => {
                        reason.get_or_insert(why);
                        client.handle_closed();
                    }
                }
            }
            client.send(link);
            while client.poll_message().is_some() {}
            let Status::Ended(ending) = client.status() else { return true };
            if !matches!(ending, Ending::Kicked(_)) {
                lost += 1;
                reason.get_or_insert_with(|| ending.to_string());
            }
            false
        });
        reason.map_or(Ok(()), |why| Err(format!("{lost} of {before} bots are out: {why}")))
    }

    /// Lets each bot do what is due.
    pub fn act(&mut self, now_ms: u64) {
        for Bot { client, link, pilot, .. } in &mut self.bots {
            if pilot.act(client, now_ms) {
                client.send(link);
            }
        }
    }

    /// The same, but `play` first has each bot's number and client, and says whether it has taken over.
    #[doc(hidden)]
    pub fn act_unless(&mut self, now_ms: u64, mut play: impl FnMut(usize, &mut Client) -> bool) {
        for Bot { number, client, link, pilot } in &mut self.bots {
            if !play(*number, client) {
                pilot.act(client, now_ms);
            }
            client.send(link);
        }
    }
}
