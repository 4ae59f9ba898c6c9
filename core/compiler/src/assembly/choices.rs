//! Replaces short branches, such as a `match` that adds one to a count, by choices between values.
//! The lanes of a sub-group then stay together, and loads can be started from beyond the branch.
//!
//! Every arm is computed. Each way out has a condition, of which one holds, and those choose the results.

use rustc_hash::FxHashMap;
use usm_ir::{Binary, Block, Builder, Label, Math, Op, Scalar, Statement, Value, walk};

use crate::Context;
use crate::analysis::statements::escapes;

/// A block with this many operations and branches keeps them.
const TOO_MANY: usize = 15;

/// The most values that it may give.
const MOST_RESULTS: usize = 6;

pub(crate) fn choose_without_branches(context: &Context<'_>, body: Block) -> Block {
    block(context.b, body)
}

fn block(b: &Builder, body: Block) -> Block {
    let write = || {
        for mut statement in body {
            if is_short(b, &statement) {
                Flattener { b, arrivals: FxHashMap::default() }
                    .statement(statement, b.boolean(true));
            } else {
                statement.blocks_mut().for_each(|inner| *inner = block(b, std::mem::take(inner)));
                b.emit(statement);
            }
        }
    };
    b.capture(write).0
}

fn is_short(b: &Builder, statement: &Statement) -> bool {
    let Statement::Block(exit, _) = statement else { return false };
    let mut steps = 0;
    walk(std::slice::from_ref(statement), &mut |inner| {
        steps += match *inner {
            Statement::Let(value) => match b.op(value) {
                Op::Not | Op::Uniform(_) | Op::Bitcast | Op::Part(_) => 0,
                Op::Offset(_) => 1,
                Op::Binary(Binary::Div | Binary::Rem) | Op::Math(Math::Sqrt) => TOO_MANY,
                // Most GPUs are slow at `f64`.
                Op::Binary(_) | Op::Math(_) if b.scalar(value) == Scalar::F64 => 4,
                Op::Binary(_)
                | Op::Exact(_)
                | Op::Math(_)
                | Op::Negate
                | Op::Convert
                | Op::Select => 1,
                _ => TOO_MANY,
            },
            Statement::If(..) => 1,
            Statement::Block(ref own, _) if own.results.iter().all(|&x| b.ty(x).parts() == 0) => 0,
            Statement::Break(..) | Statement::Comment(_) => 0,
            _ => TOO_MANY,
        };
    });
    steps < TOO_MANY && (1..=MOST_RESULTS).contains(&exit.results.len()) && !escapes(statement)
}

struct Flattener<'a> {
    b: &'a Builder,
    /// The condition and the values of each break to an exit.
    arrivals: FxHashMap<Label, Vec<(Value, Vec<Value>)>>,
}

impl Flattener<'_> {
    fn block(&mut self, block: Block, reached: Value) -> Value {
        block.into_iter().fold(reached, |reached, statement| self.statement(statement, reached))
    }

    /// Takes the condition under which the statement is reached, and gives that of its end.
    fn statement(&mut self, statement: Statement, reached: Value) -> Value {
        let b = self.b;
        match statement {
            Statement::If(test, then, otherwise) => {
                let first = self.block(then, b.and(reached, test));
                b.or(first, self.block(otherwise, b.and(reached, b.not(test))))
            }
            Statement::Break(label, given) => {
                self.arrivals.entry(label).or_default().push((reached, given));
                b.boolean(false)
            }
            Statement::Block(exit, body) => {
                let passes = self.block(body, reached);
                let arrivals = self.arrivals.remove(&exit.label).unwrap_or_default();
                for (nth, &result) in exit.results.iter().enumerate() {
                    // Where nothing arrives, any value will do.
                    let nothing = || {
                        b.define(
                            b.ty(result),
                            if b.ty(result).is_pointer() { Op::Null } else { Op::Constant(0) },
                            &[],
                        )
                    };
                    let last = arrivals.last().map_or_else(nothing, |(_, given)| given[nth]);
                    let others = arrivals.iter().filter(|(_, given)| given[nth] != last);
                    b.redefine(
                        result,
                        others.fold(last, |rest, (when, given)| b.select(*when, given[nth], rest)),
                    );
                }
                arrivals.iter().fold(passes, |passes, (when, _)| b.or(passes, *when))
            }
            other => {
                b.emit(other);
                reached
            }
        }
    }
}
