//! NVRTC, which compiles CUDA C++ without a GPU.

use std::ffi::{CString, c_char};
use std::ptr;

use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};
use usm_kernel::ir::Features;
use usm_runtime::{Because, ErrorKind, Result};

/// Every function of NVRTC that this module calls.
const FUNCTIONS: &str = "nvrtcVersion nvrtcGetNumSupportedArchs nvrtcGetSupportedArchs \
    nvrtcCreateProgram nvrtcDestroyProgram nvrtcCompileProgram nvrtcGetProgramLogSize \
    nvrtcGetProgramLog nvrtcGetCUBINSize nvrtcGetCUBIN nvrtcGetPTXSize nvrtcGetPTX";

fn check(status: nvrtcResult) -> Result<()> {
    match status {
        nvrtcResult::NVRTC_SUCCESS => Ok(()),
        _ => Err(ErrorKind::Driver.because(format!("NVRTC returned {status:?}"))),
    }
}

fn arithmetic(fast_math: bool) -> &'static str {
    if fast_math { "--use_fast_math" } else { "--fmad=false" }
}

/// NVRTC, set up for one kind of GPU.
pub struct Compiler {
    version: [i32; 2],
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
        lanes: 32,
        sub_group_sizes: 0,
    };

    /// The compiler for GPUs of a compute capability, such as 90 for 9.0.
    pub fn new(capability: i32) -> Result<Self> {
        let absent = |reason: String| {
            let remedy = "install the CUDA toolkit, or put the libraries of the PyPI package `nvidia-cuda-nvrtc` on the library path";
            Err(ErrorKind::Unsupported.because(format!("{reason}; {remedy}")))
        };
        let (mut version, mut count) = ([0; 2], 0);
        // SAFETY: NVIDIA's library is safe to load. Each function is called only once it is known
        // to exist, with results that are valid to write.
        let known = unsafe {
            if !sys::is_culib_present() {
                return absent("NVRTC's library cannot be loaded".into());
            }
            if let Some(name) = FUNCTIONS
                .split_whitespace()
                .find(|name| sys::culib().get::<*const ()>(name.as_bytes()).is_err())
            {
                return absent(format!("NVRTC's library lacks {name}"));
            }
            let [major, minor] = &mut version;
            check(sys::nvrtcVersion(major, minor))?;
            check(sys::nvrtcGetNumSupportedArchs(&mut count))?;
            let mut known = vec![0; count as usize];
            check(sys::nvrtcGetSupportedArchs(known.as_mut_ptr())).map(|()| known)?
        };
        match known.into_iter().filter(|&architecture| architecture <= capability).max() {
            Some(architecture) => {
                Ok(Self { version, architecture, native: architecture == capability })
            }
            None => absent(format!(
                "this NVRTC is too new for compute capability {}.{}",
                capability / 10,
                capability % 10
            )),
        }
    }

    pub(crate) fn version(&self) -> String {
        format!("NVRTC {}.{}", self.version[0], self.version[1])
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
        let options = Vec::from_iter(options.into_iter().map(text).chain([text(&self.target())]));
        let options = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        let (source, mut program) = (text(source), ptr::null_mut());
        // SAFETY: `new` found the functions. The strings outlive the calls, and the program is used
        // only between its creation and its destruction.
        unsafe {
            check(sys::nvrtcCreateProgram(
                &mut program,
                source.as_ptr(),
                c"kernel.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            ))?;
            let image = match check(sys::nvrtcCompileProgram(
                program,
                options.len() as i32,
                options.as_ptr(),
            )) {
                Ok(()) if self.native => {
                    output(program, sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)
                }
                Ok(()) => output(program, sys::nvrtcGetPTXSize, sys::nvrtcGetPTX),
                Err(error) => {
                    let log = output(program, sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)
                        .unwrap_or_default();
                    Err(ErrorKind::Compile.because(format!(
                        "{error}:\n{}",
                        String::from_utf8_lossy(&log).trim_end_matches('\0')
                    )))
                }
            };
            sys::nvrtcDestroyProgram(&mut program);
            image
        }
    }
}

/// # Safety
///
/// The program is alive, and `size` gives the number of bytes that `read` writes.
unsafe fn output(
    program: nvrtcProgram,
    size: unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult,
    read: unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
) -> Result<Vec<u8>> {
    let mut len = 0;
    // SAFETY: the caller's promise.
    unsafe {
        check(size(program, &mut len))?;
        let mut bytes = vec![0; len];
        check(read(program, bytes.as_mut_ptr().cast())).map(|()| bytes)
    }
}
