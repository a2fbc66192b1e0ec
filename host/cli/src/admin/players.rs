//! The operator's commands about players.

use std::net::IpAddr;

use mordant_core::Core;
use mordant_runtime::Host;
use mordant_sim::words::{self, Word};
use mordant_sim::{
    Input, Player, PlayerId, Presence, RoomKind, Tenure, World, name_key, printable,
};

use super::command::Action;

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

impl Person<'_> {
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
        all.extend(it.world.players().into_iter().map(|player| Person {
            id: player.id,
            name: &player.name,
            presence: player.presence,
            is_bot: !player.is_a_person(),
            is_guest: player.tenure != Tenure::Lasting && it.kind != RoomKind::Coded,
            world: Some(it.world),
        }));
    }
    all.extend(core.kept_players().filter(|_| room.is_none()).map(|it| Person {
        id: it.player(),
        name: it.name(),
        presence: Presence::Away,
        is_bot: false,
        is_guest: false,
        world: None,
    }));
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
        let presence = match player.presence {
            Presence::Connected => "connected",
            Presence::Dropped { .. } => "dropped",
            Presence::Away => "away",
        };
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
    takes_a_reason: bool,
) -> Result<Option<(Person<'a>, &'w [Word])>, String> {
    // A word in quotes is a whole name, or no part of one.
    let plain = words.iter().take_while(|word| !word.is_quoted).count().max(1);
    let lengths = if takes_a_reason { 1..=plain } else { words.len()..=words.len() };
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

/// Gives the answer, and the player if it holds only once the next tick has dealt with them.
pub(crate) fn moderate(
    host: &mut Host,
    room: Option<&str>,
    action: Action,
    words: &[Word],
) -> Result<(String, Option<PlayerId>), String> {
    // A player may be named like an address, and is then given in quotes.
    if let (Action::Unban, [Word { text, is_quoted: false }]) = (action, words)
        && let Ok(address) = text.trim_end_matches("/64").trim_matches(['[', ']']).parse::<IpAddr>()
    {
        return match host.core_mut().unban_address(address) {
            true => Ok((format!("{address} is let in again"), None)),
            false => Err(format!("the address {address} is not banned")),
        };
    }
    let takes_a_reason = matches!(action, Action::Kick | Action::Ban);
    let Some((player, why)) = find(&everyone(host.core(), room), words, takes_a_reason)? else {
        let who = words::join(if takes_a_reason { &words[..1] } else { words });
        // A guest leaves nothing but the ban on their address.
        let id = who.trim_start_matches('#').parse().ok().filter(|_| action == Action::Unban);
        return match id.is_some_and(|id| host.core_mut().unban(PlayerId(id))) {
            true => Ok((format!("the address of {who} is let in again"), None)),
            false => Err(format!("there is no player {who:?}: `players all` lists them")),
        };
    };
    if action != Action::Kick
        && player.world.and_then(|it| it.player(player.id)).is_some_and(Player::is_a_computer)
    {
        return Err(format!("{} is one of the script's computer players", player.describe()));
    }
    let why = if why.is_empty() { "by the operator".into() } else { words::join(why) };
    let (id, is_away) = (player.id, player.presence == Presence::Away);
    let (is_guest, name, core) = (player.is_guest, player.describe(), host.core_mut());
    let answer = match action {
        Action::Kick if is_away => return Err(format!("{name} is away")),
        Action::Kick => {
            core.submit(Input::Kick(id, why.into()));
            format!("kicked {name}")
        }
        Action::Ban if is_guest => {
            core.ban(id, &why);
            format!("banned {name}, a guest: only their address stays out, unless it is exempt")
        }
        Action::Ban => {
            core.ban(id, &why);
            format!("banned {name}")
        }
        Action::Unban if core.unban(id) => format!("{name} is let in again"),
        Action::Unban => return Err(format!("{name} is not banned")),
        Action::Token => format!("the new token of {name} is {}", core.reissue_token(id).reveal()),
        Action::Forget if is_away => {
            core.submit(Input::Forget(id));
            format!("forgot {name}")
        }
        Action::Forget => return Err(format!("{name} is here: kick them first")),
    };
    // A token or a ban is on the disk before the operator hears of it.
    host.settle().map_err(|error| error.to_string())?;
    Ok((answer, (takes_a_reason || action == Action::Forget).then_some(id)))
}
