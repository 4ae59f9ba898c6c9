//! Cuts a list of operations into runs, each of which may be one kernel.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::chain::MOST_LINKS;

use super::Part;
use super::part::Argument;
use crate::execute::{Device, Use};
use crate::support::Result;

/// The most array arguments and bytes of values in a chain. OpenCL promises 1,024 bytes of arguments.
const MOST_ARRAYS: usize = 64;
const MOST_VALUES: usize = 512;

pub(super) const END: &str = "a wait, another kind of command or a pause came next";
pub(super) const NEW_ROUND: &str =
    "it starts a new round, and reads nothing that the last one wrote";
const TOO_LONG: &str = "the chain is as long as one may be";

/// The length of the run that a list starts with, and why it ends there.
pub(super) fn first(device: &Arc<Device>, parts: &[Part]) -> (usize, &'static str) {
    let (len, why) = longest(device, parts);
    let run = &parts[..len];
    let actions = SmallVec::<[_; MOST_LINKS]>::from_iter(run.iter().map(|own| own.work.action()));
    // A loop is cut between its rounds, so that each has the same chain and no temporary crosses a cut.
    let starts_round = |at: usize| actions[..at].contains(&actions[at]);
    if !(1..len).any(starts_round) {
        return (len, why);
    }
    let sources: SmallVec<[usize; MOST_LINKS]> =
        (0..len).map(|at| earliest_source(run, at)).collect();
    let is_chain = |at: usize| run[..at].iter().any(|own| own.work.launch().is_some());
    let is_free = |at: usize| sources[at..].iter().all(|&source| source >= at);
    if let Some(at) = (1..len).find(|&at| is_free(at) && starts_round(at)) {
        return (if is_chain(at) { at } else { 1 }, NEW_ROUND);
    }
    let is_head = |&at: &usize| actions[at] == actions[0] && is_chain(at);
    let last_round =
        (len / 2..len).rfind(is_head).filter(|_| len == MOST_LINKS && !run[len - 1].work.reduces());
    last_round.map_or((len, why), |at| (at, TOO_LONG))
}

/// The earliest part of a run whose results the one at `at` reads; or else `at`.
fn earliest_source(run: &[Part], at: usize) -> usize {
    let last_writer = |used: &Use| {
        run[..at]
            .iter()
            .rposition(|part| part.uses.iter().any(|own| own.access.writes() && overlap(own, used)))
    };
    let reads = run[at].uses.iter().filter(|used| used.access.needs_contents());
    reads.filter_map(last_writer).min().unwrap_or(at)
}

fn overlap(a: &Use, b: &Use) -> bool {
    a.storage.id == b.storage.id && a.range.start < b.range.end && b.range.start < a.range.end
}

/// As [`first`], for the longest that is allowed.
fn longest(device: &Arc<Device>, parts: &[Part]) -> (usize, &'static str) {
    let parts = &parts[..parts.len().min(MOST_LINKS + 1)];
    let Some((kernel, items)) =
        parts.iter().enumerate().find_map(|(at, part)| Some((at, part.work.items()?)))
    else {
        return (1, if parts.len() == 1 { END } else { "fills and copies join only kernels" });
    };
    let (mut arrays, mut values) = (0, 0);
    for (at, part) in parts.iter().enumerate() {
        arrays += part.work.launch().map_or(2, |own| own.reach.len());
        values += part.work.launch().map_or(16, |own| own.arguments.values.len());
        let checked = part.work.action().and_then(|_| match part.work.launch() {
            _ if at == MOST_LINKS || arrays > MOST_ARRAYS || values > MOST_VALUES => Err(TOO_LONG),
            None if items == 0 || !part.is_moved_by(device, items) => {
                Err("a fill or a copy is not of one small element for each work-item")
            }
            _ => parts[..at].iter().try_for_each(|earlier| may_follow(earlier, part, items)),
        });
        if let Err(why) = checked {
            return (if at > kernel { at } else { 1 }, why);
        }
    }
    (parts.len(), END)
}

/// Checks that it makes no difference if `later` runs each work-item straight after `earlier` has.
fn may_follow(earlier: &Part, later: &Part, items: usize) -> Result<(), &'static str> {
    if earlier.work.reduces() {
        return Err("a reduction ends a chain");
    }
    if let (Some(first), Some(second)) = (earlier.work.launch(), later.work.launch()) {
        let (range, entry) = (&first.arguments.geometry, first.program.code.entry());
        let is_same = match later.work.span() {
            Some(_) => {
                later.work.items() == Some(items) && range.dimensions == 1 && range.start == [0; 3]
            }
            None => *range == second.arguments.geometry,
        };
        if !is_same {
            return Err("their ranges differ");
        }
        // The reduction decides how the range is shared out.
        let keeps_groups = later.work.span().is_none() && second.program.code.entry().needs_groups;
        if entry.needs_groups && later.work.reduces() && !keeps_groups {
            return Err(
                "the reduction has no use for the work-groups of a kernel with an `NdItem`",
            );
        }
    }
    for used in later.linked_uses() {
        let conflicts =
            |own: &&Use| overlap(own, used) && (own.access.writes() || used.access.writes());
        for own in earlier.linked_uses().iter().filter(conflicts) {
            let is_by_element = argument(earlier, own, items).zip(argument(later, used, items));
            if !is_by_element.is_some_and(|(a, b)| a.has_elements_of(&b)) {
                return Err(
                    "one writes an array that another uses, and not at the same element for each work-item",
                );
            }
        }
    }
    Ok(())
}

fn argument<'a>(part: &'a Part, used: &Use, items: usize) -> Option<Argument<'a>> {
    part.arguments(items).find(|own| own.used.is_some_and(|own| std::ptr::eq(own, used)))
}
