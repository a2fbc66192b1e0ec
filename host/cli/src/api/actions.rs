//! The requests that change something. Each is answered once that is on the disk.

use hyper::StatusCode;
use hyper::header::HeaderValue;
use mordant_core::{Measure, Request, Target, Who};
use mordant_runtime::without_bom;
use mordant_sim::PlayerId;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::queries::who;
use crate::admin::command::{Command, LINE_BYTES};
use crate::admin::handle::Admin;
use crate::http::{Failure, Reply};

const KEY_BYTES: usize = 255;

/// An empty body stands for `{}`.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    let text =
        without_bom(str::from_utf8(body).map_err(|_| Failure::invalid("the body is not UTF-8"))?)
            .trim();
    let text = if text.is_empty() { "{}" } else { text };
    if !text.starts_with('{') {
        return Err(Failure::invalid("the body is not a JSON object"));
    }
    serde_json::from_str(text).map_err(|why| Failure::invalid(format!("the body: {why}")))
}

async fn ask(admin: &Admin, request: Request) -> Reply {
    Ok(json!(admin.request(request).await.ok_or_else(Failure::exiting)??))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    #[serde(default)]
    words: Vec<Value>,
    room: Option<String>,
    player: Option<Value>,
    account: Option<String>,
}

pub(super) async fn command(
    admin: &Admin,
    name: &str,
    body: &[u8],
    key: Option<&HeaderValue>,
) -> Reply {
    let Call { words, room, player, account } = parse(body)?;
    let word = |word: Value| match word {
        Value::String(text) => Ok(text.into()),
        Value::Number(_) | Value::Bool(_) => Ok(word.to_string().into()),
        _ => Err(Failure::invalid(
            "a word is a text, a number or a boolean, and the script gets it as a text",
        )),
    };
    let words = [Ok(name.into())]
        .into_iter()
        .chain(words.into_iter().map(word))
        .collect::<Result<_, _>>()?;
    let target = match (room, player, account) {
        (None, None, None) => Target::First,
        (Some(room), None, None) => Target::Room(room),
        (None, Some(Value::String(name)), None) => Target::Player(Who::Name(name)),
        (None, Some(id), None) => {
            let id = id.as_u64().ok_or_else(|| Failure::invalid("player is an id or a name"))?;
            Target::Player(Who::Id(PlayerId(id)))
        }
        (None, None, Some(account)) => Target::Player(Who::Account(account)),
        _ => return Err(Failure::invalid("give at most one of room, player and account")),
    };
    let read = |key: &HeaderValue| {
        let key = key.to_str().ok().map(|it| it.trim().trim_matches('"').to_owned());
        key.filter(|it| (1..=KEY_BYTES).contains(&it.len())).ok_or_else(|| {
            Failure::invalid(format!("an Idempotency-Key has 1 to {KEY_BYTES} ASCII characters"))
        })
    };
    let request = Request::Do { words, target, key: key.map(read).transpose()? };
    Ok(json!({"value": ask(admin, request).await?}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewPlayer {
    account: String,
    name: Option<String>,
}

pub(super) async fn create(admin: &Admin, body: &[u8]) -> Reply {
    let NewPlayer { account, name } = parse(body)?;
    Ok(json!({"id": ask(admin, Request::Create { account, name }).await?}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Particulars {
    reason: Option<String>,
    seconds: Option<std::num::NonZeroU64>,
    name: Option<String>,
    account: Option<String>,
}

pub(super) async fn moderate(admin: &Admin, player: &str, verb: &str, body: &[u8]) -> Reply {
    let Particulars { mut reason, mut seconds, mut name, mut account } = parse(body)?;
    let mut why = || reason.take().unwrap_or("by the operator".into());
    let mut ms = || seconds.take().map(|it| it.get().saturating_mul(1000));
    let lacks = |key| Failure::invalid(format!("{verb} needs {key} in its body"));
    let measure = match verb {
        "kick" => Measure::Kick(why()),
        "ban" => Measure::Ban(why(), ms()),
        "unban" => Measure::Unban,
        "mute" => Measure::Mute(ms().unwrap_or(u64::MAX)),
        "unmute" => Measure::Mute(0),
        "rename" => Measure::Rename(name.take().ok_or_else(|| lacks("name"))?),
        "link" => Measure::Link(account.take().ok_or_else(|| lacks("account"))?),
        "logout" => Measure::LogOut,
        "erase" => Measure::Erase,
        _ => {
            return Err(Failure::not_found(
                "a player has kick, ban, unban, mute, unmute, rename, link and logout",
            ));
        }
    };
    let unused = [reason.and(Some("reason")), seconds.and(Some("seconds"))].into_iter();
    if let Some(key) =
        unused.chain([name.and(Some("name")), account.and(Some("account"))]).flatten().next()
    {
        return Err(Failure::invalid(format!("{verb} takes no {key}")));
    }
    Ok(json!({"id": ask(admin, Request::Moderate(who(player), measure)).await?}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    line: String,
}

pub(super) async fn console(admin: &Admin, body: &[u8]) -> Reply {
    let (Line { line }, admin) = (parse(body)?, admin.clone());
    if line.len() as u64 >= LINE_BYTES {
        return Err(Failure::invalid(format!("a command has at most {LINE_BYTES} bytes")));
    }
    let command: Command = line.parse().map_err(Failure::invalid)?;
    let answer = smol::unblock(move || admin.run(command)).await.ok_or_else(Failure::exiting)?;
    let refusal = |why| Failure::new(StatusCode::UNPROCESSABLE_ENTITY, "refused", why);
    Ok(json!({"text": answer.map_err(refusal)?}))
}
