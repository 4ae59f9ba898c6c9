//! Runs a chain on the host: each link in turn over a block of the range, while that is in the cache.
//!
//! The user's functions are compiled apart, so they cannot share a loop. A temporary is one block
//! of this thread's own memory instead, which the next block uses again.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

use smallvec::SmallVec;

use super::buffer::CACHE_LINE;
use super::{Parts, Strategy};
use crate::chain::{Action, Chain, Initial, Link, Usage};
use crate::launch::{Arguments, ArrayValue, Geometry};

/// The bytes of a block, in the array with the widest elements. Several fit in the first cache.
const BLOCK: usize = 4 << 10;

/// A thread keeps no more than this for the temporaries of its next chain.
const KEPT: usize = 4 << 20;

thread_local!(static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

/// Whether this thread's storage has yet to be destroyed.
pub(super) fn is_alive() -> bool {
    SCRATCH.try_with(|_| ()).is_ok()
}

/// One thread's part of a launch.
struct Runner<'a> {
    parts: &'a Parts<'a>,
    chain: &'a Chain,
    strategy: Strategy,
    /// Where each temporary is kept.
    temporaries: SmallVec<[usize; 16]>,
    /// The launch, as each link sees it.
    own: SmallVec<[Arguments; 4]>,
}

/// # Safety
///
/// As for [`Parts::run`], whose units these are.
pub(super) unsafe fn run(
    parts: &Parts<'_>,
    chain: &Chain,
    strategy: Strategy,
    units: Range<usize>,
    part: usize,
) {
    let launch = parts.launch;
    let (all, unit) = match chain.spanned().zip(chain.span) {
        Some((array, span)) => (launch.arrays[array].len, span),
        None if chain.kernels().any(|entry| entry.needs_groups) => {
            (launch.geometry.size[2], launch.group[2])
        }
        None => (launch.geometry.size.iter().product(), 1),
    };
    let is_finishing = launch.stage.is_some_and(|stage| stage.finishing);
    let items = if is_finishing { 0..0 } else { units.start * unit..all.min(units.end * unit) };
    let widest = chain.arrays.iter().filter_map(|usage| usage.element_bytes()).max().unwrap_or(1);
    let block = (BLOCK / widest).max(1).next_multiple_of(unit);
    // A reduction takes its elements in the same pieces as it would alone, and so rounds alike.
    let piece = match chain.span {
        Some(span) => span,
        None if launch.stage.is_some() => items.len(),
        None => block,
    };

    let mut scratch = SCRATCH.take();
    let temporaries = lay_out(chain, piece, &mut scratch);
    let own = chain.links.iter().map(|link| arguments_of(link, launch)).collect();
    let (mut runner, last) =
        (Runner { parts, chain, strategy, temporaries, own }, chain.links.len() - 1);
    if chain.span.is_some() {
        let range = Geometry { dimensions: 1, start: [0; 3], size: [1, 1, all], group: None };
        runner.own[..last].iter_mut().for_each(|own| own.geometry = range);
    }
    // SAFETY: the caller's promise, and no piece is longer than a temporary has room for.
    unsafe {
        if chain.span.is_some() {
            for (group, items) in units.zip(cut(items, piece)) {
                runner.run(0..last, items.start, items.clone(), 0);
                runner.run_span(group, items);
            }
        } else if launch.stage.is_some() {
            cut(items.clone(), block).for_each(|own| runner.run(0..last, items.start, own, 0));
            // The other strategies would give it its values in another order.
            if strategy != Strategy::Direct {
                runner.strategy = Strategy::Loops;
            }
            runner.run(last..last + 1, items.start, items, part);
        } else {
            cut(items, block).for_each(|own| runner.run(0..last + 1, own.start, own, 0));
        }
    }
    if scratch.capacity() <= KEPT {
        SCRATCH.set(scratch);
    }
}

fn cut(items: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    items.clone().step_by(len).map(move |start| start..items.end.min(start + len))
}

/// Makes room for so many elements of each temporary, and returns an address for each array.
fn lay_out(chain: &Chain, len: usize, scratch: &mut Vec<u8>) -> SmallVec<[usize; 16]> {
    let room = |usage: &Usage| match *usage {
        // A type's alignment divides its size.
        Usage::Temporary(bytes, _) => (bytes * len, 1 << bytes.trailing_zeros().max(6)),
        _ => (0, 1),
    };
    let most = chain.arrays.iter().map(room).map(|(bytes, alignment)| bytes + alignment).sum();
    scratch.resize(scratch.len().max(most), 0);
    let mut end = scratch.as_mut_ptr().expose_provenance();
    let place = |(bytes, alignment): (usize, usize)| {
        end = end.next_multiple_of(alignment) + bytes;
        end - bytes
    };
    chain.arrays.iter().map(room).map(place).collect()
}

fn arguments_of(link: &Link, launch: &Arguments) -> Arguments {
    Arguments {
        values: launch.values[link.values.clone()].into(),
        arrays: link.operands.iter().map(|operand| launch.arrays[operand.array()]).collect(),
        ..*launch
    }
}

