//! Launching kernels, and asking about them.

use std::cell::RefCell;
use std::ffi::{c_int, c_uint};
use std::sync::PoisonError;

use super::status::{Error, Status, require};
use super::{Handle, Out, RUNNING, give, modules, offer, streams};
use crate::code::kernel::Kernel;
use crate::launch::{Arguments, Launch, MOST_THREADS, SHARED_SIZE, occupancy};
use crate::protocol::{Problem, ProblemKind, Report};
use crate::session;

/// The keys in a launch's `extra` list.
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;
const DYNAMIC_SHARED_ATTRIBUTE: c_int = 8;
const COOPERATIVE_ATTRIBUTE: c_int = 2;

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3(u32, u32, u32);

#[derive(Clone, Copy)]
#[repr(C)]
struct Configuration {
    grid: Dim3,
    block: Dim3,
    shared: usize,
    stream: Handle,
}

#[repr(C)]
struct ExtendedConfiguration {
    plain: Configuration,
    attributes: *const LaunchAttribute,
    count: c_uint,
}

#[repr(C)]
struct LaunchAttribute {
    id: c_int,
    value: [u64; 8],
}

#[derive(Default)]
#[repr(C)]
struct FunctionAttributes {
    binary_version: c_int,
    cache_mode: c_int,
    constant_size: usize,
    stack_size: usize,
    most_dynamic_shared: c_int,
    most_threads: c_int,
    registers: c_int,
    shared_carveout: c_int,
    ptx_version: c_int,
    shared_size: usize,
}

/// A pointer to each argument, or a list that leads to all of them in one buffer.
#[derive(Clone, Copy)]
struct Given {
    each: *const *const u8,
    extra: *const usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    Plain,
    Cooperative,
    GridInThreads,
}

thread_local! {
    /// What is between `<<<` and `>>>`, from the call site to the kernel's stub.
    static PENDING: RefCell<Vec<Configuration>> = const { RefCell::new(Vec::new()) };
}

fn check<'a>(kernel: &'a Kernel, configuration: Configuration, manner: Manner) -> Result<Launch<'a>, (Error, String)> {
    let [grid, block] = [configuration.grid, configuration.block].map(|Dim3(x, y, z)| [x, y, z]);
    let shape = |[x, y, z]: [u32; 3]| format!("({x}, {y}, {z})");
    let misshapen = |why: &str| {
        (Error::InvalidConfiguration, format!("a grid of {} blocks of {} {why}", shape(grid), shape(block)))
    };
    let threads = block.into_iter().fold(1, u32::saturating_mul);
    let extent: [_; 3] = std::array::from_fn(|axis| {
        grid[axis].checked_mul(if manner == Manner::GridInThreads { 1 } else { block[axis] })
    });
    let (metadata, dynamic_shared) = (&kernel.metadata, configuration.shared);
    if grid.contains(&0) || threads == 0 {
        return Err(misshapen("is empty"));
    }
    if threads > MOST_THREADS {
        return Err(misshapen(&format!("has more than {MOST_THREADS} threads in a block")));
    }
    let [Some(x), Some(y), Some(z)] = extent else { return Err(misshapen("has 2^32 threads or more along one axis")) };
    if threads > metadata.most_threads {
        let why = format!("a block has {threads} threads, and the launch bounds allow {}", metadata.most_threads);
        return Err((Error::LaunchFailure, why));
    }
    let shared = metadata.shared_size.saturating_add(dynamic_shared);
    if shared > SHARED_SIZE {
        return Err((
            Error::InvalidValue,
            format!("a block needs {shared} bytes of shared memory, and may have {SHARED_SIZE}"),
        ));
    }
    streams::check(configuration.stream).map_err(|error| (error, "its stream does not exist".to_owned()))?;
    let launch =
        Launch { kernel, extent: [x, y, z], block, dynamic_shared, is_cooperative: manner == Manner::Cooperative };
    if launch.is_cooperative && launch.blocks() > launch.capacity() {
        let why = format!("a cooperative grid has {} blocks, and the GPU holds {}", launch.blocks(), launch.capacity());
        return Err((Error::CooperativeLaunchTooLarge, why));
    }
    Ok(launch)
}

