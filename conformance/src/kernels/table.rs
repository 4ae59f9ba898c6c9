//! Evaluates a list of expressions on every pair of some edge values, on a device and in Rust.

/// Defines the case `$name`. Each expression is of `$a` and `$b`, and is turned into bits by
/// `$bits`. `$agree` is given what the device and Rust computed, and the expression's own number.
macro_rules! table {
    (
        $name:ident, $ty:ty, $edges:expr, $bits:ident, $agree:expr,
        |$a:ident, $b:ident| $($tolerance:literal: [$($expression:expr),* $(,)?]),* $(,)?
    ) => {
        fn $name(q: &Queue) -> usm::Result<()> {
            const ROWS: &[(&str, u64)] = &[$($((stringify!($expression), $tolerance),)*)*];

            #[function]
            #[allow(unused, clippy::all, reason = "one list serves every type")]
            fn compute($a: $ty, $b: $ty) -> [u64; ROWS.len()] {
                [$($($bits($expression),)*)*]
            }

            #[kernel]
            fn apply(item: Item<2>, edges: &[$ty], out: &mut [u64; ROWS.len()]) {
                let [i, j] = item.id();
                *out = compute(edges[i], edges[j]);
            }

            let edges: Vec<$ty> = $edges;
            let (n, input) = (edges.len(), DeviceArray::from_slice(q, &edges)?);
            let results = $crate::support::output_of!(q, [n, n], n * n, |out| apply(&input, out));
            let mut wrong = std::collections::BTreeMap::new();
            for (index, got) in results.into_iter().enumerate() {
                let (a, b) = (edges[index / n], edges[index % n]);
                for ((got, expected), &(text, tolerance)) in got.into_iter().zip(compute(a, b)).zip(ROWS) {
                    if !$agree(got, expected, tolerance) {
                        wrong.entry(text).or_insert(format!("a = {a:?}, b = {b:?}: {got:#x}, not {expected:#x}"));
                    }
                }
            }
            assert!(wrong.is_empty(), "{wrong:#?}");
            Ok(())
        }
    };
}

pub(crate) use table;
