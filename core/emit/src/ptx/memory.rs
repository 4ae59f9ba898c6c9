//! Loads and stores.
//!
//! A value moves in the widest pieces that its alignment allows, up to 16 bytes. Scalars
//! that are smaller than a piece's words are shifted out of those, or into them.

use usm_ir::{Binary, Op, Scalar, Space, Type, Value};

use super::addresses::Address;
use super::{Class, Held, Operand, Writer, compute, emit};

/// The most scalars of a value that is held in registers.
pub(super) const MOST_SCALARS: usize = 128;

/// How many pieces one round of a long copy moves.
const PIECES_IN_A_ROUND: usize = 4;

/// One access: so many words of one size.
#[derive(Clone, Copy)]
struct Piece {
    word: usize,
    words: usize,
}

impl Piece {
    /// The pieces of a type, which are all alike, at an address that is a multiple of `alignment`.
    fn of(ty: &Type, alignment: usize) -> Self {
        let mut word = 4;
        ty.walk(&mut |part| word = word.max(if part.parts() == 0 { part.bytes() } else { 0 }));
        let bytes = 1 << (alignment | ty.bytes() | 16).trailing_zeros();
        let word = word.min(bytes);
        Self { word, words: bytes / word }
    }

    fn bytes(self) -> usize {
        self.word * self.words
    }

    fn class(self) -> Class {
        if self.word == 8 { Class::Long } else { Class::Word }
    }

    /// The end of an instruction's name. A small word is extended with zeros.
    fn suffix(self) -> String {
        let vector = if self.words > 1 { format!(".v{}", self.words) } else { String::new() };
        format!("{vector}.{}{}", if self.word < 4 { 'u' } else { 'b' }, 8 * self.word)
    }
}

fn list(words: &[Operand]) -> String {
    let text = Vec::from_iter(words.iter().map(Operand::to_string)).join(", ");
    if words.len() > 1 { format!("{{{text}}}") } else { text }
}

fn state_space(space: Space) -> &'static str {
    match space {
        Space::Private => "local",
        Space::Local => "shared",
        Space::Global | Space::Constant => "global",
    }
}

/// The bits of a value in memory, as words of one size.
struct Words {
    size: usize,
    all: Vec<Operand>,
}

