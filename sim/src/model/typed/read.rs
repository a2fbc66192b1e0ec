//! From a value back to a game's type.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};

use super::error::ValueError;
use crate::model::value::Value;

impl Value {
    /// The reverse of [`of`](Self::of). An enum may also be given by its number, as scripts do.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, ValueError> {
        T::deserialize(Reader::Value(self))
    }
}

#[derive(Clone, Copy)]
enum Reader<'a> {
    Value(&'a Value),
    Key(&'a str),
}

impl<'a> Reader<'a> {
    fn text(self) -> Option<&'a str> {
        match self {
            Self::Key(text) => Some(text),
            Self::Value(Value::Text(text)) => Some(text),
            Self::Value(_) => None,
        }
    }

    fn entries(self) -> Option<MapDeserializer<'a, std::vec::IntoIter<(Self, Self)>, ValueError>> {
        let pair = |item: &'a Value| match item {
            Value::List(pair) if pair.len() == 2 => {
                Some((Self::Value(&pair[0]), Self::Value(&pair[1])))
            }
            _ => None,
        };
        let entries: Vec<_> = match self {
            Self::Value(Value::Map(map)) => {
                map.iter().map(|(key, value)| (Self::Key(key), Self::Value(value))).collect()
            }
            Self::Value(Value::List(pairs)) => pairs.iter().map(pair).collect::<Option<_>>()?,
            _ => return None,
        };
        Some(MapDeserializer::new(entries.into_iter()))
    }
}

impl<'de> IntoDeserializer<'de, ValueError> for Reader<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! wide_numbers {
    ($($method:ident: $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
            match self.text() {
                Some(text) => visitor.$visit(text.parse().map_err(ValueError::new)?),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'de> {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self {
            Self::Key(text) => visitor.visit_str(text),
            Self::Value(Value::Text(text)) => visitor.visit_str(text),
            Self::Value(Value::Nothing) => visitor.visit_unit(),
            Self::Value(Value::Bool(truth)) => visitor.visit_bool(*truth),
            Self::Value(Value::Int(number)) => visitor.visit_i64(*number),
            Self::Value(Value::Char(letter)) => visitor.visit_char(*letter),
            Self::Value(Value::List(items)) => {
                SeqDeserializer::new(items.iter().map(Self::Value)).deserialize_any(visitor)
            }
            Self::Value(Value::Map(_)) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.entries() {
            Some(entries) => entries.deserialize_any(visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self {
            Self::Value(Value::Int(number)) => visitor.visit_u64(number.cast_unsigned()),
            _ => self.deserialize_any(visitor),
        }
    }

    wide_numbers!(deserialize_i128: visit_i128, deserialize_u128: visit_u128);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self {
            Self::Value(Value::Nothing) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    /// Whoever reads nothing has no use for what is there.
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        match (self, self.text(), self.entries()) {
            (_, Some(name), _) => visitor.visit_enum(name.into_deserializer()),
            (_, _, Some(entries)) => visitor.visit_enum(MapAccessDeserializer::new(entries)),
            (Self::Value(Value::Int(number)), ..) => {
                visitor.visit_enum(u32::try_from(*number).unwrap_or(u32::MAX).into_deserializer())
            }
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string bytes byte_buf seq tuple tuple_struct
        struct identifier ignored_any
    }
}
