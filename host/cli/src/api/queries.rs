//! The requests that only read players, rooms and leaderboards. The dashboard has them too.

use hyper::Uri;
use mordant_core::{Core, RoomStatus, Who};
use mordant_sim::{Player, PlayerId, name_key};
use serde_json::{Value, json};

use crate::admin::dossier::{Dossier, Summary, presence_name};
use crate::admin::handle::Admin;
use crate::admin::rooms::army_colours;
use crate::http::{Failure, Query, Reply};

/// The players who are named in each row of a list of rooms, and for one room alone.
const MEMBERS_IN_A_LIST: usize = 16;
const MEMBERS: usize = 1_024;

/// The rooms in one answer.
const ROOMS: u64 = 100;

/// How far down a leaderboard can be read. Each row that is skipped takes a step.
const RANKS: u64 = 100_000;

/// A player in a path: an id, `account:SUBJECT`, or a name, which may follow `name:`.
pub(super) fn who(text: &str) -> Who {
    match (text.strip_prefix("account:"), text.parse()) {
        (Some(subject), _) => Who::Account(subject.into()),
        (_, Ok(id)) => Who::Id(PlayerId(id)),
        _ => Who::Name(text.strip_prefix("name:").unwrap_or(text).into()),
    }
}

async fn look<T: Send + 'static>(
    admin: &Admin,
    look: impl FnOnce(&Core) -> T + Send + 'static,
) -> Result<T, Failure> {
    admin.look(look).await.ok_or_else(Failure::exiting)
}

/// The path is what follows `/api`.
pub(crate) async fn answer(admin: &Admin, path: &[&str], uri: &Uri) -> Reply {
    let name = path.get(1).copied().unwrap_or_default().to_owned();
    match path {
        ["players"] => players(admin, &Query::of(uri, &["search", "after", "limit"])?).await,
        ["players", _] => {
            let found =
                look(admin, move |core| core.find(&who(&name)).map(|id| Dossier::of(core, id)));
            Ok(json!(found.await??))
        }
        ["rooms"] => rooms(admin, &Query::of(uri, &["search", "offset", "limit"])?).await,
        ["rooms", _] => {
            let missing = Failure::not_found(format!("there is no room {name:?}"));
            look(admin, move |core| core.room(&name).map(|it| describe_room(core, &it, MEMBERS)))
                .await?
                .ok_or(missing)
        }
        ["leaderboards"] => {
            let describe = |(name, size)| json!({"name": name, "size": size});
            if let Some(shared) = admin.leaderboards.get() {
                let sizes = shared.sizes().await.ok_or_else(no_directory)?;
                return Ok(
                    json!({"leaderboards": Vec::from_iter(sizes.into_iter().map(describe))}),
                );
            }
            let sizes = look(admin, move |core| {
                Vec::from_iter(
                    core.leaderboards().sizes().map(|(name, size)| (name.to_owned(), size)),
                )
            });
            Ok(json!({"leaderboards": Vec::from_iter(sizes.await?.into_iter().map(describe))}))
        }
        ["leaderboards", _] => {
            leaderboard(admin, name, &Query::of(uri, &["offset", "limit"])?).await
        }
        _ => Err(Failure::not_found("there is no such route")),
    }
}