/// # Safety
///
/// `given` must lead to the kernel's arguments.
unsafe fn launch(function: Handle, configuration: Configuration, given: Given, manner: Manner) -> Status {
    let refuse = |kernel: Option<&Kernel>, (error, why): (Error, String)| {
        let problem =
            session::problem(ProblemKind::RefusedLaunch, format!("a launch is refused with hipError{error:?}: {why}"));
        session::report(&Report::Problem(Problem { kernel: kernel.map(|kernel| kernel.name.clone()), ..problem }));
        error
    };
    let kernel =
        modules::kernel(function).map_err(|error| refuse(None, (error, "the function is no kernel".to_owned())))?;
    let launch = check(&kernel, configuration, manner).map_err(|refusal| refuse(Some(&kernel), refusal))?;
    // SAFETY: the kernel's metadata gives the number of arguments and their sizes.
    let each = |index: usize, size: usize| unsafe { std::slice::from_raw_parts(*given.each.add(index), size) };
    let arguments = if !given.each.is_null() {
        Arguments::Each(&each)
    // SAFETY: the list is as the caller promises.
    } else if let Some(packed) = unsafe { packed(given.extra) } {
        Arguments::Packed(packed)
    } else if kernel.metadata.arguments.iter().all(|argument| argument.hidden().is_some()) {
        Arguments::Packed(&[])
    } else {
        return Err(refuse(Some(&kernel), (Error::InvalidValue, "it is given no arguments".to_owned())));
    };
    let _running = RUNNING.read().unwrap_or_else(PoisonError::into_inner);
    launch.run(arguments).ok_or(Error::OutOfMemory)
}

/// # Safety
///
/// `extra` must be null, or a list of keys and values as HIP describes it.
unsafe fn packed<'a>(extra: *const usize) -> Option<&'a [u8]> {
    // SAFETY: each key tells that a value and another key follow it.
    unsafe {
        let is_usual = !extra.is_null() && *extra == BUFFER_POINTER && *extra.add(2) == BUFFER_SIZE;
        is_usual.then(|| std::slice::from_raw_parts(*extra.add(1) as *const u8, *(*extra.add(3) as *const usize)))
    }
}

fn listed(each: *const *const u8) -> Given {
    Given { each, extra: std::ptr::null() }
}

fn timed([start, end]: [Handle; 2], work: impl FnOnce() -> Status) -> Status {
    let record = |event: Handle| if event == 0 { Ok(()) } else { streams::record(event) };
    record(start).and_then(|()| work()).and_then(|()| record(end))
}

fn attributes(function: Handle) -> Result<FunctionAttributes, Error> {
    let metadata = &modules::kernel(function)?.metadata;
    let (major, minor) = super::properties::capability();
    Ok(FunctionAttributes {
        binary_version: 10 * major + minor,
        ptx_version: 10 * major + minor,
        stack_size: metadata.stack_size,
        most_dynamic_shared: SHARED_SIZE.saturating_sub(metadata.shared_size) as c_int,
        most_threads: metadata.most_threads as c_int,
        registers: metadata.vector_registers as c_int,
        shared_size: metadata.shared_size,
        ..FunctionAttributes::default()
    })
}

