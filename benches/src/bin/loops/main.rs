//! Five plain kernels with loops, against the same in unchecked OpenCL C, in one process. It needs
//! an OpenCL device, and honours `USM_DEVICE`. The sizes suit a few cores.

use anyhow::{Result, ensure};
use usm::interop::{Module, Source};
use usm::prelude::*;
use usm_benches::sample::time;

const GROUP: usize = 256;

/// Each side runs in each round. The first rounds warm up.
const WARM_UP: usize = 30;
const ROUNDS: usize = 31;

#[kernel]
fn product(item: NdItem<2>, n: usize, a: &[f32], b: &[f32], c: &mut f32) {
    let [y, x] = item.global_id();
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[y * n + k] * b[k * n + x];
    }
    *c = sum;
}

/// The image has a border as wide as the radius.
#[kernel]
fn convolve(item: NdItem<2>, n: usize, radius: usize, image: &[f32], mask: &[f32], out: &mut f32) {
    let ([y, x], side, width) = (item.global_id(), 2 * radius + 1, n + 2 * radius);
    let mut sum = 0.0;
    for dy in 0..side {
        for dx in 0..side {
            sum += image[(y + dy) * width + x + dx] * mask[dy * side + dx];
        }
    }
    *out = sum;
}

#[kernel]
fn apply(item: NdItem, width: usize, matrix: &[f32], x: &[f32], y: &mut f32) {
    let [row] = item.global_id();
    let mut sum = 0.0;
    for k in 0..width {
        sum += matrix[row * width + k] * x[k];
    }
    *y = sum;
}

#[kernel]
fn apply_sparse(
    item: NdItem,
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    x: &[f32],
    y: &mut f32,
) {
    let [row] = item.global_id();
    let mut sum = 0.0;
    for i in starts[row] as usize..starts[row + 1] as usize {
        sum += values[i] * x[columns[i] as usize];
    }
    *y = sum;
}

#[kernel]
async fn reduce(item: NdItem, values: &[f32], sums: &[Cell<f32>]) {
    let (tile, [own], [i]) = (local![f32; GROUP], item.local_id(), item.global_id());
    tile[own].set(values[i]);
    let mut stride = item.local_size()[0] / 2;
    while stride > 0 {
        item.barrier().await;
        if own < stride {
            tile[own].set(tile[own].get() + tile[own + stride].get());
        }
        stride /= 2;
    }
    if own == 0 {
        sums[item.group_id()[0]].set(tile[0].get());
    }
}

/// Well-mixed bits for each index.
fn noise(index: usize) -> usize {
    let word = (index as u32).wrapping_mul(0x9e37_79b1);
    ((word ^ (word >> 15)).wrapping_mul(0x85eb_ca6b) >> 8) as usize
}

fn input(q: &Queue, len: usize) -> usm::Result<DeviceArray<f32>> {
    let values = (len..2 * len).map(|i| noise(i) as f32 / (1 << 24) as f32);
    DeviceArray::from_slice(q, &Vec::from_iter(values))
}

type Side<'a> = &'a dyn Fn(&mut DeviceArray<f32>) -> usm::Result<Event>;

/// Runs the sides in turn, each with an output of `len` elements, and prints their medians.
fn compare(q: &Queue, name: &str, len: usize, ours: Side, peer: Side) -> Result<()> {
    let mut outputs = [DeviceArray::zeroed(q, len)?, DeviceArray::zeroed(q, len)?];
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..WARM_UP + ROUNDS {
        for (i, side) in [ours, peer].into_iter().enumerate() {
            samples[i].push(1e3 * time(|| side(&mut outputs[i])?.wait())?);
        }
    }
    ensure!(outputs[0].to_vec()? == outputs[1].to_vec()?, "{name}: the results differ");
    let [ours, peer] = samples.map(|mut samples| {
        samples[WARM_UP..].sort_by(f64::total_cmp);
        samples[WARM_UP + ROUNDS / 2]
    });
    println!("{name}\t{peer:.2}\t{ours:.2}\t{:.2}", peer / ours);
    Ok(())
}

