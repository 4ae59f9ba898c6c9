//! Several kernels as one: a work-item runs each link in turn, as an item of its own.
//!
//! A link's arguments are lowered as if it were alone. Only a temporary differs: its element is a
//! variable, which [`join_links`](crate::passes::join_links) later makes a private one.
//!
//! The library's reductions have another range than the links in front of them. Each calls
//! `item.__visit(i)` before it loads `input[i]`. Those links are put there, as the work-item `i`,
//! and a load from a temporary becomes one of its variable. So the sums keep their order.

use usm_ir::{Bounds, Input, Op, Scalar, Space, Statement, Type, Value};
use usm_language::chain::{Action, Chain, Code, Initial, Usage};
use usm_language::launch::Entry;
use usm_language::twin::Parameter;

use super::entry::{KernelFrame, for_each_scalar, name_of};
use super::parameters::linear;
use super::{Flow, Instance, Position};
use crate::rewrite::rewrite;

/// What each work-item has of one array.
#[derive(Clone)]
pub(super) struct Element {
    pub(super) name: &'static str,
    pub(super) ty: Type,
    pub(super) is_written: bool,
}

/// Lists the array arguments of a parameter, each with its element if it has `&T`s, or `is_spanned`.
fn list(
    parameter: &Parameter,
    name: &'static str,
    is_spanned: bool,
    all: &mut Vec<Option<Element>>,
) {
    let element = |ty: &Type, is_written| Some(Element { name, ty: ty.clone(), is_written });
    match parameter {
        Parameter::Value(_) | Parameter::Position(_) | Parameter::LocalArray(..) => {}
        Parameter::Element { ty, mutable, .. } => all.push(element(ty, *mutable)),
        Parameter::Slice(ty) if is_spanned => all.push(element(ty, false)),
        Parameter::Record(_, fields) => {
            fields.iter().for_each(|own| list(own, name, is_spanned, all))
        }
        Parameter::Reduction(..) => all.extend([None, None]),
        Parameter::Slice(_) | Parameter::Cells(_) | Parameter::Chunk(_) | Parameter::Grid(..) => {
            all.push(None)
        }
    }
}

fn elements_of(entry: &Entry, is_spanned: bool) -> Vec<Option<Element>> {
    let (mut all, definition) = (Vec::new(), &Instance::of((entry.twin)()).definition);
    for (parameter, (pattern, _)) in (entry.parameters)().iter().zip(&definition.parameters) {
        list(parameter, name_of(pattern), is_spanned, &mut all);
    }
    all
}

/// For each array of a launch, the element that each work-item has of it, if it has just that.
pub(super) fn elements(code: &Code) -> Result<Vec<Option<Element>>, &'static str> {
    let Some(chain) = code.chain() else { return Ok(elements_of(code.entry(), false)) };
    let mut all: Vec<Option<Element>> = vec![None; chain.arrays.len()];
    let mut note = |array: usize, element: Element| {
        let known = all[array]
            .get_or_insert(Element { is_written: chain.writes(array), ..element.clone() });
        (known.ty == element.ty).then_some(()).ok_or("they use one array with two types of element")
    };
    for (number, link) in chain.links.iter().enumerate() {
        let is_spanned = chain.span.is_some() && number + 1 == chain.links.len();
        let own = link.action.kernel().into_iter().flat_map(|entry| elements_of(entry, is_spanned));
        for (operand, element) in link.operands.iter().zip(own) {
            let element =
                element.filter(|_| chain.arrays[operand.array()].element_bytes().is_some());
            element.map_or(Ok(()), |element| note(operand.array(), element))?;
        }
    }
    // The two ends of a copy have one type. What no kernel gives a type is moved as integers.
    let copies = chain.links.iter().filter(|link| link.action == Action::Copy);
    let ends = Vec::from_iter(copies.map(|link| [0, 1].map(|end| link.operands[end].array())));
    for [from, to] in ends.repeat(ends.len()).into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
        match (all[from].clone(), &mut all[to]) {
            (Some(own), Some(other)) if own.ty != other.ty => {
                return Err("a copy changes the type of element");
            }
            (Some(own), other @ None) => {
                *other = Some(Element { is_written: chain.writes(to), ..own })
            }
            _ => {}
        }
    }
    for (array, usage) in chain.arrays.iter().enumerate() {
        let Some(bytes) = usage.element_bytes() else { continue };
        let word = [Scalar::U8, Scalar::U16, Scalar::U32][bytes.trailing_zeros().min(2) as usize];
        let ty = if bytes == word.bytes() {
            word.into()
        } else {
            Type::from(word).array(bytes / word.bytes())
        };
        all[array].get_or_insert(Element { name: "moved", ty, is_written: chain.writes(array) });
    }
    Ok(all)
}

