//! The table of the corpus as an SVG picture: a bar for each program, which starts at the peer's speed.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::corpus::{Program, mean};

const FASTER: RGBColor = RGBColor(0x56, 0xB4, 0xE9);
const SLOWER: RGBColor = RGBColor(0xE6, 0x9F, 0x00);
const INK: RGBColor = RGBColor(0x33, 0x33, 0x33);

pub(crate) fn draw(programs: &[Program], peer: &str, file: &Path) -> Result<()> {
    let speeds = || programs.iter().flat_map(|program| &program.kernels).map(|(_, speed)| *speed);
    let (low, high) = (speeds().fold(1.0, f64::min) / 1.1, speeds().fold(1.0, f64::max) * 1.1);
    let marks = [0.01, 0.03, 0.1, 0.25, 0.5, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0, 10.0];
    let marks = Vec::from_iter(marks.into_iter().filter(|mark| (low..high).contains(mark)));

    let area = SVGBackend::new(file, (760, 100 + 22 * programs.len() as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let font = ("sans-serif", 16).into_font().color(&INK);
    let title = format!("Untuned Rust against {peer}: {:.2}× as a geometric mean", mean(programs));
    let mut chart = ChartBuilder::on(&area)
        .caption(title, ("sans-serif", 20, &INK))
        .margin(12)
        .margin_left(170)
        .x_label_area_size(44)
        .build_cartesian_2d(
            (low..high).log_scale().with_key_points(marks),
            -(programs.len() as f64) + 0.5..0.5,
        )?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .x_label_formatter(&|speed| format!("{speed}×"))
        .x_desc(format!("our speed over that of {peer} (a dot is one of a program's kernels)"))
        .label_style(font.clone())
        .bold_line_style(RGBColor(0xDD, 0xDD, 0xDD))
        .light_line_style(TRANSPARENT)
        .draw()?;
    for (row, program) in programs.iter().enumerate() {
        let (y, speed) = (-(row as f64), program.speed());
        let colour = if speed < 1.0 { SLOWER } else { FASTER };
        chart
            .draw_series([Rectangle::new([(1.0, y - 0.35), (speed, y + 0.35)], colour.filled())])?;
        let kernels = program.kernels.iter().filter(|_| program.kernels.len() > 1);
        chart.draw_series(kernels.map(|(_, speed)| Circle::new((*speed, y), 2, INK.filled())))?;

        let (left, middle) = chart.backend_coord(&(low, y));
        let label = format!("{}  {speed:.2}", program.name);
        area.draw_text(&label, &font.pos(Pos::new(HPos::Right, VPos::Center)), (left - 8, middle))?;
    }
    chart.draw_series([PathElement::new([(1.0, 0.5), (1.0, 0.5 - programs.len() as f64)], INK)])?;
    Ok(area.present()?)
}
