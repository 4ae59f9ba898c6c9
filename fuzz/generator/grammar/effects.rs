//! Rules for statements.

pub(crate) const DECLARATIONS: &[&str] = &[
    "let (@A, @mutT) = ($A, $T);",
    "let [@mutT, .., @T] = [$T, $T, $T];",
    "let Record { weight: @f32, tags: [_, @mutu16], offset: Fixed(@i32) } = $Record;",
    "let (@I, @bool) = $I.overflowing_add($I);",
    "let Some(@mutT) = ($O) else {\n$Jump;\n};",
    "let @T;\nif $bool {\n$Again = $T;\n} else {\n$Again = $T;\n}",
    "let mut $Name = ($IsData$T, $T);\n*either_mut($bool, &mut $Name.0, &mut $Name.1) = $T;\nlet (@T, @T) = $Name;",
    "let mut $Name = ([$N, $N], 0usize);\n$Name.0[$Name.1] += {\n$Name.1 = 1;\n$N\n};\nlet ([@N, @N], _) = $Name;",
    "let @N = $N;",
    "let @mutN = $N;",
];

pub(crate) const ASSIGNMENTS: &[&str] = &[
    "$Place = $T;",
    "$Place = $T;",
    "($Place, _, $Place) = ($T, $bool, $T);",
    "{\nlet @outT = $Borrow;\n$Block\n}",
];

pub(crate) const INTEGER_ASSIGNMENTS: &[&str] = &[
    "$Place += $T;",
    "$Place -= $T;",
    "$Place *= $T;",
    "$Place /= $Divisor;",
    "$Place %= $Divisor;",
    "$Place &= $T;",
    "$Place |= $T;",
    "$Place ^= $T;",
    "$Place <<= $I;",
    "$Place >>= $I;",
];

pub(crate) const SUM_ASSIGNMENTS: &[&str] = &["$Place += $Freeze$T;", "$Place -= $Freeze$T;"];

pub(crate) const JUMPS: &[&str] = &["let @A = $M$Try;", "if $bool {\n$Jump;\n}"];

pub(crate) const BRANCHES: &[&str] = &[
    "if $bool $Block",
    "if $bool $Block else $Block",
    "if $bool $Block else if $bool $Block",
    "if let Some(@A) = $M && $Guard $Block else $Block",
    "if $bool && let Some(@A) = $M && let @I @ $Pattern = $I $Block",
    "match $Freeze$I {\n$Pattern | $Pattern => $Block\n$Pattern if $Guard => $Block\n_ => {}\n}",
    "match ($I, $I) {\n(@I, $Pattern) | ($Pattern, $Again) if $Guard => $Block\n_ => {}\n}",
    "match &$Freeze$M {\nSome(@refA) => $Block\nNone => $Block\n}",
];

pub(crate) const COUNTED_LOOPS: &[&str] = &[
    "$Loop for @I in 0..$I % 5 $Block",
    "$Loop for @I in ($I % 3..=$I % 6).rev() $Block",
    "$Loop for @I in ($I % 4..$I % 9).step_by($usize % 3 + 1) $Block",
    "$Loop for @I in ($I..$I).step_by($usize.max(1)).take(3) $Block",
    "$Loop for (@usize, @I) in ($I..=$I).rev().take(4).skip(1).enumerate() $Block",
    "let $Name = $I;\n$Loop for @I in $Name..=$Name.saturating_add(2) $Block",
    "let $Name = $I;\n$Loop for @I in ($Name.saturating_sub(7)..$Name).step_by(3) $Block",
    "for @u8 in 0..4u8 {\nif $Guard {\ncontinue;\n}\nif $Guard {\nbreak;\n}\n$Block\n}",
    "let mut $Name = 0;\n$Loop while $Name < 4 && $bool {\n$Name += 1;\n$Block\n}",
    "let mut $Name = 3u8;\n$Loop while let Some(@u8) = $Name.checked_sub(1) {\n$Name = $Again;\n$Block\n}",
];

pub(crate) const SEQUENCES: &[&str] = &[
    "$Loop for @A in [$A, $A] $Block",
    "$Loop for @refE in $Sequence.iter() $Block",
    "$Loop for (@usize, &@E) in $Sequence.iter().enumerate().rev() $Block",
    "$Loop for (@E, @I) in $Sequence.iter().copied().zip($I..$I) $Block",
    "$Loop for @refE in &$Sequence[$usize % 3..] $Block",
    "$Loop for @outE in $SequenceMut.iter_mut() $Block",
    "$Loop for (@outE, @refN) in $SequenceMut[..=$usize % 2].iter_mut().zip(&[$N, $N]) $Block",
    "{\nlet @sliceE = &$Sequence[$usize % 2..];\n$Block\n}",
    "if let (@sliceE, [.., @refE]) = $Sequence.split_at($usize % 2 + 1) $Block",
    "if let Some(@outE) = $SequenceMut.get_mut($usize % 5) $Block",
    "$SequenceMut.swap($usize % 2, 1);",
    "$SequenceMut[$usize % 3..].fill($E);",
];

