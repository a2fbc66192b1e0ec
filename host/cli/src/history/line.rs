//! Inputs and changes, each as a sentence and as the fields of its JSON.

use mordant_sim::{
    Action, Command, Content, Input, Letter, Order, PlayerId, Trace, World, printable,
};
use mordant_store::utc_text;
use serde_json::{Value, json};

/// `docs/debugging.md` describes the fields of each kind.
pub(super) struct Line {
    pub(super) text: String,
    pub(super) fields: Value,
}

/// A world's tick, with its time if it has one.
pub(super) fn stamp(world: &World) -> String {
    let time = world.unix_time().map(|utc_s| format!(" ({} UTC)", utc_text(utc_s)));
    format!("tick {}{}", world.current_tick(), time.unwrap_or_default())
}

/// The stack of a line's JSON, to print under it.
pub(super) fn stack_lines(entry: &Value) -> String {
    let frames = entry["stack"].as_array().into_iter().flatten();
    frames.filter_map(|it| it["text"].as_str()).map(|it| format!("\n{:12}in {it}", "")).collect()
}

/// An object with the `file` and the `line` of a place like `main.rhai:12`.
fn with_place(mut object: Value, place: Option<&str>) -> Value {
    let place = place.and_then(|it| it.rsplit_once(':'));
    object["file"] = json!(place.map(|it| it.0));
    object["line"] = json!(place.and_then(|it| it.1.parse::<u32>().ok()));
    object
}

impl Line {
    pub(super) fn new(kind: &str, text: impl Into<String>, mut fields: Value) -> Self {
        fields["kind"] = kind.into();
        Self { text: text.into(), fields }
    }

    pub(super) fn add_to(self, mut entry: Value) -> Value {
        entry["text"] = printable(&self.text).into();
        self.fields.as_object().into_iter().flatten().for_each(|(key, it)| entry[key] = it.clone());
        entry
    }

    pub(super) fn of_trace(trace: &Trace) -> Self {
        let whose = match (trace.unit, trace.player) {
            (Some(unit), _) => format!("unit {unit}"),
            (_, Some(player)) => format!("player {player}"),
            _ => "the world".into(),
        };
        let stack = trace.stack.iter().map(|it| {
            let frame = json!({"text": it.to_string(), "function": it.function, "args": it.args});
            with_place(frame, it.called_at.as_deref())
        });
        let (edit, call) = (&trace.edit, trace.cause.split_once("() at "));
        let fields = json!({
            "kind": edit.kind, "unit": trace.unit, "player": trace.player,
            "key": edit.path.first(), "path": edit.path.get(1..), "old": edit.old, "new": edit.new,
            "cause": trace.cause, "function": call.map(|it| it.0),
            "hook": trace.stack.iter().find(|it| it.args.is_some()).map(|it| &it.function),
            "stack": Vec::from_iter(stack), "input": trace.input,
        });
        Self { text: format!("{whose}: {trace}"), fields: with_place(fields, call.map(|it| it.1)) }
    }

    /// Its `player` is the one whom it is from, or about. `place` is its own in the tick's list.
    pub(super) fn of_input(input: &Input, place: usize) -> Self {
        let about = |kind, player: &PlayerId, text: &str| {
            Self::new(kind, format!("player {player} {text}"), json!({"player": player}))
        };
        let mut line = match input {
            Input::Command { player, command, .. } => Self::new(
                "command",
                describe(*player, command),
                json!({"player": player, "command": command}),
            ),
            Input::Join(join) => about("join", &join.player, "asks to join"),
            Input::Return(player) => about("return", player, "asks to come back"),
            Input::Leave(player) => about("leave", player, "says goodbye"),
            Input::Lost(player) | Input::SendAway(player) => {
                about("lost", player, "loses their connection")
            }
            Input::Recall(player) => about("recall", player, "is taken out by the host"),
            Input::Forget(player) => operator(Some(*player), ["forget"]),
            Input::Kick(player, why) => operator(Some(*player), ["kick", why]),
            Input::Operator(line) => {
                operator(None, ["do"].into_iter().chain(line.split_whitespace()))
            }
            Input::Do(words) => {
                operator(None, ["do"].into_iter().chain(words.iter().map(|it| &**it)))
            }
            Input::Set { key, value } => operator(None, ["set", key, value]),
            Input::Reload(_) => operator(None, ["reload"]),
            Input::StartMatch => operator(None, ["match", "start"]),
            Input::EndMatch => operator(None, ["match", "end"]),
            Input::Receive(letter) => Self::of_letter(letter),
            Input::Restart => Self::new("restart", "the host starts again", json!({})),
            other => {
                let json = json!(other);
                let name = json.as_object().and_then(|it| it.keys().next()).map(String::as_str);
                let name = name.or(json.as_str()).unwrap_or_default();
                Self::new("host", format!("the host's input `{name}`"), json!({"name": name}))
            }
        };
        line.fields["input"] = place.into();
        line
    }

    fn of_letter(Letter { from, content, .. }: &Letter) -> Self {
        match content {
            Content::Player(it) => {
                let text = match &it.failure {
                    Some(why) => format!("is sent back from {from}: {why}"),
                    None if from.is_empty() => "comes in, from no room".into(),
                    None => format!("comes from {from}"),
                };
                Self::new("arrival", text, json!({"player": it.traveller.player(), "from": from}))
            }
            Content::Call(call) => match &call.action {
                Action::Command(words) => {
                    operator(call.player, ["do"].into_iter().chain(words.iter().map(|it| &**it)))
                }
                Action::Rename(name) => operator(call.player, ["rename", name]),
                Action::Mute(0) => operator(call.player, ["unmute"]),
                Action::Mute(_) => operator(call.player, ["mute"]),
                Action::Erase => operator(call.player, ["erase"]),
            },
            Content::Message { name, data } | Content::Undelivered { name, data, .. } => Self::new(
                "message",
                format!("the message {name:?} comes from {from}"),
                json!({"from": from, "name": name, "data": data}),
            ),
            _ => Self::new("message", format!("a letter comes from {from}"), json!({"from": from})),
        }
    }
}

/// A command from the console or the API.
fn operator<'a>(player: Option<PlayerId>, words: impl IntoIterator<Item = &'a str>) -> Line {
    let words = Vec::from_iter(words);
    let about = player.map(|id| format!(", about player {id}")).unwrap_or_default();
    let line = shlex::try_join(words.iter().copied()).unwrap_or_else(|_| words.join(" "));
    let text = format!("the operator{about}: {line}");
    Line::new("operator", text, json!({"player": player, "words": words}))
}

fn describe(player: PlayerId, command: &Command) -> String {
    if let Command::Order(orders) = command {
        let order = match orders.order {
            Order::Move(to) => format!("move to ({}, {})", to.x, to.y),
            Order::AttackMove(to) => format!("attack-move to ({}, {})", to.x, to.y),
            Order::Attack(unit) => format!("attack unit {unit}"),
            _ => "stop".into(),
        };
        let queued = if orders.queued { ", queued" } else { "" };
        return format!(
            "player {player} orders {} units to {order}{queued}",
            orders.units.ids().len()
        );
    }
    let words = match json!(command) {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, it)| {
                format!("{name} {}", it.as_str().map_or(it.to_string(), str::to_owned))
            })
            .collect(),
        name => name.as_str().unwrap_or_default().to_owned(),
    };
    format!("player {player}'s command: {words}")
}
