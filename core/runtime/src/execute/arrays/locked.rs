//! The arrays of one command, all locked. A command then cannot be both before and after another.

use std::sync::Arc;

use smallvec::SmallVec;

use super::allocate::mirror_block;
use super::storage::State;
use crate::execute::{Device, Edges, NodeRef, Postponed, Storage, Use, View};
use crate::graph::Access;
use crate::support::sync::MutexGuard;
use crate::support::sync::atomic::Ordering::Relaxed;

pub(crate) struct Locked<'a>(SmallVec<[(u64, MutexGuard<'a, State>); 6]>);

impl<'a> Locked<'a> {
    pub(crate) fn all(arrays: impl Iterator<Item = &'a Storage>) -> Self {
        let mut arrays: SmallVec<[&Storage; 6]> = arrays.collect();
        arrays.sort_unstable_by_key(|array| array.id);
        arrays.dedup_by_key(|array| array.id);
        Self(arrays.iter().map(|array| (array.id, array.state.lock())).collect())
    }

    fn state(&mut self, storage: &Storage) -> &mut State {
        let index = self.0.partition_point(|(id, _)| *id < storage.id);
        &mut self.0[index].1
    }

    /// Whether a guard may be alive that forbids such a use.
    pub(crate) fn is_guarded(&mut self, view: View<'_>, access: Access) -> bool {
        self.state(view.storage).guards.forbid(&view.range(), access.writes())
    }

    /// Notes a use that no live guard forbids.
    pub(crate) fn note_borrow(&mut self, used: &Use) {
        self.state(&used.storage).guards.note_borrow(&used.range, used.access.writes());
    }

    /// What has postponed a command that such a use has to follow, other than `own`.
    pub(crate) fn postponer(
        &mut self,
        storage: &Storage,
        access: Access,
        own: Option<&dyn Postponed>,
    ) -> Option<Arc<dyn Postponed>> {
        self.state(storage).marks.conflicting(access.writes(), own).cloned()
    }

    /// Marks a use as postponed, until [`Storage::unmark`]. The command is for `device`.
    pub(crate) fn mark(&mut self, device: &Device, used: &Use, by: &Arc<impl Postponed + 'static>) {
        self.state(&used.storage).marks.add(by, used.access.writes());
        if used.mirrored {
            device.postponed.mirror_bytes.fetch_add(mirror_block(device, &used.storage), Relaxed);
        }
    }

    /// Records a command's use, and adds to `edges` what it has to wait for.
    pub(crate) fn record(&mut self, node: &NodeRef, used: &Use, edges: &mut Edges) {
        let state = self.state(&used.storage);
        state.uses += 1;
        state.history.record(node, &used.range, used.access, edges);
    }
}
