//! What waits, and how often.

use std::thread;

use usm::mapping::{Environment, to, tofrom};
use usm::prelude::*;
use usm_simulated::Logged;

use super::{Node, bump, held};
use crate::lab::{BLOCK, N, check, discrete, eventually, increment};

#[test]
fn a_tree_of_ten_thousand_vectors_takes_one_wait_at_any_depth() {
    check(|lab| {
        for width in [10_000, 10, 2, 1] {
            let (device, q) = lab.open(discrete().logged())?;
            let mut tree = Node::tree(10_000, width, 0);
            // Nothing completes until the host waits, so no wait goes uncounted.
            device.pause();
            thread::scope(|scope| {
                scope.spawn(|| {
                    eventually("the host waits", || device.counts().host_waits > 0);
                    device.resume();
                });
                Environment::new(&q).region(tofrom(&mut tree), |env, tree| {
                    let mut all = env.flat_mut::<u32>(tree)?;
                    q.launch(all.len(), increment(&mut all))
                })
            })?;
            assert_eq!((device.counts().host_waits, held(&q)), (1, 0));
            let is_copy = |entry: &_| matches!(entry, Logged::ToDevice(_) | Logged::ToHost(_));
            assert_eq!(device.log().into_iter().filter(is_copy).count(), 2);
            assert_eq!(device.counts().calls(usm_simulated::Call::Free), 0);
            assert!(tree.into_values() == Node::tree(10_000, width, 1).into_values());
        }
        Ok(())
    });
}

#[test]
fn data_of_several_chunks_and_clauses_takes_one_wait() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let rows = |first: u32| [700_001, 3, 1_500_000].map(|n| Vec::from_iter(first..first + n));
        let (mut env, mut large, mut small) = (Environment::new(&q), rows(0), [7u8; 3]);
        device.pause();
        let mut mapped = env.enter((tofrom(&mut large), tofrom(&mut small)))?;
        mapped.host().0.iter_mut().try_for_each(|row| bump(&env, row).map(drop))?;
        let exit = env.exit(mapped)?;
        assert_eq!(device.counts().host_waits, 0);
        thread::scope(|scope| {
            scope.spawn(|| {
                eventually("the host waits", || device.counts().host_waits > 0);
                device.resume();
            });
            exit.wait()
        })?;
        assert_eq!((device.counts().host_waits, small), (1, [7; 3]));
        assert!(large == rows(1));
        Ok(())
    });
}

#[test]
fn a_region_that_needs_nothing_back_does_not_wait() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        device.pause();
        let mut env = Environment::new(&q);
        env.region(to(&mut vec![0; N]), |env, data| {
            env.region(tofrom(data), |env, data| bump(env, data))
        })?;
        assert_eq!((device.counts().host_waits, q.device().memory().pending), (0, BLOCK));
        device.resume();
        eventually("the block is released", || held(&q) == 0);
        Ok(())
    });
}

#[test]
fn an_exit_whose_copy_is_behind_a_gate_returns_and_frees_afterwards() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, mut data, gate) = (Environment::new(&q), vec![1; N], Gate::new());
        let mut mapped = env.enter(tofrom(&mut data))?;
        q.command().after(&gate.event()).launch(N, increment(&mut env.get_mut(mapped.host())?))?;
        let exit = env.exit(mapped)?;
        drop(env);

        let pending = q.device().pending_blocks();
        assert!(pending[0].holders.iter().any(|holder| holder.name() == "map from"), "{pending:?}");
        assert_eq!((exit.is_complete(), q.device().memory().pending), (false, BLOCK));
        // A new array must not be given the block.
        DeviceArray::from_slice(&q, &[9u32; N])?.to_vec()?;
        gate.open();
        eventually("the block is released", || held(&q) == 0 && exit.is_complete());
        let waits = device.counts().host_waits;
        exit.wait()?;
        assert_eq!((data, device.counts().host_waits), (vec![2; N], waits));
        Ok(())
    });
}

#[test]
fn what_enter_copies_is_what_the_host_held_at_the_call() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, mut data) = (Environment::new(&q), vec![1u32; N]);
        device.pause();
        let mut mapped = env.enter(tofrom(&mut data))?;
        mapped.host().fill(5);
        device.resume();
        env.exit(mapped)?.wait()?;
        assert_eq!(data, [1; N]);
        Ok(())
    });
}
