//! What a game prints, what goes wrong in it and how its matches go, as lines of the log. It keeps
//! the errors and the latest chat, for the dashboard.

use std::collections::{BTreeMap, VecDeque};

use std::sync::Arc;

use mordant_sim::{Event, Message, PlayerId, Script, ScriptError, Tick, World, printable};
use tracing::{info, warn};

/// An error that keeps coming is logged again after this many seconds of the world's time, then
/// after twice as many, and so on up to [`LONGEST_GAP_S`].
const FIRST_GAP_S: u64 = 10;
const LONGEST_GAP_S: u64 = 3600;

/// The places of errors that are remembered. All others count as one more.
const PLACES: usize = 100;

/// The logged errors that are kept, for the dashboard.
const RECENT: usize = 12;

/// The lines of chat that are kept, in all rooms together.
const CHAT_LINES: usize = 4096;

/// The errors at one place of the script.
#[derive(Clone, Debug)]
pub struct ErrorTally {
    /// The last of them. Its message may quote players.
    pub error: Arc<ScriptError>,
    /// The script that it was in.
    pub script: Option<Script>,
    /// How many that script has had there.
    pub count: u64,
    /// The host's tick of the last.
    pub last: Tick,
}

/// Something that a player said.
#[derive(Clone, Debug)]
pub struct ChatLine {
    /// Who.
    pub player: PlayerId,
    /// When, in seconds since 1970 began in UTC.
    pub utc_s: Option<u64>,
    /// What.
    pub text: Arc<str>,
}

#[derive(Debug)]
struct Repeats {
    unsaid: u64,
    next_s: u64,
    gap_s: u64,
}

/// Logs each line that a script prints, and each of its errors without flooding.
#[derive(Debug, Default)]
pub struct ScriptLog {
    errors: u64,
    /// Each line, and the same with no message and no room, which anyone may see.
    recent: VecDeque<[String; 2]>,
    tallies: Vec<ErrorTally>,
    chat: VecDeque<ChatLine>,
    /// By file, line and hook.
    seen: BTreeMap<(String, u32, Option<&'static str>), Repeats>,
    /// The rules that `seen` is about. A new script starts afresh.
    rules: u64,
}

impl ScriptLog {
    /// How many hooks have failed.
    pub(crate) fn errors(&self) -> u64 {
        self.errors
    }

    /// The errors that were last logged, oldest first: whole, or else only their places.
    pub fn recent(&self, is_whole: bool) -> impl Iterator<Item = &str> {
        self.recent.iter().map(move |it| it[usize::from(!is_whole)].as_str())
    }

    /// The places that have had errors lately, in no order.
    pub fn tallies(&self) -> &[ErrorTally] {
        &self.tallies
    }

    /// The latest chat, oldest first.
    pub fn chat(&self) -> impl DoubleEndedIterator<Item = &ChatLine> {
        self.chat.iter()
    }

    pub(crate) fn forget(&mut self, player: PlayerId) {
        self.chat.retain(|it| it.player != player);
    }

    fn note_chat(&mut self, player: PlayerId, text: &Arc<str>, world: &World) {
        // A hidden speaker's line is told to each hearer apart.
        if self.chat.back().is_none_or(|last| !Arc::ptr_eq(&last.text, text)) {
            self.chat.drain(..self.chat.len().saturating_sub(CHAT_LINES - 1));
            self.chat.push_back(ChatLine { player, utc_s: world.unix_time(), text: text.clone() });
        }
    }

    fn tally(&mut self, error: &Arc<ScriptError>, world: &World, last: Tick) {
        let is_here = |it: &ErrorTally| {
            (it.error.line, it.error.hook, &it.error.file) == (error.line, error.hook, &error.file)
        };
        let old = self.tallies.iter().position(is_here).map(|it| self.tallies.remove(it));
        let script = world.script().cloned();
        let count = 1 + old.filter(|it| it.script == script).map_or(0, |it| it.count);
        self.tallies.drain(..self.tallies.len().saturating_sub(PLACES - 1));
        self.tallies.push(ErrorTally { error: error.clone(), script, count, last });
    }

    /// Logs what the world's last tick has for it.
    pub fn hear(&mut self, world: &World) {
        self.hear_at(world, world.current_tick());
    }

    /// The same for one of many rooms, whose errors count together by the host's clock.
    pub(crate) fn hear_at(&mut self, world: &World, now: Tick) {
        let is_first = world.room().is_none_or(|room| room.id == 0);
        if is_first && std::mem::replace(&mut self.rules, world.hash().rules) != self.rules {
            self.seen.clear();
        }
        let mut printed = Vec::new();
        for event in world.events() {
            match event {
                Event::Printed { text, undone: false } => say(text, world),
                Event::Printed { text, undone: true } => printed.push(text),
                Event::MatchStarted => {
                    info!(
                        "{}a match of {} players has started at tick {}",
                        place_of(world),
                        world.players().len(),
                        world.current_tick()
                    )
                }
                Event::MatchEnded(result) => info!("{}{result}", place_of(world)),
                Event::Told(_, message) => {
                    if let Message::Chat { from, text, .. } = &**message {
                        self.note_chat(*from, text, world);
                    }
                }
                Event::ScriptFailed(error) => {
                    self.tally(error, world, now);
                    // What a failed hook printed is held back along with its error.
                    if let Some(line) = self.line_for(error, world, now) {
                        let line = place_of(world) + &*line;
                        printed.iter().for_each(|text| say(text, world));
                        warn!("{line}");
                        self.recent.drain(..self.recent.len().saturating_sub(RECENT - 1));
                        let place = format!("{} (tick {})", error.place(), world.current_tick());
                        self.recent.push_back([line, place]);
                    }
                    printed.clear();
                }
                _ => {}
            }
        }
    }

    fn line_for(&mut self, error: &ScriptError, world: &World, now: Tick) -> Option<String> {
        self.errors += 1;
        let tick = world.current_tick();
        let now_s = now.0 / u64::from(world.settings().tick_rate);
        let place = (error.file.clone(), error.line, error.hook);
        let is_known = self.seen.len() < PLACES || self.seen.contains_key(&place);
        let place = if is_known { place } else { Default::default() };
        let repeats =
            self.seen.entry(place).or_insert(Repeats { unsaid: 0, next_s: 0, gap_s: FIRST_GAP_S });
        if now_s < repeats.next_s {
            repeats.unsaid += 1;
            return None;
        }
        (repeats.next_s, repeats.gap_s) =
            (now_s + repeats.gap_s, LONGEST_GAP_S.min(2 * repeats.gap_s));
        Some(match std::mem::take(&mut repeats.unsaid) {
            0 => format!("{error} (tick {tick})"),
            more => format!("{error} (tick {tick}, and {more} times since it was last logged)"),
        })
    }
}

/// What starts each line, in a host with many rooms.
fn place_of(world: &World) -> String {
    world.room().map_or(String::new(), |room| format!("[{}] ", room.name))
}

fn say(text: &str, world: &World) {
    info!("{}script: {}", place_of(world), printable(text));
}
