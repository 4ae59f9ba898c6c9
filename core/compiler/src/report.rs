//! Says which checks remain in a kernel, and why. `USM_DUMP` writes this, for users to tune by.

use std::collections::BTreeMap;

use usm_ir::{Binary, Block, Builder, Op, Statement, Value, walk};

use crate::Context;
use crate::analysis::pointers::root;
use crate::analysis::steering::sources;

/// What is to be said of each site whose check is not proved.
pub(crate) type Remarks = BTreeMap<usize, String>;

/// Notes the conditions of the checks, before later passes disguise them.
pub(crate) fn note_checks(context: &Context<'_>, body: Block) -> Block {
    if context.observer.is_some() {
        note(context, &body, &body, false);
    }
    body
}

fn note(context: &Context<'_>, whole: &[Statement], block: &[Statement], is_fallback: bool) {
    for statement in block {
        if let Statement::Check { ok, site, .. } = *statement {
            let condition = source(context.b, ok, 6);
            let remark = match is_fallback {
                _ if matches!(context.b.op(ok), Op::Collective(..)) => {
                    "that all members get here is not proved, so they vote".into()
                }
                true => format!("`{condition}` is tested once, before its loop"),
                false => format!("`{condition}` is not proved: {}", cause(context.b, whole, ok)),
            };
            context.remarks.borrow_mut().entry(site).or_insert(remark);
        }
        let label = statement.exit().map(|exit| exit.label);
        let is_fallback =
            is_fallback || label.is_some_and(|x| context.fallbacks.borrow().contains(&x));
        statement.blocks().for_each(|inner| note(context, whole, inner, is_fallback));
    }
}

fn name(b: &Builder, value: Value) -> Option<String> {
    match b.op(value) {
        Op::Address(variable) => Some(b.variables.borrow()[variable.0].name.clone()),
        _ => b.definition(value).name.map(|name| name.to_string()),
    }
}

fn cause(b: &Builder, body: &[Statement], ok: Value) -> String {
    let mut all = Vec::from_iter(sources(b, body, vec![ok], |_, _| ()));
    all.sort_unstable();
    let loaded = all.iter().rfind(|&&value| matches!(b.op(value), Op::Load { .. } | Op::Atomic(_)));
    match loaded.map(|&load| name(b, root(b, b.operands(load)[0]))) {
        Some(Some(array)) => format!("it depends on what is loaded from `{array}`"),
        Some(None) => "it depends on what is loaded".into(),
        None => "the ids, arguments and branches that lead there do not imply it".into(),
    }
}

/// A value, much as the source has it.
fn source(b: &Builder, value: Value, depth: usize) -> String {
    let operands = b.operands(value);
    let operand = |nth: usize| {
        let text = source(b, operands[nth], depth - 1);
        let binds = |op| matches!(op, Op::Binary(Binary::Mul | Binary::Div | Binary::Rem));
        let is_plain = !text.contains(' ')
            || matches!(b.op(value), Op::Binary(op) if op.compares())
            || binds(b.op(operands[nth]))
                && matches!(b.op(value), Op::Binary(Binary::Add | Binary::Sub));
        if is_plain { text } else { format!("({text})") }
    };
    match (b.op(value), name(b, value)) {
        (Op::Constant(bits), _) => b.scalar(value).integer(bits).to_string(),
        (_, Some(name)) => name,
        _ if depth == 0 => "…".into(),
        (Op::Binary(op), _) => format!("{} {} {}", operand(0), op.symbol(), operand(1)),
        (Op::Not, _) => format!("!{}", operand(0)),
        (Op::Convert | Op::Uniform(_) | Op::Load { .. } | Op::Part(_), _) => {
            source(b, operands[0], depth)
        }
        (Op::Offset(_), _) => format!("{}[{}]", operand(0), source(b, operands[1], depth - 1)),
        (Op::LocalId(_), _) => "local_id".into(),
        (Op::GroupId(_), _) => "group_id".into(),
        _ => "…".into(),
    }
}

/// A line for each check that is left in a body.
pub(crate) fn report(context: &Context<'_>, body: &[Statement]) -> String {
    let (mut lines, sites) = (Vec::new(), context.b.sites.borrow());
    walk(body, &mut |statement| {
        if let Statement::Check { site, .. } = statement {
            let (line, remarks) = (sites[*site].line, context.remarks.borrow());
            let remark = remarks.get(site).map_or(sites[*site].message, String::as_str);
            lines.push((line.file, line.number, format!("{line}: {remark}\n")));
        }
    });
    lines.sort();
    lines.dedup();
    match lines.is_empty() {
        true => "No check remains.\n".into(),
        false => lines.into_iter().map(|(.., line)| line).collect(),
    }
}
