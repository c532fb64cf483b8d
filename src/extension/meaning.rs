//! nvcc's options that change what a program computes, in hipcc's words.

use super::flags::{Flags, defines_in};
use crate::manifest::Settings;

const PER_THREAD_MACROS: [&str; 2] = ["CUDA_API_PER_THREAD_DEFAULT_STREAM", "HIP_API_PER_THREAD_DEFAULT_STREAM"];

#[derive(Default)]
struct Meaning {
    has_stream_per_thread: bool,
    never_fuses: bool,
    flushes_denormals: bool,
}

impl Meaning {
    /// Returns the other flags. Of two values the later wins.
    fn take_from(&mut self, flags: &[String]) -> Vec<String> {
        let (mut rest, mut others) = (Flags(flags), Vec::new());
        while !rest.0.is_empty() {
            if let Some(value) = rest.valued(&["-default-stream", "--default-stream"]) {
                self.has_stream_per_thread = value == "per-thread";
            } else if let Some(value) = rest.valued(&["-fmad", "--fmad"]) {
                self.never_fuses = value == "false";
            } else if let Some(value) = rest.valued(&["-ftz", "--ftz"]) {
                self.flushes_denormals = value == "true";
            } else {
                others.extend(rest.next().cloned());
            }
        }
        others
    }
}

/// Gives a ROCm target what its flags for nvcc mean, whichever table they are in. `more_flags` reach hipcc as they are.
pub fn carry_over(settings: &mut Settings, more_flags: &[String]) {
    let mut meaning = Meaning::default();
    meaning.take_from(&settings.nvcc_flags);
    let others = meaning.take_from(&settings.device_flags);
    // The macro alone moves copies and waits to the thread's stream, and would leave launches on the other.
    let in_flags = [&settings.nvcc_flags[..], &others, more_flags].map(defines_in);
    let mut defines = settings.defines.iter().chain(in_flags.iter().flatten());
    let has_macro = defines.any(|define| PER_THREAD_MACROS.contains(&define.name()));
    let spellings = [
        (meaning.has_stream_per_thread || has_macro, "-fgpu-default-stream=per-thread"),
        (meaning.never_fuses, "-ffp-contract=off"),
        (meaning.flushes_denormals, "-fgpu-flush-denormals-to-zero"),
    ];
    let spelt = spellings.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned());
    settings.device_flags = spelt.chain(others).collect();
}
