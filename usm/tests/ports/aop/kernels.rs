//! The kernels, in the order of their launches.

use std::array::from_fn;

use usm::prelude::*;

use super::svd::decompose;

pub(super) const WIDE: usize = 256;
pub(super) const NARROW: usize = 128;

/// The fewest paths in the money that a time step's regression is made from.
pub(super) const FEWEST: u32 = 4;

#[derive(Clone, Copy, Data)]
#[repr(C)]
pub(super) struct Put {
    pub(super) strike: f64,
}

#[function]
impl Put {
    pub(super) fn payoff(self, price: f64) -> f64 {
        (self.strike - price).max(0.0)
    }

    pub(super) fn is_in_the_money(self, price: f64) -> bool {
        price < self.strike
    }
}

#[derive(Clone, Copy, Data)]
#[repr(C)]
pub(super) struct Market {
    pub(super) price: f64,
    pub(super) drift: f64,
    pub(super) volatility: f64,
}

/// `prices` has a row for each time step. The last has the payoffs instead.
#[kernel]
pub(super) fn generate_paths(
    item: NdItem,
    paths: usize,
    put: Put,
    market: Market,
    samples: &[f64],
    prices: &[Cell<f64>],
) {
    let [mut at] = item.global_id();
    if at >= paths {
        return;
    }
    let mut price = market.price;
    for _ in 1..samples.len() / paths {
        price *= (market.drift + market.volatility * samples[at]).exp();
        prices[at].set(price);
        at += paths;
    }
    prices[at].set(put.payoff(price * (market.drift + market.volatility * samples[at]).exp()));
}

/// A work-group for each time step.
#[kernel]
pub(super) async fn prepare_svd<const REPAIRED: bool>(
    item: NdItem,
    paths: usize,
    put: Put,
    prices: &[f64],
    is_worthless: &[Cell<u32>],
    svds: &[Cell<[f64; 12]>],
) {
    let (flags, before) = (local![u32; WIDE], local![u32; WIDE + 1]);
    let (count, totals, svd) =
        (&local![u32; 1][0], &local![Vec4<f64>; 1][0], &local![[f64; 12]; 1][0]);
    let ([own], [step]) = (item.local_id(), item.group_id());
    let (mut own_count, mut sums, mut found) = (0, Vec4::splat(0f64), 0);
    if own < 12 {
        svd[own].set(0.0);
    }
    item.barrier().await;

    for path in (own..paths).step_by(WIDE) {
        let price = prices[step * paths + path];
        let in_the_money = u32::from(put.is_in_the_money(price));
        flags[own].set(in_the_money);
        item.barrier().await;
        if own == 0 {
            before[0].set(0);
            for i in 0..WIDE {
                before[i + 1].set(before[i].get() + flags[i].get());
            }
        }
        item.barrier().await;
        let (rank, total) = (before[own].get(), before[WIDE].get());
        if found < 3 {
            if in_the_money != 0 && found + rank < 3 {
                svd[(found + rank) as usize].set(price);
            }
            item.barrier().await;
            found += total;
        }
        if own == 0 {
            count.set(0);
        }
        item.barrier().await;
        count.fetch_or(in_the_money);
        item.barrier().await;
        if count.get() == 0 {
            continue;
        }
        own_count += in_the_money;
        let x = if in_the_money != 0 { price } else { 0.0 };
        sums += Vec4::new(x, x * x, x * x * x, x * x * x * x);
    }
    item.barrier().await;
    if own == 0 {
        count.set(0);
    }
    item.barrier().await;
    count.fetch_add(own_count);
    item.barrier().await;

    // Repair: every work-item makes the test. If only the first does, it misses the barriers below.
    if (REPAIRED || own == 0) && count.get() < FEWEST {
        if own == 0 {
            is_worthless[step].set(1);
        }
    } else {
        if own == 0 {
            totals.set(Vec4::ZERO);
        }
        item.barrier().await;
        totals.x.fetch_add(sums.x);
        totals.y.fetch_add(sums.y);
        totals.z.fetch_add(sums.z);
        totals.w.fetch_add(sums.w);
        item.barrier().await;
        if own == 0 {
            let (first, Vec4 { x, y, z, w }) = (from_fn(|i| svd[i].get()), totals.get());
            svd.set(decompose(first, [f64::from(count.get()), x, y, z, w]));
        }
        item.barrier().await;
        if own < 12 {
            svds[step][own].set(svd[own].get());
        }
    }
}

