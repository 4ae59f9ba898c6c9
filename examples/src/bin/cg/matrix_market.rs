//! Reading a Matrix Market file.
//!
//! `sprs` has a reader, but its errors name neither the line nor the cause, it trusts the sizes
//! that a file claims, and it never returns from a file that ends after its header.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sprs::TriMatI;

use crate::matrix::{self, Matrix};

/// Reads a matrix, and checks that it suits conjugate gradients.
pub(crate) fn read(path: &Path) -> Result<Matrix> {
    let text = decode(&std::fs::read(path).context("cannot read the file")?)?;
    let lines = (1usize..).zip(text.lines().map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty());
    let symmetric = parse_header(lines.next().context("the file is empty")?.1)?;

    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (number, line) = lines.next().context("the file is truncated: it has no size line")?;
    let (n, count) = parse_size(line).with_context(|| format!("line {number}"))?;

    // Nothing is reserved from the claimed sizes: memory grows only with the entries that are there.
    let mut entries = TriMatI::<f64, u32>::new((n, n));
    let mut lines_seen = HashMap::new();
    for found in 0..count {
        let (number, line) = lines.next().with_context(|| {
            format!("the file is truncated: it promises {count} entries, but has {found}")
        })?;
        let (i, j, value) = parse_entry(line, n).with_context(|| format!("line {number}"))?;
        // Some programs add up repeated entries, and others keep the last, so neither is assumed.
        let place = if symmetric { (i.max(j), i.min(j)) } else { (i, j) };
        if let Some(earlier) = lines_seen.insert(place, number) {
            let rule = if symmetric { "; a symmetric file holds one triangle only" } else { "" };
            bail!("line {number}: entry ({i}, {j}) was already given on line {earlier}{rule}");
        }
        entries.add_triplet(i - 1, j - 1, value);
        if symmetric && i != j {
            entries.add_triplet(j - 1, i - 1, value);
        }
    }
    if let Some((number, _)) = lines.next() {
        bail!("line {number}: the file has more entries than the {count} that it promises");
    }
    ensure!(
        count >= n,
        "the matrix is not positive definite: {count} entries cannot fill a diagonal of {n}"
    );
    let matrix = entries.to_csr();
    matrix::check(&matrix)?;
    Ok(matrix)
}

/// The text of a file, however an editor saved it. Only comments have any use for more than ASCII.
fn decode(bytes: &[u8]) -> Result<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes {
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => {
            bail!("the file is compressed; unpack it first")
        }
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    };
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// Whether the file holds one triangle of a symmetric matrix.
fn parse_header(line: &str) -> Result<bool> {
    let line = line.to_ascii_lowercase();
    let words = line.trim_start_matches('%').trim_start().strip_prefix("matrixmarket");
    let words = words.context("not a Matrix Market file: it does not start with %%MatrixMarket")?;
    let ["matrix", format, field, symmetry] = words.split_whitespace().collect::<Vec<_>>()[..]
    else {
        bail!("the header should be like `%%MatrixMarket matrix coordinate real general`");
    };
    ensure!(format == "coordinate", "the format is `{format}`, and only `coordinate` is read");
    ensure!(
        matches!(field, "real" | "double" | "integer"),
        "the entries are `{field}`, and only `real` and `integer` ones are read"
    );
    ensure!(
        matches!(symmetry, "general" | "symmetric"),
        "the matrix is `{symmetry}`, and only `general` and `symmetric` ones are read"
    );
    Ok(symmetry == "symmetric")
}

/// The number of rows, and the number of entries.
fn parse_size(line: &str) -> Result<(usize, usize)> {
    let size = |word: &str| {
        let size = word.parse::<u128>().map_err(|_| anyhow!("`{word}` is not a valid size"))?;
        // Both triangles have to fit 32-bit indices.
        let most = u32::MAX / 2;
        ensure!(size <= most.into(), "a size of {size} is too large: the limit is {most}");
        Ok(size as usize)
    };
    let [rows, columns, count] = fields(line, "rows columns entries")?;
    let (rows, columns, count) = (size(rows)?, size(columns)?, size(count)?);
    ensure!(rows == columns, "the matrix is not square: it has {rows} rows and {columns} columns");
    ensure!(rows > 0, "the matrix has no rows");
    Ok((rows, count))
}

/// A row and a column, counted from one, and the value there.
fn parse_entry(line: &str, n: usize) -> Result<(usize, usize, f64)> {
    let index = |word: &str| {
        let index = word.parse::<i128>().map_err(|_| anyhow!("`{word}` is not a valid index"))?;
        let index = usize::try_from(index).ok().filter(|index| (1..=n).contains(index));
        index.with_context(|| format!("index {word} is out of range: indices run from 1 to {n}"))
    };
    let [row, column, word] = fields(line, "row column value")?;
    // Fortran writes its exponents with a D.
    let value = word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse::<f64>());
    let value = value.map_err(|_| anyhow!("`{word}` is not a number such as -1.5 or 2e-3"))?;
    ensure!(value.is_finite(), "the value `{word}` is not finite");
    Ok((index(row)?, index(column)?, value))
}

/// The three words of a line, before any comment.
fn fields<'a>(line: &'a str, expected: &str) -> Result<[&'a str; 3]> {
    let words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('%')).collect();
    words.try_into().map_err(|_| anyhow!("expected `{expected}`, but found `{line:.60}`"))
}
