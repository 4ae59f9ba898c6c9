//! The forces between clusters of atoms, as GROMACS computes them. Each half of a work-group skips
//! clusters by a mask of its own, and shuffles in those that remain.

use usm::prelude::*;
use usm::random::Rng;

use crate::support::on_each_device;

/// The atoms of a cluster, and the clusters of a super-cluster.
const CLUSTER: usize = 8;
const CENTRAL_SHIFT: u32 = 1;
const TYPES: usize = 3;

/// A super-cluster, with the entries of the list that has its neighbours.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Home {
    super_cluster: u32,
    shift: u32,
    start: u32,
    end: u32,
}

/// Four clusters. For each half of their atoms, a mask has a bit for each of them and each home cluster.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Neighbours {
    clusters: [u32; 4],
    masks: [u32; 2],
    exclusions: [u32; 2],
}

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Physics {
    cutoff_squared: f32,
    beta: f32,
    permittivity: f32,
    /// The two coefficients of Lennard-Jones, for each pair of types.
    coefficients: [Vec2<f32>; TYPES * TYPES],
}

#[derive(Args)]
struct System<'a> {
    /// Positions and charges.
    atoms: &'a [Vec4<f32>],
    types: &'a [u32],
    shifts: &'a [Vec3<f32>],
    homes: &'a [Home],
    neighbours: &'a [Neighbours],
    exclusions: &'a [[u32; 32]],
}

#[function]
impl Physics {
    fn shifted(&self, atom: Vec4<f32>, by: Vec3<f32>) -> Vec4<f32> {
        (atom.xyz() + by).extend(atom.w * self.permittivity)
    }

    /// The force over the distance. Of a pair that is excluded, only Ewald's correction is left.
    fn strength(&self, squared: f32, charges: f32, pair: usize, included: f32) -> f32 {
        let (inverse, Vec2 { x: c6, y: c12 }) =
            (squared.max(3.8e-7).rsqrt(), self.coefficients[pair]);
        let (inverse2, z) = (inverse * inverse, self.beta / inverse);
        let inverse6 = inverse2 * inverse2 * inverse2 * included;
        let correction = std::f32::consts::FRAC_2_SQRT_PI * z * (-z * z).exp() - z.erf();
        (inverse6 * (c12 * inverse6 - c6) + charges * (included + correction) * inverse) * inverse2
    }
}

/// Adds up the forces of eight work-items on one atom. The first three each end with one component.
#[function]
async fn add_to_neighbour(team: SubGroup, i: usize, mut force: Vec3<f32>, total: &Cell<[f32; 3]>) {
    force.x += team.shuffle_down(force.x, 1).await;
    force.y += team.shuffle_up(force.y, 1).await;
    force.z += team.shuffle_down(force.z, 1).await;
    if i & 1 != 0 {
        force.x = force.y;
    }
    force.x += team.shuffle_down(force.x, 2).await;
    force.z += team.shuffle_up(force.z, 2).await;
    if i & 2 != 0 {
        force.x = force.z;
    }
    force.x += team.shuffle_down(force.x, 4).await;
    if i < 3 {
        total[i].fetch_add(force.x);
    }
}

