//! How every program of a comparison times its work and reports it. Peers include this file.
//!
//! A program is given the names of measures. For each it prints a line: the name, and then the
//! seconds that one unit of the work took in each sample. A wrong result ends it with a failure.

use std::process::ExitCode;
use std::time::Instant;

/// The samples of one measure, or why there are none.
pub type Samples = Result<Vec<f64>, Box<dyn std::error::Error>>;

/// A measure's name, and what takes it.
pub type Measure = (&'static str, fn() -> Samples);

/// How many samples are kept. One more comes first, to warm up.
pub const SAMPLES: usize = 9;

/// How often [`sample`] and [`collect`] run the work.
pub const RUNS: usize = SAMPLES + 1;

/// The samples of work that times itself.
pub fn collect<E: Into<Box<dyn std::error::Error>>>(
    mut seconds: impl FnMut() -> Result<f64, E>,
) -> Samples {
    seconds().map_err(Into::into)?;
    (0..SAMPLES).map(|_| seconds().map_err(Into::into)).collect()
}

/// The seconds that some work takes.
pub fn time<E>(work: impl FnOnce() -> Result<(), E>) -> Result<f64, E> {
    let began = Instant::now();
    work().map(|()| began.elapsed().as_secs_f64())
}

/// The samples of work that has so many units.
pub fn sample<E: Into<Box<dyn std::error::Error>>>(
    units: usize,
    mut work: impl FnMut() -> Result<(), E>,
) -> Samples {
    collect(|| time(&mut work).map(|seconds| seconds / units as f64))
}

/// The samples, if the result of their work is right.
pub fn verified(samples: Vec<f64>, is_right: bool) -> Samples {
    if is_right { Ok(samples) } else { Err("the result is wrong".into()) }
}

/// Takes the measures that the arguments name.
pub fn serve(measures: &[Measure]) -> ExitCode {
    for wanted in std::env::args().skip(1) {
        let found = measures.iter().find(|(name, _)| *name == wanted);
        match found.map_or_else(|| Err("there is no such measure".into()), |(_, take)| take()) {
            Ok(samples) => {
                println!(
                    "{wanted}{}",
                    String::from_iter(samples.iter().map(|s| format!(" {s:e}")))
                );
            }
            Err(error) => {
                eprintln!("{wanted}: {error}");
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}
