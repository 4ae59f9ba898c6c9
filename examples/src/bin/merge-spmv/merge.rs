//! The product as a merge of two sorted lists: the ends of the rows, and the indices of the entries.
//! A step of the merge adds an entry or ends a row, and every work-item takes as many steps, however
//! uneven the rows are.

use usm::prelude::*;

/// A matrix in compressed sparse rows, as a kernel sees it.
#[derive(Args)]
pub(crate) struct Csr<'a> {
    /// For each row, the number of entries up to its end.
    pub(crate) ends: &'a [u32],
    pub(crate) columns: &'a [u32],
    pub(crate) values: &'a [f32],
}

#[function]
impl Csr<'_> {
    fn steps(&self) -> usize {
        self.ends.len() + self.values.len()
    }

    /// The rows that have ended after so many steps. The other steps have added entries.
    fn rows_after(&self, steps: usize) -> usize {
        let mut low = steps.saturating_sub(self.values.len());
        let mut high = steps.min(self.ends.len());
        while low < high {
            let row = (low + high) / 2;
            if row + (self.ends[row] as usize) < steps {
                low = row + 1;
            } else {
                high = row;
            }
        }
        low
    }
}

/// What a work-item has added up of a row that a later one ends.
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub(crate) struct Carry {
    row: u32,
    sum: f32,
}

#[kernel]
fn merge(item: Item, a: Csr<'_>, x: &[f32], y: &[Cell<f32>], carry: &mut Carry) {
    let share = a.steps().div_ceil(item.size()[0]);
    let first = a.steps().min(item.id()[0] * share);
    let (mut row, mut sum) = (a.rows_after(first), 0.0);

    for step in first..a.steps().min(first + share) {
        let entry = step - row;
        if entry < a.ends[row] as usize {
            sum += a.values[entry] * x[a.columns[entry] as usize];
        } else {
            y[row].set(sum);
            (row, sum) = (row + 1, 0.0);
        }
    }
    *carry = Carry { row: row as u32, sum };
}

/// y = A x, by one work-item for each element of `carries`, in work-groups of `group`.
pub(crate) fn multiply(
    q: &Queue,
    group: usize,
    a: CsrArgs<'_>,
    x: &SharedArray<f32>,
    y: &mut SharedArray<f32>,
    carries: &mut SharedArray<Carry>,
) -> usm::Result<()> {
    q.fill(y, 0.0)?;
    q.launch(NdRange::new([carries.len()], [group]), merge(a, x, y, carries))?;

    // The guards wait for the kernel. A carry after the last row is empty.
    let mut y = y.write()?;
    for carry in carries.read()?.iter() {
        if let Some(total) = y.get_mut(carry.row as usize) {
            *total += carry.sum;
        }
    }
    Ok(())
}
