//! Tells a compile from other actions.

use crate::plan::Action;
use crate::toolchain::Toolchain;
use crate::vocabulary::Backend;

/// A family of compilers whose flags and passes we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Nvcc,
    Hipcc,
    /// gcc or clang.
    Host,
}

impl Driver {
    /// The compiler that an action compiles with, and how many of its first arguments name programs.
    pub fn of(action: &Action, toolchain: &Toolchain) -> Option<(Self, usize)> {
        let arguments = &action.arguments;
        let has = |flag: &str| arguments.iter().any(|word| word == flag);
        if !(has("-MD") && has("-MF")) {
            return None;
        }
        let second = arguments.get(1)?;
        match toolchain.backend {
            Backend::Cuda if second == "-ccbin" => Some((Self::Nvcc, 3)),
            Backend::Rocm if action.environment.iter().any(|word| word.starts_with("HIP_PLATFORM=")) => {
                Some((Self::Hipcc, 1))
            }
            // Ascend's compiler may be the host's too, but has passes of its own.
            Backend::Ascend if !arguments.windows(2).any(|pair| pair == ["-x", "c++"] || pair == ["-x", "c"]) => None,
            _ => [&toolchain.host.cpp, &toolchain.host.c]
                .into_iter()
                .find(|host| arguments.starts_with(&host.command()))
                .map(|host| (Self::Host, 1 + usize::from(host.launcher.is_some()))),
        }
    }
}
