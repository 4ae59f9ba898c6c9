//! Discovery, on stand-ins for NVIDIA's libraries that only answer questions. They are no hardware.

#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use usm_runtime::interop::Source;

const TEST: &str = "the_drivers_own_library_and_the_newest_fitting_nvrtc_and_cublas_are_chosen";
/// Set in a child, which only prints what it finds, to its card's compute capability.
const CHILD: &str = "USM_STAND_IN_CAPABILITY";

/// Builds a library of `functions`, each a name and the rest of its definition. The names in
/// `others` that those lack become functions that only succeed.
fn build(file: &Path, functions: &[(&str, &str)], others: &[&str]) {
    let others = others.iter().filter(|name| functions.iter().all(|(own, _)| own != *name));
    let all = functions.iter().copied().chain(others.map(|&name| (name, "() -> u32 { 0 }")));
    let define = |(name, rest)| format!("#[no_mangle] pub extern \"C\" fn {name}{rest}\n");
    let source = file.with_file_name("stand_in.rs");
    fs::write(&source, String::from_iter(all.map(define))).unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let status =
        rustc.args(["--crate-type=cdylib", "-Awarnings", "-o"]).args([file, &source]).status();
    assert!(status.unwrap().success());
}

fn driver(file: &Path, status: u32) {
    let declarations = include_str!("../src/sys.rs").lines();
    let names = declarations.filter_map(|line| line.trim().strip_prefix("fn ")?.split('(').next());
    let attribute = format!(
        "(value: &mut i32, which: u32) -> u32 {{
            let capability: i32 = std::env::var({CHILD:?}).unwrap().parse().unwrap();
            *value = match which {{ 8 => 48 << 10, 97 => 96 << 10, 75 => capability / 10, 76 => capability % 10, _ => 1 }};
            0
        }}"
    );
    let functions = [
        ("cuInit", &*format!("() -> u32 {{ {status} }}")),
        ("cuDriverGetVersion", "(version: &mut i32) -> u32 { *version = 13000; 0 }"),
        ("cuDeviceGetCount", "(count: &mut i32) -> u32 { *count = 1; 0 }"),
        ("cuDeviceGetAttribute", &attribute),
    ];
    build(file, &functions, &Vec::from_iter(names));
}

fn nvrtc(folder: &Path, major: u32, oldest: u32) {
    let functions = [
        ("nvrtcVersion", &*format!("(major: &mut i32) {{ *major = {major} }}")),
        ("nvrtcCreateProgram", "() -> u32 { 1 }"),
        (
            "nvrtcGetErrorString",
            &format!("() -> *const u8 {{ b\"the refusal of {major}\\0\".as_ptr() }}"),
        ),
        ("nvrtcGetNumSupportedArchs", "(count: &mut i32) { *count = 2 }"),
        ("nvrtcGetSupportedArchs", &format!("(all: &mut [i32; 2]) {{ *all = [{oldest}, 90] }}")),
    ];
    let words = include_str!("../src/nvrtc/library.rs").split('"');
    let names = words.filter(|word| word.starts_with("nvrtc") && !word.contains('_'));
    build(&folder.join(format!("libnvrtc.so.{major}")), &functions, &Vec::from_iter(names));
}

/// One whose handles are made with that status, and that refuses every math mode but the strict one.
fn cublas(folder: &Path, major: u32, status: u32) {
    let functions = [
        ("cublasCreate_v2", &*format!("() -> u32 {{ {status} }}")),
        ("cublasSetMathMode", "(_: usize, mode: u32) -> u32 { if mode == 16 { 0 } else { 7 } }"),
    ];
    let others = ["cublasDestroy_v2", "cublasSetStream_v2", "cublasGemmStridedBatchedEx"];
    build(&folder.join(format!("libcublas.so.{major}")), &functions, &others);
}

#[track_caller]
fn expect(folder: &Path, capability: &str, words: &[&str]) {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([TEST, "--nocapture"]).env(CHILD, capability).env("LD_LIBRARY_PATH", folder);
    let output = child.output().unwrap();
    let found = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && words.iter().all(|word| found.contains(word)), "{output:?}");
}

#[test]
fn the_drivers_own_library_and_the_newest_fitting_nvrtc_and_cublas_are_chosen() {
    if env::var_os(CHILD).is_some() {
        let found = usm_cuda::discover();
        for info in found.drivers.iter().map(|driver| driver.info()) {
            println!(
                "{}; local {}; integrated {}",
                info.driver, info.local_memory, info.is_integrated
            );
        }
        for interop in found.drivers.iter().filter_map(|driver| driver.interop()) {
            // SAFETY: the stand-in compiles nothing.
            let built = unsafe { interop.build(Source::CudaC(""), "") };
            println!("CUDA C: {}", built.err().map(|error| error.to_string()).unwrap_or_default());
        }
        for library in found.drivers.iter().filter_map(|driver| driver.library()) {
            println!(
                "cuBLAS: {}",
                library.open().map_or_else(|error| error.to_string(), |_| "open".into())
            );
        }
        return println!("{:?}", found.absences);
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let (for_linking, own) = (folder.join("libcuda.so"), folder.join("libcuda.so.1"));
    driver(&own, 34);
    expect(folder, "90", &["stub", "error 34"]);

    fs::rename(&own, for_linking).unwrap();
    driver(&own, 0);
    // This hides any that the machine has.
    ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"]
        .iter()
        .for_each(|name| fs::write(folder.join(name), "").unwrap());
    expect(folder, "61", &["CUDA 13.0; local 98304; integrated true", "CUDA C: no NVRTC"]);
    expect(folder, "52", &["it needs compute capability 6.0"]);

    nvrtc(folder, 13, 75);
    expect(folder, "70", &["too new for compute capability 7.0", "`nvidia-cuda-nvrtc-cu12`"]);

    nvrtc(folder, 12, 50);
    expect(folder, "70", &["NVRTC returned the refusal of 12"]);
    (11..=13)
        .for_each(|major| fs::write(folder.join(format!("libcublas.so.{major}")), "").unwrap());
    expect(
        folder,
        "90",
        &["NVRTC returned the refusal of 13", "no cuBLAS of version 13 or earlier"],
    );

    cublas(folder, 13, 3);
    expect(folder, "90", &["cuBLAS: cublasCreate returned CUBLAS_STATUS_ALLOC_FAILED"]);
    expect(folder, "70", &["no cuBLAS of version 12 or earlier"]);
    cublas(folder, 12, 0);
    expect(folder, "90", &["cuBLAS: open"]);
}
