//! The pull of all bodies on each. A body's `w` is its mass.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, FEW, close, uniform};

const SOFTENING: f32 = 0.01;

#[kernel(fp_contract)]
fn accelerate(item: NdItem, bodies: &[Vec4<f32>], out: &mut Vec4<f32>) {
    let own = bodies[item.global_id()[0]];
    let (mut x, mut y, mut z) = (0.0, 0.0, 0.0);
    for other in bodies {
        let (dx, dy, dz) = (other.x - own.x, other.y - own.y, other.z - own.z);
        let inverse = (dx * dx + dy * dy + dz * dz + SOFTENING).rsqrt();
        let pull = other.w * inverse * inverse * inverse;
        x += dx * pull;
        y += dy * pull;
        z += dz * pull;
    }
    *out = Vec4::new(x, y, z, 0.0);
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, n) = (bench.q, bench.size(1 << 17, 1 << 12, 512));
    let values = Vec::from_iter((0..n).map(|i| {
        let [x, y, z, mass] = [0, 1, 2, 3].map(|part| uniform(4 * i + part));
        Vec4::new(x, y, z, mass / n as f32)
    }));
    let (bodies, mut out) = (DeviceArray::from_slice(q, &values)?, DeviceArray::zeroed(q, n)?);
    let range = NdRange::new([n], [256]);
    bench.time("accelerate", &mut || q.launch(range, accelerate(&bodies, &mut out)))?;
    bench.check(&out, FEW / 4, |i, value| {
        let mut sum = [0.0; 3];
        for other in &values {
            let offset = *other - values[i];
            let offset = [offset.x, offset.y, offset.z].map(f64::from);
            let squared = offset.iter().map(|d| d * d).sum::<f64>() + f64::from(SOFTENING);
            let pull = f64::from(other.w) / (squared * squared.sqrt());
            sum = [0, 1, 2].map(|axis| sum[axis] + offset[axis] * pull);
        }
        value.to_array().into_iter().zip(sum).all(|(part, sum)| close(part, sum, 1e-3))
    })
}