impl Writer<'_> {
    fn variable_in_registers(&self, pointer: Value) -> Option<Held> {
        let Op::Address(variable) = self.kernel[pointer].op else { return None };
        self.in_registers.get(&variable).cloned()
    }

    pub(super) fn load(&mut self, value: Value, pointer: Value, volatile: bool) -> Held {
        let ty = &self.kernel[value].ty;
        if let Some(variable) = self.variable_in_registers(pointer) {
            let copy = self.registers_for(ty);
            self.assign(&copy, &variable);
            return copy;
        }
        let from = self.address(pointer);
        let is_unchanging = matches!(self.kernel[pointer].ty, Type::Pointer(region, _) if self.kernel.unchanging.contains(&region));
        let load = &match (from.space, state_space(from.space)) {
            (Space::Local | Space::Global, space) if volatile => format!("ld.volatile.{space}"),
            (Space::Global | Space::Constant, _) if is_unchanging => "ld.global.nc".into(),
            (_, space) => format!("ld.{space}"),
        };
        if ty.width() <= MOST_SCALARS {
            return self.read(load, ty, from);
        }
        if self.kernel.is_copied_at_once(value) {
            return Held::Stored(from);
        }
        let copy = self.private_memory(&format!("copy{}", value.0), ty.bytes(), ty.alignment());
        self.copy(ty, copy, Some((load, from)));
        Held::Stored(copy)
    }

    pub(super) fn extract(&mut self, whole: Value, index: usize) -> Held {
        let ty = &self.kernel[whole].ty;
        match self.held(whole) {
            Held::Parts(parts) => parts[index].clone(),
            Held::Stored(at) if ty.part(index).width() > MOST_SCALARS => {
                Held::Stored(at.plus(ty.offset_of(index)))
            }
            Held::Stored(at) => self.read("ld.local", ty.part(index), at.plus(ty.offset_of(index))),
            _ => unreachable!("only arrays and structs have parts"),
        }
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) {
        let held = self.held(value);
        match self.variable_in_registers(pointer) {
            Some(variable) => self.assign(&variable, &held),
            None => {
                let to = self.address(pointer);
                self.write(&self.kernel[value].ty, to, &held);
            }
        }
    }

    fn read_piece(&mut self, load: &str, piece: Piece, from: Address) -> Vec<Operand> {
        let words = Vec::from_iter((0..piece.words).map(|_| self.register(piece.class())));
        let from = self.reachable(from);
        emit!(self, "{load}{} {}, {from}", piece.suffix(), list(&words));
        words
    }

    fn write_piece(&mut self, piece: Piece, to: Address, words: &[Operand]) {
        let words = Vec::from_iter(words.iter().map(|&word| self.in_register(word)));
        let to = self.reachable(to);
        emit!(self, "st.{}{} {to}, {}", state_space(to.space), piece.suffix(), list(&words));
    }

    fn read(&mut self, load: &str, ty: &Type, from: Address) -> Held {
        if let Some(small @ (Scalar::I8 | Scalar::I16)) = ty.scalar() {
            let (from, bits) = (self.reachable(from), small.bits());
            return Held::Scalar(compute!(self, Class::Word, "{load}.s{bits}", "{from}"));
        }
        let piece = Piece::of(ty, from.alignment(ty));
        let starts = (0..ty.bytes()).step_by(piece.bytes());
        let all = starts.flat_map(|start| self.read_piece(load, piece, from.plus(start))).collect();
        self.unpack(ty, &Words { size: piece.word, all }, 0)
    }

    /// The part of this type that starts so many bytes into some words.
    fn unpack(&mut self, ty: &Type, words: &Words, start: usize) -> Held {
        if ty.parts() > 0 {
            let part = |nth| self.unpack(ty.part(nth), words, start + ty.offset_of(nth));
            return Held::Parts((0..ty.parts()).map(part).collect());
        }
        let (scalar, mut bits) = (ty.as_input(), words.all[start / words.size]);
        if words.size == 8 && scalar.bytes() < 8 {
            bits = self.halves(bits)[start % 8 / 4];
        }
        if scalar.bytes() < words.size.min(4) || scalar.is_signed() && scalar.bytes() < 4 {
            let (sign, shift) =
                (if scalar.is_signed() { 's' } else { 'u' }, 8 * (start % words.size.min(4)));
            bits =
                compute!(self, Class::Word, "bfe.{sign}32", "{bits}, {shift}, {}", scalar.bits());
        }
        match ty {
            Type::Pointer(region, _) => {
                let space = self.kernel[*region];
                let is_short = Class::of_address(space) == Class::Word;
                Held::Pointer(Address::new(
                    space,
                    if is_short { self.halves(bits)[0] } else { bits },
                ))
            }
            _ if scalar == Scalar::Bool => {
                Held::Scalar(compute!(self, Class::Predicate, "setp.ne.u32", "{bits}, 0"))
            }
            _ => Held::Scalar(bits),
        }
    }

    pub(super) fn halves(&mut self, long: Operand) -> [Operand; 2] {
        let [low, high] = [Class::Word; 2].map(|class| self.register(class));
        emit!(self, "mov.b64 {{{low}, {high}}}, {long}");
        [low, high]
    }

    fn write(&mut self, ty: &Type, to: Address, held: &Held) {
        match held {
            Held::Stored(from) => {
                self.copy(ty, to, Some((&format!("ld.{}", state_space(from.space)), *from)))
            }
            Held::Parts(parts) if ty.width() > MOST_SCALARS => {
                for (nth, part) in parts.iter().enumerate() {
                    self.write(ty.part(nth), to.plus(ty.offset_of(nth)), part);
                }
            }
            _ => {
                let (piece, mut scalars) = (Piece::of(ty, to.alignment(ty)), Vec::new());
                self.flatten(ty, held, &mut scalars);
                let words = self.pack(&scalars, piece.word);
                for (nth, words) in words.chunks(piece.words).enumerate() {
                    self.write_piece(piece, to.plus(nth * piece.bytes()), words);
                }
            }
        }
    }

    /// Adds the bits of each scalar of a value, and how many bytes they take in memory.
    fn flatten(&mut self, ty: &Type, held: &Held, scalars: &mut Vec<(Operand, usize)>) {
        let bits = match *held {
            Held::Parts(ref parts) => {
                return parts
                    .iter()
                    .enumerate()
                    .for_each(|(nth, x)| self.flatten(ty.part(nth), x, scalars));
            }
            Held::Pointer(address) => {
                let sum = self.sum(address);
                match self.in_register(sum) {
                    short if short.class() == Class::Word => {
                        compute!(self, Class::Long, "cvt.u64.u32", "{short}")
                    }
                    long => long,
                }
            }
            Held::Scalar(truth) if truth.class() == Class::Predicate => {
                self.number_of(truth, Scalar::U32)
            }
            Held::Scalar(bits) => bits,
            Held::Stored(_) => unreachable!("no part of a small value is large"),
        };
        scalars.push((bits, ty.bytes()));
    }

    /// Joins neighbours into words of a size that none exceeds. Each is aligned to its own size.
    fn pack(&mut self, mut scalars: &[(Operand, usize)], size: usize) -> Vec<Operand> {
        let mut words = Vec::new();
        while let [(first, bytes), ..] = *scalars {
            let mut filled = 0;
            let count =
                scalars.iter().take_while(|(_, bytes)| (filled < size, filled += bytes).0).count();
            let own = scalars.split_off(..count).unwrap_or_default();
            words.push(match own {
                [_] => first,
                _ if size == 8 => {
                    let halves = self.pack(own, 4);
                    let [low, high] = [0, 1].map(|nth| self.in_register(halves[nth]));
                    compute!(self, Class::Long, "mov.b64", "{{{low}, {high}}}")
                }
                _ => {
                    own[1..]
                        .iter()
                        .fold((first, bytes), |(word, start), &(next, bytes)| {
                            let (shift, bits) = (8 * start, 8 * bytes);
                            (
                                compute!(
                                    self,
                                    Class::Word,
                                    "bfi.b32",
                                    "{next}, {word}, {shift}, {bits}"
                                ),
                                start + bytes,
                            )
                        })
                        .0
                }
            });
        }
        words
    }

    pub(super) fn clear(&mut self, ty: &Type, at: Address) {
        if ty.width() > MOST_SCALARS {
            return self.copy(ty, at, None);
        }
        let zero = self.zero(ty);
        self.write(ty, at, &zero);
    }

    /// Copies a large value in a loop, with that instruction to load it; or else clears it.
    fn copy(&mut self, ty: &Type, to: Address, from: Option<(&str, Address)>) {
        let alignment =
            from.map_or(usize::MAX, |(_, from)| from.alignment(ty)).min(to.alignment(ty));
        let piece = Piece::of(ty, alignment);
        let round = PIECES_IN_A_ROUND * piece.bytes();
        let pieces = |this: &mut Self, to: Address, from: Option<(&str, Address)>, bytes: usize| {
            for start in (0..bytes).step_by(piece.bytes()) {
                let zero =
                    Operand::Immediate(if piece.word == 8 { Scalar::U64 } else { Scalar::U32 }, 0);
                let words = match from {
                    Some((load, from)) => this.read_piece(load, piece, from.plus(start)),
                    None => vec![zero; piece.words],
                };
                this.write_piece(piece, to.plus(start), &words);
            }
        };
        let (to, from) = (self.cursor(to), from.map(|(load, from)| (load, self.cursor(from))));
        let (left, head) =
            (compute!(self, Class::Word, "mov.u32", "{}", ty.bytes() / round), self.label());
        self.loop_head(head);
        pieces(self, to, from, round);
        for Address { base, .. } in [to].into_iter().chain(from.map(|(_, from)| from)) {
            emit!(
                self,
                "add.s{} {base}, {base}, {round}",
                if base.class() == Class::Word { 32 } else { 64 }
            );
        }
        emit!(self, "sub.u32 {left}, {left}, 1");
        let again =
            self.on_integers(Binary::Ne, Scalar::U32, left, Operand::Immediate(Scalar::U32, 0));
        emit!(self, "@{again} bra L{head}");
        pieces(self, to, from, ty.bytes() % round);
    }

    /// The same address, in a register that may be changed.
    fn cursor(&mut self, address: Address) -> Address {
        let sum = self.sum(address);
        let bits = sum.class().bits();
        Address::new(address.space, compute!(self, sum.class(), "mov.{bits}", "{sum}"))
    }
}
