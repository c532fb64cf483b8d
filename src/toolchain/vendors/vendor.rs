//! What must be asked of a vendor's tools, since no profile can say it.

use std::path::PathBuf;

use regex::Regex;

use crate::diagnostic::{Diagnostic, IoContext, Result};
use crate::host::environment::Environment;
use crate::host::process::ask;
use crate::manifest::Target;
use crate::toolchain::arch::Arch;
use crate::toolchain::probes::Probes;
use crate::toolchain::{DeviceCompiler, known_bad, wrappers};
use crate::vocabulary::Version;

/// Each method's default goes by the profile alone.
pub trait Vendor {
    /// Fills in the compiler's release and folders. `root` is where its toolkit is, unless it is a wrapper.
    fn examine(&self, compiler: &mut DeviceCompiler, root: PathBuf, probes: &mut Probes<'_>) -> Result<()> {
        compiler.own_root = compiler.adopt(&root).then_some(root);
        if compiler.own_root.is_none() {
            compiler.identity += &wrappers::behind(&compiler.program, probes.environment);
        }
        (compiler.release, compiler.version) = find_version(compiler, probes)?;
        let reported = self.reported_roots(compiler, probes)?;
        if compiler.own_root.is_none() {
            reported.iter().any(|root| compiler.adopt(root));
        }
        Ok(())
    }

    /// The toolkits that the compiler says it would use, for when it is behind a wrapper.
    fn reported_roots(&self, _: &mut DeviceCompiler, _: &mut Probes<'_>) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// What a user should know of this compiler before any build.
    fn cautions(&self, _: &DeviceCompiler) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// What this compiler will not tell of a target's sources.
    fn judge_sources(&self, _: &DeviceCompiler, _: &Target, _: &[Arch]) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// `word` is in lower case, and `origin` tells where it was written.
    fn parse_arch(&self, word: &str, _origin: &str) -> Option<Arch> {
        word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then(|| Arch::named(word))
    }

    /// The architectures that a word such as `all` stands for, if that depends on the compiler.
    fn set_of_archs(&self, _: &DeviceCompiler, _word: &str, _: &mut Probes<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    fn misspelt(&self, compiler: &DeviceCompiler, word: &str, origin: &str) -> Diagnostic {
        let (backend, profile) = (compiler.backend, compiler.profile);
        let product = word.to_ascii_lowercase().replace(['-', '_'], "");
        let hint = match profile.products.iter().find(|(_, names)| names.split_whitespace().any(|name| name == product))
        {
            Some((arch, _)) => format!("did you mean `{arch}`, the architecture of that GPU?"),
            None => format!("write it like {}", profile.arch_examples),
        };
        Diagnostic::error("unknown-arch", format!("`{word}`, from {origin}, is not a {backend} architecture"))
            .hint(hint)
    }

    fn supported_archs(&self, compiler: &DeviceCompiler, _: &mut Probes<'_>) -> Result<Vec<String>> {
        Ok(compiler.recorded_archs().map(str::to_owned).collect())
    }

    fn check_archs(&self, compiler: &DeviceCompiler, archs: &[Arch], _: &mut Probes<'_>) -> Result<()> {
        let Some(known) = &compiler.profile.release(compiler.version).archs else { return Ok(()) };
        match archs.iter().find(|arch| !arch.is_among(known)) {
            Some(arch) => Err(compiler.lacks(&arch.name).hint(compiler.elsewhere(archs)).failure()),
            None => Ok(()),
        }
    }

    /// The architectures of the machine's own devices.
    fn present_archs(&self, _: &Environment) -> Vec<String> {
        Vec::new()
    }
}

/// A vendor whose profile says all there is to know.
pub struct ByProfile;

impl Vendor for ByProfile {}

fn find_version(compiler: &mut DeviceCompiler, probes: &mut Probes<'_>) -> Result<(Option<String>, Version)> {
    let mut command = compiler.command(probes.environment);
    command.args(&compiler.profile.version_arguments);
    let reply = match probes.ask(&compiler.identity, &mut command)? {
        Some(reply) => reply,
        // A header does not tell a bad release from its mended update.
        None => match compiler.version_in_header().filter(|&version| !known_bad::is_suspect(compiler.backend, version))
        {
            Some(version) => return Ok((None, version)),
            None => ask(&mut command)?,
        },
    };
    compiler.clang = reply.text.split_once("clang version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
    let pattern = Regex::new(&compiler.profile.version_pattern).cannot("read the version of", &compiler.program)?;
    let stated =
        pattern.captures(&reply.text).and_then(|found| Some((Some(found[1].to_owned()), found[1].parse().ok()?)));
    stated.ok_or_else(|| {
        Diagnostic::error(
            "broken-toolchain",
            format!("{} (from {}) does not tell its version", compiler.program.display(), compiler.origin),
        )
        .detail(reply.text)
        .hint(format!(
            "reinstall it, or point {} at a working toolkit; if it was killed, free some memory or run fewer jobs",
            compiler.profile.variables[0]
        ))
        .failure()
    })
}

/// Empty if the vendor's tool is missing or fails, as it does with no driver.
pub fn output_of(tool: &str, arguments: &[&str], environment: &Environment) -> String {
    let reply = environment.program(tool).and_then(|tool| ask(environment.command(tool).args(arguments)).ok());
    reply.filter(|reply| reply.success).map(|reply| reply.text).unwrap_or_default()
}
