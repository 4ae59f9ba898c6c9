//! What `derive.py` prints. A polynomial `P` has its lowest coefficient first.

#![allow(clippy::approx_constant, clippy::excessive_precision, reason = "they are derived")]

/// The constants and the polynomials of one type.
pub trait Coefficients: Sized {
    /// `log2(e)`, as a sum.
    const LOG2_E_A: Self;
    /// `log2(e)`, as a sum.
    const LOG2_E_B: Self;
    /// `log10(e)`, as a sum.
    const LOG10_E_A: Self;
    /// `log10(e)`, as a sum.
    const LOG10_E_B: Self;
    /// `log10(2)`, as a sum.
    const LOG10_2_A: Self;
    /// `log10(2)`, as a sum.
    const LOG10_2_B: Self;
    /// `ln(2)`.
    const LN_2: Self;
    /// `ln(2)`, as a sum whose first part times any exponent is exact.
    const SHORT_LN_2_A: Self;
    /// `ln(2)`, as a sum whose first part times any exponent is exact.
    const SHORT_LN_2_B: Self;
    /// `1 / 3`.
    const THIRD: Self;
    /// `2 / π`.
    const TWO_OVER_PI: Self;
    /// `π / 2`, as a sum of positive parts.
    const HALF_PI_A: Self;
    /// `π / 2`, as a sum of positive parts.
    const HALF_PI_B: Self;
    /// `π / 2`, as a sum of positive parts.
    const HALF_PI_C: Self;
    /// `π / 2`, as a product, which `mul_add` does not round.
    const HALF_PI_FACTORS_A: Self;
    /// `π / 2`, as a product, which `mul_add` does not round.
    const HALF_PI_FACTORS_B: Self;
    /// `exp(x) = P(x)`, within ln(2) / 2.
    const EXP: &[f64];
    /// `2^x = P(x)`, within 1 / 2.
    const EXP2: &[f64];
    /// `exp(x) = 1 + x + x² P(x)`, within 0.407.
    const EXP_M1: &[f64];
    /// `sinh(x) = x + x³ P(x²)`, up to 0.347.
    const SINH: &[f64];
    /// `cosh(x) = 1 + x² P(x²)`, up to 0.347.
    const COSH: &[f64];
    /// `tanh(x) = x + x³ P(x²)`, up to 0.625.
    const TANH: &[f64];
    /// `sin(x) = x + x³ P(x²)`, up to 0.786.
    const SIN: &[f64];
    /// `cos(x) = 1 + x² P(x²)`, up to 0.786.
    const COS: &[f64];
    /// `tan(x) = x + x³ P(x²)`, up to 0.786.
    const TAN: &[f64];
    /// `asin(x) = x + x³ P(x²)`, up to 0.500.
    const ASIN: &[f64];
    /// `atan(x) = x + x³ P(x²)`, up to 1.000.
    const ATAN: &[f64];
    /// `atanh(x) = x + x³ (THIRD + P(x²))`, up to 0.172, for a power that may be the greatest.
    const ATANH: &[f64];
    /// `erfc(x) = exp(-x - x P(x))`, until `erf` rounds to one.
    const ERF: &[f64];
    /// `erfc(x) = exp(-x²) (1 + P(x / (x + 3) - 1 / 2)) / (1 + 2x)`, until it underflows.
    const ERFC: &[f64];
}

