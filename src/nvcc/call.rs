//! What a command line of nvcc's asks for.

use std::ffi::OsString;
use std::path::Path;

use crate::backend::plain_paths::is_plain_byte;
use crate::diagnostic::{Diagnostic, Error, ErrorKind, Level, Result};
use crate::host::environment::Environment;
use crate::options::{Compiler, Flag, Flags, Role, Step};
use crate::toolkit::contents::CONTENTS;
use crate::toolkit::settings::Settings;
use crate::vocabulary::Language;

/// The options that say what to make, and so are no compiler's business.
const OF_THE_DRIVER: [Role; 19] = [
    Role::Output,
    Role::OutputFolder,
    Role::Language,
    Role::Shared,
    Role::Archive,
    Role::Verbose,
    Role::DryRun,
    Role::Dependencies,
    Role::OwnDependencies,
    Role::PhonyHeaders,
    Role::Depfile,
    Role::DepfileTarget,
    Role::HostChoice,
    Role::Runtime,
    Role::Relocatable,
    Role::NvidiaArch,
    Role::NvidiaCode,
    Role::NvidiaArchAndCode,
    Role::NoDeviceLink,
];

#[derive(Debug)]
pub struct Call {
    /// All of the command line, its inputs included.
    pub flags: Flags,
    /// `None` goes on to a link or an archive.
    pub step: Option<Step>,
    pub is_relocatable: bool,
    /// That of `__CUDA_ARCH__`, as in `80`.
    pub capability: u32,
}

pub struct Source<'a> {
    /// As it was written.
    pub path: &'a str,
    pub language: Language,
}

impl Source<'_> {
    pub fn plain_stem(&self) -> String {
        let stem = Path::new(self.path).file_stem().unwrap_or_default().as_encoded_bytes().iter();
        stem.map(|&byte| if is_plain_byte(byte) { char::from(byte) } else { '_' }).collect()
    }
}

impl Call {
    pub fn read(arguments: &[OsString], settings: &Settings, environment: &Environment) -> Result<Self> {
        let mut words = environment.words("NVCC_PREPEND_FLAGS")?;
        for argument in arguments {
            let not_text = || Diagnostic::error("unusable-argument", format!("{argument:?} is not UTF-8")).misuse();
            words.push(argument.to_str().ok_or_else(not_text)?.to_owned());
        }
        words.extend(environment.words("NVCC_APPEND_FLAGS")?);
        let flags = Flags::from_nvcc_line(&words, environment.working_directory())?;
        // `-M -c` lists dependencies, and `-dc -dlink` links.
        let steps = || flags.each().filter_map(Flag::step);
        let step = steps().find(|&step| step != Step::Compile).or_else(|| steps().next());
        let step = step.filter(|&step| !(step == Step::Compile && flags.has(Role::Archive)));
        let is_relocatable = flags.clone().take_relocatable().unwrap_or(false);
        Ok(Self { capability: capability(&flags, settings)?, step, is_relocatable, flags })
    }

    /// Fails on a call that cannot be followed, before anything is compiled.
    pub fn check(&self, environment: &Environment) -> Result<()> {
        let refusals = self.for_compilers().lacked_by(Compiler::Hipcc, "this nvcc").into_iter();
        let refusals = refusals.filter(|found| found.level == Level::Error).map(|found| found.hint("leave it out"));
        Error::if_any(ErrorKind::Usage, refusals.collect())?;
        let wrong = |message: String, hint: &str| Err(Diagnostic::error("usage", message).hint(hint).misuse());
        let (inputs, sources) = (self.flags.each().filter(|flag| flag.is_input()), self.sources().count());
        for input in inputs.clone().filter(|input| self.language_of(input).is_none_or(Language::is_device)) {
            if !environment.absolute(Path::new(&input.words()[0])).is_file() {
                return Err(Diagnostic::error("no-such-path", format!("there is no file `{input}`")).failure());
            }
        }
        let links = matches!(self.step, None | Some(Step::DeviceLink));
        if sources == 0 && (!links || inputs.count() == 0 && !self.flags.has(Role::Library)) {
            return wrong(
                "there is nothing to compile".to_owned(),
                "name a source, or give `-x cu` for another suffix",
            );
        }
        if sources > 1 && !links && self.flags.has(Role::Output) {
            return wrong(
                format!("`-o` names one file, and there are {sources} sources"),
                "leave `-o` out, or call nvcc for each",
            );
        }
        Ok(())
    }

