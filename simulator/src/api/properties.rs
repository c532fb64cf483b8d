//! The device's properties. HIP has two structs and a list of attributes for them, so each is one row of a table here.

use std::ffi::c_int;

use super::memory;
use super::status::{Error, Status, require};
use super::{Out, give};
use crate::launch::{MOST_THREADS, SHARED_SIZE, THREADS_PER_PROCESSOR};
use crate::protocol::WALL_CLOCK_KHZ;
use crate::session;

/// The sizes of HIP 5's struct and of the later one, and the places of the architecture's name in them.
const STRUCT_SIZES: [usize; 2] = [792, 1472];
const ARCH_NAME_OFFSETS: [usize; 2] = [396, 1160];
/// What `clock()` counts in, since a cycle is a nanosecond here.
const CLOCK_KHZ: u32 = 1_000_000;
/// The bits of `hipDeviceArch_t`: all but funnel shifts, surfaces and dynamic parallelism.
const FEATURES: u32 = 0b0_1011_0111_1111_1111;
const NONE: usize = usize::MAX;
/// The attributes that HIP shares with CUDA, and AMD's own. Those with no row are zero.
const ATTRIBUTES: [std::ops::Range<usize>; 2] = [0..93, 10000..10021];

pub fn capability() -> (c_int, c_int) {
    let model = session::model();
    (model.generation() as c_int, c_int::from(model.arch.as_bytes()[model.arch.len() - 2] - b'0'))
}

pub fn name() -> String {
    format!("{} (simulated)", session::model().name)
}

struct Property {
    value: u64,
    size: usize,
    offsets: [usize; 2],
    attribute: usize,
}

fn table() -> Vec<Property> {
    let int =
        |value: u32, old, new, attribute| Property { value: value.into(), size: 4, offsets: [old, new], attribute };
    let size = |value: u64, old, new, attribute| Property { value, size: 8, offsets: [old, new], attribute };
    let (model, (major, minor)) = (session::model(), capability());
    let (shared, most) = (SHARED_SIZE as u64, i32::MAX as u32);
    vec![
        size(memory::total(), 256, 288, 84),                       // totalGlobalMem
        size(shared, 264, 296, 74),                                // sharedMemPerBlock
        size(shared, NONE, 696, 75),                               // sharedMemPerBlockOptin
        size(shared, NONE, 640, 76),                               // sharedMemPerMultiprocessor
        size(shared, 376, 1416, 10002),                            // maxSharedMemoryPerMultiProcessor
        size(most.into(), 320, 352, 83),                           // totalConstMem
        size(most.into(), 712, 312, 58),                           // memPitch
        size(256, 720, 368, 81),                                   // textureAlignment
        size(256, 728, 376, 82),                                   // texturePitchAlignment
        int(65536, 272, 304, 71),                                  // regsPerBlock
        int(65536, NONE, 648, 72),                                 // regsPerMultiprocessor
        int(model.lanes(), 276, 308, 87),                          // warpSize
        int(MOST_THREADS, 280, 320, 56),                           // maxThreadsPerBlock
        int(MOST_THREADS, 284, 324, 26),                           // maxThreadsDim[0]
        int(MOST_THREADS, 288, 328, 27),                           // maxThreadsDim[1]
        int(MOST_THREADS, 292, 332, 28),                           // maxThreadsDim[2]
        int(most, 296, 336, 29),                                   // maxGridSize[0]
        int(65536, 300, 340, 30),                                  // maxGridSize[1]
        int(65536, 304, 344, 31),                                  // maxGridSize[2]
        int(THREADS_PER_PROCESSOR, 344, 624, 57),                  // maxThreadsPerMultiProcessor
        int(THREADS_PER_PROCESSOR / model.lanes(), NONE, 712, 25), // maxBlocksPerMultiProcessor
        int(model.processors, 336, 388, 63),                       // multiProcessorCount
        int(model.processors, NONE, NONE, 10015),                  // PhysicalMultiProcessorCount
        int(major as u32, 328, 360, 23),                           // major
        int(minor as u32, 332, 364, 61),                           // minor
        int(CLOCK_KHZ, 308, 348, 5),                               // clockRate
        int(CLOCK_KHZ, 352, 1424, 10000),                          // clockInstructionRate
        int(WALL_CLOCK_KHZ, NONE, NONE, 10017),                    // WallClockRate
        int(CLOCK_KHZ, 312, 608, 60),                              // memoryClockRate
        int(4096, 316, 612, 59),                                   // memoryBusWidth
        int(4 << 20, 340, 616, 19),                                // l2CacheSize
        int(FEATURES, 356, 1428, NONE),                            // arch
        int(1, 360, 576, 8),                                       // concurrentKernels
        int(1, 388, 400, 3),                                       // canMapHostMemory
        int(1, 656, 688, 10),                                      // cooperativeLaunch
        int(1, 772, 652, 24),                                      // managedMemory
        int(1, 780, 676, 9),                                       // concurrentManagedAccess
        int(1, NONE, 604, 85),                                     // unifiedAddressing
        int(1, NONE, 628, 78),                                     // streamPrioritiesSupported
        int(1, NONE, 728, 90),                                     // hostRegisterSupported
        int(1, NONE, 684, 4),                                      // canUseHostPointerForRegisteredMem
        int(1, NONE, 600, 2),                                      // asyncEngineCount
        int(1, NONE, 384, 12),                                     // deviceOverlap
    ]
}

/// # Safety
///
/// `out` must be null or point at the struct of this revision.
unsafe fn fill(out: *mut u8, device: c_int, revision: usize) -> Status {
    require(!out.is_null(), Error::InvalidValue).and(super::device::check(device))?;
    let mut bytes = vec![0; STRUCT_SIZES[revision]];
    let mut put = |offset: usize, value: &[u8]| bytes[offset..][..value.len()].copy_from_slice(value);
    let model = session::model();
    let features = if model.generation() == 9 { ":sramecc+:xnack-" } else { "" };
    put(0, name().as_bytes());
    put(ARCH_NAME_OFFSETS[revision], format!("{}{features}", model.arch).as_bytes());
    for property in table().iter().filter(|property| property.offsets[revision] != NONE) {
        put(property.offsets[revision], &property.value.to_le_bytes()[..property.size]);
    }
    // SAFETY: as the caller promises.
    unsafe { std::ptr::copy(bytes.as_ptr(), out, bytes.len()) };
    Ok(())
}

hip! {
    fn hipGetDeviceProperties | hipGetDevicePropertiesR0000(out: *mut u8, device: c_int) {
        // SAFETY: this name takes HIP 5's struct.
        unsafe { fill(out, device, 0) }
    }
    fn hipGetDevicePropertiesR0600(out: *mut u8, device: c_int) {
        // SAFETY: this name takes the later one.
        unsafe { fill(out, device, 1) }
    }
    fn hipDeviceGetAttribute(out: Out<'_, c_int>, attribute: c_int, device: c_int) {
        super::device::check(device)?;
        let attribute = attribute as usize;
        require(ATTRIBUTES.iter().any(|range| range.contains(&attribute)), Error::InvalidValue)?;
        let value = table().iter().find(|property| property.attribute == attribute).map_or(0, |property| property.value);
        give(out, value.min(c_int::MAX as u64) as c_int)
    }
}