impl Coefficients for f32 {
    const LOG2_E_A: Self = 1.442695e0;
    const LOG2_E_B: Self = 1.925963e-8;
    const LOG10_E_A: Self = 4.342945e-1;
    const LOG10_E_B: Self = -1.010305e-8;
    const LOG10_2_A: Self = 3.0103e-1;
    const LOG10_2_B: Self = -1.4320989e-8;
    const LN_2: Self = 6.931472e-1;
    const SHORT_LN_2_A: Self = 6.9314575e-1;
    const SHORT_LN_2_B: Self = 1.4286068e-6;
    const THIRD: Self = 3.3333334e-1;
    const TWO_OVER_PI: Self = 6.3661975e-1;
    const HALF_PI_A: Self = 1.5707963e0;
    const HALF_PI_B: Self = 7.5497894e-8;
    const HALF_PI_C: Self = 5.3903025e-15;
    const HALF_PI_FACTORS_A: Self = 1.0000601e0;
    const HALF_PI_FACTORS_B: Self = 1.570702e0;
    const EXP: &[f64] = &[ // Off by 0.05 × 2^-24 of the result.
        1e0, 1e0, 4.9999994e-1,
        1.666652e-1, 4.166824e-2, 8.368827e-3,
        1.382324e-3,
    ];
    const EXP2: &[f64] = &[ // Off by 0.07 × 2^-24 of the result.
        1e0, 6.931472e-1, 2.4022643e-1,
        5.550358e-2, 9.618993e-3, 1.3391685e-3,
        1.5201257e-4,
    ];
    const EXP_M1: &[f64] = &[ // Off by 0.59 × 2^-24 of the result.
        4.9999994e-1, 1.6666433e-1, 4.16679e-2,
        8.379075e-3, 1.3870503e-3,
    ];
    const SINH: &[f64] = &[ // Off by 0.22 × 2^-24 of the result.
        1.6666543e-1, 8.366557e-3,
    ];
    const COSH: &[f64] = &[ // Off by 0.00 × 2^-24 of the result.
        5e-1, 4.1666456e-2, 1.3935778e-3,
    ];
    const TANH: &[f64] = &[ // Off by 0.08 × 2^-24 of the result.
        -3.3333296e-1, 1.3332346e-1, -5.3879857e-2,
        2.1486748e-2, -7.946176e-3, 2.301384e-3,
        -3.5845104e-4,
    ];
    const SIN: &[f64] = &[ // Off by 0.07 × 2^-24 of the result.
        -1.6666654e-1, 8.332114e-3, -1.9509417e-4,
    ];
    const COS: &[f64] = &[ // Off by 0.00 × 2^-24 of the result.
        -5e-1, 4.1666646e-2, -1.3887304e-3,
        2.44312e-5,
    ];
    const TAN: &[f64] = &[ // Off by 0.33 × 2^-24 of the result.
        3.333314e-1, 1.333922e-1, 5.3376257e-2,
        2.4556125e-2, 2.9160653e-3, 9.507137e-3,
    ];
    const ASIN: &[f64] = &[ // Off by 0.08 × 2^-24 of the result.
        1.6666752e-1, 7.49531e-2, 4.546902e-2,
        2.4185503e-2, 4.2157013e-2,
    ];
    const ATAN: &[f64] = &[ // Off by 0.28 × 2^-24 of the result.
        -3.3333153e-1, 1.9993767e-1, -1.4211003e-1,
        1.06657855e-1, -7.5517245e-2, 4.3205883e-2,
        -1.6364163e-2, 2.919734e-3,
    ];
    const ATANH: &[f64] = &[ // Off by 0.01 × 2^-24 of the result.
        -1.5146828e-8, 2.000017e-1, 1.426848e-1,
        1.17945686e-1,
    ];
    const ERF: &[f64] = &[ // Off by 0.10 × 2^-24 of the result.
        1.2837917e-1, 6.3661945e-1, 1.0277813e-1,
        -1.915707e-2, -1.4797291e-4, 1.6497285e-3,
        -6.207195e-4, 1.1349536e-4, -8.707393e-6,
    ];
    const ERFC: &[f64] = &[ // Off by 0.14 × 2^-24 of the result.
        2.5300807e-1, -2.712423e-1, -1.9025084e-1,
        1.0371711e0, -1.9082848e0, 2.1855304e0,
        -1.5238074e0, 3.2686222e-1, 5.1562035e-1,
        -3.854424e-1, -2.6454198e-1,
    ];
}