fn dense(q: &Queue, peers: &Module) -> Result<()> {
    let (n, peer) = (512, peers.kernel("product")?);
    let (a, b, range) = (input(q, n * n)?, input(q, n * n)?, NdRange::new([n, n], [16, 16]));
    compare(q, "product", n * n, &|c| q.launch(range, product(n, &a, &b, c)), &|c| {
        // SAFETY: the arguments are the kernel's, and each matrix has `n * n` elements.
        unsafe { peer.call().value(n as i32).reads(&a).reads(&b).writes(c).launch(q, range) }
    })
}

fn convolution(q: &Queue, peers: &Module) -> Result<()> {
    let (n, radius, peer) = (1024usize, 4, peers.kernel("convolve")?);
    let (image, mask) = (input(q, (n + 2 * radius).pow(2))?, input(q, (2 * radius + 1).pow(2))?);
    let range = NdRange::new([n, n], [16, 16]);
    let ours: Side = &|out| q.launch(range, convolve(n, radius, &image, &mask, out));
    compare(q, "convolution", n * n, ours, &|out| {
        let call = peer.call().value(n as i32).value(radius as i32);
        // SAFETY: the arguments are the kernel's, and the image has its border.
        unsafe { call.reads(&image).reads(&mask).writes(out).launch(q, range) }
    })
}

fn matrix_vector(q: &Queue, peers: &Module) -> Result<()> {
    let (rows, width, peer) = (16_384, 1000, peers.kernel("apply")?);
    let (matrix, x) = (input(q, rows * width)?, input(q, width)?);
    let range = NdRange::new([rows], [GROUP]);
    compare(q, "matrix_vector", rows, &|y| q.launch(range, apply(width, &matrix, &x, y)), &|y| {
        let call = peer.call().value(width as i32);
        // SAFETY: the arguments are the kernel's, and the matrix has a row for each work-item.
        unsafe { call.reads(&matrix).reads(&x).writes(y).launch(q, range) }
    })
}

/// A row has 16 to 47 entries, near the diagonal.
fn sparse(q: &Queue, peers: &Module) -> Result<()> {
    let (rows, peer) = (1 << 18, peers.kernel("apply_sparse")?);
    let (mut offsets, mut indices) = (vec![0], Vec::new());
    for row in 0..rows {
        let entries = indices.len()..indices.len() + 16 + noise(row) % 32;
        indices.extend(entries.map(|i| ((row + noise(i) % 4096) % rows) as u32));
        offsets.push(indices.len() as u32);
    }
    let starts = DeviceArray::from_slice(q, &offsets)?;
    let columns = DeviceArray::from_slice(q, &indices)?;
    let (values, x) = (input(q, indices.len())?, input(q, rows)?);
    let range = NdRange::new([rows], [GROUP]);
    let ours: Side = &|y| q.launch(range, apply_sparse(&starts, &columns, &values, &x, y));
    compare(q, "sparse", rows, ours, &|y| {
        let call = peer.call().reads(&starts).reads(&columns).reads(&values);
        // SAFETY: the arguments are the kernel's, and every start and column is in range.
        unsafe { call.reads(&x).writes(y).launch(q, range) }
    })
}

fn reduction(q: &Queue, peers: &Module) -> Result<()> {
    let (len, peer) = (1 << 22, peers.kernel("reduce")?);
    let (values, range) = (input(q, len)?, NdRange::new([len], [GROUP]));
    compare(q, "reduction", len / GROUP, &|sums| q.launch(range, reduce(&values, sums)), &|sums| {
        // SAFETY: the arguments are the kernel's, and there is a sum for each work-group.
        unsafe { peer.call().reads(&values).writes(sums).launch(q, range) }
    })
}

fn main() -> Result<()> {
    let q = Queue::builder(&Device::best()?).fusion(false).build()?;
    let source = Source::OpenClC(include_str!("peers.cl"));
    // SAFETY: the source is OpenCL C, and each launch vouches for its own arguments.
    let peers = unsafe { Module::build(q.device(), source, &format!("-DGROUP={GROUP}"))? };
    println!("kernel\tC, ms\tusm, ms\tC / usm");
    [dense, convolution, matrix_vector, sparse, reduction]
        .iter()
        .try_for_each(|run| run(&q, &peers))
}
