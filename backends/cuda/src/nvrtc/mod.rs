//! NVRTC, which compiles CUDA C++ without a GPU.

mod library;

use std::ffi::{CStr, CString};
use std::ptr;

use library::{Nvrtc, Output, Program};
use usm_ir::Features;
use usm_runtime::{Because, ErrorKind, Result};

fn arithmetic(fast_math: bool) -> &'static str {
    if fast_math { "--use_fast_math" } else { "--fmad=false" }
}

/// NVRTC, set up for one kind of GPU.
pub struct Compiler {
    nvrtc: Nvrtc,
    architecture: i32,
    /// Whether NVRTC knows the GPU itself. If not, the driver finishes PTX for an older one.
    native: bool,
}

impl Compiler {
    /// What every supported GPU has.
    pub const FEATURES: Features = Features {
        f64: true,
        atomics64: true,
        fences: true,
        exact_f32: true,
        float_atomics: true,
        estimates: false,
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

    /// The newest compiler for GPUs of a compute capability, such as 90 for 9.0, under a driver of
    /// that version of CUDA.
    pub fn new(capability: i32, driver: [i32; 2]) -> Result<Self> {
        let mut problem = None;
        for nvrtc in Nvrtc::installed(driver[0]) {
            match nvrtc.and_then(|nvrtc| Self::of(nvrtc, capability, driver)) {
                Ok(compiler) => return Ok(compiler),
                Err(reason) => drop(problem.get_or_insert(reason)),
            }
        }
        // CUDA 13 compiles for no capability below 7.5, though its drivers still run those.
        let wanted = if capability < 75 { driver[0].min(12) } else { driver[0] };
        let problem = problem
            .unwrap_or_else(|| format!("no NVRTC of version {wanted} or earlier can be loaded"));
        let suffix = if wanted < 13 { format!("-cu{wanted}") } else { String::new() };
        Err(ErrorKind::Unsupported.because(format!(
            "{problem}; install the CUDA toolkit {wanted}, or put the libraries of the PyPI package \
             `nvidia-cuda-nvrtc{suffix}` on the library path"
        )))
    }

    /// The error says why this NVRTC will not do.
    fn of(nvrtc: Nvrtc, capability: i32, driver: [i32; 2]) -> Result<Self, String> {
        let [own, _] = nvrtc.version;
        if own > driver[0] {
            return Err(format!("NVRTC {own} is too new for a driver of CUDA {}", driver[0]));
        }
        let known = nvrtc.architectures.iter().filter(|known| (1..=capability).contains(known));
        let Some(&architecture) = known.max() else {
            let (major, minor) = (capability / 10, capability % 10);
            return Err(format!("NVRTC {own} is too new for compute capability {major}.{minor}"));
        };
        let native = architecture == capability;
        if !native && nvrtc.version > driver {
            return Err(format!("the driver is too old for the PTX of NVRTC {own}"));
        }
        Ok(Self { nvrtc, architecture, native })
    }

    pub(crate) fn version(&self) -> String {
        format!("NVRTC {}.{}", self.nvrtc.version[0], self.nvrtc.version[1])
    }

    fn target(&self) -> String {
        let kind = if self.native { "sm" } else { "compute" };
        format!("--gpu-architecture={kind}_{}", self.architecture)
    }

    /// All that decides what [`compile`](Self::compile) makes of some source.
    pub(crate) fn toolchain(&self, fast_math: bool) -> String {
        format!("{}, {} {}", self.version(), self.target(), arithmetic(fast_math))
    }

    /// An image that the driver can load.
    pub fn compile(&self, source: &str, fast_math: bool) -> Result<Vec<u8>> {
        self.compile_with(source, [arithmetic(fast_math)])
    }

    pub(crate) fn compile_with<'a>(
        &self,
        source: &str,
        options: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<u8>> {
        let text = |text: &str| CString::new(text).unwrap_or_default();
        let mut options = Vec::from_iter(options.into_iter().map(text));
        let is_target = |option: &CString| {
            [&b"-arch"[..], b"--gpu-architecture"]
                .iter()
                .any(|name| option.as_bytes().starts_with(name))
        };
        if !options.iter().any(is_target) {
            options.push(text(&self.target()));
        }
        let options = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        let (source, mut program, none) = (text(source), ptr::null_mut(), ptr::null());
        let Nvrtc { create, compile, destroy, log, .. } = self.nvrtc;
        // SAFETY: the strings outlive the calls, and the program is used only between its creation
        // and its destruction.
        unsafe {
            self.check(create(
                &mut program,
                source.as_ptr(),
                c"kernel.cu".as_ptr(),
                0,
                none,
                none,
            ))?;
            let image = match self.check(compile(program, options.len() as i32, options.as_ptr())) {
                Ok(()) => self.image(program),
                Err(error) => {
                    let log = self.output(program, log).unwrap_or_default();
                    let log = String::from_utf8_lossy(&log);
                    Err(ErrorKind::Compile
                        .because(format!("{error}:\n{}", log.trim_end_matches('\0'))))
                }
            };
            destroy(&mut program);
            image
        }
    }

    /// Machine code if there is any, and otherwise PTX.
    ///
    /// # Safety
    ///
    /// The program is alive.
    unsafe fn image(&self, program: Program) -> Result<Vec<u8>> {
        for form in [self.nvrtc.cubin, self.nvrtc.ptx] {
            // SAFETY: the caller's promise.
            let image = unsafe { self.output(program, form) }?;
            // The driver takes no length, so it would read on beyond an empty image.
            if image.len() > 1 {
                return Ok(image);
            }
        }
        Err(ErrorKind::Compile
            .because("with these options NVRTC makes nothing that a driver can load"))
    }

    /// # Safety
    ///
    /// The program is alive.
    unsafe fn output(&self, program: Program, (size, read): Output) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the caller's promise, and `size` gives the number of bytes that `read` writes.
        unsafe {
            self.check(size(program, &mut len))?;
            let mut bytes = vec![0u8; len];
            if len > 0 {
                self.check(read(program, bytes.as_mut_ptr().cast()))?;
            }
            Ok(bytes)
        }
    }

    fn check(&self, status: u32) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it gives a static string for any number.
        let name = unsafe { CStr::from_ptr((self.nvrtc.describe)(status)) }.to_string_lossy();
        Err(ErrorKind::Driver.because(format!("NVRTC returned {name}")))
    }
}
