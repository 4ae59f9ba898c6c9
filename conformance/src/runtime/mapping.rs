//! Host data that is mapped to the device.

use usm::Result;
use usm::mapping::{Environment, Mapper, from, to, tofrom};
use usm::prelude::*;

use crate::support::{add, expect_error, fail, increment, ramp};

cases! {
    each_clause_copies_in_its_own_direction,
    a_nested_region_moves_only_what_it_is_told_to,
    a_structure_of_odd_sizes_moves_as_a_whole,
    an_exit_behind_a_gate_keeps_its_memory,
    a_fault_leaves_the_host_as_it_was,
}

fn each_clause_copies_in_its_own_direction(q: &Queue) -> Result<()> {
    let (mut input, mut output, mut both) = ([1, 2], [10, 20], [100, 200]);
    let clauses = (to(&mut input), from(&mut output), tofrom(&mut both));
    Environment::new(q).region(clauses, |env, (input, output, both)| {
        q.launch(2, increment(&mut env.get_mut(input)?))?;
        q.launch(2, add(&env.get(input)?, &mut env.get_mut(output)?))?;
        q.launch(2, add(&env.get(input)?, &mut env.get_mut(both)?))
    })?;
    assert_eq!([input, output, both], [[1, 2], [2, 3], [102, 203]]);
    Ok(())
}

fn a_nested_region_moves_only_what_it_is_told_to(q: &Queue) -> Result<()> {
    let mut data = [1, 2, 3, 4];
    Environment::new(q).region(tofrom(&mut data), |env, data| {
        let bump = |env: &mut Environment, part: &mut [u32]| {
            q.launch(part.len(), increment(&mut env.get_mut(part)?))
        };
        data.fill(10);
        env.region(tofrom(&mut data[1..2]), |env, part| bump(env, part))?;
        env.region(tofrom(&mut data[2..3]).always(), |env, part| bump(env, part))?;
        env.update(to(&data[3..]))?;
        assert_eq!(*data, [10, 10, 11, 10]);
        Ok(())
    })?;
    assert_eq!(data, [1, 3, 11, 10]);
    Ok(())
}

fn a_structure_of_odd_sizes_moves_as_a_whole(q: &Queue) -> Result<()> {
    #[derive(Debug, PartialEq, Mapper)]
    struct Row {
        marks: Vec<u8>,
        values: Vec<u32>,
    }

    let rows = |first: u32, mark| -> Vec<Row> {
        let row = |n| Row { marks: vec![mark; n % 3], values: (first..).take(n % 5).collect() };
        (0..40usize).map(row).collect()
    };
    let mut data = rows(0, 1);
    Environment::new(q).region(tofrom(&mut data), |env, data| {
        data.iter_mut()
            .try_for_each(|row| q.fill(&mut env.get_mut(&mut row.marks)?, 7).map(drop))?;
        let mut values = env.flat_mut::<u32>(data)?;
        q.launch(values.len(), increment(&mut values))
    })?;
    assert_eq!(data, rows(1, 7));
    Ok(())
}

fn an_exit_behind_a_gate_keeps_its_memory(q: &Queue) -> Result<()> {
    let (mut env, mut data, gate) = (Environment::new(q), ramp(1000), Gate::new());
    let mut mapped = env.enter(tofrom(&mut data))?;
    let mut copy = env.get_mut(mapped.host())?;
    q.command().after(&gate.event()).launch(1000, increment(&mut copy))?;
    let exit = env.exit(mapped)?;
    drop(env);
    // This would overwrite the block, if it had been released.
    assert_eq!(DeviceArray::from_slice(q, &[9u32; 1000])?.to_vec()?, [9; 1000]);
    assert!(!exit.is_complete());
    gate.open();
    exit.wait()?;
    assert_eq!(data, ramp(1001)[1..]);
    Ok(())
}

fn a_fault_leaves_the_host_as_it_was(q: &Queue) -> Result<()> {
    let (mut env, mut good, mut bad) = (Environment::new(q), [1], [2]);
    let result = env.region((tofrom(&mut good), tofrom(&mut bad)), |env, (good, bad)| {
        q.launch(1, increment(&mut env.get_mut(good)?))?;
        q.launch(1, fail(&mut env.get_mut(bad)?))
    });
    expect_error(result, ErrorKind::KernelFault, &["`fail`"]);
    assert_eq!((env.is_present(&bad), good, bad), (false, [1], [2]));
    Ok(())
}
