//! Describes a run as a chain, and makes the launch of its kernel.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::chain::{Action, Chain, Initial, Link, Operand, Usage};
use usm_language::launch::{Arguments, ArrayValue, Form, Geometry, Variant, WIDE};

use super::Part;
use super::part::Argument;
use crate::driver::Info;
use crate::execute::{ArrayFacts, Checked, Launch, Program, Reach, Signature, Use, View, Work};
use crate::graph::Access;

/// What becomes of an array that a run writes.
#[derive(Clone, Copy)]
pub(crate) enum Fate {
    /// Something may read it afterwards.
    Kept,
    /// Nothing can. If it `is_blank`, nothing has written it before the run either.
    Dropped { is_blank: bool },
}

/// One array of a chain.
struct Array<'a> {
    argument: Argument<'a>,
    /// What all the links do to it, taken together.
    access: Access,
    /// The link that brought it in, and which of its arguments it was.
    origin: (Action, usize),
}

/// A run, as one launch.
pub(super) struct Linked<'a> {
    pub(super) signature: Signature,
    /// How many times each link runs.
    pub(super) items: usize,
    /// The last launch, whose range and stage are the chain's.
    last: &'a Launch,
    arrays: SmallVec<[Array<'a>; 8]>,
    values: SmallVec<[u8; 48]>,
}

impl<'a> Linked<'a> {
    pub(super) fn new(run: &'a [Part], fate: impl Fn(&Use) -> Fate) -> Self {
        let kernels = || run.iter().filter_map(|part| Some((part.work.launch()?, &part.work)));
        let (last, work) = kernels().next_back().expect("a run has a kernel");
        let mut linked = Self {
            signature: Signature {
                chain: Chain { span: work.span(), ..Chain::default() },
                variant: last.program.variant.clone(),
            },
            items: work.items().unwrap_or(0),
            last,
            arrays: SmallVec::new(),
            values: SmallVec::new(),
        };
        run.iter().for_each(|part| linked.add(part));
        linked.signature.chain.arrays =
            linked.arrays.iter().map(|array| array.usage(&fate)).collect();

        let Variant { may_shrink, may_bundle, forms, .. } = &mut linked.signature.variant;
        // A reduction adds in the same order only in work-groups of the same size.
        *may_shrink &= !work.reduces();
        *may_bundle &=
            linked.arrays.iter().all(|own| own.argument.form == Form::Flat && own.is_aligned());
        *forms = linked.arrays.iter().map(|array| array.argument.form).collect();
        linked
    }

    fn add(&mut self, part: &'a Part) {
        let (action, first_value) =
            (part.work.action().expect("a run has only links"), self.values.len());
        if let Some(launch) = part.work.launch() {
            self.values.extend_from_slice(&launch.arguments.values);
        } else if let Some(pattern) = part.work.pattern() {
            let element = part.linked_uses()[0].range.len() / self.items;
            self.values.extend(pattern.iter().copied().cycle().take(element));
        }
        let operand = |(position, argument): (usize, Argument<'a>)| {
            let access = argument.used.map_or(Access::Read, |used| used.access);
            let origin = (action, position);
            let array =
                self.arrays.iter().position(|known| known.is(&argument, origin)).unwrap_or_else(
                    || {
                        self.arrays.push(Array { argument, access, origin });
                        self.arrays.len() - 1
                    },
                );
            self.arrays[array].access = Access::then(Some(self.arrays[array].access), access);
            Operand {
                array: array as u8,
                reads: access.needs_contents(),
                writes: access.writes(),
                inherits_failure: access.inherits_failure(),
            }
        };
        let operands = part.arguments(self.items).enumerate().map(operand).collect();
        self.signature.chain.links.push(Link {
            action,
            values: first_value..self.values.len(),
            operands,
        });
    }

