//! The triangles of a cube, for each choice of the corners that are inside the surface.

/// Each corner, as `[x, y, z]`.
pub(super) const CORNERS: [[usize; 3]; 8] =
    [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]];

/// The corners of each face, anticlockwise from outside.
const FACES: [[usize; 4]; 6] =
    [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]];

/// The place of an edge's lower end, and the axis that it runs along.
pub(super) type Edge = [u8; 4];

fn edge(ends: [usize; 2]) -> Edge {
    let [a, b] = ends.map(|corner| CORNERS[corner]);
    let axis = (0..3).find(|&axis| a[axis] != b[axis]).expect("the ends differ");
    let [x, y, z] = a.min(b);
    [x, y, z, axis].map(|n| n as u8)
}

/// The edges that the triangles' corners lie on. The surface cuts each run of inner corners off each
/// face. Those cuts join into polygons, and each of these is a fan of triangles.
pub(super) fn triangles(case: usize) -> Vec<[Edge; 3]> {
    let (mut cuts, mut triangles) = (Vec::new(), Vec::new());
    for face in FACES {
        let is_inside = |at: usize| case >> face[at % 4] & 1 == 1;
        let after = |at: usize| edge([face[at % 4], face[(at + 1) % 4]]);
        for start in (0..4).filter(|&at| !is_inside(at) && is_inside(at + 1)) {
            let end =
                (start + 1..start + 4).find(|&at| !is_inside(at + 1)).expect("`start` is outside");
            cuts.push([after(start), after(end)]);
        }
    }
    while let Some([first, mut last]) = cuts.pop() {
        while let Some(at) = cuts.iter().position(|cut| cut[0] == last) {
            let [_, next] = cuts.swap_remove(at);
            triangles.extend((next != first).then_some([first, last, next]));
            last = next;
        }
    }
    triangles
}

/// The number of a case's triangles. Bits 15, 14 and 13 say whether the edges from its first corner
/// along x, y and z are cut.
pub(super) fn summary(case: usize) -> u16 {
    let is_cut = |corner: usize| (case ^ case >> corner) as u16 & 1;
    is_cut(1) << 15 | is_cut(3) << 14 | is_cut(4) << 13 | triangles(case).len() as u16
}
