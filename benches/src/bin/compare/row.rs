//! One comparison, and how it is shown.

/// One measure of one program. `ours@opencl` is the program `ours`, with that `USM_DEVICE`.
/// Any words after its name are its first arguments. `+races` at the end turns on the race detector.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Side {
    pub(crate) program: &'static str,
    pub(crate) measure: &'static str,
}

/// How a row sets our time beside the peer's.
#[derive(Clone, Copy)]
pub(crate) enum Ratio {
    /// As a multiple of the peer's time, which suits a cost.
    Time,
    /// As a multiple of the peer's speed.
    Speed,
    /// As the time that we take beyond the peer's.
    Beyond,
}

pub(crate) struct Row {
    work: &'static str,
    pub(crate) ours: Side,
    /// The faster counts.
    peers: [Option<(&'static str, Side)>; 2],
    ratio: Ratio,
}

pub(crate) const HEADING: &str =
    "| Work | `usm` | Peer | Its time | Ratio |\n|---|---|---|---|---|";

/// The median of some samples, and half the range of their middle half, as a share of that.
pub(crate) fn summary(mut samples: Vec<f64>) -> (f64, f64) {
    samples.sort_by(f64::total_cmp);
    let at = |quarters: usize| samples[(samples.len() - 1) * quarters / 4];
    (at(2), (at(3) - at(1)) / 2.0 / at(2))
}

fn shown(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (unit, name) = units.into_iter().find(|(unit, _)| seconds >= *unit).unwrap_or((1e-9, "ns"));
    let value = seconds / unit;
    format!("{value:.*} {name}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

impl Row {
    pub(crate) const fn new(
        work: &'static str,
        [program, measure]: [&'static str; 2],
        ratio: Ratio,
    ) -> Self {
        Self { work, ours: Side { program, measure }, peers: [None; 2], ratio }
    }

    /// Against a program's measure of the same name.
    pub(crate) const fn against(self, peer: &'static str, program: &'static str) -> Self {
        let measure = self.ours.measure;
        self.against_other(peer, [program, measure])
    }

    pub(crate) const fn against_other(
        self,
        peer: &'static str,
        [program, measure]: [&'static str; 2],
    ) -> Self {
        Self { peers: [Some((peer, Side { program, measure })), self.peers[0]], ..self }
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = Side> {
        [self.ours].into_iter().chain(self.peers.into_iter().flatten().map(|(_, side)| side))
    }

    pub(crate) fn show(&self, samples: impl Fn(Side) -> Vec<f64>) -> String {
        let cell =
            |(median, spread): (f64, f64)| format!("{} ±{:.0}%", shown(median), 100.0 * spread);
        let ours = summary(samples(self.ours));
        let peers =
            self.peers.into_iter().flatten().map(|(name, side)| (name, summary(samples(side))));
        let (name, theirs) = peers.min_by(|a, b| a.1.0.total_cmp(&b.1.0)).unzip();
        let ratio = theirs.map_or_else(String::new, |(theirs, _)| match self.ratio {
            Ratio::Time => format!("{:.2}× the time", ours.0 / theirs),
            Ratio::Speed => format!("{:.2}× the speed", theirs / ours.0),
            Ratio::Beyond => format!("{} more", shown((ours.0 - theirs).max(0.0))),
        });
        let (name, theirs) = (name.unwrap_or_default(), theirs.map(cell).unwrap_or_default());
        format!("| {} | {} | {name} | {theirs} | {ratio} |", self.work, cell(ours))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_medians_spreads_and_a_ratio() {
        let samples = |side: Side| match side.program {
            "ours" => vec![9e-3, 2.2e-6, 2e-6, 1.8e-6, 1e-9],
            _ => vec![250e-9],
        };
        let row =
            |ratio| Row::new("work", ["ours", "m"], ratio).against("them", "peer").show(samples);
        let start = "| work | 2.00 µs ±10% | them | 250 ns ±0% |";
        assert_eq!(row(Ratio::Time), format!("{start} 8.00× the time |"));
        assert_eq!(row(Ratio::Speed), format!("{start} 0.12× the speed |"));
        assert_eq!(row(Ratio::Beyond), format!("{start} 1.75 µs more |"));
    }
}
