//! The one device, its settings and its context.

use std::ffi::{c_int, c_uint};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::status::{Error, Status, require};
use super::{Handle, Out, give, idle_device, memory, offer, process, properties};
use crate::launch::STACK_LIMIT;
use crate::machine::allocations::{self, Kind};

const CONTEXT: Handle = 0x100;
const LARGEST_STACK: usize = 128 << 10;

static FLAGS: AtomicU32 = AtomicU32::new(0);
static CACHE_PREFERENCE: AtomicU32 = AtomicU32::new(0);
/// These two are only remembered: neither `printf` nor `malloc` runs out here.
static PRINT_LIMIT: AtomicUsize = AtomicUsize::new(1 << 20);
static HEAP_LIMIT: AtomicUsize = AtomicUsize::new(8 << 20);

pub fn check(device: c_int) -> Status {
    require(device == 0, Error::InvalidDevice)
}

fn limit(number: c_uint) -> Result<&'static AtomicUsize, Error> {
    [&STACK_LIMIT, &PRINT_LIMIT, &HEAP_LIMIT].get(number as usize).copied().ok_or(Error::UnsupportedLimit)
}

/// # Safety
///
/// `out` must be null or have room for `size` bytes.
unsafe fn give_text(out: *mut u8, size: c_int, text: &str) -> Status {
    require(!out.is_null() && size > 0, Error::InvalidValue)?;
    let bytes: Vec<_> = text.bytes().take(size as usize - 1).chain([0]).collect();
    // SAFETY: as the caller promises.
    unsafe { std::ptr::copy(bytes.as_ptr(), out, bytes.len()) };
    Ok(())
}

hip! {
    fn hipInit(flags: c_uint) { require(flags == 0, Error::InvalidValue) }
    /// The release that the simulator has been tried with, of the major version that the program wants.
    fn hipRuntimeGetVersion | hipDriverGetVersion(out: Out<'_, u32>) {
        let major = process::hip_major();
        give(out, major * 10_000_000 + if major == 6 { 400_000 } else { 200_000 })
    }
    fn hipGetDeviceCount(out: Out<'_, c_int>) { give(out, 1) }
    fn hipGetDevice | hipCtxGetDevice | hipChooseDevice | hipChooseDeviceR0000 | hipChooseDeviceR0600(out: Out<'_, c_int>) {
        give(out, 0)
    }
    fn hipSetDevice | hipDevicePrimaryCtxRelease | hipDevicePrimaryCtxSetFlags(device: c_int) { check(device) }
    fn hipDeviceGet(out: Out<'_, c_int>, device: c_int) { check(device).and_then(|()| give(out, device)) }
    fn hipDeviceSynchronize | hipCtxSynchronize() {
        drop(idle_device());
        Ok(())
    }
    fn hipDeviceReset | hipDevicePrimaryCtxReset() {
        let _idle = idle_device();
        for allocation in allocations::all() {
            allocations::free(allocation.start, &[Kind::Device, Kind::Pinned, Kind::Registered]);
        }
        Ok(())
    }
    fn hipDeviceGetName(out: *mut u8, size: c_int, device: c_int) {
        // SAFETY: the caller gives the buffer's size.
        check(device).and_then(|()| unsafe { give_text(out, size, &properties::name()) })
    }
    fn hipDeviceGetPCIBusId(out: *mut u8, size: c_int, device: c_int) {
        // SAFETY: likewise.
        check(device).and_then(|()| unsafe { give_text(out, size, "0000:00:00.0") })
    }
    fn hipDeviceGetUuid(out: Out<'_, [u8; 16]>, device: c_int) { check(device).and_then(|()| give(out, [0; 16])) }
    fn hipDeviceTotalMem(out: Out<'_, u64>, device: c_int) { check(device).and_then(|()| give(out, memory::total())) }
    fn hipDeviceComputeCapability(major: Out<'_, c_int>, minor: Out<'_, c_int>, device: c_int) {
        let capability = properties::capability();
        check(device).and_then(|()| give(major, capability.0)).and_then(|()| give(minor, capability.1))
    }
    fn hipDeviceCanAccessPeer(out: Out<'_, c_int>, device: c_int, peer: c_int) {
        check(device).and(check(peer)).and_then(|()| give(out, 0))
    }
    fn hipDeviceEnablePeerAccess | hipDeviceDisablePeerAccess() { Err(Error::InvalidDevice) }

    fn hipSetDeviceFlags(flags: c_uint) {
        FLAGS.store(flags, Relaxed);
        Ok(())
    }
    fn hipGetDeviceFlags(out: Out<'_, c_uint>) { give(out, FLAGS.load(Relaxed)) }
    fn hipDeviceSetCacheConfig(preference: c_uint) {
        CACHE_PREFERENCE.store(preference, Relaxed);
        Ok(())
    }
    fn hipDeviceGetCacheConfig(out: Out<'_, c_uint>) { give(out, CACHE_PREFERENCE.load(Relaxed)) }
    /// Banks are always of four bytes.
    fn hipDeviceGetSharedMemConfig(out: Out<'_, c_uint>) { give(out, 1) }
    fn hipDeviceSetSharedMemConfig | hipProfilerStart | hipProfilerStop() { Ok(()) }
    fn hipDeviceGetLimit(out: Out<'_, usize>, number: c_uint) { give(out, limit(number)?.load(Relaxed)) }
    fn hipDeviceSetLimit(number: c_uint, value: usize) {
        require(number != 0 || value <= LARGEST_STACK, Error::InvalidValue)?;
        limit(number).map(|limit| limit.store(value, Relaxed))
    }

    fn hipCtxCreate(out: Out<'_, Handle>, _: c_uint, device: c_int) { check(device).and_then(|()| give(out, CONTEXT)) }
    fn hipDevicePrimaryCtxRetain(out: Out<'_, Handle>, device: c_int) { check(device).and_then(|()| give(out, CONTEXT)) }
    fn hipCtxGetCurrent | hipCtxPopCurrent(out: Out<'_, Handle>) {
        offer(out, CONTEXT);
        Ok(())
    }
    fn hipCtxSetCurrent | hipCtxPushCurrent | hipCtxDestroy(context: Handle) {
        require(context == CONTEXT || context == 0, Error::InvalidContext)
    }
    fn hipDevicePrimaryCtxGetState(device: c_int, flags: Out<'_, c_uint>, is_active: Out<'_, c_int>) {
        check(device).and_then(|()| give(flags, FLAGS.load(Relaxed))).and_then(|()| give(is_active, 1))
    }
}
