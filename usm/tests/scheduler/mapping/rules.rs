//! Each map type and modifier, against the rules of OpenMP's `map` clause and `target update`.
//!
//! On entry, `present` refuses an absent item, an absent item is created, and its count rises by one
//! for the whole construct. `to` copies if the count is then one, or with `always`. On exit, an absent
//! item is ignored, and the count falls by one, or to zero with `delete`. `from` copies if the count
//! is then zero, or with `always`. An item whose count is zero is removed.

use usm::mapping::{Environment, alloc, from, to, tofrom};
use usm::prelude::*;

use super::{bump, held, moved};
use crate::lab::{add, check, discrete, expect_error};

#[test]
fn each_map_type_copies_in_its_own_directions() {
    check(|lab| {
        type Type = for<'a> fn(&'a mut [u32]) -> usm::mapping::Clause<&'a mut [u32]>;
        let types: [(Type, _, _, _); 4] = [
            (|data| to(data), [6, 8], [5, 7], [2, 0]),
            (from, [1, 1], [1, 1], [0, 2]),
            (tofrom, [6, 8], [6, 8], [2, 2]),
            (|data| alloc(data), [1, 1], [5, 7], [0, 0]),
        ];
        for (clause, on_device, on_host, copied) in types {
            let (device, q) = lab.open(discrete())?;
            let (mut data, mut seen) = ([5, 7], DeviceArray::zeroed(&q, 2)?);
            Environment::new(&q).region(clause(&mut data), |env, data| {
                bump(env, data)?;
                q.copy(&env.get(data)?, &mut seen)
            })?;
            assert_eq!((data, moved(&device, &q)?), (on_host, copied));
            assert_eq!(seen.to_vec()?, on_device);
        }
        Ok(())
    });
}

#[test]
fn a_nested_region_moves_nothing_and_the_outer_type_decides() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, mut data) = (Environment::new(&q), vec![1, 2, 3, 4]);
        env.region(to(&mut data), |env, data| {
            data[1] = 100;
            env.region(tofrom(&mut data[1..3]), |env, part| bump(env, part))?;
            assert_eq!(moved(&device, &q)?, [4, 0]);
            assert_eq!(env.get(data)?.to_vec()?, [1, 3, 4, 4]);
            Ok(())
        })?;
        assert_eq!((env.is_present(&data), data), (false, vec![1, 100, 3, 4]));
        Ok(())
    });
}

#[test]
fn an_inner_from_finds_the_outer_values_and_only_the_last_exit_copies_back() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let mut data = [1, 2, 3];
        Environment::new(&q).region(tofrom(&mut data), |env, data| {
            env.region(from(&mut data[1..]), |env, part| bump(env, part))?;
            env.region(alloc(&mut data[2..]), |env, part| bump(env, part))?;
            assert_eq!((*data, moved(&device, &q)?), ([1, 2, 3], [3, 0]));
            Ok(())
        })?;
        assert_eq!((data, moved(&device, &q)?), ([1, 3, 5], [3, 3]));
        Ok(())
    });
}

#[test]
fn always_copies_its_own_part_whatever_the_count() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        Environment::new(&q).region(to(&mut [1, 2, 3, 4]), |env, data| {
            data.fill(10);
            env.region(to(&data[..1]).always(), |_, _| Ok(()))?;
            env.region(alloc(&mut data[1..2]).always(), |env, part| bump(env, part))?;
            env.region(from(&mut data[2..3]).always(), |env, part| bump(env, part))?;
            env.region(tofrom(&mut data[3..]).always(), |env, part| bump(env, part))?;
            assert_eq!((*data, moved(&device, &q)?), ([10, 10, 4, 11], [6, 2]));
            assert_eq!(env.get(data)?.to_vec()?, [10, 3, 4, 11]);
            Ok(())
        })
    });
}

#[test]
fn present_refuses_what_is_absent_and_maps_nothing() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, x, y) = (Environment::new(&q), [1u32, 2], [3u32]);
        let outer = env.enter(to(&x))?;
        env.region(to(&x[1..]).present(), |_, _| Ok(()))?;
        let refused = env.enter((to(&x), to(&y).present()));
        expect_error(refused, ErrorKind::InvalidArgument, &["4 bytes", "not present"]);
        env.release(outer)?;
        assert_eq!((env.is_present(&x), moved(&device, &q)?, held(&q)), (false, [2, 0], 0));
        Ok(())
    });
}

