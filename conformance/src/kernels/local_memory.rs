//! Local memory that a function declares, that holds truth values, or that is viewed as other types.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, expect_refusal, output_of};

cases! {
    a_function_has_one_array_for_all_its_calls,
    local_memory_holds_truth_values,
    bytes_are_viewed_side_by_side,
    bytes_are_viewed_in_turn,
    a_view_out_of_line_is_a_fault,
    a_view_of_global_memory_is_refused,
}

/// Gives the member before this one `value`, and returns what that was given last time too.
#[function]
async fn pass_on<T: Data>(item: NdItem, value: T) -> [T; 2] {
    let (slots, [i]) = (local![T; 8], item.local_id());
    let before = slots[i].replace(value);
    item.barrier().await;
    let next = slots[(i + 1) % 8].get();
    item.barrier().await;
    [before, next]
}

fn a_function_has_one_array_for_all_its_calls(q: &Queue) -> Result<()> {
    #[kernel]
    async fn pass(item: NdItem, out: &mut [u32; 3]) {
        let id = item.global_id()[0] as u32;
        pass_on(item, id).await;
        let [_, half] = pass_on(item, id as f32 * 0.5).await;
        let [before, next] = pass_on(item, id + 100).await;
        *out = [before, next, half as u32];
    }

    let next = |id: u32| id / 8 * 8 + (id + 1) % 8;
    let expected = Vec::from_iter((0..24).map(|id| [id, next(id) + 100, next(id) / 2]));
    assert_eq!(output_of!(q, NdRange::new([24], [8]), 24, |out| pass(out)), expected);
    Ok(())
}

fn local_memory_holds_truth_values(q: &Queue) -> Result<()> {
    #[kernel]
    async fn count(item: NdItem, out: &mut u32) {
        const MEMBERS: usize = 8;
        let (flags, ids, [i]) = (local![bool; MEMBERS], local![usize; MEMBERS], item.local_id());
        flags[i].set(item.global_id()[0] % 3 == 0);
        ids[i].set(i);
        item.barrier().await;
        *out = flags[..=ids[i].get()].iter().filter(|flag| flag.get()).count() as u32;
    }

    let expected =
        Vec::from_iter((0..16).map(|id| (id / 8 * 8..=id).filter(|k| k % 3 == 0).count() as u32));
    assert_eq!(output_of!(q, NdRange::new([16], [8]), 16, |out| count(out)), expected);
    Ok(())
}

fn bytes_are_viewed_side_by_side(q: &Queue) -> Result<()> {
    #[kernel]
    async fn share(item: NdItem, scratch: &[Cell<u8>], out: &mut [u32; 5]) {
        let ([i], (front, back)) = (item.local_id(), scratch.split_at(8 * 8));
        let (points, total) = (Cell::view::<Vec2<f32>>(front), Cell::view::<u32>(&back[..4]));
        let shorts: &[Cell<i16>] = Cell::view(&back[4..]);
        points[i].set(Vec2::new(i as f32, 9.5));
        shorts[i].set(-300 * i as i16);
        if i == 0 {
            total[0].set(0);
        }
        item.barrier().await;
        total[0].fetch_add(i as u32);
        item.barrier().await;
        let (x, sum) = (points[7 - i].x.get() as u32, points[7 - i].get().element_sum() as u32);
        *out = [x, sum, shorts[7 - i].get() as u32, total[0].get(), shorts.len() as u32];
    }

    let expected = Vec::from_iter(
        (0..16).map(|id| 7 - id % 8).map(|k| [k, k + 9, k.wrapping_mul(-300i32 as u32), 28, 8]),
    );
    assert_eq!(
        output_of!(q, NdRange::new([16], [8]), 16, |out| share(local(64 + 4 + 17), out)),
        expected
    );
    Ok(())
}

fn bytes_are_viewed_in_turn(q: &Queue) -> Result<()> {
    #[kernel]
    fn pun(item: NdItem, again: usize, out: &mut [u64; 3]) {
        let (bytes, [i]) = (local![u8; 64], item.local_id());
        let (wide, floats) = (Cell::view::<u64>(bytes), Cell::view::<f32>(bytes));
        wide[i].set(7);
        floats[2 * i + again].set(1.5);
        let first = wide[i].get();
        Cell::view::<u16>(bytes)[4 * i + again].set(0x0102);
        *out = [first, wide[i].get(), bytes[8 * i + 2].get().into()];
    }

    let expected = [0x3fc0_0000_0000_0007, 0x3fc0_0000_0102_0007, 2];
    assert_eq!(output_of!(q, NdRange::new([8], [8]), 8, |out| pun(1, out)), [expected; 8]);
    Ok(())
}

fn a_view_out_of_line_is_a_fault(q: &Queue) -> Result<()> {
    #[kernel]
    fn first(_item: NdItem, start: usize, out: &mut u32) {
        *out = Cell::view::<u32>(&local![u8; 16][start..]).len() as u32;
    }

    assert_eq!(output_of!(q, NdRange::new([1], [1]), 1, |out| first(4, out)), [3]);
    let mut out = DeviceArray::zeroed(q, 1)?;
    q.launch(NdRange::new([1], [1]), first(6, &mut out))?;
    expect_error(out.to_vec(), ErrorKind::KernelFault, &["multiple of 4"]);
    Ok(())
}

fn a_view_of_global_memory_is_refused(q: &Queue) -> Result<()> {
    #[kernel]
    fn clear(bytes: &[Cell<u8>]) {
        Cell::view::<u32>(bytes)[0].set(0);
    }

    expect_refusal(q, clear(&mut DeviceArray::zeroed(q, 4)?), &["only local memory"])
}
