//! The functions of the maths library, each by itself, and what they are built on.

use usm_ir::{Block, Bounds, Estimate, Math, Op, Value};
use usm_language::twin::Function;
use usm_syntax::{Call, Expr};

use super::holes::Knowledge;
use super::{Flow, Lowerer, Position, Stop, Val};
use crate::Context;

/// The code of a function of scalars, and the scalars of its result.
pub(crate) fn lower_maths(
    context: &Context<'_>,
    function: Function,
    arguments: &[Value],
) -> (Block, Vec<Value>) {
    let (b, knowledge) = (context.b, Knowledge::new());
    let nowhere = [b.size(0); 3];
    let position = Position { index: nowhere, id: nowhere, size: nowhere, group_id: nowhere };
    let mut lowerer = Lowerer::new(b, context.frame.team, context.features, position, &knowledge);
    lowerer.earlier_values = b.values.borrow().len();
    let arguments = arguments.iter().map(|&argument| lowerer.plain(argument)).collect();
    match b.capture(|| lowerer.inline(function, arguments)) {
        (body, Ok(result)) => (body, result.leaves),
        (_, Err(Stop::Refused(refusal))) => panic!("the maths library is refused: {refusal}"),
        (_, Err(_)) => panic!("a function of the maths library has no result"),
    }
}

impl Lowerer<'_> {
    /// One of the functions in the module `maths::primitives`, which says what each does.
    pub(super) fn maths_primitive(
        &mut self,
        name: &str,
        call: &'static Call,
        arguments: &[Val],
    ) -> Flow<Option<Val>> {
        let b = self.b;
        let estimate = |estimate| {
            assert!(self.features.estimates, "the device has no `{name}`");
            let x = arguments[0].leaf();
            b.define(b.scalar(x), Op::Estimate(estimate), &[x])
        };
        let value = match name {
            "has_estimates" => b.boolean(self.features.estimates),
            "estimate_exp2" => estimate(Estimate::Exp2),
            "estimate_log2" => estimate(Estimate::Log2),
            "estimate_sin" => estimate(Estimate::Sin),
            "estimate_cos" => estimate(Estimate::Cos),
            "estimate_recip" => estimate(Estimate::Recip),
            "estimate_rsqrt" => estimate(Estimate::Rsqrt),
            "polynomial" => {
                let x = arguments[0].leaf();
                let coefficients = self.elements_of(&call.arguments[1])?.into_iter().rev();
                let terms = coefficients.map(|bits| b.float(b.scalar(x), f64::from_bits(bits)));
                terms.reduce(|sum, next| b.math(Math::Fma, &[sum, x, next])).expect("it has a term")
            }
            "table_entry" => {
                b.load(b.offset(arguments[0].leaves[0], arguments[1].leaf(), Bounds::Counted))
            }
            _ => return Ok(None),
        };
        Ok(Some(self.plain(value)))
    }

    /// The bits of each element of the constant slice that an expression names.
    fn elements_of(&self, expression: &'static Expr) -> Flow<Vec<u64>> {
        let (Expr::Constant(_, question) | Expr::Path(question, _)) =
            super::expression::unwrapped(expression)
        else {
            return self.refuse("the coefficients of a polynomial have to be a constant");
        };
        let constant = self.instance().constant(*question);
        let mut bits = (constant.bits)(&constant.description.ty).expect("it is a slice of floats");
        // The length comes first.
        Ok(bits.split_off(1))
    }
}
