use nalgebra::{Matrix2x3, Point3, RowVector2, SMatrix, SVector, Vector2, Vector3, Vector6};
use usm::prelude::*;

use crate::on_each_device;

#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C)]
struct Body {
    at: Point3<i32>,
    map: Matrix2x3<i32>,
    row: RowVector2<i32>,
    long: Vector6<i32>,
}

const UP: Vector3<i32> = Vector3::new(0, 7, 1);

#[function]
fn stir(mut body: Body, i: usize) -> Body {
    let (at, map) = (body.at, &mut body.map);
    (map.m12, map.m23) = (map.m21 + at.x, map.m13 * at[i]);
    map[(i % 2, i)] += UP[i] + UP.y;
    map[i + 3] -= map.data.0[i][1];
    body.row.y = body.row[i / 2] + at.coords.z;
    let element = &mut body.long.b;
    *element = body.row.x + map[1];
    body.long.a += body.long.w + body.long[i + 1];
    body.at.coords = const { Vector3::new(4, 5, 6) };
    body.at[i] = at.y;
    body
}

#[test]
fn every_spelling_reaches_the_element_that_nalgebra_means() {
    #[kernel]
    fn stir_all(item: Item, body: Body, cells: &[Cell<Body>]) {
        let [i] = item.id();
        cells[i].set(stir(body, i));
        cells[i].at.set(stir(cells[i].get(), 2 - i).at);
    }

    let body = Body {
        at: Point3::new(2, 3, 5),
        map: Matrix2x3::new(10, 20, 30, 40, 50, 60),
        row: RowVector2::new(100, 200),
        long: Vector6::new(1000, 2000, 3000, 4000, 5000, 6000),
    };
    let expected = [0, 1, 2].map(|i| Body { at: stir(stir(body, i), 2 - i).at, ..stir(body, i) });
    on_each_device(|q| {
        let mut bodies = DeviceArray::zeroed(q, 3)?;
        q.launch(3, stir_all(body, &mut bodies))?;
        assert_eq!(bodies.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_generic_product_agrees_with_nalgebra() {
    #[kernel]
    fn multiply<T: Number, const R: usize, const C: usize>(
        m: SMatrix<T, R, C>,
        v: &SVector<T, C>,
        out: &mut SVector<T, R>,
    ) {
        for row in 0..R {
            for column in 0..C {
                out[row] += m[(row, column)] * v[column];
            }
        }
    }

    on_each_device(|q| {
        let m = Matrix2x3::new(1f32, 2.0, 3.0, -4.0, 0.5, 6.0);
        let vectors = [Vector3::new(1.0, 10.0, 100.0), Vector3::y()];
        let (input, mut out) = (SharedArray::from_slice(q, &vectors)?, SharedArray::zeroed(q, 2)?);
        q.launch(2, multiply(m, &input, &mut out))?;
        assert_eq!(*out.read()?, vectors.map(|v| m * v));
        assert_eq!(input.cast::<Vec3<f32>>()?.read()?[0], Vec3::new(1.0, 10.0, 100.0));
        Ok(())
    });
}

#[test]
fn an_index_out_of_bounds_is_a_fault() {
    #[kernel]
    fn pick(m: Matrix2x3<u32>, [row, column, i, j]: [usize; 4], v: &mut Vector2<u32>) {
        v[j] = m[(row, column)] + m[i];
    }

    on_each_device(|q| {
        let run = |indices| {
            let mut v = DeviceArray::zeroed(q, 1)?;
            q.launch(1, pick(Matrix2x3::new(1, 2, 3, 4, 5, 6), indices, &mut v))?;
            v.to_vec()
        };
        assert_eq!(run([0, 2, 5, 1])?, [Vector2::new(0, 9)]);
        for indices in [[2, 0, 0, 0], [0, 3, 0, 0], [0, 0, 6, 0], [0, 0, 0, 2]] {
            assert_eq!(run(indices).unwrap_err().kind(), ErrorKind::KernelFault);
        }
        Ok(())
    });
}