#[kernel]
async fn add_forces(
    item: NdItem<2>,
    system: System<'_>,
    physics: Physics,
    forces: &[Cell<[f32; 3]>],
    shift_forces: &[Cell<[f32; 3]>],
) {
    let (atoms, types) = (local![Vec4<f32>; CLUSTER * CLUSTER], local![u32; CLUSTER * CLUSTER]);
    let sums = local![Vec3<f32>; CLUSTER * CLUSTER];
    let ([j, i], home) = (item.local_id(), system.homes[item.group_id()[0]]);
    let (own, first_cluster) = (j * CLUSTER + i, home.super_cluster as usize * CLUSTER);
    let (half, mut on_home) = (own / 32, [Vec3::splat(0f32); CLUSTER]);

    let atom = first_cluster * CLUSTER + own;
    atoms[own].set(physics.shifted(system.atoms[atom], system.shifts[home.shift as usize]));
    types[own].set(system.types[atom]);
    item.barrier().await;

    let counts_in_own_cluster = !(home.shift == CENTRAL_SHIFT && j <= i);
    for entry in home.start..home.end {
        let neighbours = &system.neighbours[entry as usize];
        let mask = neighbours.masks[half];
        if mask == 0 {
            continue;
        }
        let included = system.exclusions[neighbours.exclusions[half] as usize][own % 32];
        for nth in 0..4 {
            if mask & 0xff << (nth * CLUSTER) == 0 {
                continue;
            }
            let (mut bit, cluster) = (1u32 << (nth * CLUSTER), neighbours.clusters[nth] as usize);
            let neighbour = cluster * CLUSTER + j;
            let (other, other_type) = (system.atoms[neighbour], system.types[neighbour] as usize);
            let mut on_neighbour = Vec3::splat(0f32);
            for (k, on_home) in on_home.iter_mut().enumerate() {
                if mask & bit != 0 {
                    let atom = atoms[k * CLUSTER + i].get();
                    let way = (atom - other).xyz();
                    let counts = counts_in_own_cluster || first_cluster + k != cluster;
                    if way.dot(way) < physics.cutoff_squared && counts {
                        let pair = TYPES * types[k * CLUSTER + i].get() as usize + other_type;
                        let included = f32::from(included & bit != 0);
                        let force =
                            way * physics.strength(way.dot(way), atom.w * other.w, pair, included);
                        on_neighbour -= force;
                        *on_home += force;
                    }
                }
                bit <<= 1;
            }
            add_to_neighbour(item.sub_group(), i, on_neighbour, &forces[neighbour]).await;
        }
    }

    let (is_shifted, mut on_shift) = (home.shift != CENTRAL_SHIFT, 0.0);
    for (k, on_home) in on_home.iter().enumerate() {
        sums[own].set(*on_home);
        item.barrier().await;
        let mut rows = CLUSTER / 2;
        for _ in 1..CLUSTER.ilog2() {
            if j < rows {
                sums[own].update(|sum| sum + sums[own + rows * CLUSTER].get());
            }
            rows /= 2;
            item.barrier().await;
        }
        if j < 3 {
            let force = sums[i].get()[j] + sums[CLUSTER + i].get()[j];
            forces[(first_cluster + k) * CLUSTER + i][j].fetch_add(force);
            if is_shifted {
                on_shift += force;
            }
        }
        item.barrier().await;
    }
    if is_shifted && j < 3 {
        shift_forces[home.shift as usize][j].fetch_add(on_shift);
    }
}

/// Forces, each with the sum of the magnitudes of its terms.
type Totals = Vec<[(f64, f64); 3]>;

/// The forces on the atoms and on the shifts, a pair of atoms at a time.
fn by_pairs(system: &System<'_>, physics: &Physics) -> [Totals; 2] {
    let [mut forces, mut shift_forces] =
        [system.atoms.len(), system.shifts.len()].map(|len| vec![[(0.0, 0.0); 3]; len]);
    let add = |total: &mut [(f64, f64); 3], force: Vec3<f32>| {
        for (total, term) in total.iter_mut().zip(force.to_array().map(f64::from)) {
            *total = (total.0 + term, total.1 + term.abs());
        }
    };
    for home in system.homes {
        for neighbours in &system.neighbours[home.start as usize..home.end as usize] {
            for (bit, own) in (0..32).flat_map(|bit| (0..64).map(move |own| (bit, own))) {
                let a = (home.super_cluster as usize * CLUSTER + bit % CLUSTER) * CLUSTER
                    + own % CLUSTER;
                let b = neighbours.clusters[bit / CLUSTER] as usize * CLUSTER + own / CLUSTER;
                let atom = physics.shifted(system.atoms[a], system.shifts[home.shift as usize]);
                let (way, is_central) =
                    ((atom - system.atoms[b]).xyz(), home.shift == CENTRAL_SHIFT);
                let is_repeated = is_central && a / CLUSTER == b / CLUSTER && b <= a;
                if neighbours.masks[own / 32] >> bit & 1 == 0
                    || is_repeated
                    || way.dot(way) >= physics.cutoff_squared
                {
                    continue;
                }
                let included =
                    system.exclusions[neighbours.exclusions[own / 32] as usize][own % 32] >> bit
                        & 1;
                let pair = TYPES * system.types[a] as usize + system.types[b] as usize;
                let force = way
                    * physics.strength(
                        way.dot(way),
                        atom.w * system.atoms[b].w,
                        pair,
                        included as f32,
                    );
                add(&mut forces[a], force);
                add(&mut forces[b], -force);
                if !is_central {
                    add(&mut shift_forces[home.shift as usize], force);
                }
            }
        }
    }
    [forces, shift_forces]
}

