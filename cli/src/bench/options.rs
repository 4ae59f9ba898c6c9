//! The flags, and what they ask for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::output::Format;
use super::plan;
use super::workload::Workload;
use crate::units::parse_size;

/// What one use of a flag lists. Under this name, `clap` leaves it whole.
type List<T> = Vec<T>;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The device, such as `cuda:1`, `gpu` or `opencl:cpu` [default: USM_DEVICE, or else the best]
    #[arg(long, value_name = "SELECTOR")]
    pub(super) device: Option<String>,
    /// The workloads, separated by commas [default: all]
    ///
    /// They are upload, download, round_trip, many_passes, in_turn, sparse, pipeline, churn and chase.
    #[arg(long, value_name = "NAMES", value_parser = parse_workloads)]
    workload: Vec<List<Workload>>,
    /// The sizes of the data, as one argument such as "4k,1 MiB,2G" [default: 4 KiB to 1 GiB]
    #[arg(long, value_parser = parse_sizes, allow_hyphen_values = true)]
    sizes: Vec<List<usize>>,
    /// Take fewer samples, and by default stop at 16 MiB
    #[arg(long)]
    pub(super) quick: bool,
    /// Print JSON instead of tables
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV instead of tables; keep it with `> FILE`
    #[arg(long)]
    csv: bool,
    /// Also write a self-contained page with plots
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,
}

impl Options {
    pub(super) fn named_sizes(&self) -> Vec<usize> {
        BTreeSet::from_iter(self.sizes.concat()).into_iter().collect()
    }

    /// Each workload with its sizes, in order and without repeats.
    pub(super) fn plan(&self) -> Vec<(Workload, Vec<usize>)> {
        let (named, wanted) = (self.named_sizes(), self.workload.concat());
        let sizes = |workload| match named.is_empty() {
            true => plan::default_sizes(workload, self.quick),
            false => named.clone(),
        };
        let is_wanted = |own: &Workload| wanted.is_empty() || wanted.contains(own);
        let workloads = Workload::value_variants().iter().copied().filter(is_wanted);
        workloads.map(|workload| (workload, sizes(workload))).collect()
    }

    pub(super) fn format(&self) -> Format {
        match (self.json, self.csv) {
            (true, _) => Format::Json,
            (_, true) => Format::Csv,
            _ => Format::Table,
        }
    }
}

fn parse_workloads(text: &str) -> Result<List<Workload>> {
    let all = Workload::value_variants();
    if text.trim().eq_ignore_ascii_case("all") {
        return Ok(all.to_vec());
    }
    let find = |name: &str| {
        Workload::from_str(&name.trim().replace('-', "_"), true).ok().with_context(|| {
            let names = Vec::from_iter(all.iter().map(|workload| workload.name())).join(", ");
            format!("`{name}` is none of {names}")
        })
    };
    text.split(',').map(find).collect()
}

fn parse_sizes(text: &str) -> Result<List<usize>> {
    let pieces = Vec::from_iter(text.split(','));
    let digits = |piece: &str| piece.bytes().take_while(u8::is_ascii_digit).count();
    // In `65,536` or `1,024k` the comma is meant to group digits.
    let is_grouped = |pair: &[&str]| {
        (1..=3).contains(&digits(pair[0].trim()))
            && digits(pair[0].trim()) == pair[0].trim().len()
            && digits(pair[1]) == 3
    };
    ensure!(
        !pieces.windows(2).any(is_grouped),
        "commas separate sizes, not digits: write 65536 or 64k, or 64B,512B for two sizes"
    );
    let element = size_of::<u32>();
    let whole_elements = |piece| {
        let bytes = parse_size(piece)?;
        ensure!(bytes >= element, "the least size is {element} bytes");
        Ok(bytes - bytes % element)
    };
    pieces.into_iter().map(whole_elements).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_between_digits_is_not_taken_for_two_sizes() {
        for text in ["65,536", "4k,1,024k", "1,048,576"] {
            assert!(parse_sizes(text).unwrap_err().to_string().contains("not digits"), "{text}");
        }
        assert_eq!(parse_sizes("64B,512, 1026,256k").unwrap(), [64, 512, 1024, 256 << 10]);
    }

    #[test]
    fn workloads_are_read_as_people_type_them() {
        assert_eq!(
            parse_workloads("Round-Trip, chase").unwrap(),
            [Workload::RoundTrip, Workload::Chase]
        );
        assert_eq!(parse_workloads("all").unwrap().len(), 9);
    }
}
