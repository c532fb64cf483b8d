//! The vendors' rules for which devices run which code.

use std::fmt;

use super::amd_layout::family_of;
use super::contents::{Form, Image};
use super::offload_bundle::ANY_AMD_GPU;
use crate::vocabulary::Backend;

/// NVIDIA promises no binary compatibility to, from or between these.
const TEGRA: [u32; 6] = [32, 53, 62, 72, 87, 110];
/// CUDA 13 gave this architecture another number.
const RENAMED: (u32, u32) = (101, 110);

/// How well code suits a device, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    Compatible,
    /// After the driver or a link has compiled it.
    Compiled,
    /// If something holds that the file or the question does not tell.
    Conditional,
    No,
}

#[derive(Clone, Debug)]
pub enum Device {
    /// 86 for compute capability 8.6.
    Nvidia(u32),
    /// A processor, and the features that are known to be on or off: `gfx90a:xnack-`.
    Amd(String),
    Ascend {
        soc: String,
        /// Whether two SoCs run the same code, if both are known.
        share_a_core: fn(&str, &str) -> Option<bool>,
    },
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(number) => write!(f, "sm_{number}"),
            Self::Amd(name) | Self::Ascend { soc: name, .. } => f.write_str(name),
        }
    }
}

impl Device {
    /// Takes `sm_86`, `8.6`, `86` and `gfx90a:xnack-`, in any case. GPUs that are newer than we are count too.
    pub fn gpu(word: &str) -> Option<Self> {
        let word = word.to_ascii_lowercase();
        let word = word.strip_prefix("amdgcn-amd-amdhsa--").unwrap_or(&word);
        let Some(rest) = word.strip_prefix("gfx") else {
            let number = ["+ptx", "-real", "-virtual"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
            return cuda_parts(number).map(|(number, _)| Self::Nvidia(number));
        };
        let mut parts = rest.split(':');
        let number = parts.next()?;
        let (major, model) = number.split_at_checked(number.len().saturating_sub(2))?;
        let is_processor = major.parse().is_ok_and(|major: u8| (6..20).contains(&major))
            && number.bytes().all(|byte| byte.is_ascii_hexdigit())
            && model.starts_with(|minor: char| minor.is_ascii_digit());
        let is_generic = family_of(&format!("gfx{number}")).is_some();
        let mut features: Vec<_> = parts.map(|feature| feature.strip_suffix(['+', '-'])).collect::<Option<_>>()?;
        features.sort_unstable();
        let are_known = matches!(features[..], [] | ["sramecc" | "xnack"] | ["sramecc", "xnack"]);
        ((is_processor || is_generic) && are_known).then(|| Self::Amd(word.to_owned()))
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Nvidia(_) => Backend::Cuda,
            Self::Amd(_) => Backend::Rocm,
            Self::Ascend { .. } => Backend::Ascend,
        }
    }

    /// How an image of this device's backend suits it, and why.
    pub fn fit(&self, image: &Image) -> (Fit, String) {
        let Some(arch) = &image.arch else {
            return (Fit::Conditional, format!("the {} code does not say which architecture it is for", image.backend));
        };
        let (fit, rule) = match self {
            Self::Nvidia(number) => nvidia_fit(arch, image.form, *number),
            Self::Amd(device) => amd_fit(arch, device),
            Self::Ascend { soc, share_a_core } => match share_a_core(arch, soc) {
                Some(true) if arch == soc => (Fit::Exact, EXACT.into()),
                Some(true) => (Fit::Compatible, "is for the same kind of core".into()),
                Some(false) => (Fit::No, "is for another kind of core".into()),
                None => (Fit::Conditional, "is for an SoC that this release does not know".into()),
            },
        };
        (fit, format!("the {} for {arch} {rule}", image.form))
    }
}

const EXACT: &str = "matches it";

/// `90` and `Some('a')` for `sm_90a`, `compute_90a` or `9.0a`.
fn cuda_parts(name: &str) -> Option<(u32, Option<char>)> {
    let rest = ["sm_", "sm", "compute_"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let suffix = rest.chars().last().filter(|last| matches!(last, 'a' | 'f'));
    let digits = rest.strip_suffix(['a', 'f']).unwrap_or(rest);
    let digits = match digits.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
        _ => digits.to_owned(),
    };
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
    Some((digits.parse().ok().filter(|number| is_plain && (20..200).contains(number))?, suffix))
}

