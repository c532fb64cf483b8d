//! Targets that name other targets among their `libraries`, and the order that this puts them in.

use rustc_hash::FxHashSet;

use super::schema::Manifest;
use super::tables::{TargetTable, Text};
use crate::diagnostic::Result;
use crate::vocabulary::{Backend, Kind};

pub type NamedTable<'a> = (&'a Text, &'a TargetTable);

impl Manifest {
    /// The library target that an entry of `user`'s `libraries` names. Any other name is left to the linker.
    pub(super) fn library_target(&self, name: &Text, user: &TargetTable) -> Option<NamedTable<'_>> {
        let (name, table) = self.targets.get_key_value(name)?;
        let is_library = matches!(table.kind(), None | Some(Kind::Shared | Kind::Static));
        (is_library && !std::ptr::eq(table, user)).then_some((name, table))
    }

    /// The `wanted` targets, or all, each after the targets that it links.
    pub(super) fn in_link_order(&self, backend: Backend, wanted: &[String]) -> Result<Vec<NamedTable<'_>>> {
        let mut order =
            Order { manifest: self, backend, open: Vec::new(), done: FxHashSet::default(), list: Vec::new() };
        for target in self.targets.iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(name.get_ref())) {
            order.visit(target)?;
        }
        Ok(order.list)
    }
}

struct Order<'a> {
    manifest: &'a Manifest,
    backend: Backend,
    /// The targets on the way to the present one.
    open: Vec<&'a str>,
    done: FxHashSet<&'a str>,
    list: Vec<NamedTable<'a>>,
}

impl<'a> Order<'a> {
    fn visit(&mut self, (name, table): NamedTable<'a>) -> Result<()> {
        if !self.done.insert(name.get_ref()) {
            return Ok(());
        }
        self.open.push(name.get_ref());
        for library in table.with(self.backend).flat_map(|table| &table.libraries) {
            let Some(linked) = self.manifest.library_target(library, table) else { continue };
            if let Some(start) = self.open.iter().position(|open| open == library.get_ref()) {
                let circle = format!("{} links {}", self.open[start..].join(" links "), library.get_ref());
                let error = self.manifest.error(library.span(), format!("targets link each other: {circle}"));
                return Err(error.hint("move what they share to a target of its own").misuse());
            }
            self.visit(linked)?;
        }
        self.open.pop();
        self.list.push((name, table));
        Ok(())
    }
}