impl<'a> KernelFrame<'a> {
    /// Emits one work-item of a chain.
    pub(super) fn chained(
        &mut self,
        chain: &'a Chain,
        position: Position,
        valid: Value,
    ) -> Flow<()> {
        let (b, last) = (self.b, chain.links.len() - 1);
        // A bundle has placed all its elements, and initialises those that it loads.
        let given = self.placed.clone();
        for (array, usage) in chain.arrays.iter().enumerate() {
            if let (Usage::Temporary(..), None, Some(own)) =
                (usage, given[array], &self.own_elements[array])
            {
                self.placed[array] =
                    Some(b.declare(own.name, own.ty.clone(), Space::Global, Vec::new()));
            }
        }
        let Some(spanned) = chain.spanned() else {
            self.links(chain, last + 1, position, &given)?;
            self.placed = given;
            return Ok(());
        };

        let (mut item, visits) = self.link(chain, last, position, valid)?;
        let redirections =
            Vec::from_iter(chain.links[last].operands.iter().filter_map(|operand| {
                let (own, element) =
                    (self.placed[operand.array()]?, self.own_elements[operand.array()].as_ref()?);
                Some((b.target(self.start_of(operand.array(), &element.ty, false, "")).0, own))
            }));
        let (zero, one, direct_values) = (b.size(0), b.size(1), self.direct_values);
        let size = [one, one, b.input(Input::Len(spanned), Scalar::U64, "size")];
        let mut flow = Ok(());
        for body in item.blocks_mut() {
            *body = rewrite(b, std::mem::take(body), &mut |statement| match statement {
                Statement::Let(visit) if visits.contains(&visit) && flow.is_ok() => {
                    let index = [zero, zero, b.operands(visit)[0]];
                    let position = Position { index, id: index, size, group_id: [zero; 3] };
                    self.direct_values = direct_values;
                    flow = self.links(chain, last, position, &given);
                }
                Statement::Let(load) if let op @ Op::Load { .. } = b.op(load) => {
                    let region = b.target(b.operands(load)[0]).0;
                    let own = redirections.iter().find(|(array, _)| *array == region);
                    own.inspect(|(_, own)| b.change(load, op, &[*own]));
                    b.emit(statement);
                }
                _ => b.emit(statement),
            });
        }
        b.link.set(last);
        b.emit(item);
        flow
    }

    /// Emits the first so many links, after giving the temporaries their first values.
    fn links(
        &mut self,
        chain: &'a Chain,
        count: usize,
        position: Position,
        given: &[Option<Value>],
    ) -> Flow<()> {
        let b = self.b;
        for (array, usage) in chain.arrays.iter().enumerate() {
            match (usage, self.placed[array]) {
                (Usage::Temporary(_, Initial::Zero), Some(own)) => {
                    for_each_scalar(b, [own], &|[own]| {
                        b.store(own, b.assemble(&b.target(own).1, &mut |ty| b.constant(ty, 0)));
                    })
                }
                (Usage::Temporary(_, Initial::Loaded), Some(own)) if given[array].is_none() => {
                    b.store(own, b.load(self.in_array(array, position)));
                }
                _ => {}
            }
        }
        (0..count).try_for_each(|number| {
            self.link(chain, number, position, b.boolean(true)).map(|(item, _)| b.emit(item))
        })
    }

    /// One link, and the visits in it.
    fn link(
        &mut self,
        chain: &'a Chain,
        number: usize,
        position: Position,
        valid: Value,
    ) -> Flow<(Statement, Vec<Value>)> {
        let (b, link) = (self.b, &chain.links[number]);
        (self.link, self.next_array, self.next_value) = (Some(link), 0, link.values.start);
        b.link.set(number);
        if let Action::Kernel(entry) = link.action {
            return self.item(entry, position, valid);
        }
        let (body, ()) = b.capture(|| {
            let arrays = link.operands.iter().map(|operand| operand.array());
            let own =
                |array: usize| self.placed[array].unwrap_or_else(|| self.in_array(array, position));
            match Vec::from_iter(arrays.map(own))[..] {
                [from, to] => b.store(to, b.load(from)),
                [to] => b.store(to, self.by_value(&b.target(to).1, "value")),
                _ => unreachable!("a fill has one operand, and a copy two"),
            }
        });
        Ok((Statement::Item(b.label().into(), position.id, body), Vec::new()))
    }

    /// A pointer to a work-item's element in a flat array.
    fn in_array(&self, array: usize, Position { index, size, .. }: Position) -> Value {
        let own = self.own_elements[array].as_ref().expect("the chain uses its elements");
        let start = self.start_of(array, &own.ty, false, own.name);
        self.note_read_only(array, start);
        self.b.offset(start, linear(self.b, index, size), Bounds::Launch)
    }
}
