//! Finding NVRTC's library.

use std::ffi::{c_char, c_int, c_void};
use std::path::PathBuf;

use libloading::Library;

use crate::api::{load_from_toolkit, toolkit_paths};

pub(super) type Program = *mut c_void;
type Text = *const c_char;

/// The two functions that give one of a program's outputs: its size, and its bytes.
pub(super) type Output = (
    unsafe extern "C" fn(Program, *mut usize) -> u32,
    unsafe extern "C" fn(Program, *mut c_char) -> u32,
);

pub(super) struct Nvrtc {
    pub(super) version: [i32; 2],
    /// The compute capabilities that it compiles for.
    pub(super) architectures: Vec<i32>,
    pub(super) describe: unsafe extern "C" fn(u32) -> Text,
    pub(super) create:
        unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> u32,
    pub(super) compile: unsafe extern "C" fn(Program, c_int, *const Text) -> u32,
    pub(super) destroy: unsafe extern "C" fn(*mut Program) -> u32,
    pub(super) log: Output,
    pub(super) cubin: Output,
    pub(super) ptx: Output,
}

/// What each major version's library may be called, newest first.
fn names(newest: i32) -> Vec<PathBuf> {
    let file = |major| match (cfg!(windows), major) {
        (false, 11) => "libnvrtc.so.11.2".into(),
        (false, _) => format!("libnvrtc.so.{major}"),
        (true, _) => format!("nvrtc64_{major}{}_0.dll", if major == 11 { 2 } else { 0 }),
    };
    let unnumbered = (!cfg!(windows)).then(|| "libnvrtc.so".into());
    toolkit_paths((11..=newest).rev().map(file).chain(unnumbered))
}

impl Nvrtc {
    /// Those that are installed, from the major version `newest` down; or what is wrong with one.
    pub(super) fn installed(newest: i32) -> impl Iterator<Item = Result<Self, String>> {
        names(newest).into_iter().filter_map(|path| {
            let nvrtc = Self::of(load_from_toolkit(&path)?);
            // It opens this by name when it compiles, and Windows would not look beside it.
            if let (true, Ok(Self { version: [major, minor], .. })) = (cfg!(windows), &nvrtc) {
                load_from_toolkit(
                    &path.with_file_name(format!("nvrtc-builtins64_{major}{minor}.dll")),
                );
            }
            Some(nvrtc.map_err(|name| format!("NVRTC's library lacks {name}")))
        })
    }

    /// The error is the name of a function that is missing.
    fn of(library: &'static Library) -> Result<Self, &'static str> {
        type List = unsafe extern "C" fn(*mut c_int) -> u32;
        macro_rules! get {
            ($name:literal) => {
                *library.get($name.as_bytes()).map_err(|_| $name)?
            };
        }

        let (mut version, mut count) = ([0; 2], 0);
        // SAFETY: each function has the type that `nvrtc.h` gives it, and the results are valid to
        // write. A call that fails leaves zeros, which suit no GPU.
        unsafe {
            let get_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> u32 =
                get!("nvrtcVersion");
            let get_count: List = get!("nvrtcGetNumSupportedArchs");
            let get_architectures: List = get!("nvrtcGetSupportedArchs");
            let [major, minor] = &mut version;
            get_version(major, minor);
            get_count(&mut count);
            let mut architectures = vec![0; count as usize];
            if count > 0 {
                get_architectures(architectures.as_mut_ptr());
            }
            Ok(Self {
                version,
                architectures,
                describe: get!("nvrtcGetErrorString"),
                create: get!("nvrtcCreateProgram"),
                compile: get!("nvrtcCompileProgram"),
                destroy: get!("nvrtcDestroyProgram"),
                log: (get!("nvrtcGetProgramLogSize"), get!("nvrtcGetProgramLog")),
                cubin: (get!("nvrtcGetCUBINSize"), get!("nvrtcGetCUBIN")),
                ptx: (get!("nvrtcGetPTXSize"), get!("nvrtcGetPTX")),
            })
        }
    }
}
