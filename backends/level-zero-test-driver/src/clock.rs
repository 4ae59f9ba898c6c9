//! The device's timer.

use std::sync::LazyLock;

use crate::settings::SETTINGS;

/// How long after its first reading the timer wraps.
const NANOSECONDS_TO_WRAP: u64 = 20_000_000;

pub(crate) fn host_nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The bits above the valid ones hold noise, so that a reader who fails to mask them notices.
pub(crate) fn device_ticks() -> u64 {
    static START: LazyLock<u64> = LazyLock::new(host_nanoseconds);
    let (profile, start) = (&SETTINGS.profile, *START);
    let ticks =
        |time: u64| (time as u128 * profile.ticks_per_second as u128 / 1_000_000_000) as u64;
    let now = ticks(host_nanoseconds() - start).wrapping_sub(ticks(NANOSECONDS_TO_WRAP));
    let valid = u64::MAX >> (64 - profile.timestamp_bits);
    now & valid | now.wrapping_mul(0x9e37_79b9_7f4a_7c15) & !valid
}
