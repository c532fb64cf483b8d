//! The tables of `kernelwright.toml`, as they are written.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use toml::{Spanned, Value};

use crate::vocabulary::{Backend, Define, DeviceFormat, Keyword, Kind};

pub type Text = Spanned<String>;

/// Declares a table that also holds one for each backend, under its name. serde's `flatten` would lose lines.
/// It takes any key, and lists them for the caller to check.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident with $inner:ty { $($field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Default)]
        pub struct $name {
            $(pub $field: $type,)*
            pub keys: Vec<Text>,
            pub by_backend: Vec<(Backend, $inner)>,
        }

        impl $name {
            pub fn of(&self, backend: Backend) -> Option<&$inner> {
                self.by_backend.iter().find(|(of, _)| *of == backend).map(|(_, table)| table)
            }
        }

        impl<'de> Visitor<'de> for $name {
            type Value = Self;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table")
            }

            fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
                while let Some(key) = map.next_key::<Text>()? {
                    match Backend::named(key.get_ref()) {
                        Some(backend) => self.by_backend.push((backend, map.next_value()?)),
                        $(None if *key.get_ref() == stringify!($field).replace('_', "-") => self.$field = map.next_value()?,)*
                        None => _ = map.next_value::<IgnoredAny>()?,
                    }
                    self.keys.push(key);
                }
                Ok(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_map(Self::default())
            }
        }
    };
}

/// The keys that a target and all its backends may have. A backend's profile lists its others.
pub const SHARED_KEYS: &str = "sources exclude include quote-include system-include defines std rdc allow-undefined \
    job-memory-mb host-flags link-flags libraries";
pub const TARGET_KEYS: &str = "kind header operators";
pub const MATRIX_KEYS: &str = "backends exclude include simulate";

table! {
    /// `[target.NAME]`, or `[target.NAME.BACKEND]`.
    TargetTable with TargetTable {
        sources: Vec<Text>,
        exclude: Vec<Text>,
        include: Vec<Text>,
        quote_include: Vec<Text>,
        system_include: Vec<Text>,
        defines: Vec<Define>,
        std: Option<Text>,
        rdc: Option<bool>,
        allow_undefined: Option<bool>,
        job_memory_mb: Option<u64>,
        host_flags: Vec<String>,
        link_flags: Vec<String>,
        libraries: Vec<Text>,
        kind: Option<Text>,
        header: Option<Text>,
        operators: Vec<OperatorTable>,
        archs: Option<Spanned<Vec<String>>>,
        flags: Option<Spanned<Vec<String>>>,
        device_format: Option<DeviceFormat>,
        cuda_arch: Option<u32>,
        warp: Option<Spanned<Value>>,
    }
}

impl TargetTable {
    pub fn kind(&self) -> Option<Kind> {
        Kind::named(self.kind.as_ref()?.get_ref())
    }

    /// The target's table, and then the backend's.
    pub fn with(&self, backend: Backend) -> impl Iterator<Item = &Self> {
        [Some(self), self.of(backend)].into_iter().flatten()
    }

    /// Likewise, with the table that the backend inherits between them.
    pub fn with_inherited(&self, backend: Backend) -> impl Iterator<Item = &Self> {
        [Some(self), self.inherited_by(backend), self.of(backend)].into_iter().flatten()
    }

    pub fn inherited_by(&self, backend: Backend) -> Option<&Self> {
        self.of(backend.abilities().inherits?)
    }

    /// The target's table, and those of all its backends.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.by_backend.iter().map(|(_, table)| table))
    }
}

/// One entry of `operators`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OperatorTable {
    pub name: Text,
    pub backends: Vec<Text>,
    pub rank: Option<Spanned<usize>>,
}

impl OperatorTable {
    pub fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub fn rank(&self) -> Option<usize> {
        self.rank.as_ref().map(|rank| *rank.get_ref())
    }

    pub fn is_on(&self, backend: Backend) -> bool {
        let name = backend.runs_code_of().to_string();
        self.backends.iter().any(|listed| *listed.get_ref() == name)
    }
}

/// For each backend, the layout of each operator and the default.
pub type LayoutTables = BTreeMap<Text, BTreeMap<Text, Text>>;

table! {
    /// `[matrix]`.
    MatrixTable with Spanned<Axes> {
        backends: Option<Vec<Spanned<Backend>>>,
        exclude: Vec<Spanned<Rule>>,
        include: Vec<Spanned<Rule>>,
        simulate: Vec<Spanned<Test>>,
    }
}

/// `[[matrix.simulate]]`: a test job for each architecture.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub archs: Spanned<Value>,
    pub version: Option<Text>,
    pub name: Option<Text>,
    #[serde(default)]
    pub command: Vec<String>,
}

/// `[matrix.BACKEND]`: a job for each version with each entry of `archs`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Axes {
    pub versions: Vec<Text>,
    /// Each is an architecture, or a list of them.
    pub archs: Vec<Spanned<Value>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub backend: Option<Backend>,
    pub version: Option<Text>,
    pub archs: Option<Spanned<Value>>,
}
