//! What group operations take and give: masks, bits, truth values, vectors and structs.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, output_of};

cases! {
    sub_groups_give_masks,
    a_match_compares_every_bit,
    bits_are_combined,
    truth_values_are_exchanged_and_combined,
    vectors_and_structs_are_exchanged_and_combined,
    a_combination_without_a_meaning_is_refused,
    a_component_of_a_vector_is_atomic,
}

fn scattered(id: usize) -> u32 {
    (id as u32 + 1).wrapping_mul(0x9e37_79b9) >> 7
}

/// What `each` gives for every member and its team, where teams have `width` members.
fn by_team<T, R>(values: &[T], width: usize, each: impl Fn(&[T], usize) -> R) -> Vec<R> {
    values.chunks(width).flat_map(|team| (0..team.len()).map(|i| each(team, i))).collect()
}

fn mask<T>(team: &[T], test: impl Fn(&T) -> bool) -> u64 {
    team.iter().enumerate().map(|(i, value)| u64::from(test(value)) << i).sum()
}

macro_rules! masking {
    ($($kernel:ident $width:literal),*) => {$(
        #[kernel(sub_group_size = $width)]
        async fn $kernel(item: NdItem, x: &u32, out: &mut [u64; 5]) {
            let (team, bit) = (item.sub_group(), 1u16 << (*x % 5 * 3 + 3));
            *out = [
                team.ballot(*x % 3 == 0).await,
                team.ballot(true).await,
                team.match_any(*x % 5).await,
                team.match_any(bit as i16).await,
                team.match_any(1u8 << (*x % 8)).await,
            ];
        }
    )*};
}

masking!(by_8 8, by_32 32, by_64 64);

fn sub_groups_give_masks(q: &Queue) -> Result<()> {
    for (width, size) in [(8, 48), (8, 75), (32, 64), (32, 75), (64, 75)] {
        let values = Vec::from_iter((0..size).map(scattered));
        let expected = by_team(&values, width, |team, i| {
            let alike = |n| mask(team, |x| x % n == team[i] % n);
            [mask(team, |x| x % 3 == 0), mask(team, |_| true), alike(5), alike(5), alike(8)]
        });
        let input = DeviceArray::from_slice(q, &values)?;
        let got = output_of!(q, NdRange::new([size], [size]), size, |out| match width {
            8 => by_8(&input, out),
            32 => by_32(&input, out),
            _ => by_64(&input, out),
        });
        assert_eq!(got, expected, "in sub-groups of {width}, of {size}");
    }
    Ok(())
}

fn a_match_compares_every_bit(q: &Queue) -> Result<()> {
    #[kernel]
    async fn alike(item: NdItem, x: &f32, out: &mut [u64; 4]) {
        let (team, [i]) = (item.sub_group(), item.local_id());
        *out = [
            team.match_any(*x).await,
            team.match_any((i as u64 / 2) << 40).await,
            team.match_any(Vec2::new(i as i8 % 2, -(i as i8 / 3))).await,
            team.match_any(i == 1).await,
        ];
    }

    let values = DeviceArray::from_slice(q, &[0.0, -0.0, f32::NAN, f32::NAN])?;
    assert_eq!(
        output_of!(q, NdRange::new([4], [4]), 4, |out| alike(&values, out)),
        [[1, 3, 5, 13], [2, 3, 2, 2], [12, 12, 5, 13], [12, 12, 8, 13]]
    );
    Ok(())
}

