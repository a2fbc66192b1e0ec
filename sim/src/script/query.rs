//! An expression that somebody asks of a world. It has all that a hook of its script has.

use super::program::{Program, QUERY};
use super::{context, convert, meter, sandbox};
use crate::model::{Script, ScriptError, Value};
use crate::rules::{Ctx, Tracer};

const QUERY_OPS: u32 = 10_000_000;

/// The file that an error in the expression itself names.
const FILE: &str = "the expression";

/// Whatever it changes stays, so this is for a copy of a world. The outer error is one of syntax.
pub(crate) fn evaluate(
    cx: &mut Ctx,
    expression: &str,
) -> Result<Result<Value, ScriptError>, ScriptError> {
    let (main, mut files) = match cx.store.script() {
        Some(script) => (script.main().to_owned(), script.files().clone()),
        None => Default::default(),
    };
    let text = files.entry(main.clone()).or_default();
    *text += &*format!("\n; fn {QUERY}() {{\n");
    let lines = text.lines().count() as u32;
    *text += &*format!("{expression}\n}}");
    let place = |error: ScriptError| match error.line.checked_sub(lines) {
        Some(line) if error.file == main && line as usize > expression.lines().count().max(1) => {
            ScriptError::new(FILE, rhai::Position::NONE, "it ends too soon")
        }
        Some(line) if error.file == main => ScriptError { file: FILE.into(), line, ..error },
        _ => error,
    };
    let (script, rules) = (Script::from_files(main.clone(), files), cx.store.rules());
    let program = Program::cached(&script, script.fingerprint(), rules).map_err(place)?;
    let Some(body) = &program.query else { return Ok(Ok(Value::Nothing)) };
    (cx.is_tracing, cx.tracer) = (false, Tracer::default());
    let call = || sandbox::with_game_engine(rules, |it| body.call(it, &program.global, &[]));
    let budget = (QUERY_OPS, "the limit for an expression");
    let (outcome, _) = context::lend(cx, || meter::with_budget(budget, rules.meters_by_use, call));
    Ok(outcome.map(|value| convert::to_answer(&value)).map_err(place))
}

pub(crate) fn holds(cx: &mut Ctx, expression: &str) -> bool {
    matches!(evaluate(cx, expression), Ok(Ok(Value::Bool(true))))
}
