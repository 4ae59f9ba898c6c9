//! Sizes and times, written for people.

/// A size in binary units: whole where that is exact, and otherwise to one decimal.
pub(crate) fn size(bytes: usize) -> String {
    let units = [("TiB", 1u64 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    let bytes = bytes as u64;
    let (name, unit) = units.into_iter().find(|&(_, unit)| bytes >= unit).unwrap_or(("B", 1));
    let decimals = usize::from(!bytes.is_multiple_of(unit));
    format!("{:.decimals$} {name}", bytes as f64 / unit as f64)
}

/// A time to three digits, in the largest unit that keeps it at or above one.
pub(crate) fn time(seconds: f64) -> String {
    let units = [("s", 1.0), ("ms", 1e-3)];
    let (name, unit) = units.into_iter().find(|&(_, unit)| seconds >= unit).unwrap_or(("µs", 1e-6));
    let value = seconds / unit;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {name}")
}

#[cfg(test)]
mod tests {
    use super::{size, time};

    #[test]
    fn sizes_have_a_decimal_only_when_they_need_one() {
        assert_eq!([0, 4096, 3 << 19, 1 << 30].map(size), ["0 B", "4 KiB", "1.5 MiB", "1 GiB"]);
    }

    #[test]
    fn times_have_three_digits() {
        let times = [4e-8, 1.234e-5, 0.1234, 1.234].map(time);
        assert_eq!(times, ["0.04 µs", "12.3 µs", "123 ms", "1.23 s"]);
    }
}
