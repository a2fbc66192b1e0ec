//! What a script can put on a screen: elements, which last, and cues, which happen once. Each is a map
//! of fields. This one table checks them, at run time and in `mordant check`, and makes their manual.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::limits::{CHAT_CHARS, HIGHLIGHTED_TILES, ID_END, MAP_SIDE, TEXT_CHARS};
use super::value::Value;

/// An element of a screen, a cue, or the extras of a panel or of its row. `docs/screen.md` lists their
/// fields. One that is missing, or of another type, reads as none. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields(Option<Arc<BTreeMap<Arc<str>, Value>>>);

impl Fields {
    /// One field.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.as_ref()?.get(name)
    }

    /// One that is a text.
    pub fn text(&self, name: &str) -> Option<&str> {
        if let Value::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    /// One that is a number, and fits.
    pub fn number<T: TryFrom<i64>>(&self, name: &str) -> Option<T> {
        if let Value::Int(number) = self.get(name)? { T::try_from(*number).ok() } else { None }
    }

    /// Whether one is there and true.
    pub fn flag(&self, name: &str) -> bool {
        self.get(name) == Some(&Value::Bool(true))
    }

    /// The items of one that is a list.
    pub fn list(&self, name: &str) -> &[Value] {
        if let Some(Value::List(items)) = self.get(name) { items } else { &[] }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether it is an element of this type, such as `"button"`.
    pub fn is(&self, form: &str) -> bool {
        self.text("type") == Some(form)
    }

    /// Whether one is a clone of the other. An element that was sent twice is equal, and not the same.
    #[doc(hidden)]
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// With one field set, or removed by [`Value::Nothing`].
    #[doc(hidden)]
    #[must_use]
    pub fn with(self, name: &str, value: Value) -> Self {
        let mut map = Arc::unwrap_or_clone(self.0.unwrap_or_default());
        match value {
            Value::Nothing => map.remove(name),
            value => map.insert(name.into(), value),
        };
        Value::Map(map.into()).into()
    }
}

/// Anything but a map has no fields.
impl From<Value> for Fields {
    fn from(value: Value) -> Self {
        Self(if let Value::Map(map) = value { Some(map).filter(|it| !it.is_empty()) } else { None })
    }
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        Self::Map(fields.0.unwrap_or_default())
    }
}

/// What a field may hold.
#[derive(Clone, Copy, Debug)]
enum Sort {
    /// A number is taken as its text.
    Text,
    Number(i64, i64),
    Flag,
    Icon,
    Key,
    Does,
    Tiles,
    Kinds,
}

const COLOUR: Sort = Sort::Number(0, 0xFF_FFFF);
const PLACE: Sort = Sort::Number(0, MAP_SIDE as i64 - 1);
const SIDE: Sort = Sort::Number(1, MAP_SIDE as i64);
const UNIT: Sort = Sort::Number(0, ID_END as i64);
const KIND: Sort = Sort::Number(0, u16::MAX as i64);

/// The kinds in an order of drawing.
const KINDS: usize = 256;

impl Sort {
    /// The value as it is kept, if it is of this sort.
    fn admit(self, value: &Value) -> Option<Value> {
        let all = |sort: Self, items: &[Value]| items.iter().all(|it| sort.admit(it).is_some());
        let fits = match (self, value) {
            (Self::Text | Self::Icon, Value::Text(text)) => {
                return Some(text.chars().take(TEXT_CHARS).collect::<String>().as_str().into());
            }
            (Self::Text | Self::Key, Value::Int(number)) => {
                return self.admit(&number.to_string().as_str().into());
            }
            (Self::Text | Self::Key | Self::Icon, Value::Char(letter)) => {
                return self.admit(&letter.to_string().as_str().into());
            }
            (Self::Key, Value::Text(key)) => {
                let key = if &**key == " " { "space".into() } else { key.to_ascii_lowercase() };
                let is_free = |it: &u8| it.is_ascii_alphanumeric() && !b"wasd".contains(it);
                let is_a_key = key == "space" || matches!(key.as_bytes(), [it] if is_free(it));
                return is_a_key.then(|| key.as_str().into());
            }
            (Self::Number(least, most), Value::Int(number)) => (least..=most).contains(number),
            (Self::Flag, Value::Bool(_)) => true,
            (Self::Icon, _) => return KIND.admit(value),
            (Self::Does, Value::Text(text)) => matches!(&**text, "interact" | "attack"),
            (Self::Does, Value::Int(key)) => (0..=255).contains(key),
            (Self::Kinds, Value::List(kinds)) => kinds.len() <= KINDS && all(KIND, kinds),
            (Self::Tiles, Value::List(tiles)) => {
                let is_tile =
                    |it: &Value| matches!(it, Value::List(it) if it.len() == 2 && all(PLACE, it));
                tiles.len() <= HIGHLIGHTED_TILES && tiles.iter().all(is_tile)
            }
            _ => false,
        };
        fits.then(|| value.clone())
    }