fn bits_are_combined(q: &Queue) -> Result<()> {
    #[kernel]
    async fn bits<T: Int>(item: NdItem, x: &T, out: &mut [T; 6]) {
        let (team, sparse) = (item.sub_group(), T::ONE << (u32::cast(*x) % 29 % T::BITS));
        *out = [
            item.reduce(*x, Combine::Xor).await,
            item.inclusive_scan(sparse, Combine::Or).await,
            item.exclusive_scan(!sparse, Combine::And).await,
            team.reduce(!sparse, Combine::And).await,
            team.exclusive_scan(sparse, Combine::Or).await,
            team.inclusive_scan(*x, Combine::Xor).await,
        ];
    }

    fn check<T: Int>(q: &Queue) -> Result<()> {
        let values = Vec::from_iter((0..70).map(|id| T::cast(scattered(id))));
        let xor = |team: &[T]| team.iter().fold(T::ZERO, |all, &x| all ^ x);
        let or = |team: &[T]| {
            team.iter().fold(T::ZERO, |all, &x| all | T::ONE << (u32::cast(x) % 29 % T::BITS))
        };
        let of_all = by_team(&values, 70, |all, i| [xor(all), or(&all[..=i]), !or(&all[..i])]);
        let of_team = by_team(&values, 32, |team, i| [!or(team), or(&team[..i]), xor(&team[..=i])]);
        let input = DeviceArray::from_slice(q, &values)?;
        let got = output_of!(q, NdRange::new([70], [70]), 70, |out| bits::<T>(&input, out));
        let expected = of_all.into_iter().zip(of_team).map(|(all, team)| [all, team].concat());
        assert_eq!(got.concat(), Vec::from_iter(expected.flatten()));
        Ok(())
    }

    [check::<i8>, check::<u32>, check::<i64>].into_iter().try_for_each(|check| check(q))
}

fn truth_values_are_exchanged_and_combined(q: &Queue) -> Result<()> {
    #[kernel]
    async fn truths(item: NdItem, x: &u32, out: &mut [u8; 8]) {
        let (team, own) = (item.sub_group(), *x & 3 != 0);
        *out = [
            team.reduce(own, Combine::Xor).await.into(),
            team.exclusive_scan(own, Combine::And).await.into(),
            team.exclusive_scan(own, Combine::Min).await.into(),
            team.inclusive_scan(!own, Combine::Or).await.into(),
            team.exclusive_scan(!own, Combine::Max).await.into(),
            team.broadcast(own, 3).await.into(),
            team.shuffle_xor(own, 1).await.into(),
            item.reduce(own, Combine::Or).await.into(),
        ];
    }

    let values = Vec::from_iter((0..64).map(scattered));
    let expected = by_team(&Vec::from_iter(values.iter().map(|x| x % 4 != 0)), 32, |team, i| {
        let (is_odd, all_before) =
            (mask(team, |&x| x).count_ones() % 2 == 1, !team[..i].contains(&false));
        let any_not = team[..=i].contains(&false);
        [is_odd, all_before, all_before, any_not, !all_before, team[3], team[i ^ 1], true]
            .map(u8::from)
    });
    let input = DeviceArray::from_slice(q, &values)?;
    assert_eq!(output_of!(q, NdRange::new([64], [64]), 64, |out| truths(&input, out)), expected);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C)]
struct Body {
    id: u64,
    position: Vec3<f32>,
    tags: [i16; 2],
}

