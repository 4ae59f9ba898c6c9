//! The devices that programs run on.

mod busy;
mod clean;

use std::fmt;
use std::sync::Arc;

use busy::{Ledger, Watched};
pub(crate) use clean::eventually;
use fastrand::Rng;
use usm::Device;
use usm_runtime::Sharing;
use usm_runtime::driver::Driver;
use usm_simulated::{Mode, Simulated};

use crate::rules::{MAX_DEVICES, Traits};

/// One device, as a seed or a test chooses it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Plan {
    /// A device of the host back end, which is this rig's alone.
    Host,
    Simulated {
        mode: Mode,
        seed: u64,
    },
}

impl Plan {
    /// Devices in these modes, whose habits and streams follow from `seed`.
    pub(crate) fn simulated(modes: &[Mode], seed: u64) -> Vec<Self> {
        modes.iter().zip(seed..).map(|(&mode, seed)| Self::Simulated { mode, seed }).collect()
    }

    /// The devices that a seed stands for.
    pub(crate) fn random(seed: u64) -> Vec<Self> {
        let mut rng = Rng::with_seed(!seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let plans = (0..rng.usize(1..=MAX_DEVICES)).map(|index| {
            let mode = match rng.u8(..16) {
                0 | 1 if index > 0 => return Self::Host,
                ..5 => Mode::Discrete,
                _ => Mode::ALL[rng.usize(..Mode::ALL.len())],
            };
            Self::Simulated { mode, seed: rng.u32(..).into() }
        });
        plans.collect()
    }
}

struct Member {
    device: Device,
    driver: Arc<dyn Driver>,
    simulated: Option<Arc<Simulated>>,
}

/// Some devices. Each program leaves them clean, so the next can use them too.
pub(crate) struct Rig {
    members: Vec<Member>,
    /// What the devices are busy with, if one may be lost.
    ledger: Option<Arc<Ledger>>,
}

impl Rig {
    pub(crate) fn new(plans: &[Plan]) -> Self {
        Self::with(plans, None)
    }

    /// A rig whose devices may be made to fail.
    pub(crate) fn fallible(plans: &[Plan]) -> Self {
        let rig = Self::with(plans, Some(Arc::default()));
        if plans.len() > 1 {
            rig.simulated().for_each(Simulated::excuse_junk);
        }
        rig
    }

    fn with(plans: &[Plan], ledger: Option<Arc<Ledger>>) -> Self {
        let members = plans.iter().enumerate().map(|(index, plan)| {
            let simulated = match *plan {
                Plan::Host => None,
                Plan::Simulated { mode, seed } => {
                    let mut rng = Rng::with_seed(!seed);
                    let builder =
                        Simulated::builder(mode).any_habits(seed).name(&format!("d{index}"));
                    Some(builder.streams(rng.usize(1..=3), rng.usize(0..=2)).build())
                }
            };
            let driver: Arc<dyn Driver> = match (&simulated, &ledger) {
                (Some(own), Some(ledger)) => Arc::new(Watched::new(own.clone(), index, ledger)),
                (Some(own), None) => own.clone(),
                (None, _) => usm_host::discover().drivers.remove(0).into(),
            };
            Member { device: usm::__private::device_on(driver.clone()), driver, simulated }
        });
        Self { members: members.collect(), ledger }
    }

    pub(crate) fn device(&self, index: usize) -> &Device {
        &self.members[index].device
    }

    pub(crate) fn devices(&self) -> impl Iterator<Item = &Device> {
        self.members.iter().map(|member| &member.device)
    }

    pub(crate) fn simulated(&self) -> impl Iterator<Item = &Simulated> {
        self.members.iter().filter_map(|member| member.simulated.as_deref())
    }

    pub(crate) fn traits(&self) -> Vec<Traits> {
        let traits = self.members.iter().map(|member| member.driver.info()).map(|info| Traits {
            mirrors_host: info.sharing == Sharing::Separate,
            mirrors_own: info.sharing <= Sharing::Discrete,
            mirrors_others: info.sharing < Sharing::System,
            is_simulated: info.backend == "simulated",
            has_context_memory: info.has_context_memory,
            has_addresses: info.has_addresses,
        });
        traits.collect()
    }

    /// The running counts of evictions, reused pooled and pending blocks, migrations, fused kernels and
    /// elided bytes.
    pub(crate) fn statistics(&self) -> [u64; 6] {
        self.devices().map(Device::statistics).fold([0; 6], |all, own| {
            let own = [
                own.evictions,
                own.reused_pooled,
                own.reused_pending,
                own.migrations,
                own.fused_kernels,
                own.elided_bytes,
            ];
            std::array::from_fn(|index| all[index] + own[index])
        })
    }

    /// Whether any call has been made to fail.
    pub(crate) fn has_injected(&self) -> bool {
        self.ledger.is_some() && self.simulated().any(|own| own.counts().injected_failures > 0)
    }

    pub(crate) fn check_violations(&self) -> Result<(), String> {
        self.members.iter().enumerate().try_for_each(|(index, member)| {
            let violations = member.simulated.iter().flat_map(|own| own.violations());
            violations.take(1).try_for_each(|first| Err(format!("d{index} was misused: {first:?}")))
        })
    }
}

impl fmt::Display for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.members.iter().enumerate().try_for_each(|(index, member)| {
            let info = member.driver.info();
            let (mode, compute, copy) = (info.memory_mode, info.compute_streams, info.copy_streams);
            writeln!(f, "     d{index} = {}, {mode}, {compute} + {copy} streams", info.backend)
        })
    }
}
