//! Chooses how a lane gets the value that another lane has: by a move, or by computing it as that lane does.
//!
//! Either is right wherever it is offered. Computing pays when it ends at a load from shared memory, whose address
//! moves once before a loop, or at sums that are in the wanted lanes already.

use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::divergence::plainly_loads;
use super::kernel::Id;
use super::library::PERMUTE;

const SHARED_POINTER: &str = "ptr addrspace(3)";
/// In instructions: a move is waited for, and takes shared memory's time.
const MOVE: f64 = 4.0;
const TURNS_OF_A_LOOP: f64 = 8.0;
/// Bounds the recursion, here and where the code is written.
const LONGEST_CHAIN: usize = 40;

/// Sums have the layout of rows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layout {
    Rows,
    Column,
}

/// Which lane's value each lane wants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lanes {
    pub layout: Layout,
    /// Not the layout's lane itself, but the one that it names with this value, in a move of its own.
    pub through: Option<Id>,
}

impl From<Layout> for Lanes {
    fn from(layout: Layout) -> Self {
        Self { layout, through: None }
    }
}

#[derive(Clone, Copy)]
pub struct Want<'a> {
    pub value: Id,
    pub type_: &'a str,
    pub lanes: Lanes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// All lanes have the same.
    Keep,
    Move,
    /// It is a product's result.
    Select,
    /// It is the lane's own number.
    Lane,
    /// It is `threadIdx.x`, which follows from that.
    Thread,
    Phi,
    /// The same instruction, on the other lane's operands.
    Repeat,
    /// It is itself a move, by this index and of this value, and the two become one.
    Combine(Id, Id),
}

#[derive(Clone, Copy)]
struct Choice {
    way: Way,
    cost: f64,
    chain: usize,
}

pub struct Costs<'a> {
    analysis: &'a Analysis<'a>,
    chosen: FxHashMap<(Id, Lanes), Choice>,
}

/// The casts that take a type to the integer that moves between lanes, and back.
pub fn casts(type_: &str) -> Option<[&'static str; 2]> {
    match type_ {
        "i32" | "float" | "<2 x half>" | "<2 x bfloat>" | "<2 x i16>" | "<4 x i8>" => Some(["bitcast"; 2]),
        SHARED_POINTER => Some(["ptrtoint", "inttoptr"]),
        _ => None,
    }
}

impl<'a> Costs<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        Self { analysis, chosen: FxHashMap::default() }
    }

    pub fn way(&mut self, want: Want<'a>) -> Way {
        self.choose(want, 0).way
    }

    fn choose(&mut self, want: Want<'a>, depth: usize) -> Choice {
        let (analysis, key) = (self.analysis, (want.value, want.lanes));
        if let Some(&choice) = self.chosen.get(&key) {
            return choice;
        }
        let place = want.lanes.through.map_or(want.value, |index| analysis.later(index, want.value));
        let turns = TURNS_OF_A_LOOP.powf(analysis.flow.depth[analysis.kernel[place].block].min(8) as f64);
        let direct = |way, cost| Choice { way, cost, chain: 0 };
        let moved = direct(Way::Move, casts(want.type_).map_or(f64::INFINITY, |_| MOVE * turns));
        let choice = match analysis.sums.get(&want.value).filter(|_| want.lanes == Layout::Rows.into()) {
            _ if !analysis.divergence.differs[want.value] => direct(Way::Keep, 0.0),
            Some(sum) => direct(if sum.origin.is_some() { Way::Select } else { Way::Phi }, turns),
            None => match self.other_way(want).filter(|_| depth < LONGEST_CHAIN) {
                Some((way, operands)) => {
                    // A way round a loop comes back to the phi, and adds nothing to it.
                    self.chosen.extend((way == Way::Phi).then(|| (key, direct(way, 0.0))));
                    // Where nothing else uses the original, its copy replaces it.
                    let is_added = way == Way::Repeat && analysis.kernel.users[want.value].len() > 1;
                    let computed = self.adding(direct(way, if is_added { turns } else { 0.0 }), &operands, depth);
                    if computed.cost < moved.cost && computed.chain <= LONGEST_CHAIN { computed } else { moved }
                }
                None => moved,
            },
        };
        self.chosen.insert(key, choice);
        choice
    }

    fn adding(&mut self, mut total: Choice, operands: &[Want<'a>], depth: usize) -> Choice {
        for &operand in operands {
            let choice = self.choose(operand, depth + 1);
            // Its other users are likely to want it in the same lanes, and share its cost.
            total.cost += choice.cost / self.analysis.kernel.users[operand.value].len().max(1) as f64;
            total.chain = total.chain.max(choice.chain + 1);
        }
        total
    }

    /// The way to compute a value that is no sum, with what it needs.
    fn other_way(&self, Want { value, type_, lanes }: Want<'a>) -> Option<(Way, Vec<Want<'a>>)> {
        let (analysis, kernel) = (self.analysis, &self.analysis.kernel);
        // What precedes the guard is repeated just behind it.
        let can_repeat = |id| analysis.has_every_lane(id) || !analysis.is_behind_guard(id);
        let instruction = can_repeat(value).then(|| &kernel[value])?;
        let counts_lanes = |id: Id| kernel[id].text.contains("@llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)");
        if instruction.text.contains("@llvm.amdgcn.mbcnt.hi(i32 -1, i32 %") && kernel.operands(value).all(counts_lanes)
        {
            return kernel.operands(value).next().map(|_| (Way::Lane, Vec::new()));
        }
        if instruction.text.contains("@llvm.amdgcn.workitem.id.x()") {
            return Some((Way::Thread, Vec::new()));
        }
        let alike = |(value, type_)| Want { value, type_, lanes };
        // Otherwise the copy comes later than the original, when memory may have changed or another block begun.
        let is_in_place = lanes.through.is_none() && analysis.has_every_lane(value);
        let loads_shared = plainly_loads(instruction).is_some_and(|address| address.starts_with(SHARED_POINTER));
        if analysis.divergence.is_lanewise[value] || (is_in_place && loads_shared) {
            return Some((Way::Repeat, kernel.typed_operands(value).into_iter().map(alike).collect()));
        }
        if is_in_place && analysis.is_common_choice(value) && casts(type_).is_some() {
            return Some((Way::Phi, kernel.operands(value).map(|operand| alike((operand, type_))).collect()));
        }
        let is_move = is_in_place && instruction.call().is_some_and(|call| call.function == PERMUTE);
        let [(index, _), (source, _)] = is_move.then(|| kernel.typed_operands(value))?[..] else { return None };
        let further = Want { value: source, type_, lanes: Lanes { through: Some(index), ..lanes } };
        can_repeat(index).then(|| (Way::Combine(index, source), vec![alike((index, type_)), further]))
    }
}
