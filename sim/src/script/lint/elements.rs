//! Elements, cues and menus' extras that are written out wrongly, or whose hook is missing.

use crate::model::{CUE, Form, Hook, MENU, Value};
use crate::script::mentions::Call;

/// What is wrong with a call of one of the world's functions.
pub(super) fn objection(call: &Call, has: impl Fn(Hook) -> bool) -> Option<String> {
    let given = call.arguments.last()?.fields.as_ref()?;
    let field = |name: &str| given.iter().find(|it| it.0 == name).map(|it| it.1.as_ref());
    let form = match (call.name.as_str(), field("type")) {
        ("cue" | "cue_all", _) => Ok(CUE),
        ("show_menu", _) => Ok(MENU),
        ("show" | "show_all", Some(Some(Value::Text(name)))) => Form::of_element(Some(name)),
        ("show" | "show_all", None | Some(Some(_))) => Form::of_element(None),
        _ => return None,
    };
    let fields = given.iter().map(|(name, value)| (name.as_str(), value.as_ref()));
    let form = match form.and_then(|form| form.check(fields).map(|_| form.name)) {
        Ok(form) => form,
        Err(why) => return Some(why),
    };
    let hook = match form {
        "button" if field("does").is_none() => Hook::Button,
        "prompt" => Hook::Answer,
        _ => return None,
    };
    (!has(hook))
        .then(|| format!("this {form} calls the hook {}, and there is none", hook.signature()))
}
