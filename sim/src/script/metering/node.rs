//! A Rust closure as an expression of rhai's.

use std::cell::Cell;
use std::rc::Rc;

use rhai::{
    CustomExpr, Dynamic, Engine, EvalContext, Expr, ImmutableString, Position, ScriptFuncDef,
};

use crate::script::syntax::Outcome;

/// Scripts are parsed by an engine that does not know it, so none can write it.
const KEYWORD: &str = "node";

pub(super) type Context<'a, 's, 'ps, 'g, 'c, 't> = EvalContext<'a, 's, 'ps, 'g, 'c, 't>;
type Run = dyn Fn(&mut Context<'_, '_, '_, '_, '_, '_>) -> Outcome;

#[derive(Clone)]
struct Node(Rc<Run>);

thread_local! {
    static TOKEN: ImmutableString = KEYWORD.into();
}

pub(super) fn install(engine: &mut Engine) {
    _ = engine.register_custom_syntax_handler(KEYWORD, false, |context, _, state| {
        state.read_lock::<Node>().expect("only `state` makes one").0(context)
    });
}

fn state(
    at: Position,
    run: impl Fn(&mut Context<'_, '_, '_, '_, '_, '_>) -> Outcome + 'static,
) -> Dynamic {
    Dynamic::from(Node(Rc::new(move |context| {
        run(context).map_err(|mut error| {
            if error.position().is_none() {
                error.set_position(at);
            }
            error
        })
    })))
}

/// rhai counts one operation for it. An error with no place is given `at`.
pub(super) fn node(
    at: Position,
    run: impl Fn(&mut Context<'_, '_, '_, '_, '_, '_>) -> Outcome + 'static,
) -> Expr {
    let custom = CustomExpr {
        inputs: Default::default(),
        tokens: [TOKEN.with(Clone::clone)].into_iter().collect(),
        state: state(at, run),
        scope_may_be_changed: false,
        self_terminated: false,
    };
    Expr::Custom(custom.into(), at)
}

/// rhai counts one operation for it, unless it is a block.
#[inline]
pub(super) fn eval(context: &mut Context<'_, '_, '_, '_, '_, '_>, expression: &Expr) -> Outcome {
    context.eval_expression_tree(&expression.into())
}

/// Gives functions new bodies. Only rhai's parser can make one, so it parses a body of one node.
pub(super) struct BodyMaker {
    parser: Engine,
    next: Rc<Cell<Dynamic>>,
}

impl BodyMaker {
    pub(super) fn new() -> Self {
        let (mut parser, next) = (Engine::new_raw(), Rc::new(Cell::new(Dynamic::UNIT)));
        let given = next.clone();
        let parse = move |_: &[ImmutableString], _: &str, state: &mut Dynamic| {
            *state = given.take();
            Ok(None)
        };
        parser
            .set_optimization_level(rhai::OptimizationLevel::None)
            .register_custom_syntax_with_state_raw(KEYWORD, parse, false, |_, _, _| Ok(().into()));
        Self { parser, next }
    }

    /// rhai counts two operations before it calls `run`.
    pub(super) fn replace(
        &self,
        function: &ScriptFuncDef,
        run: impl Fn(&mut Context<'_, '_, '_, '_, '_, '_>) -> Outcome + 'static,
    ) -> ScriptFuncDef {
        self.next.set(state(Position::NONE, run));
        let parsed = self.parser.compile(format!("fn f() {{ {KEYWORD} }}")).expect("it is right");
        ScriptFuncDef {
            body: parsed.iter_fn_def().next().expect("it has a function").body.clone(),
            name: function.name.clone(),
            access: function.access,
            this_type: function.this_type.clone(),
            params: function.params.clone(),
        }
    }
}
