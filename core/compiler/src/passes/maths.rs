//! Replaces each function of floats by its code from the maths library, `usm_language::maths`.
//!
//! This comes late. Until then a call is one value, which is cheap to analyse, to merge and to move. And
//! no pass changes the library's arithmetic, so a result is the same in every translation of a kernel.

use rustc_hash::FxHashMap;
use usm_ir::{Block, Math, Op, Scalar, Statement, Value};
use usm_language::maths::{Routine, twin};
use usm_language::twin::Function;

use super::{dead_code, demote, promote, simplify};
use crate::Context;
use crate::lower::lower_maths;
use crate::rewrite::{copy, rewrite};

/// A function in SSA form, which is lowered once and copied to each call.
struct Template {
    parameters: Vec<Value>,
    body: Block,
    results: Vec<Value>,
}

struct Expander<'a> {
    context: &'a Context<'a>,
    templates: FxHashMap<(Routine, Scalar), Option<Template>>,
}

pub(crate) fn expand_maths(context: &Context<'_>, body: Block) -> Block {
    Expander { context, templates: FxHashMap::default() }.block(body)
}

/// How a value is to be computed, unless that is left to the driver.
fn routine(context: &Context<'_>, value: Value) -> Option<Routine> {
    let (features, is_fast) = (context.features, context.options.fast_math);
    let Op::Math(math) = context.b.op(value) else { return None };
    let is_single = context.b.scalar(value) == Scalar::F32;
    if features.estimates {
        let is_bare = is_fast && is_single;
        return Some(if is_bare { Routine::Fast(math) } else { Routine::Accurate(math) });
    }
    // Every driver has to get `fmod` and `round` exactly right, so it keeps those. Our library
    // needs exact arithmetic, which every driver has for `f64` and only some for `f32`.
    let is_exact = matches!(math, Math::Fmod | Math::Round);
    let can_run_ours = features.exact_f32 || !is_single;
    (features.loose_maths && can_run_ours && !is_exact && !is_fast)
        .then_some(Routine::Accurate(math))
}

impl Template {
    fn new(context: &Context<'_>, function: Function, model: Value) -> Self {
        let b = context.b;
        let parameter = |_| b.define(b.scalar(model), Op::Join, &[]);
        let parameters = Vec::from_iter(b.operands(model).into_iter().map(parameter));
        let (body, results) = lower_maths(context, function, &parameters);
        let mut body = rewrite(b, body, &mut |statement| match statement {
            Statement::Comment(_) => {}
            other => b.emit(other),
        });
        // A `Print` keeps the results alive through the passes, and its operands then name their
        // final values.
        body.push(Statement::Print(0, results));
        let passes = [promote, simplify, simplify, dead_code];
        let mut body = passes.iter().fold(body, |body, pass| pass(context, body));
        let results = body.pop().iter().flat_map(Statement::operands).collect();
        Self { parameters, body, results }
    }
}

impl Expander<'_> {
    fn block(&mut self, block: Block) -> Block {
        let (context, b) = (self.context, self.context.b);
        // The sines and the cosines of this block, by their angles.
        let mut waves = FxHashMap::<Value, [Option<Value>; 2]>::default();
        for value in block.iter().flat_map(Statement::defines) {
            if let Some(Routine::Accurate(math @ (Math::Sin | Math::Cos))) = routine(context, value)
            {
                let both = waves.entry(b.operands(value)[0]).or_default();
                both[usize::from(math == Math::Cos)].get_or_insert(value);
            }
        }
        let pairs = waves.into_values().filter_map(|[sin, cos]| Some([sin?, cos?]));
        let pairs = FxHashMap::from_iter(pairs.flat_map(|pair| pair.map(|each| (each, pair))));
        let write = || {
            for mut statement in block {
                for inner in statement.blocks_mut() {
                    *inner = self.block(std::mem::take(inner));
                }
                let Statement::Let(value) = statement else {
                    b.emit(statement);
                    continue;
                };
                let is_done = match pairs.get(&value) {
                    // Whichever comes first computes both.
                    Some(_) if !matches!(b.op(value), Op::Math(_)) => true,
                    Some(pair) => self.expand(Routine::SinCos, pair),
                    None => routine(context, value).is_some_and(|own| self.expand(own, &[value])),
                };
                if !is_done {
                    b.emit(statement);
                }
            }
        };
        b.capture(write).0
    }

    /// Computes `values` here, if the library has that routine.
    fn expand(&mut self, routine: Routine, values: &[Value]) -> bool {
        let (context, b) = (self.context, self.context.b);
        let ty = b.scalar(values[0]);
        let template = self.templates.entry((routine, ty)).or_insert_with(|| {
            twin(routine, ty).map(|function| Template::new(context, function, values[0]))
        });
        let Some(Template { parameters, body, results }) = template else { return false };
        let mut renamed = parameters.iter().copied().zip(b.operands(values[0])).collect();
        demote(context, copy(b, body, &mut renamed)).into_iter().for_each(|each| b.emit(each));
        values.iter().zip(results).for_each(|(&value, result)| b.redefine(value, renamed[result]));
        true
    }
}