    /// `None` for an object or a library.
    pub fn language_of(&self, input: &Flag) -> Option<Language> {
        let name = &input.words()[0];
        // The suffix alone, as in `.c`, counts too.
        let by_suffix =
            Language::of(Path::new(&format!("x{name}"))).map(|it| if it.is_device() { Language::Cuda } else { it });
        let is_linked =
            [".o", ".obj", ".a", ".so"].iter().any(|suffix| name.ends_with(suffix)) || name.contains(".so.");
        match self.flags.last(Role::Language).filter(|_| !is_linked) {
            Some("cu") => Some(Language::Cuda),
            Some("c") => Some(Language::C),
            Some(_) => Some(Language::Cpp),
            None => by_suffix,
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        let inputs = self.flags.each().filter(|flag| flag.is_input());
        inputs.filter_map(|input| Some(Source { path: &input.words()[0], language: self.language_of(input)? }))
    }

    /// The options that are left for compilers and linkers.
    pub fn for_compilers(&self) -> Flags {
        let is_ours =
            |flag: &Flag| !flag.is_for_host() && (flag.step().is_some() || OF_THE_DRIVER.contains(&flag.role()));
        self.flags.clone().take(|flag| !flag.is_input() && !is_ours(flag))
    }

    /// Where a source's output goes if `-o` does not say.
    pub fn in_output_folder(&self, source: &Source<'_>, suffix: &str) -> String {
        let name = Path::new(source.path).with_extension(suffix);
        let folder = Path::new(self.flags.last(Role::OutputFolder).unwrap_or_default());
        folder.join(name.file_name().unwrap_or_default()).display().to_string()
    }

    /// `cubin` or `fatbin`, as the option is spelt.
    pub fn module_suffix(&self) -> &str {
        let option = self.flags.each().find(|flag| flag.step() == Some(Step::Module));
        option.map_or("", |flag| flag.words()[0].trim_start_matches('-'))
    }

    /// `None` if no dependencies are asked for.
    pub fn lists_system_headers(&self) -> Option<bool> {
        match self.step {
            Some(Step::Dependencies) => Some(true),
            Some(Step::OwnDependencies) => Some(false),
            _ if self.flags.has(Role::OwnDependencies) => Some(false),
            _ => self.flags.has(Role::Dependencies).then_some(true),
        }
    }
}

/// Of several, a GPU takes the code for the highest that it has. If it has none of them, the lowest is nearest.
fn capability(flags: &Flags, settings: &Settings) -> Result<u32> {
    let refuse = |name: &str| {
        let hint = format!(
            "name one of NVIDIA's, such as sm_80, which sets __CUDA_ARCH__; the toolkit builds for {}, as `kernelwright toolkit --arch` chose",
            settings.archs.join(", ")
        );
        Diagnostic::error("unknown-arch", format!("`{name}` is not an architecture of nvcc's")).hint(hint).misuse()
    };
    if let Some(name) = flags.last(Role::AmdArch) {
        return Err(refuse(name));
    }
    let virtual_part = |pair| {
        str::split(pair, ',').find_map(|part| part.trim_matches(['"', ' ']).strip_prefix("arch=")).unwrap_or(pair)
    };
    let mut given = Vec::new();
    for name in
        flags.last(Role::NvidiaArch).into_iter().chain(flags.values(&[Role::NvidiaArchAndCode]).map(virtual_part))
    {
        let digits = ["sm_", "compute_", "lto_"].iter().find_map(|start| name.strip_prefix(start));
        let number = digits.and_then(|digits| digits.trim_end_matches(['a', 'f']).parse().ok());
        let of_device = ["native", "all", "all-major"].contains(&name).then_some(settings.capability);
        given.push(number.filter(|number| (20..200).contains(number)).or(of_device).ok_or_else(|| refuse(name))?);
    }
    let fitting = given.iter().filter(|&&number| number <= settings.capability).max();
    Ok(fitting.or(given.iter().min()).copied().unwrap_or(CONTENTS.default_capability))
}
