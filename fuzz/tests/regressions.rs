//! What random kernels have found, reduced.

use usm::prelude::*;

fn queues() -> impl Iterator<Item = Queue> {
    Device::all().into_iter().map(|device| Queue::new(&device).expect("a queue"))
}

#[test]
fn tables_hold_infinities_and_nans() -> usm::Result<()> {
    const SINGLES: [f32; 9] = [1.5, f32::INFINITY, f32::NAN, -0.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    const PAIRS: [Vec2<f64>; 3] =
        [Vec2::new(0.0, f64::NEG_INFINITY), Vec2::new(f64::NAN, 2.5), Vec2::new(1.0, f64::NAN)];

    #[kernel]
    fn look_up(item: Item, single: &mut f32, double: &mut f64) {
        let [index] = item.id();
        (*single, *double) = (SINGLES[index], PAIRS[index].y);
    }

    for q in queues() {
        let (mut singles, mut doubles) = (DeviceArray::zeroed(&q, 3)?, DeviceArray::zeroed(&q, 3)?);
        q.launch(3, look_up(&mut singles, &mut doubles))?;
        let found = format!("{:?} {:?}", singles.to_vec()?, doubles.to_vec()?);
        assert_eq!(found, "[1.5, inf, NaN] [-inf, 2.5, NaN]", "on {}", q.device().name());
    }
    Ok(())
}

#[test]
fn a_receiver_is_read_before_the_arguments_change_it() -> usm::Result<()> {
    #[kernel]
    fn first_or_second(value: &mut i32) {
        let mut first = Some(*value);
        *value = first.unwrap_or({
            first = None;
            2
        });
        assert!(first.is_none());
    }

    for q in queues() {
        let mut value = DeviceArray::from_slice(&q, &[1])?;
        q.launch(1, first_or_second(&mut value))?;
        assert_eq!(value.to_vec()?, [1], "on {}", q.device().name());
    }
    Ok(())
}
