//! The page's markup. `maud` escapes all text, so only our own style and plots go in as they are.

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use plotters::style::RGBColor;

use crate::bench::advice;
use crate::bench::output::plot;
use crate::bench::report::{Report, Sweep};
use crate::bench::strategy::Strategy;
use crate::units::{size, time};

const METHOD: [&str; 5] = [
    "The data is an array of 32-bit integers. It starts and ends in the host memory that a program \
     of each style would use. Writing the input there and checking the result are not timed.",
    "Times are on the host's clock, from the first submission until all has finished. One untimed \
     run comes first. The strategies then take turns, for 3 to 21 samples each.",
    "Every sample has a new input, and its result is verified. A wrong one ends the run.",
    "Plots show the size divided by the median time, so higher is faster. Their vertical lines join \
     the quartiles, and the tables give half of that distance.",
    "A strategy counts as a winner, and is shaded, if a quarter of its samples come within 10% of \
     the least median.",
];

pub(super) fn page(report: &Report) -> Result<String> {
    let machine = &report.machine;
    let cards = report.sweeps.iter().map(|sweep| card(sweep, &report.strategies));
    let cards = cards.collect::<Result<Vec<_>>>()?;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "usm bench: " (machine.device) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { "Which memory on " (machine.device) "?" }
                @if !report.is_complete {
                    p.warning { "This run is incomplete. The page has what it has measured." }
                }
                header {
                    section {
                        h2 { "The machine" }
                        dl {
                            dt { "device" } dd { (machine.selector) ", " (machine.device) }
                            @for (label, value) in &machine.facts { dt { (label) } dd { (value) } }
                        }
                    }
                    section {
                        h2 { "The strategies" }
                        dl {
                            @for strategy in Strategy::ALL {
                                dt { (key(strategy)) } dd { (report.describe(strategy)) }
                            }
                        }
                    }
                }
                main { @for card in cards { (card) } }
                footer {
                    section {
                        h2 { "The method" }
                        ul { @for point in METHOD { li { (point) } } li { (advice::CAVEAT) } }
                    }
                    section {
                        h2 { "The times" }
                        @for sweep in &report.sweeps { (table(sweep, &report.strategies)) }
                    }
                }
            }
        }
    };
    Ok(page.into_string())
}

/// Keeps each size on one line with its unit.
fn unbroken(text: &str) -> String {
    let join = |text: String, unit| text.replace(&format!(" {unit}"), &format!("\u{a0}{unit}"));
    ["KiB", "MiB", "GiB"].into_iter().fold(text.into(), join)
}

fn key(strategy: Strategy) -> Markup {
    let RGBColor(red, green, blue) = plot::colour(strategy);
    html! { span { i style=(format!("background: rgb({red} {green} {blue})")) {} (strategy.label()) } }
}

fn card(sweep: &Sweep, strategies: &[Strategy]) -> Result<Markup> {
    let plot = (!sweep.sizes.is_empty()).then(|| plot::svg(sweep, strategies)).transpose()?;
    let workload = sweep.workload;
    Ok(html! {
        section id=(workload.name()) {
            h2 { (workload.title()) }
            p.timed { "Timed: " (workload.summary()) "." }
            @if let Some(plot) = plot {
                div role="img" aria-label="Speed against size. The times are in a table below." {
                    (PreEscaped(plot))
                }
                div.key { @for &strategy in strategies { (key(strategy)) } }
            }
            p.advice { (unbroken(&advice::text(sweep))) }
            @for left_out in &sweep.left_out {
                p.quiet { (size(left_out.bytes)) " is left out: " (left_out.reason) "." }
            }
        }
    })
}

fn table(sweep: &Sweep, strategies: &[Strategy]) -> Markup {
    html! {
        div.scroll { table {
            caption { (sweep.workload.title()) }
            tr { th { "size" } @for strategy in strategies { th { (strategy.label()) } } th { "samples" } }
            @for rows in &sweep.sizes {
                tr {
                    th { (size(rows.bytes)) }
                    @for row in &rows.rows {
                        td.winner[rows.is_a_winner(row.strategy)] {
                            (time(row.time.median)) " " small { (format!("±{:.0}%", row.time.percent())) }
                        }
                    }
                    td { (rows.samples) }
                }
            }
        } }
    }
}