fn vectors_and_structs_are_exchanged_and_combined(q: &Queue) -> Result<()> {
    #[kernel]
    async fn bodies(item: NdItem, body: &Body, moved: &mut [Body; 4], sum: &mut Vec3<f32>) {
        let team = item.sub_group();
        *moved = [
            item.broadcast(*body, 37).await,
            team.shuffle_up(*body, 2).await,
            team.inclusive_scan(*body, Combine::Min).await,
            item.exclusive_scan(*body, Combine::Add).await,
        ];
        *sum = item.reduce(body.position, Combine::Add).await;
    }

    fn zip_with(a: Body, b: &Body, with: fn(f64, f64) -> f64) -> Body {
        let (p, r) = (a.position.to_array(), b.position.to_array());
        Body {
            id: with(a.id as f64, b.id as f64) as u64,
            position: Vec3::from_array([0, 1, 2].map(|k| with(p[k].into(), r[k].into()) as f32)),
            tags: [0, 1].map(|k| with(a.tags[k].into(), b.tags[k].into()) as i16),
        }
    }

    let all = Vec::from_iter((0..40).map(|id| {
        let small = |k: usize| scattered(5 * id + k) as i8;
        let position = Vec3::from_array([0, 1, 2].map(|k| small(k).into()));
        Body { id: u64::from(scattered(id)) << 12, position, tags: [3, 4].map(|k| small(k).into()) }
    }));
    let zero = Body { id: 0, position: Vec3::ZERO, tags: [0; 2] };
    let total =
        |some: &[Body]| some.iter().fold(zero, |sum, next| zip_with(sum, next, |x, y| x + y));
    let expected = (0..40).map(|i| {
        let team = &all[i / 32 * 32..=i];
        let least = team.iter().fold(all[i], |least, next| zip_with(least, next, f64::min));
        [all[37], all[if i % 32 < 2 { i } else { i - 2 }], least, total(&all[..i])]
    });
    let (input, mut sums) = (DeviceArray::from_slice(q, &all)?, DeviceArray::zeroed(q, 40)?);
    let moved = output_of!(q, NdRange::new([40], [40]), 40, |out| bodies(&input, out, &mut sums));
    assert_eq!(moved, Vec::from_iter(expected));
    assert_eq!(sums.to_vec()?, [total(&all).position; 40]);
    Ok(())
}

fn a_combination_without_a_meaning_is_refused(q: &Queue) -> Result<()> {
    #[kernel]
    async fn parity<T: Data>(item: NdItem, x: &mut T) {
        *x = item.reduce(*x, Combine::Xor).await;
    }

    #[kernel]
    async fn count(item: NdItem) {
        item.reduce(true, Combine::Add).await;
    }

    #[kernel(sub_group_size = 128)]
    async fn wide(item: NdItem) {
        item.sub_group().ballot(true).await;
    }

    let (mut floats, mut bodies) = (DeviceArray::zeroed(q, 2)?, DeviceArray::zeroed(q, 2)?);
    let mut pointers = DeviceArray::zeroed(q, 2)?;
    for (call, reason) in [
        (parity::<f32>(&mut floats), "`Combine::Xor` is for integers and `bool`"),
        (parity::<Body>(&mut bodies), "`to_bits()`"),
        (parity::<Ptr<u8>>(&mut pointers), "no meaning for a `Ptr`"),
        (count(), "`Combine::Add` is for numbers"),
        (wide(), "at most 64 members"),
    ] {
        expect_error(
            q.launch(NdRange::new([2], [2]), call),
            ErrorKind::Unsupported,
            &[reason, file!()],
        );
    }
    Ok(())
}

fn a_component_of_a_vector_is_atomic(q: &Queue) -> Result<()> {
    #[kernel]
    async fn tally(item: NdItem, forces: &[Cell<Vec3<f32>>], counts: &[Cell<Vec4<u32>>]) {
        let ([id], near) = (item.global_id(), &local![Vec4<u32>; 1][0]);
        if item.local_id()[0] == 0 {
            near.set(Vec4::ZERO);
        }
        item.barrier().await;
        forces[id % 2].x.fetch_add(1.0);
        forces[id % 2].z.fetch_sub(0.5);
        near.y.fetch_add(2);
        near.w.fetch_max(id as u32);
        item.barrier().await;
        counts[0].y.fetch_add(near.y.get());
        counts[0].w.fetch_xor(near.w.get() * u32::from(id % 32 == 0));
    }

    let (mut forces, mut counts) = (DeviceArray::zeroed(q, 2)?, DeviceArray::zeroed(q, 1)?);
    q.launch(NdRange::new([64], [32]), tally(&mut forces, &mut counts))?;
    assert_eq!(forces.to_vec()?, [Vec3::new(32.0, 0.0, -16.0); 2]);
    assert_eq!(counts.to_vec()?, [Vec4::new(0, 64 * 64, 0, 31 ^ 63)]);
    Ok(())
}
