//! Turns a function of one lane's values into an operation on whole registers. Its types give those of the operands.

use std::sync::Arc;

use half::f16;

use super::rounding::Directed;
use crate::isa::syntax::Kind;
use crate::machine::Results;
use crate::machine::wave::{Row, join};

/// The type of an operand or a result in one lane.
pub trait Lane: Copy + 'static {
    /// `None` for an operand that is not there.
    const KIND: Option<Kind>;
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! lanes {
    ($($type:ty, $kind:ident, $from:expr, $to:expr;)*) => {$(
        impl Lane for $type {
            const KIND: Option<Kind> = Some(Kind::$kind);
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                $from(bits)
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

lanes! {
    bool, Bit, |bits| bits as u32 != 0, u64::from;
    u16, Short, |bits| bits as u16, u64::from;
    i16, Short, |bits| bits as i16, |value| u64::from(value as u16);
    u32, Word, |bits| bits as u32, u64::from;
    i32, Word, |bits| bits as i32, |value| u64::from(value as u32);
    u64, Long, |bits| bits, |value| value;
    i64, SignedLong, |bits| bits as i64, |value| value as u64;
    f16, Half, |bits| f16::from_bits(bits as u16), |value| u64::from(f16::to_bits(value));
    f32, Single, |bits| f32::from_bits(bits as u32), |value| u64::from(f32::to_bits(value));
    f64, Double, f64::from_bits, f64::to_bits;
}

impl Lane for () {
    const KIND: Option<Kind> = None;
    fn from_bits(_: u64) {}
    fn bits(self) -> u64 {
        0
    }
}

/// A result, and a bit for a mask: a carry, or with no result, a comparison.
pub struct Flagged<T>(pub T, pub bool);

pub trait Answer {
    const KIND: Option<Kind>;
    const HAS_FLAG: bool;
    fn split(self) -> (u64, bool);
}

impl<T: Lane> Answer for T {
    const KIND: Option<Kind> = T::KIND;
    const HAS_FLAG: bool = false;
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.bits(), false)
    }
}

impl<T: Lane> Answer for Flagged<T> {
    const KIND: Option<Kind> = T::KIND;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.0.bits(), self.1)
    }
}

/// The low and high words of each source.
pub type Inputs<'a> = [[&'a Row; 2]; 4];
type Compute = dyn Fn(&Inputs<'_>, &mut Results, usize) + Send + Sync;

/// A last source that the assembly does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implicit {
    Destination,
    LaneIndex,
    IeeeMode,
}

/// What an operation does when the mode asks for another rounding than to nearest.
#[derive(Clone, Copy, Debug)]
pub enum Rounds {
    /// It is exact, or rounds in its own way.
    Regardless,
    As(Directed),
    /// That is not written.
    OnlyToNearest,
}

#[derive(Clone)]
pub struct Operation {
    pub sources: Vec<Kind>,
    pub result: Option<Kind>,
    pub has_flag: bool,
    pub implicit: Option<Implicit>,
    /// Whether it takes denormals for zero, if that does not depend on the mode.
    pub flushes: Option<bool>,
    pub rounds: Rounds,
    pub compute: Arc<Compute>,
}

impl Operation {
    pub fn with(self, implicit: Implicit) -> Self {
        Self { implicit: Some(implicit), ..self }
    }

    pub fn rounding(self, directed: Directed) -> Self {
        Self { rounds: Rounds::As(directed), ..self }
    }

    pub fn only_to_nearest(self) -> Self {
        Self { rounds: Rounds::OnlyToNearest, ..self }
    }

    pub fn flushing(self, always_flushes: bool) -> Self {
        Self { flushes: always_flushes.then_some(true), ..self }
    }

    pub fn keeping_denormals(self) -> Self {
        Self { flushes: Some(false), ..self }
    }
}

/// It runs in inactive lanes too, which lets the compiler vectorise it. So `function` must accept any values.
pub fn quaternary<A: Lane, B: Lane, C: Lane, D: Lane, R: Answer>(
    function: impl Fn(A, B, C, D) -> R + Copy + Send + Sync + 'static,
) -> Operation {
    let compute = move |&[a, b, c, d]: &Inputs<'_>, results: &mut Results, lanes: usize| {
        let function = function;
        for lane in 0..(lanes & !31).min(64) {
            let bits = |source: [&Row; 2]| join(source[0][lane], source[1][lane]);
            let (a, b, c, d) =
                (A::from_bits(bits(a)), B::from_bits(bits(b)), C::from_bits(bits(c)), D::from_bits(bits(d)));
            let (value, flag) = function(a, b, c, d).split();
            if R::KIND.is_some() {
                results.low[lane] = value as u32;
            }
            if R::KIND.is_some_and(|kind| kind.bits() == 64) {
                results.high[lane] = (value >> 32) as u32;
            }
            if R::HAS_FLAG {
                results.flag[lane] = flag.into();
            }
        }
    };
    describe([A::KIND, B::KIND, C::KIND, D::KIND], R::KIND, R::HAS_FLAG, Arc::new(compute))
}

#[inline(never)]
fn describe(sources: [Option<Kind>; 4], result: Option<Kind>, has_flag: bool, compute: Arc<Compute>) -> Operation {
    let sources = sources.into_iter().flatten().collect();
    Operation { sources, result, has_flag, implicit: None, flushes: None, rounds: Rounds::Regardless, compute }
}

pub fn ternary<A: Lane, B: Lane, C: Lane, R: Answer>(
    function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
) -> Operation {
    quaternary(move |a, b, c, ()| function(a, b, c))
}

pub fn binary<A: Lane, B: Lane, R: Answer>(function: impl Fn(A, B) -> R + Copy + Send + Sync + 'static) -> Operation {
    quaternary(move |a, b, (), ()| function(a, b))
}

pub fn unary<A: Lane, R: Answer>(function: impl Fn(A) -> R + Copy + Send + Sync + 'static) -> Operation {
    quaternary(move |a, (), (), ()| function(a))
}
