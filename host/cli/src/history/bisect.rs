//! `mordant replay --bisect`: a tick at which an expression turns true, and what did it.

use anyhow::{Result, bail};
use mordant_core::HostTick;
use mordant_sim::{EditKind, Event, Input, Tick, Value, World, printable};
use mordant_store::{Recording, utc_text};
use serde_json::json;

use super::line::{Line, stack_lines, stamp};
use super::playback::{Playback, WhatIf};
use super::span::{HostSpan, Span, narrow, tick_by};
use crate::output;

/// The world before the tick that is looked for, and that tick's inputs.
type Turn = (World, Vec<Input>);

pub(super) struct Search<'a> {
    pub(super) expression: &'a str,
    pub(super) what_if: Option<&'a WhatIf>,
    pub(super) as_json: bool,
}

impl Search<'_> {
    /// An expression that fails, as for a player who has yet to come, is false.
    fn holds(&self, world: &World) -> Result<bool> {
        match world.evaluate(self.expression)? {
            Ok(Value::Bool(truth)) => Ok(truth),
            Ok(Value::Nothing) | Err(_) => Ok(false),
            Ok(other) => bail!(
                "the expression gives {} at {}, and not true or false",
                printable(&json!(other).to_string()),
                stamp(world)
            ),
        }
    }

    pub(super) fn run(&self, mut recording: Recording, span: Span, has_rooms: bool) -> Result<()> {
        // The first tick of the span may be the one.
        let before = Tick(span.0.0.saturating_sub(1)).max(recording.first_tick());
        let last = recording.world_at(span.1)?;
        let found = match self.what_if {
            Some(_) if has_rooms => {
                let span = HostSpan::of(&recording, span)?;
                self.earliest(&mut recording, span, Self::scan)?
            }
            Some(_) => self.scan(&recording, span)?,
            None if has_rooms => self.search_rooms(&mut recording, (before, span.1))?,
            None => match self.bisect(&recording, (before, span.1))? {
                None => self.scan(&recording, span)?,
                found => found,
            },
        };
        if let Some(turn) = found {
            return self.explain(turn, has_rooms);
        } else if self.as_json {
            output::print(json!({"tick": null}))?;
        }
        let why = match last.evaluate(self.expression)? {
            _ if self.what_if.is_some() => String::new(),
            Ok(Value::Bool(true)) => ": it is true all along".into(),
            Ok(Value::Nothing) => ": at the last, it gives ()".into(),
            Err(error) => format!(": at the last, {error}"),
            _ => String::new(),
        };
        bail!("the expression does not turn true in ticks {} to {}{why}", span.0, span.1)
    }

    /// It starts from the newest snapshot at which the expression is true, if it is not at the end.
    fn bisect(&self, recording: &Recording, (from, to): Span) -> Result<Option<Turn>> {
        let holds = |tick| self.holds(&recording.world_at(Tick(tick))?);
        let snapshots = recording.snapshot_ticks();
        let between = snapshots.iter().rev().filter(|it| from < **it && **it < to);
        let (starts_false, mut high) = (!holds(from.0)?, None);
        for &Tick(tick) in [&to].into_iter().chain(between).chain([&from]) {
            let span = match (holds(tick)?, high) {
                (true, _) if starts_false => (from.0, tick),
                (false, Some(high)) => (tick, high),
                (is_true, _) => {
                    high = is_true.then_some(tick);
                    continue;
                }
            };
            let tick = Tick(narrow(span, snapshots, holds)?);
            return self.scan(recording, (tick, tick));
        }
        Ok(None)
    }

    /// Tries every tick.
    fn scan(&self, recording: &Recording, span: Span) -> Result<Option<Turn>> {
        let mut playback = Playback::of(recording, span, self.what_if)?;
        let mut held = self.holds(&playback.world)?;
        loop {
            let before = (!held).then(|| playback.world.clone());
            let Some(inputs) = playback.step()? else { return Ok(None) };
            held = self.holds(&playback.world)?;
            if let Some(before) = before.filter(|_| held) {
                return Ok(Some((before, inputs)));
            }
        }
    }

    /// The rooms in which it holds after one of the host's ticks, each with its own tick.
    fn rooms_at(&self, recording: &Recording, at: u64) -> Result<Vec<(u64, Tick)>> {
        let first = recording.world_at(tick_by(recording, HostTick(at))?)?;
        let (others, mut found) = (recording.recover_at(HostTick(at))?.rooms, Vec::new());
        for (id, world) in others.iter().map(|it| (it.id.0, &it.world)).chain([(0, &first)]) {
            found.extend(self.holds(world)?.then_some((id, world.current_tick())));
        }
        Ok(found)
    }

    /// Players take their data from room to room, so it first looks for when it turns true in any.
    fn search_rooms(&self, recording: &mut Recording, span: Span) -> Result<Option<Turn>> {
        let span @ HostSpan(since, until) = HostSpan::of(recording, span)?;
        let holds = |at| Ok(!self.rooms_at(recording, at)?.is_empty());
        if !holds(since.0)? && holds(until.0)? {
            let mut at = narrow((since.0, until.0), &[], holds)?;
            // For one tick of a transfer, a player is in no room.
            while at > since.0 + 2 && holds(at - 2)? {
                at = narrow((since.0, at - 2), &[], holds)?;
            }
            let (room, tick) = self.rooms_at(recording, at)?[0];
            recording.enter(room)?;
            if let Some(turn) = self.scan(recording, (tick, tick))? {
                return Ok(Some(turn));
            }
        }
        match self.earliest(recording, span, Self::bisect)? {
            None => self.earliest(recording, span, Self::scan),
            found => Ok(found),
        }
    }

    /// Searches each room by itself, up to the earliest turn so far.
    fn earliest(
        &self,
        recording: &mut Recording,
        mut span: HostSpan,
        search: fn(&Self, &Recording, Span) -> Result<Option<Turn>>,
    ) -> Result<Option<Turn>> {
        let mut found = None;
        for room in recording.rooms() {
            recording.enter(room.id)?;
            if let Some(turn) = search(self, recording, span.within(recording)?)? {
                span.1 = recording.host_tick_of(Tick(turn.0.current_tick().0 + 1))?;
                found = Some(turn);
            }
        }
        Ok(found)
    }

    fn explain(&self, (before, inputs): Turn, names_room: bool) -> Result<()> {
        let world = before.watch(self.expression, &inputs);
        let traces = Vec::from_iter(world.events().iter().filter_map(|event| match event {
            Event::Traced(trace) => Some(&**trace),
            _ => None,
        }));
        let Some(place) = traces.iter().rposition(|it| it.edit.kind == EditKind::Watch) else {
            bail!("it turns true at {}, by nothing that happens within that tick", stamp(&world));
        };
        let turn = traces[place];
        let by_that_call = traces[..place].iter().rev().take_while(|it| {
            (&it.cause, &it.stack, it.input) == (&turn.cause, &turn.stack, turn.input)
        });
        let mut changes =
            Vec::from_iter(by_that_call.map(|it| Line::of_trace(it).add_to(json!({}))));
        changes.reverse();
        let input = turn.input.map(|it| Line::of_input(&inputs[it], it).add_to(json!({})));
        let failure = before.evaluate(self.expression)?.err().map(|it| it.to_string());
        let (room, cause) = (world.room().map(|it| &it.name), Line::of_trace(turn).fields);
        if self.as_json {
            let mut found = json!({
                "tick": world.current_tick(), "utc": world.unix_time().map(utc_text), "room": room,
                "input": input, "changes": changes, "failed_before": failure,
            });
            for key in ["cause", "function", "file", "line", "hook", "stack"] {
                found[key] = cause[key].clone();
            }
            return output::print(found);
        }
        let text = |line: &serde_json::Value| line["text"].as_str().unwrap_or_default().to_owned();
        let room = room.filter(|_| names_room).map(|it| format!(" of {it}")).unwrap_or_default();
        let rows = [("input", input.as_ref().map_or("none set it off".into(), text))]
            .into_iter()
            .chain(changes.iter().map(|it| ("change", text(it))))
            .chain([("cause", printable(&turn.cause) + &*stack_lines(&cause))])
            .chain(
                failure
                    .filter(|_| changes.is_empty())
                    .map(|it| ("before", format!("it failed: {it}"))),
            );
        let rows = String::from_iter(rows.map(|(label, text)| format!("\n  {label:<8}{text}")));
        output::print(format_args!("it turns true at {}{room}{rows}", stamp(&world)))
    }
}
