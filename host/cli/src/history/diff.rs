//! `mordant diff`

use anyhow::{Result, bail, ensure};
use mordant_sim::{Difference, Input, Tick, printable};
use mordant_store::Recording;
use serde_json::{Value, json};

use super::open::open;
use crate::{args, output};

/// A value is cut here.
const SHOWN_CHARS: usize = 160;

pub(crate) fn run(args: &args::Diff) -> Result<()> {
    let (a, b) = (open(&args.a, args.room.as_deref())?, open(&args.b, args.room.as_deref())?);
    let (from, to) = (a.first_tick().max(b.first_tick()), a.last_tick().min(b.last_tick()));
    let range = |it: &Recording| {
        format!("{} has ticks {} to {}", it.path().display(), it.first_tick(), it.last_tick())
    };
    ensure!(from <= to, "they have no tick in common: {}, and {}", range(&a), range(&b));

    let mut parting = state_difference(&a, &b, from)?.map(|_| (from, None));
    let mut ticks = (from.0 + 1..=to.0).zip(a.ticks_after(from).zip(b.ticks_after(from)));
    while let (None, Some((tick, (ours, theirs)))) = (&parting, ticks.next()) {
        let (ours, theirs) = (ours?, theirs?);
        parting =
            (ours != theirs).then(|| (Tick(tick), input_difference(&ours.inputs, &theirs.inputs)));
    }
    let Some((tick, inputs)) = parting else {
        if args.room.is_none() && a.rooms().len().max(b.rooms().len()) > 1 {
            output::complain("only the first room is compared: give --room for another");
        }
        return output::print(match args.json {
            true => json!({"from": from, "to": to, "diverged_at": null}).to_string(),
            false => {
                format!("they agree on ticks {from} to {to}: {}, and {}", range(&a), range(&b))
            }
        });
    };
    let (state, what) =
        (state_difference(&a, &b, tick)?, if inputs.is_some() { "inputs" } else { "state" });
    if args.json {
        output::print(json!({
            "from": from, "to": to, "diverged_at": tick, "differs": what, "input": inputs, "difference": state,
        }))?;
    } else {
        inputs.iter().try_for_each(|line| output::print(format_args!("inputs: {line}")))?;
        output::print(match (state, &inputs) {
            (Some(difference), _) => format!("state: {difference}"),
            (None, Some(_)) => "state: still the same after that tick".into(),
            (None, None) => {
                "state: the same when run here, so one of them does not replay in this build".into()
            }
        })?;
    }
    bail!("they part at tick {tick}, in their {what}")
}

fn state_difference(a: &Recording, b: &Recording, tick: Tick) -> Result<Option<Difference>> {
    let [a, b] = [a, b].map(|it| it.replay(tick, tick, |_| {}).map(|it| it.world.snapshot()));
    Ok(a?.first_difference(&b?))
}

fn input_difference(ours: &[Input], theirs: &[Input]) -> Option<String> {
    let place = (0..ours.len().max(theirs.len())).find(|n| ours.get(*n) != theirs.get(*n))?;
    let [ours, theirs] = [ours, theirs].map(|it| json!(it.get(place)));
    let (mut ours, mut theirs, mut path) = (&ours, &theirs, Vec::new());
    while let (Value::Object(a), Value::Object(b)) = (ours, theirs)
        && a.keys().eq(b.keys())
        && let Some(key) = a.keys().find(|key| a[*key] != b[*key])
    {
        (ours, theirs) = (&a[key], &b[key]);
        path.push(key.as_str());
    }
    let (mut field, mut sides) = (path.join("."), [ours, theirs].map(Value::clone));
    if let (Some(a), Some(b)) = (ours.as_str(), theirs.as_str())
        && (a.contains('\n') || b.contains('\n'))
    {
        let line = a.lines().zip(b.lines()).take_while(|(a, b)| a == b).count();
        (field, sides) =
            (format!("{field}, line {}", line + 1), [a, b].map(|it| json!(it.lines().nth(line))));
    }
    let show = |side: Value| match side {
        Value::Null => "absent".into(),
        _ => side.to_string().chars().take(SHOWN_CHARS).collect::<String>(),
    };
    let ([ours, theirs], field) =
        (sides.map(show), if field.is_empty() { field } else { format!(", field {field}") });
    Some(printable(&format!("input {}{field}: {ours} against {theirs}", place + 1)))
}
