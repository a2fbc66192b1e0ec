//! A lobby or a room with a code: who leads it, what they may do, and whom it lets in.

use super::ctx::{Ctx, Outcome};
use crate::model::limits::BANS;
use crate::model::{
    Audience, Event, Hook, Lobby, LobbyInfo, Message, OPTION, Player, PlayerId, Presence, Refusal,
    RoomKind, Settings, Stage, Task,
};

/// The operator's cap on a setting, if its value is past that. Else a stranger would choose the load.
fn cap_passed(key: &str, new: &Settings) -> Option<u32> {
    let (value, most) = match key {
        "world.width" => (new.width.into(), new.max_side.into()),
        "world.height" => (new.height.into(), new.max_side.into()),
        "unit.per_player" => (new.units_per_player, new.max_units),
        _ => return None,
    };
    (value > most).then_some(most)
}

fn may_lead(player: &Player) -> bool {
    player.presence == Presence::Connected && player.is_a_person()
}

/// A refusal, and the words for it.
type Verdict = Result<(), (Refusal, String)>;

impl Ctx {
    pub(super) fn has_a_code(&self) -> bool {
        self.store.room().is_some_and(|room| room.kind == RoomKind::Coded)
    }

    /// Whether timers run and menus work.
    pub(super) fn is_live(&self) -> bool {
        let stage = self.store.globals.stage;
        stage.is_playing() || stage == Stage::Lobby && self.store.rules().scripts_lobbies
    }

    pub(crate) fn leader(&self) -> Option<PlayerId> {
        (self.store.globals.stage == Stage::Lobby || self.has_a_code()).then_some(())?;
        let is_held = |it: &Player| {
            let now_ms = self.store.globals.now_ms;
            self.has_a_code()
                && matches!(it.presence, Presence::Dropped { until_ms } if until_ms > now_ms)
        };
        let chosen = self.store.lobby().leader.and_then(|id| self.store.player(id));
        let chosen = chosen.filter(|it| may_lead(it) || is_held(it));
        chosen.or_else(|| self.store.present_players().find(|it| may_lead(it))).map(|it| it.id)
    }

    /// Before anyone comes or drops: in a room, a newcomer can be an older player than the leader.
    pub(super) fn pin_leader(&mut self) {
        if let Some(leader) = self.store.room().and_then(|_| self.leader())
            && self.store.lobby().leader != Some(leader)
        {
            self.store.edit_lobby(|lobby| lobby.leader = Some(leader));
        }
    }

    /// How long a player who is about to drop keeps their place as the leader.
    pub(super) fn hold_ms(&mut self, id: PlayerId) -> u32 {
        self.pin_leader();
        let is_held = self.has_a_code() && self.store.globals.stage != Stage::Running;
        self.store
            .room()
            .filter(|_| is_held && self.leader() == Some(id))
            .map_or(0, |it| it.hold_ms)
    }

    /// Whether it takes one more player now.
    pub(super) fn opens_to(&self, id: Option<PlayerId>) -> Outcome {
        let lobby = self.store.lobby();
        match self.store.globals.stage {
            _ if id.is_some_and(|id| lobby.banned.contains(&id)) => Err(Refusal::Banned),
            _ if lobby.is_locked => Err(Refusal::Locked),
            Stage::Open => Ok(()),
            Stage::Running if !lobby.allows_late_joins => Err(Refusal::MatchUnderWay),
            Stage::Ended => Err(Refusal::MatchUnderWay),
            _ if self.has_a_free_place() || self.spare_computer().is_some() => Ok(()),
            _ => Err(Refusal::MatchFull),
        }
    }

    /// The computer player who is to give up their place, in a lobby that is full.
    fn spare_computer(&self) -> Option<PlayerId> {
        let newest = self
            .store
            .computers()
            .next_back()
            .filter(|_| self.store.globals.stage == Stage::Lobby)?;
        (!self.has_a_free_place()).then_some(newest)
    }

    pub(super) fn has_a_free_place(&self) -> bool {
        let (settings, players) = (self.store.settings(), self.store.present_count() + 1);
        match self.store.globals.stage {
            Stage::Open => true,
            Stage::Ended => false,
            stage => {
                players <= settings.max_players as usize
                    && (stage == Stage::Running || self.check_armies(settings, players).is_ok())
            }
        }
    }

    /// For a player who is about to come.
    pub(super) fn make_way(&mut self) {
        if self.store.lobby().is_closed {
            self.store.edit_lobby(|lobby| lobby.is_closed = false);
        }
        if let Some(computer) = self.spare_computer() {
            _ = self.call_in_lobby(Hook::LobbyLeft, computer);
            self.remove_player(computer, false);
        }
    }

    pub(super) fn call_in_lobby(&mut self, hook: Hook, id: PlayerId) -> Outcome {
        let is_there = self.store.globals.stage == Stage::Lobby && self.store.player(id).is_some();
        if is_there { self.call(hook, || [id.into()]) } else { Ok(()) }
    }

    /// For a change that clients are shown. Says whether it is one.
    pub(super) fn edit_lobby(&mut self, edit: impl FnOnce(&mut Lobby)) -> bool {
        let has_changed = self.store.edit_lobby(edit);
        self.events.extend(has_changed.then_some(Event::SettingChanged));
        has_changed
    }

