//! The passes, in order.

use usm_ir::{Block, Builder, Kernel, Stage, Statement, size, text, verify};

use crate::analysis::spinning;
use crate::analysis::statements::has_loops;
use crate::assembly::*;
use crate::cached::Entry;
use crate::finish::finish;
use crate::lower::{Bundle, Frame, Outline, lower};
use crate::passes::*;
use crate::report::{note_checks, report};
use crate::workarounds::{
    flatten_barriers, hide_counts, hide_leaving_pointers, hide_zeros, keep_arrays_apart,
    narrow_switches,
};
use crate::{Context, Refusal, Request, Translation};

type Pass = (&'static str, fn(&Context<'_>, Block) -> Block);

type Outcome = Result<(Translation, Outline), Refusal>;

macro_rules! passes {
    ($($pass:ident),* $(,)?) => { &[$((stringify!($pass), $pass)),*] };
}

#[rustfmt::skip]
const OPTIMISE: &[Pass] = passes![
    // Into SSA form. What decides how floats round comes before all that depends on the launch.
    access_views, check_attendance,
    remove_moves, promote, simplify, simplify, prove_attendance, dead_code,
    contract, hide_inexact, join_links,
    specialise, simplify,
    // Arrays into registers. Each round can make the bounds of more loops constant.
    unroll, simplify, promote, simplify,
    unroll, simplify, promote, simplify,
    prove_attendance, make_tables, dead_code,
    // Checks go, or leave their loops.
    hoist, prove, simplify, prove_attendance, dead_code,
    hoist, version, simplify,
    note_checks,
    defer, promote, simplify,
    prove_rest, simplify, dead_code,
    short_loops, lockstep,
    // Accesses and indices take the form that a device wants. No code moves after `gather`, since
    // what `narrow` proves holds only where it stands.
    pin_racing_loads, split, simplify, dead_code,
    gather, widen, narrow, dead_code, tile_loops,
];

/// What a kernel needs even if it is not optimised.
const PLAIN: &[Pass] = passes![
    access_views,
    check_attendance,
    prove_attendance,
    remove_moves,
    join_links,
    pin_racing_loads,
    gather
];

/// What follows once the checks are resolved.
const FINISH: &[Pass] = passes![
    expand_prints,
    expand_collectives,
    expand_maths,
    hide_zeros,
    narrow_switches,
    dead_code,
    move_large_tables,
    keep_arrays_apart,
    keep_f64_as_bits,
];

/// What a compiler of C would go on to do, if the driver has none.
#[rustfmt::skip]
const ASSEMBLE: &[Pass] = passes![
    reopen, promote, simplify, sign_counts, simplify, dead_code,
    choose_without_branches, simplify, dead_code,
    // Each round can make the bounds of more loops constant.
    unroll_wholly, simplify, use_bounds, simplify,
    unroll_wholly, simplify, promote, use_bounds, fold_floats, avoid_divisions, simplify, dead_code,
    hoist_invariants, promote, simplify,
    step_pointers, simplify, dead_code,
    unroll_partly, simplify, use_bounds, expose_constants, simplify, dead_code,
    split_offsets, simplify, share_addresses, simplify, shorten_divisions, dead_code,
    demote,
];

/// A longer kernel is not optimised, as its driver takes long enough over it.
const MOST_STATEMENTS: usize = 200_000;

/// OpenCL's compilers take 256 levels of braces, and an emitter adds a few.
const NESTING: usize = 252;

/// Translates a kernel for a device, and checks it.
pub fn translate(request: &Request<'_>) -> Result<Translation, Refusal> {
    let (plain, outline) = translate_as(request, None)?;
    let Some(bundle) = Bundle::plan(request.code, request.variant, &plain.kernel, outline) else {
        return Ok(plain);
    };
    match translate_as(request, Some(&bundle)) {
        Ok((mut bundled, _)) => {
            bundled.kernel.stores_first = plain.kernel.stores_first;
            Ok(bundled)
        }
        Err(defect) if defect.is_defect => Err(defect),
        // A bundle's elements are private, so a reference that may also point to an array is refused.
        Err(_) => Ok(plain),
    }
}