// SAFETY, for each launch: HIP's callers pass the kernel's arguments.
hip! {
    fn __hipPushCallConfiguration(grid: Dim3, block: Dim3, shared: usize, stream: Handle) {
        PENDING.with_borrow_mut(|pending| pending.push(Configuration { grid, block, shared, stream }));
        Ok(())
    }
    fn __hipPopCallConfiguration(grid: Out<'_, Dim3>, block: Out<'_, Dim3>, shared: Out<'_, usize>, stream: Out<'_, Handle>) {
        let top = PENDING.with_borrow_mut(Vec::pop).ok_or(Error::MissingConfiguration)?;
        give(grid, top.grid).and(give(block, top.block)).and(give(shared, top.shared)).and(give(stream, top.stream))
    }
    fn hipLaunchKernel | hipLaunchKernel_spt(function: Handle, grid: Dim3, block: Dim3, each: *const *const u8, shared: usize, stream: Handle) {
        unsafe { launch(function, Configuration { grid, block, shared, stream }, listed(each), Manner::Plain) }
    }
    fn hipLaunchCooperativeKernel | hipLaunchCooperativeKernel_spt(function: Handle, grid: Dim3, block: Dim3, each: *const *const u8, shared: c_uint, stream: Handle) {
        let configuration = Configuration { grid, block, shared: shared as usize, stream };
        unsafe { launch(function, configuration, listed(each), Manner::Cooperative) }
    }
    fn hipExtLaunchKernel(
        function: Handle, grid: Dim3, block: Dim3, each: *const *const u8, shared: usize, stream: Handle, start: Handle, end: Handle
    ) {
        let configuration = Configuration { grid, block, shared, stream };
        timed([start, end], || unsafe { launch(function, configuration, listed(each), Manner::Plain) })
    }
    fn hipLaunchKernelExC(configuration: Option<&ExtendedConfiguration>, function: Handle, each: *const *const u8) {
        let ExtendedConfiguration { plain, attributes, count } = *configuration.ok_or(Error::InvalidValue)?;
        let mut attributes = (0..count as usize).map(|index| unsafe { &*attributes.add(index) });
        let is_cooperative = attributes.any(|it| it.id == COOPERATIVE_ATTRIBUTE && it.value[0] as c_int != 0);
        unsafe { launch(function, plain, listed(each), if is_cooperative { Manner::Cooperative } else { Manner::Plain }) }
    }
    fn hipModuleLaunchKernel(
        function: Handle, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared: c_uint, stream: Handle,
        each: *const *const u8, extra: *const usize
    ) {
        let (grid, block, shared) = (Dim3(x, y, z), Dim3(width, height, depth), shared as usize);
        unsafe { launch(function, Configuration { grid, block, shared, stream }, Given { each, extra }, Manner::Plain) }
    }
    fn hipModuleLaunchCooperativeKernel(
        function: Handle, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared: c_uint, stream: Handle,
        each: *const *const u8
    ) {
        let (grid, block, shared) = (Dim3(x, y, z), Dim3(width, height, depth), shared as usize);
        unsafe { launch(function, Configuration { grid, block, shared, stream }, listed(each), Manner::Cooperative) }
    }
    /// Before HIP 6 it had C++ linkage.
    fn hipExtModuleLaunchKernel | _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j(
        function: Handle, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared: usize, stream: Handle,
        each: *const *const u8, extra: *const usize, start: Handle, end: Handle
    ) {
        let configuration = Configuration { grid: Dim3(x, y, z), block: Dim3(width, height, depth), shared, stream };
        timed([start, end], || unsafe { launch(function, configuration, Given { each, extra }, Manner::GridInThreads) })
    }
}

hip! {
    fn hipFuncGetAttributes(out: Out<'_, FunctionAttributes>, function: Handle) { give(out, attributes(function)?) }
    fn hipFuncGetAttribute(out: Out<'_, c_int>, attribute: c_uint, function: Handle) {
        let all = attributes(function)?;
        let values = [
            all.most_threads, all.shared_size as c_int, all.constant_size as c_int, all.stack_size as c_int, all.registers,
            all.ptx_version, all.binary_version, all.cache_mode, all.most_dynamic_shared, all.shared_carveout,
        ];
        give(out, *values.get(attribute as usize).ok_or(Error::InvalidValue)?)
    }
    fn hipFuncSetAttribute(function: Handle, attribute: c_int, value: c_int) {
        let allowed = 0..=attributes(function)?.most_dynamic_shared;
        require(attribute != DYNAMIC_SHARED_ATTRIBUTE || allowed.contains(&value), Error::InvalidValue)
    }
    fn hipFuncSetCacheConfig | hipFuncSetSharedMemConfig(function: Handle) { modules::kernel(function).map(drop) }
    fn hipOccupancyMaxActiveBlocksPerMultiprocessor | hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
        | hipModuleOccupancyMaxActiveBlocksPerMultiprocessor | hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
        (out: Out<'_, u32>, function: Handle, threads: c_int, shared: usize)
    {
        let threads = u32::try_from(threads).ok().filter(|&threads| threads > 0).ok_or(Error::InvalidValue)?;
        let kernel = modules::kernel(function)?;
        give(out, if threads > MOST_THREADS { 0 } else { occupancy(&kernel, threads, shared) })
    }
    fn hipOccupancyMaxPotentialBlockSize | hipModuleOccupancyMaxPotentialBlockSize
        | hipModuleOccupancyMaxPotentialBlockSizeWithFlags
        (blocks: Out<'_, u32>, threads: Out<'_, u32>, function: Handle, shared: usize, limit: c_int)
    {
        let kernel = modules::kernel(function)?;
        let most = kernel.metadata.most_threads.min(if limit > 0 { limit as u32 } else { MOST_THREADS });
        let sizes = (0..most).step_by(kernel.metadata.lanes).skip(1).chain([most]);
        let best = sizes.max_by_key(|&size| size * occupancy(&kernel, size, shared)).unwrap_or(most);
        offer(blocks, occupancy(&kernel, best, shared) * session::model().processors);
        give(threads, best)
    }
}
