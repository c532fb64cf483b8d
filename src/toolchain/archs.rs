//! GPU architectures: their spellings, and where a build takes them from.

use std::fmt;
use std::path::Path;

use super::cann::Generation;
use super::probes::Probes;
use super::profile::Profile;
use super::{DeviceCompiler, gpus, socs};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::vocabulary::Backend;

/// SPIR-V, which the runtime compiles for whichever AMD GPU it finds.
pub(super) const PORTABLE_AMD_ARCH: &str = "amdgcnspirv";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arch {
    /// `sm_90a`, `gfx90a:xnack-` or `Ascend910B2`.
    pub name: String,
    pub machine_code: bool,
    pub ptx: bool,
}

impl Arch {
    /// `90` and `"a"` for `sm_90a`.
    pub fn cuda_parts(&self) -> (u32, &str) {
        let rest = self.name.trim_start_matches("sm_");
        let digits = rest.trim_end_matches(['a', 'f']);
        (digits.parse().unwrap_or(0), &rest[digits.len()..])
    }

    /// `compute_90a` for `sm_90a`.
    pub fn virtual_name(&self) -> String {
        self.name.replace("sm_", "compute_")
    }

    /// Whether a list of names has it, whatever its features.
    pub fn is_among(&self, list: &str) -> bool {
        words(list).any(|name| self.name.split(':').next() == Some(name))
    }

    pub fn has_64_lanes(&self) -> bool {
        !self.name.starts_with("gfx1")
    }

    /// The names under which its code shows in a binary.
    pub fn images(&self) -> impl Iterator<Item = String> {
        self.machine_code.then(|| self.name.clone()).into_iter().chain(self.ptx.then(|| self.virtual_name()))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.machine_code { f.write_str(&self.name) } else { f.write_str(&self.virtual_name()) }
    }
}

/// The architectures of a build, and their origin, to follow "from".
#[derive(Debug)]
pub struct Choice {
    pub archs: Vec<Arch>,
    pub origin: String,
}

/// Takes the first of: those given (with the words for where), the variables, the manifest, the machine's GPUs, the release's defaults.
pub fn choose(
    backend: Backend,
    (given, source): (&[String], &str),
    manifest: Option<(&[String], &Path, u32)>,
    compiler: &DeviceCompiler,
    probes: &mut Probes<'_>,
) -> Result<Choice> {
    let environment = probes.environment;
    let (text, origin) = asked_for(backend, (given, source), manifest.map(|(archs, ..)| archs), environment)
        .unwrap_or_else(|| {
            let defaults = compiler.profile.release(compiler.version).default_archs.clone();
            (defaults, format!("the default set, since no {} was found; --arch chooses others", gpus::noun(backend)))
        });
    let place = |diagnostic: Diagnostic| match manifest.filter(|_| origin == "the manifest") {
        Some((_, file, line)) => diagnostic.at(file, line),
        None => diagnostic,
    };

    let mut archs: Vec<Arch> = Vec::new();
    for word in words(&text) {
        let meaning = match word.to_ascii_lowercase().as_str() {
            "native" => gpus::archs(backend, environment).join(" "),
            set @ ("all" | "all-major") if backend == Backend::Cuda => {
                whole_set(&compiler.cuda_archs(probes)?, set == "all")
            }
            name => compiler.profile.arch_names.get(name).map_or(name, String::as_str).to_ascii_lowercase(),
        };
        let parsed: Option<Vec<_>> = words(&meaning).map(|word| parse(backend, word, origin == "CUDAARCHS")).collect();
        for arch in parsed
            .filter(|parsed| !parsed.is_empty())
            .ok_or_else(|| place(misspelt(backend, word, &origin)).misuse())?
        {
            match archs.iter_mut().find(|known| known.name == arch.name) {
                Some(known) => {
                    (known.machine_code, known.ptx) = (known.machine_code || arch.machine_code, known.ptx || arch.ptx)
                }
                None => archs.push(arch),
            }
        }
    }
    if archs.is_empty() {
        return Err(place(misspelt(backend, &text, &origin)).misuse());
    }
    compiler.check_archs(&archs, probes).map_err(|mut error| {
        error.diagnostics = error
            .diagnostics
            .into_iter()
            .map(|found| place(Diagnostic { message: format!("{}, asked for by {origin}", found.message), ..found }))
            .collect();
        error
    })?;
    Ok(Choice { archs, origin })
}

/// The text and the origin of the architectures, unless they are left to the release's defaults.
fn asked_for(
    backend: Backend,
    (given, source): (&[String], &str),
    manifest: Option<&[String]>,
    environment: &Environment,
) -> Option<(String, String)> {
    let listed = |words: &[String], origin: &str| (!words.is_empty()).then(|| (words.join(" "), origin.to_owned()));
    let variables = &Profile::of(backend)?.arch_variables;
    listed(given, source)
        .or_else(|| variables.iter().find_map(|name| Some((environment.text(name)?, name.clone()))))
        .or_else(|| listed(manifest?, "the manifest"))
        .or_else(|| listed(&gpus::archs(backend, environment), &format!("this machine's {}", gpus::noun(backend))))
}

