//! A value of any type by chance, for bots that try a game's commands.

use std::cell::Cell;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::error::ValueError;
use crate::model::limits::VALUE_DEPTH;
use crate::model::random::Random;

type Outcome<T> = Result<T, ValueError>;

/// None if the type will not have what came up.
pub(crate) fn guess<T: DeserializeOwned>(seed: u64) -> Option<T> {
    T::deserialize(Guess { random: &Cell::new(Random::new(seed)), depth: 0 }).ok()
}

#[derive(Clone, Copy)]
struct Guess<'a> {
    random: &'a Cell<Random>,
    depth: usize,
}

impl Guess<'_> {
    fn below(self, end: usize) -> usize {
        let mut random = self.random.get();
        let number = random.below(end as u64);
        self.random.set(random);
        number as usize
    }

    fn parts(self, count: usize) -> Outcome<impl Iterator<Item = Self>> {
        let part = Self { depth: self.depth + 1, ..self };
        (part.depth < VALUE_DEPTH / 2)
            .then(|| std::iter::repeat_n(part, count))
            .ok_or_else(|| ValueError::new("too deep"))
    }
}

impl IntoDeserializer<'_, ValueError> for Guess<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! guesses {
    ($this:ident, $visitor:ident; $($method:ident($($param:tt: $type:ty),*) => $body:expr;)*) => {$(
        fn $method<V: Visitor<'de>>($this, $($param: $type,)* $visitor: V) -> Outcome<V::Value> {
            $body
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Guess<'_> {
    type Error = ValueError;

    guesses! { self, visitor;
        // Mostly small, so that it names a player, a unit or a tile that is there.
        deserialize_any() => visitor.visit_u64(self.below([4, 12, 12, 64, 128][self.below(5)]) as u64);
        deserialize_bool() => visitor.visit_bool(self.below(2) == 0);
        deserialize_char() => visitor.visit_char('a');
        deserialize_str() => visitor.visit_str(["", "a", "hello"][self.below(3)]);
        deserialize_string() => self.deserialize_str(visitor);
        deserialize_option() => if self.below(3) == 0 { visitor.visit_none() } else { visitor.visit_some(self) };
        deserialize_unit() => visitor.visit_unit();
        deserialize_unit_struct(_: &str) => visitor.visit_unit();
        deserialize_newtype_struct(_: &str) => visitor.visit_newtype_struct(self);
        deserialize_seq() => self.deserialize_tuple(self.below(4), visitor);
        deserialize_tuple(len: usize) => visitor.visit_seq(SeqDeserializer::new(self.parts(len)?));
        deserialize_tuple_struct(_: &str, len: usize) => self.deserialize_tuple(len, visitor);
        deserialize_struct(_: &str, fields: &[&str]) => self.deserialize_tuple(fields.len(), visitor);
        deserialize_map() => visitor.visit_map(MapDeserializer::new(self.parts(self.below(3))?.map(|it| (it, it))));
        deserialize_enum(_: &str, variants: &[&str]) => visitor.visit_enum(Variant(self, self.below(variants.len())));
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 bytes byte_buf identifier ignored_any
    }
}

struct Variant<'a>(Guess<'a>, usize);

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        seed.deserialize(self.1.into_deserializer()).map(|it| (it, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = ValueError;

    fn unit_variant(self) -> Outcome<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        seed.deserialize(self.0.parts(1)?.next().expect("there is one"))
    }

    guesses! { self, visitor;
        tuple_variant(len: usize) => de::Deserializer::deserialize_tuple(self.0, len, visitor);
        struct_variant(fields: &[&str]) => self.tuple_variant(fields.len(), visitor);
    }
}
