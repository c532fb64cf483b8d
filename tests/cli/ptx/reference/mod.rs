//! What each instruction gives, written from the PTX ISA. It shares no code with the device library.

mod integers;
mod matrices;
mod memory;
mod reals;
mod warps;

use super::inputs::Thread;
use super::instances::Instance;
use super::numbers::{Type, mask};

#[derive(Clone, Debug)]
pub enum Wanted {
    Bits(u64),
    /// If these bits are a NaN, any other will do.
    Real(Type, u64),
    Between(Type, f64, f64),
    /// The lower and the upper element.
    Pair(u32, Box<[Wanted; 2]>),
    Unspecified,
}

impl Wanted {
    pub fn accepts(&self, bits: u64, width: u32) -> bool {
        match *self {
            Self::Bits(wanted) => (wanted ^ bits) & mask(width) == 0,
            Self::Real(kind, wanted) if kind.number(wanted).is_nan() => kind.number(bits).is_nan(),
            Self::Real(_, wanted) => Self::Bits(wanted).accepts(bits, width),
            Self::Between(kind, low, high) => (low..=high).contains(&kind.number(bits)),
            Self::Pair(width, ref both) => both[0].accepts(bits, width) && both[1].accepts(bits >> width, width),
            Self::Unspecified => true,
        }
    }
}

fn bits(values: impl IntoIterator<Item = u64>) -> Vec<Wanted> {
    values.into_iter().map(Wanted::Bits).collect()
}

/// Computes one element, or each of a pair, from the like elements of the sources.
fn by_element(result: Type, source: Type, sources: &[u64], compute: impl Fn(&[u64]) -> Wanted) -> Wanted {
    if !result.is_pair && !source.is_pair {
        return compute(sources);
    }
    let element =
        |at: u32| compute(&Vec::from_iter(sources.iter().map(|bits| bits >> (at * source.width) & mask(source.width))));
    Wanted::Pair(if result.is_pair { result.width } else { source.width }, Box::new([element(0), element(1)]))
}

/// One thread's results, and the words of its memory. `block` is every thread.
pub fn outcome(instance: &Instance, block: &[Thread], rank: usize) -> (Vec<Wanted>, Vec<Wanted>) {
    let (warp, lane) = (&block[rank / 32 * 32..][..32], rank % 32);
    let (sources, untouched) = (&warp[lane].sources, bits(warp[lane].memory));
    let results = match (instance.part, instance.name.as_str()) {
        ("ptx_memory", _) => return memory::outcome(instance, &warp[lane]),
        (_, "stmatrix") => return (Vec::new(), matrices::stored(instance, warp, lane)),
        ("ptx_matrix", _) => matrices::results(instance, warp, lane),
        ("ptx_threads", _) => bits(warps::results(instance, block, rank)),
        ("ptx_float", _) => vec![reals::arithmetic(instance, sources)],
        ("ptx_convert", _) => vec![reals::conversion(instance, sources)],
        ("ptx_compare", _) => reals::comparison(instance, sources),
        (_, "createpolicy") => vec![Wanted::Unspecified],
        (_, "cp" | "prefetch" | "griddepcontrol") => Vec::new(),
        _ => integers::results(instance, sources),
    };
    (results, untouched)
}
