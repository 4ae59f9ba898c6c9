//! How often programs did the things that are hard to get right.

use std::fmt;
use std::ops::AddAssign;

macro_rules! counts {
    (totals { $($total:ident $what:literal,)* } programs { $($share:ident $which:literal,)* }) => {
        /// Totals, and the numbers of programs in which each thing occurred.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Counts {
            $(#[doc = concat!("The number of ", $what, ".")] pub $total: u64,)*
            $(#[doc = concat!("The programs with ", $which, ".")] pub $share: u64,)*
        }

        impl AddAssign for Counts {
            fn add_assign(&mut self, other: Self) {
                $(self.$total += other.$total;)*
                $(self.$share += other.$share;)*
            }
        }

        impl fmt::Display for Counts {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                $(writeln!(f, "{:10} {}", self.$total, $what)?;)*
                $(
                    let percent = 100.0 * self.$share as f64 / self.programs.max(1) as f64;
                    writeln!(f, "{:10} programs ({percent:4.1}%) with {}", self.$share, $which)?;
                )*
                Ok(())
            }
        }
    };
}

counts! {
    totals {
        programs "programs",
        steps "steps taken",
        left_out "steps left out, after a refusal or a failed guard",
        commands "commands",
        starvable "commands that were allowed to run out of memory",
    }
    programs {
        eviction "an eviction",
        pooled_reuse "reuse of a pooled block",
        pending_reuse "reuse of a pending block",
        migration "a migration",
        fusion "a fused kernel",
        elision "a temporary that was never stored",
        cancellation "a cancelled command",
        kernel_fault "a kernel's fault",
        task_failure "a failed host task",
        out_of_memory "`OutOfMemory`",
        refused_replay "a replay that a guard refused",
    }
}

impl Counts {
    /// Notes which of a rig's running counts rose during one program.
    pub(crate) fn note_statistics(&mut self, before: [u64; 6], after: [u64; 6]) {
        [
            self.eviction,
            self.pooled_reuse,
            self.pending_reuse,
            self.migration,
            self.fusion,
            self.elision,
        ] = std::array::from_fn(|i| u64::from(after[i] > before[i]));
    }
}
