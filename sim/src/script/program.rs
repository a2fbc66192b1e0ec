//! A script, compiled and ready to call.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use rhai::{
    Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, GlobalRuntimeState, ImmutableString,
    Module, Position, Scope, Shared, StmtBlock,
};

use super::mentions::{self, Parsed};
use super::modules::Modules;
use super::{captures, context, convert, filters, meter, metering, sandbox, syntax};
use crate::model::{Hook, HookFilter, Ruleset, Script, ScriptError, Signature, Value};
use crate::rules::budget;

/// For the statements outside the functions of all files: enough to build a large table.
const LOAD_OPS: u32 = 2_000_000;

/// A thread keeps so many programs, and more while their sources come to under [`CACHED_BYTES`].
/// Past that, the oldest is compiled again when it is needed.
const CACHED: RangeInclusive<usize> = 4..=32;
const CACHED_BYTES: usize = 256 << 10;

/// The function that [`query`](super::query) adds to a script.
pub(super) const QUERY: &str = "expression_of_a_query_";

/// A script's fingerprint, and the version of the rules.
type Key = (u128, u32);

thread_local! {
    static CACHE: RefCell<VecDeque<(Key, Rc<Program>)>> = const { RefCell::new(VecDeque::new()) };
}

pub(super) struct Program {
    /// The main file's functions, imports and constants.
    pub(super) global: GlobalRuntimeState,
    /// By hook.
    bodies: Vec<Option<Body>>,
    pub(super) query: Option<Body>,
    pub(super) filters: Vec<(Hook, HookFilter)>,
    pub(super) printed: Vec<Arc<str>>,
    source_bytes: usize,
}

impl Program {
    pub(super) fn cached(
        script: &Script,
        fingerprint: u128,
        rules: &Ruleset,
    ) -> Result<Rc<Self>, ScriptError> {
        let wanted = (fingerprint, rules.version);
        let find = |cache: &VecDeque<(Key, Rc<Self>)>| {
            cache.iter().find(|(key, _)| *key == wanted).map(|(_, program)| program.clone())
        };
        if let Some(program) = CACHE.with_borrow(find) {
            return Ok(program);
        }
        let program = Rc::new(sandbox::with_game_engine(rules, |engine| {
            Self::compile(engine, script, rules)
        })?);
        CACHE.with_borrow_mut(|cache| {
            cache.push_front((wanted, program.clone()));
            let sums = cache.iter().scan(0, |sum, (_, it)| {
                *sum += it.source_bytes;
                Some(*sum)
            });
            let fitting = sums.take_while(|sum| *sum < CACHED_BYTES).count();
            cache.truncate(fitting.clamp(*CACHED.start(), *CACHED.end()));
        });
        Ok(program)
    }

    pub(super) fn forget_all() {
        CACHE.take();
    }

    fn compile(engine: &Engine, script: &Script, rules: &Ruleset) -> Result<Self, ScriptError> {
        let files = script.metered(rules)?;
        let main = files.last().expect("there is a main file");
        let load = || run_top_level(engine, main, link(engine, &files, rules)?);
        let metered = || meter::with_budget((LOAD_OPS, "loading"), rules.meters_by_use, load).0;
        let ((global, printed), filters) = filters::declared_by(|| context::withhold(metered));
        let body = |hook: &Hook| {
            let Signature { name, params, since, .. } = *hook.signature();
            rules.includes(since).then(|| Body::of(main, name, params.len())).flatten()
        };
        let source_bytes = script.files().values().map(String::len).sum();
        Ok(Self {
            source_bytes,
            global: global?,
            bodies: Hook::ALL.iter().map(body).collect(),
            query: Body::of(main, QUERY, 0),
            filters,
            printed,
        })
    }

    pub(super) fn body(&self, hook: Hook) -> Option<&Body> {
        self.bodies[hook as usize].as_ref()
    }
}

/// The statements of a function. They are run as they stand, and not through a call, because rhai
/// forgets the line of an endless loop or recursion on its way out of one.
pub(super) struct Body {
    params: Vec<ImmutableString>,
    block: Expr,
    /// What the last call worked with. One that ends well leaves no more in that than numbers.
    spare: Cell<Option<Box<(GlobalRuntimeState, Scope<'static>)>>>,
}

impl Body {
    pub(super) fn of(file: &Parsed, name: &str, params: usize) -> Option<Self> {
        let [function, written] =
            [&file.ast, &file.as_written].map(|it| it.shared_lib().get_script_fn(name, params));
        let (function, span) = (function?, &written?.body);
        let mut block = syntax::statements_of(function);
        block.set_position(span.start_position(), span.end_position());
        Some(Self {
            params: function.params.to_vec(),
            block: Expr::Stmt(block.into()),
            spare: Cell::new(None),
        })
    }

