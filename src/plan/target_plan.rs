//! The actions and products of one target.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::inputs::Inputs;
use super::{Action, Planner, Prepared, Product, dispatch, emulator_runtime, libraries, stamp};
use crate::backend::plain_paths::is_plain_byte;
use crate::backend::{Compile, Invocation, Link, Options, compile_for_host, system_folder, words};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::{identity, normalize, relative, short_hash};
use crate::host::owned_tree::Output;
use crate::manifest::Unit;
use crate::toolchain::archs::Arch;
use crate::translate::translate_define;
use crate::vocabulary::{Backend, DeviceFormat, Kind};

const DEFAULT_STANDARD: &str = "c++17";
const STEM_LIMIT: usize = 48;
// Folders that tools write in, with one below for each target.
const OBJ: &str = "obj";
const MODULES: &str = "modules";
const LINKED: &str = "linked";
// Folders of verified results.
const OBJECTS: &str = "objects";
const DEVICE_CODE: &str = "device-code";

pub(super) struct TargetPlanner<'p, 'a> {
    pub planner: &'p mut Planner<'a>,
    pub index: usize,
    pub prepared: &'p Prepared,
    pub inputs: Inputs<'p>,
    pub options: Options,
    /// The target's folder of intermediate files.
    pub folder: String,
    /// Changes with any of the compilers.
    pub tools: String,
}

pub(super) fn add(planner: &mut Planner<'_>, index: usize, prepared: &Prepared) -> Result<()> {
    let (target, toolchain) = (&prepared.target, planner.request.toolchain);
    let inputs = Inputs::stage(planner, prepared);
    let options = options(planner, prepared, &inputs);
    let hosts = [&toolchain.host.cpp, &toolchain.host.c, &toolchain.host.for_nvcc].map(|host| host.identity()).concat();
    let tools = hosts + toolchain.device.as_ref().map_or("", |device| &device.identity);
    let stops_at_objects = planner.request.stops_at_objects;
    let (work, handed_over) = if target.kind() == Kind::DeviceCode { (MODULES, DEVICE_CODE) } else { (OBJ, OBJECTS) };
    let [folder, handed_over] = [work, handed_over].map(|parent| format!("{parent}/{}", target.name));
    planner.plan.scopes.extend([&folder, &handed_over].map(PathBuf::from));
    let mut this = TargetPlanner { planner, index, prepared, inputs, options, folder, tools };
    if target.kind() == Kind::DeviceCode {
        return target.device_units().try_for_each(|unit| this.add_modules(unit, Path::new(&handed_over)));
    }
    let generated = [emulator_runtime::add(&mut this)?, dispatch::add(&mut this)?].concat();
    let objects = target.units.iter().map(|unit| this.compile(unit, "o", None)).collect::<Result<Vec<_>>>()?;
    if !stops_at_objects {
        let stamp = stamp::add(&mut this)?;
        return this.link([objects, generated, stamp].concat());
    }
    for (unit, object) in target.units.iter().zip(objects) {
        let path = object.replacen(OBJ, OBJECTS, 1).into();
        this.offer(object, Vec::new(), path, std::slice::from_ref(unit), None);
    }
    Ok(())
}

fn options(planner: &mut Planner<'_>, prepared: &Prepared, inputs: &Inputs<'_>) -> Options {
    let settings = &prepared.target.settings;
    let (quote_include, include) = inputs.search_path(planner);
    let mut archs = prepared.archs.clone();
    archs.sort_by(|a, b| a.name.cmp(&b.name));
    let spell = if prepared.backend == Backend::Rocm { translate_define } else { ToString::to_string };
    Options {
        archs,
        standard: settings.standard.clone().unwrap_or_else(|| DEFAULT_STANDARD.to_owned()),
        is_debug: planner.request.is_debug,
        is_relocatable: prepared.is_relocatable,
        defines: settings.defines.iter().map(spell).collect(),
        quote_include,
        include,
        system_include: settings
            .system_include
            .iter()
            .filter_map(|folder| system_folder(folder, &mut planner.paths))
            .collect(),
        host_flags: settings.host_flags.clone(),
        device_flags: settings.device_flags.clone(),
    }
}

