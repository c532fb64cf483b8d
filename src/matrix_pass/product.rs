//! A call of `kw_mfma_anywhere`, taken apart.

use super::kernel::{Id, Kernel};
use super::library::Library;
use super::syntax;

pub struct Product<'a> {
    pub id: Id,
    /// By step, and then by half.
    pub rows: [&'a str; 4],
    pub column: [&'a str; 2],
    /// By half, and then by side.
    pub sums: [&'a str; 4],
    pub sum_type: &'a str,
    pub mfma: &'a str,
}

impl<'a> Product<'a> {
    /// `None` for any other instruction, and for a product whose result is used whole.
    pub fn at(id: Id, kernel: &Kernel<'a>, library: &Library<'a>) -> Option<Self> {
        let call = kernel[id].call()?;
        let mfma = library.mfma_of(call.function)?;
        let values: Vec<_> = call.arguments.iter().filter_map(|argument| argument.rsplit(' ').next()).collect();
        let [a0, a1, a2, a3, b0, b1, c0, c1, c2, c3] = values[..] else { return None };
        let sum_type = syntax::first_type(call.arguments.last()?)?;
        let is_taken_apart = kernel.users[id].iter().all(|&user| kernel[user].opcode() == "extractvalue");
        let (rows, column, sums) = ([a0, a1, a2, a3], [b0, b1], [c0, c1, c2, c3]);
        is_taken_apart.then_some(Self { id, rows, column, sums, sum_type, mfma })
    }
}
