//! The operator's commands about players.

use std::net::IpAddr;

use mordant_core::{Core, Measure, Request, Target, Whereabouts, Who};
use mordant_sim::words::{self, Word};
use mordant_sim::{
    Input, Player, PlayerId, Presence, RoomKind, Tenure, World, name_key, printable,
};

use super::command::{Action, duration_ms};
use super::dossier::{Dossier, presence_name};

/// The rows of a list. The rest are counted.
const ROWS: usize = 100;

/// A player, wherever they are.
#[derive(Clone, Copy)]
struct Person<'a> {
    id: PlayerId,
    name: &'a str,
    presence: Presence,
    is_bot: bool,
    is_guest: bool,
    /// Their room's world, if they are in one.
    world: Option<&'a World>,
}

impl<'a> Person<'a> {
    fn inside(player: &'a Player, world: &'a World) -> Self {
        let has_code = world.room().is_some_and(|it| it.kind == RoomKind::Coded);
        Self {
            id: player.id,
            name: &player.name,
            presence: player.presence,
            is_bot: !player.is_a_person(),
            is_guest: player.tenure != Tenure::Lasting && !has_code,
            world: Some(world),
        }
    }

    fn outside(id: PlayerId, name: &'a str) -> Self {
        Self { id, name, presence: Presence::Away, is_bot: false, is_guest: false, world: None }
    }

    fn with_id(core: &'a Core, id: PlayerId) -> Self {
        match core.whereabouts(id) {
            Some(Whereabouts::Room(_, world, player)) => Self::inside(player, world),
            other => Self::outside(id, other.map_or("", Whereabouts::name)),
        }
    }

    fn label(&self) -> String {
        let player = self.world.and_then(|it| it.player(self.id));
        player.map_or_else(|| self.name.to_owned(), Player::label)
    }

    fn describe(&self) -> String {
        let room = self.world.and_then(World::room).map(|it| format!(" in {}", it.name));
        format!("{} (#{}{})", printable(&self.label()), self.id, room.unwrap_or_default())
    }
}

/// Those of one room, or all.
fn everyone<'a>(core: &'a Core, room: Option<&str>) -> Vec<Person<'a>> {
    let mut all = Vec::new();
    for it in core.rooms().filter(|it| room.is_none_or(|room| it.name.eq_ignore_ascii_case(room))) {
        all.extend(it.world.players().into_iter().map(|player| Person::inside(player, it.world)));
    }
    let kept = core.kept_players().filter(|_| room.is_none());
    all.extend(kept.map(|it| Person::outside(it.player(), it.name())));
    all.sort_unstable_by_key(|it| it.id);
    all
}

/// With no `part` of a name, it leaves out bots and those who are away.
pub(crate) fn list(core: &Core, room: Option<&str>, part: &str) -> String {
    let all = everyone(core, room);
    let is_wanted = |player: &&Person<'_>| match part {
        "" => !player.is_bot && player.presence != Presence::Away,
        "all" => true,
        "banned" => core.ban_of(player.id).is_some(),
        _ => player.name.to_lowercase().contains(part),
    };
    let row = |player: &Person<'_>| {
        let presence = presence_name(player.presence);
        let room = player.world.and_then(World::room).map(|it| format!("{}  ", it.name));
        let unit = player.world.and_then(|it| it.first_unit(player.id));
        let unit = unit.map(|it| format!("unit {} at ({}, {}), hp {}", it.id, it.x, it.y, it.hp));
        let ban = core.ban_of(player.id).map(|why| format!("  banned: {}", printable(why)));
        let (id, name) = (format!("#{}", player.id), printable(&player.label()));
        format!(
            "{id:>7}  {name:<20}  {presence:<9}  {}\n",
            String::from_iter([room, unit, ban].into_iter().flatten())
        )
    };
    let wanted = all.iter().filter(is_wanted);
    let (count, rows) = (wanted.clone().count(), wanted.take(ROWS).map(row).collect::<String>());
    let bots = all.iter().filter(|player| player.is_bot).count();
    let away = all.iter().filter(|player| player.presence == Presence::Away).count();
    let here = all.iter().filter(|it| !it.is_bot && it.presence != Presence::Away).count();
    format!(
        "{rows}{} of {count} shown; the world has {here} here, {away} away and {bots} bots",
        count.min(ROWS)
    )
}

