//! `usm::mapping`, on a device whose copies and waits are counted.

mod failure;
mod mappers;
mod rules;
mod stale;
mod waits;

use usm::Result;
use usm::mapping::{Environment, Mapper};
use usm::prelude::*;
use usm_simulated::Simulated;

use crate::lab::increment;

#[derive(Clone, Debug, Default, PartialEq, Mapper)]
struct Node {
    values: Vec<u32>,
    children: Vec<Node>,
}

impl Node {
    /// A complete tree of `count` nodes, with up to `width` children each. Node `n` has the values
    /// from `n + added` on.
    fn tree(count: usize, width: usize, added: u32) -> Self {
        let mut orphans: Vec<Self> = (0..count as u32)
            .map(|n| Self {
                values: (n + added..).take(1 + n as usize % 7).collect(),
                children: vec![],
            })
            .collect();
        for child in (1..count).rev() {
            let node = orphans.pop().unwrap();
            orphans[(child - 1) / width].children.push(node);
        }
        orphans.pop().unwrap()
    }

    /// The values of each node. It takes the tree apart with no recursion, as a drop would not.
    fn into_values(self) -> Vec<Vec<u32>> {
        let (mut ahead, mut values) = (vec![self], Vec::new());
        while let Some(node) = ahead.pop() {
            values.push(node.values);
            ahead.extend(node.children);
        }
        values
    }
}

/// Adds one to each element of the device's copy.
fn bump(env: &Environment, data: &mut [u32]) -> Result<Event> {
    env.queue().launch(data.len(), increment(&mut env.get_mut(data)?))
}

/// The numbers that have gone to the device, and those that have come back.
fn moved(device: &Simulated, q: &Queue) -> Result<[usize; 2]> {
    q.wait()?;
    let counts = device.counts();
    Ok([counts.bytes_to_device, counts.bytes_to_host].map(|bytes| bytes / size_of::<u32>()))
}

/// The bytes of the device that are live or pending.
fn held(q: &Queue) -> usize {
    let memory = q.device().memory();
    memory.live + memory.pending
}
