//! An isosurface, by parallel marching blocks. In each scan and reduction, one sub-group of the
//! work-group shuffles while the others wait.
//!
//! The original only adds up what it would write. This writes the mesh, so that it can be compared.

mod kernels;
mod tables;

use kernels::*;
use tables::{CORNERS, summary, triangles};
use usm::prelude::*;

use crate::support::on_each_device;

/// Each triangle as the edges of the grid that its corners lie on, in order.
type Mesh = Vec<[[u32; 4]; 3]>;

fn cube_by_cube() -> Mesh {
    let (cases, mut mesh) = (Vec::from_iter((0..256).map(triangles)), Mesh::new());
    let [width, height, depth] = [0, 1, 2].map(|axis| GRID[axis] * (LARGE[axis] - 1));
    for cube in 0..width * height * depth {
        let [x, y, z] = [cube % width, cube / width % height, cube / width / height];
        let is_inside = |&[dx, dy, dz]: &[usize; 3]| field(x + dx, y + dy, z + dz) < LEVEL;
        let case =
            CORNERS.iter().rfold(0, |case, corner| 2 * case + usize::from(is_inside(corner)));
        let placed =
            |edge: [u8; 4]| [0, 1, 2, 3].map(|n| [x, y, z, 0][n] as u32 + u32::from(edge[n]));
        mesh.extend(cases[case].iter().map(|triangle| triangle.map(placed)));
    }
    mesh.sort_unstable();
    mesh
}

/// The first point of each small block that has the surface.
fn choose_blocks(q: &Queue) -> usm::Result<Vec<[usize; 3]>> {
    let count = GRID.iter().product();
    let (mut bounds, mut large) = (DeviceArray::zeroed(q, count)?, DeviceArray::zeroed(q, count)?);
    let range =
        NdRange::new([GRID[2], GRID[1] * LARGE[1], GRID[0] * LARGE[0]], [1, LARGE[1], LARGE[0]]);
    q.launch(range, bound_large(&mut bounds))?;
    let mut len = DeviceArray::zeroed(q, 1)?;
    q.launch(NdRange::new([count], [128]), choose_large(&bounds, &mut large, &mut len))?;

    let chosen = len.to_vec()?[0] as usize;
    let count = chosen * PARTS;
    let (mut bounds, mut small) = (DeviceArray::zeroed(q, count)?, DeviceArray::zeroed(q, count)?);
    q.launch(NdRange::new([25, chosen * 16], [25, 16]), bound_small(&large, &mut bounds))?;
    let mut len = DeviceArray::zeroed(q, 1)?;
    q.launch(
        NdRange::covering([count], [1024]),
        choose_small(&bounds, &large, &mut small, &mut len),
    )?;
    small.slice(..len.to_vec()?[0] as usize).to_vec()
}

#[test]
fn the_mesh_is_that_of_one_cube_after_another() {
    let expected = cube_by_cube();
    assert!(expected.len() > 10_000);
    let summaries = Vec::from_iter((0..256).map(summary));
    let cases = Vec::from_iter((0..256).map(triangles).map(|own| {
        let mut case = [[[0; 4]; 3]; 5];
        case[..own.len()].copy_from_slice(&own);
        case
    }));

    on_each_device(&[], |q| {
        let blocks = DeviceArray::from_slice(q, &choose_blocks(q)?)?;
        let (summaries, cases) =
            (DeviceArray::from_slice(q, &summaries)?, DeviceArray::from_slice(q, &cases)?);
        let (mut lens, mut triangles) =
            (DeviceArray::zeroed(q, 1)?, DeviceArray::zeroed(q, expected.len())?);
        let mut vertices = DeviceArray::zeroed(q, 3 * expected.len())?;
        let range = NdRange::new(
            [SMALL[2], SMALL[1], SMALL[0] * blocks.len()],
            [SMALL[2], SMALL[1], SMALL[0]],
        );
        q.launch(
            range,
            generate(&blocks, &summaries, &cases, &mut lens, &mut vertices, &mut triangles),
        )?;

        let (lens, vertices) = (lens.to_vec()?[0], vertices.to_vec()?);
        let edges = |corners: [u32; 3]| corners.map(|corner| vertices[corner as usize].edge);
        let mut mesh = Mesh::from_iter(triangles.to_vec()?.into_iter().map(edges));
        mesh.sort_unstable();
        assert!(
            lens.y as usize == expected.len() && mesh == expected,
            "{lens:?}, for {}",
            expected.len()
        );
        for Vertex { edge, fraction } in &vertices[..lens.x as usize] {
            let at = |step| {
                [0, 1, 2]
                    .map(|axis| (edge[axis as usize] + step * u32::from(axis == edge[3])) as usize)
            };
            let [start, end] = [0, 1].map(at).map(|[x, y, z]| field(x, y, z));
            assert!((start + fraction * (end - start) - LEVEL).abs() < 1e-5, "on {edge:?}");
        }
        Ok(())
    });
}
