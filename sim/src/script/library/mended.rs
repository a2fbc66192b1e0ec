//! What all versions of the rules withdraw or replace.

use rhai::packages::{
    BasicArrayPackage, BasicMapPackage, BasicMathPackage, BitFieldPackage, CorePackage,
    LogicPackage, MoreStringPackage, Package,
};
use rhai::{
    Array, Dynamic, EvalAltResult, FnPtr, FuncRegistration, ImmutableString, Map, Module,
    NativeCallContext,
};

use super::format::name_of;
use super::letters;
use crate::rules::budget;
use crate::script::limits::{ARRAY_ITEMS, TEXT_BYTES};
use crate::script::syntax::Outcome;
use crate::script::{convert, meter, unicode, weight};

/// Pays for the copy of an item that a script's function is given.
type PayForCopy = fn(&Dynamic) -> Result<(), String>;

pub(in crate::script) fn mended(pay: PayForCopy) -> Module {
    let mut module = Module::new();
    CorePackage::init(&mut module);
    BitFieldPackage::init(&mut module);
    LogicPackage::init(&mut module);
    BasicMathPackage::init(&mut module);
    BasicArrayPackage::init(&mut module);
    BasicMapPackage::init(&mut module);
    MoreStringPackage::init(&mut module);
    // Else each look-up that misses would hash the name of every function.
    module.register_lazy_functions();
    withdraw(&mut module);
    mend(&mut module, pay);
    letters::register(&mut module);
    module
}

fn gone(context: &NativeCallContext<'_>) -> Outcome<()> {
    Err(format!("{} cannot be used in a Mordant script", context.fn_name()).into())
}

/// The other forms of what is withdrawn and mended here, which rules 1 left open.
pub(super) fn close_the_rest(module: &mut Module, pay: PayForCopy) {
    type Context<'a> = NativeCallContext<'a>;
    module.set_native_fn("get_fn_metadata_list", |it: Context<'_>, _: &str, _: i64| gone(&it));
    let changing = |name| FuncRegistration::new(name).with_purity(false);
    changing("sort").set_into_module(
        module,
        move |it: Context<'_>, items: &mut Array, name: &str| {
            sorted(&it, items.clone(), &FnPtr::new(name)?, pay).map(|sorted| *items = sorted)
        },
    );
    for (name, verdict) in [("drain", true), ("retain", false)] {
        changing(name).set_into_module(
            module,
            move |it: Context<'_>, items: &mut Array, name: &str| {
                sift(&it, items, &FnPtr::new(name)?, verdict, pay)
            },
        );
    }
    let dedup = move |it: Context<'_>, items: &mut Array, same: FnPtr| {
        items.dedup_by(|later, earlier| {
            let is_paid = pay(earlier).and_then(|()| pay(later)).is_ok();
            let ask = || same.call_raw(&it, None, [earlier.clone(), later.clone()]);
            is_paid && ask().is_ok_and(|answer| answer.as_bool() == Ok(true))
        });
    };
    changing("dedup").set_into_module(module, dedup);
    changing("dedup").set_into_module(
        module,
        move |it: Context<'_>, items: &mut Array, name: &str| {
            FnPtr::new(name).map(|same| dedup(it, items, same))
        },
    );
    FuncRegistration::new("debug").set_into_module(module, |it: &mut FnPtr| name_of(it).to_owned());
}

