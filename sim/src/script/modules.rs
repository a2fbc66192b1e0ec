//! What an `import` means.

use std::collections::BTreeMap;

use rhai::{
    Engine, EvalAltResult, GlobalRuntimeState, Module, ModuleResolver, Position, Scope, Shared,
};

/// The imported files, by name. They travel in rhai's tag, where [`Recorded`] finds them.
#[derive(Clone, Default)]
pub(super) struct Modules(pub(super) Shared<BTreeMap<String, Shared<Module>>>);

/// Resolves `import` from the script's own files. rhai's default would read the disk.
pub(super) struct Recorded;

type Resolved = Result<Shared<Module>, Box<EvalAltResult>>;

impl ModuleResolver for Recorded {
    fn resolve(&self, _: &Engine, _: Option<&str>, path: &str, at: Position) -> Resolved {
        Err(EvalAltResult::ErrorModuleNotFound(path.to_owned(), at).into())
    }

    fn resolve_raw(
        &self,
        engine: &Engine,
        global: &mut GlobalRuntimeState,
        _: &mut Scope<'_>,
        path: &str,
        at: Position,
    ) -> Resolved {
        let name = resolve(global.source().unwrap_or_default(), path).ok();
        let found = name.and_then(|name| global.tag.read_lock::<Modules>()?.0.get(&name).cloned());
        found.map_or_else(|| self.resolve(engine, None, path, at), Ok)
    }
}

/// The name of the file that `path` means, in an `import` in the file `from`.
pub(super) fn resolve(from: &str, path: &str) -> Result<String, String> {
    let name = resolve_path(from, path)?;
    Ok(if name.to_ascii_lowercase().ends_with(".rhai") { name } else { name + ".rhai" })
}

/// The same for any file, with its ending as it is written.
pub(super) fn resolve_path(from: &str, path: &str) -> Result<String, String> {
    let outside = || "only files in the main file's folder, or below it, can be used".to_owned();
    if path.starts_with(['/', '\\']) || path.contains(':') {
        return Err(outside());
    }
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop().ok_or_else(outside)?,
            part => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}
