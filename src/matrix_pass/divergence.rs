//! What may differ between the lanes of a wavefront. Whatever is not known to be the same in all counts as differing.

use super::flow::Flow;
use super::kernel::{Id, Instruction, Kernel};
use super::library::Library;
use super::syntax;

const LANEWISE_OPCODES: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fneg fadd fsub fmul fdiv icmp \
    fcmp select freeze trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp bitcast ptrtoint inttoptr addrspacecast \
    getelementptr extractelement insertelement shufflevector";
/// Parts of the names of the intrinsics that have no effect, and yet tell lanes apart.
const ABOUT_THE_LANE: [&str; 3] = [".workitem.", ".mbcnt.", ".interp."];

fn is_lanewise(instruction: &Instruction<'_>, library: &Library<'_>) -> bool {
    match instruction.call().map(|call| call.function) {
        Some(name) => library.pure_intrinsics.contains(name) && !ABOUT_THE_LANE.iter().any(|part| name.contains(part)),
        None => LANEWISE_OPCODES.split(' ').any(|opcode| opcode == instruction.opcode()),
    }
}

/// The typed address of a load that is neither atomic nor volatile.
pub fn plainly_loads<'a>(instruction: &Instruction<'a>) -> Option<&'a str> {
    let rest = instruction.text.strip_prefix("load ")?;
    let is_plain = !rest.starts_with("atomic ") && !rest.starts_with("volatile ");
    syntax::pieces(rest).0.get(1).copied().filter(|_| is_plain)
}

pub struct Divergence {
    /// For each instruction: it has no effect, and any lane that had the same operands would get the same result.
    pub is_lanewise: Vec<bool>,
    /// For each value and each branch.
    pub differs: Vec<bool>,
    /// For each block: it is behind the guard, and all the lanes that passed there run it together.
    pub has_every_lane: Vec<bool>,
    /// For each block: lanes may have come to it by different ways.
    pub is_meeting: Vec<bool>,
}

impl Divergence {
    pub fn of(kernel: &Kernel<'_>, flow: &Flow, library: &Library<'_>) -> Self {
        let is_lanewise = Vec::from_iter(kernel.instructions.iter().map(|it| is_lanewise(it, library)));
        let follows_operands = |id: Id| {
            let instruction = &kernel[id];
            is_lanewise[id]
                || ["phi", "br", "switch", "extractvalue", "insertvalue", "label"].contains(&instruction.opcode())
                // The address of a lane's own memory comes from `alloca`, and so differs.
                || plainly_loads(instruction).is_some()
                || instruction.call().is_some_and(|call| call.function.starts_with("llvm.amdgcn.readfirstlane"))
        };
        let mut pending: Vec<Id> = kernel.ids().filter(|&id| !follows_operands(id)).collect();
        let mut differs = vec![false; kernel.instructions.len()];
        let (mut is_partial, mut is_meeting) = (vec![false; kernel.blocks.len()], vec![false; kernel.blocks.len()]);
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut differs[id], true) {
                continue;
            }
            pending.extend(&kernel.users[id]);
            if id != kernel.last_of(kernel[id].block) {
                continue;
            }
            let (is_between, meeting) = flow.parting(kernel[id].block);
            for block in (0..kernel.blocks.len()).filter(|&block| is_between[block]) {
                // Lanes may leave a loop in different turns, and each keeps the values of its last.
                if !std::mem::replace(&mut is_partial[block], true) {
                    pending.extend(kernel.blocks[block].start..kernel.last_of(block));
                }
            }
            if let Some(block) = meeting {
                is_meeting[block] = true;
                pending.extend(kernel.blocks[block].start..=kernel.start_of(block));
            }
        }
        let has_every_lane = flow.is_behind_guard.iter().zip(is_partial).map(|(&behind, partial)| behind && !partial);
        Self { is_lanewise, differs, has_every_lane: has_every_lane.collect(), is_meeting }
    }
}
