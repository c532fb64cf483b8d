//! Device code: what a program registers when it starts, and what it loads itself.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_uint};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::status::{Error, Status};
use super::{Handle, Out, give, idle_device, lock, memory, offer, process, streams};
use crate::code::kernel::Kernel;
use crate::code::{self, Absent, Module};
use crate::launch::{Arguments, Launch};
use crate::machine::allocations::{self, Kind};
use crate::protocol::{Problem, ProblemKind};
use crate::session;

/// What the compiler puts around a program's bundle.
#[repr(C)]
struct Wrapper {
    magic_and_version: [u32; 2],
    image: usize,
}

/// A registered image is read when it is first used, so that a large library starts fast.
struct Image {
    address: usize,
    loaded: Option<Module>,
    /// The name and the address of each managed variable.
    managed: Vec<(String, u64)>,
}

struct Registry {
    images: BTreeMap<Handle, Image>,
    /// By the address of their stand-in on the host, or by a handle: the image and the name of kernels and variables.
    symbols: BTreeMap<Handle, (Handle, String)>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { images: BTreeMap::new(), symbols: BTreeMap::new() });

fn load(bytes: &[u8], origin: Option<PathBuf>) -> Result<Module, Absent> {
    let module = Module::load(&code::code_object(bytes)?, origin).map_err(Absent::Damaged)?;
    for kernel in module.kernels.values().filter(|kernel| kernel.metadata.kind == "init") {
        let launch = Launch { kernel, extent: [1; 3], block: [1; 3], dynamic_shared: 0, is_cooperative: false };
        launch.run(Arguments::Packed(&[])).ok_or_else(|| Absent::Damaged("there is no room to start it".to_owned()))?;
    }
    Ok(module)
}

fn complaint(absent: &Absent) -> Problem {
    match absent {
        Absent::OtherArchs(archs) => {
            let message = format!("there is no code for {}, only for {}", session::model().arch, archs.join(", "));
            session::problem(ProblemKind::WrongArch, message)
        }
        Absent::Damaged(why) => session::problem(ProblemKind::BadCode, format!("device code cannot be loaded: {why}")),
    }
}

impl Image {
    fn module(&mut self) -> Result<&Module, Absent> {
        let module = match self.loaded.take() {
            Some(module) => module,
            None => {
                // SAFETY: the image is in a program or a library, which unregisters it before it goes.
                let (bytes, origin) = unsafe { process::readable_from(self.address) };
                let module = load(bytes, origin)?;
                for (name, address) in &self.managed {
                    module
                        .variables
                        .get(name)
                        .and_then(|(pointer, _)| allocations::write(*pointer, &address.to_le_bytes()));
                }
                module
            }
        };
        Ok(self.loaded.insert(module))
    }
}

/// Looks in the module that a symbol belongs to. Code that cannot be loaded ends the process.
fn look_up<T>(symbol: Handle, find: impl FnOnce(&Module, &str) -> Option<T>) -> Option<T> {
    let Registry { images, symbols } = &mut *lock(&REGISTRY);
    let (image, name) = symbols.get(&symbol)?;
    match images.get_mut(image)?.module() {
        Ok(module) => find(module, name),
        Err(absent) => session::stop(complaint(&absent)),
    }
}

pub fn kernel(symbol: Handle) -> Result<Arc<Kernel>, Error> {
    look_up(symbol, |module, name| module.kernels.get(name).cloned()).ok_or(Error::InvalidDeviceFunction)
}

/// A variable's address and size.
pub fn variable(symbol: Handle) -> Result<(u64, u64), Error> {
    // A managed variable has the same address on both sides.
    let managed = allocations::containing(symbol as u64).filter(|allocation| allocation.kind == Kind::Managed);
    let found = managed.map(|allocation| (allocation.start, allocation.size));
    found.or_else(|| look_up(symbol, |module, name| module.variables.get(name).copied())).ok_or(Error::InvalidSymbol)
}

/// The program is told of a failure, as with a launch that is refused.
fn open(out: Out<'_, Handle>, bytes: &[u8], origin: Option<PathBuf>) -> Status {
    let module = load(bytes, origin).map_err(|absent| {
        session::report(&crate::protocol::Report::Problem(Problem {
            kind: ProblemKind::RefusedLaunch,
            ..complaint(&absent)
        }));
        if matches!(absent, Absent::OtherArchs(_)) { Error::NoBinaryForGpu } else { Error::InvalidImage }
    })?;
    let handle = streams::new_handle();
    lock(&REGISTRY).images.insert(handle, Image { address: 0, loaded: Some(module), managed: Vec::new() });
    give(out, handle)
}

