//! Chooses `__CUDA_ARCH__` as a translation to HIP does, so that the emulator runs the code that an AMD GPU would.

use std::collections::{BTreeMap, BTreeSet};

use super::obstacles;
use crate::diagnostic::Result;
use crate::manifest::Target;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::unit::mentions::Mentions;
use crate::unit::pass::{Compiler, LEVELS, Pass, Standard};
use crate::unit::survey::Finding;
use crate::unit::walker::{Place, Walker, best};

/// The highest value that switches on the fewest obstacles, unless the target has its own, and those obstacles.
/// There is one for the whole target, since its runtime reports it as the compute capability.
pub fn take(target: &Target, mentions: &[Mentions], given: &SourceFile) -> Result<(u32, Vec<Finding>)> {
    let levels = target.settings.cuda_arch.map_or(LEVELS.to_vec(), |level| vec![level]);
    if mentions.iter().all(|file| file.obstacles.is_empty()) {
        return Ok((levels[0], Vec::new()));
    }
    let walker = Walker { graph: &target.graph, mentions, given };
    // The rewritten sources need C++17.
    let standard =
        target.settings.standard.as_deref().map(Standard::from_name).unwrap_or_default().max(Standard::default());
    let blocked = |level| -> Result<_> {
        let mut blocked: BTreeMap<Place, Vec<FileId>> = BTreeMap::new();
        for unit in &target.units {
            let pass = Pass { level, ..Pass::first(Compiler::Emulator, standard, unit.language.is_device()) };
            for place in walker.walk(unit.file, pass)?.obstacles {
                blocked.entry(place).or_default().push(unit.file);
            }
        }
        Ok(blocked)
    };
    let (level, _) = best(&levels, |level| Ok(blocked(level)?.into_keys().collect::<BTreeSet<_>>()))?;
    let finding = |(place, blocks): (Place, _)| {
        Some(Finding { diagnostic: obstacles::diagnostic(&target.graph[place.0], walker.obstacle_at(place))?, blocks })
    };
    Ok((level, blocked(level)?.into_iter().filter_map(finding).collect()))
}
