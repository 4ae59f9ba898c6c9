//! Rules with closures, iterators, the rest of `core`, and what `src/idioms.rs` has.
//!
//! Each has at most one random closure alive at a time, since every one borrows the hash.

/// Expressions of any type.
pub(crate) const VALUES: &[&str] = &[
    "twice($T, |@T: #T| $Closure)",
    "later(|| $Closure)",
    "({\nlet $Name_first = $A;\nlet mut $Name = |@A: #A| $Closure;\n$Name($Name_first);\n$Name($Name_first)\n})",
    "({\nlet mut $Name = ($T, $T);\nlet mut $Name_turn = move || {\n$Name = ($Name.1, $Name.0);\n$Name.0\n};\n[$Name_turn(), $Name_turn(), $Name.0][$usize % 3]\n})",
    "({\nfn $Name<X>(keep: bool, a: X, b: X) -> X {\nif keep { a } else { b }\n}\n$Name($bool, $T, $T)\n})",
    "Choice::of($u8, $T, $T).front().unwrap_or($T)",
    "(match Choice::of($u8, $A, $A) {\nChoice::One(@A) | Choice::Both { second: $Again, is_swapped: true, .. } => $Value,\n_ => $T,\n})",
    "(match Grade::from($u8) {\nGrade::Low | Grade::High => $T,\nGrade::Middle => $T,\n})",
    "(Padded { flag: $bool, value: $T, count: $u64 }).clone().value",
    "Ring(&mut [$T, $T, $T])[$u32]",
    "$O.unwrap_or_else(|| $Closure)",
    "$M.map_or($T, |@A| $Closure)",
    "$O.filter(|&@T| $Test).or($O).unwrap_or($T)",
    "$O.ok_or($u8).map_err(u32::from).unwrap_or_else(|@u32| $Closure)",
    "Some($T).xor(None).expect(\"there is one\")",
    "std::mem::replace($Borrow, $T)",
    "({\nlet $Name = std::cell::Cell::new($T);\n$Name.set($T);\n$Name.get()\n})",
    "[$A, $A].map(|@A| $Closure)[$bool as usize]",
    "std::array::from_fn::<_, 3, _>(|@usize| $Closure)[$usize % 3]",
    "(0..$u8 % 4).fold($T, |@T, @u8| $Closure)",
    "[$T, $T, $T].into_iter().rev().skip($usize % 3).find(|&@T| $Test).unwrap_or($T)",
    "[($I, $T), ($I, $T)].into_iter().max_by_key(|pair| pair.0 & 3).unwrap().1",
    "$Sequence.iter().map(|&@E| $Closure).nth(1).unwrap()",
    "std::iter::once($T).chain($O).cycle().nth($usize % 5).unwrap()",
];

pub(crate) const INTEGERS: &[&str] = &[
    "$T.mix($T).salted()",
    "mixed([$T, $T])",
    "mixed($Sequence.iter().enumerate().map(|(@usize, &@E)| $Closure))",
    "mixed($Sequence.windows(2).map(|@sliceE| $Closure))",
    "mixed($Sequence.chunks($usize % 2 + 1).rev().map(|@sliceE| $Closure))",
    "mixed(Bits($u8).take(3).map(|@u32| $Closure))",
    "mixed([$T, $T].into_iter().flat_map(|x| (0..x.count_ones() % 3).map(move |k| x >> k)))",
    "mixed([$T, $T, $T].into_iter().scan(#T::ZERO, |sum, x| {\n*sum += x;\nSome(*sum)\n}).step_by(2))",
    "mixed([$T, $T, $T].into_iter().skip_while(|&@T| $Test))",
    "[$T, $T, $T].iter().sum::<#T>()",
    "[$T, $T].into_iter().reduce(#T::wrapping_mul).unwrap_or(0)",
    "($Sequence.iter().filter(|&&@E| $Test).count() as #T)",
    "($Sequence.iter().position(|&@E| $Test).unwrap_or(9) as #T)",
    "({\nlet mut $Name = [$T, $T, $T];\n$Name.sort();\n$Name.rotate_left($usize % 3);\n$Name[$Name.partition_point(|_| false)]\n})",
    "(if $bool { #T::swap_bytes as fn(#T) -> #T } else { #T::wrapping_neg })($T)",
    "std::cmp::min($T, $T)",
    "#T::from_be_bytes($T.to_le_bytes())",
    "#T::try_from($I).unwrap_or($T)",
    "$T.midpoint($T)",
    "$T.max(0).isqrt()",
    "(std::num::Wrapping($T) * std::num::Wrapping($T)).0",
    "(Grade::from($u8).max($u8.into()) as #T)",
    "(Vec3::new($T, $T, $T).zyx() ^ Vec3::splat($T))[$usize % 3]",
    "(SQUARES[$usize % 11] as #T)",
    "(ODD[$usize % ODD.len()] as #T)",
    "(b\"random\"[$usize % 6] as #T)",
];

pub(crate) const FLOATS: &[&str] = &[
    "[$T, $T, $T].into_iter().sum::<#T>()",
    "[number($T), number($T)].into_iter().min_by(#T::total_cmp).unwrap()",
    "#T::cast((bf16::from_f32($f32) * bf16::from_f32($f32)).to_f32())",
    "usm::convert::<#T>($I, [usm::Rounding::Up, usm::Rounding::Down][$bool as usize])",
];

pub(crate) const TRUTHS: &[&str] = &[
    "(Choice::of($u8, $N, $N) $Compare Choice::of($u8, $N, $N))",
    "(Grade::from($u8) $Compare Grade::Middle)",
    "(Padded { value: $I, ..Default::default() } == Padded { flag: $bool, ..Default::default() })",
    "(($I, $bool).cmp(&($I, $bool)).is_lt())",
    "$Sequence.iter().any(|&@E| $Test)",
    "$M.is_some_and(|@A| $Test)",
    "[$I, $I].contains(&{ $I })",
];

pub(crate) const STATEMENTS: &[&str] = &[
    "$Loop for @u32 in Bits($u8).take(3) $Block",
    "$Loop for @I in [$I, $I].into_iter().chain($I % 2..2).filter(|x| x & 1 == 0) $Block",
    "$Loop for (@u8, @A) in (0..2u8).flat_map(|k| k..2).zip([$A, $A]) $Block",
    "let mut $Name = ($I % 4..$I % 5).map(|x| x ^ 1).peekable();\n$Loop while let Some(@I) = $Name.next_if(|x| *x != 3) $Block",
    "$SequenceMut.iter_mut().for_each(|@outE| $Procedure);",
    "$SequenceMut.reverse();",
    "{\nlet $Name = ($u32, $E);\nRing(&mut $SequenceMut[..])[$Name.0] = $Name.1;\n}",
    "let mut $Name = $T;\nstd::mem::swap($Borrow, &mut $Name);\nlet @T = $Name;",
];
