//! The versions of the rules, and all that differs between them.
//!
//! Old rules only replay the ticks that were stored under them. Code asks for a named field here,
//! and never tests the version. Each hook and script function names its own first version.

/// The newest version of what a tick computes and of the hash. A new world has it, and a stored one
/// gets it by [`Input::Upgrade`](crate::Input::Upgrade).
pub const RULES_VERSION: u32 = 2;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Ruleset {
    pub(crate) version: u32,
    /// Whether a script pays for what it copies, and not for all that it names. It picks the meter,
    /// which also bounds a hook's memory and refuses to order values of two types.
    pub(crate) meters_by_use: bool,
    /// Whether work that a tick cannot afford waits in the world's queue, and a hook that failed is
    /// parked there. It picks the scheduler.
    pub(crate) owes_work: bool,
    /// Whether a table is hashed entry by entry, and a player without their units and commands, so that
    /// a change costs no more than itself.
    pub(crate) hashes_in_parts: bool,
    /// Whether names are compared by NFKC case folding.
    pub(crate) folds_names_fully: bool,
    /// Whether the nearest free place is one that can be walked to.
    pub(crate) places_by_foot: bool,
    /// Whether a menu that has changed gets a new name for its choices, and a new script closes it.
    pub(crate) versions_menus: bool,
    /// Whether a row of a panel can be a map, with an icon and a colour.
    pub(crate) styles_rows: bool,
    /// Whether dead units, and those of players whom the host sent away, are held still.
    pub(crate) freezes_units: bool,
    /// Whether an order is held to all that a step or an attack by hand is, and to a player's sight.
    pub(crate) orders_obey_rules: bool,
    /// Whether chance, and not ids, decides which unit acts first and which of two is attacked.
    pub(crate) draws_ties: bool,
    /// Whether a unit keeps its speed as its goal moves, and tries every way before it gives up.
    pub(crate) finds_every_way: bool,
    /// Whether a unit that chases or is blocked has no turn until it could act.
    pub(crate) spares_turns: bool,
    /// Whether a world can be one of a host's rooms, and its map can change in size.
    pub(crate) has_rooms: bool,
    /// Whether a lobby has a leader's commands, menus and timers, and what is set there lasts into
    /// the match.
    pub(crate) scripts_lobbies: bool,
    /// Whether an error says so when a player's id is given for a unit's, or the reverse.
    pub(crate) explains_ids: bool,
}

static RULESETS: [Ruleset; RULES_VERSION as usize] = [
    Ruleset {
        version: 1,
        meters_by_use: false,
        owes_work: false,
        hashes_in_parts: false,
        folds_names_fully: false,
        places_by_foot: false,
        versions_menus: false,
        styles_rows: false,
        freezes_units: false,
        orders_obey_rules: false,
        draws_ties: false,
        finds_every_way: false,
        spares_turns: false,
        has_rooms: false,
        scripts_lobbies: false,
        explains_ids: false,
    },
    Ruleset {
        version: 2,
        meters_by_use: true,
        owes_work: true,
        hashes_in_parts: true,
        folds_names_fully: true,
        places_by_foot: true,
        versions_menus: true,
        styles_rows: true,
        freezes_units: true,
        orders_obey_rules: true,
        draws_ties: true,
        finds_every_way: true,
        spares_turns: true,
        has_rooms: true,
        scripts_lobbies: true,
        explains_ids: true,
    },
];

impl Ruleset {
    pub(crate) fn of(version: u32) -> Option<&'static Self> {
        RULESETS.iter().find(|rules| rules.version == version)
    }

    pub(crate) fn newest() -> &'static Self {
        &RULESETS[RULESETS.len() - 1]
    }

    /// Its place in a table with a row for each version.
    pub(crate) fn index(&self) -> usize {
        self.version as usize - 1
    }

    /// Whether it has a hook or function that came with that version.
    pub(crate) fn includes(&self, since: u32) -> bool {
        since <= self.version
    }
}
