//! Data-parallel primitives: modifiers that take an instruction's first source from another lane.

use crate::isa::syntax::Statement;
use crate::machine::wave::Row;

pub const MODIFIERS: &[&str] = &[
    "quad_perm",
    "row_shl",
    "row_shr",
    "row_ror",
    "wave_shl",
    "wave_shr",
    "wave_rol",
    "wave_ror",
    "row_mirror",
    "row_half_mirror",
    "row_bcast",
    "row_newbcast",
    "row_share",
    "row_xmask",
    "dpp8",
    "row_mask",
    "bank_mask",
    "bound_ctrl",
    "fi",
];

#[derive(Clone)]
pub struct Dpp {
    /// `None` where the pattern leads out of range.
    sources: [Option<u8>; 64],
    /// The lanes that the row and bank masks allow.
    enabled: u64,
    /// Whether a lane with no valid source reads zero. If not, it is left as it is.
    reads_zero: bool,
    fetches_inactive: bool,
}

impl Dpp {
    /// `None` if the statement has no such modifier.
    pub fn of(statement: &Statement<'_>) -> Option<Self> {
        let pattern = *MODIFIERS.iter().find(|name| statement.has(name))?;
        let (by, list) = (statement.number(pattern).unwrap_or(0) as usize, statement.list(pattern).unwrap_or_default());
        let source_of = |lane: usize| {
            let (row, column) = (lane & !15, lane & 15);
            match pattern {
                "quad_perm" => Some((lane & !3) + list.get(lane & 3)?),
                "dpp8" => Some((lane & !7) + list.get(lane & 7)?),
                "row_shl" => (column + by < 16).then_some(lane + by),
                "row_shr" => Some(row + column.checked_sub(by)?),
                "row_ror" => Some(row + (column + 16 - by) % 16),
                "wave_shl" => (lane < 63).then_some(lane + 1),
                "wave_shr" => lane.checked_sub(1),
                "wave_rol" => Some((lane + 1) % 64),
                "wave_ror" => Some((lane + 63) % 64),
                "row_mirror" => Some(lane ^ 15),
                "row_half_mirror" => Some(lane ^ 7),
                "row_bcast" if by == 15 => row.checked_sub(1),
                "row_bcast" => (lane >= 32).then_some(31),
                "row_newbcast" | "row_share" => Some(row + by),
                "row_xmask" => Some(lane ^ by),
                _ => None,
            }
        };
        let [rows, banks] = ["row_mask", "bank_mask"].map(|name| statement.number(name).unwrap_or(15));
        Some(Self {
            sources: std::array::from_fn(|lane| source_of(lane).map(|source| source as u8 & 63)),
            enabled: (0..64).map(|lane| ((rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1) as u64) << lane).sum(),
            // LLVM has printed the same set bit as both `bound_ctrl:0` and `bound_ctrl:1`.
            reads_zero: statement.has("bound_ctrl") || pattern == "dpp8",
            fetches_inactive: statement.number("fi") == Some(1),
        })
    }

    /// Moves the values, and returns the lanes that the instruction writes.
    pub fn apply(&self, row: &mut Row, exec: u64) -> u64 {
        let (original, mut written) = (*row, exec & self.enabled);
        for (lane, source) in self.sources.iter().enumerate() {
            let source = source.filter(|source| self.fetches_inactive || exec >> source & 1 == 1);
            row[lane] = source.map_or(0, |source| original[usize::from(source)]);
            if source.is_none() && !self.reads_zero {
                written &= !(1 << lane);
            }
        }
        written
    }
}
