//! The memory that kernels may touch. A device pointer is an address of this process.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use memmap2::{MmapMut, MmapOptions};

use super::POISON;

/// Unused bytes on both sides of an allocation, so that a stray access does not land in the next.
const MARGIN: usize = 64 << 10;
/// Filling more than this would commit memory that a caching allocator may never use.
const POISON_LIMIT: usize = 256 << 20;
/// Freed addresses are not given out again until this many others have been freed.
const QUARANTINE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned,
    /// The program's own memory, after `hipHostRegister`.
    Registered,
    /// What `malloc` in kernels hands out in pieces.
    Heap,
    /// A code object, with its variables.
    Module,
    /// Kernel arguments and the like.
    Runtime,
}

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub start: u64,
    pub size: u64,
    pub kind: Kind,
    pub flags: u32,
}

impl Allocation {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.size
    }

    pub fn holds(&self, address: u64, size: u64) -> bool {
        address >= self.start && address.checked_add(size).is_some_and(|end| end <= self.range().end)
    }
}

struct Table {
    live: BTreeMap<u64, (Allocation, Option<MmapMut>)>,
    freed: VecDeque<(Allocation, MmapMut)>,
}

static TABLE: RwLock<Table> = RwLock::new(Table { live: BTreeMap::new(), freed: VecDeque::new() });

fn table() -> RwLockReadGuard<'static, Table> {
    TABLE.read().unwrap_or_else(PoisonError::into_inner)
}

fn table_mut() -> RwLockWriteGuard<'static, Table> {
    TABLE.write().unwrap_or_else(PoisonError::into_inner)
}

/// Memory for a program is poisoned, and the runtime's own is zero. `None` if the system has no room.
pub fn allocate(size: usize, alignment: usize, kind: Kind, flags: u32) -> Option<u64> {
    let length = size.checked_add(2 * MARGIN + alignment)?;
    let mut map = MmapOptions::new().len(length).no_reserve_swap().map_anon().ok()?;
    let base = map.as_mut_ptr() as usize;
    let start = (base + MARGIN).next_multiple_of(alignment);
    if matches!(kind, Kind::Device | Kind::Managed | Kind::Pinned | Kind::Heap) {
        map[start - base..][..size.min(POISON_LIMIT)].fill(POISON);
    }
    let allocation = Allocation { start: start as u64, size: size as u64, kind, flags };
    table_mut().live.insert(allocation.start, (allocation, Some(map)));
    Some(allocation.start)
}

/// Lets kernels touch memory that the program owns.
pub fn register(start: u64, size: u64, flags: u32) {
    table_mut().live.insert(start, (Allocation { start, size, kind: Kind::Registered, flags }, None));
}

/// Frees the allocation at `start`, if it is of one of these kinds.
pub fn free(start: u64, kinds: &[Kind]) -> bool {
    let mut table = table_mut();
    if !table.live.get(&start).is_some_and(|(allocation, _)| kinds.contains(&allocation.kind)) {
        return false;
    }
    if let Some((allocation, Some(map))) = table.live.remove(&start)
        && allocation.kind != Kind::Runtime
    {
        // SAFETY: nothing borrows the map, whose pages go back to the system while its addresses stay taken.
        let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        table.freed.push_back((allocation, map));
        if table.freed.len() > QUARANTINE {
            table.freed.pop_front();
        }
    }
    true
}

pub fn containing(address: u64) -> Option<Allocation> {
    let table = table();
    let (_, (allocation, _)) = table.live.range(..=address).next_back()?;
    allocation.range().contains(&address).then_some(*allocation)
}

/// Whether an address that is in no allocation is in the margin of one, or in one that has been freed.
pub fn is_near_any(address: u64) -> bool {
    let table = table();
    let (below, above) = (table.live.range(..=address).next_back(), table.live.range(address..).next());
    let neighbours = below.into_iter().chain(above).filter_map(|(_, (_, map))| map.as_ref());
    neighbours.chain(table.freed.iter().map(|(_, map)| map)).any(|map| map.as_ptr_range().contains(&(address as _)))
}

pub fn all() -> Vec<Allocation> {
    table().live.values().map(|(allocation, _)| *allocation).collect()
}

/// Where an address that is out of bounds lies, to follow "which is".
pub fn whereabouts(address: u64) -> String {
    let table = table();
    if let Some((freed, _)) = table.freed.iter().find(|(freed, _)| freed.range().contains(&address)) {
        return format!("in an allocation of {} bytes that has been freed", freed.size);
    }
    let distance = |near: &Allocation| near.start.saturating_sub(address).max(address.saturating_sub(near.range().end));
    let nearest = table.live.values().map(|(allocation, _)| *allocation).min_by_key(distance);
    match nearest.filter(|near| distance(near) < MARGIN as u64) {
        Some(near) if address < near.start => {
            format!("{} bytes before an allocation of {} bytes", near.start - address, near.size)
        }
        Some(near) => format!("at offset {} of an allocation of {} bytes", address - near.start, near.size),
        None if address < MARGIN as u64 => "a null pointer".to_owned(),
        None if (address >> 48) as u16 == u16::from_ne_bytes([POISON; 2]) => "a pointer that was never set".to_owned(),
        None => "in no device, managed or pinned allocation".to_owned(),
    }
}

/// Copies into memory that the simulator has allocated.
pub fn write(address: u64, bytes: &[u8]) -> Option<()> {
    containing(address).filter(|allocation| allocation.holds(address, bytes.len() as u64))?;
    // SAFETY: the range was just found to be allocated.
    unsafe { std::ptr::copy(bytes.as_ptr(), address as *mut u8, bytes.len()) };
    Some(())
}
