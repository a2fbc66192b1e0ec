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
    /// Once in a world's life, in its first tick.
    Start: on_start() since 1,
    /// In the new script, after a reload.
    Reload: on_reload() since 1,
    /// At the end of each tick.
    Tick: on_tick(tick) since 1,
    /// A timer is due.
    Timer: on_timer(name, data) since 1,
    /// A player's units are on the map: for the first time, or back from being away.
    PlayerJoined: on_player_joined(player) since 1,
    /// Just before a player's units go.
    PlayerLeft: on_player_left(player) since 1,
    /// One of a player's units stepped or was shoved.
    PlayerMoved: on_player_moved(player, x, y) since 1,
    /// Any unit stepped or was shoved.
    UnitMoved: on_unit_moved(unit, x, y) since 1,
    /// A unit moved onto a marked tile.
    Enter: on_enter(unit, x, y, mark) since 1,
    /// A player used Interact on the tile in front.
    Interact: on_interact(unit, x, y) since 1,
    /// An attack hit.
    Attack: on_attack(attacker, target) since 1,
    /// A unit lost hit points.
    Damage: on_damage(unit, amount, attacker) since 1,
    /// A unit has no hit points left. Unless this gives it some, it is removed.
    Death: on_death(unit, killer) since 1,
    /// A line was said.
    Chat: on_chat(player, channel, text) since 1,
    /// An action key was pressed.
    Action: on_action(player, key) since 1,
    /// A row of a player's menu was chosen.
    Menu: on_menu(player, menu, choice) since 1,
    /// A client sent a message of its own.
    Message: on_message(player, name, data) since 1,
    /// The operator typed `do NAME WORDS…`.
    Command: on_command(name, words) since 1,
    /// A unit has ended a move or an attack-move.
    Arrived: on_unit_arrived(unit) since 1,
    /// All armies are placed, and the match begins.
    MatchStart: on_match_start() since 1,
    /// The match has ended.
    MatchEnd: on_match_end(winners) since 1,
    /// Under `mordant chaos`, on a copy of the world, to report a broken rule.
    Check: on_check() since 1,
    /// Judges a step or shove onto a tile.
    CanStep: can_step(unit, x, y) since 1,
    /// Judges an attack that would hit.
    CanAttack: can_attack(attacker, target) since 1,
    /// Judges damage.
    CanDamage: can_damage(unit, amount, attacker) since 1,
    /// Judges a chat line.
    CanChat: can_chat(player, channel, text) since 1,
    /// Judges an order that a player gives to some of their units.
    CanOrder: can_order(player, units, order) since 2,
}

impl Hook {
    pub(crate) fn name(self) -> &'static str {
        self.signature().name
    }
}

/// As a script would write it, such as `on_tick(tick)`.
impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let params: Vec<_> = self.params.iter().map(|(name, _)| *name).collect();
        write!(f, "{}({})", self.name, params.join(", "))
    }
}
