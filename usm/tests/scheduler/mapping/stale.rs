//! Forgotten references, and data that changes its place while it is mapped.

use std::mem::forget;

use usm::mapping::{Environment, Mapper, Ranges, RangesMut, to, tofrom};
use usm::prelude::*;

use super::{bump, held, moved};
use crate::lab::{N, check, discrete, expect_error};

#[test]
fn a_dropped_reference_ends_at_once_and_a_slice_of_it_stays_valid() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut env, data) = (Environment::new(&q), [1u32, 2]);
        let mapped = env.enter(to(&data))?;
        let slice = env.get(&data)?;
        drop(mapped);
        assert_eq!((env.is_present(&data), slice.to_vec()?), (false, vec![1, 2]));
        env.update(to(&data))?;
        assert_eq!(held(&q), 0);
        Ok(())
    });
}

#[test]
fn a_forgotten_exit_never_writes_the_host() {
    // The lab would object to the staging array that this leaks.
    check(|_| {
        let device = discrete().build();
        let q = Queue::new(&usm::__private::device_on(device.clone()))?;
        let (mut env, mut data) = (Environment::new(&q), vec![1; N]);
        device.pause();
        let mut mapped = env.enter(tofrom(&mut data))?;
        bump(&env, mapped.host())?;
        forget(env.exit(mapped)?);
        // The borrow has ended, and the copy back has yet to run.
        data.fill(7);
        device.resume();
        assert_eq!(moved(&device, &q)?, [N, N]);
        assert_eq!((data, held(&q), device.violations()), (vec![7; N], 0, vec![]));
        Ok(())
    });
}

#[test]
fn a_forgotten_reference_leaves_old_values_at_its_address_until_it_is_deleted() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut env, mut data) = (Environment::new(&q), vec![1u32; 4]);
        forget(env.enter(tofrom(&mut data))?);
        // The same address now holds other data.
        data.clear();
        data.extend([7, 7]);
        assert_eq!(env.get(&data)?.to_vec()?, [1, 1]);
        let stale = env.enter(to(&data))?;
        env.delete(stale)?;
        env.region(tofrom(&mut data), |env, data| bump(env, data))?;
        assert_eq!(data, [8, 8]);

        forget(env.enter(tofrom(&mut data))?);
        drop((data, env));
        q.wait().map(|()| assert_eq!(held(&q), 0))
    });
}

#[test]
fn a_vector_that_is_replaced_or_grows_is_an_error() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let mut env = Environment::new(&q);
        for change in [|row: &mut Vec<u32>| *row = vec![5, 5], |row: &mut Vec<u32>| row.push(5)] {
            let mut rows = vec![vec![1, 1], vec![2, 2]];
            let result = env.region(tofrom(&mut rows), |env, rows| {
                bump(env, &mut rows[0])?;
                change(&mut rows[1]);
                expect_error(env.get(&rows[1]), ErrorKind::InvalidArgument, &["mapped"]);
                Ok(())
            });
            expect_error(result, ErrorKind::InvalidArgument, &["do not add, grow or replace"]);
            q.wait()?;
            assert_eq!((&rows[0][..], held(&q)), (&[1, 1][..], 0));
        }
        Ok(())
    });
}

#[test]
fn vectors_may_be_swapped_shortened_and_dropped() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let mut rows = vec![vec![1, 1], vec![2, 2], vec![3; N]];
        Environment::new(&q).region(tofrom(&mut rows), |env, rows| {
            bump(env, &mut rows[0])?;
            bump(env, &mut rows[2])?;
            rows.pop();
            rows.swap(0, 1);
            rows[0].pop();
            expect_error(env.flat::<u32>(rows), ErrorKind::InvalidArgument, &["end to end"]);
            bump(env, &mut rows[0])
        })?;
        assert_eq!(rows, [vec![3], vec![2, 2]]);
        Ok(())
    });
}

#[test]
fn a_mapper_whose_lists_differ_is_an_error() {
    struct Fickle(Vec<u32>, Vec<u32>);

    impl Mapper for Fickle {
        fn list_ranges<'a>(&'a self, ranges: &mut Ranges<'a>) {
            ranges.add(&self.0);
        }

        fn list_ranges_mut<'a>(&'a mut self, ranges: &mut RangesMut<'a>) {
            ranges.add(&mut self.1);
        }
    }

    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let mut fickle = Fickle(vec![1], vec![2]);
        let result = Environment::new(&q).region(tofrom(&mut fickle), |env, fickle| {
            expect_error(env.flat_mut::<u32>(fickle), ErrorKind::InvalidArgument, &["not present"]);
            Ok(())
        });
        expect_error(result, ErrorKind::InvalidArgument, &["cannot copy back"]);
        assert_eq!(fickle.1, [2]);
        Ok(())
    });
}
