//! The price of an American option, by Longstaff and Schwartz's method. `prepare_svd` has barriers in
//! a loop that starts at the work-item's id, and under values that it reads from local memory.

mod kernels;
mod svd;

use kernels::*;
use usm::prelude::*;
use usm::random::Rng;

use crate::support::on_each_device;

const STEPS: usize = 8;
const NEEDS: &[Capability] = &[Capability::F64, Capability::Atomics64];
const MARKET: Market = Market { price: 3.6, drift: 0.005, volatility: 0.07 };
const DISCOUNT: f64 = 0.9925;

/// A normal sample for each time step of each path.
fn samples(paths: usize) -> Vec<f64> {
    let mut rng = Rng::new(3, 0);
    (0..STEPS * paths).map(|_| rng.normal()).collect()
}

/// The price, and at how many time steps too few paths are in the money.
fn on_device<const REPAIRED: bool>(q: &Queue, put: Put, paths: usize) -> usm::Result<(f64, u32)> {
    let groups = |count: usize, size: usize| NdRange::new([count * size], [size]);
    let samples = DeviceArray::from_slice(q, &samples(paths))?;
    let mut prices = DeviceArray::zeroed(q, STEPS * paths)?;
    q.launch(
        groups(paths.div_ceil(WIDE), WIDE),
        generate_paths(paths, put, MARKET, &samples, &mut prices),
    )?;

    let (mut is_worthless, mut svds) =
        (DeviceArray::zeroed(q, STEPS)?, DeviceArray::zeroed(q, STEPS)?);
    q.launch(
        groups(STEPS - 1, WIDE),
        prepare_svd::<REPAIRED>(paths, put, &prices, &mut is_worthless, &mut svds),
    )?
    .wait()?;

    let mut betas = DeviceArray::zeroed(q, NARROW)?;
    for step in (0..STEPS - 1).rev() {
        let (svd, is_worthless) = (&svds.slice(step..), &is_worthless.slice(step..));
        let (earlier, mut cashflows) = prices.split_at_mut((STEPS - 1) * paths);
        let prices = &earlier.slice(step * paths..(step + 1) * paths);
        q.launch(
            groups(NARROW, NARROW),
            partial_beta(put, svd, prices, &cashflows, is_worthless, &mut betas),
        )?;
        q.launch(groups(1, NARROW), final_beta(is_worthless, &mut betas))?;
        q.launch(
            groups(5, NARROW),
            update_cashflows(put, DISCOUNT, &betas, prices, is_worthless, &mut cashflows),
        )?;
    }
    let cashflows = prices.slice((STEPS - 1) * paths..);
    let mut sums = DeviceArray::zeroed(q, paths.div_ceil(NARROW))?;
    q.launch(groups(sums.len(), NARROW), partial_sums(&cashflows, &mut sums))?;
    q.launch(groups(1, NARROW), final_sum(paths, DISCOUNT, &mut sums))?;
    Ok((sums.to_vec()?[0], is_worthless.to_vec()?.iter().sum()))
}

/// The parabola that is nearest to some points, at each of them, by Gram and Schmidt's method.
fn fitted(xs: &[f64], ys: &[f64]) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let projection = |of: &[f64], basis: &[Vec<f64>]| {
        let weights = Vec::from_iter(basis.iter().map(|axis| dot(of, axis) / dot(axis, axis)));
        Vec::from_iter(
            (0..of.len())
                .map(|i| basis.iter().zip(&weights).map(|(axis, w)| axis[i] * w).sum::<f64>()),
        )
    };
    let mut basis = Vec::new();
    for power in 0..3 {
        let column = Vec::from_iter(xs.iter().map(|x| x.powi(power)));
        basis.push(
            column.iter().zip(projection(&column, &basis)).map(|(x, known)| x - known).collect(),
        );
    }
    projection(ys, &basis)
}

fn in_plain_rust(put: Put, paths: usize) -> (f64, u32) {
    let mut now = vec![MARKET.price; paths];
    let mut prices = Vec::from_iter(samples(paths).chunks(paths).map(|samples| {
        now.iter_mut()
            .zip(samples)
            .for_each(|(price, x)| *price *= (MARKET.drift + MARKET.volatility * x).exp());
        now.clone()
    }));
    let mut cashflows =
        Vec::from_iter(prices.pop().unwrap().into_iter().map(|price| put.payoff(price)));
    let mut worthless = 0;
    for prices in prices.iter().rev() {
        cashflows.iter_mut().for_each(|cashflow| *cashflow *= DISCOUNT);
        let chosen = Vec::from_iter((0..paths).filter(|&path| put.is_in_the_money(prices[path])));
        if chosen.len() < FEWEST as usize {
            worthless += 1;
            continue;
        }
        let (xs, ys): (Vec<_>, Vec<_>) =
            chosen.iter().map(|&path| (prices[path], cashflows[path])).unzip();
        for (path, estimate) in chosen.into_iter().zip(fitted(&xs, &ys)) {
            if put.payoff(prices[path]) > estimate.max(1e-8) {
                cashflows[path] = put.payoff(prices[path]);
            }
        }
    }
    (DISCOUNT * cashflows.iter().sum::<f64>() / paths as f64, worthless)
}

#[track_caller]
fn assert_near((got, skipped): (f64, u32), (expected, worthless): (f64, u32)) {
    assert!((got - expected).abs() < 1e-9 * expected, "the price is {got}, and not {expected}");
    assert_eq!(skipped, worthless);
}

#[track_caller]
fn assert_misses_a_barrier(result: usm::Result<(f64, u32)>) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    let words = ["`prepare_svd`", "only some work-items of a work-group", "kernels.rs:"];
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn an_option_is_priced_as_the_original_is_written() {
    let put = Put { strike: 4.0 };
    on_each_device(NEEDS, |q| {
        assert_near(on_device::<false>(q, put, 2048)?, in_plain_rust(put, 2048));
        Ok(())
    });
}

#[test]
fn an_option_that_starts_far_out_of_the_money_needs_the_repair() {
    let put = Put { strike: 2.7 };
    let expected = in_plain_rust(put, 2048);
    assert!(
        (1..STEPS as u32 - 1).contains(&expected.1),
        "some time steps are worthless, and some not"
    );
    on_each_device(NEEDS, |q| {
        assert_misses_a_barrier(on_device::<false>(q, put, 2048));
        assert_near(on_device::<true>(q, put, 2048)?, expected);
        Ok(())
    });
}

#[test]
fn paths_that_do_not_fill_the_last_round_are_a_fault() {
    on_each_device(NEEDS, |q| {
        assert_misses_a_barrier(on_device::<true>(q, Put { strike: 4.0 }, 2000));
        Ok(())
    });
}
