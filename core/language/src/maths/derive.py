"""Prints coefficients.rs: the polynomials and the constants of the maths library.

usage: python3 derive.py > coefficients.rs

All arithmetic is decimal, with far more digits than a float has, so the output is the same everywhere.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal as D
from decimal import getcontext, localcontext
from fractions import Fraction
from functools import cache
from itertools import count
from math import floor

getcontext().prec = 100

Function = Callable[[D], D]
ONE = D(1)


def series(first: D, ratio: Callable[[int], D]) -> D:
    """The sum of terms of which the nth is the one before times `ratio(n)`."""
    total = term = first
    for n in count(1):
        term *= ratio(n)
        if total + term == total:
            break
        total += term
    return total


def sin(x: D) -> D:
    return series(x, lambda n: -x * x / (2 * n * (2 * n + 1)))


def cos(x: D) -> D:
    return series(ONE, lambda n: -x * x / (2 * n * (2 * n - 1)))


def atan(x: D) -> D:
    """Euler's series."""
    y = x * x / (1 + x * x)
    return series(y / x, lambda n: y * 2 * n / (2 * n + 1))


def asin(x: D) -> D:
    return atan(x / (1 - x * x).sqrt())


def sinh(x: D) -> D:
    return (x.exp() - (-x).exp()) / 2


def cosh(x: D) -> D:
    return (x.exp() + (-x).exp()) / 2


def atanh(x: D) -> D:
    return series(x, lambda n: x * x * (2 * n - 1) / (2 * n + 1))


def pi() -> D:
    """Machin's formula."""
    return 16 * atan(ONE / 5) - 4 * atan(ONE / 239)


PI, LN_2, LN_10 = pi(), D(2).ln(), D(10).ln()


@cache
def erfc(x: D) -> D:
    if x < 8:
        total = series(x, lambda n: 2 * x * x / (2 * n + 1))
        return 1 - 2 * total * (-x * x).exp() / PI.sqrt()
    fraction = x
    for n in range(100, 0, -1):
        fraction = x + n / (2 * fraction)
    return (-x * x).exp() / PI.sqrt() / fraction


def erf(x: D) -> D:
    return 1 - erfc(x)


def rounded(x: D, bits: int, how: Callable[[Fraction], int] = round) -> D:
    """A number with so many significant bits."""
    exponent = floor(abs(x).ln() / LN_2) + 1 - bits
    return how(Fraction(x) / Fraction(2) ** exponent) * D(2) ** exponent


@dataclass
class Fit:
    """A polynomial that is to be close to `target`, from `low` to `high`."""

    what: str
    terms: int
    low: D
    high: D
    target: Function
    # The relative error in the final result, for an error of one in the polynomial.
    weight: Function
    # The lowest coefficients, if they are to be exact.
    fixed: tuple[D, ...] = ()


def solve(moments: list[D], sums: list[D], finish: Function) -> list[D]:
    """Solves the normal equations of a fit, from the lowest coefficient up.

    Each is passed through `finish` before the next is found, which so makes up for its rounding.
    """
    size = len(sums)
    rows = [[sums[i], *moments[i : i + size]] for i in range(size)]
    for i in reversed(range(size)):
        for j in range(i):
            factor = rows[j][i + 1] / rows[i][i + 1]
            rows[j] = [own - factor * other for own, other in zip(rows[j][: i + 1], rows[i])]
    found: list[D] = []
    for right, *left in rows:
        rest = right - sum(a * c for a, c in zip(left, found))
        found.append(finish(rest / left[len(found)]))
    return found


