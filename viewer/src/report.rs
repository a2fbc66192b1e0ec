//! What one frame says beside the world: how things stand, and what is selected.

use std::collections::BTreeSet;

use mordant_client::{Ending, Roster, Status, View};
use mordant_sim::{
    Fields, Panel, PanelKind, PlayerId, Settings, Tick, UnitId, Value, World, printable,
};
use mordant_store::utc_text;

use crate::art::{colour_of, player_colour};
use crate::source::{Line, Replay};

pub(crate) type Rows = Vec<(String, String)>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Mood {
    #[default]
    Good,
    Waiting,
    Over,
}

pub(crate) struct Timeline {
    pub(crate) span: (Tick, Tick),
    pub(crate) tick: Tick,
    pub(crate) reloads: Vec<Tick>,
    pub(crate) is_paused: bool,
    pub(crate) speed: f32,
}

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) mood: Mood,
    /// A few words, always shown.
    pub(crate) state: String,
    /// Why play cannot go on, shown over everything.
    pub(crate) trouble: Option<String>,
    /// For the key that shows them.
    pub(crate) figures: Rows,
    pub(crate) timeline: Option<Timeline>,
    pub(crate) player: Option<PlayerId>,
    /// Its code or name, if the host has many.
    pub(crate) room: Option<String>,
    pub(crate) roster: Roster,
    pub(crate) settings: Settings,
    pub(crate) panels: Vec<(PanelKind, Panel)>,
    /// The selected unit, if there is one and all is known of it.
    pub(crate) inspected: Option<(String, Rows)>,
}

pub(crate) fn name_in(roster: &Roster, id: PlayerId) -> String {
    let name = roster.member(id).map(|it| it.name.to_string()).filter(|name| !name.is_empty());
    name.unwrap_or_else(|| format!("Player {id}"))
}

fn row(label: &str, value: impl ToString) -> (String, String) {
    (label.to_owned(), value.to_string())
}

fn sentence(text: impl ToString) -> Option<String> {
    let text = text.to_string();
    let mut letters = text.chars();
    Some(letters.next()?.to_uppercase().chain(letters).collect())
}

/// The colour of the player whom a row of scores names, as far as this view tells.
fn colour_named(view: &View, label: &str) -> Option<u32> {
    let numbered = label.strip_prefix("Player ").and_then(|it| it.parse().ok()).map(PlayerId);
    let player =
        view.roster().members.iter().find(|it| *it.name == *label).map(|it| it.id).or(numbered);
    let mut units = view.units().filter(|it| it.owner.is_some());
    let unit = units.find(|it| it.owner == player || it.name.as_deref() == Some(label));
    unit.map(colour_of).or(player.map(player_colour))
}

fn panels_of(view: &View, panel: impl Fn(PanelKind) -> Option<Panel>) -> Vec<(PanelKind, Panel)> {
    let mut all = Vec::from_iter(PanelKind::ALL.iter().filter_map(|it| Some((*it, panel(*it)?))));
    if let Some((PanelKind::Scores, scores)) = all.first_mut() {
        let style = |(row, (label, _)): (usize, &(std::sync::Arc<str>, _))| -> Fields {
            let colour = scores.style(row).number("colour").or_else(|| colour_named(view, label));
            scores.style(row).with("colour", colour.map_or(Value::Nothing, Value::from))
        };
        let styles = scores.rows.iter().enumerate().map(style).collect();
        scores.extras = scores.extras.clone().with("rows", styles);
    }
    all
}

impl Report {
    fn of(view: &View, world: Option<&World>, selection: &BTreeSet<UnitId>) -> Self {
        let selected = selection.first().filter(|_| selection.len() == 1);
        Self {
            figures: vec![row("Tick", view.tick()), row("Units known", view.units().len())],
            player: view.player(),
            room: view.room().filter(|it| !it.is_empty()).map(|it| printable(it).to_string()),
            roster: view.roster().clone(),
            settings: view.settings().clone(),
            panels: panels_of(view, |kind| view.panel(kind).cloned()),
            inspected: world.zip(selected).and_then(|(world, id)| inspect(world, *id)),
            ..Self::default()
        }
    }

