//! What kernels print.

use usm::Result;
use usm::prelude::*;

use crate::children::{run, start};

/// More than fit a command's buffer, at 12 bytes each.
const MANY_LINES: usize = 400_000;

#[kernel]
fn report(item: Item, scale: f32) {
    let ([i], offset, width) = (item.id(), -3i8, 6usize);
    println!("item {i}: {} {:.2} {{100%}} \"{0}\" {}", offset, scale * 1.5, u64::MAX);
    print!("{offset:#x} {:>width$} {:e} {:?} {} é\0", i == 0, scale * 3e-7, scale, scale / 0.0);
    println!("{half:+08.1}", half = f16::from_f32(scale));
}

#[kernel]
#[rustfmt::skip]
fn forty(a: [u16; 8]) {
    println!(
        "{}{}{}{}{}{}{}{} {}{}{}{}{}{}{}{} {}{}{}{}{}{}{}{} {}{}{}{}{}{}{}{} {}{}{}{}{}{}{}{}",
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[7], a[6], a[5], a[4], a[3], a[2], a[1], a[0],
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[7], a[6], a[5], a[4], a[3], a[2], a[1], a[0],
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
    );
}

#[kernel]
fn number(item: Item, first: u32) {
    println!("{}", first + item.id()[0] as u32);
}

pub(crate) fn child(what: &str) -> Result<()> {
    let q = Queue::new(&Device::best()?)?;
    if what == "much" {
        q.launch(MANY_LINES, number(0))?.wait()?;
        return q.launch(1, number(MANY_LINES as u32))?.wait();
    }
    print!("before: ");
    q.launch(1, report(0.5))?.wait()?;
    println!("between");
    let both = q.record(|g| {
        g.launch(1, forty([1, 2, 3, 4, 5, 6, 7, 8]))?;
        g.launch(1, number(9))
    })?;
    (0..2).try_for_each(|_| both.replay()?.wait())?;
    println!("after");
    Ok(())
}

pub(crate) fn kernels_print_as_rust_does_and_in_order(device: &str) {
    let replay = "12345678 87654321 12345678 87654321 12345678\n9\n";
    let expected = [
        "before: item 0: -3 0.75 {100%} \"-3\" 18446744073709551615\n",
        "0xfd   true 1.5e-7 0.5 inf é\0+00000.5\n",
        "between\n",
        replay,
        replay,
        "after\n",
    ];
    assert_eq!(run("print", &[("USM_DEVICE", &device)]), expected.concat());
}

pub(crate) fn a_full_buffer_says_how_many_lines_it_lost(device: &str) {
    let [stdout, stderr] = start("print much", &[("USM_DEVICE", &device)]).outputs();
    let mut numbers = Vec::from_iter(stdout.lines().map(|line| line.parse::<usize>().unwrap()));
    assert_eq!(numbers.pop(), Some(MANY_LINES), "the next command has the buffer to itself");
    numbers.sort_unstable();
    assert!(numbers.is_sorted_by(|a, b| a < b) && numbers.len() > MANY_LINES / 2);
    let lost = MANY_LINES - numbers.len();
    let line = format!(
        "usm: `number` filled the 4 MiB that one command may print, and lost {lost} lines\n"
    );
    assert_eq!(stderr, line);
}
