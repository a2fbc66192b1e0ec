//! Reaches the hooks that plain play does not, with the names that the script itself mentions.

use std::sync::Arc;

use mordant_client::{Client, Status, View};
use mordant_sim::{
    Channel, Command, Direction, Input, Order, PanelKind, Pos, Random, Stage, Value, Vocabulary,
    World, printable,
};

/// The most time between two things that an explorer does.
const PAUSE_MS: u64 = 400;
/// The most steps that it waits for an order to be carried out.
const ERRAND_STEPS: u64 = 100;
/// How long it stays in a lobby before it is ready.
const LOBBY_MS: u64 = 2000;
/// The most keys in a message's data.
const KEYS: usize = 8;

/// What a game's hooks look for, by what can be sent to them.
#[derive(Debug, Default)]
pub(crate) struct Hints {
    message: Vocabulary,
    chat: Vocabulary,
    slash: Vocabulary,
    action: Vocabulary,
    answer: Vocabulary,
    command: Vocabulary,
    /// Tiles that the map or the script names.
    landmarks: Vec<Pos>,
}

impl Hints {
    pub(crate) fn of(world: &World) -> Arc<Self> {
        let words =
            |hooks: &[&str]| world.script().map(|it| it.vocabulary(hooks)).unwrap_or_default();
        let numbers =
            words(&["on_start", "on_match_start", "on_interact", "on_player_moved"]).numbers;
        let tile = |it: &[i64]| Some(Pos::new(it[0].try_into().ok()?, it[1].try_into().ok()?));
        let places = world.map().places().iter().map(|place| place.area.min);
        let landmarks = places.chain(numbers.windows(2).filter_map(tile));
        Arc::new(Self {
            message: words(&["on_message"]),
            chat: words(&["on_chat", "can_chat"]),
            slash: words(&["on_chat_command"]),
            action: words(&["on_action"]),
            answer: words(&["on_answer"]),
            command: words(&["on_command"]),
            landmarks: landmarks.filter(|it| world.map().bounds().contains(*it)).collect(),
        })
    }
}

/// It plays beside a client's pilot, or as the operator.
#[derive(Debug)]
pub(crate) struct Explorer {
    hints: Arc<Hints>,
    guess: Guess,
    due_ms: u64,
    stage: Stage,
    /// The pilot waits until then, as it would end a unit's order, or be ready at once.
    busy_until_ms: u64,
}

impl Explorer {
    pub(crate) fn new(hints: &Arc<Hints>, seed: u64) -> Self {
        Self {
            hints: hints.clone(),
            guess: Guess(Random::new(seed)),
            due_ms: 0,
            stage: Stage::Open,
            busy_until_ms: 0,
        }
    }

    fn is_due(&mut self, now_ms: u64) -> bool {
        let is_due = self.due_ms <= now_ms;
        if is_due {
            self.due_ms = now_ms + self.guess.0.below(PAUSE_MS);
        }
        is_due
    }

    /// The operator's command to the script, if one is due.
    pub(crate) fn operate(&mut self, world: &World, now_ms: u64) -> Option<Input> {
        let is_due = self.is_due(now_ms) && world.has_hook("on_command");
        is_due.then(|| {
            Input::Do(
                self.guess.line(&self.hints.command, world).into_iter().map(Into::into).collect(),
            )
        })
    }

    /// Has the client do what is due, and says whether its pilot should wait.
    pub(crate) fn play(&mut self, client: &mut Client, world: &World, now_ms: u64) -> bool {
        let stage = client.view().roster().stage;
        if *client.status() != Status::Playing {
            return false;
        } else if std::mem::replace(&mut self.stage, stage) != stage {
            self.busy_until_ms = if stage == Stage::Lobby { now_ms + LOBBY_MS } else { 0 };
        }
        if self.is_due(now_ms)
            && let Some(command) = self.command(client, world, now_ms)
        {
            client.command(command);
        }
        now_ms < self.busy_until_ms && stage != Stage::Running
    }

    fn command(&mut self, client: &mut Client, world: &World, now_ms: u64) -> Option<Command> {
        let (guess, hints) = (&mut self.guess, &*self.hints);
        if let Some(menu) = client.view().panel(PanelKind::Menu).filter(|_| guess.below(4) > 0) {
            let row = Some(guess.below(menu.rows.len()) as u8).filter(|_| guess.below(6) > 0);
            return Some(Command::Choose((*menu.name).into(), row));
        }
        if let Some(command) = guess.on_screen(client.view(), &hints.answer, world) {
            return Some(command);
        }
        if self.stage == Stage::Lobby
            && now_ms < self.busy_until_ms
            && client.view().player() == world.leader()
            && let Some((name, _, values)) = guess.any(&world.lobby().options)
        {
            return Some(Command::Set(Box::new((
                format!("option.{name}"),
                guess.any(values)?.clone(),
            ))));
        }
        if let Some(game) = world.code().filter(|_| guess.below(4) == 0)
            && let Some(command) = game.any_command(guess.0.below(u64::MAX))
        {
            return Some(command);
        }
        Some(match guess.below(16) {
            0..=3 => {
                let (name, data) = (guess.name(&hints.message), guess.data(&hints.message, world));
                Command::Message(Box::new((name, data)))
            }
            4 | 5 => {
                let channel = if guess.below(2) == 0 {
                    guess.below(2) as u8
                } else {
                    guess.byte(&hints.chat)
                };
                Command::Chat(Channel(channel), guess.line(&hints.chat, world).join(" ").into())
            }
            6 | 7 => {
                let line = guess.line(&hints.slash, world).join(" ");
                Command::Chat(Channel::NEAR, format!("/{}", line.trim_start_matches('/')).into())
            }
            8..=10 => Command::Action(guess.byte(&hints.action)),
            11 => Command::Interact,
            12 => Command::Attack,
            _ if now_ms < self.busy_until_ms => return None,
            13 => {
                client.walk(Direction::ALL[guess.below(4)], now_ms);
                return None;
            }
            _ => return self.errand(client, now_ms),
        })
    }

