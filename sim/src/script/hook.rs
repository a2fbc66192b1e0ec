//! The functions that a script may define, for the world to call.

macro_rules! hooks {
    ($($variant:ident: $name:ident($($param:ident),*),)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Hook {
            $($variant,)*
        }

        impl Hook {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }

            pub(crate) fn params(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$(stringify!($param)),*],)*
                }
            }
        }
    };
}

hooks! {
    Start: on_start(),
    Reload: on_reload(),
    Tick: on_tick(tick),
    Timer: on_timer(name, data),
    PlayerJoined: on_player_joined(player),
    PlayerLeft: on_player_left(player),
    PlayerMoved: on_player_moved(player, x, y),
    UnitMoved: on_unit_moved(unit, x, y),
    Enter: on_enter(unit, x, y, mark),
    Interact: on_interact(unit, x, y),
    Attack: on_attack(attacker, target),
    Damage: on_damage(unit, amount, attacker),
    Death: on_death(unit, killer),
    Chat: on_chat(player, channel, text),
    Action: on_action(player, key),
    Menu: on_menu(player, menu, choice),
    Message: on_message(player, name, data),
    Command: on_command(name, words),
    Arrived: on_unit_arrived(unit),
    MatchStart: on_match_start(),
    MatchEnd: on_match_end(winners),
    Check: on_check(),
    CanStep: can_step(unit, x, y),
    CanAttack: can_attack(attacker, target),
    CanDamage: can_damage(unit, amount, attacker),
    CanChat: can_chat(player, channel, text),
}

impl Hook {
    /// As a script would write it, such as `on_tick(tick)`.
    pub(crate) fn signature(self) -> String {
        format!("{}({})", self.name(), self.params().join(", "))
    }
}
