//! The IR as bytes, for the cache of translations. Only the build that wrote them reads them.
//!
//! Most types derive this. Those here hold what the derives do not know: shared parts, and text that
//! lives as long as the program. What a struct is in the source is left out, as only lowering needs it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use nanoserde::{DeBin, DeBinErr, SerBin};

use crate::{Bounds, Combine, Contents, Definition, Kernel, Line, Scope, Site, Struct, Type};

type Read<T> = Result<T, DeBinErr>;

fn write_text(text: &str, out: &mut Vec<u8>) {
    text.len().ser_bin(out);
    out.extend(text.as_bytes());
}

/// Each name, file and message is kept once, for the rest of the process.
fn read_text(at: &mut usize, bytes: &[u8]) -> Read<&'static str> {
    static KEPT: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let (text, kept) =
        (String::de_bin(at, bytes)?, &mut KEPT.lock().unwrap_or_else(PoisonError::into_inner));
    let text = kept.get(&*text).copied().unwrap_or_else(|| text.leak());
    kept.insert(text);
    Ok(text)
}

impl SerBin for Type {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        match self {
            Self::Scalar(scalar) => (0u8, *scalar).ser_bin(out),
            Self::Array(element, len) => {
                (1u8, *len).ser_bin(out);
                element.ser_bin(out);
            }
            Self::Pointer(region, target) => {
                (2u8, *region).ser_bin(out);
                target.ser_bin(out);
            }
            Self::Struct(shape) => {
                (3u8, shape.alignment, shape.fields.len()).ser_bin(out);
                write_text(shape.name, out);
                for field in &shape.fields {
                    write_text(field.name, out);
                    field.ty.ser_bin(out);
                }
            }
        }
    }
}

impl DeBin for Type {
    fn de_bin(at: &mut usize, bytes: &[u8]) -> Read<Self> {
        Ok(match u8::de_bin(at, bytes)? {
            0 => Self::Scalar(DeBin::de_bin(at, bytes)?),
            1 => <(usize, Self)>::de_bin(at, bytes).map(|(len, element)| element.array(len))?,
            2 => Self::Pointer(DeBin::de_bin(at, bytes)?, Self::de_bin(at, bytes)?.into()),
            _ => {
                let ((alignment, count), name) =
                    (<(usize, usize)>::de_bin(at, bytes)?, read_text(at, bytes)?);
                let fields =
                    (0..count).map(|_| Ok((read_text(at, bytes)?, Self::de_bin(at, bytes)?)));
                Self::Struct(Arc::new(Struct::new(
                    name,
                    alignment,
                    fields.collect::<Read<Vec<_>>>()?,
                )))
            }
        })
    }
}

impl SerBin for Definition {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        let Self { ty, op, operands, name } = self;
        ty.ser_bin(out);
        (*op, operands.to_vec(), name.as_deref().map(String::from)).ser_bin(out);
    }
}

impl DeBin for Definition {
    fn de_bin(at: &mut usize, bytes: &[u8]) -> Read<Self> {
        let (ty, op, operands, name): (_, _, Vec<_>, Option<String>) = DeBin::de_bin(at, bytes)?;
        Ok(Self { ty, op, operands: operands.into(), name: name.map(Arc::from) })
    }
}

impl SerBin for Line {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        write_text(self.file, out);
        self.number.ser_bin(out);
    }
}

impl DeBin for Line {
    fn de_bin(at: &mut usize, bytes: &[u8]) -> Read<Self> {
        Ok(Self { file: read_text(at, bytes)?, number: DeBin::de_bin(at, bytes)? })
    }
}

impl SerBin for Site {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        let Self { line, link, message, has_details, reads_variables } = *self;
        (line, link, has_details, reads_variables).ser_bin(out);
        write_text(message, out);
    }
}

impl DeBin for Site {
    fn de_bin(at: &mut usize, bytes: &[u8]) -> Read<Self> {
        let (line, link, has_details, reads_variables) = DeBin::de_bin(at, bytes)?;
        Ok(Self { line, link, has_details, reads_variables, message: read_text(at, bytes)? })
    }
}

impl SerBin for Contents {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        match self {
            Self::Argument(range) => Some([range.start, range.end]).ser_bin(out),
            Self::Constant(all) => (None::<[usize; 2]>, all.to_vec()).ser_bin(out),
        }
    }
}

impl DeBin for Contents {
    fn de_bin(at: &mut usize, bytes: &[u8]) -> Read<Self> {
        Ok(match Option::<[usize; 2]>::de_bin(at, bytes)? {
            Some([start, end]) => Self::Argument(start..end),
            None => Self::Constant(Vec::de_bin(at, bytes)?.into()),
        })
    }
}

/// A kernel's name and its prints are left out, and have to be put back.
macro_rules! kernel {
    ($($field:ident)*) => {
        impl SerBin for Kernel {
            fn ser_bin(&self, out: &mut Vec<u8>) {
                $(self.$field.ser_bin(out);)*
            }
        }

        impl DeBin for Kernel {
            fn de_bin(at: &mut usize, bytes: &[u8]) -> Read<Self> {
                Ok(Self { name: "", prints: Vec::new(), $($field: DeBin::de_bin(at, bytes)?),* })
            }
        }
    };
}

kernel! {
    group bundle loops resident_groups fast_math lanes inputs used_variables body
    can_fault sites tables strides stores_first needs follows_pointers reads_shared hides_effects
    may_spin with_host read_only unaliased unchanging values variables spaces copied_at_once
}

/// For an enum that is generic, or that users see.
macro_rules! by_place {
    ($($ty:ident: $($variant:ident $(($unit:tt))?)*;)*) => {$(
        #[doc(hidden)]
        impl SerBin for $ty {
            fn ser_bin(&self, out: &mut Vec<u8>) {
                enum Place { $($variant),* }
                out.push(match self { $(Self::$variant $(($unit))? => Place::$variant as u8),* });
            }
        }

        #[doc(hidden)]
        impl DeBin for $ty {
            fn de_bin(at: &mut usize, bytes: &[u8]) -> Read<Self> {
                let found = [$(Self::$variant $(($unit))?),*].get(usize::from(u8::de_bin(at, bytes)?)).copied();
                found.ok_or_else(|| DeBinErr::new(*at, 1, bytes.len()))
            }
        }
    )*};
}

by_place! {
    Bounds: Checked(()) CheckedAxes(()) Tested(()) Proved Counted SubSlice Launch Member;
    Combine: Add Mul Min Max And Or Xor;
    Scope: WorkGroup Device;
}
