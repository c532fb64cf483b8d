//! A target's `header` and `operators`: the C interface whose entry points are generated.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::layouts::{DEFAULT_KEY, Layout};
use super::near_paths::with_nearest_path;
use super::schema::Manifest;
use super::tables::{OperatorTable, TargetTable};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::parent;
use crate::vocabulary::Backend;

/// `kw_NAME`, or `kw_NAME_gpu`, means something else in the generated code.
const RESERVED: [&str; 16] = [
    DEFAULT_KEY,
    "allocate",
    "context",
    "convert",
    "device",
    "fail",
    "fits",
    "free",
    "last_error",
    "layout",
    "load",
    "release",
    "runtime",
    "status",
    "stride",
    "tensor",
];

/// A declared operator, as one backend's build sees it.
#[derive(Clone, Debug)]
pub struct Operator {
    pub name: String,
    pub backends: Vec<Backend>,
    /// In the manifest.
    pub line: u32,
    /// Set if it takes `kw_tensor`s.
    pub tensors: Option<Tensors>,
    /// `--op` did not ask for it.
    pub is_left_out: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Tensors {
    pub rank: usize,
    /// Every library can hold CPU versions, which follow the cpu backend's table.
    pub on_host: Layout,
    pub on_device: Layout,
}

impl Operator {
    pub fn is_on(&self, backend: Backend) -> bool {
        self.backends.contains(&backend.runs_code_of())
    }
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub manifest: PathBuf,
    /// With links resolved.
    pub header: PathBuf,
    pub operators: Vec<Operator>,
}

impl Interface {
    pub fn locate(&self, diagnostic: Diagnostic, operator: &Operator) -> Diagnostic {
        diagnostic.at(&self.manifest, operator.line)
    }
}

impl Manifest {
    pub(super) fn check_operators(&self, target: &TargetTable) -> Result<()> {
        let wrong = |span, message: String, hint: &str| Err(self.error(span, message).hint(hint).misuse());
        match (&target.header, target.operators.first()) {
            (None, Some(first)) => {
                let hint = "add `header = \"PATH\"`, the C header that declares each `kw_NAME`";
                return wrong(first.name.span(), "a target with `operators` needs a `header`".to_owned(), hint);
            }
            (Some(header), None) => {
                let hint = "list the header's `operators`, or remove it";
                return wrong(header.span(), "a `header` has no effect without `operators`".to_owned(), hint);
            }
            _ => {}
        }
        let backends: Vec<_> = Backend::with_operators().iter().map(Backend::to_string).collect();
        let mut names = FxHashSet::default();
        for operator in &target.operators {
            let (name, span) = (operator.name(), operator.name.span());
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return wrong(span, format!("`{name}` cannot name an operator"), "use letters, digits and `_`");
            }
            if RESERVED.contains(&name) {
                return wrong(
                    span,
                    format!("`{name}` is reserved, and cannot name an operator"),
                    "choose another name",
                );
            }
            if !names.insert(name) {
                return wrong(span, format!("the operator `{name}` is declared twice"), "merge the two entries");
            }
            for backend in &operator.backends {
                self.check_word("backend", backend, &backends)?;
            }
            if let Some(rank) = operator.rank.as_ref().filter(|rank| Layout::of_rank(*rank.get_ref()).count() == 0) {
                return wrong(rank.span(), format!("no layout has rank {}", rank.get_ref()), "a rank is 2, 3, 4 or 5");
            }
        }
        Ok(())
    }

    pub(super) fn interface(&self, target: &TargetTable, backend: Backend) -> Result<Option<Interface>> {
        let Some(written) = &target.header else { return Ok(None) };
        let root = parent(&self.path);
        crate::host::observed::path(&root.join(written.get_ref()));
        let Some(header) = root.join(written.get_ref()).canonicalize().ok().filter(|real| real.is_file()) else {
            let missing = self.error(written.span(), format!("the header `{}` does not exist", written.get_ref()));
            return Err(with_nearest_path(missing, root, written.get_ref()).misuse());
        };
        let tensors = |operator: &OperatorTable| {
            let (on_host, on_device) = (self.layout(Backend::Cpu, operator)?, self.layout(backend, operator)?);
            Some(Tensors { rank: operator.rank()?, on_host, on_device })
        };
        let operators = target.operators.iter().map(|operator| Operator {
            name: operator.name().to_owned(),
            backends: Backend::with_operators().into_iter().filter(|&backend| operator.is_on(backend)).collect(),
            line: self.line(operator.name.span()),
            tensors: tensors(operator),
            is_left_out: false,
        });
        Ok(Some(Interface { manifest: self.path.clone(), header, operators: operators.collect() }))
    }
}
