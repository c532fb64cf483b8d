//! The record of a build, in what it links: an object that holds one note, written with no compiler.

use object::write::Object;
use object::{Architecture, BinaryFormat, Endian, Endianness, FileFlags, SectionFlags, SectionKind, elf};

use super::target_planner::TargetPlanner;
use crate::binary::stamp::{NOTE_TYPE, OWNER, SECTION, Stamp};
use crate::diagnostic::{IoContext, Result};
use crate::host::owned_tree::Output;
use crate::host::process::shell_line;
use crate::manifest::{MANIFEST_FILE, Target};
use crate::options::{Compiler, Flags, Role};
use crate::toolchain::Toolchain;
use crate::toolchain::archs::Arch;
use crate::vocabulary::Kind;

const NOTE_ALIGNMENT: usize = 4;

/// Returns the objects to link. Runs before the link is planned.
pub(super) fn add(target: &mut TargetPlanner<'_, '_>) -> Result<Vec<String>> {
    let (request, prepared) = (target.planner.request, target.prepared);
    // The linker would refuse an object for another processor, and the build matters more than its record.
    let Some(processor) = Processor::of_link(request.toolchain, &prepared.target) else {
        return Ok(Vec::new());
    };
    let stamp = Stamp {
        format: Stamp::FORMAT,
        backend: prepared.backend.to_string(),
        archs: target.options.archs.iter().flat_map(Arch::images).collect(),
        warp: prepared
            .mirror
            .iter()
            .flat_map(|mirror| &mirror.translation.warp_models)
            .map(ToString::to_string)
            .collect(),
        compiler: request.toolchain.release.clone(),
        target: prepared.target.name.clone(),
        rebuild: rebuild(request, &prepared.target),
    };
    let bytes = processor.object(&stamp).write().cannot("write the stamp in", target.folder.as_ref())?;
    // Each kind has its own, so that building one leaves another up to date.
    let path = format!("{}/stamp-{}/kernelwright-stamp.o", prepared.linked_folder(), prepared.target.kind());
    target.planner.plan.files.push(Output::bytes(&path, bytes));
    Ok(vec![path])
}

