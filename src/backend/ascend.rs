//! bisheng, in both generations of its command line.

use std::path::Path;

use super::cpu::HostLinker;
use super::dialect::{Compile, Dialect, Invocation, Link, Options, compiler_path, words};
use super::plain_paths::PlainPaths;
use crate::options::{Compiler, Flags, Role};
use crate::toolchain::cann::Generation;
use crate::toolchain::socs::{self, Family};
use crate::toolchain::{DeviceCompiler, Toolchain};

/// The older generation does not find Ascend C's headers by itself.
const KERNEL_HEADERS: [&str; 3] =
    ["compiler/tikcpp/tikcfw", "compiler/tikcpp/tikcfw/impl", "compiler/tikcpp/tikcfw/interface"];
/// What launches and host code call.
const RUNTIME_LIBRARIES: [&str; 2] = ["ascendcl", "runtime"];

pub fn dialect(toolchain: &Toolchain, paths: &mut PlainPaths) -> Box<dyn Dialect> {
    match toolchain.device.as_ref().and_then(|bisheng| Some((bisheng, bisheng.own_root.as_ref()?))) {
        Some((bisheng, root)) => Box::new(Bisheng::new(bisheng, root, paths)),
        None => Box::new(HostLinker(toolchain.host.cpp.command())),
    }
}

struct Bisheng {
    generation: Generation,
    program: String,
    root: String,
    user_flags: Flags,
    libraries: Vec<String>,
}

impl Bisheng {
    fn new(bisheng: &DeviceCompiler, root: &Path, paths: &mut PlainPaths) -> Self {
        let plain_root = paths.folder(root);
        let program = match bisheng.program.strip_prefix(root) {
            Ok(below) => format!("{plain_root}/{}", below.display()),
            Err(_) => compiler_path(&bisheng.program, paths),
        };
        let mut libraries = Vec::new();
        for folder in &bisheng.library_folders {
            let present = RUNTIME_LIBRARIES.iter().filter(|name| folder.join(format!("lib{name}.so")).exists());
            libraries.push(format!("-L{}", paths.folder(folder)));
            libraries.extend(present.map(|name| format!("-l{name}")));
        }
        let generation = Generation::of(bisheng.version);
        let user_flags = Flags::parse(&bisheng.flags, Compiler::Gcc);
        Self { generation, program, root: plain_root, user_flags, libraries }
    }

    fn invocation(&self, flags: Vec<String>, movable: Vec<String>, tail: Vec<String>) -> Invocation {
        Invocation {
            environment: vec![format!("ASCEND_HOME_PATH={}", self.root)],
            head: [vec![self.program.clone()], flags].concat(),
            movable,
            tail,
            has_hidden_passes: true,
            ..Invocation::default()
        }
    }

    /// The flag that names the core. The user's own wins, as it must for a kernel that needs the cube unit.
    fn core_flag(&self, options: &Options) -> Option<String> {
        let flag = if self.generation == Generation::Asc { "--npu-arch=" } else { "--cce-aicore-arch=" };
        let given = options.device_flags.and(&self.user_flags);
        match given.each().rfind(|flag| flag.role() == Role::AscendCore) {
            Some(given) => Some(given.to_string()),
            None => Some(format!("{flag}{}", family(options)?.core(self.generation)?)),
        }
    }
}

/// The architectures of one build are all of one family.
fn family(options: &Options) -> Option<&'static Family> {
    Some(socs::lookup(&options.archs.first()?.name)?.1)
}

impl Dialect for Bisheng {
    fn compile_for_device(&self, options: &Options, compile: Compile<'_>) -> Option<Invocation> {
        let mut given = options.device_flags.and(&self.user_flags);
        given.take(|flag| flag.role() == Role::AscendCore);
        let (mut flags, mut movable) = (Vec::from_iter(self.core_flag(options)), options.common_flags());
        let mut tail = words(&["-MD", "-MT", compile.output, "-MF", compile.depfile, "-c"]);
        match self.generation {
            Generation::Asc => {
                flags.push(format!("-std={}", options.standard));
                flags.extend(options.is_relocatable.then(|| "-dc".to_owned()));
                tail.extend(words(&["-x", "asc"]));
            }
            Generation::Cce => {
                flags.insert(0, "-xcce".to_owned());
                // Without it, nothing orders a kernel's pipelines where the source leaves that to the compiler.
                if !given.has(Role::AscendSync) {
                    flags.push("--cce-auto-sync".to_owned());
                }
                flags.push(format!("-std={}", options.standard.replace("c++", "gnu++")));
                let llvm_options = family(options).into_iter().flat_map(|family| &family.llvm_options);
                flags.extend(llvm_options.flat_map(|option| words(&["-mllvm", option])));
                // Huawei's scripts for this generation stop at -O2.
                movable.iter_mut().filter(|flag| *flag == "-O3").for_each(|flag| *flag = "-O2".to_owned());
                movable.extend(KERNEL_HEADERS.map(|folder| format!("-I{}/{folder}", self.root)));
                movable.extend(self.host_flags());
            }
        }
        movable.extend(given.spell(Compiler::Gcc));
        tail.extend(words(&[compile.source, "-o", compile.output]));
        Some(self.invocation(flags, movable, tail))
    }

    fn host_flags(&self) -> Vec<String> {
        vec![format!("-I{}/include", self.root)]
    }

    fn link(&self, options: &Options, link: Link<'_>) -> Invocation {
        let mut flags = words(&["-fPIC"]);
        match self.generation {
            Generation::Asc => flags.extend(self.core_flag(options)),
            Generation::Cce => flags.push("--cce-fatobj-link".to_owned()),
        }
        // bisheng is clang's driver for C, which leaves out the library that host objects need.
        let tail = words(&["-lstdc++", "-lm", "-pthread", "-o", link.output]);
        self.invocation(flags, [link.objects, link.flags, &self.libraries].concat(), tail)
    }
}
