//! What the plan is made from.

use rustc_hash::FxHashMap;

use crate::extension::{NAME_MACRO, TorchUse};
use crate::header_reuse::HeaderReuse;
use crate::manifest::Target;
use crate::options::{Compiler, Flags};
use crate::sources::graph::FileId;
use crate::toolchain::Toolchain;
use crate::toolchain::archs::Arch;
use crate::translate::layout::Layout;
use crate::translate::{Finding, Translation};
use crate::vocabulary::{Backend, Kind};

/// A target, with all that has been decided about it.
#[derive(Debug)]
pub struct Prepared {
    pub backend: Backend,
    pub target: Target,
    pub archs: Vec<Arch>,
    pub is_relocatable: bool,
    /// For ROCm and the emulator.
    pub mirror: Option<Mirror>,
    pub torch: Option<TorchUse>,
    pub header_reuse: HeaderReuse,
}

impl Prepared {
    /// With no architectures and no mirror.
    pub fn new(backend: Backend, target: Target) -> Self {
        Self {
            backend,
            target,
            archs: Vec::new(),
            is_relocatable: false,
            mirror: None,
            torch: None,
            header_reuse: HeaderReuse::default(),
        }
    }

    /// All that its compilers are given by the user, also through variables.
    pub fn user_flags(&self, toolchain: &Toolchain) -> Flags {
        let settings = &self.target.settings;
        let mut others = toolchain.host.c_flags.clone();
        others.extend(toolchain.include_path.iter().map(|folder| format!("-I{}", folder.display())));
        let in_variables = toolchain.host_flags.and(&toolchain.device_flags).and(&Flags::parse(&others, Compiler::Gcc));
        settings.host_flags.and(&settings.device_flags).and(&in_variables)
    }

    /// Whether the two give their compilers the same options, but for the module's name, which torch's headers never read.
    pub fn compiles_like(&self, other: &Self) -> bool {
        fn options(Prepared { target, archs, is_relocatable, .. }: &Prepared) -> impl PartialEq {
            let settings = &target.settings;
            let defines = Vec::from_iter(settings.defines.iter().filter(|define| define.name() != NAME_MACRO));
            let flags = [&settings.host_flags, &settings.device_flags].map(Vec::from_iter);
            let folders = [&settings.search.quoted, &settings.search.all, &settings.system_include];
            (archs, is_relocatable, settings.standard(), defines, flags, folders)
        }
        options(self) == options(other)
    }

    /// What translation has to say of its sources.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.mirror.iter().flat_map(|mirror| &mirror.translation.findings)
    }

    pub fn file_name(&self) -> String {
        let name = &self.target.name;
        match (self.target.kind(), self.torch.as_ref().and_then(|torch| torch.module.as_ref())) {
            (Kind::Executable, _) => name.clone(),
            (Kind::Static, _) => format!("lib{name}.a"),
            (_, Some(module)) => module.file_name.clone(),
            _ => format!("lib{name}.so"),
        }
    }

    pub fn linked_folder(&self) -> String {
        format!("linked/{}", self.target.name)
    }

    /// Where its library or program is made, before it is published.
    pub fn linked_file(&self) -> String {
        format!("{}/{}", self.linked_folder(), self.file_name())
    }

    /// The targets that it links, and those behind the archives among them. Each comes after all that use it.
    pub fn dependencies<'a>(&self, targets: &'a [Self]) -> Vec<&'a Self> {
        let mut wanted: Vec<_> = self.target.settings.linked_targets.iter().collect();
        let mut found = Vec::new();
        if wanted.is_empty() {
            return found;
        }
        // Targets follow those that they link.
        for other in targets.iter().rev() {
            if wanted.contains(&&other.target.name) {
                found.push(other);
                if other.target.kind() == Kind::Static {
                    wanted.extend(&other.target.settings.linked_targets);
                }
            }
        }
        found
    }
}

#[derive(Debug)]
pub struct Mirror {
    pub layout: Layout,
    pub translation: Translation,
    /// For a unit that `-include` puts headers before, the file that includes them and it.
    pub entries: FxHashMap<FileId, FileId>,
}

impl Mirror {
    pub fn new(layout: Layout, translation: Translation) -> Self {
        Self { layout, translation, entries: FxHashMap::default() }
    }
}
