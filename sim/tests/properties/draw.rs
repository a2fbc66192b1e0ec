//! Draws a value of any type from some bytes, by way of its `Deserialize`. So it knows of each
//! variant and field that the type has now, and of each that it gets later.

use std::collections::{BTreeMap, BTreeSet};

use mordant_sim::Settings;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde_json::{Error, Value as Json};

const TEXTS: &[&str] =
    &["a", "Ada", "ada ", "", "a b", "\u{202e}\0", "circle", "all", "anywhere", "/a b"];
const NUMBERS: &[&str] = &["0", "1", "2", "3", "30", "150", "2000", "-1"];

/// Values as a script or client would give them: nothing, 3, "a", [true] and #{a: ()}.
const VALUES: &[&[u8]] = &[b"\0", b"\x03\x06", b"\x05\x01a", b"\x06\x01\x02", b"\x07\x01\x01a\0"];

/// What bytes cannot be expected to spell, and what has been met.
#[derive(Default)]
pub(crate) struct Stock {
    /// For the types that have these names, some values to choose from.
    pub(crate) ready_made: BTreeMap<&'static str, Vec<Json>>,
    /// Every variant of each enum that was drawn, as `Enum::variant`.
    pub(crate) variants: BTreeSet<String>,
}

impl Stock {
    pub(crate) fn draw<T: DeserializeOwned>(&mut self, bytes: &[u8]) -> Option<T> {
        T::deserialize(&mut Draw { bytes: bytes.iter(), stock: self }).ok()
    }
}

struct Draw<'a> {
    bytes: std::slice::Iter<'a, u8>,
    stock: &'a mut Stock,
}

impl Draw<'_> {
    fn below(&mut self, end: usize) -> usize {
        self.bytes.next().map_or(0, |byte| usize::from(*byte) % end)
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }

    /// Mostly small, so that it names a player, a unit or a tile that is there.
    fn number(&mut self, most: u64) -> u64 {
        match self.below(16) {
            0 => self.pick(&[most, most / 2, 1 << 53, 4096]).min(most),
            1..5 => self.below(24) as u64,
            _ => self.below(5) as u64,
        }
    }

    fn ready_made(&mut self, name: &str) -> Option<Json> {
        let count = self.stock.ready_made.get(name)?.len();
        let place = self.below(count);
        Some(self.stock.ready_made[name][place].clone())
    }
}

macro_rules! numbers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.visit_u64(self.number(<$type>::MAX as u64))
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Draw<'_> {
    type Error = Error;

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        panic!("teach this file to draw {}", &visitor as &dyn de::Expected)
    }

    serde::forward_to_deserialize_any! { f32 f64 char unit unit_struct map identifier ignored_any }

    numbers! {
        deserialize_u8: u8, deserialize_u16: u16, deserialize_u32: u32, deserialize_u64: u64,
        deserialize_i8: i8, deserialize_i16: i16, deserialize_i32: i32, deserialize_i64: i64
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.below(2) == 1)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let texts = self.pick(&[TEXTS, NUMBERS, NUMBERS, Settings::KEYS, Settings::LOBBY_KEYS]);
        let times = if self.below(32) == 31 { 600 } else { 1 };
        visitor.visit_string(self.pick(texts).repeat(times))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_bytes(self.pick(VALUES))
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.below(2) == 0 { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let count = self.below(4);
        self.deserialize_tuple(count, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        count: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_seq(Items(self, count))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        count: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(count, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.ready_made(name) {
            Some(json) => json.deserialize_newtype_struct(name, visitor),
            None => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.ready_made(name) {
            Some(json) => json.deserialize_struct(name, fields, visitor),
            None => self.deserialize_tuple(fields.len(), visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.stock.variants.extend(variants.iter().map(|variant| format!("{name}::{variant}")));
        let variant = self.below(variants.len());
        visitor.visit_enum(Items(self, variant))
    }
}

/// So many items, or the variant of this number.
struct Items<'a, 'b>(&'a mut Draw<'b>, usize);

impl<'de> de::SeqAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        seed.deserialize(&mut *self.0).map(Some)
    }
}

impl<'de> de::EnumAccess<'de> for Items<'_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self), Error> {
        seed.deserialize((self.1 as u32).into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(self.0)
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Items(self.0, count))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.tuple_variant(fields.len(), visitor)
    }
}
