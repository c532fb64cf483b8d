//! Writes what a kernel's version for whole wavefronts has beyond the original.
//!
//! Nothing is taken out. The products in NVIDIA's layout lose their users, and clang drops them with all that only they
//! needed.

use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::costs::{Costs, Lanes, Layout, Want, Way, casts};
use super::kernel::Id;
use super::library::{Library, PERMUTE};
use super::product::Product;
use super::syntax;

const SECOND_WARP: &str = "%.second";

#[derive(Default)]
pub struct Changes {
    /// New instructions, by the one that they follow.
    pub after: FxHashMap<Id, Vec<String>>,
    /// By block.
    pub phis: FxHashMap<usize, Vec<String>>,
    pub replaced: FxHashMap<Id, String>,
}

/// A phi that has a name, and not yet its incoming values.
struct OpenPhi<'a> {
    name: String,
    want: Want<'a>,
    /// It holds the sum that is right in the lanes that serve this warp.
    warp: Option<usize>,
}

struct Writer<'a> {
    analysis: &'a Analysis<'a>,
    library: &'a Library<'a>,
    costs: Costs<'a>,
    changes: Changes,
    /// By the place of each instruction and its text.
    written: FxHashMap<(Id, String), String>,
    known: FxHashMap<(Id, Lanes), String>,
    phi_names: FxHashMap<(Id, Lanes, Option<usize>), String>,
    open_phis: Vec<OpenPhi<'a>>,
}

pub fn write<'a>(analysis: &'a Analysis<'a>, library: &'a Library<'a>) -> Changes {
    let mut writer = Writer {
        analysis,
        library,
        costs: Costs::new(analysis),
        changes: Changes::default(),
        written: FxHashMap::default(),
        known: FxHashMap::default(),
        phi_names: FxHashMap::default(),
        open_phis: Vec::new(),
    };
    writer.ask_for_lanes();
    // What is made of a product's sums must be written after them.
    let mut products = Vec::from_iter(&analysis.products);
    products.sort_by_key(|product| analysis.flow.rank[analysis.kernel[product.id].block]);
    products.into_iter().for_each(|product| writer.multiply(product));
    analysis.kernel.ids().for_each(|id| writer.give_back_sums(id));
    while let Some(phi) = writer.open_phis.pop() {
        writer.close(phi);
    }
    writer.changes
}

fn sum_name(product: Id, index: usize, warp: usize) -> String {
    format!("%.sum.{product}.{index}.{warp}")
}

impl<'a> Writer<'a> {
    fn define(&mut self, place: Id, name: &str, text: &str) {
        self.changes.after.entry(place).or_default().push(format!("{name} = {text}"));
    }

    /// Returns the name of the result.
    fn add(&mut self, place: Id, text: String) -> String {
        let key = (place, text);
        if let Some(name) = self.written.get(&key) {
            return name.clone();
        }
        let name = format!("%.{}", self.written.len());
        self.define(place, &name, &key.1);
        self.written.insert(key, name.clone());
        name
    }

    fn start(&self) -> Id {
        self.analysis.kernel.start_of(self.analysis.flow.guard)
    }

    /// The first place at which a value is there.
    fn place_of(&self, id: Id) -> Id {
        let kernel = &self.analysis.kernel;
        let id = self.analysis.sums.get(&id).and_then(|sum| sum.origin).map_or(id, |(product, _)| product);
        if self.analysis.is_behind_guard(id) { id.max(kernel.start_of(kernel[id].block)) } else { self.start() }
    }

    fn ask_for_lanes(&mut self) {
        let (start, library, line) = (self.start(), self.library, self.analysis.first_line());
        let sources = [
            ("%.rows", library.lane_with_rows),
            ("%.column", library.lane_with_column),
            ("%.back", library.lane_with_sums),
        ];
        for (name, function) in sources {
            let lane = self.add(start, format!("call i32 @{function}(){line}"));
            self.define(start, name, &format!("shl i32 {lane}, 2"));
        }
        self.define(start, SECOND_WARP, &format!("call zeroext i1 @{}(){line}", library.serves_second_warp));
    }

