//! A failure frees everything, reports its cause, and leaves the host's data as it was.

use std::panic::{AssertUnwindSafe, catch_unwind};

use usm::mapping::{Environment, to, tofrom};
use usm::prelude::*;
use usm_simulated::{Call, Failure};

use super::{bump, held};
use crate::lab::{N, check, discrete, expect_error, fail, increment};

#[test]
fn a_fault_is_reported_by_the_exit_which_writes_nothing() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut env, mut bad, mut good) = (Environment::new(&q), [1], [2]);
        let result = env.region((tofrom(&mut bad), tofrom(&mut good)), |env, (bad, good)| {
            q.launch(1, fail(&mut env.get_mut(bad)?))?;
            bump(env, good)
        });
        expect_error(result, ErrorKind::KernelFault, &["failed on purpose"]);
        q.wait()?;
        assert_eq!((bad, good, held(&q)), ([1], [2], 0));
        Ok(())
    });
}

#[test]
fn a_fault_that_no_exit_waits_for_is_left_to_the_queue() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut env, mut data) = (Environment::new(&q), [1]);
        env.region(to(&mut data), |env, data| q.launch(1, fail(&mut env.get_mut(data)?)))?;
        expect_error(q.wait(), ErrorKind::KernelFault, &["failed on purpose"]);

        let mut mapped = env.enter(tofrom(&mut data))?;
        q.launch(1, fail(&mut env.get_mut(mapped.host())?))?;
        drop(env.exit(mapped)?);
        expect_error(q.wait(), ErrorKind::KernelFault, &["failed on purpose"]);
        Ok(())
    });
}

#[test]
fn a_dropped_gate_cancels_the_copy_back() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut data, gate) = ([1], Gate::new());
        let result = Environment::new(&q).region(tofrom(&mut data), |env, data| {
            q.command().after(&gate.event()).launch(1, increment(&mut env.get_mut(data)?))?;
            drop(gate);
            Ok(())
        });
        expect_error(result, ErrorKind::Cancelled, &["gate"]);
        assert_eq!((data, held(&q)), ([1], 0));
        Ok(())
    });
}

#[test]
fn a_body_that_fails_or_panics_unmaps() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut env, mut data) = (Environment::new(&q), [1]);
        let result = env.region(tofrom(&mut data), |env, data| {
            bump(env, data)?;
            q.launch(2, increment(&mut env.get_mut(data)?))
        });
        expect_error(result, ErrorKind::InvalidArgument, &["2 work-items"]);
        q.wait()?;
        assert_eq!((data, env.is_present(&data), held(&q)), ([1], false, 0));

        let panicked = catch_unwind(AssertUnwindSafe(|| {
            env.region(tofrom(&mut data), |env, data| bump(env, data).map(|_| panic!("oops")))
        }));
        assert_eq!(panicked.map(drop).unwrap_err().downcast_ref(), Some(&"oops"));
        q.wait()?;
        assert_eq!((data, env.is_present(&data), held(&q)), ([1], false, 0));
        Ok(())
    });
}

#[test]
fn an_entry_that_runs_out_of_memory_maps_nothing() {
    check(|lab| {
        let (_, q) = lab.with_room_for(2)?;
        let (mut env, [a, b, c]) = (Environment::new(&q), [(); 3].map(|()| vec![1u32; N]));
        let outer = env.enter(to(&a))?;
        expect_error(env.enter((to(&a), to(&b), to(&c))), ErrorKind::OutOfMemory, &["limit"]);
        assert_eq!([&a, &b, &c].map(|data| env.is_present(data)), [true, false, false]);
        env.release(outer)?;
        q.wait()?;
        assert_eq!(held(&q), 0);
        env.region((to(&b), to(&c)), |_, _| Ok(()))
    });
}

#[test]
fn the_failure_of_any_allocation_or_copy_frees_everything() {
    check(|lab| {
        for (call, nth) in (1..=4).flat_map(|nth| [(Call::Allocate, nth), (Call::Enqueue, nth)]) {
            let (device, q) = lab.open(discrete())?;
            let (mut env, mut x, mut y) = (Environment::new(&q), [1u32], [2u16; N]);
            device.pause();
            device.inject(Failure::nth(nth).of(call));
            let result = env.enter((tofrom(&mut x), tofrom(&mut y))).and_then(|mut mapped| {
                (mapped.host().0[0], mapped.host().1[0]) = (8, 9);
                env.exit(mapped)
            });
            device.resume();
            let result = result.and_then(|exit| exit.wait());
            assert_eq!(device.counts().injected_failures, 1);
            expect_error(result, ErrorKind::Driver, &[]);
            q.wait()?;
            assert_eq!((env.is_present(&x), held(&q)), (false, 0));
            assert!(x == [1] && y[0] == 2 || x == [8] && y[0] == 9, "{x:?}");
        }
        Ok(())
    });
}

#[test]
fn a_lost_device_is_reported() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let mut data = [1];
        device.pause();
        let result = Environment::new(&q)
            .region(tofrom(&mut data), |env, data| bump(env, data).map(|_| device.die()));
        expect_error(result, ErrorKind::DeviceLost, &[]);
        assert_eq!(data, [1]);
        Ok(())
    });
}

#[test]
fn another_environment_refuses_the_exit() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut own, mut other, data) = (Environment::new(&q), Environment::new(&q), [1u32]);
        let (mapped, _also) = (own.enter(to(&data))?, other.enter(to(&data))?);
        expect_error(other.delete(mapped), ErrorKind::InvalidArgument, &["another environment"]);
        assert_eq!([own.is_present(&data), other.is_present(&data)], [false, true]);
        Ok(())
    });
}
