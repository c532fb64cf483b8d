//! LLVM's assembly syntax: a name, operands with commas between them, then modifiers.

use super::Listed;
use crate::machine::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::machine::wave::{ACCUMULATORS, DISCARD, EXEC, FLAT_SCRATCH, M0, SCC, TRAP_TEMPORARIES, VCC, Wave};
use crate::protocol::Model;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Vector(usize),
    Scalar(u8),
    /// A small integer that is part of the instruction.
    Integer(i64),
    /// Likewise, a float. Its bits depend on the operand's type.
    Float(f64),
    /// A word that follows the instruction.
    Literal(u64),
    Null,
    Off,
    /// Something that only its own instruction understands, such as `vmcnt(0)`.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub place: Place,
    /// How many registers it names.
    pub count: usize,
    pub is_negated: bool,
    pub is_absolute: bool,
    pub is_sign_extended: bool,
    /// Whether it is written as the high or the low half of a register.
    pub is_high_half: Option<bool>,
}

/// An operand that is the same in every lane.
#[derive(Clone, Copy, Debug)]
pub enum Uniform {
    Word(u8),
    Pair(u8),
    Constant(u64),
}

impl Uniform {
    #[inline]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Word(register) => wave.scalar(register).into(),
            Self::Pair(register) => wave.pair(register),
            Self::Constant(value) => value,
        }
    }

    #[inline]
    pub fn write(self, wave: &mut Wave, value: u64) {
        match self {
            Self::Word(register) => wave.set_scalar(register, value as u32),
            Self::Pair(register) => wave.set_pair(register, value),
            Self::Constant(_) => {}
        }
    }
}

/// The type of an operand, as far as reading and writing it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The lane's bit of a mask.
    Bit,
    Short,
    Word,
    Long,
    SignedLong,
    Half,
    Single,
    Double,
}

impl Kind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bit => 1,
            Self::Short | Self::Half => 16,
            Self::Word | Self::Single => 32,
            Self::Long | Self::SignedLong | Self::Double => 64,
        }
    }
}

impl Operand {
    pub fn at(place: Place) -> Self {
        Self { place, count: 1, is_negated: false, is_absolute: false, is_sign_extended: false, is_high_half: None }
    }

    fn parse(text: &str) -> Self {
        let inside = |open: &str, close: &str| text.strip_prefix(open)?.strip_suffix(close).map(Self::parse);
        if let Some(number) = number(text) {
            let is_literal = text.starts_with("0x");
            return Self::at(if is_literal { Place::Literal(number as u64) } else { Place::Integer(number) });
        }
        if let Some(number) = text.contains('.').then(|| text.parse().ok()).flatten() {
            return Self::at(Place::Float(number));
        }
        if let Some(inner) = inside("-", "").or_else(|| inside("neg(", ")")) {
            return Self { is_negated: true, ..inner };
        }
        if let Some(inner) = inside("|", "|").or_else(|| inside("abs(", ")")) {
            return Self { is_absolute: true, ..inner };
        }
        if let Some(inner) = inside("sext(", ")") {
            return Self { is_sign_extended: true, ..inner };
        }
        if let Some(inner) = inside("", ".l").or_else(|| inside("", ".h")) {
            return Self { is_high_half: Some(text.ends_with('h')), ..inner };
        }
        inside("lit(", ")").unwrap_or_else(|| {
            let (place, count) = named(text).or_else(|| numbered(text)).unwrap_or((Place::Other, 0));
            Self { count, ..Self::at(place) }
        })
    }

    pub fn vector(&self) -> Option<usize> {
        if let Place::Vector(register) = self.place { Some(register) } else { None }
    }

    /// The scalar register that it is, or that takes what is written to it.
    pub fn scalar(&self) -> Option<u8> {
        match self.place {
            Place::Scalar(register) => Some(register),
            Place::Null => Some(DISCARD),
            _ => None,
        }
    }

    pub fn uniform(&self, kind: Kind) -> Option<Uniform> {
        let value = match (self.place, kind) {
            (Place::Scalar(register), _) if self.count > 1 => return Some(Uniform::Pair(register)),
            (Place::Scalar(register), _) => return Some(Uniform::Word(register)),
            (Place::Null, _) => 0,
            (Place::Integer(number), _) => number as u64,
            (Place::Float(number), Kind::Half) => half::f16::from_f64(number).to_bits().into(),
            (Place::Float(number), Kind::Double | Kind::Long | Kind::SignedLong) => number.to_bits(),
            (Place::Float(number), _) => (number as f32).to_bits().into(),
            (Place::Literal(bits), Kind::Double) if bits >> 32 == 0 => bits << 32,
            (Place::Literal(bits), Kind::SignedLong) if bits >> 32 == 0 => bits as i32 as u64,
            (Place::Literal(bits), _) => bits,
            (Place::Vector(_) | Place::Off | Place::Other, _) => return None,
        };
        Some(Uniform::Constant(if matches!(kind.bits(), 16 | 32) { value & 0xffff_ffff } else { value }))
    }
}

