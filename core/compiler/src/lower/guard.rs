//! `match`, and the guards of its arms.
//!
//! Rust tries a guard once for each alternative of a `|` that matches, with that one's bindings.
//! `(x, _) | (_, x) if x > 0` looks at both fields, and `1 | _ if next()` may call `next` twice.

use super::control::Expected;
use super::expression::unwrapped;
use super::pattern::Mismatch;
use super::{Flow, Lowerer, Node, Place, Slot, reached};
use usm_ir::{Label, Statement};
use usm_syntax::{Arm, Expr, Pattern};

/// Each way through a pattern gets a copy of the guard.
const MOST_WAYS: usize = 256;

/// One way through a pattern: the alternative that it takes at each `|` that it meets.
pub(super) type Way = Vec<(*const Pattern, usize)>;

impl Lowerer<'_> {
    /// Whether an expression surely has no effect, so that it does not matter how often it runs.
    fn is_pure(&self, node: Node) -> bool {
        let is_built_in = |need: &usm_syntax::Question| {
            let need = self.instance().need(*need);
            [need.owner, need.argument]
                .iter()
                .all(|own| self.knowledge.ty(own.id).is_some_and(|ty| ty.shape().is_none()))
                && need.offers.is_empty()
        };
        match unwrapped(node) {
            Expr::Literal(..)
            | Expr::Truth(_)
            | Expr::Constant(..)
            | Expr::Path(..)
            | Expr::Local(_) => true,
            Expr::Cast(x, _) | Expr::Deref(x) | Expr::Field(x, _) => self.is_pure(x),
            Expr::Negate(x, need) | Expr::Not(x, need) => is_built_in(need) && self.is_pure(x),
            Expr::And(x, y) | Expr::Or(x, y) => self.is_pure(x) && self.is_pure(y),
            Expr::Binary(_, x, y, need) | Expr::Index(x, y, need, _) => {
                is_built_in(need) && self.is_pure(x) && self.is_pure(y)
            }
            _ => false,
        }
    }

    pub(super) fn choose(
        &mut self,
        scrutinee: Node,
        arms: &'static [Arm],
        expected: Expected,
    ) -> Flow {
        let is_mutable = arms.iter().any(|arm| arm.pattern.borrows_mutably());
        let (b, place) = (self.b, &self.place_for(scrutinee, is_mutable)?);
        let (end, mut slot) = (b.label(), Slot::new("matched", expected));
        let (block, flow) = b.capture(|| {
            for (index, Arm { pattern, guard, body }) in arms.iter().enumerate() {
                let Some(guard) = guard else {
                    if index + 1 == arms.len() {
                        let bound =
                            reached(self.bind(pattern, place.clone(), Mismatch::Impossible))?;
                        return bound.map_or(Ok(()), |()| self.arm(Some(body), &mut slot));
                    }
                    let test = |this: &mut Self, next| {
                        this.bind(pattern, place.clone(), Mismatch::Break(next))
                    };
                    self.guarded_arm(test, body, &mut slot, end)?;
                    continue;
                };
                let may_differ = pattern.binds_in_alternatives() || !self.is_pure(guard);
                let ways = if may_differ { self.ways(pattern)? } else { vec![Way::new()] };
                // The body is shared unless each way has variables of its own.
                let is_shared = !pattern.binds() && !super::control::has_pattern(guard);
                for ways in ways.chunks(if is_shared { ways.len() } else { 1 }) {
                    let test =
                        |this: &mut Self, next| this.any_way(ways, pattern, place, guard, next);
                    self.guarded_arm(test, body, &mut slot, end)?;
                }
            }
            Ok(())
        });
        flow?;
        b.emit(Statement::Block(end.into(), block));
        self.read_slot(slot)
    }

    /// Goes to `otherwise` unless `place` matches in one of these ways, and the guard then holds.
    fn any_way(
        &mut self,
        ways: &[Way],
        pattern: &'static Pattern,
        place: &Place,
        guard: Node,
        otherwise: Label,
    ) -> Flow<()> {
        let attempt = |this: &mut Self, way: &Way, next| {
            this.frame_mut().way.clone_from(way);
            let bound = this.bind(pattern, place.clone(), Mismatch::Break(next));
            this.frame_mut().way.clear();
            bound?;
            this.condition(guard, next)
        };
        if let [way] = ways {
            return attempt(self, way, otherwise);
        }
        let (b, matched) = (self.b, self.b.label());
        let (mut block, flow) = b.capture(|| {
            ways.iter().try_for_each(|way| {
                let next = b.label();
                let (mut block, flow) = b.capture(|| reached(attempt(self, way, next)));
                block.push(Statement::leave(matched));
                b.emit(Statement::Block(next.into(), block));
                flow.map(drop)
            })
        });
        block.push(Statement::leave(otherwise));
        b.emit(Statement::Block(matched.into(), block));
        flow
    }

    /// Every way through a pattern, in the order in which Rust tries them.
    fn ways(&self, pattern: &Pattern) -> Flow<Vec<Way>> {
        let (children, mut all) = (pattern.children(), Vec::new());
        let each = children.iter().map(|child| self.ways(child)).collect::<Flow<Vec<_>>>()?;
        if let Pattern::Or(_) = pattern {
            for (index, ways) in each.into_iter().enumerate() {
                all.extend(
                    ways.into_iter().map(|way| [vec![(pattern as *const _, index)], way].concat()),
                );
            }
            return Ok(all);
        }
        // Rust does not say in which order it combines the alternatives of two `|`.
        let forks = Vec::from_iter(each.iter().map(Vec::len).filter(|&len| len > 1));
        let count = forks.iter().fold(1, |count: usize, &len| count.saturating_mul(len));
        if forks.len() > 1 && (pattern.binds_in_alternatives() || count > MOST_WAYS) {
            return self.refuse("this guard follows too many `|`, or two of which one binds; write an arm for each case");
        }
        all.push(Way::new());
        for ways in each {
            all = all
                .iter()
                .flat_map(|start| ways.iter().map(move |way| [&start[..], way].concat()))
                .collect();
        }
        Ok(all)
    }
}
