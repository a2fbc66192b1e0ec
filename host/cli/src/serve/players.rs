//! The operator's orders about players.

use mordant_core::Core;
use mordant_runtime::Host;
use mordant_sim::{Input, Player, PlayerId, Presence, Tenure, World, printable};

use super::Answer;
use crate::console::Sanction;

/// The rows of a list. The rest are counted.
const ROWS: usize = 100;

/// With no `part` of a name, it leaves out bots and those who are away.
pub(super) fn list(core: &Core, part: &str) -> String {
    let all = core.world().players();
    let is_wanted = |player: &&&Player| match part {
        "" => !player.is_bot && player.presence != Presence::Away,
        "all" => true,
        "banned" => core.ban_of(player.id).is_some(),
        _ => player.name.to_lowercase().contains(part),
    };
    let row = |player: &&Player| {
        let presence = match player.presence {
            Presence::Connected => "connected",
            Presence::Dropped { .. } => "dropped",
            Presence::Away => "away",
        };
        let unit = core.world().first_unit(player.id);
        let unit = unit.map(|it| format!("unit {} at ({}, {}), hp {}", it.id, it.x, it.y, it.hp));
        let ban = core.ban_of(player.id).map(|why| format!("  banned: {}", printable(why)));
        let (id, name) = (format!("#{}", player.id), printable(&player.label()));
        format!(
            "{id:>7}  {name:<20}  {presence:<9}  {}{}\n",
            unit.unwrap_or_default(),
            ban.unwrap_or_default()
        )
    };
    let wanted = all.iter().filter(is_wanted);
    let (count, rows) = (wanted.clone().count(), wanted.take(ROWS).map(row).collect::<String>());
    let bots = all.iter().filter(|player| player.is_bot).count();
    let away = all.iter().filter(|player| player.presence == Presence::Away).count();
    let here = all.len() - bots - away;
    format!(
        "{rows}{} of {count} shown; the world has {here} here, {away} away and {bots} bots",
        count.min(ROWS)
    )
}

/// `#7` is an id. A plain number is one too, unless it is somebody's name.
fn find<'a>(world: &'a World, who: &str) -> Option<&'a Player> {
    let by_id = |text: &str| world.player(PlayerId(text.parse().ok()?));
    who.strip_prefix('#').and_then(by_id).or(world.player_named(who)).or(by_id(who))
}

pub(super) fn sanction(host: &mut Host, what: Sanction, who: &str, why: &str) -> Answer {
    let unknown = || format!("there is no player {who:?}: `players all` lists them");
    let Some(player) = find(host.world(), who) else {
        // A guest leaves nothing but the ban on their address.
        let id = who.trim_start_matches('#').parse().ok().filter(|_| what == Sanction::Unban);
        let is_lifted = id.is_some_and(|id| host.core_mut().unban(PlayerId(id)));
        return is_lifted
            .then(|| format!("the address of {who} is let in again"))
            .ok_or_else(unknown);
    };
    let (id, is_away) = (player.id, player.presence == Presence::Away);
    let is_guest = player.tenure != Tenure::Lasting;
    let (name, core) = (format!("{} (#{id})", printable(&player.label())), host.core_mut());
    let answer = match what {
        Sanction::Kick if is_away => return Err(format!("{name} is away")),
        Sanction::Kick => {
            core.submit(Input::Kick(id, why.into()));
            format!("kicked {name}")
        }
        Sanction::Ban if is_guest => {
            core.ban(id, why);
            format!("banned {name}, a guest: only their address stays out, unless it is exempt")
        }
        Sanction::Ban => {
            core.ban(id, why);
            format!("banned {name}")
        }
        Sanction::Unban if core.unban(id) => format!("{name} is let in again"),
        Sanction::Unban => return Err(format!("{name} is not banned")),
        Sanction::Token => {
            format!("the new token of {name} is {}", core.reissue_token(id).reveal())
        }
        Sanction::Forget if is_away => {
            core.submit(Input::Forget(id));
            format!("forgot {name}")
        }
        Sanction::Forget => return Err(format!("{name} is here: kick them first")),
    };
    // A token or a ban is on the disk before the operator hears of it.
    host.settle().map(|()| answer).map_err(|error| error.to_string())
}
