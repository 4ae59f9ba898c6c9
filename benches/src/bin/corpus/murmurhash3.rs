//! Austin Appleby's MurmurHash3 of 128 bits, for keys of many lengths. The original takes `100000`.

use anyhow::{Result, ensure};
use usm::prelude::*;

use crate::bench::{Bench, MANY, noise};

const FIRST: u64 = 0x87c3_7b91_1142_53d5;
const SECOND: u64 = 0x4cf5_ad43_2745_937f;

/// Up to eight bytes, of which the first is the lowest.
#[function]
fn word(key: &[u8], start: usize, len: usize) -> u64 {
    let mut word = 0;
    for i in 0..len {
        word |= u64::from(key[start + i]) << (8 * i);
    }
    word
}

#[function]
fn scramble(word: u64, before: u64, turn: u32, after: u64) -> u64 {
    word.wrapping_mul(before).rotate_left(turn).wrapping_mul(after)
}

#[function]
fn avalanche(word: u64) -> u64 {
    let word = (word ^ (word >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    let word = (word ^ (word >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    word ^ (word >> 33)
}

#[function]
fn murmur(key: &[u8], seed: u64) -> [u64; 2] {
    let (mut a, mut b, len) = (seed, seed, key.len());
    for block in 0..len / 16 {
        a ^= scramble(word(key, 16 * block, 8), FIRST, 31, SECOND);
        a = a.rotate_left(27).wrapping_add(b).wrapping_mul(5).wrapping_add(0x52dc_e729);
        b ^= scramble(word(key, 16 * block + 8, 8), SECOND, 33, FIRST);
        b = b.rotate_left(31).wrapping_add(a).wrapping_mul(5).wrapping_add(0x3849_5ab5);
    }
    let (tail, rest) = (len / 16 * 16, len % 16);
    a ^= scramble(word(key, tail, rest.min(8)), FIRST, 31, SECOND) ^ len as u64;
    b ^= scramble(word(key, tail + 8, rest.saturating_sub(8)), SECOND, 33, FIRST) ^ len as u64;
    a = a.wrapping_add(b);
    b = avalanche(b.wrapping_add(a));
    a = avalanche(a).wrapping_add(b);
    [a, b.wrapping_add(a)]
}

#[kernel]
fn hash(item: NdItem, keys: &[u8], start: &u32, len: &u32, out: &mut [u64; 2]) {
    let (start, len) = (*start as usize, *len as usize);
    *out = murmur(&keys[start..start + len], item.global_id()[0] as u64);
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let known = murmur(b"The quick brown fox jumps over the lazy dog", 0);
    ensure!(known == [0xe34b_bc7b_bc07_1b6c, 0x7a43_3ca9_c49a_9347], "the reference is wrong");
    let (q, count, longest) =
        (bench.q, bench.size(100_000, 20_000, 300), bench.size(10_000, 2000, 100));
    let (sizes, lens) = bench.input(count, |i| noise(i) % longest)?;
    let mut offsets = vec![0];
    for (i, size) in sizes.iter().enumerate() {
        offsets.push(offsets[i] + size);
    }
    let starts = DeviceArray::from_slice(q, &offsets[..count])?;
    let (bytes, keys) = bench.input(offsets[count] as usize, |i| noise(i) as u8)?;
    let (mut out, range) = (DeviceArray::zeroed(q, count)?, NdRange::covering([count], [256]));
    bench.time("hash", &mut || q.launch(range, hash(&keys, &starts, &lens, &mut out)))?;
    bench.check(&out, MANY, |i, value| {
        value == murmur(&bytes[offsets[i] as usize..offsets[i + 1] as usize], i as u64)
    })
}
