//! Finds a kernel's products that can stay in AMD's layout, and the values that carry their sums from one to the next.

use rustc_hash::FxHashMap;

use super::divergence::Divergence;
use super::flow::Flow;
use super::kernel::{Id, Kernel};
use super::library::Library;
use super::product::Product;
use super::syntax;

#[derive(Clone, Copy)]
pub struct Sum<'a> {
    pub type_: &'a str,
    /// The product, and which of its four results this is. `None` for a phi.
    pub origin: Option<(Id, usize)>,
}

/// All that is known of a kernel before it is changed.
pub struct Analysis<'a> {
    pub kernel: Kernel<'a>,
    pub flow: Flow,
    pub divergence: Divergence,
    pub products: Vec<Product<'a>>,
    pub sums: FxHashMap<Id, Sum<'a>>,
}

impl<'a> Analysis<'a> {
    /// `None` if no product is sure to have every lane.
    pub fn of(kernel: Kernel<'a>, library: &Library<'a>) -> Option<Self> {
        let mut products: Vec<_> = kernel.ids().filter_map(|id| Product::at(id, &kernel, library)).collect();
        let flow = Flow::of(&kernel, &Vec::from_iter(products.iter().map(|product| kernel[product.id].block)))?;
        let divergence = Divergence::of(&kernel, &flow, library);
        products.retain(|product| divergence.has_every_lane[kernel[product.id].block]);
        let mut analysis = Self { kernel, flow, divergence, products, sums: FxHashMap::default() };
        analysis.sums = analysis.find_sums();
        (!analysis.products.is_empty()).then_some(analysis)
    }

    /// Whether the instruction is in the part of the kernel that has two versions.
    pub fn is_behind_guard(&self, id: Id) -> bool {
        let instruction = &self.kernel[id];
        let precedes_it = instruction.block == self.flow.guard && ["phi", "alloca"].contains(&instruction.opcode());
        self.flow.is_behind_guard[instruction.block] && !precedes_it
    }

    pub fn has_every_lane(&self, id: Id) -> bool {
        self.is_behind_guard(id) && self.divergence.has_every_lane[self.kernel[id].block]
    }

    /// Whether it is a phi at which all lanes choose alike.
    pub fn is_common_choice(&self, id: Id) -> bool {
        let instruction = &self.kernel[id];
        instruction.opcode() == "phi" && self.has_every_lane(id) && !self.divergence.is_meeting[instruction.block]
    }

    /// Whether it is a product or a sum, which the fast version has in another form.
    pub fn is_replaced(&self, id: Id) -> bool {
        self.sums.contains_key(&id) || self.products.binary_search_by_key(&id, |product| product.id).is_ok()
    }

    /// What a call that stands for this one must end with, in a module with debug information.
    pub fn source_line(&self, id: Id) -> String {
        let place = syntax::pieces(self.kernel[id].text).0.into_iter().find(|piece| piece.starts_with("!dbg "));
        place.map(|place| format!(", {place}")).unwrap_or_default()
    }

    /// The same for a call that serves all the products.
    pub fn first_line(&self) -> String {
        self.source_line(self.products[0].id)
    }

    /// Of two instructions of which one dominates the other.
    pub fn later(&self, one: Id, other: Id) -> Id {
        std::cmp::max_by_key(one, other, |&id| (self.flow.rank[self.kernel[id].block], id))
    }

    fn find_sums(&self) -> FxHashMap<Id, Sum<'a>> {
        let (kernel, mut sums, mut pending) = (&self.kernel, FxHashMap::default(), Vec::new());
        for product in &self.products {
            for &user in &kernel.users[product.id] {
                let index = syntax::pieces(kernel[user].text).0.get(1).and_then(|index| index.parse().ok());
                pending.extend(index.map(|it| (user, Sum { type_: product.sum_type, origin: Some((product.id, it)) })));
            }
        }
        while let Some((id, sum)) = pending.pop() {
            if sums.insert(id, sum).is_none() {
                let phis = kernel.users[id].iter().filter(|&&user| self.is_common_choice(user));
                pending.extend(phis.map(|&phi| (phi, Sum { origin: None, ..sum })));
            }
        }
        sums
    }
}
