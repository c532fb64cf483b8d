//! How many commands run at once.

use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::host::resources::Resources;

/// The memory to set aside for one host compile.
pub const HOST_JOB_MEMORY_MB: u64 = 512;

#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub memory_mb: u64,
    /// nvcc's `--threads` makes one command several compiles.
    pub threads: usize,
}

/// The count, and the reason for it. `-j` is obeyed; `MAX_JOBS` is a ceiling.
pub fn count(
    given: Option<usize>,
    demand: Demand,
    resources: Resources,
    environment: &Environment,
) -> Result<(usize, &'static str)> {
    if let Some(jobs) = given {
        return Ok((jobs.max(1), "from -j"));
    }
    let ceiling = environment.text("MAX_JOBS").map(|text| {
        let wrong = Diagnostic::error("bad-variable", format!("MAX_JOBS is `{text}`, which is not a number of jobs"));
        text.parse::<usize>().map_err(|_| wrong.hint("set it to 1 or more, or unset it").misuse())
    });
    Ok(fitting(ceiling.transpose()?, demand, resources))
}

fn fitting(ceiling: Option<usize>, demand: Demand, resources: Resources) -> (usize, &'static str) {
    let threads = demand.threads.max(1);
    let by_memory =
        resources.available_memory_mb.map(|available| (available / demand.memory_mb.max(1)) as usize / threads);
    let limits = [
        (ceiling, "from MAX_JOBS"),
        (Some(resources.processors / threads), "to fit the processors"),
        (by_memory, "to fit the free memory"),
    ];
    let tightest = limits.into_iter().filter_map(|(jobs, reason)| Some((jobs?, reason))).min_by_key(|(jobs, _)| *jobs);
    tightest.map_or((1, ""), |(jobs, reason)| (jobs.max(1), reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_wins_and_is_never_zero() {
        let jobs = |ceiling, threads, memory| {
            fitting(
                ceiling,
                Demand { memory_mb: 1000, threads },
                Resources { processors: 16, available_memory_mb: memory },
            )
            .0
        };
        assert_eq!(jobs(None, 1, None), 16);
        assert_eq!(jobs(Some(3), 1, None), 3);
        assert_eq!(jobs(None, 4, None), 4);
        assert_eq!(jobs(Some(64), 2, Some(6500)), 3);
        assert_eq!(jobs(None, 32, Some(10)), 1);
    }
}
