//! Matrix multiply-adds: gfx9's MFMA on one block, and gfx11's WMMA into 32-bit sums.
//!
//! Each form is a `Layout`, which tells the lane and the position in it of every element. Other forms belong here.

use half::{bf16, f16};

use super::syntax::{Kind, Statement};
use super::{Action, low_bits, on_registers, signed};
use crate::machine::wave::{Row, Wave, join};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Half,
    Brain,
    Single,
    Double,
    Signed(u32),
    Unsigned(u32),
}

impl Element {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "f16" => Self::Half,
            "bf16" | "bf16_1k" => Self::Brain,
            "f32" => Self::Single,
            "f64" => Self::Double,
            "i8" => Self::Signed(8),
            "i32" => Self::Signed(32),
            "iu8" => Self::Unsigned(8),
            "iu4" => Self::Unsigned(4),
            _ => return None,
        })
    }

    fn bits(self) -> u32 {
        match self {
            Self::Half | Self::Brain => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Signed(bits) | Self::Unsigned(bits) => bits,
        }
    }

    fn value(self, bits: u64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Brain => bf16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
            Self::Signed(width) => signed(bits, width) as f64,
            Self::Unsigned(width) => low_bits(bits, width) as f64,
        }
    }

    fn read(self, wave: &Wave, register: usize, (lane, position): (usize, usize)) -> f64 {
        let bit = position * self.bits() as usize;
        let word = |index: usize| wave.vectors[register + bit / 32 + index][lane];
        self.value(if self == Self::Double { join(word(0), word(1)) } else { (word(0) >> (bit % 32)).into() })
    }
}

#[derive(Clone, Copy)]
struct Layout {
    /// The result has this many rows and columns.
    size: usize,
    depth: usize,
    is_wmma: bool,
    is_double: bool,
}

impl Layout {
    /// Where A's element in row `line`, or B's in column `line`, is at depth `k`.
    fn factor(self, line: usize, k: usize) -> (usize, usize) {
        let each = if self.is_wmma { self.depth } else { self.depth * self.size / 64 };
        (line + self.size * (k / each), k % each)
    }

    /// The row of the result at a position in a lane. Its column is the lane's number within a group.
    fn row(self, lane: usize, position: usize, lanes: usize) -> usize {
        let (group, groups) = (lane / self.size, lanes / self.size);
        let run = if self.is_wmma || self.is_double { 1 } else { 4 };
        position % run + run * (group + groups * (position / run))
    }
}

pub fn decode(statement: &Statement<'_>) -> Option<Action> {
    let is_wmma = statement.name.starts_with("v_wmma_");
    let rest = statement.name.strip_prefix(if is_wmma { "v_wmma_" } else { "v_mfma_" })?;
    // `f32_16x16x16_f16`, which gfx90a writes without the last underscore.
    let (sum_type, rest) = rest.split_once('_')?;
    let [size, columns, rest] = rest.splitn(3, 'x').collect::<Vec<_>>().try_into().ok()?;
    let (depth, factor_type) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let (sum, factor) = (Element::named(sum_type)?, Element::named(factor_type.trim_start_matches('_'))?);
    let layout =
        Layout { size: size.parse().ok()?, depth: depth.parse().ok()?, is_wmma, is_double: sum == Element::Double };
    let is_mixed = matches!(factor, Element::Unsigned(_));
    statement.takes(&[if is_mixed { &["neg_lo", "clamp"] } else { &[] }])?;
    let factors = [0, 1].map(|index| match statement.bit("neg_lo", index) {
        Some(true) => Element::Signed(factor.bits()),
        _ => factor,
    });
    let (to, a, b) = (statement.vector(0)?, statement.vector(1)?, statement.vector(2)?);
    let words = sum.bits() as usize / 32;
    let positions = statement.operands[0].count.checked_div(words)?;
    let lanes = layout.size * layout.size / positions;
    if size != columns || lanes != if is_wmma { 32 } else { 64 } {
        return None;
    }
    let (c, constant) =
        (statement.vector(3), statement.uniform(3, if words == 2 { Kind::Double } else { Kind::Single }));
    let saturates = statement.has("clamp");
    on_registers(move |wave| {
        let mut results = vec![Row::ZERO; positions * words];
        for (lane, position) in (0..lanes).flat_map(|lane| (0..positions).map(move |position| (lane, position))) {
            let (row, column) = (layout.row(lane, position, lanes), lane % layout.size);
            let mut total = match c {
                Some(c) => sum.read(wave, c, (lane, position)),
                None => sum.value(constant.map_or(0, |constant| constant.read(wave))),
            };
            for k in 0..layout.depth {
                let left = factors[0].read(wave, a, layout.factor(row, k));
                total = left.mul_add(factors[1].read(wave, b, layout.factor(column, k)), total);
            }
            let bits = match sum {
                Element::Double => total.to_bits(),
                Element::Single => (total as f32).to_bits().into(),
                _ if saturates => total as i32 as u64,
                _ => total as i64 as u64,
            };
            for word in 0..words {
                results[position * words + word][lane] = (bits >> (32 * word)) as u32;
            }
        }
        wave.vectors[to..][..results.len()].copy_from_slice(&results);
    })
}
