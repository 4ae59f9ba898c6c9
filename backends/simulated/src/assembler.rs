//! Has NVIDIA's assembler check the PTX of each kernel, which needs no GPU. That PTX is not run.

use std::io::Write;
use std::process::{Command, Stdio};

use usm_emit::ptx::{self, Target};
use usm_runtime::{Because, ErrorKind, Result};

use crate::Builder;

/// The oldest card, and the newest that an assembler which knows that one does.
const CARDS: [usize; 2] = [60, 121];
const TOOLKIT: [usize; 2] = [12, 9];

fn assemble(kernel: &usm_ir::Kernel, target: Target) -> std::io::Result<Result<()>> {
    // Optimising takes most of its time, and is left to a real driver.
    let output = if cfg!(windows) { "NUL" } else { "/dev/null" };
    let mut ptxas = Command::new("ptxas");
    ptxas.args([
        "-O0",
        "--warning-as-error",
        &format!("-arch=sm_{}", target.capability),
        "-o",
        output,
        "-",
    ]);
    let mut child = ptxas.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child
        .stdin
        .take()
        .map(|mut input| input.write_all(ptx::module(kernel, target).as_bytes()))
        .transpose()?;
    let outcome = child.wait_with_output()?;
    let refusal = || {
        ErrorKind::Compile.because(format!("ptxas: {}", String::from_utf8_lossy(&outcome.stderr)))
    };
    Ok(outcome.status.success().then_some(()).ok_or_else(refusal))
}

/// Why no PTX can be assembled on this machine, if so.
pub fn lack_of_ptxas() -> Option<String> {
    let version =
        Command::new("ptxas").arg("--version").output().map(|own| own.stdout).unwrap_or_default();
    let [major, minor] = TOOLKIT;
    let is_there = String::from_utf8_lossy(&version).contains(&format!("release {major}.{minor}"));
    (!is_there).then(|| format!("no `ptxas` of CUDA {major}.{minor} is on the path"))
}

impl Builder {
    /// Gives it the features of an NVIDIA GPU. Unless there is a [`lack_of_ptxas`], it then refuses a kernel
    /// whose PTX does not assemble, for an old card or a new one.
    pub fn taking_ptx(self) -> Self {
        let targets = CARDS.into_iter().filter_map(|card| Target::new(card, TOOLKIT));
        let targets = if lack_of_ptxas().is_none() { targets.collect() } else { Vec::new() };
        self.info(|info| info.features = ptx::FEATURES).on_compile(move |_, kernel| {
            let cannot =
                |error| ErrorKind::Compile.because(format!("ptxas cannot be run: {error}"));
            targets.iter().try_for_each(|&target| assemble(kernel, target).map_err(cannot)?)
        })
    }
}