/// All whom one name or number may mean. `#7` is an id, and so may a plain number be.
fn meant_by<'a>(all: &[Person<'a>], who: &str, is_quoted: bool) -> Vec<Person<'a>> {
    let by_id = |text: &str| {
        text.parse().ok().and_then(|id: u64| all.iter().find(|it| it.id.0 == id).copied())
    };
    if let Some(player) = who.strip_prefix('#').and_then(by_id) {
        return vec![player];
    }
    let mut found =
        Vec::from_iter(all.iter().filter(|it| it.name == who && !who.is_empty()).copied());
    let (lower, key, worlds) =
        (who.to_lowercase(), name_key(who), Vec::from_iter(found.iter().map(|it| it.world)));
    // An exact spelling rules out the others of its own room.
    let is_ruled_out = |it: &Person<'_>| {
        it.world.is_some_and(|own| worlds.iter().flatten().any(|it| std::ptr::eq(*it, own)))
    };
    let reads_so = |it: &Person<'_>| {
        it.label().to_lowercase() == lower || !key.is_empty() && name_key(it.name) == key
    };
    found.extend(all.iter().filter(|it| !is_ruled_out(it) && reads_so(it)));
    found.extend(by_id(who).filter(|_| !is_quoted || found.is_empty()));
    found.sort_by_key(|player| player.id);
    found.dedup_by_key(|player| player.id);
    found
}

/// The one player whom the first words name, if any, and the words that follow.
fn find<'a, 'w>(
    all: &[Person<'a>],
    words: &'w [Word],
    takes_more: bool,
) -> Result<Option<(Person<'a>, &'w [Word])>, String> {
    // A word in quotes is a whole name, or no part of one.
    let plain = words.iter().take_while(|word| !word.is_quoted).count().max(1);
    let lengths = if takes_more { 1..=plain } else { words.len()..=words.len() };
    let found: Vec<_> = (lengths.map(|length| words.split_at(length)))
        .flat_map(|(who, why)| {
            let players = meant_by(all, &words::join(who), who[0].is_quoted);
            players.into_iter().map(move |player| (player, why))
        })
        .collect();
    if found.len() > 1 {
        let names: Vec<_> = found.iter().take(ROWS).map(|(player, _)| player.describe()).collect();
        return Err(format!("that may be {}: give the #ID", names.join(" or ")));
    }
    Ok(found.first().copied())
}

/// What an answer waits for.
pub(crate) enum Until {
    Stored,
    /// The reply to this request.
    Reply(u64),
    Forgotten(PlayerId),
}

/// The player whom the first word gives by id or by account, if it does. That takes no search.
fn find_directly<'a>(core: &'a Core, word: &Word) -> Option<Person<'a>> {
    let who = match word.text.strip_prefix("account:") {
        Some(subject) => Who::Account(subject.into()),
        None => Who::Id(PlayerId(word.text.strip_prefix('#')?.parse().ok()?)),
    };
    core.find(&who).ok().map(|id| Person::with_id(core, id))
}

/// A time at the start of some words, and the rest. It may follow `for`.
fn take_time(words: &[Word]) -> (Option<u64>, &[Word]) {
    let start = usize::from(words.first().is_some_and(|it| it.text.eq_ignore_ascii_case("for")));
    match words.get(start).filter(|it| !it.is_quoted).and_then(|it| duration_ms(&it.text)) {
        Some(ms) => (Some(ms), &words[start + 1..]),
        None => (None, words),
    }
}