impl TargetPlanner<'_, '_> {
    fn relative_path(&self, unit: &Unit) -> PathBuf {
        relative(&normalize(&unit.path), self.planner.request.root)
    }

    /// Short, plain and unique even without its folder, as an archive's members must be.
    fn stem(&self, unit: &Unit) -> String {
        let name = unit.path.file_stem().unwrap_or_default().as_bytes().iter().take(STEM_LIMIT);
        let name: String =
            name.map(|&byte| if is_plain_byte(byte) && byte != b'.' { char::from(byte) } else { '_' }).collect();
        format!(
            "{}/{name}-{}",
            self.folder,
            short_hash(relative(&unit.path, self.planner.request.root).as_os_str().as_bytes())
        )
    }

    fn compile(&mut self, unit: &Unit, suffix: &str, module: Option<(DeviceFormat, &[Arch])>) -> Result<String> {
        let output = format!("{}.{suffix}", self.stem(unit));
        let (source, depfile) = (self.inputs.source(self.planner, unit, &output)?, format!("{output}.d"));
        let compile = Compile { source: &source, output: &output, depfile: &depfile, module };
        let (dialect, host) = (&self.planner.dialect, &self.planner.request.toolchain.host);
        let invocation =
            unit.language.is_device().then(|| dialect.compile_for_device(&self.options, compile)).flatten();
        let invocation = invocation
            .unwrap_or_else(|| compile_for_host(host, unit.language, &dialect.host_flags(), &self.options, compile));

        let closure = self.prepared.target.graph.closure(unit.file);
        let has_depfile = self.inputs.has_readable_depfile(unit, &closure);
        self.planner.plan.files.push(Output::produced(&depfile));
        let action = Action {
            target: self.index,
            unit: Some((unit.file, self.inputs.file(unit))),
            description: format!("Compile {}", self.relative_path(unit).display()),
            output: output.clone(),
            inputs: vec![source],
            depfile: has_depfile.then_some(depfile),
            fingerprint: format!("{}{}", self.inputs.fingerprint(&closure, has_depfile), self.tools),
            ..Action::default()
        };
        self.planner.push(action, invocation)?;
        Ok(output)
    }

    /// Modules keep the sources' names and folders, so that a loader can find them.
    fn add_modules(&mut self, unit: &Unit, folder: &Path) -> Result<()> {
        let target = &self.prepared.target;
        let format = target.settings.device_format.unwrap_or(DeviceFormat::Ptx);
        let archs = self.options.archs.clone();
        let mut modules = vec![("hsaco".to_owned(), archs.as_slice(), None)];
        if self.planner.request.toolchain.backend == Backend::Cuda {
            let suffix =
                |arch: &Arch| if archs.len() == 1 { format.to_string() } else { format!("{}.{format}", arch.name) };
            let image = |arch: &Arch| if format == DeviceFormat::Ptx { arch.virtual_name() } else { arch.name.clone() };
            modules = archs.iter().map(|arch| (suffix(arch), std::slice::from_ref(arch), Some(image(arch)))).collect();
        }
        let place = crate::translate::layout::place(self.planner.request.root, &normalize(&unit.path));
        for (suffix, archs, image) in modules {
            let built = self.compile(unit, &suffix, Some((format, archs)))?;
            let path = folder.join(&place).with_extension(suffix);
            if self.planner.plan.products.iter().any(|product| product.path == path) {
                let clash =
                    Diagnostic::error("rename-collision", format!("another source is built as {} too", path.display()));
                return Err(clash.in_file(&unit.path).hint("rename it, or leave it out with --exclude").failure());
            }
            self.offer(built, Vec::new(), path, std::slice::from_ref(unit), image);
        }
        Ok(())
    }