/// It looks at a thousand players at a time, so that ticks go on between.
async fn players(admin: &Admin, query: &Query) -> Reply {
    let (text, limit) = (query.text("search").unwrap_or_default().trim(), query.limit()?);
    let mut after = Some(PlayerId(query.number("after", 0..=u64::MAX - 1)?.unwrap_or(0)));
    let mut found = Vec::new();
    while let Some(last) = after.filter(|_| found.len() < limit) {
        let (text, room_left) = (text.to_owned(), limit - found.len());
        let step = look(admin, move |core| {
            let (ids, part) = (core.player_ids(PlayerId(last.0 + 1)), name_key(&text));
            let id = text.trim_start_matches('#').parse().ok().map(PlayerId);
            let is_meant = |it: &&PlayerId| {
                id == Some(**it)
                    || core.whereabouts(**it).is_some_and(|it| name_key(it.name()).contains(&part))
                    || core.account_of(**it).is_some_and(|it| it.contains(&text))
            };
            let meant = Vec::from_iter(
                ids.iter().filter(is_meant).take(room_left).map(|id| Summary::of(core, *id)),
            );
            let last = if meant.len() == room_left {
                meant.last().map(|it| it.id)
            } else {
                ids.last().copied()
            };
            (meant, last)
        });
        let (meant, last) = step.await?;
        found.extend(meant);
        after = last;
    }
    Ok(json!({"players": found, "next": after}))
}

async fn rooms(admin: &Admin, query: &Query) -> Reply {
    let part = query.text("search").unwrap_or_default().trim().to_lowercase();
    let offset = query.number("offset", 0..=u32::MAX.into())?.unwrap_or(0);
    let limit = query.number("limit", 1..=ROOMS)?.unwrap_or(ROOMS) as usize;
    look(admin, move |core| {
        let rooms = Vec::from_iter(core.rooms().filter(|it| part.is_empty() || it.name.to_lowercase().contains(&part)));
        let page = rooms.iter().skip(offset as usize).take(limit);
        json!({"rooms": Vec::from_iter(page.map(|it| describe_room(core, it, MEMBERS_IN_A_LIST))), "total": rooms.len()})
    })
    .await
}

fn describe_room(core: &Core, room: &RoomStatus<'_>, most: usize) -> Value {
    let (world, leader) = (room.world, room.world.leader());
    let member = |(it, colour): (&Player, u32)| {
        json!({
            "id": it.id, "name": it.label(), "presence": presence_name(it.presence), "is_bot": !it.is_a_person(),
            "team": it.team, "units": it.units().len(), "leader": leader == Some(it.id), "ready": it.ready,
            "watching": it.watching, "won": it.won, "colour": format!("#{colour:06x}"),
        })
    };
    json!({
        "name": room.name, "kind": room.kind.name(), "stage": world.stage(), "tick": world.current_tick(),
        "width": world.map().bounds().width(), "height": world.map().bounds().height(),
        "is_private": room.is_private, "is_asleep": room.is_asleep,
        "has_old_script": world.script() != core.world().script(),
        "player_count": world.present_count(),
        "players": Vec::from_iter(army_colours(world).take(most).map(member)),
    })
}

/// A board that nobody has scored on is empty.
async fn leaderboard(admin: &Admin, name: String, query: &Query) -> Reply {
    let (offset, limit) =
        (query.number("offset", 0..=RANKS)?.unwrap_or(0) as usize, query.limit()?);
    let shared = match admin.leaderboards.get() {
        Some(it) => Some(it.ranking(name.clone(), offset, limit).await.ok_or_else(no_directory)?),
        None => None,
    };
    let rows = look(admin, move |core| match shared {
        Some(best) => Vec::from_iter(
            best.into_iter().map(|it| (core.player_of_entry(&it), it.name, it.account, it.score)),
        ),
        None => Vec::from_iter(core.leaderboards().ranking(&name, offset).take(limit).map(|it| {
            let account = core.account_of(it.player).map(str::to_owned);
            (Some(it.player), it.name.to_string(), account, it.score)
        })),
    });
    let scores = (offset + 1..).zip(rows.await?).map(|(rank, (player, name, account, score))| {
        json!({"rank": rank, "player": player, "name": name, "account": account, "score": score})
    });
    Ok(json!({"scores": Vec::from_iter(scores)}))
}

fn no_directory() -> Failure {
    Failure::new(
        hyper::StatusCode::SERVICE_UNAVAILABLE,
        "busy",
        "the cluster's directory cannot be reached: try again",
    )
}
