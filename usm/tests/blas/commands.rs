//! The functions as commands: in groups and recordings, on each kind of array, and after a fault.

use usm::blas::{Csr, Element, ProductIn, axpy, gemm, gemv, nrm2, scal, spmv};
use usm::prelude::*;

use crate::support::{array, assert_fails, assert_holds, best, host, simulated, whole_numbers};

#[test]
fn every_function_can_be_recorded() -> usm::Result<()> {
    for q in [best(false), best(true), host()] {
        let turn = array::<f32>(&q, &[0.0, 1.0, -1.0, 0.0]);
        let [mut m, mut next] = [(); 2].map(|()| array::<f32>(&q, &[1.0, 0.0, 0.0, 1.0]));
        let [x, mut y, mut z] = [[3.0, 4.0], [0.0; 2], [0.0; 2]].map(|own| array::<f32>(&q, &own));
        let starts = DeviceArray::from_slice(&q, &[0, 1, 2])?;
        let swap = Csr {
            shape: [2, 2],
            starts: &starts,
            columns: &DeviceArray::from_slice(&q, &[1, 0])?,
            values: &array(&q, &[1.0; 2]),
        };
        let mut length = None;
        let step = q.record(|g| {
            gemm(g, 1.0, &m.grid([2, 2]), &turn.grid([2, 2]), 0.0, &mut next.grid_mut([2, 2]))?;
            scal(g, 2.0, &mut next)?;
            g.copy(&next, &mut m)?;
            gemv(g, 1.0, &m.grid([2, 2]), &x, 0.0, &mut y)?;
            length = Some(nrm2(g, &y)?);
            spmv(g, 1.0, &swap, &y, 1.0, &mut z)?;
            axpy(g, 1.0, &x, &mut z)
        })?;
        drop(turn);
        for (norm, sum) in [(10.0, [-3.0, 12.0]), (20.0, [-16.0, 4.0]), (40.0, [11.0, -24.0])] {
            step.replay()?;
            assert_eq!(length.as_ref().unwrap().get()?, norm);
            assert_holds(&z, &sum, "a replay");
        }
    }
    Ok(())
}

/// A library splits so long a sum, in memory of its own.
#[test]
fn a_deep_product_is_right_on_several_queues_and_in_replays() -> usm::Result<()> {
    const DEPTH: usize = 50_000;
    let values = whole_numbers(1, 8 * DEPTH);
    let row = |nth: usize| &values[nth * DEPTH..][..DEPTH];
    let dot = |i: usize| row(i / 8).iter().zip(row(i % 8)).map(|(a, b)| a * b).sum::<f32>();
    let expected = Vec::from_iter((0..64).map(|i| 3.0 * dot(i)));
    let run = || {
        let (q, other) = (best(true), best(true));
        let (a, mut c) = (SharedArray::from_slice(&q, &values)?, HostArray::<f32>::zeroed(&q, 64)?);
        let a = a.grid([8, DEPTH]);
        gemm(&q, 1.0, &a, &a.transposed(), 0.0, &mut c.grid_mut([8, 8]))?;
        let again =
            q.record(|g| gemm(g, 1.0, &a, &a.transposed(), 1.0, &mut c.grid_mut([8, 8])))?;
        again.replay()?;
        other.command().replay(&again)?;
        c.to_vec()
    };
    std::thread::scope(|scope| {
        for thread in [(); 3].map(|()| scope.spawn(run)) {
            assert_eq!(thread.join().unwrap()?, expected);
        }
        Ok(())
    })
}

#[test]
fn the_name_of_a_product_says_who_computed_it() -> usm::Result<()> {
    let name = |q: &Queue| {
        let (a, mut c) = (array::<f32>(q, &[2.0]), array::<f32>(q, &[0.0]));
        let event = gemm(q, 1.0, &a.grid([1, 1]), &a.grid([1, 1]), 0.0, &mut c.grid_mut([1, 1]))?;
        assert_holds(&c, &[4.0], event.name());
        usm::Result::Ok(event.name().to_owned())
    };
    assert_eq!(name(&host())?, "gemm (matrixmultiply)");
    assert_eq!(name(&best(false))?, "gemm");
    // This device has a library, which does not load.
    assert_eq!(name(&simulated(64, 8 << 10))?, "gemm");
    Ok(())
}

#[test]
#[ignore = "it needs an NVIDIA GPU, and cuBLAS"]
fn cublas_computes_each_type() -> usm::Result<()> {
    fn name<T: Element + ProductIn<C>, C: Element<Sum = T::Sum>>() -> usm::Result<String> {
        let q = Queue::new(&Device::select("cuda")?)?;
        let (a, mut c) = (DeviceArray::<T>::zeroed(&q, 4)?, DeviceArray::<C>::zeroed(&q, 4)?);
        let (a, one) = (a.grid([2, 2]), Number::ONE);
        let event = gemm(&q, one, &a, &a, one, &mut c.grid_mut([2, 2]))?;
        event.wait().map(|()| event.name().into())
    }
    for name in [name::<f32, f32>, name::<f64, f64>, name::<f16, f16>, name::<bf16, f32>] {
        assert_eq!(name()?, "gemm (cuBLAS)");
    }
    Ok(())
}

#[kernel]
fn give_up(x: &mut f32) {
    assert!(*x < 0.0, "the factor is spoilt");
}

#[test]
fn a_product_reports_the_fault_of_its_factor() -> usm::Result<()> {
    for q in [best(false), best(true), host()] {
        let [mut a, mut c] = [(); 2].map(|()| array::<f32>(&q, &[1.0]));
        q.launch(1, give_up(&mut a))?;
        gemm(&q, 1.0, &a.grid([1, 1]), &a.grid([1, 1]), 0.0, &mut c.grid_mut([1, 1]))?;
        assert_fails(c.to_vec(), ErrorKind::KernelFault, &["the factor is spoilt"]);
    }
    Ok(())
}
