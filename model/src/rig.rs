//! The devices that programs run on.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use usm::Device;
use usm_kernel::launch::FaultRecord;
use usm_runtime::Sharing;
use usm_runtime::driver::{Driver, LANE_DEPTH};
use usm_simulated::{Mode, Simulated};

use crate::busy::{Ledger, Watched};
use crate::rules::{MAX_DEVICES, Traits};

/// How long the runtime's own threads are given to finish something.
const PATIENCE: Duration = Duration::from_secs(10);

/// For faults, a lane may keep a ring of records on the host, and one record on the device.
const RECORD: usize = size_of::<FaultRecord>();
const RING: usize = LANE_DEPTH as usize * RECORD;

/// The most blocks that one command of a program has.
const MOST_BLOCKS: usize = 12;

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

/// Tries a check until it passes, for as long as a background thread may need.
pub(crate) fn eventually(mut check: impl FnMut() -> Result<(), String>) -> Result<(), String> {
    let start = Instant::now();
    loop {
        match check() {
            Err(_) if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_micros(100)),
            result => return result,
        }
    }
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
                    Some(builder.lanes(rng.usize(1..=3), rng.usize(0..=2)).build())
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
            has_addresses: info.has_addresses,
        });
        traits.collect()
    }

    /// The running counts of evictions, reused pooled and pending blocks, and migrations.
    pub(crate) fn statistics(&self) -> [u64; 4] {
        self.devices().map(Device::statistics).fold([0; 4], |[a, b, c, d], own| {
            [a + own.evictions, b + own.reused_pooled, c + own.reused_pending, d + own.migrations]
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

    /// Checks that the runtime lets go of everything unaided, once a program has.
    pub(crate) fn check_clean(&self) -> Result<(), String> {
        eventually(|| {
            self.devices().enumerate().try_for_each(|(index, device)| match device.memory() {
                usage if usage.live + usage.pending == 0 => Ok(()),
                usage => {
                    Err(format!("d{index} still has {usage:?}: {:?}", device.pending_blocks()))
                }
            })
        })?;
        eventually(|| (0..self.members.len()).try_for_each(|index| self.check_trimmed(index)))
    }

    fn check_trimmed(&self, index: usize) -> Result<(), String> {
        let Member { device, driver, simulated } = &self.members[index];
        device.trim();
        if device.memory() != Default::default() {
            return Err(format!("d{index} has {:?} after a trim", device.memory()));
        }
        let Some(counts) = simulated.as_ref().map(|own| own.counts()) else { return Ok(()) };
        let lost: Vec<_> =
            self.members.iter().map(|m| m.simulated.iter().any(|s| s.is_dead())).collect();
        let lanes = driver.info().compute_lanes;
        let is_clean = if let (Some(ledger), true) = (&self.ledger, lost.contains(&true)) {
            let idle = ledger.idle_blocks(index, &lost);
            let count = |bytes| idle.iter().filter(|&&own| own == bytes).count().min(lanes);
            idle.len() - count(RING) - count(RECORD) <= MOST_BLOCKS * ledger.unannounced(&lost)
        } else {
            let (rings, records) = (counts.host_bytes / RING, counts.device_bytes / RECORD);
            rings.max(records) <= lanes
                && (rings * RING, records * RECORD) == (counts.host_bytes, counts.device_bytes)
                && rings + records == counts.allocations
        };
        if is_clean && (lost[index] || counts.commands_in_flight == 0) {
            return Ok(());
        }
        Err(format!("d{index} leaks: {counts:?}"))
    }
}

impl fmt::Display for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.members.iter().enumerate().try_for_each(|(index, member)| {
            let info = member.driver.info();
            let (mode, compute, copy) = (info.memory_mode, info.compute_lanes, info.copy_lanes);
            writeln!(f, "     d{index} = {}, {mode}, {compute} + {copy} lanes", info.backend)
        })
    }
}