def horner(coefficients: list[D], x: D) -> D:
    total = D(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


@cache
def nodes(size: int) -> list[D]:
    """Chebyshev's nodes between zero and one."""
    return [(1 - cos(PI * (2 * i + 1) / (2 * size))) / 2 for i in range(size)]


def fitted(fit: Fit, bits: int) -> tuple[list[D], D]:
    """The coefficients, lowest first, and the worst error in units of 2^-bits.

    This is Lawson's method: least squares, again and again, with more weight where the error was large.
    """
    xs = [fit.low + (fit.high - fit.low) * node for node in nodes(200)]
    fixed, free = list(fit.fixed), fit.terms - len(fit.fixed)
    ys = [(fit.target(x) - horner(fixed, x)) / x ** len(fixed) for x in xs]
    weights = [abs(fit.weight(x) * x ** len(fixed)) for x in xs]
    emphases, rounds = [ONE] * len(xs), 12
    for round_number in range(1, rounds + 1):
        terms = [emphasis * weight * weight for emphasis, weight in zip(emphases, weights)]
        moments, sums = [], []
        for power in range(2 * free - 1):
            moments.append(sum(terms, D(0)))
            if power < free:
                sums.append(sum((term * y for term, y in zip(terms, ys)), D(0)))
            terms = [term * x for term, x in zip(terms, xs)]
        found = solve(moments, sums, (lambda c: rounded(c, bits)) if round_number == rounds else D)
        errors = [abs(horner(found, x) - y) * weight for x, y, weight in zip(xs, ys, weights)]
        emphases = [emphasis * error for emphasis, error in zip(emphases, errors)]
    return fixed + found, max(errors) * 2**bits


def odd(name: str, terms: int, limit: D, f: Function) -> Fit:
    return Fit(
        f"`{name}(x) = x + x³ P(x²)`, up to {limit:.3f}",
        terms,
        D(0),
        limit * limit,
        lambda z: (f(z.sqrt()) / z.sqrt() - 1) / z,
        lambda z: z * z.sqrt() / f(z.sqrt()),
    )


def even(name: str, terms: int, limit: D, f: Function) -> Fit:
    return Fit(
        f"`{name}(x) = 1 + x² P(x²)`, up to {limit:.3f}",
        terms,
        D(0),
        limit * limit,
        lambda z: (f(z.sqrt()) - 1) / z,
        lambda z: z / f(z.sqrt()),
    )


def fits(is_single: bool) -> Iterator[tuple[str, Fit]]:
    """The polynomials that both types have. Each range has a margin for a reduction that rounds."""

    def either(single: int, double: int) -> int:
        return single if is_single else double

    half_ln_2, eighth_turn = D("0.347"), D("0.79") if is_single else D("0.786")
    yield "EXP", Fit(
        "`exp(x) = P(x)`, within ln(2) / 2",
        either(7, 12),
        -half_ln_2,
        half_ln_2,
        D.exp,
        lambda x: (-x).exp(),
        (ONE, ONE),
    )
    yield "EXP2", Fit(
        "`2^x = P(x)`, within 1 / 2",
        either(7, 12),
        D("-0.501"),
        D("0.501"),
        lambda x: (x * LN_2).exp(),
        lambda x: (-x * LN_2).exp(),
        (ONE,),
    )
    yield "EXP_M1", Fit(
        "`exp(x) = 1 + x + x² P(x)`, within 0.407",
        either(5, 11),
        D("-0.407"),
        D("0.407"),
        lambda x: (x.exp() - 1 - x) / (x * x),
        lambda x: x * x / (x.exp() - 1),
    )
    yield "SINH", odd("sinh", either(2, 5), half_ln_2, sinh)
    yield "COSH", even("cosh", either(3, 5), half_ln_2, cosh)
    yield "TANH", odd("tanh", either(7, 11), ONE if is_single else D("0.625"), lambda x: sinh(x) / cosh(x))
    yield "SIN", odd("sin", either(3, 6), eighth_turn, sin)
    yield "COS", even("cos", either(4, 7), eighth_turn, cos)
    yield "TAN", odd("tan", either(6, 14), eighth_turn, lambda x: sin(x) / cos(x))
    yield "ASIN", odd("asin", either(5, 12), D("0.5"), asin)
    yield "ATAN", odd("atan", either(8, 19), ONE, atan)

    third = rounded(ONE / 3, either(24, 53))
    yield "ATANH", Fit(
        "`atanh(x) = x + x³ (THIRD + P(x²))`, up to 0.172, for a power that may be the greatest",
        either(4, 8),
        D(0),
        D("0.172") ** 2,
        lambda z: (atanh(z.sqrt()) / z.sqrt() - 1) / z - third,
        lambda z: z * either(104, 745),
    )
    yield "ERF", Fit(
        "`erfc(x) = exp(-x - x P(x))`, until `erf` rounds to one",
        either(9, 23),
        D(0),
        D(either(4, 6)),
        lambda x: -erfc(x).ln() / x - 1,
        lambda x: x * erfc(x) / erf(x) + D(2) ** -either(20, 49),
    )

    def scaled_erfc(v: D) -> D:
        x = 3 * (1 + 2 * v) / (1 - 2 * v)
        return erfc(x) * (x * x).exp() * (1 + 2 * x)

    limit = D("10.125") if is_single else D("27.25")
    yield "ERFC", Fit(
        "`erfc(x) = exp(-x²) (1 + P(x / (x + 3) - 1 / 2)) / (1 + 2x)`, until it underflows",
        either(11, 23),
        D("-0.5"),
        limit / (limit + 3) - D("0.5"),
        lambda v: scaled_erfc(v) - 1,
        lambda v: 1 / scaled_erfc(v),
    )


def fits_of_one_type() -> Iterator[tuple[str, Fit, int]]:
    yield "LN_SINGLE", Fit(
        "`ln(1 + x) = x + x² P(x)`, from -0.293 to 1 / 2",
        9,
        D("-0.293"),
        D("0.5"),
        lambda x: ((1 + x).ln() - x) / (x * x),
        lambda x: x * x / (1 + x).ln(),
    ), 24
    yield "LN_DOUBLE", Fit(
        "`2 atanh(x) = 2x + x³ P(x²)`, up to 1 / 5",
        7,
        D(0),
        D("0.04"),
        lambda z: 2 * (atanh(z.sqrt()) / z.sqrt() - 1) / z,
        lambda z: z / 2,
    ), 53
    yield "ERF_NEAR_SINGLE", Fit(
        "`erf(x) = x + x P(x²)`, up to 1",
        6,
        D(0),
        ONE,
        lambda z: erf(z.sqrt()) / z.sqrt() - 1,
        lambda z: z.sqrt() / erf(z.sqrt()),
    ), 24
    yield "ERF_FAR_SINGLE", Fit(
        "`erfc(x) = 2^P(x)`, from 1 to 4",
        6,
        ONE,
        D(4),
        lambda x: erfc(x).ln() / LN_2,
        lambda x: LN_2 * erfc(x) / erf(x) + D(2) ** -21,
    ), 24


def constants(bits: int) -> Iterator[tuple[str, str, list[D]]]:
    def pair(x: D, first_bits: int = bits) -> list[D]:
        first = rounded(x, first_bits)
        return [first, rounded(x - first, bits)]

    yield "LOG2_E", "`log2(e)`, as a sum", pair(1 / LN_2)
    yield "LOG10_E", "`log10(e)`, as a sum", pair(1 / LN_10)
    yield "LOG10_2", "`log10(2)`, as a sum", pair(LN_2 / LN_10)
    yield "LN_2", "`ln(2)`", [rounded(LN_2, bits)]
    short = pair(LN_2, 15 if bits == 24 else 41)
    yield "SHORT_LN_2", "`ln(2)`, as a sum whose first part times any exponent is exact", short
    yield "THIRD", "`1 / 3`", [rounded(ONE / 3, bits)]
    yield "TWO_OVER_PI", "`2 / π`", [rounded(2 / PI, bits)]

    parts: list[D] = []
    for _ in range(3):
        parts.append(rounded(PI / 2 - sum(parts), bits, floor))
    yield "HALF_PI", "`π / 2`, as a sum of positive parts", parts

    factors = [1 + n * D(2) ** (1 - bits) for n in range(512)]
    products = ([factor, rounded(PI / 2 / factor, bits)] for factor in factors)
    best = min(products, key=lambda both: abs(both[0] * both[1] - PI / 2))
    yield "HALF_PI_FACTORS", "`π / 2`, as a product, which `mul_add` does not round", best


def literal(x: D, bits: int) -> str:
    """The shortest decimal that is read as this float."""
    texts = (f"{x:.{digits}e}" for digits in count())
    return next(text for text in texts if rounded(D(text), bits) == rounded(x, bits)).replace("e+", "e")


def print_list(indent: str, head: str, items: list[str], note: str = "") -> None:
    print(f"{indent}{head} = &[{note}")
    for first in range(0, len(items), 3):
        print(f"{indent}    {', '.join(items[first : first + 3])},")
    print(f"{indent}];")


def print_fit(indent: str, head: str, fit: Fit, bits: int) -> None:
    coefficients, error = fitted(fit, bits)
    items = [literal(each, bits) for each in coefficients]
    print_list(indent, head, items, f" // Off by {error:.2f} × 2^-{bits} of the result.")


def main() -> None:
    print("//! What `derive.py` prints. A polynomial `P` has its lowest coefficient first.\n")
    print('#![allow(clippy::approx_constant, clippy::excessive_precision, reason = "they are derived")]\n')
    print("/// The constants and the polynomials of one type.\npub trait Coefficients: Sized {")
    for name, what, values in constants(24):
        for suffix in suffixes(values):
            print(f"    /// {what}.\n    const {name}{suffix}: Self;")
    for name, fit in fits(is_single=False):
        print(f"    /// {fit.what}.\n    const {name}: &[f64];")
    print("}")
    for ty, bits in ("f32", 24), ("f64", 53):
        print(f"\nimpl Coefficients for {ty} {{")
        for name, _, values in constants(bits):
            for suffix, value in zip(suffixes(values), values):
                print(f"    const {name}{suffix}: Self = {literal(value, bits)};")
        for name, fit in fits(is_single=bits == 24):
            print_fit("    ", f"const {name}: &[f64]", fit, bits)
        print("}")
    for name, fit, bits in fits_of_one_type():
        print(f"\n/// {fit.what}.")
        print_fit("", f"pub(super) const {name}: &[f64]", fit, bits)

    with localcontext() as context:
        context.prec = 420
        scaled = int(2 / pi() * 2 ** (64 * 19))
    words = [f"0x{scaled >> 64 * place & 2**64 - 1:016x}" for place in reversed(range(20))]
    print("\n/// The bits of `2 / π`. The point follows the first word.")
    print_list("", "pub(super) const BITS_OF_TWO_OVER_PI: &[u64]", words)


def suffixes(values: list[D]) -> list[str]:
    return [[""], ["_A", "_B"], ["_A", "_B", "_C"]][len(values) - 1]


main()