fn rebuild(request: super::PlanInput<'_>, target: &Target) -> String {
    let kind = target.kind().to_string();
    let mut words = vec!["kernelwright", "build"];
    if request.root.join(MANIFEST_FILE).is_file() {
        words.extend(["--target", &target.name]);
    } else if let [unit] = target.units.as_slice()
        && unit.path.parent() == Some(request.root)
        && unit.path.file_stem().is_some_and(|stem| *stem == *target.name)
    {
        words.extend(unit.path.file_name().and_then(|name| name.to_str()));
    }
    words.extend(["--kind", &kind].into_iter().filter(|_| target.kind() != Kind::Shared));
    let warp =
        target.settings.warp.filter(|_| request.toolchain.backend.translates_to_hip()).map(|model| model.to_string());
    words.extend(warp.iter().flat_map(|model| ["--warp", model]));
    words.extend(request.is_debug.then_some("--debug"));
    shell_line(words)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Processor {
    architecture: Architecture,
    endian: Endianness,
    /// The ABI that Linux uses, where linkers compare it.
    flags: u32,
}

impl Processor {
    fn of_link(toolchain: &Toolchain, Target { settings, .. }: &Target) -> Option<Self> {
        let name = toolchain.host.cpp.program.file_name().unwrap_or_default().to_string_lossy();
        let of_variable = Flags::parse(&toolchain.host.link_flags, Compiler::Gcc);
        let flags = toolchain.host_flags.and(&settings.host_flags).and(&of_variable).and(&settings.link_flags);
        Self::of(toolchain.host_triple.as_deref().unwrap_or(&name), &flags)
    }

    /// That of `--target`, or of a compiler's name such as `aarch64-linux-gnu-g++`, or this machine's.
    fn of(compiler: &str, flags: &Flags) -> Option<Self> {
        let triple = flags.last(Role::Processor).or(Some(compiler).filter(|name| name.contains("-linux")));
        let name = triple.and_then(|triple| triple.split('-').next()).unwrap_or(std::env::consts::ARCH);
        let width = flags.each().rfind(|flag| flag.role() == Role::WordSize).map(ToString::to_string);
        let (little, big) = (Endianness::Little, Endianness::Big);
        let (architecture, endian, flags) = match (name, width.as_deref()) {
            ("x86_64", Some("-mx32")) => (Architecture::X86_64_X32, little, 0),
            ("x86_64", None) | ("x86_64" | "x86" | "i386" | "i586" | "i686", Some("-m64" | "--m64")) => {
                (Architecture::X86_64, little, 0)
            }
            ("x86_64" | "x86" | "i386" | "i586" | "i686", _) => (Architecture::I386, little, 0),
            ("aarch64" | "arm64", _) => (Architecture::Aarch64, little, 0),
            ("arm" | "armv7" | "armv7a" | "armv7l", _) => (Architecture::Arm, little, 0x0500_0000),
            ("powerpc64le" | "ppc64le", _) => (Architecture::PowerPc64, little, 0),
            ("powerpc64", _) => {
                (Architecture::PowerPc64, if triple.is_some() { big } else { Endianness::default() }, 0)
            }
            ("riscv64", _) => (Architecture::Riscv64, little, 0x4),
            ("loongarch64", _) => (Architecture::LoongArch64, little, 0x43),
            ("s390x", _) => (Architecture::S390x, big, 0),
            _ => return None,
        };
        Some(Self { architecture, endian, flags })
    }

    fn object(self, stamp: &Stamp) -> Object<'static> {
        let mut object = Object::new(BinaryFormat::Elf, self.architecture, self.endian);
        object.flags =
            FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags: elf::FileFlags(self.flags) };
        // `strip` and `--gc-sections` both keep a note that is loaded.
        let note = object.add_section(Vec::new(), SECTION.into(), SectionKind::Note);
        object.section_mut(note).flags = SectionFlags::Elf { sh_type: elf::SHT_NOTE, sh_flags: elf::SHF_ALLOC };
        object.set_section_data(note, self.note(&stamp.render()), NOTE_ALIGNMENT as u64);
        // One object that lacks these would cost the whole output its stack's and its branches' protection.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        match self.architecture {
            Architecture::X86_64 | Architecture::X86_64_X32 | Architecture::I386 => object.add_elf_gnu_property_u32(
                elf::GNU_PROPERTY_X86_FEATURE_1_AND,
                elf::GNU_PROPERTY_X86_FEATURE_1_IBT | elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK,
            ),
            Architecture::Aarch64 => object.add_elf_gnu_property_u32(
                elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND,
                elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI | elf::GNU_PROPERTY_AARCH64_FEATURE_1_PAC,
            ),
            _ => {}
        }
        object
    }

    fn note(self, descriptor: &str) -> Vec<u8> {
        let owner = format!("{OWNER}\0");
        let header = [owner.len() as u32, descriptor.len() as u32, NOTE_TYPE];
        let mut note = header.map(|number| self.endian.write_u32(number)).concat();
        for part in [&owner, descriptor] {
            note.extend(part.as_bytes());
            note.resize(note.len().next_multiple_of(NOTE_ALIGNMENT), 0);
        }
        note
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_processor_follows_a_cross_compiler() {
        let of = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            Processor::of(words[0], &Flags::parse(&words[1..], Compiler::Gcc)).map(|processor| processor.architecture)
        };
        assert_eq!(of("aarch64-linux-gnu-g++-12 -O2"), Some(Architecture::Aarch64));
        assert_eq!(of("x86_64-conda-linux-gnu-c++ -m32"), Some(Architecture::I386));
        assert_eq!(of("clang++ --target=riscv64-linux-gnu"), Some(Architecture::Riscv64));
        assert_eq!(of("clang++ -target powerpc64le-linux-gnu"), Some(Architecture::PowerPc64));
        assert_eq!(of("m68k-linux-gnu-g++"), None);
    }
}
