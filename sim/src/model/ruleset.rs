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
}

static RULESETS: [Ruleset; RULES_VERSION as usize] =
    [Ruleset { version: 1 }, Ruleset { version: 2 }];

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
