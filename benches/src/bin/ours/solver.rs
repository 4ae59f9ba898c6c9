//! An iteration of the example `cg`, on the Matrix Market file that `USM_MATRIX` names.

use std::error::Error;
use std::process::Command;

use usm_benches::sample::{Samples, collect};

/// A sample is a whole solution, as the example times it. The example checks its own residual.
pub(crate) fn iteration() -> Samples {
    let matrix = std::env::var_os("USM_MATRIX").ok_or("USM_MATRIX names no Matrix Market file")?;
    let example = std::env::current_exe()?.with_file_name("cg");
    collect(|| -> Result<f64, Box<dyn Error>> {
        let output = Command::new(&example).arg(&matrix).output()?;
        let text = String::from_utf8(output.stdout)?;
        let microseconds =
            text.split_once(" µs each").and_then(|(start, _)| start.rsplit(' ').next());
        Ok(microseconds.ok_or(String::from_utf8_lossy(&output.stderr))?.parse::<f64>()? / 1e6)
    })
}
