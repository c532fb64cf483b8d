//! Whether only one lane of each warp runs a piece of code, as under `if (threadIdx.x == 0)`.

use std::ops::Range;

use super::control_flow::{controls_before, last_value, says, split};
use super::tree::Spot;
use crate::unit::code::Code;

/// How many variables are followed to find what a condition says of the lanes.
const DEFINITION_DEPTH: usize = 4;

/// Whether a condition around the spot, or an earlier return, leaves one lane of each warp.
pub fn is_for_one_lane(spot: Spot<'_>) -> bool {
    let (code, start) = (spot.code, spot.scope().start);
    let lanes = Lanes { code, start };
    controls_before(code, spot.at, start).iter().filter(|control| !control.is_loop(code)).any(|control| {
        let first = control.body.start + usize::from(code.word(control.body.start) == b"{");
        let is_in_else = code.word(control.body.end) == b"else" && spot.at < code.next(control.body.end + 1);
        if control.body.contains(&spot.at) {
            lanes.picks_one(control.condition.clone(), true, DEFINITION_DEPTH)
        } else {
            (is_in_else || matches!(code.word(first), b"return" | b"continue"))
                && lanes.picks_one(control.condition.clone(), false, DEFINITION_DEPTH)
        }
    })
}

/// Reads what the conditions in one function say of the lanes.
struct Lanes<'c> {
    code: &'c Code<'c>,
    start: usize,
}

impl Lanes<'_> {
    /// Whether a condition has the value `outcome` in only one lane of a warp.
    fn picks_one(&self, words: Range<usize>, outcome: bool, depth: usize) -> bool {
        let code = self.code;
        let (every, any): (&[u8], &[u8]) = if outcome { (b"&&", b"||") } else { (b"||", b"&&") };
        if depth == 0 || words.is_empty() || split(code, words.clone(), any).len() > 1 {
            return false;
        }
        split(code, words, every).into_iter().any(|mut term| {
            while code.word(term.start) == b"(" && code.partner(term.start) == term.end.checked_sub(1) {
                term = term.start + 1..term.end - 1;
            }
            let sides = |sign: &[u8]| <[_; 2]>::try_from(split(code, term.clone(), sign)).ok();
            let is_lane = |side: Range<usize>| self.is_lane(side, depth);
            let (equal, bound, number): (&[u8], &[u8], &[u8]) =
                if outcome { (b"==", b"<", b"1") } else { (b"!=", b">", b"0") };
            if [b"&&", b"||"].iter().any(|sign| split(code, term.clone(), *sign).len() > 1) {
                self.picks_one(term, outcome, depth - 1)
            } else if let Some([left, right]) = sides(equal) {
                is_lane(left) != is_lane(right)
            } else if let Some([left, right]) = sides(bound) {
                is_lane(left) && code.spell(right) == number
            } else if code.word(term.start) == b"!" {
                self.picks_one(term.start + 1..term.end, !outcome, depth - 1)
            } else if let Some(value) = last_value(code, term.start, self.start).filter(|_| term.len() == 1) {
                self.picks_one(value, outcome, depth - 1)
            } else if outcome {
                term.clone()
                    .any(|at| says(code.word(at), &["leader", "elect_", "master", "first_thread", "firstthread"]))
            } else {
                !term.clone().any(|at| matches!(code.word(at), b"==" | b"<" | b"<=" | b">=")) && is_lane(term)
            }
        })
    }

    /// Whether a value differs between any two lanes of a warp.
    fn is_lane(&self, words: Range<usize>, depth: usize) -> bool {
        let code = self.code;
        let merges_lanes = |at: usize| match code.word(at) {
            b"/" | b">" => true,
            b"%" | b"&" => {
                str::from_utf8(code.word(at + 1)).is_ok_and(|text| text.parse().is_ok_and(|by: u32| by < 31))
            }
            _ => false,
        };
        let tells_lanes = |at: usize| match code.word(at) {
            b"threadIdx" => code.word(at + 2) == b"x",
            word => match last_value(code, at, self.start).filter(|_| depth > 0) {
                Some(value) => self.is_lane(value, depth - 1),
                None => matches!(word, b"tid" | b"tx") || says(word, &["lane", "thread_rank", "threadid", "thread_id"]),
            },
        };
        !words.clone().any(merges_lanes) && words.filter(|&at| code.is_name(at)).take(8).any(tells_lanes)
    }
}