/// Optimising can nest code beyond the limit. Such a kernel is translated again without, so that
/// optimising never gets a kernel refused.
fn translate_as(request: &Request<'_>, bundle: Option<&Bundle>) -> Outcome {
    match attempt(request, bundle) {
        // A chain is not tried again. Its links can run unfused, and without optimising it would
        // not round as they do.
        Err(refusal)
            if request.optimises && !refusal.is_defect && request.code.chain().is_none() =>
        {
            attempt(&Request { optimises: false, ..*request }, bundle)
        }
        outcome => outcome,
    }
}

fn attempt(request: &Request<'_>, bundle: Option<&Bundle>) -> Outcome {
    let (builder, body, frame) = lower(request, bundle)?;
    let entry = Entry::new(request, &builder, &body, &frame);
    if let Some(known) = entry.as_ref().and_then(|entry| entry.load(request, &builder)) {
        return Ok(known);
    }
    let outcome = run_all(request, &builder, body, frame)?;
    entry.inspect(|entry| entry.save(&outcome.0, outcome.1));
    Ok(outcome)
}

/// From a lowered kernel to a finished one.
fn run_all(request: &Request<'_>, b: &Builder, body: Block, frame: Frame) -> Outcome {
    verified(b, &body, Stage::Lowered, "lowering")?;
    check_nesting(b, &body, NESTING - 3)?;

    let may_spin = spinning::may_spin(b, &body);
    let context = &Context::new(b, request, &frame);
    context.show("lower", || text(b, &body));
    let optimises = request.optimises && size(&body) <= MOST_STATEMENTS;
    if request.code.chain().is_some() && size(&body) > MOST_STATEMENTS / 10 {
        return Err(Refusal::new("the kernels are too long to gain by it", b.line.get()));
    }
    let body = run(context, if optimises { OPTIMISE } else { PLAIN }, body)?;
    let worth_knowing = if optimises { worth_knowing(context, &body) } else { Vec::new() };
    context.show("checks", || report(context, &body));
    let mut body = resolve_checks(
        context,
        run(context, passes![hide_leaving_pointers, hide_counts, demote], body)?,
    );
    if context.frame.carries_on && may_hang(context, &body) {
        // This is the verifier's last chance to match accesses with their checks.
        verified(b, &body, Stage::Underway, "resolve_checks")?;
        body = run(context, passes![converge], body)?;
    }
    let first_added = b.variables.borrow().len();
    let outline = Outline { statements: size(&body), loops: has_loops(&body), first_added };
    let body = run(context, FINISH, body)?;
    verified(b, &body, Stage::Finished, "the last pass")?;
    let mut body = flatten_barriers(context, body);
    check_nesting(b, &body, NESTING)?;
    if optimises && request.features.only_assembles {
        body = run(context, ASSEMBLE, body)?;
        verified(b, &body, Stage::Finished, "the passes for an assembler")?;
    }

    let conditions = context.premises.finish();
    let constants =
        if optimises && request.launch.is_some() { request.constants.to_vec() } else { Vec::new() };
    let kernel = Kernel { may_spin, ..finish(b, body, request, frame.clone()) };
    Ok((Translation { kernel, conditions, constants, worth_knowing }, outline))
}

fn run(context: &Context<'_>, passes: &[Pass], body: Block) -> Result<Block, Refusal> {
    passes.iter().try_fold(body, |body, (name, pass)| {
        let body = pass(context, body);
        context.show(name, || text(context.b, &body));
        if cfg!(debug_assertions) {
            verified(context.b, &body, Stage::Underway, name)?;
        }
        Ok(body)
    })
}

fn verified(b: &Builder, body: &[Statement], stage: Stage, after: &str) -> Result<(), Refusal> {
    verify(b, body, stage).map_err(|problem| Refusal {
        is_defect: true,
        ..Refusal::new(format!("{problem}, after {after}"), b.line.get())
    })
}

fn check_nesting(b: &Builder, body: &[Statement], most: usize) -> Result<(), Refusal> {
    fn depth(block: &[Statement]) -> usize {
        block.iter().flat_map(Statement::blocks).map(|inner| 1 + depth(inner)).max().unwrap_or(0)
    }
    if depth(body) <= most {
        return Ok(());
    }
    let reason = "its branches and loops nest more than 250 deep, with its functions inlined; \
                  write a `match` for a long chain of `else if`";
    Err(Refusal::new(reason, b.line.get()))
}
