//! A kernel's parameters, and the code that passes them on a device and in the oracle.

use super::writer::Writer;
use crate::program::indent;

/// An index kernel.
pub(crate) struct Kernel {
    pub(crate) source: String,
    /// The fields of its `Case`, but for the seed and the source. They name it `$kernel`.
    pub(crate) fields: String,
}

/// Whether `name` is a variable of `body`.
pub(super) fn names(body: &str, name: &str) -> bool {
    let words = body.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    let mut paths = words.flat_map(|word| word.split(".."));
    paths.any(|path| path.split('.').next() == Some(name))
}

/// A parameter, with its argument on a device and in the oracle.
struct Parameter {
    declared: String,
    on_device: String,
    in_oracle: String,
}

/// The parameter for array number `at`.
fn array(name: &str, role: &str, ty: &str, at: usize, waits: bool) -> Parameter {
    let (view, cells) = (format!("views.next::<{ty}>()"), format!("member.cells::<{ty}>({at})"));
    let (declared, on_device, in_oracle) = match role {
        "Grid" => (
            "Grid<'_, u32, 2>".into(),
            format!("&{view}.grid(launch.extents[{at}])"),
            format!("member.grid({at})"),
        ),
        "Cells" => (format!("&[Cell<{ty}>]"), format!("&mut {view}"), cells),
        "Local" => (
            "&[Cell<u32>]".into(),
            format!("local(launch.extents[{at}][1])"),
            format!("member.local({at})"),
        ),
        "Chunks" => (
            "&mut [u32]".into(),
            format!("&mut {view}.chunks_mut(launch.extents[{at}][1])"),
            "own".into(),
        ),
        "Total" => ("Sum<'_, u32>".into(), format!("&mut {view}"), format!("plain::Sum({cells})")),
        "Out" if waits => ("Option<&mut u32>".into(), format!("&mut {view}"), "out".into()),
        "Out" => ("&mut u32".into(), format!("&mut {view}"), "out.unwrap()".into()),
        _ => (format!("&[{ty}]"), format!("&{view}"), format!("member.read::<{ty}>({at})")),
    };
    let binding = if role == "Total" { "mut " } else { "" };
    Parameter { declared: format!("{binding}{name}: {declared}"), on_device, in_oracle }
}

impl Writer {
    pub(super) fn kernel(&mut self, body: &str) -> Kernel {
        let elements = &self.elements;
        let mut arrays = vec![
            ("a", "Read", elements.a),
            ("b", "Read", elements.b),
            ("c", "Short", "u32"),
            ("g", "Grid", "u32"),
            ("p", if self.has_rows { "Rows" } else { "Indices" }, elements.p),
            ("w", "Cells", elements.w),
            ("own", "Chunks", "u32"),
            ("tile", "Local", "u32"),
            ("total", "Total", "u32"),
            ("out", "Out", "u32"),
        ];
        arrays.retain(|(name, ..)| names(body, name) && !body.contains(&format!("let {name} ")));
        let mut numbers = vec![("n", "Count"), ("m", "Count"), ("s", "Offset"), ("t", "Offset")];
        numbers.retain(|(name, _)| names(body, name));

        let (mut parameters, mut casts) = (Vec::new(), String::new());
        for (at, &(name, role, ty)) in arrays.iter().enumerate() {
            parameters.push(array(name, role, ty, at, self.waits));
        }
        let other = self.pick(&["usize", "u32", "i32", "i64"]);
        let ty = if self.chance(25) { other } else { self.ty };
        for (at, (name, _)) in numbers.iter().enumerate() {
            if ty != self.ty {
                casts += &format!("let {name} = {name} as {}; ", self.ty);
            }
            parameters.push(Parameter {
                declared: format!("{name}: {ty}"),
                on_device: format!("launch.numbers[{at}] as {ty}"),
                in_oracle: format!("member.number({at}) as {ty}"),
            });
        }
        let body = format!("{}\n{body}", casts.trim_end());

        let list = |part: fn(&Parameter) -> &str| {
            parameters.iter().map(part).collect::<Vec<_>>().join(", ")
        };
        let Self { dimensions, group, waits, starts_far, .. } = *self;
        let (keyword, item) = (
            if waits { "async fn" } else { "fn" },
            if group.is_some() { "NdItem" } else { "Item" },
        );
        let source = format!(
            "{}#[kernel]\npub {keyword} random(item: {item}<{dimensions}>, {}) {{\n{}}}\n",
            self.items,
            list(|it| &it.declared),
            body.trim_start(),
        );
        let call = format!("plain::$kernel(member.item(), {})", list(|it| &it.in_oracle));
        let work = if waits { format!("Some(Box::pin({call}))") } else { format!("{call}; None") };
        let arrays = arrays.iter().map(|(name, role, ty)| {
            format!("Array {{ name: {name:?}, role: Role::{role}, make: make::<{ty}> }}, ")
        });
        let numbers = numbers.iter().map(|(name, kind)| format!("({name:?}, Number::{kind}), "));
        let fields = format!(
            "dimensions: {dimensions}, group: {group:?}, waits: {waits}, starts_far: {starts_far},\n\
             arrays: &[{}],\nnumbers: &[{}],\noracle: |member, out, own| {{ {work} }},\n\
             launch: |case, q, launch, views| case.submit(q, launch, $kernel({})),\n",
            arrays.collect::<String>(),
            numbers.collect::<String>(),
            list(|it| &it.on_device),
        );
        Kernel { source: indent(&source), fields }
    }
}
