use glam::{DVec3, IVec2, Mat3, Mat4, Quat, UVec3, Vec2, Vec3, Vec4};
use usm::{Capability, Closure, Data, DeviceArray, Queue, closure, function, kernel};

use crate::on_each_device;

#[kernel]
fn apply<R: Data, F: Closure<(Vec4, Vec4), Output = R>>(f: F, pair: &[Vec4; 2], result: &mut R) {
    *result = f.call((pair[0], pair[1]));
}

/// Tries `f` on each pair of some vectors. As text, all NaNs are alike and the two zeros differ.
fn compare<R: Data + std::fmt::Debug>(
    q: &Queue,
    f: impl Closure<(Vec4, Vec4), Output = R>,
) -> usm::Result<()> {
    let vectors = [
        Vec4::new(0.3, -1.7, 2.9, 0.11),
        Vec4::new(-5.1, 0.7, 1e-3, 33.3),
        Vec4::new(2.5, 7.7, -0.9, -1.3),
        Vec4::new(1.5, f32::NAN, f32::INFINITY, -4.0),
        Vec4::ZERO,
    ];
    let pairs = vectors.map(|a| vectors.map(|b| [a, b])).concat();
    let mut found = DeviceArray::zeroed(q, pairs.len())?;
    q.launch(pairs.len(), apply(f, &DeviceArray::from_slice(q, &pairs)?, &mut found))?;
    for ([a, b], found) in pairs.into_iter().zip(found.to_vec()?) {
        assert_eq!(format!("{found:?}"), format!("{:?}", f.call((a, b))), "for {a} and {b}");
    }
    Ok(())
}

fn on_exact_devices(test: impl Fn(&Queue) -> usm::Result<()>) {
    on_each_device(|q| {
        match [Capability::ExactF32, Capability::F64].map(|each| q.device().supports(each)) {
            [true, true] => test(q),
            _ => {
                println!("skipped: it has no `f64`, or does not divide exactly");
                Ok(())
            }
        }
    });
}

#[function]
fn doubled<T: std::ops::Add<Output = T> + Default + Copy>(value: T) -> T {
    T::default() + value + value
}

#[test]
fn vectors_give_what_glam_does() {
    on_exact_devices(|q| {
        compare(
            q,
            closure!(|a: Vec4, b: Vec4| {
                let mut own = a;
                own += b;
                own *= 0.3;
                own[usize::from(b.x > 0.0)] = a[3];
                [
                    own,
                    a - b,
                    a * b,
                    a / b,
                    2.0 / a,
                    -a,
                    doubled(a),
                    a.min(b),
                    a.max(b),
                    a.clamp(Vec4::NEG_ONE, Vec4::ONE),
                    a.abs(),
                    a.signum(),
                    a.floor(),
                    a.ceil(),
                    a.round(),
                    a.trunc(),
                    a.fract(),
                    a.recip(),
                    a.normalize(),
                    a.normalize_or_zero(),
                    a.lerp(b, 0.3),
                    a.reflect(b),
                    a.mul_add(b, a),
                    Vec4::from(b.to_array()),
                    a.truncate().cross(b.truncate()).extend(a.truncate().max_element()),
                    Vec4::new(a.dot(b), a.length(), a.distance(b), a.element_product()),
                    Vec4::new(a.min_element(), a.max_element(), a.element_sum(), a.length_recip()),
                    Vec4::splat(f32::from(
                        u8::from(a == b) + 2 * u8::from(a.is_nan()) + 4 * u8::from(b.is_finite()),
                    )),
                ]
            }),
        )?;
        compare(
            q,
            closure!(|a: Vec4, b: Vec4| {
                let small = |v: Vec4| Vec2::new(v.x, v.w).as_ivec2();
                let cell = UVec3::new(3, 4, 5) * 7
                    / a.truncate().as_uvec3().clamp(UVec3::ONE, UVec3::splat(9));
                let wide = DVec3::new(a.x.into(), b.w.into(), 0.1).normalize();
                let moved =
                    (small(a) * 3 - small(b).abs() + IVec2::X).as_vec2().extend(wide.x as f32);
                [moved, cell.as_vec3()]
            }),
        )
    });
}

#[test]
fn rotations_and_matrices_give_what_glam_does() {
    on_exact_devices(|q| {
        compare(
            q,
            closure!(|a: Vec4, b: Vec4| {
                let (p, r, v) = (Quat::from_vec4(a), Quat::from_vec4(b), b.truncate());
                [
                    p * r,
                    p.inverse(),
                    p.normalize(),
                    Quat::default(),
                    Quat::from_vec4((p * v).extend(p.dot(r))),
                ]
            }),
        )?;
        compare(
            q,
            closure!(|a: Vec4, b: Vec4| {
                let (m, v) = (
                    Mat4::from_cols(a, b, a * b, Vec4::new(0.1, 0.2, 0.3, 0.7)),
                    (a + b).truncate(),
                );
                let n = Mat3::from_cols(a.truncate(), v, Vec3::new(0.7, 0.2, 0.3));
                let points = [
                    m.transform_point3(v),
                    m.transform_vector3(v),
                    m.project_point3(v),
                    (n * n) * v,
                ];
                let [x, y, z, w] = points.map(|point| point.extend(n.determinant()));
                [
                    m * m.transpose(),
                    Mat4::default(),
                    Mat4::from_cols(x, y, z, w),
                    Mat4::from_cols(m * b, m.row(2), m.col(1), a),
                ]
            }),
        )
    });
}
