//! What several verbs share: defaults, flags, and stopping on a signal.

use std::path::PathBuf;

use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{Define, Interrupt, OutFolder, SourceOptions, WarpModel};

/// What a verb takes when the command line does not say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Defaults {
    /// The PATH argument.
    pub path: PathBuf,
    /// `--out`.
    pub out: OutFolder,
}

impl Default for Defaults {
    fn default() -> Self {
        Self { path: ".".into(), out: OutFolder::default() }
    }
}

#[derive(Args)]
pub struct SourceArguments {
    /// Search this folder for headers
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<Define>,
    /// Leave out the files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// The lanes of a warp on an AMD GPU [default: 32, unless the project's own HIP code needs native]
    #[arg(long, value_name = "MODEL")]
    warp: Option<WarpModel>,
}

impl SourceArguments {
    pub fn into_options(self, cuda_arch: Option<u32>) -> SourceOptions {
        SourceOptions {
            include: self.include,
            defines: self.defines,
            exclude: self.exclude,
            cuda_arch,
            warp: self.warp,
        }
    }
}

/// Takes `800`, `sm_80` or `8.0`.
pub fn cuda_arch(text: &str) -> std::result::Result<u32, String> {
    let number: Option<u32> = text.trim_start_matches("sm_").replace('.', "").parse().ok();
    let level = number.map(|number| if number < 200 { number * 10 } else { number }).filter(|&level| level >= 200);
    level.ok_or_else(|| "write it like 800 or sm_80".to_owned())
}

pub fn stop_on_signals(interrupt: &Interrupt) {
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends us at once. With no handler the first does, and ninja still stops with us.
        let _ = signal_hook::flag::register_conditional_default(signal, interrupt.flag());
        let _ = signal_hook::flag::register(signal, interrupt.flag());
    }
}
