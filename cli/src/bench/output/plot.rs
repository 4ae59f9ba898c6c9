//! One workload as an SVG plot: each strategy's speed against the size, on logarithmic axes.

use anyhow::Result;
use plotters::prelude::*;

use crate::bench::report::Sweep;
use crate::bench::strategy::Strategy;
use crate::units::size;

const EXTENT: (u32, u32) = (440, 270);

/// The most labels that fit along an axis.
const LABELS: usize = 6;

/// Okabe and Ito's palette, which most kinds of colour blindness can tell apart.
pub(super) fn colour(strategy: Strategy) -> RGBColor {
    match strategy {
        Strategy::PlainCopy => RGBColor(0x55, 0x55, 0x55),
        Strategy::StagedCopy => RGBColor(0xE6, 0x9F, 0x00),
        Strategy::PinnedCopy => RGBColor(0x56, 0xB4, 0xE9),
        Strategy::HostInPlace => RGBColor(0x00, 0x9E, 0x73),
        Strategy::Shared => RGBColor(0xD5, 0x5E, 0x00),
        Strategy::DriverShared => RGBColor(0xCC, 0x79, 0xA7),
        Strategy::DriverPrefetch => RGBColor(0x00, 0x72, 0xB2),
    }
}

/// The sweep has to have a size.
pub(super) fn svg(sweep: &Sweep, strategies: &[Strategy]) -> Result<String> {
    // The size, and the speeds at the upper quartile, the median and the lower quartile.
    let points = |strategy| {
        sweep.sizes.iter().filter_map(move |rows| {
            let (bytes, time) = (rows.bytes as f64, rows.of(strategy)?.time);
            Some((bytes, [time.upper, time.median, time.lower].map(|t| bytes / t.max(1e-9) / 1e9)))
        })
    };
    let speeds = || strategies.iter().flat_map(|&s| points(s)).flat_map(|(_, speeds)| speeds);
    let slowest = speeds().fold(f64::INFINITY, f64::min);
    let (low, high) = (slowest / 1.6, speeds().fold(0.0, f64::max) * 1.6);
    let sizes = Vec::from_iter(sweep.sizes.iter().map(|rows| rows.bytes as f64));
    let across = (sizes[0] / 1.6..sizes[sizes.len() - 1] * 1.6).log_scale();

    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, EXTENT).into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(8)
        .margin_right(16)
        .x_label_area_size(24)
        .y_label_area_size(52)
        .build_cartesian_2d(
            across.with_key_points(thinned(sizes)),
            (low..high).log_scale().with_key_points(round_numbers(low, high)),
        )?;
    chart
        .configure_mesh()
        .x_label_formatter(&|bytes| size(*bytes as usize))
        .y_label_formatter(&|speed| speed.to_string())
        .y_desc("size ÷ time, in GB/s")
        .label_style(("sans-serif", 15, &RGBColor(0x44, 0x44, 0x44)))
        .axis_style(RGBColor(0x99, 0x99, 0x99))
        .bold_line_style(RGBColor(0xE6, 0xE6, 0xE6))
        .light_line_style(TRANSPARENT)
        .draw()?;
    for &strategy in strategies {
        let colour = colour(strategy);
        let medians = points(strategy).map(|(bytes, speeds)| (bytes, speeds[1]));
        chart
            .draw_series(LineSeries::new(medians, colour.filled().stroke_width(2)).point_size(3))?;
        chart.draw_series(points(strategy).map(|(bytes, [slow, _, fast])| {
            PathElement::new([(bytes, slow), (bytes, fast)], colour)
        }))?;
    }
    area.present()?;
    drop((chart, area));
    Ok(text)
}

fn thinned(values: Vec<f64>) -> Vec<f64> {
    let step = values.len().div_ceil(LABELS).max(1);
    values.into_iter().step_by(step).collect()
}

/// The powers of ten in a range, and twice and five times those if there is room.
fn round_numbers(low: f64, high: f64) -> Vec<f64> {
    let digits: &[u8] = if high / low < 100.0 { &[1, 2, 5] } else { &[1] };
    // Parsing gives the float that prints as it was written.
    let all =
        (-12..12).flat_map(|power| digits.iter().flat_map(move |d| format!("{d}e{power}").parse()));
    thinned(all.filter(|value| (low..high).contains(value)).collect())
}
