//! A script, compiled and ready to call.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use rhai::{
    AST, ASTNode, Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, GlobalRuntimeState,
    ImmutableString, Module, ModuleResolver, Position, Scope, ScriptFuncDef, Shared, StmtBlock,
};

use super::source::{Parsed, resolve};
use super::{Hook, Script, ScriptError, captures, convert, lending, mentions, meter, sandbox};
use crate::Value;

/// For the statements outside the functions of all files: enough to build a large table.
const LOAD_OPS: u32 = 2_000_000;

/// Programs that a thread keeps. Past it, the oldest is compiled again when it is needed.
const CACHED: usize = 32;

/// What starting a hook costs, in operations.
const CALL_OPS: usize = 10;

thread_local! {
    static CACHE: RefCell<VecDeque<(u128, Rc<Program>)>> = const { RefCell::new(VecDeque::new()) };
}

pub(super) struct Program {
    /// The main file's functions, imports and constants.
    pub(super) global: GlobalRuntimeState,
    /// By hook.
    bodies: Vec<Option<Body>>,
    pub(super) printed: Vec<Arc<str>>,
}

impl Program {
    pub(super) fn cached(script: &Script, fingerprint: u128) -> Result<Rc<Self>, ScriptError> {
        let find = |cache: &VecDeque<(u128, Rc<Self>)>| {
            cache.iter().find(|(key, _)| *key == fingerprint).map(|(_, program)| program.clone())
        };
        if let Some(program) = CACHE.with_borrow(find) {
            return Ok(program);
        }
        let program = Rc::new(sandbox::with_game_engine(|engine| Self::compile(engine, script))?);
        CACHE.with_borrow_mut(|cache| {
            cache.truncate(CACHED - 1);
            cache.push_front((fingerprint, program.clone()));
        });
        Ok(program)
    }

    fn compile(engine: &Engine, script: &Script) -> Result<Self, ScriptError> {
        let files = script.parse()?;
        let main = files.last().expect("there is a main file");
        let load = || run_top_level(engine, main, link(engine, &files)?);
        let (global, printed) =
            lending::withhold(|| meter::with_budget(LOAD_OPS, "loading", load).0);
        let body = |hook: &Hook| {
            let is_hook = |it: &ScriptFuncDef| {
                it.name == hook.name() && it.params.len() == hook.params().len()
            };
            main.ast.iter_fn_def().find(|it| is_hook(it)).map(Body::of)
        };
        Ok(Self { global: global?, bodies: Hook::ALL.iter().map(body).collect(), printed })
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
}

impl Body {
    pub(super) fn of(function: &Shared<ScriptFuncDef>) -> Self {
        let ScriptFuncDef { params, body, .. } = &**function;

        // A walk is the one way to them that rhai offers.
        let mut statements = Vec::new();
        alone(function).walk(&mut |path| {
            if let [ASTNode::Stmt(statement)] = path {
                statements.push((*statement).clone());
            }
            true
        });
        let block = StmtBlock::new(statements, body.start_position(), body.end_position());
        Self { params: params.to_vec(), block: Expr::Stmt(block.into()) }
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
        let mut scope = Scope::new();
        for (name, value) in self.params.iter().zip(args) {
            scope.push_dynamic(name.as_str(), convert::to_dynamic(value));
        }
        meter::spend(CALL_OPS);
        evaluate(engine, &mut global.clone(), &mut scope, &self.block, true)
    }
}

/// One function, as something to walk.
pub(super) fn alone(function: &Shared<ScriptFuncDef>) -> AST {
    let mut module = Module::new();
    module.set_script_fn(function.clone());
    AST::new_from_module(module)
}

fn evaluate(
    engine: &Engine,
    global: &mut GlobalRuntimeState,
    scope: &mut Scope<'_>,
    block: &Expr,
    rewind: bool,
) -> Result<Dynamic, ScriptError> {
    let file = global.source.clone().unwrap_or_default();
    let outcome = sandbox::with_deep_stack(|| {
        // A cache that outlived the call would be history that a restored world lacks.
        let caches = &mut Caches::new();
        #[expect(deprecated, reason = "rhai marks its internals so; its version is pinned")]
        EvalContext::new(engine, global, caches, scope, None)
            .eval_expression_tree_raw(&block.into(), rewind)
    });
    match outcome.map_err(|error| *error) {
        // A `catch` or a callback may have swallowed the news that the budget is spent.
        Ok(value) | Err(EvalAltResult::Return(value, _) | EvalAltResult::Exit(value, _)) => {
            let spent = || ScriptError::new(&file, block.position(), meter::complaint());
            if meter::is_spent() { Err(spent()) } else { Ok(value) }
        }
        Err(error) => Err(ScriptError::from_running(&file, block.position(), error)),
    }
}

/// The imported files, by name. They travel in rhai's tag, where [`Recorded`] finds them.
#[derive(Clone, Default)]
pub(super) struct Modules(Shared<BTreeMap<String, Shared<Module>>>);

/// Makes a module of each file but the last, which is the main one.
pub(super) fn link(engine: &Engine, files: &[Parsed]) -> Result<Modules, ScriptError> {
    mentions::refuse_twin_functions(files)?;
    let mut modules = Modules::default();
    for file in &files[..files.len() - 1] {
        run_top_level(engine, file, modules.clone())?;
        let mut global = engine.new_global_runtime_state();
        global.tag = Dynamic::from(modules.clone());
        // rhai runs the statements again to make the module. What they print has been seen.
        let make =
            || Module::eval_ast_as_new_raw(engine, &mut Scope::new(), &mut global, &file.ast);
        let module = sandbox::with_deep_stack(|| lending::withhold(make).0)
            .map_err(|error| ScriptError::from_running(&file.name, Position::NONE, *error))?;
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
    let kept = scope.iter_raw().filter(|_| !lending::is_lent());
    if let Some((name, ..)) = kept.into_iter().find(|(_, _, value)| captures::are_in(value)) {
        let why = format!(
            "`{name}` is shared with a closure, so it could change where no snapshot sees it: \
             keep it with set_world_data"
        );
        return Err(ScriptError::new(&file.name, Position::NONE, why));
    }
    Ok(global)
}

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
