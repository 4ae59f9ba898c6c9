//! Which memory to use for a workload, at which sizes, in plain words.

use super::report::{Rows, Sweep};
use super::strategy::Strategy;
use crate::units::size;

pub(super) const CAVEAT: &str = "Among strategies that are equally fast, the easiest to write is \
    named. If your data has to live in a Vec, all but the first two cost another copy each way.";

/// Neighbouring sizes at which one strategy is a winner.
#[derive(Debug, PartialEq, serde::Serialize)]
pub(super) struct Stretch {
    strategy: Strategy,
    from_bytes: usize,
    to_bytes: usize,
}

/// The fewest stretches that cover the sweep, so that noise between equals changes no advice.
pub(super) fn stretches(sweep: &Sweep) -> Vec<Stretch> {
    let (mut rest, mut stretches) = (&sweep.sizes[..], Vec::new());
    while !rest.is_empty() {
        let reach = |strategy| rest.iter().take_while(|rows| rows.is_a_winner(strategy)).count();
        let longer = |best, other| if reach(other) > reach(best) { other } else { best };
        let strategy = Strategy::BY_EASE.into_iter().fold(Strategy::BY_EASE[0], longer);
        let (own, later) = rest.split_at(reach(strategy).max(1));
        let (from_bytes, to_bytes) = (own[0].bytes, own[own.len() - 1].bytes);
        stretches.push(Stretch { strategy, from_bytes, to_bytes });
        rest = later;
    }
    stretches
}

pub(super) fn text(sweep: &Sweep) -> String {
    let stretches = stretches(sweep);
    let (Some(last), Some(largest)) = (stretches.last(), sweep.sizes.last()) else {
        return "No size was measured.".into();
    };
    let sentence = |stretch: &Stretch| {
        let [from, to] = [stretch.from_bytes, stretch.to_bytes].map(size);
        let sizes = if from == to { format!("At {to}") } else { format!("From {from} to {to}") };
        format!("{sizes}, use {}.", stretch.strategy.summary())
    };
    let mut sentences = vec![sentence(&stretches[0])];
    for (before, after) in stretches.iter().zip(&stretches[1..]) {
        let [below, above] = [before.to_bytes, after.from_bytes].map(size);
        sentences.push(format!("The winner changes between {below} and {above}."));
        sentences.push(sentence(after));
    }
    if let Some(factor) = gain(largest, last.strategy) {
        let is_alone = last.from_bytes == last.to_bytes;
        let that =
            if is_alone { "That".into() } else { format!("At {} that", size(last.to_bytes)) };
        sentences.push(format!("{that} is {factor:.1} times as fast as a plain copy."));
    }
    sentences.join(" ")
}

/// What a strategy gains on the copies that most programs start with.
fn gain(rows: &Rows, strategy: Strategy) -> Option<f64> {
    let factor = rows.of(Strategy::PlainCopy)?.time.median / rows.of(strategy)?.time.median;
    (!rows.is_a_winner(Strategy::PlainCopy) && factor >= 1.1).then_some(factor)
}

#[cfg(test)]
mod tests {
    use super::super::report::tests::sweep;
    use super::*;

    #[test]
    fn it_names_the_sizes_at_which_the_winner_changes() {
        let small = [5.0, 4.0, 3.0, 1.0, 2.0];
        assert_eq!(
            text(&sweep(&[small, small, [9.0, 6.0, 3.0, 8.0, 2.0]])),
            "From 4 KiB to 16 KiB, use a HostArray in place. The winner changes between 16 KiB and \
             64 KiB. At 64 KiB, use a SharedArray. That is 4.5 times as fast as a plain copy."
        );
    }

    #[test]
    fn noise_between_equals_changes_nothing() {
        let times = [[1.0, 1.02, 1.04, 2.0, 1.03], [1.04, 1.0, 1.02, 2.0, 1.01]];
        assert_eq!(text(&sweep(&times)), "From 4 KiB to 16 KiB, use a SharedArray.");
    }

    #[test]
    fn a_strategy_that_lasts_comes_before_an_easier_one() {
        let times = [[2.0, 2.0, 1.0, 2.0, 1.0], [2.0, 2.0, 1.0, 2.0, 2.0]];
        let all = Stretch { strategy: Strategy::PinnedCopy, from_bytes: 4096, to_bytes: 16_384 };
        assert_eq!(stretches(&sweep(&times)), [all]);
    }
}
