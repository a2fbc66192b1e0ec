//! What players are told and shown, beside the map and its units.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::element::Fields;
use super::geometry::Rect;
use super::ids::PlayerId;
use super::records::Holder;
use super::value::Value;

/// Who a message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// One player.
    Player(PlayerId),
    /// The players who can see one of these tiles.
    Near(Rect),
    /// All players.
    All,
}

/// Where a chat line goes. On any other channel than these two, the script alone hears it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel(pub u8);

impl Channel {
    /// To those who can see the speaker.
    pub const NEAR: Self = Self(0);
    /// To everyone.
    pub const ALL: Self = Self(1);
}

/// Something that is said once.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Message {
    /// Words from the script.
    Notice(Arc<str>),
    /// Words from a player.
    Chat {
        /// Who.
        from: PlayerId,
        /// Their name, or nothing.
        name: Arc<str>,
        /// Where.
        channel: Channel,
        /// What.
        text: Arc<str>,
    },
    /// Data from the script, for a client that knows the game.
    Data {
        /// What it is about.
        name: Arc<str>,
        /// The data.
        value: Value,
    },
    /// Speech, an effect, a sound or the like.
    Cue(Fields),
}

/// The panels that a player can be shown, one of each. The number is the one on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PanelKind {
    /// The score table, the same for all.
    Scores = 0,
    /// The player's own figures.
    Status = 1,
    /// Choices, of which the player picks one.
    Menu = 2,
}

impl PanelKind {
    /// All of them, by number.
    pub const ALL: &[Self] = &[Self::Scores, Self::Status, Self::Menu];

    /// Whose screen a player's panel of this kind is on.
    pub(crate) fn screen(self, player: PlayerId) -> Option<PlayerId> {
        (self != Self::Scores).then_some(player)
    }

    /// Where it is kept among the script's values.
    pub(crate) fn address(self, screen: Option<PlayerId>) -> (Holder, &'static str) {
        (Holder::Screen(screen), ["scores", "status", "menu"][self as usize])
    }
}

/// A table that stays on a player's screen until the script changes it. It is world state, so a
/// player who joins later is shown it too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panel {
    /// What the script calls it. A choice from a menu gives this back.
    pub name: Arc<str>,
    /// Its heading.
    pub title: Arc<str>,
    /// Each with a label and a value.
    pub rows: Vec<(Arc<str>, Arc<str>)>,
    /// A menu's `text`, `icon` and `stays`, and under `rows` the [style](Self::style) of each.
    pub extras: Fields,
}

impl Panel {
    /// A panel with these fields.
    pub fn new(name: Arc<str>, title: Arc<str>, rows: Vec<(Arc<str>, Arc<str>)>) -> Self {
        Self { name, title, rows, extras: Fields::default() }
    }

    /// A row's `icon`, `colour` and `disabled`.
    pub fn style(&self, row: usize) -> Fields {
        self.extras.list("rows").get(row).cloned().unwrap_or_default().into()
    }

    /// As pairs of texts: the name and title, then the rows. Any extras come last.
    pub(crate) fn into_value(self) -> Value {
        let pairs = [(self.name, self.title)].into_iter().chain(self.rows);
        let pairs = pairs.map(|(left, right)| Value::from_iter([left, right].map(Value::Text)));
        pairs.chain((!self.extras.is_empty()).then(|| self.extras.into())).collect()
    }

    pub(crate) fn from_value(value: &Value) -> Option<Self> {
        let Value::List(pairs) = value else { return None };
        let extras = Fields::from(pairs.last()?.clone());
        let mut pairs =
            pairs[..pairs.len() - usize::from(!extras.is_empty())].iter().map(|pair| match pair {
                Value::List(pair) => match &**pair {
                    [Value::Text(left), Value::Text(right)] => Some((left.clone(), right.clone())),
                    _ => None,
                },
                _ => None,
            });
        let (name, title) = pairs.next()??;
        Some(Self { name, title, rows: pairs.collect::<Option<_>>()?, extras })
    }
}
