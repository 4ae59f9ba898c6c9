//! The caller's own contexts and allocations.

use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::mpsc::{self, TryRecvError};
use std::time::Duration;

use cudarc::driver::sys as cuda;
use usm::Result;
use usm::interop::{self, Handles, OpenClMemory};
use usm::prelude::*;

use crate::{count_from, double, driver, fails, on_each, skip};

const LEN: usize = 1000;
const PATIENCE: Duration = Duration::from_secs(60);

/// Adopts an allocation of the driver's, copies and computes with it, and sees it released.
fn use_an_allocation(q: &Queue) -> Result<()> {
    let (handles, (released, watch)) = (interop::handles(q.device())?, mpsc::channel());
    let address = driver::allocate(handles, 4 * LEN);
    // SAFETY: the allocation is new, has that length, and is freed only on release.
    let mut lent = unsafe {
        interop::adopt_pointer::<u32>(q, with_exposed_provenance_mut(address), LEN, move || {
            driver::free(handles, address);
            released.send(()).unwrap();
        })
    }?;

    let (host, numbers) = (Queue::new(&Device::select("host")?)?, Vec::from_iter(0..LEN as u32));
    let doubled = |times: u32| Vec::from_iter(numbers.iter().map(|n| n << times));
    let (mut elsewhere, mut vector) =
        (DeviceArray::zeroed(&host, LEN)?, SharedArray::from_vec(q, vec![0; LEN]));
    q.upload(&numbers, &mut lent)?;
    q.copy(&lent, &mut elsewhere)?;
    host.launch(LEN, double(&mut elsewhere))?;
    q.copy(&elsewhere, &mut lent)?;
    q.copy(&lent, &mut vector)?;
    host.launch(LEN, double(&mut vector))?;
    q.copy(&vector, &mut lent)?;
    assert_eq!(lent.to_vec()?, doubled(2));

    let gate = Gate::new();
    q.command().after(&gate.event()).launch(LEN, double(&mut lent))?;
    q.copy(&lent, &mut vector)?;
    drop(lent);
    assert_eq!(watch.try_recv(), Err(TryRecvError::Empty));
    gate.open();
    watch.recv_timeout(PATIENCE).unwrap();
    assert_eq!(*vector.read()?, doubled(3));
    Ok(())
}

/// A context that the crate `ocl` makes for the same OpenCL device.
fn ocl_context(device: &Device) -> Option<ocl::Context> {
    let Ok(Handles::OpenCl { device, .. }) = interop::handles(device) else { return None };
    ocl::Platform::list().into_iter().find_map(|platform| {
        let own =
            ocl::Device::list_all(platform).ok()?.into_iter().find(|d| d.as_raw() == device)?;
        Some(ocl::Context::builder().platform(platform).devices(own).build().unwrap())
    })
}

fn adopt(context: &ocl::Context, memory: OpenClMemory) -> Result<Queue> {
    // SAFETY: both handles are alive.
    Queue::new(&unsafe {
        interop::opencl_device(context.as_ptr(), context.devices()[0].as_raw(), memory)
    }?)
}

#[test]
fn an_allocation_is_released_when_its_last_use_retires() -> Result<()> {
    on_each(|q| {
        let Some(context) = ocl_context(q.device()) else { return use_an_allocation(q) };
        for memory in [OpenClMemory::System, OpenClMemory::Fine, OpenClMemory::Coarse] {
            match adopt(&context, memory) {
                Err(error) if error.kind() == ErrorKind::Unsupported => skip(&error.to_string())?,
                q => use_an_allocation(&q?)?,
            }
        }
        Ok(())
    })
}

/// On Level Zero such a kernel counts as using every allocation, and the test driver objects to a free.
#[test]
fn no_allocation_is_released_beside_a_kernel_that_follows_pointers() -> Result<()> {
    #[kernel]
    fn follow(from: Ptr<u32>, sum: &mut u32) {
        // SAFETY: the command declares the array, which has an element.
        *sum += unsafe { from.read() };
    }

    on_each(|q| {
        if q.device().backend() != "level-zero" {
            return skip("this case is for Level Zero");
        }
        let (handles, (released, watch)) = (interop::handles(q.device())?, mpsc::channel());
        let (one, mut sums) = (DeviceArray::from_slice(q, &[1])?, DeviceArray::zeroed(q, LEN)?);
        for _ in 0..50 {
            let (address, released) = (driver::allocate(handles, 4), released.clone());
            // SAFETY: the allocation is new, has that length, and is freed only on release.
            let lent = unsafe {
                interop::adopt_pointer::<u32>(
                    q,
                    with_exposed_provenance_mut(address),
                    1,
                    move || {
                        driver::free(handles, address);
                        released.send(()).unwrap();
                    },
                )
            }?;
            q.command().reads(&one).launch(LEN, follow(one.ptr(q.device())?, &mut sums))?;
            drop(lent);
            watch.recv_timeout(PATIENCE).unwrap();
        }
        assert_eq!(sums.to_vec()?, [50; LEN]);
        Ok(())
    })
}