    /// Else nobody could ever open it again.
    pub(super) fn unlock_if_empty(&mut self) {
        if self.store.lobby().is_locked && !self.store.present_players().any(Player::is_a_person) {
            self.edit_lobby(|lobby| lobby.is_locked = false);
        }
    }

    pub(crate) fn lobby(&self) -> LobbyInfo {
        let (lobby, has_a_map) = (self.store.lobby(), self.store.first_map().is_some());
        let mut settings = lobby.open_settings();
        settings.retain(|key| !(has_a_map && Settings::MAP_KEYS.contains(key)));
        let options = lobby.options.iter().map(|option| {
            let texts = option.texts();
            (option.name.to_string(), texts[option.chosen].clone(), texts)
        });
        LobbyInfo { settings, options: options.collect() }
    }

    /// A player who is refused is told why, as their client cannot know.
    fn as_leader(
        &mut self,
        player: PlayerId,
        action: impl FnOnce(&mut Self) -> Verdict,
    ) -> Outcome {
        let verdict = match self.leader() {
            Some(leader) if leader == player => action(self),
            _ if self.store.globals.stage != Stage::Lobby && !self.has_a_code() => {
                Err((Refusal::WrongStage, "that can be done only in the lobby".into()))
            }
            _ => Err((Refusal::NotLeader, Refusal::NotLeader.to_string())),
        };
        verdict.map_err(|(refusal, why)| {
            self.events
                .push(Event::Told(Audience::Player(player), Message::Notice(why.into()).into()));
            refusal
        })
    }

    pub(super) fn set_as(&mut self, player: PlayerId, key: &str, value: &str) -> Outcome {
        self.as_leader(player, |cx| {
            let why = "settings can be changed only in the lobby";
            cx.expect_stage(Stage::Lobby).map_err(|refusal| (refusal, why.to_owned()))?;
            let events = cx.events.len();
            match key.strip_prefix(OPTION) {
                Some(name) => cx.choose_option(name, value),
                None => cx.choose_setting(key, value),
            }
            .map_err(|why| (Refusal::BadSetting, why))?;
            if cx.events.len() > events && cx.has(Hook::LobbySet) {
                cx.defer(Task::LobbySet(key.into()));
            }
            Ok(())
        })
    }

    fn choose_setting(&mut self, key: &str, value: &str) -> Result<(), String> {
        match self.store.lobby().open_settings() {
            keys if keys.contains(&key) => {}
            keys if keys.is_empty() => return Err("this game's settings are fixed".into()),
            keys => return Err(format!("a player can set {}", keys.join(", "))),
        }
        let new = self.settings_with(key, value).map_err(|error| error.to_string())?;
        match cap_passed(key, &new) {
            Some(most) => Err(format!("a player can set {key} to at most {most}")),
            None => self.set(key, value).map_err(|why| why.to_string()),
        }
    }

    fn choose_option(&mut self, name: &str, value: &str) -> Result<(), String> {
        let options = &self.store.lobby().options;
        let place =
            options.iter().position(|it| *it.name == *name).ok_or("the game has no such option")?;
        let texts = options[place].texts();
        let find =
            |is_same: fn(&str, &str) -> bool| texts.iter().position(|it| is_same(it, value.trim()));
        let chosen = find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case));
        let chosen = chosen.ok_or_else(|| format!("{name} must be {}", texts.join(" or ")))?;
        if self.edit_lobby(|lobby| lobby.options[place].chosen = chosen) {
            self.unready_everyone();
        }
        Ok(())
    }

    pub(super) fn set_ready(&mut self, player: PlayerId, ready: bool) -> Outcome {
        self.expect_stage(Stage::Lobby)?;
        self.store.edit_player(player, |player| player.ready = ready);
        Ok(())
    }

    pub(super) fn kick_as(&mut self, player: PlayerId, other: PlayerId) -> Outcome {
        self.store.rules().scripts_lobbies.then_some(()).ok_or(Refusal::BadValue)?;
        self.as_leader(player, |cx| {
            if cx.store.globals.stage == Stage::Running {
                return Err((
                    Refusal::WrongStage,
                    "nobody can be thrown out of a running match".into(),
                ));
            } else if other == player
                || cx.store.player(other).is_none_or(|it| it.presence == Presence::Away)
            {
                return Err((Refusal::UnknownPlayer, "there is no such other player here".into()));
            }
            cx.store.edit_lobby(|lobby| {
                lobby.banned.drain(..lobby.banned.len().saturating_sub(BANS - 1));
                lobby.banned.push(other);
            });
            cx.defer(Task::Kick(other, "the leader has thrown you out".into()));
            Ok(())
        })
    }

    pub(super) fn lock_as(&mut self, player: PlayerId, is_locked: bool) -> Outcome {
        self.store.rules().scripts_lobbies.then_some(()).ok_or(Refusal::BadValue)?;
        self.as_leader(player, |cx| {
            cx.edit_lobby(|lobby| lobby.is_locked = is_locked);
            Ok(())
        })
    }

    pub(super) fn pass_lead_as(&mut self, player: PlayerId, other: PlayerId) -> Outcome {
        self.store.rules().scripts_lobbies.then_some(()).ok_or(Refusal::BadValue)?;
        self.as_leader(player, |cx| {
            if !cx.store.player(other).is_some_and(may_lead) {
                return Err((
                    Refusal::UnknownPlayer,
                    "only a person who is connected can lead".into(),
                ));
            }
            cx.edit_lobby(|lobby| lobby.leader = Some(other));
            Ok(())
        })
    }
}
