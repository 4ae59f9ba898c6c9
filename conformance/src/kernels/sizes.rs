//! Large arguments, tables, variables and local memory.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, output_of, ramp};

cases! {
    large_values_are_passed_by_value,
    a_constant_table_has_300_kibibytes,
    a_private_array_is_counted_once,
    an_f64_that_is_only_copied_needs_no_capability,
    a_kernel_may_take_nearly_all_local_memory,
    many_values_last_across_a_barrier_or_are_refused,
}

fn large_values_are_passed_by_value(q: &Queue) -> Result<()> {
    #[derive(Clone, Copy, Data)]
    #[repr(C)]
    struct Model {
        weights: [u32; 2000],
        bias: u32,
    }

    #[kernel]
    fn look_up(bytes: [u8; 256], scale: u32, mut model: Model, x: &mut u32) {
        model.bias += *x;
        *x = u32::from(bytes[*x as usize]) + scale * model.weights[*x as usize * 7] + model.bias;
    }

    let model = |bias| Model { weights: std::array::from_fn(|i| i as u32), bias };
    let call = |bias, x| look_up(std::array::from_fn(|i| !(i as u8)), 10, model(bias), x);
    let [mut a, mut b] = [(); 2].map(|()| DeviceArray::from_slice(q, &ramp(256)).unwrap());
    // Each launch keeps its own values until it runs.
    let gate = Gate::new();
    q.command().after(&gate.event()).launch(256, call(1, &mut a))?;
    let recording = q.record(|g| g.launch(256, call(2, &mut b)))?;
    recording.replay()?;
    gate.open();
    let expected = |bias: u32| Vec::from_iter((0..256).map(|x| 255 + 70 * x + bias));
    assert_eq!([a.to_vec()?, b.to_vec()?], [expected(1), expected(2)]);
    Ok(())
}

fn a_constant_table_has_300_kibibytes(q: &Queue) -> Result<()> {
    const LEN: usize = 75 << 10;
    #[expect(clippy::large_const_arrays)]
    const TRIPLES: [u32; LEN] = {
        let (mut table, mut i) = ([0; LEN], 0);
        while i < LEN {
            (table[i], i) = (3 * i as u32, i + 1);
        }
        table
    };

    #[kernel]
    fn look_up(index: &u32, out: &mut u32) {
        *out = TRIPLES[*index as usize];
    }

    let indices = DeviceArray::from_slice(q, &[1, 20_000, LEN as u32 - 1])?;
    assert_eq!(output_of!(q, 3, 3, |out| look_up(&indices, out)), [3, 60_000, 230_397]);
    Ok(())
}

fn a_private_array_is_counted_once(q: &Queue) -> Result<()> {
    #[kernel]
    fn scratch(x: &mut u32) {
        let mut own = [1u32; 50_000];
        own[*x as usize] = 5;
        *x = own[3] + own[49_999];
    }

    let mut x = DeviceArray::from_slice(q, &[3, 4])?;
    q.launch(2, scratch(&mut x))?;
    assert_eq!(x.to_vec()?, [6, 2]);
    Ok(())
}

fn an_f64_that_is_only_copied_needs_no_capability(q: &Queue) -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Data)]
    #[repr(C)]
    struct Sample {
        time: f64,
        count: u64,
    }

    #[kernel]
    fn count(step: Sample, from: &Sample, to: &mut Sample) {
        *to = Sample { count: from.count + step.count, ..*from };
    }

    let (step, sample) = (Sample { time: 9.0, count: 2 }, Sample { time: 0.1, count: 5 });
    let from = DeviceArray::from_slice(q, &[sample])?;
    assert_eq!(output_of!(q, 1, 1, |to| count(step, &from, to)), [Sample { count: 7, ..sample }]);
    Ok(())
}

fn a_kernel_may_take_nearly_all_local_memory(q: &Queue) -> Result<()> {
    #[kernel]
    async fn total(item: NdItem, words: &[Cell<u32>], out: &mut u32) {
        let ([own], firsts) = (item.local_id(), local![u8; 3]);
        for i in (own..words.len()).step_by(3) {
            words[i].set(i as u32);
        }
        firsts[own].set(own as u8);
        item.barrier().await;
        for i in (usize::from(firsts[2 - own].get())..words.len()).step_by(3) {
            *out += u32::from(words[i].get() == i as u32);
        }
    }

    let (room, range) = (q.device().local_memory(), NdRange::new([6], [3]));
    let each = (room.min(1 << 20) - 1024) / 12;
    assert_eq!(output_of!(q, range, 6, |out| total(local(3 * each), out)), [each as u32; 6]);
    let too_much = q.launch(range, total(local(room / 4 + 1), &mut DeviceArray::zeroed(q, 6)?));
    expect_error(too_much, ErrorKind::InvalidArgument, &["local memory"]);
    Ok(())
}

/// Defines a kernel that reverses each work-item's chunk, through a variable for each element.
macro_rules! reverse_through {
    ($($name:ident)*) => {
        const VALUES: usize = [$(stringify!($name)),*].len();

        #[kernel]
        async fn reverse(item: NdItem, chunk: &mut [u64; VALUES]) {
            let mut at = 0;
            $(let $name = { at += 1; chunk[at - 1] };)*
            item.barrier().await;
            $(chunk[{ at -= 1; at }] = $name;)*
        }
    };
}

reverse_through! {
    a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 a13 a14 a15 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11
    b12 b13 b14 b15 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15 d0 d1 d2 d3 d4 d5 d6
    d7 d8 d9 d10 d11 d12 d13 d14 d15 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 e10 e11 e12 e13 e14 e15 f0 f1
    f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9 g10 g11 g12
    g13 g14 g15 h0 h1 h2 h3 h4 h5 h6 h7 h8 h9 h10 h11 h12 h13 h14 h15 i0 i1 i2 i3 i4 i5 i6 i7 i8
    i9 i10 i11 i12 i13 i14 i15 j0 j1 j2 j3 j4 j5 j6 j7 j8 j9 j10 j11 j12 j13 j14 j15 k0 k1 k2 k3
    k4 k5 k6 k7 k8 k9 k10 k11 k12 k13 k14 k15 l0 l1 l2 l3 l4 l5 l6 l7 l8 l9 l10 l11 l12 l13 l14
    l15 m0 m1 m2 m3 m4 m5 m6 m7 m8 m9 m10 m11 m12 m13 m14 m15 n0 n1 n2 n3 n4 n5 n6 n7 n8 n9 n10
    n11 n12 n13 n14 n15 o0 o1 o2 o3 o4 o5 o6 o7 o8 o9 o10 o11 o12 o13 o14 o15 p0 p1 p2 p3 p4 p5
    p6 p7 p8 p9 p10 p11 p12 p13 p14 p15
}

fn many_values_last_across_a_barrier_or_are_refused(q: &Queue) -> Result<()> {
    let mut group = q.device().max_group_size().min(4096);
    let row: [u64; VALUES] = std::array::from_fn(|i| i as u64);
    loop {
        let mut rows = DeviceArray::from_slice(q, &vec![row; group])?;
        let launch = q.launch(NdRange::new([group], [group]), reverse(&mut rows));
        if launch.is_ok() {
            assert!(rows.to_vec()?.iter().all(|own| own.iter().eq(row.iter().rev())));
            return Ok(());
        }
        expect_error(launch, ErrorKind::InvalidArgument, &["work-group"]);
        group /= 2;
        assert!(group >= 32, "even a small work-group is refused");
    }
}
