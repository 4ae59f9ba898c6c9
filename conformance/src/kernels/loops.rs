//! Ordinary loops that drivers have been seen to compile wrongly, or that unrolling could.

use usm::Result;
use usm::prelude::*;

use crate::support::{output_of, ramp, same_as_rust};

cases! {
    a_search_gives_each_work_item_its_own_element,
    a_loop_divides_by_what_was_loaded_before_it,
    work_items_branch_apart_after_a_loop_that_all_run,
    padding_stores_nothing_after_a_barrier_and_a_loop,
    each_round_of_a_short_loop_loads_its_own_vector,
    a_loop_up_to_and_with_its_end_runs_each_round_once,
    a_loop_at_either_end_of_its_type_runs_each_round_once,
}

same_as_rust! {
    fn a_loop_at_either_end_of_its_type_runs_each_round_once(x: u32) -> u32 {
        let (n, mut hash) = (x as i32, 1u32);
        for k in (0..x).chain(u32::MAX - x..u32::MAX) {
            hash = hash.wrapping_mul(3) ^ k;
        }
        for k in (i32::MIN..i32::MIN + n).chain(i32::MAX - n..=i32::MAX) {
            hash = hash.wrapping_mul(5) ^ k as u32;
        }
        let mut k = i32::MIN;
        while k < 1 << 30 {
            (hash, k) = (hash.wrapping_mul(7) ^ k as u32, k + ((n + 1) << 24));
        }
        hash
    }
}

fn work_items_branch_apart_after_a_loop_that_all_run(q: &Queue) -> Result<()> {
    // It is `async`, so that padding runs too, and no test of the range stands round the loop.
    #[kernel]
    async fn sum(item: NdItem, wanted: u32, rounds: u32, out: &[Cell<u32>]) {
        let (i, mut total) = (item.local_id()[0] as u32, 0);
        if wanted != 0 {
            for round in 0..rounds {
                total = total * 10 + i + round;
            }
            if i < 2 {
                out[i as usize].set(total);
            }
        }
        if i == 3 {
            out[3].set(77);
        }
    }

    assert_eq!(output_of!(q, NdRange::new([4], [4]), 4, |out| sum(1, 3, out)), [12, 123, 0, 77]);
    Ok(())
}

fn padding_stores_nothing_after_a_barrier_and_a_loop(q: &Queue) -> Result<()> {
    #[kernel]
    async fn sum(item: NdItem, rounds: usize, keys: &[u32], out: Option<&mut u32>) {
        let (tile, [i], mut total) = (local![u32; 8], item.local_id(), 0);
        tile[i].set(keys[keys[i] as usize]);
        item.barrier().await;
        for round in 0..rounds {
            total += tile[i + round].get();
        }
        if let Some(out) = out {
            *out = total;
        }
    }

    let keys = DeviceArray::from_slice(q, &ramp(4))?;
    let mut out = DeviceArray::from_slice(q, &[9; 4])?;
    q.launch(NdRange::covering([2], [4]), sum(1, &keys, &mut out.slice_mut(..2)))?;
    assert_eq!(out.to_vec()?, [0, 1, 9, 9]);
    Ok(())
}

fn each_round_of_a_short_loop_loads_its_own_vector(q: &Queue) -> Result<()> {
    #[kernel]
    fn digits(item: Item, vectors: &[Vec4<u8>], out: &mut u32) {
        for nth in 0..2 {
            let vector = vectors[item.id()[0] + nth];
            *out = *out * 100 + (vector.x + vector.y + vector.z + vector.w) as u32;
        }
    }

    let vectors = DeviceArray::from_slice(q, &[1, 2, 3, 4].map(|x| Vec4::new(x, 1, 2, 3)))?;
    assert_eq!(output_of!(q, 3, 3, |out| digits(&vectors, out)), [708, 809, 910]);
    Ok(())
}

/// The loop has a check that one test could stand for, but a copy without it has no fewer checks.
fn a_loop_divides_by_what_was_loaded_before_it(q: &Queue) -> Result<()> {
    #[kernel]
    fn shrink(given: &[i32; 3], out: &mut i32) {
        let [start, rounds, divisor] = *given;
        *out = start;
        for _ in 0..rounds {
            *out /= divisor;
        }
    }

    let given = DeviceArray::from_slice(q, &[[1000, 2, 7], [-81, 3, -3], [5, 0, 0]])?;
    assert_eq!(output_of!(q, 3, 3, |out| shrink(&given, out)), [20, 3, 5]);
    Ok(())
}

fn a_search_gives_each_work_item_its_own_element(q: &Queue) -> Result<()> {
    #[kernel]
    fn look_up(item: Item<2>, table: &[[u32; 2]], out: &mut u32) {
        let [row, column] = item.id();
        let entry = table[4 * row..].iter().find(|entry| entry[0] > column as u32);
        *out = entry.map_or(0, |entry| entry[1]);
    }

    let table =
        DeviceArray::from_slice(q, &Vec::from_iter((0..8).map(|k| [k % 4 * 8 + 8, 100 + k])))?;
    let expected = Vec::from_iter((0..64).map(|at| 100 + at / 8));
    assert_eq!(output_of!(q, [2, 32], 64, |out| look_up(&table, out)), expected);
    Ok(())
}

/// A lone work-item leaves a driver its loops to vectorise, and these are longer than any vector.
fn a_loop_up_to_and_with_its_end_runs_each_round_once(q: &Queue) -> Result<()> {
    macro_rules! totals {
        ($name:ident, $ty:ty) => {
            #[function]
            fn $name(last: $ty) -> [u32; 3] {
                let (mut totals, mut i) = ([0; 3], 0);
                while i <= last {
                    totals[0] += i as u32 ^ 5;
                    i = <$ty>::wrapping_add(i, 1);
                }
                i = 0;
                loop {
                    totals[1] += i as u32 ^ 6;
                    i = i.wrapping_add(1);
                    if i > last {
                        break;
                    }
                }
                for i in 0..=last {
                    totals[2] += i as u32 ^ 7;
                }
                totals
            }
        };
    }
    totals!(of_u16, u16);
    totals!(of_i32, i32);
    totals!(of_u32, u32);
    totals!(of_u64, u64);

    #[function]
    fn all(words: &[u32]) -> [[u32; 3]; 5] {
        let (last, some) = (words[70], &words[..words.len().min(words[50] as usize)]);
        let folded = some.iter().fold(0, |total, word| word.wrapping_add(total));
        [of_u16(last as u16), of_i32(last as i32), of_u32(last), of_u64(last.into()), [folded; 3]]
    }

    #[kernel]
    fn add_up(_: NdItem, words: &[u32], out: &mut [[u32; 3]; 5]) {
        *out = all(words);
    }

    let (words, range) = (DeviceArray::from_slice(q, &ramp(100))?, NdRange::new([1], [1]));
    assert_eq!(output_of!(q, range, 1, |out| add_up(&words, out)), [all(&ramp(100))]);
    Ok(())
}