/// The AMD architectures that [`choose`] will take, as far as they can be told before there is a compiler.
pub fn foreseen(
    backend: Backend,
    given: &[String],
    manifest: Option<&[String]>,
    environment: &Environment,
) -> Vec<Arch> {
    if backend != Backend::Rocm {
        return Vec::new();
    }
    let (text, _) = asked_for(backend, (given, ""), manifest, environment).unwrap_or_default();
    let mut text = text.to_ascii_lowercase();
    if text.contains("native") {
        text = text.replace("native", &gpus::archs(backend, environment).join(" "));
    }
    words(&text).filter_map(|word| parse(backend, word, false)).collect()
}

/// The first of a release's default set, whatever the machine and its variables say.
pub fn usual(compiler: &DeviceCompiler) -> Option<Arch> {
    let first = words(&compiler.profile.release(compiler.version).default_archs).next()?;
    parse(compiler.backend, &first.to_ascii_lowercase(), false)
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || ",;".contains(c)).filter(|word| !word.is_empty())
}

/// CMake's `all` and `all-major`: machine code for each, and PTX for the last.
fn whole_set(numbers: &[u32], with_minors: bool) -> String {
    let chosen = numbers.iter().filter(|&number| with_minors || number % 10 == 0 || Some(number) == numbers.first());
    chosen.map(|number| format!("sm_{number}")).collect::<Vec<_>>().join(" ") + "+ptx"
}

fn misspelt(backend: Backend, word: &str, origin: &str) -> Diagnostic {
    if word == "native" {
        return Diagnostic::error(
            "unknown-arch",
            format!("{origin} asks for `native`, but this machine has no {} for {backend}", gpus::noun(backend)),
        )
        .hint("name the architectures");
    }
    if backend == Backend::Ascend {
        return Diagnostic::error("unknown-arch", format!("`{word}`, from {origin}, is not an Ascend SoC"))
            .hint(format!("write one of {}", socs::names(Generation::Cce).join(", ")));
    }
    let examples =
        if backend == Backend::Cuda { "sm_80, 8.6+PTX or sm_90a" } else { "gfx90a, gfx1100 or gfx90a:xnack-" };
    let product = word.to_ascii_lowercase().replace(['-', '_'], "");
    let mut products = Profile::of(backend).into_iter().flat_map(|profile| &profile.products);
    let hint = match products.find(|(_, names)| names.split_whitespace().any(|name| name == product)) {
        Some((arch, _)) => format!("did you mean `{arch}`, the architecture of that GPU?"),
        None => format!("write it like {examples}"),
    };
    Diagnostic::error("unknown-arch", format!("`{word}`, from {origin}, is not a {backend} architecture")).hint(hint)
}

/// `word` is in lower case. To CMake, a bare number asks for PTX as well.
fn parse(backend: Backend, word: &str, bare_has_ptx: bool) -> Option<Arch> {
    if backend == Backend::Ascend {
        return socs::lookup(word).map(|(name, _)| Arch { name, machine_code: true, ptx: false });
    }
    if backend == Backend::Rocm && word == PORTABLE_AMD_ARCH {
        return Some(Arch { name: word.to_owned(), machine_code: true, ptx: false });
    }
    if backend == Backend::Rocm {
        let mut parts: Vec<_> = word.split(':').collect();
        parts[1..].sort_unstable();
        let number = parts[0].strip_prefix("gfx")?;
        let is_valid = number.starts_with(|c: char| c.is_ascii_digit())
            && number.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && parts[1..].iter().all(|feature| matches!(feature.strip_suffix(['+', '-']), Some("xnack" | "sramecc")));
        return is_valid.then(|| Arch { name: parts.join(":"), machine_code: true, ptx: false });
    }
    let forms = [
        ("", "+ptx", true, true),
        ("", "-real", true, false),
        ("", "-virtual", false, true),
        ("compute_", "", false, true),
    ];
    let matched = forms
        .iter()
        .find_map(|&(start, end, code, ptx)| Some((word.strip_prefix(start)?.strip_suffix(end)?, code, ptx)));
    let (rest, machine_code, ptx) = matched.unwrap_or((word, true, bare_has_ptx && !word.starts_with("sm")));
    let number = rest.trim_start_matches("sm").trim_start_matches('_').replacen('.', "", 1);
    let digits = number.strip_suffix(['a', 'f']).unwrap_or(&number);
    let is_valid = (2..=3).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_valid.then(|| Arch { name: format!("sm_{number}"), machine_code, ptx })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn images(backend: Backend, word: &str) -> Option<String> {
        parse(backend, word, false).map(|arch| arch.images().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn takes_the_spellings_of_nvcc_torch_and_cmake() {
        for (word, wanted) in [
            ("sm_80", "sm_80"),
            ("9.0a", "sm_90a"),
            ("8.0+ptx", "sm_80 compute_80"),
            ("12.0", "sm_120"),
            ("86-virtual", "compute_86"),
            ("compute_75", "compute_75"),
        ] {
            assert_eq!(images(Backend::Cuda, word).unwrap(), wanted);
        }
        assert_eq!(images(Backend::Rocm, "gfx90a:xnack-:sramecc+").unwrap(), "gfx90a:sramecc+:xnack-");
    }

    #[test]
    fn rejects_the_other_vendors_and_nonsense() {
        for word in ["gfx90a", "8", "sm_", "80aa", "$(id)"] {
            assert_eq!(images(Backend::Cuda, word), None, "{word}");
        }
        for word in ["sm_80", "gfx", "gfx90a:xnack", "gfx9$x"] {
            assert_eq!(images(Backend::Rocm, word), None, "{word}");
        }
    }
}
