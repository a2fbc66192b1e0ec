//! What a script tells and shows players.

use std::sync::Arc;

use rhai::{Array, Dynamic};

use super::table::{functions, id};
use crate::model::PanelKind::{self, Menu, Scores, Status};
use crate::model::limits::CHAT_CHARS;
use crate::model::{Audience, Rect};
use crate::rules::{Ctx, Fallible, budget};
use crate::script::convert::to_value;

/// A notice, or one text of a panel, is cut here: it can quote a whole chat line.
const TEXT_CHARS: usize = 2 * CHAT_CHARS;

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
    show_scores(title: &str, rows: Array) costs 15 since 1 => show(cx, None, Scores, "", title, &rows);
    /// Shows a player their own figures.
    show_status(player: i64, rows: Array) costs 15 since 1 => show(cx, Some(player), Status, "", "", &rows);
    /// Opens a menu, in place of any other of theirs.
    show_menu(player: i64, name: &str, title: &str, rows: Array) costs 15 since 1 =>
        show(cx, Some(player), Menu, name, title, &rows);
    /// Closes their menu.
    close_menu(player: i64) costs 6 since 1 => show(cx, Some(player), Menu, "", "", &[]);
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

fn show(
    cx: &mut Ctx,
    player: Option<i64>,
    kind: PanelKind,
    name: &str,
    title: &str,
    rows: &[Dynamic],
) -> Fallible<()> {
    let row = |row: &Dynamic| match row.read_lock::<Array>().as_deref().map(Vec::as_slice) {
        Some([label, value]) => Ok((words(label)?, words(value)?)),
        Some(_) => Err("a row is a text, or [label, value]".to_owned()),
        None => Ok((words(row)?, "".into())),
    };
    cx.show_panel((player.map(id), kind), name, || words(&title.into()), rows.iter().map(row))
}
