//! What a script tells and shows players.

use std::sync::Arc;

use rhai::{Array, Dynamic, Module};

use super::data::make_room;
use super::{Outcome, key, player, tile};
use crate::limits::{CHAT_CHARS, PANEL_BYTES, PANEL_ROWS};
use crate::rules::Rules;
use crate::script::convert::to_value;
use crate::script::meter;
use crate::{Audience, Event, Message, Panel, PanelKind, PlayerId, Rect, ViewRange};

/// A notice, or one text of a panel, is cut here: it can quote a whole chat line.
const TEXT_CHARS: usize = 2 * CHAT_CHARS;

pub(super) fn register(module: &mut Module) {
    functions! { module, rules;
        "notify"(id: i64, text: Dynamic) costs 10 => notify(rules, one(rules, id)?, &text);
        "notify_near"(x: i64, y: i64, text: Dynamic) costs 20 => notify(rules, near(rules, x, y)?, &text);
        "notify_all"(text: Dynamic) costs 10 => notify(rules, Audience::All, &text);

        "send_message"(id: i64, name: &str, data: Dynamic) costs 10 => send(rules, one(rules, id)?, name, &data);
        "send_message_near"(x: i64, y: i64, name: &str, data: Dynamic) costs 20 => {
            send(rules, near(rules, x, y)?, name, &data)
        };
        "send_message_all"(name: &str, data: Dynamic) costs 10 => send(rules, Audience::All, name, &data);

        "show_scores"(title: &str, rows: Array) costs 15 => show(rules, None, PanelKind::Scores, "", title, &rows);
        "show_status"(id: i64, rows: Array) costs 15 => {
            show(rules, Some(player(rules, id)?.id), PanelKind::Status, "", "", &rows)
        };
        "show_menu"(id: i64, name: &str, title: &str, rows: Array) costs 15 => {
            show(rules, Some(player(rules, id)?.id), PanelKind::Menu, name, title, &rows)
        };
        "close_menu"(id: i64) costs 6 => show(rules, Some(player(rules, id)?.id), PanelKind::Menu, "", "", &[]);
    }
}

fn one(rules: &Rules, id: i64) -> Outcome<Audience> {
    player(rules, id).map(|player| Audience::Player(player.id))
}

fn near(rules: &Rules, x: i64, y: i64) -> Outcome<Audience> {
    tile(rules, x, y).map(|pos| Audience::Near(Rect::square(pos, 1)))
}

fn words(value: &Dynamic) -> Outcome<Arc<str>> {
    if !(value.is_string() || value.is_int() || value.is_bool() || value.is_char()) {
        return Err("what is shown to a player is a text or a number".into());
    }
    let text: String = value.to_string().chars().take(TEXT_CHARS).collect();
    meter::pay(3 + text.len() / 16).map(|()| text.into())
}

/// The host copies a message for each who may get it, so that is what it costs.
fn pay_for_copies(readers: usize, bytes: usize) -> Outcome<()> {
    meter::pay((readers as u64 * (128 + bytes as u64) / 512).min(u32::MAX.into()) as usize)
}

fn tell(rules: &mut Rules, audience: Audience, message: Message, bytes: usize) -> Outcome<()> {
    let players = rules.store.present_count();
    let most = match (audience, rules.store.settings().view_range) {
        (Audience::Player(_), _) => 1,
        (Audience::Near(_), ViewRange::Tiles(range)) => {
            players.min((2 * usize::from(range) + 1).pow(2))
        }
        _ => players,
    };
    pay_for_copies(most, bytes)?;
    rules.events.push(Event::Told(audience, message.into()));
    Ok(())
}

fn notify(rules: &mut Rules, audience: Audience, text: &Dynamic) -> Outcome<()> {
    let text = words(text)?;
    tell(rules, audience, Message::Notice(text.clone()), text.len())
}

fn send(rules: &mut Rules, audience: Audience, name: &str, data: &Dynamic) -> Outcome<()> {
    let (name, value) = (key(name)?, to_value(data)?);
    let bytes = name.len() + value.size();
    tell(rules, audience, Message::Data { name: name.into(), value }, bytes)
}

/// A panel with no rows is taken away.
fn show(
    rules: &mut Rules,
    screen: Option<PlayerId>,
    kind: PanelKind,
    name: &str,
    title: &str,
    rows: &[Dynamic],
) -> Outcome<()> {
    if rows.len() > PANEL_ROWS {
        return Err(format!("a panel has at most {PANEL_ROWS} rows"));
    }
    let row = |row: &Dynamic| match row.read_lock::<Array>().as_deref().map(Vec::as_slice) {
        Some([label, value]) => Ok((words(label)?, words(value)?)),
        Some(_) => Err("a row is a text, or [label, value]".to_owned()),
        None => Ok((words(row)?, "".into())),
    };
    let rows = rows.iter().map(row).collect::<Outcome<Vec<_>>>()?;
    meter::pay(6 * rows.len())?;
    let bytes: usize = rows.iter().map(|(label, value)| label.len() + value.len()).sum();
    let (name, title) = (key(name)?.into(), words(&title.into())?);
    let panel = (!rows.is_empty()).then(|| Panel::new(name, title, rows).into_value());
    if let Some(panel) = &panel {
        let (holder, key) = kind.address(screen);
        if bytes > PANEL_BYTES {
            return Err(format!("a panel has at most {} KiB of text", PANEL_BYTES >> 10));
        }
        let old = rules.store.value(holder, key);
        if old != Some(panel) {
            pay_for_copies(screen.map_or(rules.store.present_count(), |_| 1), bytes)?;
        }
        make_room(rules, key, old, panel)?;
    }
    rules.show(screen, kind, panel);
    Ok(())
}
