//! Allocating and freeing, and what is known of a pointer.

use std::ffi::{c_int, c_uint};

use super::status::{Error, Status, require};
use super::{Handle, Out, give, idle_device, offer, process, streams};
use crate::machine::allocations::{self, Allocation, Kind};
use crate::session;

pub const ALIGNMENT: usize = 256;
const PINNED_ALIGNMENT: usize = 4096;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pitched {
    pub address: u64,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}

/// A size or a position. The first is in bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extent(pub usize, pub usize, pub usize);

#[repr(C)]
struct PointerAttributes {
    memory_type: c_int,
    device: c_int,
    device_pointer: u64,
    host_pointer: u64,
    is_managed: c_int,
    flags: c_uint,
}

pub fn total() -> u64 {
    session::model().memory_gib << 30
}

fn reserve(size: usize, kind: Kind, flags: c_uint) -> Result<u64, Error> {
    require(size as u64 <= total(), Error::OutOfMemory)?;
    let alignment = if kind == Kind::Device { ALIGNMENT } else { PINNED_ALIGNMENT };
    if size == 0 { Ok(0) } else { allocations::allocate(size, alignment, kind, flags).ok_or(Error::OutOfMemory) }
}

fn allocate(out: Out<'_, u64>, size: usize, kind: Kind, flags: c_uint) -> Status {
    let out = out.ok_or(Error::InvalidValue)?.write(0);
    reserve(size, kind, flags).map(|address| *out = address)
}

fn reserve_rows(Extent(width, height, depth): Extent) -> Result<Pitched, Error> {
    let pitch = width.checked_next_multiple_of(ALIGNMENT).ok_or(Error::OutOfMemory)?;
    let address = reserve(pitch.saturating_mul(height).saturating_mul(depth), Kind::Device, 0)?;
    Ok(Pitched { address, pitch, width, height })
}

fn free(address: u64) -> Status {
    let _idle = idle_device();
    require(
        address == 0 || allocations::free(address, &[Kind::Device, Kind::Managed, Kind::Pinned]),
        Error::InvalidValue,
    )
}

fn known(address: u64) -> Result<Allocation, Error> {
    allocations::containing(address).ok_or(Error::InvalidValue)
}

fn attributes(address: u64) -> Result<PointerAttributes, Error> {
    let is_old = process::hip_major() == 5;
    let Some(Allocation { kind, flags, .. }) = allocations::containing(address) else {
        require(!is_old, Error::InvalidValue)?;
        return Ok(PointerAttributes {
            memory_type: 0,
            device: -2,
            device_pointer: 0,
            host_pointer: 0,
            is_managed: 0,
            flags: 0,
        });
    };
    let memory_type = match (kind, is_old) {
        (Kind::Pinned | Kind::Registered | Kind::Managed, true) => 0,
        (_, true) | (Kind::Pinned | Kind::Registered, false) => 1,
        (Kind::Managed, false) => 3,
        (_, false) => 2,
    };
    let host_pointer = if matches!(kind, Kind::Device | Kind::Module) { 0 } else { address };
    let is_managed = (kind == Kind::Managed).into();
    Ok(PointerAttributes { memory_type, device: 0, device_pointer: address, host_pointer, is_managed, flags })
}

hip! {
    fn hipMalloc | hipExtMallocWithFlags(out: Out<'_, u64>, size: usize) { allocate(out, size, Kind::Device, 0) }
    fn hipMallocAsync(out: Out<'_, u64>, size: usize, stream: Handle) {
        streams::check(stream)?;
        allocate(out, size, Kind::Device, 0)
    }
    fn hipMallocManaged(out: Out<'_, u64>, size: usize, flags: c_uint) { allocate(out, size, Kind::Managed, flags) }
    fn hipHostMalloc | hipHostAlloc(out: Out<'_, u64>, size: usize, flags: c_uint) { allocate(out, size, Kind::Pinned, flags) }
    fn hipMallocHost | hipMemAllocHost(out: Out<'_, u64>, size: usize) { allocate(out, size, Kind::Pinned, 0) }
    fn hipMallocPitch | hipMemAllocPitch(out: Out<'_, u64>, pitch: Out<'_, usize>, width: usize, height: usize) {
        let rows = reserve_rows(Extent(width, height, 1))?;
        give(out, rows.address).and(give(pitch, rows.pitch))
    }
    fn hipMalloc3D(out: Out<'_, Pitched>, extent: Extent) { give(out, reserve_rows(extent)?) }
    fn hipFree | hipHostFree | hipFreeHost(address: u64) { free(address) }
    fn hipFreeAsync(address: u64, stream: Handle) { streams::check(stream).and_then(|()| free(address)) }

    fn hipHostRegister(address: u64, size: u64, flags: c_uint) {
        require(address != 0 && size != 0 && address.checked_add(size).is_some(), Error::InvalidValue)?;
        let overlaps = |other: &Allocation| other.start < address + size && address < other.range().end;
        require(!allocations::all().iter().any(overlaps), Error::HostMemoryAlreadyRegistered)?;
        allocations::register(address, size, flags);
        Ok(())
    }
    fn hipHostUnregister(address: u64) {
        let _idle = idle_device();
        require(allocations::free(address, &[Kind::Registered]), Error::HostMemoryNotRegistered)
    }
    fn hipHostGetDevicePointer(out: Out<'_, u64>, address: u64) { known(address).and_then(|_| give(out, address)) }
    fn hipHostGetFlags(out: Out<'_, c_uint>, address: u64) { give(out, known(address)?.flags) }

    fn hipPointerGetAttributes(out: Out<'_, PointerAttributes>, address: u64) { give(out, attributes(address)?) }
    fn hipMemPtrGetInfo(address: u64, size: Out<'_, u64>) { give(size, known(address)?.size) }
    fn hipMemGetAddressRange(start: Out<'_, u64>, size: Out<'_, u64>, address: u64) {
        let allocation = known(address).or(Err(Error::NotFound))?;
        offer(start, allocation.start);
        offer(size, allocation.size);
        Ok(())
    }
    fn hipMemGetInfo(free: Out<'_, u64>, all: Out<'_, u64>) {
        let used: u64 = allocations::all().iter().filter(|it| it.kind == Kind::Device).map(|it| it.size).sum();
        offer(free, total().saturating_sub(used));
        offer(all, total());
        Ok(())
    }
    /// Where managed memory lives changes only the speed.
    fn hipMemPrefetchAsync | hipMemPrefetchAsync_v2 | hipMemAdvise | hipMemAdvise_v2(address: u64, size: u64) {
        require(known(address)?.holds(address, size), Error::InvalidValue)
    }
    fn hipStreamAttachMemAsync(stream: Handle, address: u64) { streams::check(stream).and(known(address).map(drop)) }
}
