//! Whether the detector is on.
//!
//! Each access to a cell asks. The optimiser would repeat an ordinary load every time, since any store
//! might have changed it. Here it takes the answer for a constant. The code that runs a launch asks once
//! at its start, and so no test is left in what is inlined there.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

static SWITCH: AtomicU8 = AtomicU8::new(0);

/// Switches it on for the rest of the process. Do that before any launch that is to be watched.
pub fn switch_on() {
    SWITCH.store(1, Relaxed);
}

/// Whether it is on. While it is being switched on either answer may come, and both are safe to act on.
#[inline(always)]
pub fn is_on() -> bool {
    macro_rules! load {
        ($instruction:literal) => {{
            let value: usize;
            // SAFETY: it is an atomic load of a byte that only this module has. `nomem` lets the
            // optimiser use an earlier answer again, which is still right.
            unsafe {
                std::arch::asm!(
                    $instruction, lateout(reg) value, in(reg) SWITCH.as_ptr().addr(),
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            value != 0
        }};
    }
    cfg_select! {
        target_arch = "x86_64" => load!("movzx {0}, byte ptr [{1}]"),
        target_arch = "aarch64" => load!("ldrb {0:w}, [{1}]"),
        _ => SWITCH.load(Relaxed) != 0,
    }
}
