//! Putting a player out, and keeping them out.

use std::net::IpAddr;

use mordant_protocol::{RefusalCode, ToClient};
use mordant_sim::{Input, PlayerId, Presence};

use super::connections::Gateway;
use crate::outbox::Outbox;
use crate::parting::Parting;
use crate::rooms::Rooms;

/// What a player is told of a ban that has so long to run.
pub(super) fn ban_notice(why: &str, left_ms: u64) -> String {
    match left_ms.div_ceil(60_000) {
        _ if left_ms == u64::MAX => format!("you are banned: {why}"),
        minutes @ ..=120 => format!("you are banned for {minutes} min: {why}"),
        minutes @ ..=4320 => format!("you are banned for {} h: {why}", minutes.div_ceil(60)),
        minutes => format!("you are banned for {} days: {why}", minutes.div_ceil(1440)),
    }
}

impl Gateway {
    /// Ends a player's connection, if they have one, and leaves them in the world.
    pub(crate) fn disconnect(
        &mut self,
        player: PlayerId,
        why: &str,
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        if let Some(&handle) = self.by_player.get(&player) {
            self.close(handle, Parting::Replaced, &ToClient::Kicked(why), rooms, outbox);
        }
    }

    /// Keeps a player's token out, and for a while the address that they are at, or have dropped from.
    pub(crate) fn ban(
        &mut self,
        player: PlayerId,
        (why, ms): (&str, Option<u64>),
        rooms: &mut Rooms,
        outbox: &mut Outbox,
    ) {
        self.accounts.set_ban(player, Some(why.to_owned()), ms);
        let text = ban_notice(why, ms.unwrap_or(u64::MAX));
        if let Some(&handle) = self.by_player.get(&player) {
            self.connections[handle]
                .address
                .into_iter()
                .for_each(|it| self.addresses.ban(it, player, ms));
            // A kick would miss one who is still on their way in.
            if rooms
                .world_of(player)
                .and_then(|it| it.player(player))
                .is_none_or(|it| it.presence != Presence::Connected)
            {
                self.refuse(handle, (RefusalCode::BANNED, text.clone()), rooms, outbox);
            }
        } else if let Some(address) = self.addresses.place_of(player) {
            self.addresses.ban(address, player, ms);
        }
        rooms.submit(Input::Kick(player, text.into()));
    }

    /// Says whether there was a ban.
    pub(crate) fn unban(&mut self, player: PlayerId) -> bool {
        let was_banned = self.accounts.ban_of(player).is_some();
        self.accounts.set_ban(player, None, None);
        self.addresses.unban_player(player) || was_banned
    }

    /// Says whether there was a ban.
    pub(crate) fn unban_address(&mut self, ip: IpAddr) -> bool {
        self.addresses.unban(ip)
    }
}
