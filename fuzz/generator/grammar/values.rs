//! Rules for expressions of the type `T`.

pub(crate) const CONTROL: &[&str] = &[
    "($Value)",
    "(if $bool $Value else $Value)",
    "(if let Some(@A) = $M $Value else $Value)",
    "($Label $Value)",
    "(match $Freeze$I {\n$Pattern => $T,\n@I @ $Pattern if $Guard => $Value,\n_ => $T,\n})",
    "(match ($I, $bool) {\n($Pattern, true) | ($Pattern, false) => $T,\n(@I, _) => $Value,\n})",
    "(match $O {\nSome($Name) => $Name,\nNone => $Jump,\n})",
    "({\nlet mut $Name = 0;\n$ValueLoop loop {\n$Name += 1;\nif $Name > 3 {\nbreak '$Name $T;\n}\n$Block\n}\n})",
    "$Call",
    "$Call",
    "$Method",
    "$Method",
    "$CallOption.unwrap_or($T)",
    "$CallOption.unwrap_or($T)",
    "$O$Try",
];

pub(crate) const ANY: &[&str] = &[
    "({\nlet mut $Name = $O;\n$Name.unwrap_or({\n$Name = None;\n$T\n})\n})",
    "$Constant",
    "$Table[$usize % 9]",
    "$O.unwrap_or($T)",
    "[$T, $T][$bool as usize]",
    "($A, $T).1",
    "$IsData(*either($bool, &{ $T }, &{ $T }))",
    "replace($IsData$Borrow, $T)",
    "$O$Try",
];

/// Operands that change what another operand means.
pub(crate) const ORDER: &[&str] = &[
    "({\n$Place = $T;\n($T)\n})",
    "({\nlet $Name = ([$T, $T], [$T, $T]);\nlet mut $Name_which = &$Name.0;\n$Name_which[{\n$Name_which = &$Name.1;\n$bool as usize\n}]\n})",
    "({\nlet $Name = ([$T], [$T, $T]);\nlet mut $Name_which = &$Name.0[..];\n$Name_which[{\n$Name_which = &$Name.1;\n1\n}]\n})",
    "({\nlet $Name = ([$T], [$T]);\nlet mut $Name_which = &$Name.0;\n$Name_which[..{\n$Name_which = &$Name.1;\n1\n}][0]\n})",
    "({\nlet mut $Name_tries = 0u8;\nmatch $Freeze$I {\n$Pattern | $Pattern | _ if {\n$Name_tries += 1;\n$Name_tries == 2\n} => $T,\n_ => [$T, $T][usize::from($Name_tries % 2)],\n}\n})",
];

/// Integers whose types only their context decides, and what macros make.
pub(crate) const INFERRED: &[&str] = &[
    "($T + $Small)",
    "($T ^ const { !0 / 3 })",
    "$T.wrapping_mul(const { !0 >> 2 })",
    "({\nlet $Name = !0 >> 1;\nassert!($I.count_ones() < 99, \"{}\", $Name == #T::ZERO);\nnote(hash, $Name as u64 ^ ($Name << 16 << 16) as u64);\n$Name as u64 as #T\n})",
    "({\nlet $Name = !0 >> 1;\nassert_ne!($Name, #T::ZERO);\n$Name as u64 as #T\n})",
    "((({\nnote(hash, $Small);\n3000000000\n} as u64) >> 30) as #T)",
    "$Macro",
    "$Macro",
];

pub(crate) const NUMBER: &[&str] = &[
    "#T::cast($N)",
    "horner([$T, $T, $T], $T)",
    "$V.dot($V)",
    "($T / $Divisor)",
    "($T % $Divisor)",
];

pub(crate) const INTEGER_OPERATORS: &[&str] = &[
    "($T + $T)",
    "($T - $T)",
    "($T * $T)",
    "($T / $Divisor)",
    "($T % $Divisor)",
    "($T & $T)",
    "($T | $T)",
    "($T ^ $T)",
    "($T << $I)",
    "($T >> $I)",
    "(!$T)",
];

pub(crate) const INTEGER_METHODS: &[&str] = &[
    "$T.min($T)",
    "$T.max($T)",
    "$T.clamp($T.min(5), $T.max(5))",
    "$T.mul_hi($T)",
    "$T.pow($u32 % 9)",
    "$T.wrapping_pow($u32)",
    "$T.saturating_pow($u32 % 70)",
    "$T.wrapping_add($T)",
    "$T.wrapping_sub($T)",
    "$T.wrapping_mul($T)",
    "$T.wrapping_div($T | 1)",
    "$T.wrapping_rem($T | 1)",
    "$T.wrapping_neg()",
    "$T.wrapping_shl($u32)",
    "$T.wrapping_shr($u32)",
    "$T.saturating_add($T)",
    "$T.saturating_sub($T)",
    "$T.saturating_mul($T)",
    "$T.saturating_div($T | 1)",
    "$T.overflowing_mul($T).0",
    "$T.div_euclid($Divisor)",
    "$T.rem_euclid($Divisor)",
    "$T.rotate_left($u32)",
    "$T.rotate_right($u32)",
    "$T.swap_bytes()",
    "$T.reverse_bits()",
    "scramble($T, $u32)",
    "$O.unwrap_or($T)",
];

