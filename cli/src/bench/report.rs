//! What a run found.

use usm::Device;

use super::strategy::Strategy;

pub(super) struct Report {
    pub(super) device: Device,
    /// From the smallest size to the largest.
    pub(super) sizes: Vec<Rows>,
    pub(super) left_out: Vec<LeftOut>,
}

/// A size that did not fit.
#[derive(serde::Serialize)]
pub(super) struct LeftOut {
    pub(super) bytes: usize,
    pub(super) reason: String,
}

/// Every strategy at one size.
pub(super) struct Rows {
    pub(super) bytes: usize,
    pub(super) rows: Vec<Row>,
}

/// Medians in seconds. A row exists only if all of its results were right.
pub(super) struct Row {
    pub(super) strategy: Strategy,
    pub(super) samples: usize,
    /// The three phases, with no wait between them.
    pub(super) total: f64,
    pub(super) upload: f64,
    pub(super) kernel: f64,
    pub(super) download: f64,
    /// One launch of many, on data that is already where the kernel uses it.
    pub(super) resident: f64,
}

impl Rows {
    fn of(&self, strategy: Strategy) -> &Row {
        self.rows.iter().find(|row| row.strategy == strategy).expect("every strategy is measured")
    }

    /// The strategy with the shortest round trip.
    pub(super) fn winner(&self) -> &Row {
        let fastest = self.rows.iter().min_by(|a, b| a.total.total_cmp(&b.total));
        fastest.expect("every strategy is measured")
    }

    /// The speed of a row's upload, as a multiple of the plain copy's.
    pub(super) fn upload_speedup(&self, strategy: Strategy) -> f64 {
        self.of(Strategy::PlainCopy).upload / self.of(strategy).upload
    }

    /// The speed of a row's resident kernel, as a multiple of that on a device array.
    pub(super) fn resident_speed(&self, strategy: Strategy) -> f64 {
        self.of(Strategy::StagedCopy).resident / self.of(strategy).resident
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_speeds_and_the_winner_has_the_least_total() {
        let row = |strategy, total, upload, resident| Row {
            strategy,
            samples: 1,
            total,
            upload,
            kernel: 1.0,
            download: 1.0,
            resident,
        };
        let rows = vec![
            row(Strategy::PlainCopy, 10.0, 8.0, 3.0),
            row(Strategy::StagedCopy, 4.0, 2.0, 1.0),
            row(Strategy::Shared, 5.0, 1.0, 2.0),
        ];
        let rows = Rows { bytes: 4, rows };
        assert_eq!(rows.winner().strategy, Strategy::StagedCopy);
        assert_eq!(rows.upload_speedup(Strategy::StagedCopy), 4.0);
        assert_eq!(rows.resident_speed(Strategy::Shared), 0.5);
    }
}