impl Coefficients for f64 {
    const LOG2_E_A: Self = 1.4426950408889634e0;
    const LOG2_E_B: Self = 2.0355273740931033e-17;
    const LOG10_E_A: Self = 4.342944819032518e-1;
    const LOG10_E_B: Self = 1.098319650216765e-17;
    const LOG10_2_A: Self = 3.010299956639812e-1;
    const LOG10_2_B: Self = -2.8037281277851704e-18;
    const LN_2: Self = 6.931471805599453e-1;
    const SHORT_LN_2_A: Self = 6.931471805601177e-1;
    const SHORT_LN_2_B: Self = -1.7239444525614835e-13;
    const THIRD: Self = 3.333333333333333e-1;
    const TWO_OVER_PI: Self = 6.366197723675814e-1;
    const HALF_PI_A: Self = 1.5707963267948966e0;
    const HALF_PI_B: Self = 6.123233995736765e-17;
    const HALF_PI_C: Self = 1.0828566739219139e-32;
    const HALF_PI_FACTORS_A: Self = 1.000000000000004e0;
    const HALF_PI_FACTORS_B: Self = 1.5707963267948903e0;
    const EXP: &[f64] = &[ // Off by 0.03 × 2^-53 of the result.
        1e0, 1e0, 5.000000000000011e-1,
        1.6666666666666424e-1, 4.1666666666526554e-2, 8.333333333486832e-3,
        1.3888888944528078e-3, 1.9841269523546755e-4, 2.480149219459452e-5,
        2.7557570710547448e-6, 2.7630566341019096e-7, 2.5005201514656923e-8,
    ];
    const EXP2: &[f64] = &[ // Off by 0.05 × 2^-53 of the result.
        1e0, 6.931471805599453e-1, 2.4022650695910133e-1,
        5.55041086648223e-2, 9.618129107593324e-3, 1.333355814637044e-3,
        1.5403530458134063e-4, 1.5252733816070055e-5, 1.3215434760173863e-6,
        1.0178082170091104e-7, 7.07387534825388e-9, 4.45067595702699e-10,
    ];
    const EXP_M1: &[f64] = &[ // Off by 0.02 × 2^-53 of the result.
        5e-1, 1.6666666666666716e-1, 4.166666666666638e-2,
        8.333333333291268e-3, 1.388888888901544e-3, 1.9841269958417208e-4,
        2.4801587131916607e-5, 2.755717691649505e-6, 2.755738501677089e-7,
        2.51305359199502e-8, 2.0893792320708427e-9,
    ];
    const SINH: &[f64] = &[ // Off by 0.00 × 2^-53 of the result.
        1.6666666666666677e-1, 8.333333333321431e-3, 1.9841269886621414e-4,
        2.755724371018256e-6, 2.5109213050984314e-8,
    ];
    const COSH: &[f64] = &[ // Off by 0.03 × 2^-53 of the result.
        5.000000000000013e-1, 4.1666666666511525e-2, 1.388888894790703e-3,
        2.480148909585448e-5, 2.7631566039956927e-7,
    ];
    const TANH: &[f64] = &[ // Off by 0.09 × 2^-53 of the result.
        -3.3333333333332854e-1, 1.3333333333261974e-1, -5.39682539312238e-2,
        2.186948757525051e-2, -8.863220993068152e-3, 3.591989105684894e-3,
        -1.454958564041853e-3, 5.863156058006034e-4, -2.2856247600620542e-4,
        7.714253956693802e-5, -1.6071736433782766e-5,
    ];
    const SIN: &[f64] = &[ // Off by 0.03 × 2^-53 of the result.
        -1.666666666666663e-1, 8.333333333321896e-3, -1.9841269829429885e-4,
        2.7557313569811953e-6, -2.5050740072117408e-8, 1.5895799347142345e-10,
    ];
    const COS: &[f64] = &[ // Off by 0.00 × 2^-53 of the result.
        -5e-1, 4.166666666666659e-2, -1.3888888888872325e-3,
        2.480158728844419e-5, -2.755731407183853e-7, 2.087568728795993e-9,
        -1.1357877230739307e-11,
    ];
    const TAN: &[f64] = &[ // Off by 0.11 × 2^-53 of the result.
        3.3333333333332765e-1, 1.333333333341629e-1, 5.396825392588529e-2,
        2.186948962758309e-2, 8.863218903892457e-3, 3.5922914212151917e-3,
        1.4547437507896476e-3, 5.951245762154538e-4, 2.222031873554736e-4,
        1.3688997776700246e-4, -2.690088305812369e-5, 8.992644737561505e-5,
        -4.513311874130314e-5, 2.0925116897957626e-5,
    ];
    const ASIN: &[f64] = &[ // Off by 0.13 × 2^-53 of the result.
        1.6666666666665408e-1, 7.500000000337052e-2, 4.4642856828332675e-2,
        3.0381959135899982e-2, 2.2371758089803163e-2, 1.7359704028587424e-2,
        1.3885243700890646e-2, 1.2169152988929918e-2, 6.528243077655743e-3,
        1.9527505042270275e-2, -1.6223030448969934e-2, 3.1911418510051776e-2,
    ];
    const ATAN: &[f64] = &[ // Off by 0.26 × 2^-53 of the result.
        -3.3333333333331855e-1, 1.99999999997545e-1, -1.4285714271309688e-1,
        1.111111067811622e-1, -9.090901225707576e-2, 7.69221283215715e-2,
        -6.665859662205646e-2, 5.8773041354418784e-2, -5.239218918112656e-2,
        4.673908181099305e-2, -4.092544761858615e-2, 3.406618777242719e-2,
        -2.582463190269821e-2, 1.697583907587495e-2, -9.182894389027092e-3,
        3.8550627782778617e-3, -1.163730596554164e-3, 2.2294447377149928e-4,
        -2.025035505393244e-5,
    ];
    const ATANH: &[f64] = &[ // Off by 0.06 × 2^-53 of the result.
        -1.1122231212641177e-17, 2.0000000000003235e-1, 1.4285714284507334e-1,
        1.111111132877032e-1, 9.09088740195113e-2, 7.693564261963869e-2,
        6.624632174883123e-2, 6.62955666075721e-2,
    ];
    const ERF: &[f64] = &[ // Off by 0.76 × 2^-53 of the result.
        1.2837916709551248e-1, 6.366197723676155e-1, 1.027726032998646e-1,
        -1.9128446958900938e-2, -2.0919527812073333e-4, 1.6962108673054632e-3,
        -5.901483980998233e-4, 2.5960441943953505e-5, 6.427738821586625e-5,
        -2.9300705753219487e-5, 2.7642657696413507e-6, 3.5986075446179444e-6,
        -2.45831359604969e-6, 8.725853840342605e-7, -1.8393802458101203e-7,
        1.2409642345678626e-8, 6.489055273452012e-9, -2.833911949839149e-9,
        6.216815057857118e-10, -8.742920709035052e-11, 7.971939040795217e-12,
        -4.327766441781707e-13, 1.067598223985351e-14,
    ];
    const ERFC: &[f64] = &[ // Off by 0.25 × 2^-53 of the result.
        2.5300805826972966e-1, -2.712422122491611e-1, -1.902491774138046e-1,
        1.0371612696215284e0, -1.9083786146451625e0, 2.1858568750814427e0,
        -1.5213129547448714e0, 3.237621479147326e-1, 4.8350472841644715e-1,
        -3.992739693063886e-1, -1.0768349596027846e-1, 2.5620029996670246e-1,
        2.0269803799353763e-2, -1.6462219517408613e-1, -1.193633337742928e-2,
        1.1343008454734235e-1, 2.292507811989192e-2, -7.890085541432841e-2,
        -3.437178094445116e-2, 4.702780011695899e-2, 3.3953644486025066e-2,
        -1.6443164195117484e-2, -1.646566149875739e-2,
    ];
}