#[test]
fn release_ends_one_reference_in_any_order_and_copies_nothing() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, x, mut y) = (Environment::new(&q), [1u32, 2], [3]);
        let (whole, part) = (env.enter(to(&x))?, env.enter(alloc(&x[1..]))?);
        env.release(whole)?;
        assert!(env.is_present(&x), "a part keeps the whole");
        env.release(part)?;
        assert!(!env.is_present(&x[1..]));

        let mut mapped = env.enter(tofrom(&mut y).always())?;
        bump(&env, mapped.host())?;
        env.release(mapped)?;
        assert_eq!((y, moved(&device, &q)?, held(&q)), ([3], [3, 0], 0));
        Ok(())
    });
}

#[test]
fn delete_ends_every_reference_and_later_exits_do_nothing() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, mut data) = (Environment::new(&q), [1, 2]);
        env.region(tofrom(&mut data).always(), |env, data| {
            bump(env, data)?;
            let inner = env.enter(alloc(&data[1..]))?;
            env.delete(inner)?;
            expect_error(env.get(data), ErrorKind::InvalidArgument, &["not present"]);
            q.wait().map(|()| assert_eq!(held(&q), 0))
        })?;
        assert_eq!((data, moved(&device, &q)?), ([1, 2], [2, 0]));

        let (old, deleting) = (env.enter(to(&data))?, env.enter(to(&data))?);
        env.delete(deleting)?;
        let _new = env.enter(to(&data))?;
        env.release(old)?;
        assert!(env.is_present(&data), "a deleted reference cannot end a later one");
        Ok(())
    });
}

#[test]
fn update_copies_what_is_present_and_changes_no_count() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, mut data, mut absent) = (Environment::new(&q), [1, 2, 3], [9u32]);
        env.region(to(&mut data), |env, data| {
            data.fill(10);
            env.update((to(&data[..1]), to(&absent)))?;
            bump(env, data)?;
            env.update((from(&mut data[..2]), from(&mut absent)))?;
            assert_eq!((*data, absent), ([11, 3, 10], [9]));

            let wrong = ErrorKind::InvalidArgument;
            let refused = env.update((to(&*data), from(&mut absent).present()));
            expect_error(refused, wrong, &["not present"]);
            expect_error(env.update(tofrom(data)), wrong, &["one way"]);
            expect_error(env.update(alloc(data)), wrong, &["one way"]);
            Ok(())
        })?;
        assert_eq!((env.is_present(&data), moved(&device, &q)?), (false, [4, 2]));
        Ok(())
    });
}

#[test]
fn a_range_that_overlaps_without_lying_inside_is_refused() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut env, data) = (Environment::new(&q), [0u32; 10]);
        let _mapped = env.enter((to(&data[2..4]), to(&data[4..7])))?;
        for range in [1..3, 6..8, 0..10, 3..5, 2..7] {
            let (part, words) = (&data[range], ["overlap", "without lying inside"]);
            expect_error(env.enter(to(part)), ErrorKind::InvalidArgument, &words);
            expect_error(env.update(to(part)), ErrorKind::InvalidArgument, &words);
            expect_error(env.get(part), ErrorKind::InvalidArgument, &words);
            assert!(!env.is_present(part));
        }
        env.region((to(&data[..2]), to(&data[7..]), to(&data[1..1])), |_, _| Ok(()))
    });
}

#[test]
fn the_ranges_of_one_construct_merge_and_count_once() {
    check(|lab| {
        let (device, q) = lab.open(discrete())?;
        let (mut env, data) = (Environment::new(&q), [1u32, 2, 3, 4, 5, 6]);
        let clauses = (to(&data[2..5]), alloc(&data[3..]), to(&data[..3]), to(&data[1..2]));
        env.region(clauses, |env, _| {
            assert_eq!(moved(&device, &q)?, [5, 0]);
            assert_eq!(env.get(&data)?.to_vec()?, [1, 2, 3, 4, 5, 0]);
            Ok(())
        })?;
        assert!(!env.is_present(&data[..1]));
        Ok(())
    });
}

#[test]
fn the_parts_of_a_slice_go_to_one_kernel() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let mut data = [1, 2, 30, 40];
        Environment::new(&q).region(tofrom(&mut data), |env, data| {
            let (low, high) = data.split_at_mut(2);
            q.launch(0, add(&env.get(&low[..0])?, &mut env.get_mut(&mut [])?))?;
            q.launch(1, add(&env.get(low)?.slice(1..), &mut env.get_mut(high)?.slice_mut(..1)))?;
            q.launch(2, add(&env.get(low)?, &mut env.get_mut(high)?))
        })?;
        assert_eq!(data, [1, 2, 33, 42]);
        Ok(())
    });
}
