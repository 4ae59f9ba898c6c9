//! What the ranks tell each other before any data moves, and what they conclude from that.

use usm_runtime::Because;

use super::signature::Signature;
use crate::{Error, ErrorKind};

/// The most bytes of a note. Each rank gathers one from every other.
const LONGEST_NOTE: usize = 16 << 10;

/// How the message of a collective's failure starts.
const OPENING: &str = "the collective `";

/// The numbers of a header: a signature's six, whether the rank has failed, and its note's length.
const HEADER: usize = 8;

/// One rank's side of a collective.
pub(super) struct Report {
    pub(super) header: Vec<u8>,
    /// Its failure, or else its signature in words. It is sent only if there is a problem.
    note: String,
}

/// Why a collective cannot go ahead.
pub(super) struct Problem {
    /// The first rank that has failed, or else the first that differs from rank 0.
    rank: usize,
    is_failure: bool,
    /// The bytes that each rank sends its note in.
    note_size: usize,
}

impl Report {
    pub(super) fn new(signature: &Signature, rank: usize, failure: Option<&Error>) -> Self {
        let mut note = failure.map_or_else(|| signature.to_string(), Error::to_string);
        // An earlier collective's failure is passed on as it is, or a loop would nest it without end.
        if failure.is_some() && !note.starts_with(OPENING) {
            let name = signature.operation.name();
            note = format!("{OPENING}{name}` failed on rank {rank}: {note}");
        }
        note.truncate(note.floor_char_boundary(LONGEST_NOTE));
        let numbers =
            signature.numbers().into_iter().chain([failure.is_some().into(), note.len() as u64]);
        Self { header: numbers.flat_map(u64::to_le_bytes).collect(), note }
    }

    /// The note, padded with zeros to the size that all ranks send.
    pub(super) fn note_for(&self, problem: &Problem) -> Vec<u8> {
        let mut bytes = self.note.clone().into_bytes();
        bytes.resize(problem.note_size, 0);
        bytes
    }
}

impl Problem {
    /// The problem that the headers of all ranks show, if there is one.
    pub(super) fn among(headers: &[u8]) -> Option<Self> {
        let numbers = Vec::from_iter(headers.as_chunks().0.iter().map(|&n| u64::from_le_bytes(n)));
        let headers = numbers.as_chunks::<HEADER>().0;
        let failed = headers.iter().position(|&[.., has_failed, _]| has_failed != 0);
        let rank = failed.or_else(|| headers.iter().position(|own| own[..6] != headers[0][..6]))?;
        let note_size = headers.iter().map(|&[.., note]| note as usize).max()?;
        Some(Self { rank, is_failure: failed.is_some(), note_size })
    }

    /// The error, from the notes of all ranks.
    pub(super) fn error(&self, signature: &Signature, notes: &[u8]) -> Error {
        let note = |rank: usize| {
            let padded = String::from_utf8_lossy(&notes[rank * self.note_size..][..self.note_size]);
            padded.trim_end_matches('\0').to_owned()
        };
        ErrorKind::Communication.because(if self.is_failure {
            note(self.rank)
        } else {
            format!(
                "{OPENING}{}` failed, as the ranks disagree: rank 0 called {}, and rank {} called {}; \
                 call the same collectives in the same order on every rank",
                signature.operation.name(),
                note(0),
                self.rank,
                note(self.rank),
            )
        })
    }
}
