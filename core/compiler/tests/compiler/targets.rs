//! A few kernels as every target gets them.

use rspirv::binary::Disassemble;
use usm::prelude::*;
use usm_emit::c::source;
use usm_emit::{Options, spirv};

use crate::harness::{Launch, array, snapshot};

#[track_caller]
fn snapshots(name: &str, mut launch: Launch<'_>) {
    let kernel = launch.translate().translation.kernel;
    snapshot(&format!("targets/{name}.ir"), &kernel.to_string());
    snapshot(&format!("targets/{name}.ptx"), &launch.ptx());

    (launch.features.lanes, launch.features.float_atomics) = (0, false);
    let kernel = launch.translate().translation.kernel;
    snapshot(&format!("targets/{name}.cl"), &source(&kernel, Options::default()));
    let module = rspirv::dr::load_words(spirv::module(&kernel, Options::default()).unwrap());
    snapshot(&format!("targets/{name}.spvasm"), &(module.unwrap().disassemble() + "\n"));
}

#[test]
fn a_plain_product() {
    #[kernel(fp_contract)]
    fn product(item: Item<2>, n: usize, a: &[f32], b: &[f32], c: &mut f32) {
        let ([y, x], mut sum) = (item.id(), 0.0);
        for k in 0..n {
            sum += a[y * n + k] * b[k * n + x];
        }
        *c = sum;
    }
    snapshots("product", Launch::new([8, 8], product(8, &array(64), &array(64), &mut array(64))));
}

#[test]
fn a_look_up_that_may_fault() {
    #[kernel]
    fn look_up(table: &[Vec4<u8>], key: &mut u32) {
        let entry = table[*key as usize];
        *key = u32::from(entry.x) + u32::from(entry.y) + u32::from(entry.w);
    }
    snapshots("look_up", Launch::new([8], look_up(&array(8), &mut array(8))));
}

#[test]
fn a_tree_in_local_memory() {
    #[kernel]
    async fn tree(item: NdItem, value: &mut u32) {
        let (sums, [own], mut stride) = (local![u32; 64], item.local_id(), 32);
        sums[own].set(*value);
        while stride > 0 {
            item.barrier().await;
            if own < stride {
                sums[own].set(sums[own].get() + sums[own + stride].get());
            }
            stride /= 2;
        }
        *value = sums[own].get();
    }
    snapshots("tree", Launch::new([64], tree(&mut array(64))));
}

#[test]
fn a_short_kernel_moves_sixteen_aligned_bytes_at_a_time() {
    #[kernel]
    fn double(input: &f32, out: &mut f32) {
        *out = 2.0 * *input;
    }
    let [input, mut out] = [8, 8].map(array);
    let mut launch = Launch::new([8], double(&input, &mut out));
    launch.may_bundle = true;
    let kernel = launch.translate().translation.kernel;
    assert_eq!((kernel.bundle, &kernel.stores_first[..]), (4, &[false, true][..]));
    assert_eq!(kernel.to_string().matches("bundle = Load").count(), 1);
    snapshots("double", launch);
}

#[test]
fn an_array_whose_only_store_is_overwritten_is_still_declared() {
    #[kernel]
    fn twice(x: &u32, out: &mut [u32; 2]) {
        *out = [*x, 1];
        *out = [2, 3];
    }
    let (x, mut out) = (array(8), array(8));
    let mut launch = Launch::new([8], twice(&x, &mut out));
    launch.optimises = false;
    let text = source(&launch.translate().translation.kernel, Options::default());
    let arrays = Vec::from_iter(text.lines().filter(|line| line.contains("{{")));
    assert!(arrays.len() == 2 && arrays.iter().all(|line| line.contains(" = {{")), "{text}");
}

#[test]
fn cuda_is_told_how_many_work_groups_to_make_room_for() {
    #[kernel(resident_groups = 5)]
    fn crowded(x: &mut u32) {
        *x += 1;
    }
    let text = Launch::new([64], crowded(&mut array(64))).ptx();
    assert!(text.contains(".reqntid 64, 1, 1\n.minnctapersm 5\n"), "{text}");
}
