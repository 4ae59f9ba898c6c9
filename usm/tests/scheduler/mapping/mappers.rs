//! What mappers list, and how kernels reach it.

use std::slice;

use usm::mapping::{Environment, Mapper, offsets, to, tofrom};
use usm::prelude::*;

use super::{Node, bump};
use crate::lab::{check, discrete, expect_error, increment};

#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C, align(256))]
struct Wide([u32; 64]);

#[derive(Debug, PartialEq, Mapper)]
enum Shape<T> {
    Empty,
    Leaf(Box<[T]>),
    Fork { sides: [Option<Box<Shape<T>>>; 2], weight: T },
}

#[derive(Debug, PartialEq, Mapper)]
struct Scene<'a> {
    #[mapper(skip)]
    name: String,
    #[mapper(skip)]
    private: Vec<u32>,
    odd: Vec<u8>,
    wide: Vec<Wide>,
    pairs: Vec<[u32; 2]>,
    shapes: Vec<Shape<u32>>,
    lent: &'a mut [u32],
}

fn scene(lent: &mut [u32], n: u32) -> Scene<'_> {
    let leaf = Some(Box::new(Shape::Leaf([n, n + 1].into())));
    Scene {
        name: "scene".into(),
        private: vec![0],
        odd: vec![1, 2, 3],
        wide: vec![Wide([n; 64])],
        pairs: vec![[n, 0]],
        shapes: vec![Shape::Empty, Shape::Fork { sides: [None, leaf], weight: 50 }],
        lent,
    }
}

#[test]
fn a_derived_mapper_lists_every_sort_of_field() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let mut lent = [8];
        let mut data = scene(&mut lent, 1);
        Environment::new(&q).region(tofrom(&mut data), |env, data| {
            assert!(!env.is_present(&data.private));
            assert_eq!(env.flat::<u32>(data)?.to_vec()?, [1, 2, 8]);
            assert_eq!(offsets::<u32>(data), [0, 2, 3]);
            assert!(env.flat::<f32>(data)?.is_empty() && env.get::<Wide>(&[])?.is_empty());
            let Shape::Fork { weight, .. } = &data.shapes[1] else { unreachable!() };
            assert_eq!(env.get(slice::from_ref(weight))?.to_vec()?, [50]);
            assert_eq!(env.get(&data.wide[0].0[62..])?.to_vec()?, [1, 1]);

            q.launch(3, increment(&mut env.flat_mut(data)?))?;
            q.fill(&mut env.flat_mut(data)?, [2u32, 0])?;
            q.fill(&mut env.get_mut(&mut data.wide)?, Wide([2; 64]))
        })?;
        assert_eq!(data, scene(&mut [9], 2));
        Ok(())
    });
}

#[test]
fn merged_ranges_of_different_types_stay_aligned() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (wide, odd) = ([Wide([3; 64]); 2], [1u32]);
        let clauses = (to(&odd), to(&wide[0].0[1..]), to(&wide), to(&wide[1].0[3..]));
        Environment::new(&q).region(clauses, |env, _| {
            assert_eq!(env.get(&wide)?.to_vec()?, wide);
            Ok(())
        })
    });
}

#[test]
fn a_subtree_is_one_array_unless_a_part_was_mapped_before() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let (mut env, tree) = (Environment::new(&q), Node::tree(7, 2, 0));
        let side = &tree.children[1];
        let expected = [&side.values[..], &side.children[0].values, &side.children[1].values];
        env.region(to(&tree), |env, _| {
            assert_eq!(env.flat::<u32>(side)?.to_vec()?, expected.concat());
            Ok(())
        })?;
        let _early = env.enter(to(&side.children[0]))?;
        env.region(to(&tree), |env, _| {
            expect_error(env.flat::<u32>(side), ErrorKind::InvalidArgument, &["mapped apart"]);
            Ok(())
        })
    });
}

#[test]
fn each_of_ten_thousand_vectors_can_have_its_own_launch() {
    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let mut tree = Node::tree(10_000, 4, 0);
        Environment::new(&q).region(tofrom(&mut tree), |env, tree| {
            let mut ahead = vec![tree];
            while let Some(node) = ahead.pop() {
                bump(env, &mut node.values)?;
                ahead.extend(&mut node.children);
            }
            Ok(())
        })?;
        assert!(tree == Node::tree(10_000, 4, 1));
        Ok(())
    });
}

#[test]
fn a_list_of_boxes_uses_no_stack() {
    #[derive(Mapper)]
    struct Link(u32, Option<Box<Link>>);

    check(|lab| {
        let (_, q) = lab.open(discrete())?;
        let mut list = (0..100_000).fold(None, |rest, n| Some(Box::new(Link(n, rest))));
        Environment::new(&q).region(usm::mapping::from(&mut list), |_, _| Ok(()))?;
        let mut cleared = 0;
        while let Some(link) = list {
            (cleared, list) = (cleared + usize::from(link.0 == 0), link.1);
        }
        assert_eq!(cleared, 100_000);
        Ok(())
    });
}