fn close(image: Handle) -> Status {
    let _idle = idle_device();
    let mut registry = lock(&REGISTRY);
    registry.symbols.retain(|_, (owner, _)| *owner != image);
    registry.images.remove(&image).map(drop).ok_or(Error::InvalidHandle)
}

fn in_opened<T>(image: Handle, find: impl FnOnce(&Module) -> Option<T>) -> Result<T, Error> {
    let registry = lock(&REGISTRY);
    find(registry.images.get(&image).and_then(|image| image.loaded.as_ref()).ok_or(Error::InvalidHandle)?)
        .ok_or(Error::NotFound)
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFatBinary(wrapper: &Wrapper) -> Handle {
    // With relocatable device code, several units register the same image, and must share its variables.
    let image = || Image { address: wrapper.image, loaded: None, managed: Vec::new() };
    lock(&REGISTRY).images.entry(wrapper.image).or_insert_with(image);
    wrapper.image
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(image: Handle) {
    // Only the first of those units finds it.
    let _ = close(image);
}

hip! {
    fn __hipRegisterFunction | __hipRegisterVar(image: Handle, on_host: Handle, name: *const c_char) {
        // SAFETY: the compiler passes a C string.
        lock(&REGISTRY).symbols.entry(on_host).or_insert((image, unsafe { process::string(name) }));
        Ok(())
    }
    fn __hipRegisterManagedVar(image: Handle, pointer: Out<'_, u64>, initial: *const u8, name: *const c_char, size: usize, alignment: c_uint) {
        let alignment = memory::ALIGNMENT.max(alignment as usize);
        let address = allocations::allocate(size, alignment, Kind::Managed, 0).ok_or(Error::OutOfMemory)?;
        // SAFETY: the compiler passes the variable's first value, and a C string.
        let (initial, name) = unsafe { (std::slice::from_raw_parts(initial, size), process::string(name)) };
        allocations::write(address, initial);
        lock(&REGISTRY).images.get_mut(&image).ok_or(Error::InvalidHandle)?.managed.push((name, address));
        give(pointer, address)
    }
    fn hipGetSymbolAddress(out: Out<'_, u64>, symbol: Handle) { give(out, variable(symbol)?.0) }
    fn hipGetSymbolSize(out: Out<'_, u64>, symbol: Handle) { give(out, variable(symbol)?.1) }
    fn hipGetFuncBySymbol(out: Out<'_, Handle>, symbol: Handle) { kernel(symbol).and_then(|_| give(out, symbol)) }

    fn hipModuleLoad(out: Out<'_, Handle>, path: *const c_char) {
        // SAFETY: it is a C string.
        let path = std::path::absolute(unsafe { process::string(path) }).or(Err(Error::InvalidValue))?;
        open(out, &std::fs::read(&path).or(Err(Error::FileNotFound))?, Some(path))
    }
    fn hipModuleLoadData | hipModuleLoadDataEx | hipModuleLoadFatBinary(out: Out<'_, Handle>, image: usize) {
        // SAFETY: the image is copied before this call returns.
        let (bytes, origin) = unsafe { process::readable_from(image) };
        open(out, bytes, origin)
    }
    fn hipModuleUnload(image: Handle) { close(image) }
    fn hipModuleGetFunction(out: Out<'_, Handle>, image: Handle, name: *const c_char) {
        // SAFETY: it is a C string.
        let name = unsafe { process::string(name) };
        let handle = in_opened(image, |module| Some(Arc::as_ptr(module.kernels.get(&name)?).addr()))?;
        lock(&REGISTRY).symbols.insert(handle, (image, name));
        give(out, handle)
    }
    fn hipModuleGetGlobal(address: Out<'_, u64>, size: Out<'_, u64>, image: Handle, name: *const c_char) {
        // SAFETY: it is a C string.
        let name = unsafe { process::string(name) };
        let found = in_opened(image, |module| module.variables.get(&name).copied())?;
        offer(address, found.0);
        offer(size, found.1);
        Ok(())
    }
}
