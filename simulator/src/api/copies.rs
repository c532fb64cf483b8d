//! Copying and filling. The device's side must lie in one allocation; the host's is the caller's word.

use std::ffi::c_int;

use super::memory::{Extent, Pitched};
use super::status::{Error, Status, require};
use super::{Handle, modules, streams};
use crate::machine::allocations;

/// The last of the usual directions, and one that HIP 6 added.
const INFERRED: c_int = 4;
const ON_DEVICE_BY_DMA: c_int = 1024;

#[repr(C)]
struct Copy3d {
    source_array: Handle,
    source_position: Extent,
    source: Pitched,
    destination_array: Handle,
    destination_position: Extent,
    destination: Pitched,
    extent: Extent,
    direction: c_int,
}

fn check(address: u64, size: usize, must_be_on_device: bool) -> Status {
    let fits = match allocations::containing(address) {
        Some(allocation) => allocation.holds(address, size as u64),
        None => address != 0 && !must_be_on_device && !allocations::is_near_any(address),
    };
    require(fits, Error::InvalidValue)
}

/// HIP goes by where the pointers lead, whichever direction is named.
fn copy(to: u64, from: u64, size: usize, direction: c_int) -> Status {
    require(matches!(direction, 0..=INFERRED | ON_DEVICE_BY_DMA), Error::InvalidMemcpyDirection)?;
    if size > 0 {
        check(to, size, false).and(check(from, size, false))?;
        // SAFETY: each side is in an allocation of ours, or is the caller's own memory.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, size) };
    }
    Ok(())
}

fn fill<T: Copy>(to: u64, value: T, count: usize) -> Status {
    if count > 0 {
        check(to, count.saturating_mul(size_of::<T>()), true)?;
        // SAFETY: the range is in an allocation.
        (0..count).for_each(|index| unsafe { (to as *mut T).add(index).write_unaligned(value) });
    }
    Ok(())
}

/// The address of each row of a box.
fn rows(memory: Pitched, Extent(x, y, z): Extent, Extent(width, height, depth): Extent) -> Result<Vec<u64>, Error> {
    require(x.saturating_add(width) <= memory.pitch, Error::InvalidPitchValue)?;
    let row =
        |layer: usize, row: usize| memory.address + (((z + layer) * memory.height + y + row) * memory.pitch + x) as u64;
    Ok((0..depth).flat_map(|layer| (0..height).map(move |index| row(layer, index))).collect())
}

fn plane(address: u64, pitch: usize, width: usize, height: usize) -> Result<Vec<u64>, Error> {
    rows(Pitched { address, pitch, width, height }, Extent(0, 0, 0), Extent(width, height, 1))
}

fn copy_rows(to: Vec<u64>, from: Vec<u64>, width: usize, direction: c_int) -> Status {
    to.into_iter().zip(from).try_for_each(|(to, from)| copy(to, from, width, direction))
}

fn copy_box(copy: Option<&Copy3d>) -> Status {
    let copy = copy.filter(|copy| copy.source_array == 0 && copy.destination_array == 0).ok_or(Error::InvalidValue)?;
    let to = rows(copy.destination, copy.destination_position, copy.extent)?;
    copy_rows(to, rows(copy.source, copy.source_position, copy.extent)?, copy.extent.0, copy.direction)
}

fn fill_rows(rows: Vec<u64>, value: c_int, width: usize) -> Status {
    rows.into_iter().try_for_each(|row| fill(row, value as u8, width))
}

fn in_variable(symbol: Handle, offset: usize, size: usize) -> Result<u64, Error> {
    let (address, length) = modules::variable(symbol)?;
    require(offset.saturating_add(size) as u64 <= length, Error::InvalidValue).map(|()| address + offset as u64)
}

/// Exports each call twice: as it is, and with a stream after its parameters.
macro_rules! also_on_a_stream {
    ($(fn $($name:ident)|+, $($on_stream:ident)|+ ($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        hip! { fn $($name)|+($($parameter: $type),*) $body }
        hip! { fn $($on_stream)|+($($parameter: $type,)* stream: Handle) { streams::check(stream)?; $body } }
    )*};
}

also_on_a_stream! {
    fn hipMemcpy | hipMemcpy_spt, hipMemcpyAsync | hipMemcpyAsync_spt | hipMemcpyWithStream(to: u64, from: u64, size: usize, direction: c_int) {
        copy(to, from, size, direction)
    }
    fn hipMemcpyHtoD, hipMemcpyHtoDAsync(to: u64, from: u64, size: usize) { copy(to, from, size, INFERRED) }
    fn hipMemcpyDtoH, hipMemcpyDtoHAsync(to: u64, from: u64, size: usize) { copy(to, from, size, INFERRED) }
    fn hipMemcpyDtoD, hipMemcpyDtoDAsync(to: u64, from: u64, size: usize) { copy(to, from, size, INFERRED) }
    fn hipMemcpyPeer, hipMemcpyPeerAsync(to: u64, to_device: c_int, from: u64, from_device: c_int, size: usize) {
        require(to_device == 0 && from_device == 0, Error::InvalidDevice)?;
        copy(to, from, size, INFERRED)
    }
    fn hipMemcpy2D | hipMemcpy2D_spt, hipMemcpy2DAsync | hipMemcpy2DAsync_spt(
        to: u64, to_pitch: usize, from: u64, from_pitch: usize, width: usize, height: usize, direction: c_int
    ) {
        copy_rows(plane(to, to_pitch, width, height)?, plane(from, from_pitch, width, height)?, width, direction)
    }
    fn hipMemcpy3D | hipMemcpy3D_spt, hipMemcpy3DAsync | hipMemcpy3DAsync_spt(parameters: Option<&Copy3d>) { copy_box(parameters) }
    fn hipMemcpyToSymbol | hipMemcpyToSymbol_spt, hipMemcpyToSymbolAsync | hipMemcpyToSymbolAsync_spt(symbol: Handle, from: u64, size: usize, offset: usize, direction: c_int) {
        copy(in_variable(symbol, offset, size)?, from, size, direction)
    }
    fn hipMemcpyFromSymbol | hipMemcpyFromSymbol_spt, hipMemcpyFromSymbolAsync | hipMemcpyFromSymbolAsync_spt(to: u64, symbol: Handle, size: usize, offset: usize, direction: c_int) {
        copy(to, in_variable(symbol, offset, size)?, size, direction)
    }
    fn hipMemset | hipMemset_spt, hipMemsetAsync | hipMemsetAsync_spt(to: u64, value: c_int, size: usize) { fill(to, value as u8, size) }
    fn hipMemsetD8, hipMemsetD8Async(to: u64, value: u8, count: usize) { fill(to, value, count) }
    fn hipMemsetD16, hipMemsetD16Async(to: u64, value: u16, count: usize) { fill(to, value, count) }
    fn hipMemsetD32, hipMemsetD32Async(to: u64, value: u32, count: usize) { fill(to, value, count) }
    fn hipMemset2D | hipMemset2D_spt, hipMemset2DAsync | hipMemset2DAsync_spt(to: u64, pitch: usize, value: c_int, width: usize, height: usize) {
        fill_rows(plane(to, pitch, width, height)?, value, width)
    }
    fn hipMemset3D | hipMemset3D_spt, hipMemset3DAsync | hipMemset3DAsync_spt(to: Pitched, value: c_int, extent: Extent) {
        fill_rows(rows(to, Extent(0, 0, 0), extent)?, value, extent.0)
    }
}