fn nvidia_fit(arch: &str, form: Form, device: u32) -> (Fit, String) {
    let Some((code, suffix)) = cuda_parts(arch) else { return (Fit::No, "is for no GPU that CUDA supports".into()) };
    let current = |number| if number == RENAMED.0 { RENAMED.1 } else { number };
    let (is_same, capability) = (current(code) == current(device), format!("{}.{}", code / 10, code % 10));
    let runs = match form {
        Form::MachineCode if is_same => (Fit::Exact, EXACT.into()),
        Form::MachineCode => (Fit::Compatible, format!("runs on any {}.x from {capability} on", code / 10)),
        Form::Ptx => (Fit::Compiled, "is compiled for it when it is loaded, by a driver as new as its nvcc".into()),
        Form::Intermediate => (Fit::Compiled, "can be linked for it".into()),
    };
    let refusal = match suffix {
        _ if is_same => return runs,
        Some('a') => format!("runs only on compute capability {capability} itself"),
        None if form != Form::MachineCode && device >= code => return runs,
        None if form != Form::MachineCode => format!("needs compute capability {capability} or later"),
        _ if code / 10 != device / 10 || device < code => format!("runs only on {}.x from {capability} on", code / 10),
        _ if [code, device].iter().any(|&number| TEGRA.contains(&current(number))) => {
            "does not carry over, since a Tegra GPU shares machine code with no other".to_owned()
        }
        _ => return runs,
    };
    (Fit::No, refusal)
}

fn amd_fit(arch: &str, device: &str) -> (Fit, String) {
    if arch == ANY_AMD_GPU {
        return (Fit::Compiled, "is compiled for it when it is loaded".into());
    }
    let (mut wanted, mut present) = (arch.split(':'), device.split(':'));
    let (code, processor) = (wanted.next().unwrap_or_default(), present.next().unwrap_or_default());
    let mut verdict = match family_of(code) {
        _ if code == processor => (Fit::Exact, EXACT.into()),
        Some(family) if family.split(' ').any(|member| member == processor) => {
            (Fit::Compatible, "covers its family".into())
        }
        Some(family) => return (Fit::No, format!("runs only on {}", family.replace(' ', ", "))),
        None => return (Fit::No, format!("runs only on {code}")),
    };
    // Code that names no setting of a feature runs with either.
    for setting in wanted {
        let (feature, state) =
            (setting.trim_end_matches(['+', '-']), if setting.ends_with('+') { "on" } else { "off" });
        match present.clone().find(|known| known.starts_with(feature)) {
            Some(known) if known == setting => {}
            Some(_) => return (Fit::No, format!("needs {feature} to be {state}")),
            None if setting == "xnack+" => {
                let rule =
                    format!("needs xnack to be on, which it is not by default; ask for {device}:xnack+ if it is");
                return (Fit::No, rule);
            }
            None => verdict = (Fit::Conditional, format!("runs only while {feature} is {state}")),
        }
    }
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(arch: &str, device: &str) -> bool {
        let device = Device::gpu(device).unwrap();
        let form = if arch.starts_with("compute") { Form::Ptx } else { Form::MachineCode };
        device.fit(&Image { backend: device.backend(), arch: Some(arch.into()), form, is_compressed: false }).0
            != Fit::No
    }

    #[test]
    fn code_runs_where_the_vendors_say() {
        for (arch, yes, no) in [
            ("sm_80", "80 8.6 SM_89", "75 87 90 100"),
            ("sm_86", "86 89", "80"),
            ("sm_87", "87", "89"),
            ("sm_70", "75", "72"),
            ("compute_80", "80 87 90a 12.0 sm_130", "75"),
            ("sm_90a", "90 90a", "100 89"),
            ("compute_90a", "9.0", "100 120"),
            ("sm_100a", "100", "103"),
            ("sm_100f", "100 103", "101 110 120"),
            ("compute_100f", "100 103", "101 110 120"),
            ("compute_120f", "121", "130"),
            ("sm_101a", "101 110", "103"),
            ("gfx90a", "gfx90a gfx90a:xnack+ GFX90A:sramecc-:xnack-", "gfx908 gfx942"),
            ("gfx90a:xnack-", "gfx90a gfx90a:xnack-:sramecc+", "gfx90a:xnack+"),
            ("gfx90a:xnack+", "gfx90a:xnack+", "gfx90a gfx90a:xnack-"),
            ("gfx906:sramecc+", "gfx906 gfx906:xnack+", "gfx906:sramecc-"),
            ("gfx1030", "gfx1030", "gfx1031"),
            ("gfx9-generic:xnack-", "gfx900 gfx90c:xnack-", "gfx90a gfx900:xnack+"),
            ("gfx11-generic", "gfx1102 gfx1151 gfx11-generic", "gfx1200"),
        ] {
            yes.split(' ').for_each(|device| assert!(runs(arch, device), "{arch} on {device}"));
            no.split(' ').for_each(|device| assert!(!runs(arch, device), "{arch} on {device}"));
        }
    }

    #[test]
    fn nonsense_names_no_gpu() {
        for word in
            ["", "sm_", "sm_8", "8.60", "sm_800", "+80", "gfx", "gfx9", "gfx90x", "gfx9999", "gfxé1", "gfx90a:xnack"]
        {
            assert!(Device::gpu(word).is_none(), "{word}");
        }
        assert!(Device::gpu("gfx90a:xnack+:xnack-").is_none());
    }
}
