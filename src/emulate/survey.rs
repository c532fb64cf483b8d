//! Which obstacles the compiler would meet, for a value of `__CUDA_ARCH__`.

use std::collections::BTreeMap;

use super::obstacles::Obstacle;
use super::{DEFAULT_CUDA_ARCH, NVCC_MACROS, toolkit};
use crate::diagnostic::Result;
use crate::manifest::Target;
use crate::sources::file::{HeaderName, SourceFile};
use crate::sources::graph::FileId;
use crate::sources::macros::{Definition, Macros};
use crate::sources::preprocess::{Observer, walk};
use crate::sources::system_headers::is_system_header;
use crate::translate::Finding;
use crate::vendor::headers;

/// Values at which projects commonly switch to PTX, highest first.
const LEVELS: [u32; 6] = [DEFAULT_CUDA_ARCH, 750, 700, 610, 600, 530];

struct Compiled(Vec<(FileId, usize)>);

impl<'a> Observer<'a> for Compiled {
    fn compiled(&mut self, file: FileId, segment: usize, _: &Macros<'a>) {
        self.0.push((file, segment));
    }

    fn has_system_header(&self, name: &HeaderName) -> bool {
        toolkit::has_header(&name.path) || (is_system_header(&name.path) && headers::lookup(&name.path).is_none())
    }
}

/// The highest value that switches on the fewest obstacles, unless the target has its own, and those obstacles.
pub fn take(target: &Target, obstacles: &[Vec<Obstacle>]) -> Result<(u32, Vec<Finding>)> {
    let levels = target.settings.cuda_arch.map_or(LEVELS.to_vec(), |level| vec![level]);
    let mut best = (levels[0], Vec::new());
    if obstacles.iter().all(Vec::is_empty) {
        return Ok(best);
    }
    best.1 = met(target, obstacles, best.0)?;
    for &level in &levels[1..] {
        if best.1.is_empty() {
            break;
        }
        let findings = met(target, obstacles, level)?;
        if findings.len() < best.1.len() {
            best = (level, findings);
        }
    }
    Ok(best)
}

fn met(target: &Target, obstacles: &[Vec<Obstacle>], level: u32) -> Result<Vec<Finding>> {
    let for_all =
        "#define KERNELWRIGHT_EMULATOR 1\n#define CUDART_VERSION 12000\n#define CUDA_VERSION 12000\n".to_owned();
    let of_nvcc: String = NVCC_MACROS.iter().map(|define| format!("#define {}\n", define.replace('=', " "))).collect();
    let [for_all, for_cuda] = [for_all, format!("{of_nvcc}#define KERNELWRIGHT_CUDA_LEVEL {level}\n")]
        .map(|text| SourceFile::parse(Default::default(), text.into()));
    let given = SourceFile::of_defines(&target.settings.defines);
    let mut blocked: BTreeMap<(FileId, usize), Vec<FileId>> = BTreeMap::new();
    for unit in &target.units {
        let (mut macros, mut compiled) = (Macros::with_room_for(0), Compiled(Vec::new()));
        for file in [&for_all, &given].into_iter().chain(unit.language.is_device().then_some(&for_cuda)) {
            file.segments
                .iter()
                .for_each(|line| macros.define(file.macro_name(line), Definition::Directive(file, line)));
        }
        walk(&target.graph, unit.file, macros, &mut compiled)?;
        for (id, segment) in compiled.0 {
            let tokens = &target.graph[id].segments[segment].tokens;
            for (index, _) in obstacles[id].iter().enumerate().filter(|(_, (token, _))| tokens.contains(token)) {
                blocked.entry((id, index)).or_default().push(unit.file);
            }
        }
    }
    let finding =
        |((id, index), blocks): ((FileId, usize), _)| Finding { diagnostic: obstacles[id][index].1.clone(), blocks };
    Ok(blocked.into_iter().map(finding).collect())
}
