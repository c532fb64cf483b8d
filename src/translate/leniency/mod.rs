//! Mends the code that nvcc takes and clang does not. Each file here has one kind, and `docs/dialect.md` lists them.
//!
//! A mend must leave working code working, with its meaning. Where the tokens do not settle that, it does nothing.

mod alignment;
mod constructors;
mod dynamic_shared;
mod later_types;
mod launches;
mod marks;
mod missing_members;
mod pragmas;
mod redeclarations;
mod shared_objects;
mod specifiers;
mod standard;
mod template_keyword;
mod tree;
mod typename_keyword;
pub mod words;

pub use self::tree::Mends;
use self::tree::Tree;
use super::facts::Facts;
use crate::diagnostic::Result;
use crate::sources::graph::IncludeGraph;
use crate::unit::edits::Edits;
use crate::unit::survey::Survey;

/// The mends of each file.
pub fn mend<'a>(graph: &'a IncludeGraph, facts: &Facts, survey: &Survey) -> Result<Vec<Mends<'a>>> {
    let tree = Tree::new(graph, facts, survey);
    let mut mends: Vec<_> =
        graph.files().map(|(_, file)| Mends { edits: Edits::new(file), parts: Default::default() }).collect();
    specifiers::mend(&tree, &mut mends)?;
    marks::mend(&tree, &mut mends);
    launches::mend(&tree, &mut mends);
    pragmas::mend(&tree, &mut mends);
    template_keyword::mend(&tree, &mut mends);
    typename_keyword::mend(&tree, &mut mends);
    later_types::mend(&tree, &mut mends)?;
    missing_members::mend(&tree, &mut mends);
    shared_objects::mend(&tree, &mut mends);
    dynamic_shared::mend(&tree, &mut mends);
    alignment::mend(&tree, &mut mends);
    standard::mend(&tree, &mut mends);
    Ok(mends)
}
