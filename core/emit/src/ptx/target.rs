//! Which PTX to write for a card, and what a kernel may use there.

use std::fmt;

use usm_ir::Features;

/// What every GPU from compute capability 6.0 has.
pub const FEATURES: Features = Features {
    f64: true,
    atomics64: true,
    fences: true,
    exact_f32: true,
    float_atomics: true,
    estimates: true,
    only_assembles: true,
    loose_maths: false,
    lanes: 32,
    sub_group_sizes: 0,
    is_serial: false,
    folds_zeros: false,
    crashes_on_sticky_values: false,
    shares_racing_loads: false,
    shares_pointers: false,
    miscounts_loops: false,
    interleaves_arrays: false,
    needs_flat_barriers: false,
};

/// Each compute capability, the first version of PTX that names it and has all that we write, and
/// the first version of CUDA whose driver reads that.
const KNOWN: [(usize, [u8; 2], [usize; 2]); 16] = [
    (60, [6, 0], [9, 0]),
    (61, [6, 0], [9, 0]),
    (62, [6, 0], [9, 0]),
    (70, [6, 0], [9, 0]),
    (72, [6, 1], [9, 1]),
    (75, [6, 3], [10, 0]),
    (80, [7, 0], [11, 0]),
    (86, [7, 1], [11, 1]),
    (87, [7, 4], [11, 4]),
    (89, [7, 8], [11, 8]),
    (90, [7, 8], [11, 8]),
    (100, [8, 6], [12, 7]),
    (103, [8, 8], [12, 9]),
    (110, [9, 0], [13, 0]),
    (120, [8, 7], [12, 8]),
    (121, [8, 8], [12, 9]),
];

/// A version of PTX, and the kind of GPU that it is for. It prints as the head of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The compute capability, such as 90 for 9.0. The driver also compiles it for any later one.
    pub capability: usize,
    /// The major and the minor version of PTX.
    pub version: [u8; 2],
}

impl Target {
    /// The newest that suits both a card of this compute capability and a driver of this version of
    /// CUDA, unless either is too old.
    pub fn new(card: usize, driver: [usize; 2]) -> Option<Self> {
        let suits = KNOWN.iter().rfind(|(own, _, first)| *own <= card && *first <= driver);
        suits.map(|&(capability, version, _)| Self { capability, version })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { capability, version: [major, minor] } = self;
        writeln!(f, ".version {major}.{minor}\n.target sm_{capability}\n.address_size 64")
    }
}

#[cfg(test)]
mod tests {
    use super::Target;

    #[test]
    fn the_target_is_no_newer_than_the_card_or_the_driver() {
        let chosen = |card, driver| Target::new(card, driver).map(|x| (x.capability, x.version));
        assert_eq!(chosen(61, [13, 0]), Some((61, [6, 0])));
        assert_eq!(chosen(90, [13, 0]), Some((90, [7, 8])));
        assert_eq!(chosen(89, [11, 4]), Some((87, [7, 4])));
        assert_eq!(chosen(120, [12, 8]), Some((120, [8, 7])));
        assert_eq!(chosen(150, [15, 0]), Some((121, [8, 8])));
        assert_eq!(chosen(52, [12, 0]), None);
    }
}
