//! Which of its machine's devices a rank takes.

use crate::{Device, Result};

/// The device of a local rank: see [`World::device`](super::World::device).
pub(super) fn device_for(local_rank: usize) -> Result<Device> {
    let best = Device::best()?;
    let selector = std::env::var("USM_DEVICE").unwrap_or_default();
    let is_peer = |other: &Device| (other.backend(), other.kind()) == (best.backend(), best.kind());
    let peers = Device::all().into_iter().filter(is_peer).collect();
    Ok(in_turn(peers, &selector, local_rank).unwrap_or(best))
}

/// A rank's turn among `peers`, unless the selector has an index and so names one device for all.
fn in_turn<D>(peers: Vec<D>, selector: &str, local_rank: usize) -> Option<D> {
    let turn = local_rank.checked_rem(peers.len()).filter(|_| !selector.contains(':'))?;
    peers.into_iter().nth(turn)
}

#[cfg(test)]
mod tests {
    use super::in_turn;

    #[test]
    fn ranks_take_turns_unless_one_device_is_named() {
        let choices = |selector| [0, 1, 2, 3].map(|rank| in_turn(vec![7, 8, 9], selector, rank));
        assert_eq!(choices(""), [7, 8, 9, 7].map(Some));
        assert_eq!(choices("cuda"), [7, 8, 9, 7].map(Some));
        assert_eq!(choices("cuda:1"), [None; 4]);
    }
}