/// Each total has one operation, so the order of the work-items does not matter.
pub(crate) const OTHERS: &[&str] = &[
    "assert!($I.count_ones() <= #I::BITS);",
    "if let Some(@outT) = Some($Borrow) $Block",
    "let mut $Name = $Record;\n$Name.retag($u16);\nlet @Record = $Name;",
    "let @mutF = $F;\n$Again *= $F;\n$Again /= $F;\n$Again %= $F;",
    "$InKernel{\ntotals[$usize % 2].sum.fetch_add($u32);\n}",
    "$InKernel{\ntotals[$usize % 2].debt.fetch_sub($i64);\n}",
    "$InKernel{\ntotals[$usize % 2].least.fetch_min($i32);\n}",
    "$InKernel{\ntotals[$usize % 2].greatest.fetch_max($u64);\n}",
    "$InKernel{\ntotals[$usize % 2].parity.fetch_xor($u64);\n}",
];

pub(crate) const FAULTS: &[&str] = &[
    "assert!($bool || $bool);",
    "let @T = $O.unwrap();",
    "let @I = $I / $I;",
    "let @E = $Sequence[$usize % 3];",
    "let @usize = $Sequence[$usize % 2..$usize % 4].len();",
    "if $I == 77 {\npanic!();\n}",
];

/// The whole work-group reaches these, or after `$Split` the whole sub-group. Each leaves `tile` free
/// for the next.
pub(crate) const TOGETHER: &[&str] = &[
    "let @I = $Team.reduce($I, $Combine).await;",
    "let @I = $Team.inclusive_scan($I, $Combine).await;",
    "let @I = $Team.exclusive_scan($I, $Combine).await;",
    "let @I = $Team.inclusive_scan(Vec2::new($I, $I), $Combine).await.y;",
    "let @bool = $Team.exclusive_scan($bool, Combine::Xor).await;",
    "let @N = $Team.broadcast($N, item.group_id()[0] + 5).await;",
    "let @T = $IsData$Team.broadcast($T, $Same).await;",
    "let @bool = $Team.all($bool).await;",
    "let @u64 = item.sub_group().ballot($bool).await;",
    "let @u64 = item.sub_group().match_any($I & 3).await;",
    "let @N = item.sub_group().shuffle($N, $usize % 40).await;",
    "let @T = $IsData(item).sub_group().shuffle_xor($T, 5).await;",
    "let @N = item.sub_group().shuffle_up($N, 3).await;",
    "let @N = item.sub_group().shuffle_down($N, 2).await;",
    "$Whole$Agreed{}\nlet @i32 = passed(item, $i32, $usize).await;",
    "$Whole{}\nlet $Name = Cell::view::<i32>(local![u8; 4 * GROUP]);\n$Name[id].set($i32);\nitem.barrier().await;\nlet @i32 = $Name[$usize % GROUP].get();\nitem.barrier().await;",
    "$Whole{\nlet $Name = $i32;\nitem.strided(5 * GROUP).for_each(|index| note(hash, index as i32 ^ $Name));\n}",
    "$Whole{\ntile[id].set($i32);\n}\nitem.barrier().await;\nlet @i32 = tile[$usize % GROUP].get();\nitem.barrier().await;",
    "$Whole{\ntile[id].set($i32);\n}\nitem.barrier().await;\ntile[$usize % GROUP].fetch_add($i32);\nitem.barrier().await;\nlet @i32 = tile[id].get();",
];

/// Branches and loops around those, which a team takes as one. Most cannot be proved to be so.
pub(crate) const STEERED: &[&str] = &[
    "for @usize in 0..item.group_id()[0] + 2 $Together",
    "if item.group_id()[0] == 1 $Together",
    "if $Team.any($bool).await $Together",
    "if $Same & 1 == 0 $Together",
    "if $Same < 2 $Together else $Together",
    "for @usize in 0..$Same $Together",
    "for $Name in 0..3usize {\nif $Name == $Same {\nbreak;\n}\n$Together\n}",
    "for $Name in 0..3usize {\n$Together\nif $Name == $Same {\ncontinue;\n}\n$Together\n}",
    "$Whole{\nif $Same == 3 {\nreturn;\n}\n$Together\n}",
    "$Whole{\ntile[id].set($i32);\n}\nitem.barrier().await;\nlet $Name = tile[7].get();\nitem.barrier().await;\nif $Name & 1 == 0 $Together",
    "$Split{\nif $Same & 1 == 0 $Together\n}",
    "$Split{\nfor @usize in 0..$Same $Together\n}",
    "$Split{\nif id < 32 $Together else $Together\n}",
    // The members part, and none of them waits.
    "for @usize in 0..$usize % 3 {\nif common[0] == 12345 $Together\n$Block\n}",
];

/// Only some members may reach these. Each ends in a barrier, so that those who miss one cannot come
/// back to it in a later round, where the oracle and the host would take them to be in time.
pub(crate) const DIVERGENT: &[&str] = &[
    "if $bool $Together\n$Own.barrier().await;",
    "if id != $Small % 48 $Together\n$Own.barrier().await;",
    "if id < 32 $Together else $Together\n$Own.barrier().await;",
    "for @usize in 0..id % 3 $Together\n$Own.barrier().await;",
    "if id == $Small % 48 {\nreturn;\n}\n$Own.barrier().await;",
];