    fn multiply(&mut self, product: &Product<'a>) {
        let Product { id, sum_type, mfma, .. } = *product;
        let (block, four) = (self.analysis.kernel[id].block, format!("<4 x {sum_type}>"));
        let [b0, b1] = product.column.map(|value| self.operand(value, "i32", Layout::Column.into(), block));
        for half in 0..2 {
            let [a0, a1] =
                [0, 2].map(|step| self.operand(product.rows[step + half], "i32", Layout::Rows.into(), block));
            let places = [(2 * half, 0), (2 * half + 1, 0), (2 * half, 1), (2 * half + 1, 1)];
            let mut sums = "poison".to_owned();
            for (place, (index, warp)) in places.into_iter().enumerate() {
                let sum = self.sum_for(warp, product.sums[index], sum_type, block);
                sums = self.add(id, format!("insertelement {four} {sums}, {sum_type} {sum}, i64 {place}"));
            }
            let line = self.analysis.source_line(id);
            let sums = self
                .add(id, format!("call {four} @{mfma}(i32 {a0}, i32 {a1}, i32 {b0}, i32 {b1}, {four} {sums}){line}"));
            for (place, (index, warp)) in places.into_iter().enumerate() {
                self.define(id, &sum_name(id, index, warp), &format!("extractelement {four} {sums}, i64 {place}"));
            }
        }
    }

    /// A value in the layout of sums, which need be right only in the lanes that serve one warp.
    fn sum_for(&mut self, warp: usize, value: &str, type_: &'a str, user: usize) -> String {
        let lanes = Layout::Rows.into();
        match self.analysis.kernel.id_of(value).and_then(|id| Some((id, self.analysis.sums.get(&id)?.origin))) {
            Some((_, Some((product, index)))) => sum_name(product, index, warp),
            Some((value, None)) => self.phi(Want { value, type_, lanes }, Some(warp)),
            _ => self.operand(value, type_, lanes, user),
        }
    }

    /// `user` is the block that needs it.
    fn operand(&mut self, value: &str, type_: &'a str, lanes: Lanes, user: usize) -> String {
        let id = self.analysis.kernel.id_of(value);
        id.map_or_else(|| value.to_owned(), |value| self.in_lanes(Want { value, type_, lanes }, user))
    }

    fn in_lanes(&mut self, want: Want<'a>, user: usize) -> String {
        let (analysis, Want { value, type_, lanes }) = (self.analysis, want);
        if let Some(name) = self.known.get(&(value, lanes)) {
            return name.clone();
        }
        let own_place = self.place_of(value);
        let place = lanes.through.map_or(own_place, |index| analysis.later(self.place_of(index), own_place));
        let (block, is_sum) =
            (analysis.kernel[place].block, lanes == Layout::Rows.into() && analysis.sums.contains_key(&value));
        let name = match self.costs.way(want) {
            Way::Keep => analysis.kernel.name(value),
            Way::Move => return self.moved(want, place, user),
            Way::Lane => self.source_lane(lanes, place),
            Way::Thread => {
                let (lane, line) = (self.source_lane(lanes, place), analysis.first_line());
                self.add(place, format!("call i32 @{}(i32 {lane}){line}", self.library.thread_of))
            }
            Way::Phi if !is_sum => self.phi(want, None),
            Way::Phi | Way::Select => {
                let [first, second] = [0, 1].map(|warp| self.sum_for(warp, &analysis.kernel.name(value), type_, block));
                self.add(place, format!("select i1 {SECOND_WARP}, {type_} {second}, {type_} {first}"))
            }
            Way::Repeat => {
                let operands: FxHashMap<_, _> = (analysis.kernel.typed_operands(value).into_iter())
                    .map(|(value, type_)| (value, self.in_lanes(Want { value, type_, lanes }, block)))
                    .collect();
                let text = syntax::renamed(analysis.kernel[value].text, |it| {
                    operands.get(&analysis.kernel.id_of(it)?).cloned()
                });
                self.add(place, text)
            }
            Way::Combine(index, value) => {
                self.in_lanes(Want { value, type_, lanes: Lanes { through: Some(index), ..lanes } }, block)
            }
        };
        self.known.insert((value, lanes), name.clone());
        name
    }

    /// Moves a value as soon after `earliest` as all lanes are there, which takes the move out of later loops.
    fn moved(&mut self, Want { value, type_, lanes }: Want<'a>, earliest: Id, user: usize) -> String {
        let (analysis, kernel) = (self.analysis, &self.analysis.kernel);
        let way_back = analysis.flow.between(user, kernel[earliest].block);
        let block = way_back.filter(|&block| analysis.divergence.has_every_lane[block]).last().unwrap_or(user);
        let place = analysis.later(earliest, kernel.start_of(block));
        let (index, original) = (self.index(lanes, block), self.in_nvidia_layout(value, block));
        self.permute(place, &index, &original, type_)
    }

