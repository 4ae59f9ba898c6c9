//! What only a hook in the compiler can show: properties of the generated source that no result
//! shows reliably, and what becomes of a panic there.

use std::collections::HashSet;
use std::sync::mpsc;

use usm::prelude::*;
use usm_emit::{Options, c, ptx};
use usm_simulated::{Mode, Simulated};

/// A call's kernel in OpenCL C and in PTX.
fn sources(call: impl FnOnce(&Queue) -> usm::Result<Event>) -> [String; 2] {
    let (sender, sources) = mpsc::channel();
    let simulated = Simulated::builder(Mode::Discrete).on_compile(move |_, kernel| {
        let target = ptx::Target::new(90, [13, 0]).unwrap();
        sender.send([c::source(kernel, Options::default()), ptx::module(kernel, target)]).unwrap();
        Ok(())
    });
    let device = usm::__private::device_on(simulated.build());
    call(&Queue::new(&device).unwrap()).and_then(|event| event.wait()).unwrap();
    sources.recv().unwrap()
}

#[kernel]
fn steer(
    index: &[Cell<f32>],
    divisor: &[Cell<u32>],
    bound: &[Cell<u32>],
    addend: &[Cell<u32>],
    out: &mut u32,
) {
    let mut table = [0; 8];
    table[0] = index[0].get() as u32;
    for _ in 0..bound[0].get() {
        *out += table[table[0] as usize] / (divisor[0].get() | 1) + addend[0].get();
    }
}

#[kernel]
fn double(input: &f32, out: &mut f32) {
    *out = 2.0 * *input;
}

/// A compiler may load racing memory twice, and use another index than the one that it checked.
#[test]
fn a_cell_is_read_exactly_once_if_it_steers_the_kernel() {
    let launch = |q: &Queue| {
        let [mut a, mut b, mut c, mut out] = [(); 4].map(|()| DeviceArray::zeroed(q, 1).unwrap());
        q.launch(1, steer(&mut DeviceArray::zeroed(q, 1)?, &mut a, &mut b, &mut c, &mut out))
    };
    let [in_c, in_ptx] = sources(launch);
    let plain = in_ptx.lines().filter(|line| line.contains("ld.global"));
    let addresses =
        HashSet::<&str>::from_iter(plain.filter_map(|line| line.split(['[', ']']).nth(1)));
    assert_eq!(addresses.len(), 2, "only `addend` and `out` are read plainly:\n{in_ptx}");
    for (array, volatile) in
        [("index_", true), ("divisor_", true), ("bound_", true), ("addend_", false)]
    {
        let is_read =
            |line: &&str| line.split_once(" = ").is_some_and(|(_, value)| value.contains(array));
        let mut reads = Vec::from_iter(in_c.lines().filter(is_read));
        reads.retain(|line| line.contains('[') && !line.contains("out_"));
        assert!(
            !reads.is_empty() && reads.iter().all(|line| line.contains("volatile") == volatile),
            "{reads:?}"
        );
    }
}

#[test]
fn a_panic_in_the_compiler_is_an_error_that_asks_for_a_report() {
    let simulated =
        Simulated::builder(Mode::Discrete).on_compile(|_, _| panic!("a broken emitter"));
    let q = Queue::new(&usm::__private::device_on(simulated.build())).unwrap();
    let [input, mut out] = [(); 2].map(|()| DeviceArray::zeroed(&q, 8).unwrap());
    let error = q.launch(8, double(&input, &mut out)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    let words = ["`double`", "a broken emitter", "please report"];
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
    assert_eq!(out.to_vec().unwrap(), [0.0; 8]);
}
