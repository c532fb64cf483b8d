//! `[layout.BACKEND]`: the order in memory that each backend wants its operators' tensors in.

use std::fmt;

use rustc_hash::FxHashMap;

use super::schema::Manifest;
use super::tables::{OperatorTable, Text};
use crate::diagnostic::{Diagnostic, Result, quoted_list};
use crate::vocabulary::{Backend, Keyword};

pub const DEFAULT_KEY: &str = "default";
const NO_PREFERENCE: &str = "ND";

/// A letter for each axis, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout(&'static str);

impl Layout {
    /// In the order of `kw_layout`. The first of each rank is the plain one, with its channels first.
    pub const ALL: [Self; 9] = [
        Self("NC"),
        Self("NCL"),
        Self("NLC"),
        Self("NCHW"),
        Self("NHWC"),
        Self("CHWN"),
        Self("HWCN"),
        Self("NCDHW"),
        Self("NDHWC"),
    ];

    /// `None` for `ND`, which states no preference.
    fn named(word: &Text) -> Option<Self> {
        Self::ALL.into_iter().find(|layout| layout.0 == word.get_ref())
    }

    pub fn of_rank(rank: usize) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |layout| layout.0.len() == rank)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Manifest {
    pub(super) fn check_layouts(&self) -> Result<()> {
        let operators: Vec<_> = self.targets.values().flat_map(|target| &target.operators).collect();
        let keys: Vec<_> = operators.iter().map(|operator| operator.name()).chain([DEFAULT_KEY]).collect();
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        operators.iter().for_each(|&operator| by_name.entry(operator.name()).or_default().push(operator));
        for (backend, table) in &self.layouts {
            self.check_word("backend", backend, &Backend::names())?;
            for (key, word) in table {
                // Operators that are registered in the sources, as a torch extension's are, cannot be known here.
                if !operators.is_empty() && !by_name.contains_key(key.get_ref().as_str()) {
                    self.check_word("operator", key, &keys)?;
                }
                let named = || by_name.get(key.get_ref().as_str()).into_iter().flatten();
                self.check_spelling(word, named().find_map(|operator| operator.rank()))?;
                named().try_for_each(|operator| self.check_rank(operator, word, false))?;
            }
        }
        for &backend in Backend::ALL {
            for operator in operators.iter().filter(|operator| operator.rank().is_some()) {
                let is_affected = operator.is_on(backend) || self.entry(backend, operator.name()).is_some();
                if let Some(word) = self.choice(backend, operator).filter(|_| is_affected) {
                    self.check_rank(operator, word, true)?;
                }
            }
        }
        Ok(())
    }

    /// Of two layouts that are as near, one that fits the operator is suggested.
    fn check_spelling(&self, word: &Text, rank: Option<usize>) -> Result<()> {
        let mut known: Vec<_> = Layout::ALL.iter().map(|layout| layout.0).chain([NO_PREFERENCE]).collect();
        known.sort_by_key(|name| Some(name.len()) != rank);
        self.check_word("layout", word, &known)
    }

    fn check_rank(&self, operator: &OperatorTable, word: &Text, is_default: bool) -> Result<()> {
        let Some(layout) = Layout::named(word).filter(|layout| Some(layout.0.len()) != operator.rank()) else {
            return Ok(());
        };
        let name = operator.name();
        let misfit = |has: String| {
            let subject = if is_default { "the default layout" } else { "the layout" };
            self.error(word.span(), format!("{subject} `{layout}` has rank {}, but `{name}` {has}", layout.0.len()))
        };
        let Some(rank) = operator.rank() else {
            let hint = format!("write `{NO_PREFERENCE}`, or remove the line");
            return Err(misfit("takes no tensor that has a layout".to_owned()).hint(hint).misuse());
        };
        // The layout of the right rank that also has its channels last, or else the plain one.
        let mut fitting: Vec<_> = Layout::of_rank(rank).collect();
        fitting.sort_by_key(|other| other.0.ends_with('C') != layout.0.ends_with('C'));
        let cure = if is_default { format!("; `{name}` may also have a line of its own") } else { String::new() };
        let hint = format!("did you mean `{}`? Those of rank {rank} are {}{cure}", fitting[0], quoted_list(&fitting));
        Err(misfit(format!("takes tensors of rank {rank}")).hint(hint).misuse())
    }

    /// A key that the backend's table lacks comes from the table that it inherits.
    fn entry(&self, backend: Backend, key: &str) -> Option<&Text> {
        let in_table = |backend: Backend| self.layouts.get(backend.to_string().as_str())?.get(key);
        in_table(backend).or_else(|| in_table(backend.abilities().inherits?))
    }

    /// The operator's own layout, or the default where it has none or says `ND`.
    fn choice(&self, backend: Backend, operator: &OperatorTable) -> Option<&Text> {
        let stated = |key| self.entry(backend, key).filter(|word| Layout::named(word).is_some());
        stated(operator.name()).or_else(|| stated(DEFAULT_KEY))
    }

    /// Never "whatever the input has": with nothing stated, it is the plain layout of the operator's rank.
    pub(super) fn layout(&self, backend: Backend, operator: &OperatorTable) -> Option<Layout> {
        let plain = Layout::of_rank(operator.rank()?).next();
        self.choice(backend, operator).and_then(Layout::named).or(plain)
    }

    /// A warning for a backend's table that no generated entry point follows.
    pub(super) fn idle_layouts(&self, backend: Backend) -> Option<Diagnostic> {
        let (name, _) = self.layouts.get_key_value(backend.to_string().as_str())?;
        let idle = Diagnostic::warning("layout-unused", "no target declares `operators`, so layouts have no effect");
        self.targets.values().all(|target| target.operators.is_empty()).then(|| self.locate(idle, name.span()))
    }
}
