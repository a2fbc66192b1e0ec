//! Logging in with a ticket. A ticket is checked and forgotten: only its subject is kept.

use mordant_protocol::{Hello, RefusalCode};
use mordant_sim::{Action, PlayerId, Refusal};

use super::addresses::Verdict;
use super::connections::Gateway;
use crate::limits::{SUBJECT_BYTES, TICKET_COST_PER_TICK};
use crate::rooms::{Callee, Rooms};

/// A client that has shown a good ticket.
pub(super) struct Login {
    subject: String,
    /// Absent if the account is new.
    pub(super) player: Option<PlayerId>,
}

/// A player with no name would not last.
pub(crate) fn default_name(player: PlayerId) -> String {
    format!("Player-{player}")
}

pub(crate) fn check_subject(subject: &str) -> Result<(), String> {
    let is_good =
        (1..=SUBJECT_BYTES).contains(&subject.len()) && !subject.contains(char::is_control);
    let why = || format!("an account has 1 to {SUBJECT_BYTES} bytes, and no control characters");
    is_good.then_some(()).ok_or_else(why)
}

impl Gateway {
    /// That of an account for which another host of the cluster has vouched.
    pub(super) fn log_in_as(&self, subject: &str, hello: &mut Hello) -> Login {
        (hello.token, hello.claim) = (None, None);
        Login { subject: subject.into(), player: self.accounts.with_subject(subject) }
    }

    /// Checks a handshake's ticket, if it has one, and leaves in it only what then counts.
    pub(super) fn redeem(&mut self, hello: &mut Hello, rooms: &Rooms) -> Verdict<Option<Login>> {
        if hello.ticket.is_empty() {
            return Ok(None);
        }
        let refuse = |why: &str| (RefusalCode::TICKET, format!("the ticket is refused: {why}"));
        let verifier = self.auth.verifier.as_ref();
        let verifier =
            verifier.ok_or_else(|| refuse("this server has no auth.secret or auth.public_key"))?;
        if self.ticket_cost >= TICKET_COST_PER_TICK {
            return Err((RefusalCode::FULL, "too many are logging in at once: try again".into()));
        }
        self.ticket_cost += verifier.cost();
        let ticket = verifier.verify(hello.ticket.trim()).map_err(|why| refuse(&why))?;
        check_subject(&ticket.subject).map_err(|why| refuse(&why))?;

        let own = self.accounts.with_subject(&ticket.subject);
        let logged_out_s = own.and_then(|it| self.accounts.profile(it)?.logged_out_s);
        if logged_out_s.is_some() && ticket.issued_s <= logged_out_s {
            return Err(refuse("its account was logged out, so it needs a later iat"));
        }
        let is_free = |it: &PlayerId| own.is_none() && self.accounts.subject_of(*it).is_none();
        let linked = hello.token.and_then(|it| self.accounts.player_of(it)).filter(is_free);
        (hello.token, hello.claim) = (None, None);
        if own.is_none() && hello.name.trim().is_empty() {
            // The player did not choose it, so one that cannot be had must not keep them out.
            let is_usable = |name: &String| {
                !name.trim().is_empty()
                    && rooms.world().admits(name, None) != Err(Refusal::BadName)
                    && rooms.players_named(name).is_empty()
            };
            let fallback = || default_name(linked.unwrap_or(rooms.next_player));
            hello.name = ticket.name.filter(is_usable).unwrap_or_else(fallback);
        }
        Ok(Some(Login { subject: ticket.subject, player: own.or(linked) }))
    }

    /// Refuses a client with no ticket, if guests are off and its token is not that of an account.
    pub(super) fn check_guest(&self, hello: &Hello, known: Option<PlayerId>) -> Verdict {
        // The operator's own replicas have their key.
        let is_let_in = !self.auth.refuses_guests
            || hello.lockstep.as_ref().is_some_and(|it| !it.plays)
            || known.is_some_and(|it| self.accounts.subject_of(it).is_some());
        let text = "this server takes no guests: log in, and come with a ticket";
        is_let_in.then_some(()).ok_or_else(|| (RefusalCode::TICKET, text.into()))
    }

    /// Makes a player anew, under the same id, for an account that has outlasted its last.
    pub(crate) fn revive(&mut self, player: PlayerId, rooms: &mut Rooms) {
        self.accounts.revive(player).iter().for_each(|name| rooms.create(player, name));
    }

    /// Makes a player who has been let in their ticket's.
    pub(super) fn complete(
        &mut self,
        login: &Login,
        player: PlayerId,
        name: &str,
        rooms: &mut Rooms,
    ) {
        let own = rooms.whereabouts(player).map(|it| it.name());
        self.accounts.link(player, &login.subject, own.filter(|it| !it.is_empty()).unwrap_or(name));
        if own == Some("") {
            let number = rooms.next_request();
            rooms.call(number, Callee::Player(player), Action::Rename(name.into()), None);
            rooms.abandon(number);
        }
    }
}
