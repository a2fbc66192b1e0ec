//! What a script tells and shows players.

use std::sync::Arc;

use rhai::{Array, Dynamic, Map};

use super::table::{functions, id};
use crate::model::PanelKind::{self, Menu, Scores, Status};
use crate::model::limits::TEXT_CHARS;
use crate::model::{Audience, Fields, MENU, ROW, Rect, Value};
use crate::rules::{Ctx, Fallible, budget};
use crate::script::convert::to_value;

functions! { cx;
    /// Shows a player a notice.
    notify(player: i64, text: Dynamic) costs 10 since 1 => cx.notify(one(cx, player)?, words(&text)?);
    /// Shows a notice to all who can see a tile.
    notify_near(x: i64, y: i64, text: Dynamic) costs 20 since 1 => cx.notify(near(cx, x, y)?, words(&text)?);
    /// Shows everyone a notice.
    notify_all(text: Dynamic) costs 10 since 1 => cx.notify(Audience::All, words(&text)?);

    /// Shows some players a line of chat as said by one, for a guild or a whisper. Of what is said on a
    /// channel from 2 up, only `on_chat` hears, and it can pass that on with this.
    send_chat(player: i64, readers: Array, channel: i64, text: &str) costs 10 since 2 => {
        let readers = readers.iter().map(|it| it.as_int().map(id).or(Err("a reader is a player".into())));
        cx.send_chat(id(player), readers, channel, text)
    };

    /// Sends data to a player's client, if it is one of your own.
    send_message(player: i64, name: &str, data: Dynamic) costs 10 since 1 =>
        cx.send_message(one(cx, player)?, name, || to_value(&data));
    /// Sends data to all who can see a tile.
    send_message_near(x: i64, y: i64, name: &str, data: Dynamic) costs 20 since 1 =>
        cx.send_message(near(cx, x, y)?, name, || to_value(&data));
    /// Sends data to everyone.
    send_message_all(name: &str, data: Dynamic) costs 10 since 1 =>
        cx.send_message(Audience::All, name, || to_value(&data));

    /// Shows everyone a score table, those who join later too.
    show_scores(title: &str, rows: Array) costs 15 since 1 => panel(cx, None, Scores, ("", title), &rows, None);
    /// Shows a player their own figures.
    show_status(player: i64, rows: Array) costs 15 since 1 => panel(cx, Some(player), Status, ("", ""), &rows, None);
    /// Opens a menu, in place of any other of theirs.
    show_menu(player: i64, name: &str, title: &str, rows: Array) costs 15 since 1 =>
        panel(cx, Some(player), Menu, (name, title), &rows, None);
    /// The same, with any of `text`, `icon` and `stays`: see `menu`.
    show_menu(player: i64, name: &str, title: &str, rows: Array, extras: Map) costs 20 since 2 =>
        panel(cx, Some(player), Menu, (name, title), &rows, Some(extras));
    /// Closes their menu.
    close_menu(player: i64) costs 6 since 1 => panel(cx, Some(player), Menu, ("", ""), &[], None);

    /// Puts an element on a player's screen, in place of any with its name. It stays until `hide`. Its
    /// `type` is `button`, `banner`, `countdown`, `highlight`, `label`, `prompt`, `camera` or `order`.
    show(player: i64, name: &str, element: Map) costs 25 since 2 =>
        cx.show_element(Some(id(player)), name, &fields(element)?);
    /// The same for everyone, those who join later too. A player's own of that name comes first.
    show_all(name: &str, element: Map) costs 25 since 2 => cx.show_element(None, name, &fields(element)?);
    /// Takes away an element that `show` put there, if there is one.
    hide(player: i64, name: &str) costs 8 since 2 => cx.hide_element(Some(id(player)), name);
    /// Takes away one that `show_all` put there.
    hide_all(name: &str) costs 8 since 2 => cx.hide_element(None, name);
    /// Has something happen once on a player's screen, such as speech, an effect or a sound.
    cue(player: i64, cue: Map) costs 20 since 2 => cx.cue(Some(id(player)), &fields(cue)?);
    /// The same for all who see its place, or for everyone if it has none.
    cue_all(cue: Map) costs 25 since 2 => cx.cue(None, &fields(cue)?);
    /// The words over a unit, or `""`.
    unit_label(unit: i64) costs 2 since 2 =>
        cx.unit(id(unit)).map(|it| cx.store.traits(it.id).map_or("", |it| &it.label).to_owned());
    /// Puts up to 64 characters over a unit, for all who see it. `""` takes them away.
    set_unit_label(unit: i64, text: Dynamic) costs 12 since 2 => cx.set_unit_label(id(unit), &words(&text)?);
}

fn one(cx: &Ctx, player: i64) -> Fallible<Audience> {
    cx.player(id(player)).map(|player| Audience::Player(player.id))
}

fn near(cx: &Ctx, x: i64, y: i64) -> Fallible<Audience> {
    cx.pos(x, y).map(|pos| Audience::Near(Rect::square(pos, 1)))
}

fn words(value: &Dynamic) -> Fallible<Arc<str>> {
    if !(value.is_string() || value.is_int() || value.is_bool() || value.is_char()) {
        return Err("what is shown to a player is a text or a number".into());
    }
    let text: String = value.to_string().chars().take(TEXT_CHARS).collect();
    budget::pay(3 + text.len() / 16).map(|()| text.into())
}

fn fields(map: Map) -> Fallible<Fields> {
    to_value(&map.into()).map(Fields::from)
}

fn panel(
    cx: &mut Ctx,
    player: Option<i64>,
    kind: PanelKind,
    (name, title): (&str, &str),
    rows: &[Dynamic],
    extras: Option<Map>,
) -> Fallible<()> {
    let styles_rows = cx.store.rules().styles_rows;
    let row = |row: &Dynamic| match row.read_lock::<Array>().as_deref().map(Vec::as_slice) {
        Some([label, value]) => Ok(((words(label)?, words(value)?), Fields::default())),
        Some(_) => Err("a row is a text, or [label, value]".to_owned()),
        None if styles_rows && row.is_map() => {
            let all = ROW.admit(&to_value(row)?.into())?;
            let [label, value] =
                ["label", "value"].map(|it| all.text(it).unwrap_or_default().into());
            Ok(((label, value), all.with("label", Value::Nothing).with("value", Value::Nothing)))
        }
        None => Ok(((words(row)?, "".into()), Fields::default())),
    };
    let extras = extras.map_or(Ok(Fields::default()), |it| MENU.admit(&fields(it)?))?;
    let title = || words(&title.into());
    cx.show_panel((player.map(id), kind), name, title, rows.iter().map(row), extras)
}
