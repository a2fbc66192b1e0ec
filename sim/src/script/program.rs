//! A script, compiled and ready to call.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use rhai::{
    ASTNode, Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, GlobalRuntimeState,
    ImmutableString, Module, Position, Scope, ScriptFuncDef, Shared, StmtBlock,
};

use super::mentions::{self, Parsed, alone};
use super::modules::Modules;
use super::{captures, context, convert, meter, sandbox};
use crate::model::{Hook, Ruleset, Script, ScriptError, Signature, Value};
use crate::rules::budget;

/// For the statements outside the functions of all files: enough to build a large table.
const LOAD_OPS: u32 = 2_000_000;

/// Programs that a thread keeps. Past it, the oldest is compiled again when it is needed.
const CACHED: usize = 32;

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
    pub(super) printed: Vec<Arc<str>>,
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
            cache.truncate(CACHED - 1);
            cache.push_front((wanted, program.clone()));
        });
        Ok(program)
    }

    fn compile(engine: &Engine, script: &Script, rules: &Ruleset) -> Result<Self, ScriptError> {
        let files = script.parse(rules)?;
        let main = files.last().expect("there is a main file");
        let load = || run_top_level(engine, main, link(engine, &files)?);
        let (global, printed) =
            context::withhold(|| meter::with_budget((LOAD_OPS, "loading"), load).0);
        let body = |hook: &Hook| {
            let is_hook = |it: &ScriptFuncDef| {
                let Signature { name, params, since, .. } = *hook.signature();
                it.name == name && it.params.len() == params.len() && rules.includes(since)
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
        evaluate(engine, &mut global.clone(), &mut scope, &self.block, true)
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
            let spent = || ScriptError::new(&file, block.position(), budget::complaint());
            if budget::is_spent() { Err(spent()) } else { Ok(value) }
        }
        Err(error) => Err(ScriptError::from_running(&file, block.position(), error)),
    }
}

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
        let module = sandbox::with_deep_stack(|| context::withhold(make).0)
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
