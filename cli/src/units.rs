//! Sizes and times, as people write them.

use anyhow::{Context, Result, ensure};

/// The bytes in a size such as `4096`, `4k`, `1 MiB` or `1.5G`, in any case.
///
/// As for `dd`, `k` and `KiB` are 1,024 bytes, and `kB` is 1,000.
pub(crate) fn parse_size(text: &str) -> Result<usize> {
    const FORM: &str = "write a size as a number and a unit, such as 4096, 4k, 1 MiB or 1.5G";
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number: f64 = number.trim().replace('_', "").parse().ok().context(FORM)?;
    let power = unit.chars().next().and_then(|prefix| "kmgt".find(prefix));
    let factor = match (power, &unit[power.map_or(0, |_| 1)..]) {
        (None, "" | "b" | "bytes") => Some(1),
        (Some(power), "" | "i" | "ib") => Some(1024u64.pow(power as u32 + 1)),
        (Some(power), "b") => Some(1000u64.pow(power as u32 + 1)),
        _ => None,
    };
    let bytes = (number * factor.context(FORM)? as f64).round();
    ensure!(bytes >= 0.0, "a size cannot be negative");
    ensure!(bytes < usize::MAX as f64, "no machine has that much memory");
    Ok(bytes as usize)
}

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
    use super::{parse_size, size, time};

    #[test]
    fn sizes_are_read_as_people_type_them() {
        let texts =
            ["4096", "4k", " 1 MiB ", "2G", "1.5gi", "1 MB", "4.1kB", "12 B", "1_024", "1\u{a0}T"];
        let bytes = [4096, 4096, 1 << 20, 2 << 30, 3 << 29, 1_000_000, 4100, 12, 1024, 1 << 40];
        assert_eq!(texts.map(|text| parse_size(text).unwrap()), bytes);
    }

    #[test]
    fn what_is_no_size_is_refused() {
        for text in ["", "k", "4 x", "4kk", "1e3", "1 2", "-4k", "nan", "inf", "4µ", "99999999T"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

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
