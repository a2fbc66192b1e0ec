//! What a world is given in place of `script`, in a build that lacks that feature.

use std::sync::Arc;

use crate::model::{Ruleset, Script, ScriptError};
use crate::rules::Hooks;

pub(crate) fn compile(source: &Script, _: &'static Ruleset) -> Result<Arc<dyn Hooks>, ScriptError> {
    Err(ScriptError {
        file: source.main().into(),
        line: 0,
        column: 0,
        hook: None,
        message: "this program runs no scripts: build mordant-sim with its feature `script`".into(),
        thrown: false,
        stack: Vec::new(),
    })
}

pub(crate) fn with_deep_stack<T>(run: impl FnOnce() -> T) -> T {
    run()
}
