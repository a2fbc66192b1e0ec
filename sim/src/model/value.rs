//! Plain data, as a script stores it and as it goes to and from clients.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::ids::{PlayerId, UnitId};
use super::limits;

/// A script's data. It is cheap to clone.
///
/// In JSON it is the natural value. In a binary format it is a byte string, in the encoding that
/// `docs/protocol.md` gives, because reading it back must bound its depth.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// rhai's `()`.
    #[default]
    Nothing,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// One character.
    Char(char),
    /// Text.
    Text(Arc<str>),
    /// An array.
    List(Arc<[Value]>),
    /// An object map.
    Map(Arc<BTreeMap<Arc<str>, Value>>),
}

pub(super) const ITEM_BYTES: usize = 8;
pub(super) const LIST_TAG: u8 = 6;
pub(super) const MAP_TAG: u8 = 7;

impl Value {
    /// Whether it is within [`limits::VALUE_DEPTH`] and [`limits::VALUE_BYTES`].
    pub(crate) fn is_within_limits(&self) -> bool {
        let mut room = limits::VALUE_BYTES;
        self.take_room(&mut room, limits::VALUE_DEPTH).is_some()
    }

    /// The same, for one that is inside a list or a map.
    pub(crate) fn is_within_limits_as_entry(&self) -> bool {
        let mut room = limits::VALUE_BYTES;
        self.take_room(&mut room, limits::VALUE_DEPTH - 1).is_some()
    }

    /// Its size, as the limits count it. It must be within them.
    pub(crate) fn size(&self) -> usize {
        let mut room = limits::VALUE_BYTES;
        self.take_room(&mut room, limits::VALUE_DEPTH);
        limits::VALUE_BYTES - room
    }

    fn take_room(&self, room: &mut usize, depth: usize) -> Option<()> {
        *room = room.checked_sub(ITEM_BYTES)?;
        match self {
            Self::Text(text) => *room = room.checked_sub(text.len())?,
            Self::List(items) => {
                let depth = depth.checked_sub(1)?;
                items.iter().try_for_each(|item| item.take_room(room, depth))?;
            }
            Self::Map(entries) => {
                let depth = depth.checked_sub(1)?;
                for (key, value) in &**entries {
                    *room = room.checked_sub(key.len())?;
                    value.take_room(room, depth)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Reads what [`write`](Self::write) wrote, of any size.
    pub(crate) fn take(bytes: &mut &[u8]) -> Option<Self> {
        read(bytes, limits::VALUE_DEPTH)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Nothing => out.push(0),
            Self::Bool(truth) => out.push(1 + u8::from(*truth)),
            Self::Int(number) => put(out, &(3_u8, number)),
            Self::Char(letter) => put(out, &(4_u8, letter)),
            Self::Text(text) => put(out, &(5_u8, text)),
            Self::List(items) => {
                put(out, &(LIST_TAG, items.len()));
                items.iter().for_each(|item| item.write(out));
            }
            Self::Map(entries) => {
                put(out, &(MAP_TAG, entries.len()));
                for (key, value) in &**entries {
                    put(out, key);
                    value.write(out);
                }
            }
        }
    }
}

pub(super) fn put(out: &mut Vec<u8>, fields: &impl Serialize) {
    *out = postcard::to_extend(fields, std::mem::take(out)).expect("a Vec grows");
}

/// What an encoded value can be read into.
pub(crate) trait Build: Sized {
    /// From a value that is no list or map.
    fn plain(value: &Value) -> Self;
    fn text(text: &str) -> Self;
    fn list(items: Vec<Self>) -> Self;
    fn map(entries: Vec<(&str, Self)>) -> Self;
}

impl Build for Value {
    fn plain(value: &Value) -> Self {
        value.clone()
    }

    fn text(text: &str) -> Self {
        text.into()
    }

    fn list(items: Vec<Self>) -> Self {
        Self::List(items.into())
    }

    fn map(entries: Vec<(&str, Self)>) -> Self {
        Self::Map(Arc::new(entries.into_iter().map(|(key, it)| (key.into(), it)).collect()))
    }
}

/// Each item takes a byte at least, so a false count runs out of bytes before memory.
pub(super) fn read<T: Build>(bytes: &mut &[u8], depth: usize) -> Option<T> {
    fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
        let (fields, rest) = postcard::take_from_bytes(bytes).ok()?;
        *bytes = rest;
        Some(fields)
    }
    Some(match take::<u8>(bytes)? {
        0 => T::plain(&Value::Nothing),
        tag @ (1 | 2) => T::plain(&Value::Bool(tag == 2)),
        3 => T::plain(&Value::Int(take(bytes)?)),
        4 => T::plain(&Value::Char(take(bytes)?)),
        5 => T::text(take(bytes)?),
        LIST_TAG => {
            let (count, depth) = (take::<u32>(bytes)?, depth.checked_sub(1)?);
            T::list((0..count).map(|_| read(bytes, depth)).collect::<Option<_>>()?)
        }
        MAP_TAG => {
            let (count, depth) = (take::<u32>(bytes)?, depth.checked_sub(1)?);
            let entry = |_| Some((take::<&str>(bytes)?, read(bytes, depth)?));
            T::map((0..count).map(entry).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            let mut bytes = Vec::new();
            self.write(&mut bytes);
            return serializer.serialize_bytes(&bytes);
        }
        match self {
            Self::Nothing => serializer.serialize_unit(),
            Self::Bool(truth) => truth.serialize(serializer),
            Self::Int(number) => number.serialize(serializer),
            Self::Char(letter) => letter.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Map(entries) => entries.serialize(serializer),
        }
    }
}

/// Reads the binary form alone: JSON does not tell a character from a text.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut bytes = <&[u8]>::deserialize(deserializer)?;
        let value = read::<Self>(&mut bytes, limits::VALUE_DEPTH);
        (value.filter(|value| bytes.is_empty() && value.is_within_limits()))
            .ok_or_else(|| D::Error::custom("not a value within the limits"))
    }
}

macro_rules! conversions {
    ($($type:ty: |$it:ident| $value:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($it: $type) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    bool: |truth| Self::Bool(truth);
    i64: |number| Self::Int(number);
    u8: |number| Self::Int(number.into());
    u16: |number| Self::Int(number.into());
    u32: |number| Self::Int(number.into());
    PlayerId: |id| Self::Int(id.0 as i64);
    UnitId: |id| Self::Int(id.0 as i64);
    Option<UnitId>: |id| id.map_or(Self::Nothing, Self::from);
    &str: |text| Self::Text(text.into());
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