#[test]
fn forces_are_those_of_every_listed_pair() {
    let mut rng = Rng::new(7, 0);
    let atoms = Vec::from_iter((0..4 * 64).map(|n| {
        let [x, y, z] =
            [n % 8, n / 8 % 8, n / 64].map(|at| 0.3 * at as f32 + 0.05 * rng.uniform::<f32>());
        Vec4::new(x, y, z, rng.uniform::<f32>() - 0.5)
    }));
    let types = Vec::from_iter(atoms.iter().map(|_| rng.word() % TYPES as u32));
    let shifts = [-1.2, 0.0, 1.2].map(|z| Vec3::new(0.0, 0.0, z));
    let homes = Vec::from_iter((0..12).map(|n| Home {
        super_cluster: n / 3,
        shift: n % 3,
        start: 8 * n,
        end: 8 * n + 8,
    }));
    let neighbours = Vec::from_iter((0..96).map(|n| {
        Neighbours {
            clusters: [0, 1, 2, 3].map(|nth| n % 8 * 4 + nth),
            // The halves skip different entries, and different clusters of one entry.
            masks: [(); 2]
                .map(|()| rng.word() & [0, 0x00ff_00ff, 0xffff_ff00, !0][rng.word() as usize % 4]),
            exclusions: [(); 2].map(|()| rng.word() % 4),
        }
    }));
    let exclusions = [(); 4].map(|()| [(); 32].map(|()| rng.word() | rng.word()));
    let coefficients = std::array::from_fn(|pair| Vec2::new(0.01, 1e-5) * (1 + pair) as f32);
    let physics = Physics { cutoff_squared: 1.0, beta: 3.1, permittivity: 139.0, coefficients };
    let system = System {
        atoms: &atoms,
        types: &types,
        shifts: &shifts,
        homes: &homes,
        neighbours: &neighbours,
        exclusions: &exclusions,
    };
    let expected = by_pairs(&system, &physics);
    assert!(expected[0].iter().all(|force| force[0].1 > 0.0) && expected[1][0][2].1 > 0.0);

    on_each_device(&[], |q| {
        let system = SystemArgs {
            atoms: &DeviceArray::from_slice(q, &atoms)?,
            types: &DeviceArray::from_slice(q, &types)?,
            shifts: &DeviceArray::from_slice(q, &shifts)?,
            homes: &DeviceArray::from_slice(q, &homes)?,
            neighbours: &DeviceArray::from_slice(q, &neighbours)?,
            exclusions: &DeviceArray::from_slice(q, &exclusions)?,
        };
        let (mut forces, mut shift_forces) =
            (DeviceArray::zeroed(q, atoms.len())?, DeviceArray::zeroed(q, 3)?);
        let range = NdRange::new([homes.len() * CLUSTER, CLUSTER], [CLUSTER, CLUSTER]);
        q.launch(range, add_forces(system, physics, &mut forces, &mut shift_forces))?;
        let got = [forces.to_vec()?, shift_forces.to_vec()?].concat().concat();
        for (at, (got, (sum, scale))) in got.into_iter().zip(expected.concat().concat()).enumerate()
        {
            assert!(
                (f64::from(got) - sum).abs() <= 1e-4 * scale,
                "component {at} is {got}, and not {sum}"
            );
        }
        Ok(())
    });
}