    pub(super) fn position(&self) -> Position {
        self.block.position()
    }

    pub(super) fn call(
        &self,
        engine: &Engine,
        global: &GlobalRuntimeState,
        args: &[Value],
    ) -> Result<Dynamic, ScriptError> {
        let mut frame = self.spare.take().unwrap_or_else(|| {
            let params = self.params.iter().map(|name| (name.as_str(), Dynamic::UNIT));
            Box::new((global.clone(), params.collect()))
        });
        let (state, scope) = &mut *frame;
        self.set_params(scope, args.iter().map(convert::to_dynamic));
        let value = evaluate(engine, state, scope, &self.block, true)?;
        state.num_modules_loaded = global.num_modules_loaded;
        let is_plain = |(_, is_constant, it): (_, bool, &Dynamic)| {
            !is_constant && !it.is_shared() && it.is_int()
        };
        if scope.iter_raw().all(is_plain)
            || self.set_params(scope, std::iter::repeat(Dynamic::UNIT))
        {
            self.spare.set(Some(frame));
        }
        Ok(value)
    }

    /// Fails if the body has made a constant of one.
    #[inline]
    fn set_params(&self, scope: &mut Scope<'_>, values: impl Iterator<Item = Dynamic>) -> bool {
        self.params
            .iter()
            .zip(values)
            .all(|(name, value)| scope.get_mut(name).map(|it| *it = value).is_some())
    }
}

fn evaluate(
    engine: &Engine,
    global: &mut GlobalRuntimeState,
    scope: &mut Scope<'_>,
    block: &Expr,
    rewind: bool,
) -> Result<Dynamic, ScriptError> {
    let file = global.source.clone().unwrap_or_default();
    metering::forget_pending();
    let outcome = syntax::with_deep_stack(|| {
        // A cache that outlived the call would be history that a restored world lacks.
        let caches = &mut Caches::new();
        #[expect(deprecated, reason = "rhai marks its internals so; its version is pinned")]
        EvalContext::new(engine, global, caches, scope, None)
            .eval_expression_tree_raw(&block.into(), rewind)
    });
    match outcome.map_err(|error| *error) {
        // A `catch` or a callback may have swallowed the news that the budget is spent.
        Ok(value) | Err(EvalAltResult::Return(value, _) | EvalAltResult::Exit(value, _)) => {
            let spent = || ScriptError::new(&file, block.position(), budget::complaint());
            if budget::is_spent() { Err(spent()) } else { Ok(value) }
        }
        Err(error) => Err(ScriptError::from_running(&file, block.position(), error)),
    }
}

/// Makes a module of each file but the last, which is the main one.
pub(super) fn link(
    engine: &Engine,
    files: &[Parsed],
    rules: &Ruleset,
) -> Result<Modules, ScriptError> {
    mentions::refuse_twin_functions(files)?;
    let mut modules = Modules::default();
    for file in &files[..files.len() - 1] {
        run_top_level(engine, file, modules.clone())?;
        let mut global = engine.new_global_runtime_state();
        global.tag = Dynamic::from(modules.clone());
        // rhai runs the statements again to make the module. What they print has been seen.
        let make =
            || Module::eval_ast_as_new_raw(engine, &mut Scope::new(), &mut global, &file.ast);
        let mut module = syntax::with_deep_stack(|| context::withhold(make).0)
            .map_err(|error| ScriptError::from_running(&file.name, Position::NONE, *error))?;
        if rules.meters_by_use {
            metering::freeze_exports(&mut module)
                .map_err(|why| ScriptError::new(&file.name, Position::NONE, why))?;
        }
        Shared::make_mut(&mut modules.0).insert(file.name.clone(), module.into());
    }
    Ok(modules)
}

/// Runs a file's statements, and returns what its functions then have to work with.
pub(super) fn run_top_level(
    engine: &Engine,
    file: &Parsed,
    modules: Modules,
) -> Result<GlobalRuntimeState, ScriptError> {
    let (mut global, mut scope) = (engine.new_global_runtime_state(), Scope::new());
    (global.source, global.tag) = (Some(file.name.as_str().into()), Dynamic::from(modules));
    global.lib.push(file.ast.shared_lib().clone());
    let block =
        StmtBlock::new(file.ast.statements().iter().cloned(), Position::START, Position::NONE);
    _ = evaluate(engine, &mut global, &mut scope, &Expr::Stmt(block.into()), false)?;
    let kept = scope.iter_raw().filter(|_| !context::is_lent());
    if let Some((name, ..)) = kept.into_iter().find(|(_, _, value)| captures::are_in(value)) {
        let why = format!(
            "`{name}` is shared with a closure, so it could change where no snapshot sees it: \
             keep it with set_world_data"
        );
        return Err(ScriptError::new(&file.name, Position::NONE, why));
    }
    Ok(global)
}