#[test]
fn a_context_and_a_buffer_of_the_crate_ocl_come_in() -> Result<()> {
    on_each(|q| {
        let Some(context) = ocl_context(q.device()) else { return skip("`ocl` is for OpenCL") };
        let q = &adopt(&context, OpenClMemory::Buffers)?;
        assert_eq!(q.device().selector(), "opencl:adopted");
        assert!(!Device::all().contains(q.device()));

        let theirs = ocl::Queue::new(&context, context.devices()[0], None).unwrap();
        let numbers = Vec::from_iter(0..LEN as u32);
        let buffer = ocl::Buffer::builder().queue(theirs).len(LEN).copy_host_slice(&numbers);
        let (buffer, (released, watch)) = (buffer.build().unwrap(), mpsc::channel());
        let (handle, invalid) = (buffer.as_ptr(), ErrorKind::InvalidArgument);
        let other = &adopt(&ocl_context(q.device()).unwrap(), OpenClMemory::Buffers)?;
        drop(context);
        // SAFETY: the buffer is idle, and the callback owns it.
        let mut lent = unsafe {
            fails(
                interop::adopt_buffer::<u32>(q, handle, LEN + 1, || ()),
                invalid,
                "has 4000 bytes",
            );
            fails(
                interop::adopt_buffer::<u32>(other, handle, LEN, || ()),
                invalid,
                "another context",
            );
            fails(
                interop::adopt_pointer::<u8>(q, handle, 1, || ()),
                ErrorKind::Unsupported,
                "uses buffers",
            );
            interop::adopt_buffer::<u32>(q, handle, LEN, move || released.send(buffer).unwrap())
        }?;
        q.launch(LEN, double(&mut lent))?;
        q.fill(&mut lent.slice_mut(..1), 9)?;
        drop(lent);

        let mut seen = vec![0; LEN];
        watch.recv_timeout(PATIENCE).unwrap().read(&mut seen).enq().unwrap();
        assert!(seen.into_iter().eq([9].into_iter().chain((1..LEN as u32).map(|n| 2 * n))));
        Ok(())
    })
}

#[test]
fn a_cuda_context_is_released_once_nothing_is_left_in_it() -> Result<()> {
    on_each(|q| {
        if q.device().backend() != "cuda" {
            return skip("this case is for CUDA");
        }
        let (mut context, (released, watch)) = (null_mut(), mpsc::channel());
        // SAFETY: the driver is initialised, and the context is destroyed only after its release.
        let device = unsafe {
            cuda::cuCtxCreate_v4(&mut context, null_mut(), 0, 0).result().unwrap();
            cuda::cuCtxPopCurrent_v2(&mut null_mut()).result().unwrap();
            interop::cuda_device(context.cast(), move || released.send(()).unwrap())
        }?;
        assert_eq!(interop::handles(&device)?, Handles::Cuda { context: context.cast() });
        let q = Queue::new(&device)?;
        use_an_allocation(&q)?;
        let mut numbers = DeviceArray::zeroed(&q, 3)?;
        q.launch(3, count_from(4, &mut numbers))?;
        drop((q, device));
        assert_eq!(numbers.to_vec()?, [4, 5, 6]);
        assert_eq!(watch.try_recv(), Err(TryRecvError::Empty));
        drop(numbers);
        watch.recv_timeout(PATIENCE).unwrap();
        // SAFETY: as above.
        unsafe { cuda::cuCtxDestroy_v2(context) }.result().unwrap();
        Ok(())
    })
}

#[test]
fn what_cannot_be_memory_or_a_context_is_refused() -> Result<()> {
    on_each(|q| {
        let (invalid, odd) = (ErrorKind::InvalidArgument, with_exposed_provenance_mut(2));
        let never = || panic!("a refusal releases nothing");
        // SAFETY: each is refused before a driver sees it.
        unsafe {
            fails(interop::adopt_pointer::<u32>(q, null_mut(), 1, never), invalid, "null");
            fails(interop::adopt_buffer::<u32>(q, null_mut(), 1, never), invalid, "null");
            fails(interop::adopt_pointer::<u32>(q, odd, 1, never), invalid, "not aligned to 4");
            fails(interop::adopt_pointer::<u8>(q, odd, 0, never), invalid, "empty");
            fails(interop::cuda_device(null_mut(), never), invalid, "null");
            fails(
                interop::opencl_device(null_mut(), null_mut(), OpenClMemory::Best),
                invalid,
                "null",
            );
        }
        Ok(())
    })
}