pub(crate) const TO_INTEGER: &[&str] = &[
    "($I as #T)",
    "($Primitive as #T)",
    "($f32 as #T)",
    "($f64 as #T)",
    "($bool as #T)",
    "#T::from($bool)",
    "(number($F).to_bits() as #T)",
];

pub(crate) const BIT_COUNTS: &[&str] = &[
    "$I.count_ones()",
    "$I.count_zeros()",
    "$I.leading_zeros()",
    "$I.trailing_zeros()",
    "$I.leading_ones()",
    "$I.trailing_ones()",
    "$I.max(1).ilog2()",
];

pub(crate) const SIGNED: &[&str] = &[
    "(-$T)",
    "$T.abs()",
    "$T.signum()",
    "$T.wrapping_abs()",
    "$T.saturating_abs()",
    "$T.saturating_neg()",
    "$U.cast_signed()",
    "($I.leading_zeros() as #T)",
];

pub(crate) const UNSIGNED: &[&str] = &[
    "$T.abs_diff($T)",
    "$S.abs_diff($S)",
    "$S.unsigned_abs()",
    "$S.cast_unsigned()",
    "$T.wrapping_add_signed($S)",
    "$T.div_ceil($Divisor)",
    "$T.next_multiple_of($Divisor)",
    "$T.next_power_of_two()",
    "($I.trailing_zeros() as #T)",
    "($I.count_ones() as #T)",
];

/// `number` hides the bits of a NaN, and adding zero hides which zero `min` or `max` chose.
pub(crate) const FLOAT: &[&str] = &[
    "($T + $T)",
    "($T - $T)",
    "($T * $T)",
    "($T / $T)",
    "($T % $T)",
    "($T * $T + $T)",
    "(-$T)",
    "$T.abs()",
    "$T.sqrt()",
    "$T.recip()",
    "$T.signum()",
    "$T.mul_add($T, $T)",
    "$T.floor()",
    "$T.ceil()",
    "$T.round()",
    "$T.round_ties_even()",
    "$T.trunc()",
    "$T.fract()",
    "$T.div_euclid($T)",
    "$T.rem_euclid($T)",
    "$T.copysign(number($T))",
    "($T.min($T) + #T::ZERO)",
    "($T.max($T) + #T::ZERO)",
    "$T.clamp(-#T::ONE, number($T).abs())",
    "number(#T::from_bits($U))",
    "$V.length()",
];

pub(crate) const TO_FLOAT: &[&str] = &[
    "($I as #T)",
    "($Primitive as #T)",
    "($f32 as #T)",
    "($f64 as #T)",
    "($T * const { 1.0 / 3.0 })",
    "($T + 0.1)",
    "#T::from($f16)",
    "#T::from($i16)",
];

pub(crate) const TO_HALF: &[&str] = &["f16::from_f32($f32)", "f16::cast($N)", "f16::from($u8)"];

pub(crate) const BOOL: &[&str] = &[
    "($I $Compare $I)",
    "($I $Compare $I)",
    "$Freeze($F $Compare $F)",
    "$Freeze($N $Compare $N)",
    "$Freeze($A == $A)",
    "$Freeze($A != $A)",
    "($T && $T)",
    "($T && $T)",
    "($T || $T)",
    "($T || $T)",
    "($T & $T)",
    "($T | $T)",
    "($T ^ $T)",
    "($T $Compare $T)",
    "(!$T)",
    "matches!($I, $Pattern)",
    "$Freeze($I..=$I).contains(&$I)",
    "$M.is_some()",
    "$M.is_none()",
    "$I.overflowing_add($I).1",
    "$I.overflowing_sub($I).1",
    "$I.overflowing_mul($I).1",
    "$u32.is_power_of_two()",
    "$u16.is_multiple_of($u16)",
    "$i64.is_negative()",
    "$F.is_nan()",
    "$F.is_finite()",
    "$F.is_infinite()",
    "$F.is_normal()",
    "number($F).is_sign_negative()",
];

pub(crate) const OPTION: &[&str] = &[
    "Some($H)",
    "$bool.then_some($H)",
    "(if $bool { Some($H) } else { None })",
    "$Freeze[$H, $H].get($usize % 3).copied()",
];

pub(crate) const CHECKED: &[&str] = &[
    "$H.checked_add($H)",
    "$H.checked_sub($H)",
    "$H.checked_mul($H)",
    "$H.checked_div($H)",
    "$H.checked_rem($H)",
];

pub(crate) const VECTOR: &[&str] = &[
    "($T + $T)",
    "($T - $T)",
    "($T * $T)",
    "($T * $H)",
    "($T - $H)",
    "Vec$Len::splat($H)",
    "Vec$Len::from_array($T.to_array())",
];

pub(crate) const FLOAT_VECTOR: &[&str] = &["($T / $T)", "($T / $H)", "(-$T)", "$T.normalize()"];

pub(crate) const ARRAY: &[&str] = &["[$H; $Len]", "reversed($IsData$T)"];

pub(crate) const FIXED: &[&str] = &["($T + $T)", "($T * $i32)", "(-$T)", "$Record.shifted($u16)"];

pub(crate) const RECORD: &[&str] = &["(Record { weight: $f32, ..$T })", "$T.heavier($T)"];
