//! `usm devices`.

use std::io::{self, Write};

use anyhow::Result;
use usm::{Capability, Device, DeviceKind};

use crate::units::size;

const KERNEL_CAPABILITIES: [(Capability, &str); 8] = [
    (Capability::F64, "f64"),
    (Capability::Atomics64, "64-bit atomics"),
    (Capability::Fences, "fences"),
    (Capability::ExactF32, "exact f32"),
    (Capability::SubGroups, "sub-groups"),
    (Capability::Addresses, "pointers"),
    (Capability::HostAtomics, "atomics with the host"),
    (Capability::SystemMemory, "system memory"),
];

/// Lists the devices, and then the back ends that are absent.
///
/// A `USM_DEVICE` that matches nothing is reported last, since the list is what helps to fix it.
pub(crate) fn list(out: &mut impl Write) -> Result<()> {
    let best = Device::best();
    for device in Device::all() {
        describe(&device, best.as_ref().is_ok_and(|best| *best == device), out)?;
    }
    for absence in Device::absences() {
        writeln!(out, "{}  absent: {}", absence.backend(), absence.reason())?;
    }
    if !Device::absences().is_empty() {
        writeln!(
            out,
            "\nTo add a back end that is absent, see docs/troubleshooting.md in the manual."
        )?;
    }
    best?;
    Ok(())
}

fn describe(device: &Device, selected: bool, out: &mut impl Write) -> io::Result<()> {
    let kind = match device.kind() {
        DeviceKind::Gpu => "GPU",
        DeviceKind::Cpu => "CPU",
        _ => "accelerator",
    };
    let shared = if device.supports(Capability::SharedInPlace) {
        "used in place"
    } else {
        "mirrored; only stale ranges move"
    };
    let supported =
        KERNEL_CAPABILITIES.iter().filter(|(capability, _)| device.supports(*capability));
    let supported: Vec<_> = supported.map(|(_, name)| *name).collect();
    let facts = [
        ("kind", format!("{kind}, {} compute units", device.compute_units())),
        ("driver", device.driver().into()),
        ("memory", size(device.total_memory())),
        ("memory mode", device.memory_mode().into()),
        ("largest array", size(device.max_allocation())),
        ("shared arrays", shared.into()),
        ("local memory", size(device.local_memory())),
        ("largest group", format!("{} work-items", device.max_group_size())),
        ("capabilities", if supported.is_empty() { "none".into() } else { supported.join(", ") }),
    ];

    let mark = if selected { "  (selected)" } else { "" };
    writeln!(out, "{}  {}{mark}", device.selector(), device.name())?;
    let facts = facts.iter().map(|(label, value): &(_, String)| (*label, value.as_str()));
    for (label, value) in facts.chain(device.details()) {
        writeln!(out, "  {label:<15}{value}")?;
    }
    writeln!(out)
}
