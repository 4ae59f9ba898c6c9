//! Existing kernels. Each launch gives its kernel the arguments and the range that it was written for.

use usm::interop::{Kernel, Module, Source};
use usm::prelude::*;
use usm::{Result, raw};

use crate::{count_from, double, fails, on_each, skip, sources};

const LEN: usize = 2048;

fn build(q: &Queue, source: Source<'_>, options: &str) -> Result<Module> {
    // SAFETY: the only SPIR-V that reaches a driver is valid.
    unsafe { Module::build(q.device(), source, options) }
}

/// The module in the device's dialect of C, if it has one.
fn in_c(q: &Queue) -> Result<Option<Module>> {
    let source = match q.device().backend() {
        "cuda" => Source::CudaC(sources::CUDA_C),
        "opencl" => Source::OpenClC(sources::OPENCL_C),
        _ => return Ok(None),
    };
    build(q, source, "-DSCALE=100").map(Some)
}

/// `axpy`, from each language that the device takes.
fn every_axpy(q: &Queue) -> Result<Vec<Kernel>> {
    let other = match q.device().backend() {
        "cuda" => build(q, Source::Ptx(sources::PTX), ""),
        _ => build(q, Source::SpirV(&sources::spirv()), ""),
    };
    let other = match other {
        Err(error)
            if error.kind() == ErrorKind::Unsupported && q.device().backend() == "opencl" =>
        {
            skip(&error.to_string())?;
            None
        }
        other => Some(other?),
    };
    in_c(q)?.into_iter().chain(other).map(|module| module.kernel("axpy")).collect()
}

fn range(len: usize) -> NdRange {
    NdRange::new([len], [16])
}

#[test]
fn it_runs_between_rust_kernels_on_arrays_that_are_dropped_at_once() -> Result<()> {
    on_each(|q| {
        for axpy in every_axpy(q)? {
            let (mut x, gate) = (DeviceArray::zeroed(q, LEN)?, Gate::new());
            let mut y = SharedArray::from_slice(q, &[1; LEN])?;
            q.command().after(&gate.event()).launch(LEN, count_from(0, &mut x))?;
            // SAFETY: see the top of this file.
            let event =
                unsafe { axpy.call().value(3u32).reads(&x).writes(&mut y).launch(q, range(LEN)) }?;
            drop((x, axpy));
            q.launch(LEN, double(&mut y))?;
            gate.open();
            assert!(y.read()?.iter().copied().eq((0..LEN as u32).map(|i| 2 * (3 * i + 1))));
            assert_eq!(event.name(), "axpy");
        }
        Ok(())
    })
}

#[test]
fn it_takes_two_slices_of_one_array() -> Result<()> {
    on_each(|q| {
        for axpy in every_axpy(q)? {
            let mut both = DeviceArray::zeroed(q, LEN)?;
            q.launch(LEN, count_from(0, &mut both))?;
            let (x, mut y) = both.split_at_mut(LEN / 2);
            // SAFETY: see the top of this file.
            unsafe { axpy.call().value(1u32).reads(&x).writes(&mut y).launch(q, range(LEN / 2)) }?;
            let half = LEN as u32 / 2;
            assert_eq!(
                both.to_vec()?,
                Vec::from_iter((0..half).chain((0..half).map(|i| 2 * i + half)))
            );
        }
        Ok(())
    })
}

#[test]
fn it_has_local_memory_options_empty_arrays_and_the_last_dimension_first() -> Result<()> {
    on_each(|q| {
        let Some(module) = in_c(q)? else { return skip("this case is written in C") };
        let (mirror, empty) = (module.kernel("mirror")?, DeviceArray::<u32>::zeroed(q, 0)?);
        let mut out = HostArray::<u32>::zeroed(q, 8)?;
        // On CUDA, more than 48 KiB has to be asked for.
        for len in [4, q.device().local_memory().min(1 << 18) / 4] {
            q.fill(&mut out, 0)?;
            let call = mirror.call().reads(&empty).local::<u32>(len).writes(&mut out);
            // SAFETY: see the top of this file.
            unsafe { call.launch(q, NdRange::new([2, 4], [1, 4])) }?;
            assert_eq!(*out.read()?, [3, 2, 1, 0, 103, 102, 101, 100]);
        }
        Ok(())
    })
}

