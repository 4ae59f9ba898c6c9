//! Gives each thread of a GPU several consecutive work-items, whose elements move in wide accesses.
//!
//! A short kernel that moves four bytes a thread cannot keep enough loads under way to fill the
//! bus. `&T` and `&mut T` make the change legal: nothing else can see those elements.

use std::sync::Arc;

use nanoserde::{DeBin, SerBin};

use super::Flow;
use super::chain::{Element, elements};
use super::entry::KernelFrame;
use usm_ir::{Bounds, Kernel, Space, Statement, Struct, Type, Value, Variable};
use usm_language::chain::{Code, Initial, Usage};
use usm_language::launch::{Variant, WIDE};

const MOST_ITEMS: usize = 4;

/// A longer kernel is bound by its arithmetic, and would only take longer to compile.
const MOST_STATEMENTS: usize = 200;
const MORE_FOR_A_LINK: usize = 20;
const MOST_PRIVATE_BYTES: usize = 1024;

pub(crate) struct Bundle {
    pub(super) items: usize,
    arrays: Vec<Array>,
}

/// A kernel as it was before the maths library and unrolling lengthened it.
#[derive(Clone, Copy, Default, SerBin, DeBin)]
#[expect(unreachable_pub, reason = "the derives take no other visibility")]
pub struct Outline {
    pub statements: usize,
    pub loops: bool,
    /// The number of the first variable that those passes added.
    pub first_added: usize,
}

struct Array {
    element: Element,
    is_loaded: bool,
    is_stored: bool,
    /// Whether even a short bundle has to work on a copy.
    is_temporary: bool,
}

impl Bundle {
    /// How to bundle a kernel whose ordinary translation is `plain`, if that would pay.
    pub(crate) fn plan(
        code: &Code,
        variant: &Variant,
        plain: &Kernel,
        Outline { statements, loops, first_added }: Outline,
    ) -> Option<Self> {
        let is_table =
            |&each: &Variable| plain[each].space == Space::Constant && each.0 < first_added;
        // Each copy of the body would have tables and arrays of its own.
        let has_tables = !plain.tables.is_empty() || plain.used_variables.iter().any(is_table);
        let links = code.chain().map_or(1, |chain| chain.links.len());
        let is_large = statements > MOST_STATEMENTS + MORE_FOR_A_LINK * (links - 1)
            || plain.private_bytes() > MOST_PRIVATE_BYTES;
        if !variant.may_bundle || loops || has_tables || is_large || plain.local_bytes() > 0 {
            return None;
        }
        let array = |(number, element): (usize, Option<Element>)| {
            let element = element.filter(|own| own.ty.bytes().is_power_of_two())?;
            let (is_loaded, is_temporary) =
                match code.chain().map(|chain| (chain, chain.arrays[number])) {
                    Some((_, Usage::Temporary(_, initial))) => (initial == Initial::Loaded, true),
                    Some((chain, _)) => (chain.reads_first(number), false),
                    None => (!plain.stores_first[number], false),
                };
            Some(Array {
                is_loaded,
                is_stored: element.is_written && !is_temporary,
                is_temporary,
                element,
            })
        };
        let arrays: Vec<_> =
            elements(code).ok()?.into_iter().enumerate().map(array).collect::<Option<_>>()?;
        let items = MOST_ITEMS.min(WIDE / arrays.iter().map(|a| a.element.ty.bytes()).max()?);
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
    pub(super) fn bundled(&mut self, bundle: &Bundle, group_id: [Value; 3]) -> Flow<()> {
        let (b, [z, y, thread]) = (self.b, self.index(group_id));
        let first = b.mul(thread, b.size(bundle.items));
        let in_place = Vec::from_iter(bundle.arrays.iter().enumerate().map(|(number, array)| {
            let ty = bundle.of(&array.element.ty);
            let start = self.start_of(number, &ty, false, array.element.name);
            b.read_only.borrow_mut().extend((!array.is_stored).then_some(start));
            b.offset(start, thread, Bounds::Launch)
        }));
        let is_full = b.le(b.add(first, b.size(bundle.items)), self.size(2));
        // Where rounding depends on what a kernel can see, a copy has to look like the array at first.
        let is_opaque = self.code.chain().is_some() || self.entry.options.fp_contract;
        let space = if is_opaque { Space::Global } else { Space::Private };
        let copy =
            |array: &Array, at| b.declare(array.element.name, b.target(at).1, space, Vec::new());
        let element = |bundle, item| b.part(b.part(bundle, 0), item);
        let arrays = || bundle.arrays.iter().zip(in_place.iter().copied());

        let (full, flow) = b.capture(|| {
            let copies = Vec::from_iter(arrays().map(|(array, at)| copy(array, at)));
            for ((_, at), &copy) in arrays().zip(&copies).filter(|((a, _), _)| a.is_loaded) {
                b.will_fill(copy);
                b.store(copy, b.load(at));
            }
            self.is_bundle_full = true;
            for item in 0..bundle.items {
                self.placed = copies.iter().map(|&copy| Some(element(copy, item))).collect();
                self.work_item(group_id, [z, y, b.add(first, b.size(item))])?;
            }
            for ((_, at), &copy) in arrays().zip(&copies).filter(|((a, _), _)| a.is_stored) {
                b.store(at, b.load(copy));
            }
            Ok(())
        });
        flow?;
        self.is_bundle_full = false;
        let (short, flow) = b.capture(|| {
            (0..bundle.items - 1).try_for_each(|item| {
                let index = b.add(first, b.size(item));
                let place = |(array, at): (&Array, Value)| {
                    let own = element(if array.is_temporary { copy(array, at) } else { at }, item);
                    if array.is_temporary && array.is_loaded {
                        b.when(b.lt(index, self.size(2)), || {
                            b.store(own, b.load(element(at, item)))
                        });
                    }
                    Some(own)
                };
                self.placed = arrays().map(place).collect();
                self.work_item(group_id, [z, y, index])
            })
        });
        b.emit(Statement::If(is_full, full, short));
        flow
    }
}