    fn describe(self) -> String {
        match self {
            Self::Text => "a text or a number".into(),
            Self::Number(least, most) => format!("a number from {least} to {most}"),
            Self::Flag => "true or false".into(),
            Self::Icon => "a unit's kind, or a picture's name".into(),
            Self::Key => "\"space\", a digit, or a letter other than w, a, s and d".into(),
            Self::Does => "\"interact\", \"attack\" or an action key's number".into(),
            Self::Tiles => format!("an array of up to {HIGHLIGHTED_TILES} [x, y]"),
            Self::Kinds => format!("an array of up to {KINDS} kinds"),
        }
    }
}

/// A type of element, or another map of fields, as the manual lists it.
#[derive(Debug)]
pub struct Form {
    /// For an element, its `type`.
    pub name: &'static str,
    /// What it is, and what its fields mean.
    pub description: &'static str,
    needed: &'static [(&'static str, Sort)],
    optional: &'static [(&'static str, Sort)],
}

macro_rules! forms {
    ($($(#[doc = $doc:literal])+ $name:ident($($needed:ident: $first:expr),*; $($optional:ident: $sort:expr),*))*) => {
        [$(Form {
            name: stringify!($name),
            description: concat!($($doc),+).trim_ascii(),
            needed: &[$((stringify!($needed), $first)),*],
            optional: &[$((stringify!($optional), $sort)),*],
        }),*]
    };
}

/// The types of element.
pub static ELEMENTS: [Form; 8] = forms! {
    /// A control on a phone, a key, and a line of the help. It calls `on_button`, unless it `does`
    /// `"interact"`, `"attack"` or an action key's number. `key` is `"space"`, a digit, or a letter but for
    /// those of WASD. Buttons are sorted by `order`, and then by name.
    button(label: Sort::Text; key: Sort::Key, icon: Sort::Icon, does: Sort::Does, order: Sort::Number(-1000, 1000), disabled: Sort::Flag)
    /// Large words over the game, with smaller `detail` below.
    banner(text: Sort::Text; detail: Sort::Text, colour: COLOUR)
    /// A clock that runs down from `ms`, and stays at 0. It calls nothing: set a timer too.
    countdown(ms: Sort::Number(0, u32::MAX as i64); text: Sort::Text, colour: COLOUR)
    /// Marks `tiles`, an array of `[x, y]` such as `reachable` gives.
    highlight(tiles: Sort::Tiles; colour: COLOUR)
    /// Words over the tile at `x` and `y`, or for one player over a `unit`.
    label(text: Sort::Text; x: PLACE, y: PLACE, unit: UNIT, colour: COLOUR)
    /// Asks one player for a line of at `most` so many characters, which starts as `value`. It goes when
    /// they answer or cancel, and calls `on_answer`.
    prompt(text: Sort::Text; value: Sort::Text, most: Sort::Number(1, CHAT_CHARS as i64))
    /// Fixes the camera on a rectangle of tiles, by default the whole map. Nobody sees more for it.
    camera(; x: PLACE, y: PLACE, width: SIDE, height: SIDE)
    /// The kinds of unit that are drawn `below` all others, and `above` them, each from the bottom up.
    order(; below: Sort::Kinds, above: Sort::Kinds)
};

/// The other maps of fields.
pub static FORMS: [Form; 3] = forms! {
    /// Any of: a speech bubble (`say`), rising words (`float`) and an `effect`, which need a `unit`, or `x`
    /// and `y`; a `sound`, a passing `banner` and a `shake`. One with a place reaches only those who see it.
    /// It lasts for `ms`.
    cue(; say: Sort::Text, float: Sort::Text, effect: Sort::Text, sound: Sort::Text, banner: Sort::Text, shake: Sort::Flag, unit: UNIT, x: PLACE, y: PLACE, colour: COLOUR, ms: Sort::Number(1, 60_000))
    /// The extras of `show_menu`: `text` that wraps, as for dialogue; a portrait; and whether it `stays`
    /// open after a choice.
    menu(; text: Sort::Text, icon: Sort::Icon, stays: Sort::Flag)
    /// A row of any panel, in place of a text or `[label, value]`. In a menu, one that is `disabled` cannot
    /// be chosen.
    row(label: Sort::Text; value: Sort::Text, icon: Sort::Icon, colour: COLOUR, disabled: Sort::Flag)
};

pub(crate) static CUE: &Form = &FORMS[0];
pub(crate) static MENU: &Form = &FORMS[1];
pub(crate) static ROW: &Form = &FORMS[2];

impl Form {
    /// That of an element with this `type`.
    pub(crate) fn of_element(name: Option<&str>) -> Result<&'static Self, String> {
        ELEMENTS.iter().find(|it| Some(it.name) == name).ok_or_else(|| {
            let all = ELEMENTS.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
            let given = name.map(|it| format!(", not {it:.40}")).unwrap_or_default();
            format!("an element's type is one of {all}{given}")
        })
    }

    /// The names of its fields. Those that may be left out end in `?`.
    pub fn fields(&self) -> String {
        let optional = self.optional.iter().map(|it| format!("{}?", it.0));
        let all: Vec<_> = self.needed.iter().map(|it| it.0.to_owned()).chain(optional).collect();
        all.join(", ")
    }

    /// The fields as they are kept. One whose value is not known yet is judged by its name alone.
    pub(crate) fn check<'a>(
        &'static self,
        given: impl Iterator<Item = (&'a str, Option<&'a Value>)>,
    ) -> Result<Fields, String> {
        let (form, mut kept) = (self.name, BTreeMap::new());
        let is_element = ELEMENTS.iter().any(|it| it.name == form);
        for (name, value) in given.filter(|it| !(is_element && it.0 == "type")) {
            let name = if name == "color" { "colour" } else { name };
            let field = self.needed.iter().chain(self.optional).find(|it| it.0 == name);
            let (name, sort) = field.ok_or_else(|| {
                format!("{form} has no field {name:.40}: it has {}", self.fields())
            })?;
            let wrong = || format!("{form}'s {name} is {}", sort.describe());
            match value {
                Some(Value::Nothing) => None,
                Some(value) => kept.insert((*name).into(), sort.admit(value).ok_or_else(wrong)?),
                None => kept.insert((*name).into(), Value::Nothing),
            };
        }
        let has = |name: &str| kept.contains_key(name);
        let needs_place = form == "label" || ["say", "float", "effect"].into_iter().any(has);
        if let Some((name, _)) = self.needed.iter().find(|it| !has(it.0)) {
            return Err(format!("{form} needs the field {name}"));
        } else if has("x") != has("y") || has("x") && has("unit") {
            return Err(format!("{form} has x and y together, and then no unit"));
        } else if needs_place && !has("x") && !has("unit") {
            return Err(format!("{form} needs a place: a unit, or x and y"));
        }
        kept.extend(is_element.then(|| ("type".into(), form.into())));
        Ok(Value::Map(kept.into()).into())
    }

    /// The same, for a map that a script has made.
    pub(crate) fn admit(&'static self, given: &Fields) -> Result<Fields, String> {
        self.check(given.0.iter().flat_map(|it| it.iter()).map(|(name, it)| (&**name, Some(it))))
    }
}
