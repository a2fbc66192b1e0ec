//! Comparing, searching and sorting, which rhai does slowly, or with a copy for each item.

use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

use rhai::{Array, Dynamic, FuncRegistration, ImmutableString, Map, Module};

use super::format::kind_of;
use crate::rules::budget;
use crate::script::meter;
use crate::script::syntax::Outcome;
use crate::script::weight::{ITEM_BYTES, PER_ITEM, TEXT_BYTES, Weight, is_scalar};

pub(super) fn register(module: &mut Module) {
    let changing = |name| FuncRegistration::new(name).with_purity(false);
    for (name, wanted) in [("==", true), ("!=", false)] {
        let arrays =
            move |a: &mut Array, b: Array| -> Outcome<bool> { Ok(arrays_equal(a, &b)? == wanted) };
        let maps = move |a: &mut Map, b: Map| -> Outcome<bool> { Ok(maps_equal(a, &b)? == wanted) };
        FuncRegistration::new(name).set_into_module(module, arrays);
        FuncRegistration::new(name).set_into_module(module, maps);
    }
    let contains = |items: &mut Array, item: Dynamic| -> Outcome<bool> {
        Ok(position(items, &item, 0)?.is_some())
    };
    FuncRegistration::new("contains").set_into_module(module, contains);
    let from = |items: &mut Array, item: Dynamic, start: i64| -> Outcome<i64> {
        let start = if start < 0 { start.saturating_add(items.len() as i64).max(0) } else { start };
        Ok(position(items, &item, start.min(items.len() as i64) as usize)?
            .map_or(-1, |at| at as i64))
    };
    FuncRegistration::new("index_of").set_into_module(module, from);
    FuncRegistration::new("index_of")
        .set_into_module(module, move |items: &mut Array, item: Dynamic| from(items, item, 0));
    // rhai would first try a text as a function's name, and call it.
    let text =
        move |items: &mut Array, text: ImmutableString, start: i64| from(items, text.into(), start);
    FuncRegistration::new("index_of").set_into_module(module, text);
    FuncRegistration::new("index_of")
        .set_into_module(module, move |items: &mut Array, it: ImmutableString| text(items, it, 0));
    changing("dedup").set_into_module(module, |items: &mut Array| {
        items.dedup_by(|a, b| {
            budget::pay_parts(PER_ITEM).and_then(|()| equal(a, b)).unwrap_or(false)
        });
    });
    for name in ["mixin", "+="] {
        changing(name)
            .set_into_module(module, |entries: &mut Map, more: Map| merge(entries, more, true));
    }
    changing("fill_with")
        .set_into_module(module, |entries: &mut Map, more: Map| merge(entries, more, false));
    module.set_native_fn("+", |mut entries: Map, more: Map| {
        // rhai would build a bare map anew.
        merge(&mut entries, more, true).map(|()| Dynamic::from_map(entries))
    });
    changing("pad").set_into_module(module, pad);
    for (sort_name, order_name, is_descending) in
        [("sort", "order", false), ("sort_desc", "order_desc", true)]
    {
        changing(sort_name)
            .set_into_module(module, move |items: &mut Array| sort(items, is_descending));
        module.set_native_fn(order_name, move |mut items: Array| {
            sort(&mut items, is_descending).map(|()| items)
        });
    }
    FuncRegistration::new("keys").set_into_module(module, |entries: &mut Map| -> Outcome<Array> {
        meter::make((ITEM_BYTES + TEXT_BYTES) * entries.len());
        budget::pay_parts(16 * entries.len().saturating_sub(8))?;
        Ok(entries.keys().map(|key| key.clone().into()).collect())
    });
}

