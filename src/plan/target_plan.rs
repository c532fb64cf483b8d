//! The actions and products of one target.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::compiles::Object;
use super::inputs::Inputs;
use super::planner::Planner;
use super::target_planner::TargetPlanner;
use super::{Action, Prepared, Product, Report, dispatch, emulator_runtime, libraries, stamp};
use crate::backend::{Invocation, Link, Options, system_folder, words};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::files::{normalize, short_hash};
use crate::manifest::Unit;
use crate::options::{Compiler, Role};
use crate::toolchain::archs::Arch;
use crate::translate::translate_define;
use crate::vocabulary::{DeviceFormat, Kind};

// Folders that tools write in, with one below for each target.
const OBJ: &str = "obj";
const MODULES: &str = "modules";
// Folders of verified results.
const OBJECTS: &str = "objects";
const DEVICE_CODE: &str = "device-code";

pub(super) fn add(planner: &mut Planner<'_>, index: usize, prepared: &Prepared) -> Result<()> {
    let (target, toolchain) = (&prepared.target, planner.request.toolchain);
    let inputs = Inputs::stage(planner, prepared);
    let options = options(planner, prepared, &inputs);
    if target.device_units().next().is_some() {
        planner.dialect.check(&options)?;
    }
    let hosts = [&toolchain.host.cpp, &toolchain.host.c, &toolchain.host.for_nvcc].map(|host| host.identity()).concat();
    let device = toolchain.device.as_ref().map_or("", |device| &device.identity);
    let tools = short_hash([&hosts, device, &inputs.outside_headers(planner)].concat().as_bytes());
    let stops_at_objects = planner.request.stops_at_objects;
    let (work, handed_over) = if target.kind() == Kind::DeviceCode { (MODULES, DEVICE_CODE) } else { (OBJ, OBJECTS) };
    let [folder, handed_over] = [work, handed_over].map(|parent| format!("{parent}/{}", target.name));
    planner.plan.scopes.extend([&folder, &handed_over].map(PathBuf::from));
    let mut this = TargetPlanner { planner, index, prepared, inputs, options, folder, tools };
    if target.kind() == Kind::DeviceCode {
        dispatch::add(&mut this)?;
        let mut taken = FxHashSet::default();
        return target.device_units().try_for_each(|unit| this.add_modules(unit, Path::new(&handed_over), &mut taken));
    }
    let generated = [emulator_runtime::add(&mut this)?, dispatch::add(&mut this)?].concat();
    let objects = this.compile_all()?;
    if !stops_at_objects {
        let stamp = stamp::add(&mut this)?;
        return this.link(&objects, [generated, stamp].concat());
    }
    for object in objects {
        let handed_over = object.path.replacen(OBJ, OBJECTS, 1).into();
        this.offer(object.path.clone(), Vec::new(), handed_over, &[object], None);
    }
    Ok(())
}

fn options(planner: &mut Planner<'_>, prepared: &Prepared, inputs: &Inputs<'_>) -> Options {
    let settings = &prepared.target.settings;
    let (quote_include, include) = inputs.search_path(planner);
    let mut archs = prepared.archs.clone();
    archs.sort_by(|a, b| a.name.cmp(&b.name));
    let spell = if prepared.backend.translates_to_hip() { translate_define } else { ToString::to_string };

    Options {
        archs,
        standard: settings.standard().to_owned(),
        is_debug: planner.request.is_debug,
        is_relocatable: prepared.is_relocatable,
        shares_runtime: prepared.torch.is_some() || settings.device_flags.last(Role::Runtime) == Some("shared"),
        defines: settings.defines.iter().map(spell).collect(),
        quote_include,
        include,
        system_include: settings
            .system_include
            .iter()
            .filter_map(|folder| system_folder(folder, &mut planner.paths))
            .collect(),
        host_flags: inputs.flags(planner, &settings.host_flags),
        device_flags: inputs.flags(planner, &settings.device_flags),
    }
}

