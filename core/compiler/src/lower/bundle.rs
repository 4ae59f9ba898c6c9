//! Gives each thread of a GPU several consecutive work-items, whose elements move in wide accesses.
//!
//! A short kernel that moves four bytes a thread cannot keep enough loads under way to fill the
//! bus. `&T` and `&mut T` make the change legal: nothing else can see those elements.

use std::sync::Arc;

use super::Flow;
use super::entry::KernelFrame;
use super::instance::Instance;
use usm_ir::{Bounds, Input, Kernel, Space, Statement, Struct, Type, Value, walk};
use usm_language::launch::{Entry, Variant, WIDE};
use usm_language::twin::Parameter;
use usm_syntax::Pattern;

const MOST_ITEMS: usize = 4;

/// A longer kernel is bound by its arithmetic, and would only take longer to compile.
const MOST_STATEMENTS: usize = 200;
const MOST_PRIVATE_BYTES: usize = 1024;

pub(crate) struct Bundle {
    pub(super) items: usize,
    arrays: Vec<Array>,
}

struct Array {
    name: &'static str,
    element: Type,
    is_read: bool,
    is_written: bool,
}

/// Lists the arrays of a parameter, if each work-item has just its own element of them.
fn list(parameter: &Parameter, name: &'static str, arrays: &mut Vec<Array>) -> Option<()> {
    match parameter {
        Parameter::Value(_) | Parameter::Position(_) => {}
        Parameter::Element { ty, mutable, .. } if ty.bytes().is_power_of_two() => {
            arrays.push(Array { name, element: ty.clone(), is_read: true, is_written: *mutable });
        }
        Parameter::Record(_, fields) => {
            fields.iter().try_for_each(|field| list(field, name, arrays))?;
        }
        _ => return None,
    }
    Some(())
}

impl Bundle {
    /// How to bundle a kernel whose ordinary translation is `plain`, if that would pay.
    pub(crate) fn plan(entry: &Entry, variant: &Variant, plain: &Kernel) -> Option<Self> {
        let mut statements = 0;
        walk(&plain.body, &mut |_| statements += 1);
        // Each copy of the body would have tables and arrays of its own.
        let has_tables = !plain.tables.is_empty()
            || plain.used_variables.iter().any(|&each| plain[each].space == Space::Constant);
        let is_large = statements > MOST_STATEMENTS || plain.private_bytes() > MOST_PRIVATE_BYTES;
        if !variant.may_bundle || plain.loops || has_tables || is_large {
            return None;
        }
        let (mut arrays, patterns) =
            (Vec::new(), &Instance::of((entry.twin)()).definition.parameters);
        for (parameter, (pattern, _)) in (entry.parameters)().iter().zip(patterns) {
            let name = if let Pattern::Bind { name, .. } = pattern { name } else { "argument" };
            list(parameter, name, &mut arrays)?;
        }
        for (array, &stores_first) in arrays.iter_mut().zip(&plain.stores_first) {
            array.is_read = !stores_first;
        }
        let items = MOST_ITEMS.min(WIDE / arrays.iter().map(|a| a.element.bytes()).max()?);
        (items > 1).then_some(Self { items, arrays })
    }

    /// The elements of one thread, aligned as a whole.
    fn of(&self, element: &Type) -> Type {
        let ty = element.clone().array(self.items);
        Type::Struct(Arc::new(Struct::new("bundle", ty.bytes(), [("items", ty)])))
    }
}

impl KernelFrame<'_> {
    /// A full bundle works on private copies. The range's last one may be short, and works in place.
    pub(super) fn bundled(
        &mut self,
        bundle: &Bundle,
        parameters: &[Parameter],
        group_id: [Value; 3],
    ) -> Flow<()> {
        let (b, [z, y, thread]) = (self.b, self.index(group_id));
        let first = b.mul(thread, b.size(bundle.items));
        let in_place = Vec::from_iter(bundle.arrays.iter().enumerate().map(|(number, array)| {
            let region = b.region(Some(Space::Global), false);
            let ty = Type::Pointer(region, bundle.of(&array.element).into());
            let start = b.input(Input::Array(number), ty, array.name);
            b.read_only.borrow_mut().extend((!array.is_written).then_some(start));
            b.offset(start, thread, Bounds::Launch)
        }));
        let is_full = b.le(b.add(first, b.size(bundle.items)), self.size(2));
        let mut run = |items: usize, bundles: &[Value]| {
            self.is_bundle_full = items == bundle.items;
            (0..items).try_for_each(|item| {
                self.bundled_elements =
                    bundles.iter().map(|&bundle| b.part(b.part(bundle, 0), item)).collect();
                self.work_item(parameters, group_id, [z, y, b.add(first, b.size(item))])
            })
        };

        let (full, flow) = b.capture(|| {
            let arrays = || bundle.arrays.iter().zip(&in_place);
            let copies = Vec::from_iter(arrays().map(|(array, &at)| match array.is_read {
                true => b.variable_with(array.name, b.load(at)),
                false => b.variable(array.name, b.target(at).1),
            }));
            run(bundle.items, &copies)?;
            for ((_, &at), &copy) in arrays().zip(&copies).filter(|((a, _), _)| a.is_written) {
                b.store(at, b.load(copy));
            }
            Ok(())
        });
        flow?;
        let (short, flow) = b.capture(|| run(bundle.items - 1, &in_place));
        b.emit(Statement::If(is_full, full, short));
        flow
    }
}