    /// Sends a unit to a landmark, to a unit in sight, or after it.
    fn errand(&mut self, client: &Client, now_ms: u64) -> Option<Command> {
        let (guess, view) = (&mut self.guess, client.view());
        let own = *guess.any(&view.own_units().filter(|it| !it.fixed).collect::<Vec<_>>())?;
        let seen = *guess.any(&view.units().collect::<Vec<_>>())?;
        let (order, goal) = match guess.below(8) {
            0 => guess.any(&self.hints.landmarks).map(|it| (Order::Move(*it), *it))?,
            1 => (Order::Move(seen.pos), seen.pos),
            2 => (Order::AttackMove(seen.pos), seen.pos),
            3 => (Order::Attack(seen.id), seen.pos),
            _ => return None,
        };
        let steps = ERRAND_STEPS.min(10 + 2 * u64::from(own.pos.distance(goal)));
        self.busy_until_ms = now_ms + steps * u64::from(view.settings().step_ms);
        Some(Command::order([own.id], order, false))
    }
}

#[derive(Debug)]
struct Guess(Random);

impl Guess {
    fn below(&mut self, end: usize) -> usize {
        self.0.below(end.max(1) as u64) as usize
    }

    fn any<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// More often one of the first, which the hook itself mentions.
    fn early<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        let most = 4 << (2 * self.below(6));
        self.any(&items[..items.len().min(most)])
    }

    fn name(&mut self, words: &Vocabulary) -> String {
        let known = self.early(&words.texts).filter(|_| self.below(16) > 0);
        known.map_or("hello", String::as_str).into()
    }

    /// One that the hook mentions, a small one, or the id of a player or of their unit.
    fn number(&mut self, words: &Vocabulary, world: &World) -> i64 {
        let player = world.present_players().nth(self.below(8));
        let found = match self.below(6) {
            0 | 1 => self.early(&words.numbers).copied(),
            2 => player.map(|it| it.id.0 as i64),
            3 => player.and_then(|it| world.first_unit(it.id)).map(|it| it.id.0 as i64),
            _ => None,
        };
        found.unwrap_or_else(|| self.below(12) as i64 - 1)
    }

    /// A key or a channel.
    fn byte(&mut self, words: &Vocabulary) -> u8 {
        let known = self.early(&words.numbers).filter(|_| self.below(2) == 0);
        known.and_then(|it| u8::try_from(*it).ok()).unwrap_or_else(|| 1 + self.below(9) as u8)
    }

    fn scalar(&mut self, words: &Vocabulary, world: &World) -> Value {
        match self.below(16) {
            0..=6 => Value::Int(self.number(words, world)),
            7..=11 => self.name(words).as_str().into(),
            12 | 13 => world
                .present_players()
                .nth(self.below(4))
                .map_or(Value::Nothing, |it| (*it.label()).into()),
            14 => Value::Bool(self.below(2) == 0),
            _ => Value::Nothing,
        }
    }

    fn data(&mut self, words: &Vocabulary, world: &World) -> Value {
        match self.below(8) {
            0..=2 => self.scalar(words, world),
            3 => Value::List((0..self.below(4)).map(|_| self.scalar(words, world)).collect()),
            _ => {
                let mut entry =
                    |_| Some((self.early(&words.keys)?.as_str().into(), self.scalar(words, world)));
                Value::Map(Arc::new((0..KEYS).filter_map(&mut entry).collect()))
            }
        }
    }

    /// Now and then it presses a button, answers a prompt, or clicks a marked tile, a unit or a tile by one.
    fn on_screen(&mut self, view: &View, words: &Vocabulary, world: &World) -> Option<Command> {
        let elements = Vec::from_iter(view.elements());
        if let Some((name, it)) = self.any(&elements).filter(|_| self.below(3) == 0) {
            if it.is("prompt") {
                let line = Some(self.line(words, world).join(" ")).filter(|_| self.below(6) > 0);
                return Some(Command::Answer(((*name).into(), line).into()));
            } else if let Some(Value::List(tile)) = self.any(it.list("tiles"))
                && let [Value::Int(x), Value::Int(y)] = **tile
            {
                return Some(Command::Click(Pos::new(x as u16, y as u16), None));
            }
            return it.command(name);
        }
        (world.has_hook("on_click") && self.below(4) == 0).then_some(())?;
        let unit = *self.any(&Vec::from_iter(view.units()))?;
        Some(match unit.pos.toward(Direction::ALL[self.below(4)]).filter(|_| self.below(2) == 0) {
            Some(beside) => Command::Click(beside, None),
            None => Command::Click(unit.pos, Some(unit.id)),
        })
    }

    /// A name, and up to three words after it.
    fn line(&mut self, words: &Vocabulary, world: &World) -> Vec<String> {
        let mut line = vec![self.name(words)];
        for _ in 0..self.below(4) {
            line.extend(match self.scalar(words, world) {
                Value::Int(number) => Some(number.to_string()),
                Value::Text(text) => Some(text.to_string()),
                _ => None,
            });
        }
        line
    }
}

/// The lines of a report on what was not reached.
pub(crate) fn describe_never_ran(names: &[String]) -> String {
    let lines: String = names.iter().map(|it| format!("  {}\n", printable(it))).collect();
    if names.is_empty() {
        "every hook and function ran\n".into()
    } else {
        format!("never ran\n{lines}")
    }
}