fn number(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    Some((magnitude.ok()? as i64).wrapping_mul(sign))
}

fn named(text: &str) -> Option<(Place, usize)> {
    for (name, register) in [("vcc", VCC), ("exec", EXEC), ("flat_scratch", FLAT_SCRATCH)] {
        match text.strip_prefix(name) {
            Some("") => return Some((Place::Scalar(register), 2)),
            Some("_lo") => return Some((Place::Scalar(register), 1)),
            Some("_hi") => return Some((Place::Scalar(register + 1), 1)),
            _ => {}
        }
    }
    let place = match text {
        "m0" => Place::Scalar(M0),
        "scc" | "src_scc" => Place::Scalar(SCC),
        "null" => Place::Null,
        "off" => Place::Off,
        "src_shared_base" => Place::Literal(u64::from(SHARED_APERTURE) << 32),
        "src_private_base" => Place::Literal(u64::from(PRIVATE_APERTURE) << 32),
        _ => return None,
    };
    Some((place, 1))
}

/// `v3` or `s[4:7]`.
fn numbered(text: &str) -> Option<(Place, usize)> {
    let (file, range) = text.split_at(text.find(|c: char| !c.is_ascii_lowercase())?);
    let (first, last) = range.trim_matches(['[', ']']).split_once(':').unwrap_or((range, range));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    let place = match file {
        "v" => Place::Vector(first.into()),
        "a" => Place::Vector(ACCUMULATORS + usize::from(first)),
        "s" => Place::Scalar(first),
        "ttmp" => Place::Scalar(TRAP_TEMPORARIES.checked_add(first)?),
        _ => return None,
    };
    Some((place, usize::from(last.checked_sub(first)?) + 1))
}

pub struct Statement<'a> {
    /// Without the suffix that names its encoding.
    pub name: &'a str,
    pub operands: Vec<Operand>,
    modifiers: Vec<(&'a str, &'a str)>,
    pub listed: Listed<'a>,
    pub model: &'a Model,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str, listed: Listed<'a>, model: &'a Model) -> Option<Self> {
        let mut depth = 0;
        let is_gap = |c: char| {
            depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
            depth == 0 && c.is_whitespace()
        };
        let mut words = text.split(is_gap).filter(|word| !word.is_empty());
        let mut name = words.next()?;
        for suffix in ["_dpp", "_sdwa", "_e32", "_e64"] {
            name = name.strip_suffix(suffix).unwrap_or(name);
        }
        let (mut operands, mut modifiers, mut wants_operand) = (Vec::new(), Vec::new(), true);
        for word in words {
            if wants_operand {
                operands.push(Operand::parse(word.trim_end_matches(',')));
                wants_operand = word.ends_with(',');
            } else {
                modifiers.push(word.split_once(':').unwrap_or((word, "")));
            }
        }
        Some(Self { name, operands, modifiers, listed, model })
    }

    pub fn vectors_needed(&self) -> usize {
        self.operands.iter().filter_map(|operand| Some(operand.vector()? + operand.count)).max().unwrap_or(0)
    }

    pub fn vector(&self, index: usize) -> Option<usize> {
        self.operands.get(index)?.vector()
    }

    pub fn uniform(&self, index: usize, kind: Kind) -> Option<Uniform> {
        self.operands.get(index)?.uniform(kind)
    }

    /// `None` if it has a modifier that is not among these.
    pub fn takes(&self, known: &[&[&str]]) -> Option<()> {
        self.modifiers.iter().all(|(name, _)| known.iter().any(|names| names.contains(name))).then_some(())
    }

    pub fn text(&self, modifier: &str) -> Option<&'a str> {
        self.modifiers.iter().find(|(name, _)| *name == modifier).map(|(_, value)| *value)
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.text(modifier).is_some()
    }

    pub fn number(&self, modifier: &str) -> Option<i64> {
        number(self.text(modifier)?)
    }

    pub fn list(&self, modifier: &str) -> Option<Vec<usize>> {
        self.text(modifier)?.trim_matches(['[', ']']).split(',').map(|item| item.parse().ok()).collect()
    }

    /// An entry of a modifier like `op_sel:[0,1]`.
    pub fn bit(&self, modifier: &str, index: usize) -> Option<bool> {
        self.list(modifier)?.get(index).map(|&bit| bit == 1)
    }

    /// The 16 bits in which branches, hardware registers and swizzles are encoded.
    pub fn immediate(&self) -> u16 {
        self.listed.word as u16
    }
}
