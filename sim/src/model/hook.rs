//! The functions that a game may define, for the world to call.

/// A hook, or a function that scripts can call, as the manual lists it.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// What a script calls it.
    pub name: &'static str,
    /// The name of each parameter, and for a function its type in Rust.
    pub params: &'static [(&'static str, &'static str)],
    /// When it runs, or what it does.
    pub description: &'static str,
    /// The operations that a call costs. One whose work grows pays for that too.
    pub price: u32,
    /// The first rules version that has it.
    pub since: u32,
}

/// What starting a hook costs, in operations.
const CALL_OPS: u32 = 10;

macro_rules! hooks {
    ($($(#[doc = $doc:literal])+ $variant:ident: $name:ident($($param:ident),*) since $since:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Hook {
            $($(#[doc = $doc])+ $variant,)*
        }

        impl Hook {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn signature(self) -> &'static Signature {
                const ALL: &[Signature] = &[$(Signature {
                    name: stringify!($name),
                    params: &[$((stringify!($param), "")),*],
                    description: concat!($($doc),+).trim_ascii(),
                    price: CALL_OPS,
                    since: $since,
                }),*];
                &ALL[self as usize]
            }
        }
    };
}

hooks! {
    /// Once in a world's life, in its first tick. If it fails, the next reload runs it in place of
    /// `on_reload`.
    Start: on_start() since 1,
    /// In the new script, after a reload. Data and timers are kept: migrate them here.
    Reload: on_reload() since 1,
    /// At the end of each tick.
    Tick: on_tick(tick) since 1,
    /// A timer is due.
    Timer: on_timer(name, data) since 1,
    /// A player's units are on the map: for the first time, or back from being away, with their data.
    PlayerJoined: on_player_joined(player) since 1,
    /// Just before a player's units go. A guest's data goes too, and a named player is away. For a version
    /// 2 player whose connection ended, that is `player.grace_ms` later.
    PlayerLeft: on_player_left(player) since 1,
    /// One of a player's units stepped or was shoved. A teleport is no move.
    PlayerMoved: on_player_moved(player, x, y) since 1,
    /// Any unit stepped or was shoved.
    UnitMoved: on_unit_moved(unit, x, y) since 1,
    /// A unit stepped or was shoved onto a tile that `mark_tile` has marked.
    Enter: on_enter(unit, x, y, mark) since 1,
    /// A player used Interact on the tile in front.
    Interact: on_interact(unit, x, y) since 1,
    /// An attack hit. Its damage is done by then.
    Attack: on_attack(attacker, target) since 1,
    /// A unit lost hit points. `attacker` may be `()`.
    Damage: on_damage(unit, amount, attacker) since 1,
    /// A unit has no hit points left. Unless this gives it some, it is removed. A player with no unit sees
    /// nothing until `spawn_unit` gives them one.
    Death: on_death(unit, killer) since 1,
    /// A line was said. Channel 0 reaches those who see the speaker, and 1 everyone. Only the script hears
    /// the others.
    Chat: on_chat(player, channel, text) since 1,
    /// An action key was pressed: 1 to 9 in the viewer.
    Action: on_action(player, key) since 1,
    /// A row of a player's open menu was chosen, counting from 0. The menu has closed, unless it `stays`.
    Menu: on_menu(player, menu, choice) since 1,
    /// A client sent a message of its own. Trust nothing in it.
    Message: on_message(player, name, data) since 1,
    /// The operator typed `do NAME WORDS…`, or a website called the API. `words` is an array of texts, and
    /// `"two words"` in quotes is one. The caller gets what this gives, or what it throws.
    Command: on_command(name, words) since 1,
    /// A unit has ended a move or an attack-move, at its tile or as near as it could get.
    Arrived: on_unit_arrived(unit) since 1,
    /// All armies are placed, and `on_start` and each `on_player_joined` have run.
    MatchStart: on_match_start() since 1,
    /// The match has ended. `winners` is an array of players.
    MatchEnd: on_match_end(winners) since 1,
    /// Only under `mordant chaos`, on a copy of the world. To report a broken rule, `throw` a text or
    /// return `false`.
    Check: on_check() since 1,
    /// Judges a step or shove onto a tile.
    CanStep: can_step(unit, x, y) since 1,
    /// Judges an attack that would hit, and an enemy that an attack-move would turn aside for.
    CanAttack: can_attack(attacker, target) since 1,
    /// Judges damage, from an attack or from `damage`.
    CanDamage: can_damage(unit, amount, attacker) since 1,
    /// Judges a chat line.
    CanChat: can_chat(player, channel, text) since 1,
    /// Judges a player's order to an array of their units, and none that the script gives. `order` is as in
    /// `orders_of`, with `queued`, and may be `"stop"`.
    CanOrder: can_order(player, units, order) since 2,
    /// Judges a player who is new to this world, and whose data it can read. A text refuses them too,
    /// and is the reason that they get.
    CanJoin: can_join(player) since 2,
    /// A timer that was set on a player is due, in whichever room they now are.
    PlayerTimer: on_player_timer(player, name, data) since 2,
    /// A player is about to go to another room. `on_player_left` follows.
    TransferOut: on_transfer_out(player, room) since 2,
    /// A player has come from another room. It follows `on_player_joined`.
    TransferIn: on_transfer_in(player, from) since 2,
    /// A player could not go to that room, and is where they were.
    TransferFailed: on_transfer_failed(player, room, reason) since 2,
    /// Another room has called `send_to_room`.
    RoomMessage: on_room_message(from, name, data) since 2,
    /// What this room sent could not be delivered.
    MessageFailed: on_message_failed(room, name, data, reason) since 2,
    /// The best of a leaderboard have changed.
    ScoresChanged: on_scores_changed(board) since 2,
    /// A lobby opens: at first, after each match and after a reload there.
    Lobby: on_lobby() since 2,
    /// A player is in the lobby: newly, or back from a match.
    LobbyJoined: on_lobby_joined(player) since 2,
    /// Just before a player leaves the lobby, other than for its match.
    LobbyLeft: on_lobby_left(player) since 2,
    /// The leader has changed a setting, or an option, whose key is `option.NAME`.
    LobbySet: on_lobby_set(key) since 2,
    /// Gives the damage that is to be done in place of `amount`, or `()` to leave it. It comes before
    /// `can_damage`, and is held to the same: if it fails, there is none.
    AdjustDamage: adjust_damage(unit, amount, attacker) since 2,
    /// An attack hit nothing.
    Miss: on_miss(attacker) since 2,
    /// A player typed `/NAME TEXT`, which is then never said aloud. `name` is in lower case. If this
    /// gives false, they are told that there is no such command.
    ChatCommand: on_chat_command(player, name, text) since 2,
    /// Judges the name of a player who is new, or is being renamed. A text refuses it too, and is the
    /// reason that they get.
    CanName: can_name(name) since 2,
    /// A player pressed a button that they are shown, and that is not disabled.
    Button: on_button(player, name) since 2,
    /// A player clicked or tapped a tile, which they need not see. `unit` is the one that they hit, if they
    /// see it, or `()`.
    Click: on_click(player, x, y, unit) since 2,
    /// A player answered a prompt, which has gone. `text` is `()` if they cancelled it.
    Answer: on_answer(player, name, text) since 2,
    /// A player closed their menu, and chose nothing.
    MenuClosed: on_menu_closed(player, menu) since 2,
}

impl Hook {
    pub(crate) fn name(self) -> &'static str {
        self.signature().name
    }

    /// Whether a number or a text that it gives means something.
    pub(crate) fn has_an_answer(self) -> bool {
        matches!(self, Self::CanJoin | Self::CanName | Self::AdjustDamage)
    }
}

/// The steps for which a hook runs. What is absent limits nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct HookFilter {
    /// The kinds of unit, sorted.
    pub(crate) units: Option<Vec<u16>>,
    /// The kinds of tile, sorted. With `marked`, either will do.
    pub(crate) tiles: Option<Vec<u16>>,
    pub(crate) marked: bool,
}

impl HookFilter {
    /// The hooks that can have one.
    pub(crate) const HOOKS: [Hook; 4] =
        [Hook::CanStep, Hook::PlayerMoved, Hook::UnitMoved, Hook::Enter];

    #[inline]
    pub(crate) fn passes(
        &self,
        unit_kind: u16,
        tile_kind: u16,
        is_marked: impl FnOnce() -> bool,
    ) -> bool {
        let has =
            |kinds: &Option<Vec<u16>>, kind| Some(kinds.as_ref()?.binary_search(&kind).is_ok());
        has(&self.units, unit_kind) != Some(false)
            && (has(&self.tiles, tile_kind).unwrap_or(!self.marked) || self.marked && is_marked())
    }
}

/// As a script would write it, such as `on_tick(tick)`.
impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let params: Vec<_> = self.params.iter().map(|(name, _)| *name).collect();
        write!(f, "{}({})", self.name, params.join(", "))
    }
}
