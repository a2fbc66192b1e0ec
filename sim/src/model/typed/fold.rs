//! One walk over any serde type, which refuses what would differ between machines.

use std::marker::PhantomData;

use serde::ser::{self, Serialize};

use super::error::ValueError;

type Outcome<T = ()> = Result<T, ValueError>;

/// What the walk makes, from the leaves up.
pub(super) trait Form: Sized {
    type Items: Default;
    type Fields: Default;

    fn nothing() -> Self;
    fn is_nothing(&self) -> bool;
    fn some(self) -> Self;
    fn truth(truth: bool) -> Self;
    fn number(number: i64) -> Self;
    fn text(text: &str) -> Self;
    fn push(items: &mut Self::Items, item: Self);
    fn list(items: Self::Items) -> Self;
    /// A field that is skipped has no value.
    fn put(fields: &mut Self::Fields, name: &'static str, value: Option<Self>);
    fn record(fields: Self::Fields) -> Self;
    fn variant(name: &'static str, inner: Self) -> Self;
    /// The result of these two must not depend on the order.
    fn set(members: Vec<Self>) -> Self;
    fn map(entries: Vec<(Self, Self)>) -> Self;
}

#[inline]
pub(super) fn fold<F: Form>(value: &(impl Serialize + ?Sized)) -> Outcome<F> {
    value.serialize(Fold(PhantomData))
}

struct Fold<F>(PhantomData<F>);

/// A list, a struct or a map that is under way.
struct Open<F: Form, P> {
    variant: Option<&'static str>,
    parts: P,
    key: Option<F>,
}

impl<F: Form, P: Default> Open<F, P> {
    #[inline]
    fn new(variant: Option<&'static str>) -> Outcome<Self> {
        Ok(Self { variant, parts: P::default(), key: None })
    }

    #[inline]
    fn close(self, finish: impl FnOnce(P) -> F) -> Outcome<F> {
        let inner = finish(self.parts);
        Ok(match self.variant {
            Some(name) => F::variant(name, inner),
            None => inner,
        })
    }
}

macro_rules! leaves {
    ($($method:ident($($it:tt: $type:ty),*) => $form:expr;)*) => {$(
        #[inline]
        fn $method(self, $($it: $type),*) -> Outcome<F> {
            $form
        }
    )*};
}

type Name = &'static str;

const FLOAT: &str = "a float differs between machines: use an integer or the crate `fixed`";

#[expect(clippy::disallowed_types, reason = "floats are refused here")]
impl<F: Form> ser::Serializer for Fold<F> {
    type Ok = F;
    type Error = ValueError;
    type SerializeSeq = Open<F, F::Items>;
    type SerializeTuple = Open<F, F::Items>;
    type SerializeTupleStruct = Open<F, F::Items>;
    type SerializeTupleVariant = Open<F, F::Items>;
    type SerializeMap = Open<F, Vec<(F, F)>>;
    type SerializeStruct = Open<F, F::Fields>;
    type SerializeStructVariant = Open<F, F::Fields>;

    leaves! {
        serialize_bool(it: bool) => Ok(F::truth(it));
        serialize_i8(it: i8) => Ok(F::number(it.into()));
        serialize_i16(it: i16) => Ok(F::number(it.into()));
        serialize_i32(it: i32) => Ok(F::number(it.into()));
        serialize_i64(it: i64) => Ok(F::number(it));
        serialize_i128(it: i128) => Ok(F::text(&it.to_string()));
        serialize_u8(it: u8) => Ok(F::number(it.into()));
        serialize_u16(it: u16) => Ok(F::number(it.into()));
        serialize_u32(it: u32) => Ok(F::number(it.into()));
        serialize_u64(it: u64) => Ok(F::number(it.cast_signed()));
        serialize_u128(it: u128) => Ok(F::text(&it.to_string()));
        serialize_f32(_: f32) => Err(ValueError::new(FLOAT));
        serialize_f64(_: f64) => Err(ValueError::new(FLOAT));
        serialize_char(it: char) => Ok(F::text(it.encode_utf8(&mut [0; 4])));
        serialize_str(it: &str) => Ok(F::text(it));
        serialize_bytes(it: &[u8]) => fold(it);
        serialize_none() => Ok(F::nothing());
        serialize_unit() => Ok(F::nothing());
        serialize_unit_struct(_: Name) => Ok(F::record(F::Fields::default()));
        serialize_unit_variant(_: Name, _: u32, name: Name) => Ok(F::text(name));
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, inner: &T) -> Outcome<F> {
        let inner = Some(fold::<F>(inner)?).filter(|it| !it.is_nothing());
        let lost =
            || ValueError::new("Some(None) and Some(()) would come back as None: use an enum");
        inner.map(F::some).ok_or_else(lost)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, inner: &T) -> Outcome<F> {
        fold(inner)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        name: Name,
        inner: &T,
    ) -> Outcome<F> {
        fold(inner).map(|inner| F::variant(name, inner)).map_err(|error| error.within(name))
    }

    /// To serde a set is a list, so only its type's name tells that its order means nothing.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome<F> {
        let kind = std::any::type_name::<I>().split('<').next().unwrap_or_default();
        let mut items = items.into_iter().map(|item| fold(&item));
        if kind.ends_with("::HashSet") {
            return items.collect::<Outcome<_>>().map(F::set);
        }
        let mut list = F::Items::default();
        items.try_for_each(|item| item.map(|item| F::push(&mut list, item)))?;
        Ok(F::list(list))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Outcome<Self::SerializeSeq> {
        Open::new(None)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Outcome<Self::SerializeSeq> {
        Open::new(None)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: Name, _: usize) -> Outcome<Self::SerializeSeq> {
        Open::new(None)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        name: Name,
        _: usize,
    ) -> Outcome<Self::SerializeSeq> {
        Open::new(Some(name))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Outcome<Self::SerializeMap> {
        Open::new(None)
    }

    #[inline]
    fn serialize_struct(self, _: Name, _: usize) -> Outcome<Self::SerializeStruct> {
        Open::new(None)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        name: Name,
        _: usize,
    ) -> Outcome<Self::SerializeStruct> {
        Open::new(Some(name))
    }
}

macro_rules! lists {
    ($($trait:ident::$method:ident),*) => {$(
        impl<F: Form<Items = P>, P: Default> ser::$trait for Open<F, P> {
            type Ok = F;
            type Error = ValueError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Outcome {
                fold(item).map(|item| F::push(&mut self.parts, item))
            }

            #[inline]
            fn end(self) -> Outcome<F> {
                self.close(F::list)
            }
        }
    )*};
}

lists!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

macro_rules! records {
    ($($trait:ident),*) => {$(
        impl<F: Form<Fields = P>, P: Default> ser::$trait for Open<F, P> {
            type Ok = F;
            type Error = ValueError;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Outcome {
                let value = fold(value).map_err(|error| error.within(name))?;
                F::put(&mut self.parts, name, Some(value));
                Ok(())
            }

            #[inline]
            fn skip_field(&mut self, name: Name) -> Outcome {
                F::put(&mut self.parts, name, None);
                Ok(())
            }

            #[inline]
            fn end(self) -> Outcome<F> {
                self.close(F::record)
            }
        }
    )*};
}

records!(SerializeStruct, SerializeStructVariant);

impl<F: Form> ser::SerializeMap for Open<F, Vec<(F, F)>> {
    type Ok = F;
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
        fold(key).map(|key| self.key = Some(key))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        fold(value).map(|value| self.parts.extend(self.key.take().map(|key| (key, value))))
    }

    fn end(self) -> Outcome<F> {
        self.close(F::map)
    }
}