    fn offer(&mut self, built: String, checks: Vec<String>, path: PathBuf, units: &[Unit], only_image: Option<String>) {
        let units: Vec<_> = units.iter().filter(|unit| unit.language.is_device()).map(|unit| unit.file).collect();
        let names_images = matches!(self.prepared.backend, Backend::Cuda | Backend::Rocm) && !units.is_empty();
        let all_images = || self.options.archs.iter().flat_map(Arch::images).filter(|_| names_images).collect();
        let images = only_image.map_or_else(all_images, |image| vec![image]);
        self.planner.plan.files.push(Output::produced(&path));
        self.planner.plan.products.push(Product { target: self.index, built, checks, path, images, units });
    }

    /// Adds an action that compiles none of the user's units.
    pub fn step(
        &mut self,
        description: String,
        output: &str,
        inputs: &[String],
        appends: bool,
        invocation: Invocation,
    ) -> Result<()> {
        let libraries: String = self.prepared.target.settings.library_files.iter().map(|file| identity(file)).collect();
        let (output, inputs, fingerprint) = (output.to_owned(), inputs.to_vec(), libraries + &self.tools);
        self.planner.push(
            Action { target: self.index, description, output, inputs, fingerprint, appends, ..Action::default() },
            invocation,
        )
    }

    fn link(&mut self, mut objects: Vec<String>) -> Result<()> {
        let target = &self.prepared.target;
        let of_device = target
            .units
            .iter()
            .zip(&objects)
            .filter(|(unit, _)| unit.language.is_device())
            .map(|(_, object)| object.clone());
        let (device_objects, linked) = (of_device.collect::<Vec<_>>(), format!("{}/device-link.o", self.folder));
        if self.options.is_relocatable
            && let Some(invocation) = self.planner.dialect.link_device_code(&self.options, &device_objects, &linked)
        {
            self.step(format!("Link the device code of {}", target.name), &linked, &device_objects, false, invocation)?;
            objects.push(linked);
        }

        let name = match target.kind() {
            Kind::Executable => target.name.clone(),
            Kind::Static => format!("lib{}.a", target.name),
            Kind::Shared | Kind::DeviceCode | Kind::TorchExtension => format!("lib{}.so", target.name),
        };
        let built = format!("{LINKED}/{}/{name}", target.name);
        // A library would otherwise link with undefined symbols, and fail only when it is loaded.
        let strict: &[&str] = if target.settings.allow_undefined { &[] } else { &["-Wl,--no-undefined"] };
        let mut checks = Vec::new();
        match target.kind() {
            Kind::Executable => self.run_linker(format!("Link {name}"), &objects, &[], &built)?,
            Kind::Static => {
                self.archive(&name, &objects, &built)?;
                libraries::note_for_users(self.planner, target, &self.options);
                if !strict.is_empty() {
                    checks.push(format!("{built}.so"));
                    self.run_linker(
                        format!("Check the symbols of {name}"),
                        &objects,
                        &[&["-shared"], strict].concat(),
                        &checks[0],
                    )?;
                }
            }
            Kind::Shared | Kind::DeviceCode | Kind::TorchExtension => {
                self.run_linker(
                    format!("Link {name}"),
                    &objects,
                    &[&["-shared", &format!("-Wl,-soname,{name}")], strict].concat(),
                    &built,
                )?;
            }
        }
        let path = if target.kind() == Kind::Executable { Path::new("bin").join(name) } else { name.into() };
        self.offer(built, checks, path, &target.units, None);
        Ok(())
    }

    fn run_linker(&mut self, description: String, objects: &[String], kind_flags: &[&str], output: &str) -> Result<()> {
        let flags = [words(kind_flags), libraries::link_flags(self.planner, &self.prepared.target)].concat();
        let invocation = self.planner.dialect.link(&self.options, Link { objects, flags: &flags, output });
        self.step(description, output, objects, false, invocation)
    }

    fn archive(&mut self, name: &str, objects: &[String], output: &str) -> Result<()> {
        let invocation = match self.planner.dialect.archive(&self.options, objects, output) {
            Some(invocation) => invocation,
            None => {
                let head = [self.planner.request.toolchain.host.archiver()?, words(&["qcsD", output])].concat();
                Invocation { head, movable: objects.to_vec(), ..Invocation::default() }
            }
        };
        self.step(format!("Archive {name}"), output, objects, true, invocation)
    }
}
