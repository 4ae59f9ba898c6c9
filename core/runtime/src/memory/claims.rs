//! The room that parked commands are going to need for their mirrors.
//!
//! A submitter that runs ahead must not fill the device with later arrays, and so fail an earlier
//! command that would have fitted. Mirrors make way for each other, so only the largest claim counts.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Device;
use crate::graph::{Job, NodeRef, Phase};
use crate::sync::Mutex;

#[derive(Default)]
pub(super) struct Claims(Mutex<BTreeMap<(usize, usize), NodeRef>>);

/// One command's claim, which ends when it is bound or retired.
pub(crate) struct Claim {
    device: Arc<Device>,
    /// Its bytes, and what tells it from others of that size.
    key: (usize, usize),
}

impl Claim {
    /// The claim of a command that has just been submitted, if it has yet to get mirrors.
    pub(crate) fn of(node: &NodeRef, job: &Job) -> Option<Self> {
        let device = node.device.as_ref().filter(|_| !job.is_bound)?;
        let bytes = job
            .mirrored()
            .iter()
            .map(|array| device.mirror_block(array))
            .reduce(usize::saturating_add)?;
        let key = (bytes, node.address());
        device.mirrors.claims.0.lock().insert(key, node.clone());
        Some(Self { device: device.clone(), key })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.device.mirrors.claims.0.lock().remove(&self.key);
    }
}

impl Claims {
    /// A command that has reached `phase`, and whose mirrors may not fit in `room` bytes.
    pub(super) fn exceeding(&self, room: usize, phase: Phase) -> Option<NodeRef> {
        let claims = self.0.lock();
        let mut larger = claims.range((room.saturating_add(1), 0)..).map(|(_, node)| node);
        larger.find(|node| node.phase() >= phase).cloned()
    }
}