impl TargetPlanner<'_, '_> {
    /// Modules keep the sources' names and folders, so that a loader can find them.
    fn add_modules(&mut self, unit: &Unit, folder: &Path, taken: &mut FxHashSet<PathBuf>) -> Result<()> {
        let target = &self.prepared.target;
        let format = target.settings.device_format.unwrap_or(DeviceFormat::Ptx);
        let archs = self.options.archs.clone();
        let mut modules = vec![("hsaco".to_owned(), archs.as_slice(), None)];
        if self.prepared.backend.compiler() == Compiler::Nvcc {
            let suffix =
                |arch: &Arch| if archs.len() == 1 { format.to_string() } else { format!("{}.{format}", arch.name) };
            let image = |arch: &Arch| if format == DeviceFormat::Ptx { arch.virtual_name() } else { arch.name.clone() };
            modules = archs.iter().map(|arch| (suffix(arch), std::slice::from_ref(arch), Some(image(arch)))).collect();
        }
        let place = crate::translate::layout::place(self.planner.request.root, &normalize(&unit.path));
        for (suffix, archs, image) in modules {
            let built = self.compile(unit, &suffix, Some((format, archs)), None)?;
            let path = folder.join(&place).with_extension(suffix);
            if !taken.insert(path.clone()) {
                let clash =
                    Diagnostic::error("rename-collision", format!("another source is built as {} too", path.display()));
                return Err(clash.in_file(&unit.path).hint("rename it, or leave it out with --exclude").failure());
            }
            let module = Object { path: built.clone(), units: vec![unit.clone()] };
            self.offer(built, Vec::new(), path, &[module], image);
        }
        Ok(())
    }

    fn offer(
        &mut self,
        built: String,
        checks: Vec<String>,
        path: PathBuf,
        objects: &[Object],
        only_image: Option<String>,
    ) {
        let objects: Vec<_> = objects.iter().map(Object::with_device_units).collect();
        let has_device_units = objects.iter().any(|(_, units)| !units.is_empty());
        let names_images = self.prepared.backend.abilities().has_readable_code && has_device_units;
        let all_images = || self.options.archs.iter().flat_map(Arch::images).filter(|_| names_images).collect();
        let images = only_image.map_or_else(all_images, |image| vec![image]);
        self.planner.plan.products.push(Product { target: self.index, built, checks, path, images, objects });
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
            let action = self.step(format!("Link the device code of {}", target.name), &linked, &device_objects);
            self.planner.push(action, invocation)?;
            objects.push(linked);
        }

        let (name, built) = (self.prepared.file_name(), self.prepared.linked_file());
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
        self.offer(built, checks, path, compiled, None);
        Ok(())
    }

    fn run_linker(&mut self, description: String, objects: &[String], kind_flags: &[&str], output: &str) -> Result<()> {
        let report = format!("{output}.inputs");
        let mut flags = words(kind_flags);
        if self.planner.request.toolchain.linker_reports {
            flags.push(format!("-Wl,--dependency-file={report}"));
        }
        flags.extend(libraries::link_flags(self.planner, self.prepared));
        let invocation = self.planner.dialect.link(&self.options, Link { objects, flags: &flags, output });
        let mut action = Action { report: Report::Linker(report), ..self.step(description, output, objects) };
        action.inputs.extend(self.prepared.dependencies(self.planner.targets).into_iter().map(Prepared::linked_file));
        self.planner.push(action, invocation)
    }

    fn archive(&mut self, name: &str, objects: &[String], output: &str) -> Result<()> {
        let symbols = self.planner.dialect.archive_symbols(&self.options);
        if symbols.is_empty() {
            return self.plain_archive(name, objects, output);
        }
        let plain = format!("{}/plain/{name}", self.prepared.linked_folder());
        self.plain_archive(name, objects, &plain)?;
        let target = &self.prepared.target;
        let texts: Vec<_> = target.device_units().map(|unit| target.graph[unit.file].text.as_slice()).collect();
        let suffix = short_hash(&[format!("{name}{:?}", self.options.defines).as_bytes(), &texts.concat()].concat());
        let mut head = words(&["objcopy", "--enable-deterministic-archives"]);
        head.extend(symbols.iter().map(|symbol| format!("--redefine-sym={symbol}={symbol}_{suffix}")));
        let action = self.step(format!("Name the device code of {name}"), output, std::slice::from_ref(&plain));
        self.planner.push(action, Invocation { head, tail: words(&[&plain, output]), ..Invocation::default() })
    }

    fn plain_archive(&mut self, name: &str, objects: &[String], output: &str) -> Result<()> {
        let invocation = match self.planner.dialect.archive(&self.options, objects, output) {
            Some(invocation) => invocation,
            None => {
                let head = [self.planner.request.toolchain.host.archiver()?, words(&["qcsD", output])].concat();
                Invocation { head, movable: objects.to_vec(), ..Invocation::default() }
            }
        };
        let action = Action { appends: true, ..self.step(format!("Archive {name}"), output, objects) };
        self.planner.push(action, invocation)
    }
}