impl Runner<'_> {
    /// The address of an element of an array, while the temporaries start with the element `first`.
    fn address(&self, array: usize, first: usize, element: usize) -> usize {
        let whole = self.parts.launch.arrays[array].address;
        match self.chain.arrays[array] {
            Usage::Temporary(bytes, _) => self.temporaries[array] + (element - first) * bytes,
            Usage::Elements(bytes) | Usage::Totals(bytes) => whole + element * bytes,
            Usage::Whole => whole,
        }
    }

    /// Runs some links over some work-items, while the temporaries start with the element `first`.
    unsafe fn run(&mut self, links: Range<usize>, first: usize, items: Range<usize>, part: usize) {
        if links.start == 0 {
            // SAFETY: the caller's promise.
            unsafe { self.initialise(first, &items) };
        }
        for number in links {
            let link = &self.chain.links[number];
            for (value, operand) in self.own[number].arrays.iter_mut().zip(&link.operands) {
                if let Usage::Temporary(..) = self.chain.arrays[operand.array()] {
                    (value.address, value.skipped) = (self.temporaries[operand.array()], first);
                }
            }
            self.prefetch(number, &items);
            // SAFETY: the caller's promise.
            self.parts.attempt(number, || unsafe { self.perform(number, first, &items, part) });
        }
    }

    /// Starts to load one link's share of the block after these items. Otherwise memory would be idle
    /// while the links work on temporaries, and reads would never overlap writes.
    fn prefetch(&self, link: usize, items: &Range<usize>) {
        let share = items.len() / self.chain.links.len();
        for (usage, array) in self.chain.arrays.iter().zip(&self.parts.launch.arrays) {
            if let Usage::Elements(bytes) = usage {
                let start = array.address + (items.start + link * share) * bytes + BLOCK;
                (start..start + BLOCK.min(share * bytes)).step_by(CACHE_LINE).for_each(prefetch);
            }
        }
    }

    unsafe fn initialise(&self, first: usize, items: &Range<usize>) {
        for (array, usage) in self.chain.arrays.iter().enumerate() {
            let &Usage::Temporary(bytes, initial) = usage else { continue };
            let to = with_exposed_provenance_mut::<u8>(self.address(array, first, items.start));
            let from = self.parts.launch.arrays[array].address + items.start * bytes;
            // SAFETY: the temporary has room for these elements, and the launch may read the array.
            unsafe {
                match initial {
                    Initial::Unread => {}
                    Initial::Zero => to.write_bytes(0, items.len() * bytes),
                    Initial::Loaded => {
                        to.copy_from(with_exposed_provenance_mut(from), items.len() * bytes)
                    }
                }
            }
        }
    }

    unsafe fn perform(&self, number: usize, first: usize, items: &Range<usize>, part: usize) {
        let (link, own) = (&self.chain.links[number], &self.own[number]);
        let start = |operand: usize| {
            with_exposed_provenance_mut::<u8>(self.address(
                link.operands[operand].array(),
                first,
                items.start,
            ))
        };
        let bytes = || {
            let element = self.chain.arrays[link.operands[0].array()].element_bytes();
            items.len() * element.unwrap_or(0)
        };
        // SAFETY: the caller's promise. These elements are this thread's alone, and the two ends of a
        // copy are disjoint.
        unsafe {
            match link.action {
                Action::Kernel(entry) => {
                    let unit = if entry.needs_groups { own.group[2] } else { 1 };
                    (entry.run)(
                        own,
                        self.strategy,
                        items.start / unit..items.end.div_ceil(unit),
                        part,
                    );
                }
                Action::Fill => {
                    repeat(&own.values, std::slice::from_raw_parts_mut(start(0), bytes()))
                }
                Action::Copy => start(1).copy_from_nonoverlapping(start(0), bytes()),
            }
        }
    }

    /// Runs one work-group of the last link, as a launch of its own over just its elements.
    unsafe fn run_span(&mut self, group: usize, items: Range<usize>) {
        let last = self.own.len() - 1;
        let link = &self.chain.links[last];
        for (number, array) in link.operands.iter().map(|operand| operand.array()).enumerate() {
            let (element, len) = match self.chain.arrays[array] {
                Usage::Whole => continue,
                Usage::Totals(_) => (group, 1),
                Usage::Elements(_) | Usage::Temporary(..) => (items.start, items.len()),
            };
            let address = self.address(array, items.start, element);
            self.own[last].arrays[number] = ArrayValue { address, len, ..ArrayValue::default() };
        }
        let own = &mut self.own[last];
        own.geometry.size = own.group;
        if let Action::Kernel(entry) = link.action {
            // SAFETY: the caller's promise, and the arrays are that work-group's parts of the launch's.
            self.parts.attempt(last, || unsafe { (entry.run)(own, self.strategy, 0..1, 0) });
        }
    }
}

/// Hints that an address will be used, which need not be valid. Stable Rust has this only for x86.
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    let _ = address;
}

fn repeat(value: &[u8], to: &mut [u8]) {
    let mut done = value.len().min(to.len());
    to[..done].copy_from_slice(&value[..done]);
    while done < to.len() {
        let bytes = done.min(to.len() - done);
        to.copy_within(..bytes, done);
        done += bytes;
    }
}
