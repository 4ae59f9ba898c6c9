//! Strided loops over a range with padding: each visits every element once, or is refused.

use usm::Result;
use usm::prelude::*;

use crate::support::{expect_error, output_of};

cases! {
    strided_visits_each_index_once,
    a_stride_that_padding_spoils_is_refused_with_the_range_to_use,
    a_stride_that_suits_the_padding_runs,
}

const LEN: usize = 1000;

fn padded() -> NdRange {
    NdRange::covering([100], [32])
}

#[function]
fn whole_groups(item: NdItem) -> usize {
    item.group_count()[0] * item.local_size()[0]
}

fn a_stride_that_padding_spoils_is_refused_with_the_range_to_use(q: &Queue) -> Result<()> {
    #[kernel]
    fn by_groups(item: NdItem, visits: &[Cell<u32>]) {
        let mut i = item.global_id()[0];
        while i < visits.len() {
            visits[i].fetch_add(1);
            i += whole_groups(item);
        }
    }

    #[kernel]
    async fn by_size(item: NdItem, visits: &[Cell<u32>]) {
        for i in (item.global_id()[0]..visits.len()).step_by(item.global_size()[0]) {
            visits[i].fetch_add(1);
        }
        item.barrier().await;
    }

    #[kernel]
    fn by_rounds(item: NdItem, visits: &[Cell<u32>]) {
        for round in 0..LEN as u32 {
            if let Some(cell) =
                visits.get(item.global_id()[0] + round as usize * whole_groups(item))
            {
                cell.fetch_add(1);
            }
        }
    }

    let calls: [fn(&mut DeviceArray<u32>) -> Call<'_>; 3] =
        [|visits| by_groups(visits), |visits| by_size(visits), |visits| by_rounds(visits)];
    for call in calls {
        let mut visits = DeviceArray::zeroed(q, LEN)?;
        let words = ["padding", file!(), "`NdRange::new([128], [32])`"];
        expect_error(q.launch(padded(), call(&mut visits)), ErrorKind::InvalidArgument, &words);
        q.launch(NdRange::new([128], [32]), call(&mut visits))?;
        assert_eq!(visits.to_vec()?, [1; LEN]);
    }
    Ok(())
}

fn a_stride_that_suits_the_padding_runs(q: &Queue) -> Result<()> {
    #[kernel]
    fn without_padding(item: NdItem, visits: &[Cell<u32>]) {
        for i in (item.global_id()[0]..visits.len()).step_by(item.global_size()[0]) {
            visits[i].fetch_add(1);
        }
    }

    #[kernel]
    async fn with_padding_and_then_without(item: NdItem, visits: &[Cell<u32>]) {
        let ([first], [size]) = (item.global_id(), item.global_size());
        for i in (first..visits.len()).step_by(whole_groups(item)) {
            visits[i].fetch_add(1);
        }
        item.barrier().await;
        if first < size {
            for i in (first..visits.len()).step_by(size) {
                visits[i].fetch_add(1);
            }
        }
    }

    assert_eq!(output_of!(q, padded(), LEN, |out| without_padding(out)), [1; LEN]);
    assert_eq!(output_of!(q, padded(), LEN, |out| with_padding_and_then_without(out)), [2; LEN]);
    Ok(())
}

fn strided_visits_each_index_once(q: &Queue) -> Result<()> {
    #[kernel]
    fn visit<const D: usize>(item: NdItem<D>, counts: &[Cell<u32>]) {
        for index in item.strided(counts.len()) {
            counts[index].fetch_add(1);
        }
    }

    #[kernel]
    async fn visit_and_wait(item: NdItem, counts: &[Cell<u32>]) {
        item.strided(counts.len()).for_each(|index| _ = counts[index].fetch_add(1));
        item.barrier().await;
    }

    for len in [5, 20, 103] {
        let mut counts = DeviceArray::zeroed(q, len)?;
        q.launch(NdRange::new([24], [8]), visit::<1>(&mut counts))?;
        q.launch(NdRange::covering([20], [8]), visit::<1>(&mut counts))?;
        q.launch(NdRange::covering([3, 5], [2, 4]), visit::<2>(&mut counts))?;
        q.launch(NdRange::covering([20], [8]), visit_and_wait(&mut counts))?;
        assert_eq!(counts.to_vec()?, vec![4; len]);
    }
    Ok(())
}