/// The sum of a work-group's vectors, by atomics as in the original.
#[function]
async fn add_up(item: NdItem, own: Vec3<f64>) -> Vec3<f64> {
    let totals = &local![Vec3<f64>; 1][0];
    if item.local_id()[0] == 0 {
        totals.set(Vec3::ZERO);
    }
    item.barrier().await;
    totals.x.fetch_add(own.x);
    totals.y.fetch_add(own.y);
    totals.z.fetch_add(own.z);
    item.barrier().await;
    totals.get()
}

#[function]
fn reciprocal(x: f64) -> f64 {
    if x != 0.0 { 1.0 / x } else { 0.0 }
}

#[kernel]
pub(super) async fn partial_beta(
    item: NdItem,
    put: Put,
    svd: &[[f64; 12]],
    prices: &[f64],
    cashflows: &[f64],
    is_worthless: &[u32],
    betas: &[Cell<Vec3<f64>>],
) {
    let shared = &local![[f64; 12]; 1][0];
    if is_worthless[0] != 0 {
        return;
    }
    let [own] = item.local_id();
    if own < 12 {
        shared[own].set(svd[0][own]);
    }
    item.barrier().await;
    let [r00, r01, r02, r11, r12, r22, w00, w01, w02, w11, w12, w22] = shared.get();
    let (q0, mut beta) = (reciprocal(r00), Vec3::splat(0f64));
    for path in item.strided(prices.len()) {
        let price = prices[path];
        let q1 = (price - q0 * r01) * reciprocal(r11);
        let q2 = (price * price - q0 * r02 - q1 * r12) * reciprocal(r22);
        let cashflow = if put.is_in_the_money(price) { cashflows[path] } else { 0.0 };
        beta += Vec3::new(w00 * q0 + w01 * q1 + w02 * q2, w11 * q1 + w12 * q2, w22 * q2) * cashflow;
    }
    let total = add_up(item, beta).await;
    if own == 0 {
        betas[item.group_id()[0]].set(total);
    }
}

#[kernel]
pub(super) async fn final_beta(item: NdItem, is_worthless: &[u32], betas: &[Cell<Vec3<f64>>]) {
    let [own] = item.local_id();
    if is_worthless[0] != 0 {
        if own == 0 {
            betas[0].set(Vec3::ZERO);
        }
        return;
    }
    let total = add_up(item, betas[own].get()).await;
    if own == 0 {
        betas[0].set(total);
    }
}

#[kernel]
pub(super) fn update_cashflows(
    item: NdItem,
    put: Put,
    discount: f64,
    betas: &[Vec3<f64>],
    prices: &[f64],
    is_worthless: &[u32],
    cashflows: &[Cell<f64>],
) {
    for path in item.strided(prices.len()) {
        let held = discount * cashflows[path].get();
        if is_worthless[0] != 0 {
            cashflows[path].set(held);
            continue;
        }
        let (price, payoff) = (prices[path], put.payoff(prices[path]));
        let estimate = discount * betas[0].dot(Vec3::new(1.0, price, price * price));
        cashflows[path].set(if payoff <= 1e-8 || payoff <= estimate { held } else { payoff });
    }
}

/// The sum of a work-group's numbers, by atomics as in the original.
#[function]
async fn total(item: NdItem, own: f64) -> f64 {
    let sum = &local![f64; 1][0];
    if item.local_id()[0] == 0 {
        sum.set(0.0);
    }
    item.barrier().await;
    sum.fetch_add(own);
    item.barrier().await;
    sum.get()
}

#[kernel]
pub(super) async fn partial_sums(item: NdItem, cashflows: &[f64], sums: &[Cell<f64>]) {
    let [path] = item.global_id();
    let sum = total(item, cashflows.get(path).copied().unwrap_or(0.0)).await;
    if item.local_id()[0] == 0 {
        sums[item.group_id()[0]].set(sum);
    }
}

#[kernel]
pub(super) async fn final_sum(item: NdItem, paths: usize, discount: f64, sums: &[Cell<f64>]) {
    let [own] = item.local_id();
    let part = (own..sums.len()).step_by(NARROW).map(|i| sums[i].get()).sum();
    let sum = total(item, part).await;
    if own == 0 {
        sums[0].set(discount * sum / paths as f64);
    }
}
