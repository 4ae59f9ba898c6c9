//! The kernels that were built: the quick set, unless `USM_FUZZ_SEEDS` says otherwise.

use std::io::Write;
use std::process::Command;

use usm_fuzz::{Agreement, CASES, devices, hide_faults};
use usm_simulated::{Mode, Simulated, lack_of_ptxas};

#[test]
fn every_device_agrees_with_plain_rust() {
    let devices = devices();
    if !devices.iter().any(|device| device.backend() == "opencl") {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs an OpenCL device");
        // `eprintln!` would be captured, and so never seen.
        let _ =
            writeln!(std::io::stderr(), "skipped: random kernels on OpenCL, which has no device");
    }
    hide_faults();
    for device in &devices {
        let fitting = CASES.iter().filter(|case| case.fits(device));
        let results: Vec<_> = fitting.map(|case| case.compare(device)).collect();
        if let left @ 1.. = CASES.len() - results.len() {
            let name = device.name();
            let _ = writeln!(
                std::io::stderr(),
                "skipped: {left} kernels that need more than {name} has"
            );
        }
        let reports: Vec<_> = results.iter().filter_map(|result| result.clone().err()).collect();
        assert!(reports.is_empty(), "{} failed:\n{}", reports.len(), reports.join("\n"));

        let count = |kind| results.iter().filter(|result| **result == Ok(kind)).count();
        let (faults, absences) = (count(Agreement::Fault), count(Agreement::Absence));
        assert!(absences > 0, "no kernel misses a barrier, so no vote was compared");
        assert!(faults > 0, "no kernel faults, so no check was compared");
        let faults = faults + absences;
        assert!(faults * 5 < results.len(), "{faults} kernels fault, and so compare no values");
    }
}

#[test]
fn the_ptx_of_every_kernel_assembles() {
    if let Some(reason) = lack_of_ptxas() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{reason}");
        let _ = writeln!(std::io::stderr(), "skipped: assembling random kernels, since {reason}");
        return;
    }
    hide_faults();
    let device = usm::__private::device_on(Simulated::builder(Mode::Discrete).taking_ptx().build());
    let reports = Vec::from_iter(CASES.iter().filter_map(|case| case.compare(&device).err()));
    assert!(reports.is_empty(), "{} failed:\n{}", reports.len(), reports.join("\n"));
}

/// A process reads its settings once. Both families run in each.
#[test]
fn the_host_agrees_by_each_strategy_and_finds_no_race() {
    let strategies = ["direct", "loops", "lockstep"].map(|name| ("USM_HOST_STRATEGY", name));
    for setting in strategies.into_iter().chain([("USM_CHECK_RACES", "1")]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_usm-fuzz"));
        let output = command.envs([("USM_DEVICE", "host"), setting]).output().expect("it runs");
        let [text, errors] =
            [&output.stdout, &output.stderr].map(|own| String::from_utf8_lossy(own));
        assert!(output.status.success(), "with {setting:?}, {}:\n{text}{errors}", output.status);
    }
}

/// Each family of constructs, with pieces of source that show it, separated by commas.
const FAMILIES: &[(&str, &str)] = &[
    ("integers", ".i8[,.i16[,.i32[,.i64[,.isize[,.u8[,.u16[,.u32[,.u64[,.usize["),
    ("floats", "note_f16(,note_f32(,note_f64("),
    ("aggregates", ": bool,: [,: [[,: (,: Option<,Record {,Fixed(,Vec2,Vec3,Vec4"),
    ("constants", "const CONSTANT_,const TABLE_,const CASE_"),
    ("casts", " as i, as u, as f,::cast(,::from("),
    ("operators", " + , - , * , / , % , & , | , ^ , << , >> ,(!,(-(, && , || "),
    ("comparisons", " == , != , < , <= , > , >= "),
    ("assignments", " += , -= , *= , /= , %= , &= , |= , ^= , <<= , >>= "),
    ("integer methods", ".wrapping_,.saturating_,.checked_,.overflowing_,.rotate_,_zeros(,pow("),
    ("float methods", ".sqrt(,.mul_add(,.round,.floor(,.is_,.to_bits(,_euclid("),
    ("functions", "#[function],lent: &mut ,horner(,either"),
    ("patterns", "let (,let [,let Record {,match ,..=, @ ,) | (,) if "),
    ("options", "if let Some(,&& let ,let Some(mut ,while let ,.unwrap_or(,?"),
    ("jumps", "break ',continue ',continue;,return;,return ,: {"),
    ("loops", ": loop {,: while ,: for ,.rev(),.step_by(,.take("),
    ("slices", ".iter(),.iter_mut(),.enumerate(),.zip(,..]"),
    ("assertions", "assert!(,assert_ne!("),
    ("traits", "trait Marked,impl Owner,impl Marked,impl Rival, as Marked"),
    ("types from context", "const { !0,const { 1.0,!0 >> 1;,} as u64"),
    ("closures", "twice(,later(,move ||,<X>(keep, as fn("),
    ("kernel types", "Choice::of(,Choice::One(,Grade::from(,Padded {,Ring(,Bits(,.salted("),
    ("iterators", ".map(,.filter(,.flat_map(,.chain(,.fold(,.sum::<,.windows(,.chunks(,.for_each("),
    (
        "core",
        ".map_or(,std::mem::,std::cmp::,std::array::,std::cell::,try_from(,SQUARES[,b\"random",
    ),
    ("conversions", "bf16::,usm::convert::,.zyx()"),
    ("local memory", "passed(,Cell::view,.strided("),
    ("macros", "macro_rules!"),
    ("order", "_which[{,_tries += 1"),
    ("work-groups", "async fn,tile[,.barrier(),.reduce(,_scan(,.broadcast(,.sub_group(),.shuffle"),
    ("votes", ".ballot(,.match_any(,Combine::Xor,/ GROUP,/ 32"),
    ("atomics", ".fetch_add(,.fetch_min(,.fetch_max(,.fetch_xor("),
];

#[test]
fn the_kernels_have_every_family_of_constructs() {
    let pieces = FAMILIES.iter().flat_map(|(name, list)| list.split(',').map(move |p| (name, p)));
    let missing: Vec<_> =
        pieces.filter(|(_, piece)| !CASES.iter().any(|case| case.source.contains(piece))).collect();
    assert!(missing.is_empty(), "no kernel has {missing:?}");
}

#[test]
fn some_kernel_shadows_a_variable() {
    let shadows = |source: &str| {
        let declared = source.lines().filter_map(|line| line.trim().strip_prefix("let "));
        let names: Vec<_> =
            declared.filter_map(|rest| rest.trim_start_matches("mut ").split_once(": ")).collect();
        let repeats = |index: usize| names[..index].iter().any(|old| old.0 == names[index].0);
        (0..names.len()).any(|index| names[index].0.starts_with('v') && repeats(index))
    };
    assert!(CASES.iter().any(|case| shadows(case.source)));
}