    /// What a move takes: four times the number of the lane to read.
    fn index(&mut self, Lanes { layout, through }: Lanes, user: usize) -> String {
        match (through, layout) {
            (Some(value), _) => self.in_lanes(Want { value, type_: "i32", lanes: layout.into() }, user),
            (None, Layout::Rows) => "%.rows".to_owned(),
            (None, Layout::Column) => "%.column".to_owned(),
        }
    }

    fn source_lane(&mut self, lanes: Lanes, place: Id) -> String {
        let index = self.index(lanes, self.analysis.kernel[place].block);
        let lane = self.add(place, format!("lshr i32 {index}, 2"));
        self.add(place, format!("and i32 {lane}, 63"))
    }

    fn permute(&mut self, place: Id, index: &str, value: &str, type_: &str) -> String {
        let [there, back] = casts(type_).unwrap_or_default();
        let bits = self.add(place, format!("{there} {type_} {value} to i32"));
        let moved = self.add(place, format!("call i32 @{PERMUTE}(i32 {index}, i32 {bits})"));
        self.add(place, format!("{back} i32 {moved} to {type_}"))
    }

    fn phi(&mut self, want: Want<'a>, warp: Option<usize>) -> String {
        let fresh = format!("%.phi.{}", self.phi_names.len());
        let name = self.phi_names.entry((want.value, want.lanes, warp)).or_insert_with(|| {
            self.open_phis.push(OpenPhi { name: fresh.clone(), want, warp });
            fresh
        });
        name.clone()
    }

    fn close(&mut self, OpenPhi { name, want: Want { value: phi, type_, lanes }, warp }: OpenPhi<'a>) {
        let text = self.with_incoming(phi, type_, |writer, value, from| match warp {
            Some(warp) => writer.sum_for(warp, value, type_, from),
            None => writer.operand(value, type_, lanes, from),
        });
        self.changes.phis.entry(self.analysis.kernel[phi].block).or_default().push(format!("{name} = {text}"));
    }

    /// A phi like this one, with other values.
    fn with_incoming(
        &mut self,
        phi: Id,
        type_: &str,
        mut value_for: impl FnMut(&mut Self, &str, usize) -> String,
    ) -> String {
        let kernel = &self.analysis.kernel;
        let pair =
            |(value, from)| format!("[ {}, {} ]", value_for(self, value, from), kernel.name(kernel.blocks[from].start));
        format!("phi {type_} {}", Vec::from_iter(kernel.incoming(phi).into_iter().map(pair)).join(", "))
    }

    /// A sum goes back to its own lane as late as it can, and so after the loop that adds to it.
    fn in_nvidia_layout(&mut self, value: Id, user: usize) -> String {
        let (analysis, kernel) = (self.analysis, &self.analysis.kernel);
        let Some(&sum) = analysis.sums.get(&value) else { return kernel.name(value) };
        let place = self.place_of(value);
        let blocks =
            analysis.flow.between(user, kernel[place].block).filter(|&it| analysis.divergence.has_every_lane[it]);
        let block = blocks.min_by_key(|&block| analysis.flow.depth[block]).unwrap_or(kernel[place].block);
        let in_rows = self.in_lanes(Want { value, type_: sum.type_, lanes: Layout::Rows.into() }, block);
        self.permute(analysis.later(place, kernel.start_of(block)), "%.back", &in_rows, sum.type_)
    }

    fn give_back_sums(&mut self, user: Id) {
        let (analysis, kernel) = (self.analysis, &self.analysis.kernel);
        let Some(sum) = kernel.operands(user).find_map(|operand| analysis.sums.get(&operand)) else { return };
        if analysis.is_replaced(user) || kernel[user].is_for_debugger() {
            return;
        }
        let restored =
            |writer: &mut Self, value: &str, block| Some(writer.in_nvidia_layout(kernel.id_of(value)?, block));
        let text = if kernel[user].opcode() == "phi" {
            self.with_incoming(user, sum.type_, |writer, value, from| {
                restored(writer, value, from).unwrap_or(value.to_owned())
            })
        } else {
            syntax::renamed(kernel[user].text, |value| restored(self, value, kernel[user].block))
        };
        self.changes.replaced.insert(user, text);
    }
}
