use ndarray::{ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;
use usm::prelude::*;

use crate::on_each_device;

#[kernel]
fn add_row(item: Item<2>, x: &mut usize) {
    *x += item.id()[0];
}

#[test]
fn ndarray_views_share_the_layout_of_a_grid() {
    on_each_device(|q| {
        let mut array = SharedArray::zeroed(q, 12)?;
        ArrayViewMut2::from_shape((3, 4), &mut array.write()?)
            .unwrap()
            .slice_mut(s![.., 1])
            .fill(10);
        q.launch([3, 4], add_row(&mut array.grid_mut([3, 4])))?;
        let guard = array.read()?;
        let view = ArrayView2::from_shape((3, 4), &guard).unwrap();
        assert_eq!(view.as_ptr(), guard.as_ptr());
        assert_eq!(view.sum_axis(Axis(0)).to_vec(), [3, 33, 3, 3]);
        assert_eq!(view.sum_axis(Axis(1)).to_vec(), [10, 14, 18]);
        Ok(())
    });
}

#[test]
fn rayon_writes_and_reads_guards_around_a_kernel() {
    on_each_device(|q| {
        let mut array = HostArray::zeroed(q, 100 * 100)?;
        array.write()?.par_chunks_mut(100).enumerate().for_each(|(i, row)| row.fill(i));
        q.launch([100, 100], add_row(&mut array))?;
        assert!(array.read()?.par_iter().enumerate().all(|(i, &x)| x == i / 100 * 2));
        Ok(())
    });
}
