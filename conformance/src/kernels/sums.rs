//! Long sums of floats, which stall or drift if they are added one by one in their own type.

use usm::Result;
use usm::algorithms::{dot, sum};
use usm::prelude::*;

use crate::support::{output_of, sized};

cases! {
    many_tenths_do_not_drift,
    many_halves_do_not_stall,
    one_work_item_may_add_many_terms,
    group_operations_add_halves_in_a_wider_type,
}

#[kernel]
fn add_up<T: Float>(x: &T, rounds: u32, mut total: Sum<'_, T>) {
    for _ in 0..rounds {
        total.add(*x);
    }
}

fn filled<T: Data>(q: &Queue, len: usize, value: T) -> Result<DeviceArray<T>> {
    let mut array = DeviceArray::zeroed(q, len)?;
    q.fill(&mut array, value).map(|_| array)
}

fn many_tenths_do_not_drift(q: &Queue) -> Result<()> {
    let len = sized(10_000_000, 10_000);
    let tenths = filled(q, len, 0.1f32)?;
    let by_kernel = || Ok(output_of!(q, len, 1, |total| add_up(&tenths, 1, total))[0]);
    for total in [by_kernel()?, sum(q, &tenths)?.get()?] {
        assert!((total * 10.0 / len as f32 - 1.0).abs() < 1e-6, "{total}");
    }
    assert_eq!(by_kernel()?, by_kernel()?);
    Ok(())
}

fn many_halves_do_not_stall(q: &Queue) -> Result<()> {
    let len = sized(1 << 20, 1 << 12);
    let terms = filled(q, len, f16::from_f32(1.0 / 32.0))?;
    let by_kernel = output_of!(q, len, 1, |total| add_up(&terms, 1, total))[0];
    let totals = [by_kernel, sum(q, &terms)?.get()?, dot(q, &terms, &terms)?.get()?];
    assert_eq!(totals.map(f16::to_f32), [len / 32, len / 32, len / 1024].map(|n| n as f32));
    Ok(())
}

fn one_work_item_may_add_many_terms(q: &Queue) -> Result<()> {
    let (rounds, tenth) = (sized(1_000_000, 1000), filled(q, 1, 0.1f32)?);
    let total = output_of!(q, 1, 1, |total| add_up(&tenth, rounds, total))[0];
    assert!((total * 10.0 / rounds as f32 - 1.0).abs() < 1e-6, "{total}");
    let infinite = DeviceArray::from_slice(q, &[f32::INFINITY])?;
    assert_eq!(output_of!(q, 1, 1, |total| add_up(&infinite, 3, total)), [f32::INFINITY]);
    Ok(())
}

fn group_operations_add_halves_in_a_wider_type(q: &Queue) -> Result<()> {
    #[kernel]
    async fn totals(item: NdItem, out: &mut [f32; 2]) {
        // An `f16` cannot hold 2049.
        let own = f16::from_f32(if item.local_id()[0] == 0 { 2048.0 } else { 1.0 });
        out[0] = item.reduce(own, Combine::Add).await.to_f32();
        out[1] = item.inclusive_scan(own, Combine::Add).await.to_f32();
    }

    let up_to = |i: usize| f16::from_f32((2048 + i) as f32).to_f32();
    let results = output_of!(q, NdRange::new([31], [31]), 31, |out| totals(out));
    assert_eq!(results, Vec::from_iter((0..31).map(|i| [2078.0, up_to(i)])));
    Ok(())
}
