//! What a game's type is made into: a value to store and send, and a digest to hash.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::error::ValueError;
use super::fold::{Form, fold};
use crate::model::value::{ITEM_BYTES, Value};

impl Value {
    /// Any serde type as a value, much as JSON has it. A map whose keys are not texts is a list of
    /// pairs, a `u64` has the bits of an `i64`, and a float is refused.
    pub fn of(data: &(impl Serialize + ?Sized)) -> Result<Self, ValueError> {
        fold(data)
    }
}

impl Form for Value {
    type Items = Vec<Self>;
    type Fields = BTreeMap<Arc<str>, Self>;

    fn nothing() -> Self {
        Self::Nothing
    }

    fn is_nothing(&self) -> bool {
        *self == Self::Nothing
    }

    fn some(self) -> Self {
        self
    }

    fn truth(truth: bool) -> Self {
        truth.into()
    }

    fn number(number: i64) -> Self {
        number.into()
    }

    fn text(text: &str) -> Self {
        text.into()
    }

    fn push(items: &mut Vec<Self>, item: Self) {
        items.push(item);
    }

    fn list(items: Vec<Self>) -> Self {
        Self::List(items.into())
    }

    fn put(fields: &mut Self::Fields, name: &'static str, value: Option<Self>) {
        fields.extend(value.map(|value| (name.into(), value)));
    }

    fn record(fields: Self::Fields) -> Self {
        Self::Map(fields.into())
    }

    fn variant(name: &'static str, inner: Self) -> Self {
        Self::record([(name.into(), inner)].into())
    }

    fn set(mut members: Vec<Self>) -> Self {
        members.sort_by_cached_key(|member| {
            let mut bytes = Vec::new();
            member.write(&mut bytes);
            bytes
        });
        Self::list(members)
    }

    fn map(entries: Vec<(Self, Self)>) -> Self {
        let named = |(key, value): &(Self, Self)| match key {
            Self::Text(key) => Some((key.clone(), value.clone())),
            _ => None,
        };
        match entries.iter().map(named).collect() {
            Some(fields) => Self::record(fields),
            None => Self::set(entries.into_iter().map(|it| Self::list(vec![it.0, it.1])).collect()),
        }
    }
}

/// All of a value in one word, and no less than the room that it takes. The word is not well mixed:
/// that of a number is the number.
#[derive(Clone, Copy)]
pub(crate) struct Digest {
    pub(crate) word: u64,
    pub(crate) bytes: usize,
    pub(crate) depth: usize,
    is_nothing: bool,
}

const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Both halves of a product. A system may hash a million small structs in a tick, so a field costs
/// one multiplication.
#[inline]
fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word) * u128::from(SCATTER);
    ((product >> 64) as u64 ^ product as u64).wrapping_add(SCATTER)
}

impl Digest {
    #[inline]
    pub(crate) fn of(data: &impl Serialize) -> Result<Self, ValueError> {
        fold(data)
    }

    #[inline]
    fn leaf(word: u64) -> Self {
        Self { word, bytes: ITEM_BYTES, depth: 0, is_nothing: false }
    }

    /// `mix` forgets a state that equals its word, so nothing whole may look like the start of a list.
    #[inline]
    fn closed(self) -> Self {
        Self { word: !self.word.rotate_left(29), ..self }
    }

    #[inline]
    fn hold(&mut self, part: Self) {
        self.bytes = self.bytes.saturating_add(part.bytes);
        self.depth = self.depth.max(part.depth + 1);
    }
}

/// That of a list or a struct with nothing in it yet.
impl Default for Digest {
    #[inline]
    fn default() -> Self {
        Self { depth: 1, ..Self::leaf(SCATTER) }
    }
}

impl Form for Digest {
    type Items = Self;
    type Fields = Self;

    #[inline]
    fn nothing() -> Self {
        Self { is_nothing: true, ..Self::leaf(0) }
    }

    #[inline]
    fn is_nothing(&self) -> bool {
        self.is_nothing
    }

    #[inline]
    fn some(self) -> Self {
        Self { word: mix(!SCATTER, self.word), ..self }
    }

    #[inline]
    fn truth(truth: bool) -> Self {
        Self::leaf(truth.into())
    }

    #[inline]
    fn number(number: i64) -> Self {
        Self::leaf(number.cast_unsigned())
    }

    #[inline]
    fn text(text: &str) -> Self {
        Self { bytes: ITEM_BYTES + text.len(), ..Self::leaf(xxh3_64(text.as_bytes())) }
    }

    #[inline]
    fn push(items: &mut Self, item: Self) {
        items.word = mix(items.word, item.word);
        items.hold(item);
    }

    #[inline]
    fn list(items: Self) -> Self {
        items.closed()
    }

    #[inline]
    fn put(fields: &mut Self, name: &'static str, value: Option<Self>) {
        let value = value.unwrap_or_else(|| Self::text(name));
        Self::push(fields, Self { bytes: value.bytes.saturating_add(name.len()), ..value });
    }

    #[inline]
    fn record(fields: Self) -> Self {
        fields.closed()
    }

    #[inline]
    fn variant(name: &'static str, inner: Self) -> Self {
        let mut whole = Self { depth: 1, ..Self::text(name) }.closed();
        Self::push(&mut whole, inner);
        whole
    }

    fn set(members: Vec<Self>) -> Self {
        let mut set = Self::default();
        for member in members {
            set.word = set.word.wrapping_add(xxh3_64(&member.word.to_le_bytes()));
            set.hold(member);
        }
        set.closed()
    }

    fn map(entries: Vec<(Self, Self)>) -> Self {
        let pair = |(key, value)| {
            let mut pair = Self::default();
            [key, value].into_iter().for_each(|part| Self::push(&mut pair, part));
            pair
        };
        Self::set(entries.into_iter().map(pair).collect())
    }
}
