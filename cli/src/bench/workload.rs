//! The patterns of use that are timed.

use clap::ValueEnum;

pub(super) const PASSES: u32 = 16;
pub(super) const TURNS: u32 = 4;
/// Sparse access reads one element for each so many.
pub(super) const SPARSENESS: usize = 16_384;
pub(super) const CHUNKS: usize = 8;
pub(super) const TEMPORARIES: usize = 4;
pub(super) const WALKERS: usize = 256;
pub(super) const HOPS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(super) enum Workload {
    Upload,
    Download,
    RoundTrip,
    ManyPasses,
    InTurn,
    Sparse,
    Pipeline,
    Churn,
    Chase,
}

impl Workload {
    /// What `--workload` calls it.
    pub(super) fn name(self) -> String {
        self.to_possible_value().map_or_else(String::new, |value| value.get_name().into())
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Upload => "Transfer to the device",
            Self::Download => "Transfer to the host",
            Self::RoundTrip => "One pass over the data",
            Self::ManyPasses => "Many passes",
            Self::InTurn => "Host and device in turn",
            Self::Sparse => "Sparse access",
            Self::Pipeline => "A pipeline",
            Self::Churn => "Allocation churn",
            Self::Chase => "Pointer chasing",
        }
    }

    /// What is timed.
    pub(super) fn summary(self) -> String {
        match self {
            Self::Upload => "an upload, and a kernel that reads every element".into(),
            Self::Download => "a kernel that writes every element, and a download".into(),
            Self::RoundTrip => {
                "an upload, a kernel that updates every element, and a download".into()
            }
            Self::ManyPasses => {
                format!("an upload, {PASSES} kernels that update every element, and a download")
            }
            Self::InTurn => {
                format!("{TURNS} times, the host and then a kernel update every element")
            }
            Self::Sparse => {
                format!("an upload, and a kernel that reads one element in {SPARSENESS}, at random")
            }
            Self::Pipeline => {
                format!("one pass in {CHUNKS} chunks, whose transfers and kernels may overlap")
            }
            Self::Churn => format!(
                "{TEMPORARIES} temporaries in turn are allocated, written, read and dropped"
            ),
            Self::Chase => format!(
                "an upload, and {WALKERS} work-items that each follow a chain of {HOPS} links"
            ),
        }
    }

    /// Whether it goes over the data only once, so that the largest sizes are soon done.
    pub(super) fn is_brief(self) -> bool {
        matches!(self, Self::Upload | Self::Download | Self::RoundTrip)
    }

    /// How many more arrays of the data's size it may hold at once.
    pub(super) fn temporaries(self) -> usize {
        if self == Self::Churn { TEMPORARIES } else { 0 }
    }
}