/// `ln(1 + x) = x + x² P(x)`, from -1 / 4 to 1 / 2.
pub(super) const LN_SINGLE: &[f64] = &[ // Off by 0.09 × 2^-24 of the result.
    -5e-1, 3.3333454e-1, -2.5000116e-1,
    1.9990718e-1, -1.6646448e-1, 1.4478527e-1,
    -1.3169388e-1, 1.0479882e-1, -4.517996e-2,
];

/// `2 atanh(x) = 2x + x³ P(x²)`, up to 1 / 5.
pub(super) const LN_DOUBLE: &[f64] = &[ // Off by 0.13 × 2^-53 of the result.
    6.666666666667271e-1, 3.9999999996160596e-1, 2.8571429395436054e-1,
    2.2222138492061133e-1, 1.8186356390665404e-1, 1.525018311953863e-1,
    1.536822786440213e-1,
];

/// `erf(x) = x + x P(x²)`, up to 1.
pub(super) const ERF_NEAR_SINGLE: &[f64] = &[ // Off by 0.68 × 2^-24 of the result.
    1.2837912e-1, -3.7612325e-1, 1.1280175e-1,
    -2.6711227e-2, 4.917484e-3, -5.6312163e-4,
];

/// `erfc(x) = 2^P(x)`, from 1 to 4.
pub(super) const ERF_FAR_SINGLE: &[f64] = &[ // Off by 0.28 × 2^-24 of the result.
    -3.8031866e-3, -1.6122972e0, -9.4399726e-1,
    -1.2802052e-1, 2.1366626e-2, -1.6652971e-3,
];

/// The bits of `2 / π`. The point follows the first word.
pub(super) const BITS_OF_TWO_OVER_PI: &[u64] = &[
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0,
    0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
];