/// Where an item first is, from `start` on. It pays for each that it looks at.
pub(super) fn position(
    items: &[Dynamic],
    wanted: &Dynamic,
    start: usize,
) -> Result<Option<usize>, String> {
    for (at, item) in items.iter().enumerate().skip(start) {
        budget::pay_parts(PER_ITEM)?;
        if equal(item, wanted)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

fn arrays_equal(a: &[Dynamic], b: &[Dynamic]) -> Result<bool, String> {
    if a.len() != b.len() {
        return Ok(false);
    }
    for (a, b) in a.iter().zip(b) {
        budget::pay_parts(PER_ITEM)?;
        if !equal(a, b)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn maps_equal(a: &Map, b: &Map) -> Result<bool, String> {
    if a.len() != b.len() {
        return Ok(false);
    }
    for ((key_a, a), (key_b, b)) in a.iter().zip(b) {
        budget::pay_parts(3 * PER_ITEM + key_a.len() / 8)?;
        if key_a != key_b || !equal(a, b)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal(a: &Dynamic, b: &Dynamic) -> Result<bool, String> {
    macro_rules! as_both {
        ($type:ty, |$a:ident, $b:ident| $answer:expr) => {
            if let Some($a) = a.read_lock::<$type>()
                && let Some($b) = b.read_lock::<$type>()
            {
                return $answer;
            }
        };
    }
    if a.is_int() || b.is_int() {
        return Ok(a.is_int() && b.is_int() && a.as_int() == b.as_int());
    }
    budget::spend_parts(PER_ITEM);
    as_both!(ImmutableString, |a, b| {
        budget::spend_parts(if a.len() == b.len() { a.len() / 16 } else { 0 });
        Ok(*a == *b)
    });
    as_both!(Array, |a, b| arrays_equal(&a, &b));
    as_both!(Map, |a, b| maps_equal(&a, &b));
    as_both!(bool, |a, b| Ok(*a == *b));
    as_both!(char, |a, b| Ok(*a == *b));
    as_both!(Range<i64>, |a, b| Ok(*a == *b));
    as_both!(RangeInclusive<i64>, |a, b| Ok(*a == *b));
    let spells = |text: &Dynamic, letter: &Dynamic| {
        let text = text.read_lock::<ImmutableString>();
        text.zip(letter.as_char().ok()).is_some_and(|(text, letter)| text.chars().eq([letter]))
    };
    match a.type_id() == b.type_id() {
        true if a.is_unit() => Ok(true),
        true => Err(format!("== cannot compare {} with another", kind_of(a))),
        false => Ok(spells(a, b) || spells(b, a)),
    }
}

/// It goes through `entries` only if `more`, which is paid for, is of much the same size.
fn merge(entries: &mut Map, mut more: Map, overwrites: bool) -> Outcome<()> {
    budget::pay(if entries.len() > 32 { 2 * more.len() } else { more.len().saturating_sub(8) })?;
    if more.len() < entries.len().max(32) / 2 {
        more.retain(|key, _| overwrites || !entries.contains_key(key));
        entries.extend(more);
        return Ok(());
    } else if !overwrites {
        std::mem::swap(entries, &mut more);
    }
    entries.append(&mut more);
    Ok(())
}

fn pad(items: &mut Array, length: i64, item: Dynamic) -> Outcome<()> {
    let missing = length.saturating_sub(items.len() as i64).clamp(0, 1 << 30) as u64;
    let each = Weight::of(&item)?;
    let times = |each: usize| (missing * each.min(1 << 30) as u64).min(1 << 31) as usize;
    let bytes = if is_scalar(&item) { 0 } else { each.bytes };
    meter::make(times(ITEM_BYTES + bytes));
    budget::pay_parts(times(2 * PER_ITEM + 2 * each.parts))?;
    items.extend(std::iter::repeat_n(item, missing as usize));
    Ok(())
}

fn sort(items: &mut Array, is_descending: bool) -> Outcome<()> {
    let [first, _, ..] = &items[..] else { return Ok(()) };
    if items.iter().any(|item| item.type_id() != first.type_id()) {
        return Err("items of different types cannot be sorted".into());
    }
    // Up to this many levels are in the price of going through the array.
    let levels = (items.len().ilog2() as usize).saturating_sub(4);
    let directed = |order: Ordering| if is_descending { order.reverse() } else { order };
    if first.is_string() {
        let texts = items.iter().filter_map(Dynamic::read_lock::<ImmutableString>);
        let bytes: usize = texts.map(|text| text.len()).sum();
        budget::pay_parts(levels * (PER_ITEM * items.len() + bytes / 16))?;
        let mut texts: Vec<_> =
            items.drain(..).filter_map(|it| it.into_immutable_string().ok()).collect();
        texts.sort_unstable_by(|a, b| directed(a.cmp(b)));
        items.extend(texts.into_iter().map(Dynamic::from));
    } else if is_scalar(first) {
        budget::pay_parts(levels * items.len())?;
        let number = |it: &Dynamic| {
            let other = || {
                it.as_char().map_or(i64::from(it.as_bool() == Ok(true)), |it| u32::from(it).into())
            };
            it.as_int().unwrap_or_else(|_| other())
        };
        let (first, mut numbers) = (first.clone(), items.iter().map(number).collect::<Vec<_>>());
        numbers.sort_unstable_by(|a, b| directed(a.cmp(b)));
        for (item, number) in items.iter_mut().zip(numbers) {
            *item = match () {
                () if first.is_int() => number.into(),
                () if first.is_bool() => (number == 1).into(),
                () if first.is_char() => char::from_u32(number as u32).unwrap_or_default().into(),
                () => Dynamic::UNIT,
            };
        }
    } else {
        return Err(
            format!("to sort items that are each {}, give a comparer", kind_of(first)).into()
        );
    }
    Ok(())
}
