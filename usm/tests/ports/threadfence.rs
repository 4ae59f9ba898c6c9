//! A sum in one launch. The last work-group to finish adds up the others' results, and so has barriers
//! under a flag in local memory.

use std::sync::atomic::Ordering::Relaxed;

use usm::prelude::*;
use usm::random::Rng;

use crate::support::on_each_device;

#[kernel]
async fn sum(item: NdItem, array: &[f32], count: &[Cell<u32>], result: &[Cell<f32>]) {
    let (partial, is_last) = (&local![f32; 1][0], &local![bool; 1][0]);
    let ([group], [groups]) = (item.group_id(), item.group_count());
    let ([own], [size], [id]) = (item.local_id(), item.local_size(), item.global_id());
    if own == 0 {
        partial.set(0.0);
    }
    item.barrier().await;
    if id < array.len() {
        partial.fetch_add(array[id]);
    }
    item.barrier().await;
    if own == 0 {
        // Repair: atomics in place of `volatile`, and a fence for the reader too.
        result[group].atomic(Relaxed, Scope::Device).store(partial.get());
        item.fence(Scope::Device);
        let earlier = count[0].fetch_add(1);
        item.fence(Scope::Device);
        is_last.set(earlier as usize == groups - 1);
    }
    item.barrier().await;
    if is_last.get() {
        if own == 0 {
            partial.set(0.0);
        }
        item.barrier().await;
        for i in (own..groups).step_by(size) {
            partial.fetch_add(result[i].atomic(Relaxed, Scope::Device).load());
        }
        item.barrier().await;
        if own == 0 {
            result[0].set(partial.get());
        }
    }
}

#[test]
fn the_last_work_group_adds_up_the_others() {
    on_each_device(&[Capability::Fences], |q| {
        for len in [1usize, 1000, 100_003] {
            // Small whole numbers have one sum, in any order.
            let mut rng = Rng::new(len as u64, 0);
            let values = Vec::from_iter((0..len).map(|_| rng.range(-3..6) as f32));
            let (array, groups) = (DeviceArray::from_slice(q, &values)?, len.div_ceil(256));
            let (mut count, mut result) =
                (DeviceArray::zeroed(q, 1)?, DeviceArray::zeroed(q, groups)?);
            q.launch(NdRange::new([groups * 256], [256]), sum(&array, &mut count, &mut result))?;
            assert_eq!(result.to_vec()?[0], values.iter().sum::<f32>(), "of {len}");
        }
        Ok(())
    });
}
