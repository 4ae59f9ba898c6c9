//! A linked structure that the host builds and a kernel walks: a binary search tree of pointers.
//!
//! The nodes are in an ordinary `Vec`. Where kernels work on system memory they walk that very
//! memory, and elsewhere a mirror of it. It runs on the best device, or on `USM_DEVICE`.

use anyhow::{Result, ensure};
use usm::prelude::*;

const NODES: u32 = 100_000;

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Node {
    key: u32,
    value: u32,
    /// To the lesser keys, and to the greater.
    children: [Ptr<Node>; 2],
}

/// The value of each key, or `u32::MAX` if the tree lacks it.
#[kernel]
fn look_up(root: Ptr<Node>, key: &u32, value: &mut u32) {
    let mut next = root;
    *value = u32::MAX;
    while !next.is_null() {
        // SAFETY: every pointer in the tree is null or to a node, and the launch declares those.
        let node = unsafe { next.read() };
        if node.key == *key {
            *value = node.value;
            break;
        }
        next = node.children[(node.key < *key) as usize];
    }
}

/// A different key for each number, in no order.
fn key(number: u32) -> u32 {
    let spread = number.wrapping_mul(0x9e37_79b9);
    spread ^ (spread >> 15)
}

/// Links each node under the first, with the addresses that the nodes have from `base` on.
fn link(nodes: &mut [Node], base: Ptr<Node>) {
    for new in 1..nodes.len() {
        let mut parent = 0;
        loop {
            let side = usize::from(nodes[parent].key < nodes[new].key);
            let child = &mut nodes[parent].children[side];
            if child.is_null() {
                *child = base.add(new);
                break;
            }
            parent = (child.addr() - base.addr()) / size_of::<Node>();
        }
    }
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let q = Queue::new(&device)?;
    let leaf = |value| Node { key: key(value), value, children: [Ptr::NULL; 2] };
    let mut nodes = SharedArray::from_vec(&q, (0..NODES).map(leaf).collect());
    let root = nodes.ptr(&device)?;
    link(&mut nodes.write()?, root);

    let keys = SharedArray::from_vec(&q, (0..2 * NODES).map(key).collect());
    let mut values = SharedArray::from_vec(&q, vec![0; keys.len()]);
    q.command().reads(&nodes).launch(keys.len(), look_up(root, &keys, &mut values))?;
    drop(nodes); // The tree outlives the kernel, which declared it.

    let expected = (0..NODES).chain((0..NODES).map(|_| u32::MAX));
    ensure!(values.into_vec()?.into_iter().eq(expected), "a value is wrong");
    let copied = device.statistics().migrated_bytes;
    println!("found {NODES} keys and missed as many on {}, copying {copied} bytes", device.name());
    Ok(())
}