    pub(crate) fn of_line(line: &Line, server: &str, selection: &BTreeSet<UnitId>) -> Self {
        let (client, view, traffic) = (&line.client, line.client.view(), line.client.traffic());
        let mut report = Self::of(view, client.world(), selection);
        let awaited = view.waiting_for().map(|id| name_in(view.roster(), id));
        let (mood, state, trouble) = match (client.status(), &line.dial_error) {
            (_, why) if client.is_reconnecting() && !client.redirect().is_empty() => {
                let why = why.as_ref().map(|why| format!("the room's host is away: {why}"));
                (Mood::Waiting, "Connecting", why.map_or(Some(server.to_owned()), sentence))
            }
            _ if client.is_reconnecting() => (
                Mood::Waiting,
                "Reconnecting",
                sentence("the server is gone for now, and your place is kept"),
            ),
            (Status::Ended(why @ Ending::Refused(..)), _) => (Mood::Over, "Refused", sentence(why)),
            (Status::Ended(why @ Ending::Kicked(_)), _) => (Mood::Over, "Kicked", sentence(why)),
            (Status::Ended(why), _) => (Mood::Over, "Server gone", sentence(why)),
            (Status::Joining, Some(why)) => (
                Mood::Waiting,
                "Connecting",
                sentence(format_args!("cannot connect to {server} yet: {why}")),
            ),
            (Status::Joining, None) => (Mood::Waiting, "Connecting", Some(server.to_owned())),
            _ if awaited.is_some() => {
                (Mood::Waiting, "Paused", awaited.map(|it| format!("Waiting for {it}")))
            }
            _ if client.is_waiting_for_host() => {
                (Mood::Waiting, "Waiting", sentence("the server is not answering"))
            }
            _ if line.is_replica && client.world().is_none() => match traffic.desyncs {
                0 => (Mood::Waiting, "Loading", sentence("the world is on its way")),
                _ => (Mood::Waiting, "Out of step", sentence("a fresh world is on its way")),
            },
            _ if line.is_replica => (Mood::Good, "Replica in step", None),
            _ => (Mood::Good, "Connected", None),
        };
        (report.mood, report.state, report.trouble) = (mood, state.to_owned(), trouble);
        if let Some(desync) = line.desync.as_ref().filter(|_| mood == Mood::Good) {
            report.state = format!("{state}; was {desync}");
        }
        report.figures.extend([
            row("Ping", line.client.round_trip_ms().map_or("-".into(), |ms| format!("{ms} ms"))),
            row("Bytes in", traffic.bytes_in),
            row("Bytes out", traffic.bytes_out),
            row("Corrections", traffic.corrections),
        ]);
        report.figures.extend(line.is_replica.then(|| row("Times out of step", traffic.desyncs)));
        report
    }

    pub(crate) fn of_replay(replay: &Replay, selection: &BTreeSet<UnitId>) -> Self {
        let (tick, time) = (replay.world.current_tick(), replay.world.unix_time().map(utc_text));
        let (is_there, time) =
            (tick == replay.target, time.map(|it| format!("  {it} UTC")).unwrap_or_default());
        let (mood, state) = match (&replay.trouble, is_there || !replay.is_paused) {
            (Some(_), _) => (Mood::Over, "Stopped".into()),
            (None, false) => (Mood::Waiting, format!("Going to tick {}", replay.target)),
            (None, true) => (Mood::Good, format!("Tick {tick} of {}{time}", replay.span().1)),
        };
        let Replay { is_paused, target, ref reloads, .. } = *replay;
        let timeline = Timeline {
            span: replay.span(),
            tick: target,
            reloads: reloads.clone(),
            is_paused,
            speed: replay.speed(),
        };
        let report = Self::of(
            &replay.view,
            Some(&replay.world).filter(|_| replay.view.tick() == tick),
            selection,
        );
        Self {
            mood,
            state,
            trouble: replay.trouble.clone().and_then(sentence),
            timeline: Some(timeline),
            panels: panels_of(&replay.view, |kind| {
                replay.world.panel(replay.owner_of(selection), kind)
            }),
            ..report
        }
    }
}

fn inspect(world: &World, id: UnitId) -> Option<(String, Rows)> {
    let unit = world.unit(id)?;
    let owner = unit.owner.and_then(|owner| world.player(owner));
    let step_ms = if unit.step_ms == 0 { world.settings().step_ms } else { unit.step_ms };
    let mut rows = vec![
        row("Owner", owner.map_or("the game".into(), |it| format!("{} (#{})", it.label(), it.id))),
        row("At", format_args!("{}, {} facing {:?}", unit.x, unit.y, unit.facing)),
        row("Kind, size", format_args!("{}, {}", unit.kind, unit.size)),
        row("Hit points", format_args!("{} of {}", unit.hp, unit.max_hp)),
        row("Step", format_args!("{step_ms} ms")),
    ];
    rows.extend(world.orders(id).iter().map(|order| row("Order", serde_json::json!(order))));
    rows.extend(
        world.unit_data(id).map(|(key, it)| row(&format!("unit.{key}"), serde_json::json!(it))),
    );
    let kept = unit.owner.into_iter().flat_map(|owner| world.player_data(owner));
    rows.extend(kept.map(|(key, it)| row(&format!("player.{key}"), serde_json::json!(it))));
    Some((format!("Unit {id}"), rows))
}