fn withdraw(module: &mut Module) {
    type Context<'a> = NativeCallContext<'a>;
    // It blocks the tick.
    module.set_native_fn("sleep", |it: Context<'_>, _: i64| gone(&it));
    // They make values that the meter does not know, or compile text.
    module.set_native_fn("to_blob", |it: Context<'_>, _: &str| gone(&it));
    module.set_native_fn("parse_json", |it: Context<'_>, _: &str| gone(&it));
    // They answer in hash order.
    module.set_native_fn("get_fn_metadata_list", |it: Context<'_>| gone(&it));
    module.set_native_fn("get_fn_metadata_list", |it: Context<'_>, _: &str| gone(&it));
}

fn mend(module: &mut Module, pay: PayForCopy) {
    for name in ["name", "get$name", "to_string", "to_debug"] {
        FuncRegistration::new(name)
            .set_into_module(module, |it: &mut FnPtr| name_of(it).to_owned());
    }

    module.set_native_fn("to_json", |map: Map| -> Outcome<String> {
        let (map, mut json) = (map.into(), String::new());
        convert::to_value(&map)?;
        letters::push_json(&mut json, &map);
        meter::make(json.len());
        Ok(json)
    });

    // When its comparer fails, rhai's sort falls back on an order that differs between machines.
    for name in ["sort", "sort_by"] {
        let sort = move |context: NativeCallContext<'_>, items: &mut Array, comparer: FnPtr| {
            sorted(&context, items.clone(), &comparer, pay).map(|sorted| *items = sorted)
        };
        FuncRegistration::new(name).with_purity(false).set_into_module(module, sort);
    }
    for name in ["order", "order_by"] {
        module.set_native_fn(
            name,
            move |context: NativeCallContext<'_>, items: Array, comparer: FnPtr| {
                sorted(&context, items, &comparer, pay)
            },
        );
    }

    // rhai's own allocate before they check, or do any amount of work for one operation, and
    // padding with an empty text never ends.
    macro_rules! changing {
        ($name:literal, $function:expr) => {
            FuncRegistration::new($name).with_purity(false).set_into_module(module, $function)
        };
    }
    type Text = ImmutableString;
    macro_rules! splitting {
        ($($delimiter:ty),*) => {$(
            module.set_native_fn("split", |text: &str, at: $delimiter| pieces(text.split(at)));
            module.set_native_fn("rsplit", |text: &str, at: $delimiter| pieces(text.rsplit(at)));
            module.set_native_fn("split", |text: &str, at: $delimiter, most: i64| pieces(text.splitn(count(most), at)));
            module.set_native_fn("rsplit", |text: &str, at: $delimiter, most: i64| pieces(text.rsplitn(count(most), at)));
        )*};
    }
    splitting!(&str, char);
    module.set_native_fn("split", |text: &str| pieces(unicode::split_whitespace(text)));
    module.set_native_fn("to_chars", |text: &str| -> Outcome<Array> {
        meter::make(weight::ITEM_BYTES * text.len());
        budget::pay(text.len() / 4)?;
        Ok(text.chars().map(Dynamic::from).collect())
    });
    changing!("drain", move |context: NativeCallContext<'_>, items: &mut Array, test: FnPtr| sift(
        &context, items, &test, true, pay
    ));
    changing!(
        "retain",
        move |context: NativeCallContext<'_>, items: &mut Array, test: FnPtr| sift(
            &context, items, &test, false, pay
        )
    );
    changing!("replace", |text: &mut Text, old: &str, new: &str| replace(text, old, new));
    changing!("replace", |text: &mut Text, old: char, new: &str| replace(
        text,
        &old.to_string(),
        new
    ));
    changing!("pad", |text: &mut Text, length: i64, with: &str| pad(text, length, with));
    changing!("pad", |text: &mut Text, length: i64, with: char| pad(
        text,
        length,
        &with.to_string()
    ));
}

/// Takes out the items for which `test` gives `verdict`, in one pass.
fn sift(
    context: &NativeCallContext<'_>,
    items: &mut Array,
    test: &FnPtr,
    verdict: bool,
    pay: PayForCopy,
) -> Outcome<Array> {
    let (mut kept, mut taken) = (Array::new(), Array::new());
    for (index, item) in (0_i64..).zip(&*items) {
        pay(item)?;
        let answer =
            test.call_raw(context, None, [item.clone()]).or_else(|error| match *error {
                EvalAltResult::ErrorFunctionNotFound(..) => {
                    test.call_raw(context, None, [item.clone(), index.into()])
                }
                _ => Err(error),
            })?;
        if (answer.as_bool() == Ok(true)) == verdict { &mut taken } else { &mut kept }
            .push(item.clone());
    }
    *items = kept;
    Ok(taken)
}

pub(super) fn count(most: i64) -> usize {
    most.clamp(1, ARRAY_ITEMS as i64) as usize
}

pub(super) fn pieces<'a>(pieces: impl Iterator<Item = &'a str>) -> Outcome<Array> {
    let own = |piece: &str| {
        meter::make(weight::ITEM_BYTES + weight::TEXT_BYTES);
        budget::pay(1).map(|()| piece.into())
    };
    Ok(pieces.map(own).collect::<Result<_, _>>()?)
}

fn fit_text(bytes: u64) -> Outcome<()> {
    if bytes > TEXT_BYTES as u64 {
        return Err(format!("a text has at most {} KiB", TEXT_BYTES >> 10).into());
    }
    meter::make(bytes as usize);
    Ok(budget::pay(bytes as usize / 16)?)
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Outcome<()> {
    // Preparing a search takes long for a long pattern.
    let count = if old.len() > text.len() { 0 } else { text.matches(old).count() as u64 };
    fit_text(text.len() as u64 - count * old.len() as u64 + count * new.len() as u64)?;
    budget::pay(count as usize / 2)?;
    if count > 0 {
        *text = text.as_str().replace(old, new).into();
    }
    Ok(())
}

fn pad(text: &mut ImmutableString, length: i64, with: &str) -> Outcome<()> {
    fit_text(length.max(0) as u64)?;
    let missing = (length.max(0) as usize).saturating_sub(text.chars().count());
    let letters = with.chars().count().max(1);
    let rest: String = with.chars().take(missing % letters).collect();
    text.make_mut().push_str(&(with.repeat(missing / letters) + &*rest));
    Ok(())
}

/// A stable merge sort. The standard library's may change which pairs it compares, and the
/// comparer is a script that can tell.
fn sorted(
    context: &NativeCallContext<'_>,
    mut items: Array,
    comparer: &FnPtr,
    pay: PayForCopy,
) -> Outcome<Array> {
    if items.len() < 2 {
        return Ok(items);
    }
    let right = sorted(context, items.split_off(items.len() / 2), comparer, pay)?;
    let left = sorted(context, items, comparer, pay)?;
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    let mut merged = Array::new();
    while let Some((a, b)) = left.peek().zip(right.peek()) {
        [a, b].into_iter().try_for_each(pay)?;
        let verdict = comparer.call_raw(context, None, [a.clone(), b.clone()])?;
        let in_order = verdict.as_int().map(|order| order <= 0).or_else(|_| verdict.as_bool());
        let in_order = in_order.map_err(|_| "a comparer returns a number or a boolean")?;
        merged.extend(if in_order { left.next() } else { right.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}
