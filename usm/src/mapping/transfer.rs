//! Moving many ranges in few copies.
//!
//! Ranges that are neighbours on the device are packed into pinned chunks, and each chunk is one
//! ordinary command. No command touches the user's memory.

use std::collections::HashMap;

use super::table::Place;
use crate::{DeviceArray, Event, HostArray, Queue, Result};

/// The most that one command copies. The device works on a chunk while the host packs the next.
const CHUNK: usize = 4 << 20;

/// The device arrays of an environment, by their numbers.
pub(super) type Blocks = HashMap<u64, DeviceArray<u8>>;

/// Host bytes, and where they belong on the device.
pub(super) type Piece<B> = (Place, B);

struct Chunk<B> {
    start: Place,
    /// The host bytes that follow each other from there.
    parts: Vec<B>,
    staging: HostArray<u8>,
}

/// Gathers pieces into chunks, and leaves out what an earlier piece covers. All the memory is found
/// here, so a shortage of it copies nothing.
fn chunks<B: AsRef<[u8]>>(
    queue: &Queue,
    mut pieces: Vec<Piece<B>>,
    split: fn(B, usize) -> (B, B),
) -> Result<Vec<Chunk<B>>> {
    pieces.sort_by_key(|(place, _)| *place);
    let mut runs: Vec<(Place, usize, Vec<B>)> = Vec::new();
    for (mut place, mut rest) in pieces {
        if let Some(end) = runs.last().map(|(start, len, _)| start.plus(*len))
            && place < end
        {
            let covered = rest.as_ref().len().min(end.offset - place.offset);
            (place, rest) = (end, split(rest, covered).1);
        }
        while let left @ 1.. = rest.as_ref().len() {
            match runs.last_mut() {
                Some((start, len, parts)) if start.plus(*len) == place && *len < CHUNK => {
                    let taken = left.min(CHUNK - *len);
                    let (part, more) = split(rest, taken);
                    parts.push(part);
                    (*len, place, rest) = (*len + taken, place.plus(taken), more);
                }
                _ => runs.push((place, 0, Vec::new())),
            }
        }
    }
    let stage = |(start, len, parts)| {
        HostArray::zeroed(queue, len).map(|staging| Chunk { start, parts, staging })
    };
    runs.into_iter().map(stage).collect()
}

/// Submits copies of what the pieces hold now.
pub(super) fn upload(queue: &Queue, blocks: &mut Blocks, pieces: Vec<Piece<&[u8]>>) -> Result<()> {
    for Chunk { start, parts, mut staging } in chunks(queue, pieces, <[u8]>::split_at)? {
        let (mut packed, mut len) = (staging.write()?, 0);
        for part in parts {
            packed[len..][..part.len()].copy_from_slice(part);
            len += part.len();
        }
        drop(packed);
        let block = blocks.get_mut(&start.block).expect("a block outlives its entries");
        let mut target = block.slice_mut(start.offset..start.offset + len);
        queue.command().label("map to").copy(&staging, &mut target)?;
    }
    Ok(())
}

/// Copies back that have been submitted, with the host bytes that they are for.
pub(super) struct Download<'a>(Vec<(Chunk<&'a mut [u8]>, Event)>);

impl<'a> Download<'a> {
    pub(super) fn submit(
        queue: &Queue,
        blocks: &Blocks,
        pieces: Vec<Piece<&'a mut [u8]>>,
    ) -> Result<Self> {
        let submit = |mut chunk: Chunk<_>| {
            let Place { block, offset } = chunk.start;
            let source = blocks[&block].slice(offset..offset + chunk.staging.len());
            let copied = queue.command().label("map from").copy(&source, &mut chunk.staging)?;
            Ok((chunk, copied))
        };
        let chunks = chunks(queue, pieces, <[u8]>::split_at_mut)?;
        chunks.into_iter().map(submit).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.0.iter().all(|(_, copied)| copied.is_complete())
    }

    /// Waits, and writes all of the host bytes or none.
    pub(super) fn finish(self) -> Result<()> {
        // The copies share a stream, so the wait for the newest covers the rest.
        self.0.iter().rev().try_for_each(|(_, copied)| copied.wait())?;
        let (targets, staged): (Vec<_>, Vec<_>) =
            self.0.into_iter().map(|(chunk, _)| (chunk.parts, chunk.staging)).unzip();
        let arrived = staged.iter().map(HostArray::read).collect::<Result<Vec<_>>>()?;
        for (parts, packed) in targets.into_iter().zip(arrived) {
            let mut done = 0;
            for part in parts {
                part.copy_from_slice(&packed[done..][..part.len()]);
                done += part.len();
            }
        }
        Ok(())
    }
}
