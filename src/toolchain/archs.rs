//! Where a build takes its architectures from.

use std::path::Path;

use super::probes::Probes;
use super::profile::Profile;
use super::{DeviceCompiler, vendors};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::environment::Environment;
use crate::vocabulary::{Backend, arch_names};

pub use super::arch::Arch;

/// The architectures of a build, and their origin, to follow "from".
#[derive(Debug)]
pub struct Choice {
    pub archs: Vec<Arch>,
    pub origin: String,
}

/// Takes the first of: those given (with the words for where), the variables, the manifest, the machine's GPUs, the release's defaults.
pub fn choose(
    (given, source): (&[String], &str),
    manifest: Option<(&[String], &Path, u32)>,
    compiler: &DeviceCompiler,
    probes: &mut Probes<'_>,
) -> Result<Choice> {
    let (environment, backend, vendor) = (probes.environment, compiler.backend, vendors::of(compiler.backend));
    let (text, origin) = asked_for(backend, (given, source), manifest.map(|(archs, ..)| archs), environment)
        .unwrap_or_else(|| {
            let defaults = compiler.profile.release(compiler.version).default_archs.clone();
            (
                defaults,
                format!(
                    "the default set, since no {} was found; --arch chooses others",
                    backend.abilities().device.noun()
                ),
            )
        });
    let place = |diagnostic: Diagnostic| match manifest.filter(|_| origin == "the manifest") {
        Some((_, file, line)) => diagnostic.at(file, line),
        None => diagnostic,
    };

    let mut archs: Vec<Arch> = Vec::new();
    for word in arch_names(&text) {
        let name = word.to_ascii_lowercase();
        let meaning = match vendor.set_of_archs(compiler, &name, probes)? {
            Some(set) => set,
            None if name == "native" => present(backend, environment).join(" "),
            None => compiler.profile.arch_names.get(&name).unwrap_or(&name).to_ascii_lowercase(),
        };
        let parsed: Option<Vec<_>> = arch_names(&meaning).map(|word| vendor.parse_arch(word, &origin)).collect();
        for arch in parsed
            .filter(|parsed| !parsed.is_empty())
            .ok_or_else(|| place(misspelt(compiler, word, &origin)).misuse())?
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
        return Err(place(misspelt(compiler, &text, &origin)).misuse());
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
    let of_variable = || variables.iter().find_map(|name| Some((environment.text(name)?, name.clone())));
    // Setup scripts ask for `native`, and with no GPU a variable is the user's only way to say which is meant.
    let lacks_native = || given == ["native"] && present(backend, environment).is_empty();
    (lacks_native().then(of_variable).flatten())
        .or_else(|| listed(given, source))
        .or_else(of_variable)
        .or_else(|| listed(manifest?, "the manifest"))
        .or_else(|| {
            listed(&present(backend, environment), &format!("this machine's {}", backend.abilities().device.noun()))
        })
}

/// The architectures that [`choose`] will take, as far as they bear on the choice of a toolkit and can be told before it.
pub fn foreseen(
    backend: Backend,
    given: &[String],
    manifest: Option<&[String]>,
    environment: &Environment,
) -> Vec<Arch> {
    if !Profile::of(backend).is_some_and(|profile| profile.is_chosen_by_archs) {
        return Vec::new();
    }
    let (text, _) = asked_for(backend, (given, ""), manifest, environment).unwrap_or_default();
    let mut text = text.to_ascii_lowercase();
    if text.contains("native") {
        text = text.replace("native", &present(backend, environment).join(" "));
    }
    arch_names(&text).filter_map(|word| vendors::of(backend).parse_arch(word, "")).collect()
}

/// Those of the machine's own devices.
pub fn present(backend: Backend, environment: &Environment) -> Vec<String> {
    vendors::of(backend).present_archs(environment)
}

/// The first of a release's default set, whatever the machine and its variables say.
pub fn usual(compiler: &DeviceCompiler) -> Option<Arch> {
    let first = arch_names(&compiler.profile.release(compiler.version).default_archs).next()?;
    vendors::of(compiler.backend).parse_arch(&first.to_ascii_lowercase(), "")
}

fn misspelt(compiler: &DeviceCompiler, word: &str, origin: &str) -> Diagnostic {
    let backend = compiler.backend;
    if word == "native" {
        return Diagnostic::error(
            "unknown-arch",
            format!(
                "{origin} asks for `native`, but this machine has no {} for {backend}",
                backend.abilities().device.noun()
            ),
        )
        .hint("name the architectures");
    }
    vendors::of(backend).misspelt(compiler, word, origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn images(backend: Backend, word: &str) -> Option<String> {
        vendors::of(backend).parse_arch(word, "").map(|arch| arch.images().collect::<Vec<_>>().join(" "))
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
