//! The block cipher PRESENT with keys of 80 bits, on bytes and with tables. The original takes
//! `1048576`.

use anyhow::{Result, ensure};
use usm::prelude::*;

use crate::bench::{Bench, FEW, noise};

const ROUNDS: u8 = 31;
const SBOX: [u8; 16] = [12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2];

/// A byte's two nibbles, substituted and interleaved. Four tables of 256 have that in each rotation
/// by pairs of bits.
fn table_entry(index: usize) -> u8 {
    let (high, low) = (SBOX[index / 16 % 16], SBOX[index % 16]);
    let pair = |bit: u8| (2 * ((high >> bit) & 1) + ((low >> bit) & 1)) << (2 * bit);
    (0..4).map(pair).sum::<u8>().rotate_right(2 * (index / 256) as u32)
}

#[kernel]
fn encrypt(
    rounds: u8,
    sbox: &[u8],
    tables: &[u8],
    plain: &[u8; 8],
    key: &[u8; 10],
    cipher: &mut [u8; 8],
) {
    let (mut block, mut key) = (*plain, *key);
    for round in 1..=rounds {
        let mut keyed = [0u8; 8];
        for i in 0..8 {
            keyed[i] = block[i] ^ key[i];
        }
        for (i, byte) in block.iter_mut().enumerate() {
            *byte = 0;
            for pair in 0..4 {
                let (table, from) = ((4 + pair - i / 2) % 4, keyed[i % 2 * 4 + pair]);
                *byte |= tables[table * 256 + from as usize] & (0xc0 >> (2 * pair));
            }
        }
        let old = key;
        for i in 0..10 {
            key[i] = (old[(i + 7) % 10] << 5) | (old[(i + 8) % 10] >> 3);
        }
        key[0] = (sbox[(key[0] >> 4) as usize] << 4) | (key[0] & 15);
        key[7] ^= round >> 1;
        key[8] ^= round << 7;
    }
    for i in 0..8 {
        cipher[i] = block[i] ^ key[i];
    }
}

/// The cipher as it is specified, bit by bit.
fn reference(plain: [u8; 8], key: [u8; 10]) -> u64 {
    let mut block = u64::from_be_bytes(plain);
    let mut key = key.iter().fold(0, |bits, &byte| (bits << 8) | u128::from(byte));
    for round in 1..=ROUNDS {
        let keyed = block ^ (key >> 16) as u64;
        let bit = |i: usize| u64::from(SBOX[(keyed >> (i / 4 * 4)) as usize & 15] >> (i % 4)) & 1;
        block = (0..64).map(|i| bit(i) << (i % 4 * 16 + i / 4)).sum();
        key = ((key << 61) | (key >> 19)) % (1 << 80);
        key = (u128::from(SBOX[(key >> 76) as usize]) << 76) | (key % (1 << 76));
        key ^= u128::from(round) << 15;
    }
    block ^ (key >> 16) as u64
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    ensure!(reference([0; 8], [0; 10]) == 0x5579_c138_7b22_8445, "the reference is wrong");
    let (q, len) = (bench.q, bench.size(1 << 20, 1 << 14, 300));
    let (texts, plain) = bench.input(len, |i| std::array::from_fn(|j| noise(18 * i + j) as u8))?;
    let (secrets, keys) =
        bench.input(len, |i| std::array::from_fn(|j| noise(18 * i + 8 + j) as u8))?;
    let (sbox, (_, tables)) = (DeviceArray::from_slice(q, &SBOX)?, bench.input(1024, table_entry)?);
    let (mut cipher, range) = (DeviceArray::zeroed(q, len)?, NdRange::covering([len], [256]));
    // The original waits for each launch.
    bench.time("encrypt", &mut || {
        let event = q.launch(range, encrypt(ROUNDS, &sbox, &tables, &plain, &keys, &mut cipher))?;
        event.wait().map(|()| event)
    })?;
    bench.check(&cipher, 16 * FEW, |i, value| {
        u64::from_be_bytes(value) == reference(texts[i], secrets[i])
    })
}