/// Gives the answer for when all has gone well.
pub(crate) fn moderate(
    core: &mut Core,
    room: Option<&str>,
    action: Action,
    words: &[Word],
) -> Result<(String, Until), String> {
    // A player may be named like an address, and is then given in quotes.
    if let (Action::Unban, [Word { text, is_quoted: false }]) = (action, words)
        && let Ok(address) = text.trim_end_matches("/64").trim_matches(['[', ']']).parse::<IpAddr>()
    {
        return match core.unban_address(address) {
            true => Ok((format!("{address} is let in again"), Until::Stored)),
            false => Err(format!("the address {address} is not banned")),
        };
    }
    let takes_more = matches!(
        action,
        Action::Kick | Action::Ban | Action::Mute | Action::Rename | Action::Link | Action::Visit
    );
    let direct = find_directly(core, &words[0])
        .filter(|_| room.is_none() && (takes_more || words.len() == 1));
    let found = match direct {
        Some(player) => Some((player, &words[1..])),
        None => find(&everyone(core, room), words, takes_more)?,
    };
    let Some((player, rest)) = found else {
        let who = words::join(if takes_more { &words[..1] } else { words });
        // A guest leaves nothing but the ban on their address.
        let id = who.trim_start_matches('#').parse().ok().filter(|_| action == Action::Unban);
        return match id.is_some_and(|id| core.unban(PlayerId(id))) {
            true => Ok((format!("the address of {who} is let in again"), Until::Stored)),
            false => Err(format!("there is no player {who:?}: `players all` lists them")),
        };
    };
    let is_a_computer =
        player.world.and_then(|it| it.player(player.id)).is_some_and(Player::is_a_computer);
    if action != Action::Kick && is_a_computer {
        return Err(format!("{} is one of the script's computer players", player.describe()));
    }
    let (id, is_away, name) = (player.id, player.presence == Presence::Away, player.describe());
    let is_guest = player.is_guest && core.account_of(id).is_none();
    let reason = |words: &[Word]| {
        if words.is_empty() { "by the operator".into() } else { words::join(words) }
    };
    let (ms, after_time) = take_time(rest);
    let time = ms
        .map(|_| format!(" for {}", rest[rest.len() - after_time.len() - 1].text))
        .unwrap_or_default();
    let (answer, measure) = match (action, rest) {
        (Action::Kick | Action::Forget, _) if is_away == (action == Action::Kick) => {
            return Err(format!(
                "{name} is {}",
                if is_away { "away" } else { "here: kick them first" }
            ));
        }
        (Action::Kick, _) => {
            core.submit(Input::Kick(id, reason(rest).into()));
            (format!("kicked {name}"), None)
        }
        (Action::Forget, _) => {
            core.submit(Input::Forget(id));
            return Ok((format!("forgot {name}"), Until::Forgotten(id)));
        }
        (Action::Ban, _) => {
            let but = if is_guest {
                ", a guest: only their address stays out, unless it is exempt"
            } else {
                ""
            };
            (format!("banned {name}{time}{but}"), Some(Measure::Ban(reason(after_time), ms)))
        }
        (Action::Unban, _) if core.unban(id) => (format!("{name} is let in again"), None),
        (Action::Unban, _) => return Err(format!("{name} is not banned")),
        (Action::Token, _) => {
            (format!("the new token of {name} is {}", core.reissue_token(id).reveal()), None)
        }
        (Action::Mute, _) if after_time.is_empty() => {
            (format!("muted {name}{time}"), Some(Measure::Mute(ms.unwrap_or(u64::MAX))))
        }
        (Action::Mute, _) => {
            return Err("mute takes a player, and then any time like 30m, 12h or 7d".into());
        }
        (Action::Unmute, _) => (format!("{name} can chat again"), Some(Measure::Mute(0))),
        (Action::Rename, []) => return Err("rename takes a player, and then their new name".into()),
        (Action::Rename, _) => {
            let new = words::join(rest);
            (format!("{name} is now {}", printable(&new)), Some(Measure::Rename(new)))
        }
        (Action::Link, [account]) => {
            (format!("linked {name}"), Some(Measure::Link(account.text.clone())))
        }
        (Action::Link, _) => return Err("link takes a player, and then an account".into()),
        (Action::LogOut, _) => (format!("logged {name} out"), Some(Measure::LogOut)),
        (Action::Erase, _) => (format!("erased {name}"), Some(Measure::Erase)),
        (Action::Visit, []) => (terminal_json(&Dossier::of(core, id)), None),
        (Action::Visit, [verb, words @ ..])
            if verb.text.eq_ignore_ascii_case("do") && !words.is_empty() =>
        {
            let words = words.iter().map(|it| (*it.text).into()).collect();
            let request = Request::Do { words, target: Target::Player(Who::Id(id)), key: None };
            return Ok((String::new(), Until::Reply(core.request(request))));
        }
        (Action::Visit, _) => {
            return Err("player takes a player, and then any `do NAME WORDS…`".into());
        }
    };
    let request = measure.map(|it| core.request(Request::Moderate(Who::Id(id), it)));
    Ok((answer, request.map_or(Until::Stored, Until::Reply)))
}

/// JSON on one line, with nothing in it that could steer a terminal.
pub(crate) fn terminal_json(value: &impl serde::Serialize) -> String {
    let escape = |sign: char| match sign.is_ascii_graphic()
        || printable(sign.encode_utf8(&mut [0; 4])).starts_with(sign)
    {
        true => sign.to_string(),
        false => sign.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")).collect(),
    };
    serde_json::json!(value).to_string().chars().map(escape).collect()
}