#[test]
fn it_follows_stored_pointers_and_takes_raw_ones() -> Result<()> {
    on_each(|q| {
        if !q.device().supports(Capability::Addresses) {
            return skip("plain buffers have no addresses");
        }
        let mut target = SharedArray::from_slice(q, &[7u32; 16])?;
        let data = raw::allocate::<u32>(q.device(), raw::Kind::Device, 16)?;
        // SAFETY: see the top of this file. The events order the uses of `data`.
        unsafe {
            let filled = raw::fill(q, data, 5, 16)?;
            let axpy = every_axpy(q)?.remove(0);
            let call = axpy.call().value(2u32).pointer(data).writes(&mut target);
            call.launch(q.command().after(&filled), range(16))?;
            raw::free(q, data)?;
        }
        assert_eq!(*target.read()?, [17; 16]);

        let Some(module) = in_c(q)? else { return Ok(()) };
        let address = DeviceArray::from_slice(q, &[target.ptr(q.device())?])?;
        let (follow, one) = (module.kernel("follow")?, NdRange::new([1], [1]));
        // SAFETY: see the top of this file.
        unsafe { follow.call().reads(&address).launch(q.command().writes(&mut target), one) }?;
        assert_eq!(target.read()?[..2], [18, 17]);
        Ok(())
    })
}

#[test]
fn a_launch_that_cannot_be_right_is_refused() -> Result<()> {
    on_each(|q| {
        let (axpy, host) = (every_axpy(q)?.remove(0), Queue::new(&Device::select("host")?)?);
        let (x, mut y) = (DeviceArray::<u32>::zeroed(q, 16)?, DeviceArray::<u32>::zeroed(q, 16)?);
        let (elsewhere, invalid) =
            (DeviceArray::<u32>::zeroed(&host, 16)?, ErrorKind::InvalidArgument);
        let start = || axpy.call().value(1u32);
        // SAFETY: none of these runs a work-item.
        unsafe {
            fails(start().reads(&x).launch(q, range(16)), invalid, "3 parameters, and was given 2");
            fails(start().reads(&x).writes(&mut y).launch(q, range(15)), invalid, "do not divide");
            fails(
                start().reads(&x).writes(&mut y).launch(&host, range(16)),
                invalid,
                "was built for",
            );
            fails(
                start().reads(&elsewhere).writes(&mut y).launch(q, range(16)),
                invalid,
                "belongs to",
            );
            fails(
                start().reads(&x).local::<u64>(usize::MAX).launch(q, range(16)),
                invalid,
                "local memory",
            );
            let huge = NdRange::new([1 << 20], [1 << 20]);
            fails(start().reads(&x).writes(&mut y).launch(q, huge), invalid, "too large");
            start().reads(&x).writes(&mut y).launch(q, range(0))?;
        }
        q.wait()
    })
}

#[test]
fn a_failed_build_says_why() -> Result<()> {
    on_each(|q| {
        let invalid = ErrorKind::InvalidArgument;
        fails(build(q, Source::SpirV(&[0; 24]), ""), invalid, "not a SPIR-V module");
        fails(build(q, Source::OpenClC(""), ""), invalid, "empty");
        let (broken, alien) = match q.device().backend() {
            "cuda" => {
                let ptx = sources::PTX.replace("ret;", "no_such_thing;");
                fails(build(q, Source::Ptx(&ptx), ""), ErrorKind::Compile, "no_such_thing");
                (
                    Source::CudaC("__device__ int f() { return no_such_thing; }"),
                    Source::OpenClC("x"),
                )
            }
            "opencl" => (Source::OpenClC("int f() { return no_such_thing; }"), Source::Ptx("x")),
            _ => {
                fails(
                    build(q, Source::SpirV(&sources::spirv()), "")?.kernel("x"),
                    invalid,
                    "no kernel `x`",
                );
                fails(build(q, Source::OpenClC("x"), ""), ErrorKind::Unsupported, "takes SPIR-V");
                return Ok(());
            }
        };
        fails(build(q, broken, ""), ErrorKind::Compile, "no_such_thing");
        fails(build(q, alien, ""), ErrorKind::Unsupported, "and not");
        fails(in_c(q)?.unwrap().kernel("x"), invalid, "no kernel `x`");
        Ok(())
    })
}
