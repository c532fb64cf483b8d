//! Instructions on a whole warp or block.

use super::*;

fn shuffled(instance: &Instance, warp: &[Thread], lane: i64) -> Vec<u64> {
    let [operand, limits] = [1, 2].map(|at| warp[lane as usize].sources[at] as i64);
    let (operand, clamp, segment) = (operand & 31, limits & 31, limits >> 8 & 31);
    let last = lane & segment | clamp & !segment;
    let (other, is_within) = match instance.modifiers[1].as_str() {
        "up" => (lane - operand, lane - operand >= last),
        "down" => (lane + operand, lane + operand <= last),
        "bfly" => (lane ^ operand, lane ^ operand <= last),
        _ => (lane & segment | operand & !segment, lane & segment | operand & !segment <= last),
    };
    vec![warp[if is_within { other } else { lane } as usize].sources[0], is_within.into()]
}

pub fn results(instance: &Instance, block: &[Thread], rank: usize) -> Vec<u64> {
    let (warp, lane) = (&block[rank / 32 * 32..][..32], rank % 32);
    let lanes_with = |value: u64| (0..32).filter(|&at| warp[at].sources[0] == value).map(|at| 1 << at).sum::<u64>();
    let everyone = mask(32);
    let operation = instance.which(&["all", "any", "uni", "add", "min", "max", "and", "or", "xor", "popc"]);
    match (instance.name.as_str(), operation) {
        ("shfl", _) => shuffled(instance, warp, lane as i64),
        ("vote", Some("all")) => vec![(lanes_with(1) == everyone).into()],
        ("vote", Some("any")) => vec![(lanes_with(1) != 0).into()],
        ("vote", Some("uni")) => vec![[0, everyone].contains(&lanes_with(1)).into()],
        ("vote", _) => vec![lanes_with(1)],
        ("match", Some("any")) => vec![lanes_with(warp[lane].sources[0])],
        ("match", _) if lanes_with(warp[lane].sources[0]) == everyone => vec![everyone, 1],
        ("match", _) => vec![0, 0],
        ("activemask", _) => vec![everyone],
        (name, Some(operation)) => {
            let threads = if name == "bar" { block } else { warp };
            let values = threads.iter().map(|thread| Type::of(&instance.types[0]).integer(thread.sources[0]));
            let combine = |a: i128, b: i128| match operation {
                "min" => a.min(b),
                "max" => a.max(b),
                "and" => a & b,
                "or" => a | b,
                "xor" => a ^ b,
                _ => a + b,
            };
            vec![values.reduce(combine).unwrap() as u64]
        }
        _ => Vec::new(),
    }
}
