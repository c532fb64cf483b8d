//! The actions and products of one target.

use std::path::{Path, PathBuf};

use super::compiles::Object;
use super::inputs::Inputs;
use super::{Action, Planner, Prepared, Product, dispatch, emulator_runtime, libraries, stamp};

use crate::backend::{Invocation, Link, Options, system_folder, words};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::{identity, normalize};
use crate::host::owned_tree::Output;
use crate::manifest::Unit;
use crate::toolchain::archs::Arch;
use crate::translate::translate_define;
use crate::vocabulary::{Backend, DeviceFormat, Kind};

const DEFAULT_STANDARD: &str = "c++17";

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
        dispatch::add(&mut this)?;
        return target.device_units().try_for_each(|unit| this.add_modules(unit, Path::new(&handed_over)));
    }
    let generated = [emulator_runtime::add(&mut this)?, dispatch::add(&mut this)?].concat();
    let objects = this.compile_all()?;
    if !stops_at_objects {
        let stamp = stamp::add(&mut this)?;
        return this.link(&objects, [generated, stamp].concat());
    }
    for Object { path, units } in objects {
        let handed_over = path.replacen(OBJ, OBJECTS, 1).into();
        this.offer(path, Vec::new(), handed_over, &units, None);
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
        shares_runtime: prepared.torch.is_some(),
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
        let of_torch = self.prepared.torch.iter().flat_map(|torch| &torch.libraries);
        let libraries: String =
            self.prepared.target.settings.library_files.iter().chain(of_torch).map(|file| identity(file)).collect();
        let (output, inputs, fingerprint) = (output.to_owned(), inputs.to_vec(), libraries + &self.tools);
        self.planner.push(
            Action { target: self.index, description, output, inputs, fingerprint, appends, ..Action::default() },
            invocation,
        )
    }

    fn link(&mut self, compiled: &[Object], generated: Vec<String>) -> Result<()> {
        let target = &self.prepared.target;
        let mut objects: Vec<_> = compiled.iter().map(|object| object.path.clone()).chain(generated).collect();
        let of_device = compiled.iter().filter(|object| object.units[0].language.is_device());
        let device_objects: Vec<_> = of_device.map(|object| object.path.clone()).collect();
        let linked = format!("{}/device-link.o", self.folder);
        if self.options.is_relocatable
            && let Some(invocation) = self.planner.dialect.link_device_code(&self.options, &device_objects, &linked)
        {
            self.step(format!("Link the device code of {}", target.name), &linked, &device_objects, false, invocation)?;
            objects.push(linked);
        }

        let name = match target.kind() {
            Kind::Executable => target.name.clone(),
            Kind::Static => format!("lib{}.a", target.name),
            Kind::Shared | Kind::DeviceCode | Kind::TorchExtension => {
                let module = self.prepared.torch.as_ref().and_then(|torch| torch.module.as_ref());
                module.map_or_else(|| format!("lib{}.so", target.name), |module| module.file_name.clone())
            }
        };
        let built = format!("{LINKED}/{}/{name}", target.name);
        // A library would otherwise link with undefined symbols, and fail only when it is loaded.
        // One that Python loads takes symbols from Python itself, so it is checked afterwards.
        let strict: &[&str] = if target.settings.allow_undefined || self.prepared.torch.is_some() {
            &[]
        } else {
            &["-Wl,--no-undefined"]
        };
        let mut checks = Vec::new();
        match target.kind() {
            Kind::Executable => self.run_linker(format!("Link {name}"), &objects, &[], &built)?,
            Kind::Static => {
                self.archive(&name, &objects, &built)?;
                libraries::note_for_users(self.planner, self.prepared, &self.options);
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
        let flags = [words(kind_flags), libraries::link_flags(self.planner, self.prepared)].concat();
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
