//! One run of a preprocessor over a unit, and the one table of the macros that it starts with.

use super::platform::{AMD_MACROS, HIP_COMPILER_MACROS, HIP_DEVICE_MACROS, MACROS, ROCM_SWITCH, Topic};
use crate::sources::macros::{Definition, Macros};
use crate::vocabulary::Version;

/// Values of `__CUDA_ARCH__`, best first.
pub const LEVELS: [u32; 13] = [1200, 1000, 900, 890, 860, 800, 750, 700, 610, 600, 530, 500, 350];
/// Values of `CUDA_VERSION`, best first. HIP's calls have the signatures of CUDA 12, not 13.
pub const RELEASES: [u32; 13] =
    [12090, 12060, 12040, 12030, 12020, 12000, 11080, 11070, 11030, 11020, 11000, 10020, 9020];
/// What is assumed with no compiler at hand: the oldest release that has HIP's libraries and today's GPUs.
pub const USUAL_HIP: Version = Version(6, 4);
/// The CUDA release whose runtime the emulator has.
const EMULATED_RELEASE: u32 = 12000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Nvcc,
    /// hipcc, on the unit's translation.
    Hip(Version),
    /// The host compiler, on the unit as it is rewritten for the emulator.
    Emulator,
}

/// A C++ standard, as the value of `__cplusplus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standard(u32);

impl Default for Standard {
    fn default() -> Self {
        Self(201_703)
    }
}

impl Standard {
    /// Reads what follows `-std=`. An unknown name is for the compiler to refuse.
    pub fn from_name(name: &str) -> Self {
        match name.rsplit("++").next() {
            Some("98" | "03") => Self(199_711),
            Some("11" | "0x") => Self(201_103),
            Some("14" | "1y") => Self(201_402),
            Some("20" | "2a") => Self(202_002),
            Some("23" | "2b") => Self(202_302),
            Some("26" | "2c") => Self(202_400),
            _ => Self::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    pub compiler: Compiler,
    pub standard: Standard,
    pub has_rocm_switch: bool,
    pub is_device_unit: bool,
    pub is_device_pass: bool,
    /// As in `__CUDA_ARCH__`.
    pub level: u32,
    /// As in `CUDA_VERSION`.
    pub release: u32,
}

impl Pass {
    /// A device unit's device pass, or a host unit's only one, with the best of every choice.
    pub fn first(compiler: Compiler, standard: Standard, is_device_unit: bool) -> Self {
        Self {
            compiler,
            standard,
            has_rocm_switch: true,
            is_device_unit,
            is_device_pass: is_device_unit,
            level: LEVELS[0],
            release: if compiler == Compiler::Emulator { EMULATED_RELEASE } else { RELEASES[0] },
        }
    }

    /// This pass, and the host pass that follows a device pass.
    pub fn with_host_pass(self) -> impl Iterator<Item = Self> {
        std::iter::once(self).chain(self.is_device_pass.then_some(Self { is_device_pass: false, ..self }))
    }

    /// What nvcc would define of itself, and its stand-ins must.
    pub fn compiler_defines(self) -> Vec<(&'static str, u32)> {
        let mut defines = Vec::new();
        if self.is_device_unit {
            defines.extend(MACROS.iter().filter(|entry| entry.topic == Topic::Compiler).map(|entry| (entry.cuda, 1)));
            defines.push(("__CUDA_ARCH_LIST__", self.level));
            defines.push(("__CUDACC_VER_MAJOR__", self.release / 1000));
            defines.push(("__CUDACC_VER_MINOR__", self.release % 1000 / 10));
        }
        if self.is_device_pass {
            defines.push(("__CUDA_ARCH__", self.level));
        }
        defines
    }

    /// The predefined macros, spelt as the untranslated sources spell them.
    pub fn macros(self) -> Macros<'static> {
        let mut macros = Macros::with_room_for(128);
        let mut define = |name: &'static [u8], value: u32| macros.define(name, Definition::Integer(value.into()));
        let of_host = [
            ("__cplusplus", self.standard.0),
            ("__linux__", 1),
            ("__unix__", 1),
            ("__GNUC__", 12),
            ("__x86_64__", 1),
            ("__has_include", 1),
        ];
        for (name, value) in of_host.into_iter().chain(self.compiler_defines()) {
            define(name.as_bytes(), value);
        }
        match self.compiler {
            Compiler::Nvcc => {}
            Compiler::Emulator => define(b"KERNELWRIGHT_EMULATOR", 1),
            Compiler::Hip(Version(major, minor)) => {
                let mut names = AMD_MACROS.to_vec();
                names.retain(|name| self.has_rocm_switch || *name != ROCM_SWITCH);
                if self.is_device_unit {
                    names.extend(HIP_COMPILER_MACROS);
                    names.push(b"__clang__");
                }
                if self.is_device_pass {
                    names.extend(HIP_DEVICE_MACROS);
                }
                names.into_iter().for_each(|name| define(name, 1));
                define(b"HIP_VERSION_MAJOR", major);
                define(b"HIP_VERSION_MINOR", minor);
                define(b"HIP_VERSION", major.saturating_mul(10_000_000).saturating_add(minor.saturating_mul(100_000)));
            }
        }
        if self.is_device_unit {
            self.include_toolkit_header("cuda_runtime.h", &mut macros);
        }
        macros
    }

    /// Defines what including a toolkit header would.
    pub fn include_toolkit_header(self, header: &str, macros: &mut Macros<'_>) {
        for entry in MACROS {
            if matches!(entry.topic, Topic::Header(headers) if headers.is_empty() || headers.contains(&header)) {
                macros.define(entry.cuda.as_bytes(), Definition::Integer(1));
            }
        }
        if header.starts_with("cub/") && matches!(self.compiler, Compiler::Hip(_)) {
            macros.define(b"CUB_VERSION", Definition::Integer(super::platform::CUB_RELEASE.into()));
        }
        macros.define(b"CUDA_VERSION", Definition::Integer(self.release.into()));
        macros.define(b"CUDART_VERSION", Definition::Integer(self.release.into()));
    }
}
