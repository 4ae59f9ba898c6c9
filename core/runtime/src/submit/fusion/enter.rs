//! Enters a postponed run in the graph: as one command, or else as one for each part.
//!
//! Either way, each part's uses go into the histories under its own event. That gives it the edges that
//! it would have had, and so its own outcome: a fault marks what that part wrote and what reads it.
//! A fused command follows all that any part follows, and has the work and the memory of them all.

use std::sync::Arc;

use smallvec::SmallVec;
use usm_language::chain::MOST_LINKS;

use super::{Part, Unfused};
use crate::execute::{
    CommandQueue, Event, Identity, Locked, NodeRef, Use, has_room_for_mirrors, start,
};
use crate::graph::Phase;
use crate::support::Result;

/// A bit for each part of a run.
type Parts = u32;

/// Records the uses of each part, and starts none.
pub(super) fn record<'e>(
    queue: &Arc<CommandQueue>,
    run: &[Part],
    events: &'e [(NodeRef, SmallVec<[Event; 1]>)],
) -> SmallVec<[&'e NodeRef; MOST_LINKS]> {
    for (part, (node, after)) in run.iter().zip(events) {
        let mut job = node.job.lock();
        job.stream = queue.stream;
        after.iter().for_each(|event| job.progress.edges.add(&event.0, true));
        let arrays = &mut Locked::all(part.uses.iter().map(|used| &*used.storage));
        queue.record(node, &mut job, true, arrays, part.uses.iter().cloned());
    }
    events.iter().map(|(node, _)| node).collect()
}

fn place(queue: &CommandQueue, uses: &[Use]) -> Result<()> {
    uses.iter()
        .filter(|used| !used.is_elided)
        .try_for_each(|used| used.storage.place(Some(queue.id)))
}

/// Starts a recorded part as a command of its own.
pub(super) fn alone(queue: &CommandQueue, part: &mut Part, node: &NodeRef) {
    let placed = place(queue, &part.uses);
    let mut job = node.job.lock();
    job.work = std::mem::take(&mut part.work);
    placed.unwrap_or_else(|cause| job.progress.abandon(cause));
    start(node, job);
}

/// Starts one command for some recorded parts, unless one of them would then fare otherwise.
pub(super) fn together(
    queue: &Arc<CommandQueue>,
    fused: Part,
    parts: &[&NodeRef],
) -> Result<(), Unfused> {
    let refuse = |reason: &str| Err(Unfused::Refused(reason.into()));
    let (earlier, all) = (predecessors(parts), (1 << parts.len()) - 1);
    let needs_mirrors = fused.uses.iter().any(|used| used.mirrored);
    for Predecessor { node, followers, heirs } in &earlier {
        // The others would be held up too, and with them the memory that it may be waiting for.
        if node.phase() < Phase::Bound && *followers != all {
            return refuse("only some of them wait for a gate, a host task or another device");
        } else if node.phase() == Phase::Held && needs_mirrors {
            return refuse("no room can be kept for their mirrors behind a gate");
        } else if *heirs != 0 && node.failure().is_some() {
            return refuse("what one of them reads has failed");
        }
    }
    if !has_room_for_mirrors(&queue.device, &fused.uses) || place(queue, &fused.uses).is_err() {
        return refuse("there may not be room for all their arrays at once");
    }

    let identity = Identity { queue: queue.id, ..Identity::unqueued(fused.work.name()) };
    let node = queue.new_node(false, Some(&queue.device), identity);
    let mut job = node.job.lock();
    // A failure that would stop only some parts stops none. Those still fail, by their own edges.
    earlier.iter().for_each(|own| job.progress.edges.add(&own.node, own.heirs == all));
    job.membership = Some(queue.enter(&node, false, false, &mut job.progress.edges));
    fused.uses.iter().for_each(|used| used.storage.count_use());
    (job.work, job.uses, job.stream) = (fused.work, fused.uses, queue.stream);
    job.parts.extend(parts.iter().map(|&part| part.clone()));
    start(&node, job);
    Ok(())
}

/// A command that is not of a run, and comes before some of its parts.
struct Predecessor {
    node: NodeRef,
    /// The parts that wait for it, and those that fail if it does, directly or through other parts.
    followers: Parts,
    heirs: Parts,
}

fn predecessors(parts: &[&NodeRef]) -> SmallVec<[Predecessor; 8]> {
    let mut found = SmallVec::<[Predecessor; 8]>::new();
    // The same two for each part, which are complete once the later parts have been seen.
    let mut inside: [[Parts; 2]; MOST_LINKS] = std::array::from_fn(|part| [1 << part; 2]);
    for (number, part) in parts.iter().enumerate().rev() {
        let [followers, heirs] = inside[number];
        for (before, passes_failure) in part.job.lock().progress.edges.iter() {
            let heirs = if passes_failure { heirs } else { 0 };
            if let Some(earlier) = parts[..number].iter().position(|&own| own == before) {
                inside[earlier] = [inside[earlier][0] | followers, inside[earlier][1] | heirs];
            } else if let Some(known) = found.iter_mut().find(|known| known.node == *before) {
                (known.followers, known.heirs) = (known.followers | followers, known.heirs | heirs);
            } else {
                found.push(Predecessor { node: before.clone(), followers, heirs });
            }
        }
    }
    found
}
