//! The part of `usm check` that loads drivers.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use usm::Device;
use usm_conformance::Selection;

use super::protocol::{Absence, Found, MODE, Message, Outcome, Target};

/// With no target, the child lists the targets.
#[derive(clap::Args)]
pub(crate) struct Order {
    #[arg(long)]
    target: Option<String>,
    /// The only device to list.
    #[arg(long)]
    device: Option<String>,
    /// How many of the cases are already done.
    #[arg(long, default_value_t = 0)]
    skip: usize,
    filters: Vec<String>,
}

pub(crate) fn serve(order: &Order, out: &mut impl Write) -> Result<()> {
    let Some(target) = &order.target else {
        return Ok(discover(order.device.as_deref())
            .map_or_else(|e| Message::Refused(e.to_string()), Message::Found)
            .send(out)?);
    };
    let target: Target = serde_json::from_str(target)?;
    let is_alike =
        |device: &Device| (device.name(), device.driver()) == (&target.device, &target.driver);
    let Some(device) = Device::all().into_iter().filter(is_alike).nth(target.twin) else {
        let reasons =
            Vec::from_iter(Device::absences().iter().map(|absence| absence.reason().to_owned()));
        return Ok(
            Message::Refused(format!("the device is gone: {}", reasons.join("; "))).send(out)?
        );
    };
    Message::Opened(device.memory_mode().into()).send(out)?;

    usm_conformance::silence_planned_panics();
    let selection = Selection::whole(device);
    for case in usm_conformance::cases(&order.filters).iter().skip(order.skip) {
        let (outcome, detail) = match selection.attempt(case, Duration::MAX) {
            usm_conformance::Outcome::Passed => (Outcome::Passed, String::new()),
            usm_conformance::Outcome::Failed(problem) => (Outcome::Failed, problem),
            usm_conformance::Outcome::Skipped(reason) => (Outcome::Skipped, reason),
        };
        Message::Ended(outcome, detail).send(out)?;
        // A failure may have lost the device, or left work behind. The next case gets a new process.
        if outcome == Outcome::Failed {
            break;
        }
    }
    Ok(())
}

fn discover(selector: Option<&str>) -> Result<Found> {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let (devices, forced) = (Device::all(), setting(MODE));
    let chosen = selector
        .map(Device::select)
        .or_else(|| setting("USM_DEVICE").map(|_| Device::best()))
        .transpose()?;
    let mut found = Found::default();
    for (index, device) in devices.iter().enumerate() {
        if chosen.as_ref().is_some_and(|chosen| chosen != device) {
            continue;
        }
        let is_alike =
            |other: &&Device| (other.name(), other.driver()) == (device.name(), device.driver());
        let target = |mode: Option<&str>| Target {
            device: device.name().into(),
            driver: device.driver().into(),
            selector: device.selector(),
            mode: mode.map(Into::into),
            memory: mode.unwrap_or(device.memory_mode()).into(),
            twin: devices[..index].iter().filter(is_alike).count(),
        };
        match device.details().find(|(label, _)| *label == "modes") {
            Some((_, offered)) => {
                found
                    .targets
                    .extend(forced.as_deref().unwrap_or(offered).split(", ").map(Some).map(target));
            }
            None => found.targets.push(target(None)),
        }
    }
    let describe = |absence: &usm::Absence| Absence {
        backend: absence.backend().into(),
        reason: absence.reason().into(),
    };
    found.absences.extend(Device::absences().iter().map(describe));
    // A mistyped mode leaves out every OpenCL device, and the others would pass.
    if let (Some(mode), None) = (&forced, &chosen)
        && found.targets.iter().all(|target| target.mode.is_none())
    {
        let reasons = found.absences.iter().filter(|absence| absence.backend == "opencl");
        let reasons = Vec::from_iter(reasons.map(|absence| absence.reason.as_str())).join("; ");
        bail!("no OpenCL device has {MODE}={mode}: {reasons}");
    }
    Ok(found)
}