    /// The bytes that it never stores.
    pub(super) fn elided_bytes(&self) -> usize {
        let arrays = self.arrays.iter().zip(&self.signature.chain.arrays);
        let temporaries = arrays.filter(|(_, usage)| matches!(usage, Usage::Temporary(..)));
        temporaries.filter_map(|(array, _)| array.argument.used).map(|used| used.range.len()).sum()
    }

    pub(super) fn into_part(self, program: Arc<Program>, info: &Info) -> Part {
        let (mut uses, mut operands, mut arrays) =
            (SmallVec::new(), SmallVec::new(), SmallVec::new());
        for (number, (array, usage)) in
            self.arrays.iter().zip(&self.signature.chain.arrays).enumerate()
        {
            let mut value = ArrayValue { replaced_bytes: 0, ..array.argument.value };
            if let Some(used) = array.argument.used.filter(|_| usage.needs_memory()) {
                let access =
                    if let Usage::Temporary(..) = usage { Access::Read } else { array.access };
                if !access.needs_contents() {
                    value.replaced_bytes = used.range.len();
                }
                uses.push(Use { access, ..used.clone() });
                operands.push(number);
            }
            arrays.push(value);
        }
        let mut group = program.kernel.group;
        group[2] *= program.kernel.bundle;
        let launch = Launch {
            can_fault: info.runs_rust || program.kernel.can_fault,
            follows_pointers: false,
            prints: false,
            program,
            arguments: Arguments { group, values: self.values, arrays, ..self.last.arguments },
            max_groups: self.last.max_groups,
            operands,
            reach: SmallVec::new(),
        };
        Part { work: Work::Launch(launch), uses }
    }
}

impl Array<'_> {
    /// Whether an argument can be this array of the chain. An argument that work-items may read
    /// anywhere can be only if it is the same parameter of the same kernel, since only then is its
    /// type known to be the same.
    fn is(&self, other: &Argument<'_>, origin: (Action, usize)) -> bool {
        let is_read_alike = |(a, b): (&Use, &Use)| {
            a.storage.id == b.storage.id
                && (&a.range, a.mirrored) == (&b.range, b.mirrored)
                && !b.access.writes()
        };
        self.argument.has_elements_of(other)
            || other.reach == Reach::Any
                && self.argument.used.zip(other.used).is_some_and(is_read_alike)
                && self.origin == origin
                && self.argument.value.shape == other.value.shape
    }

    fn usage(&self, fate: impl Fn(&Use) -> Fate) -> Usage {
        let Argument { used: Some(used), reach, form, value } = self.argument else {
            return Usage::Whole;
        };
        let element = || used.range.len() / value.len;
        match reach {
            Reach::Any => Usage::Whole,
            Reach::Total => Usage::Totals(element()),
            _ if self.access.writes()
                && form == Form::Flat
                && let Fate::Dropped { is_blank } = fate(used) =>
            {
                let initial = match (self.access.needs_contents(), is_blank) {
                    (false, _) => Initial::Unread,
                    (true, true) => Initial::Zero,
                    (true, false) => Initial::Loaded,
                };
                Usage::Temporary(element(), initial)
            }
            _ => Usage::Elements(element()),
        }
    }

    fn is_aligned(&self) -> bool {
        self.argument.used.is_some_and(|used| View::of(used).starts_at_multiple_of(WIDE))
    }
}

impl Checked for Linked<'_> {
    fn range(&self) -> &Geometry {
        &self.last.arguments.geometry
    }

    fn values(&self) -> &[u8] {
        &self.values
    }

    fn arrays(&self) -> usize {
        self.arrays.len()
    }

    fn array(&self, number: usize) -> ArrayFacts {
        let (own, ArrayValue { len, shape, .. }) =
            (&self.arrays[number], self.arrays[number].argument.value);
        ArrayFacts { len, shape: shape.unwrap_or_default(), is_aligned: own.is_aligned() }
    }

    fn reduces(&self) -> bool {
        self.last.arguments.stage.is_some()
    }
}
