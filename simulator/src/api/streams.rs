//! Streams and events. Work is done in the order of the calls, which satisfies every stream and every wait.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::status::{Error, Status, require};
use super::{Handle, Out, give, lock, offer};

/// The null stream, and the handles for the legacy stream and each thread's own.
const BUILT_IN: std::ops::RangeInclusive<Handle> = 0..=2;
const PRIORITIES: (c_int, c_int) = (1, -1);
const NO_TIMING: c_uint = 2;

/// Each one's flags and priority.
static STREAMS: Mutex<BTreeMap<Handle, (c_uint, c_int)>> = Mutex::new(BTreeMap::new());
/// Each one's flags, and when it was recorded.
static EVENTS: Mutex<BTreeMap<Handle, (c_uint, Option<Instant>)>> = Mutex::new(BTreeMap::new());

/// None is given out twice, so a stale one is always found out.
pub fn new_handle() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

fn stream(handle: Handle) -> Result<(c_uint, c_int), Error> {
    if BUILT_IN.contains(&handle) {
        Ok((0, 0))
    } else {
        lock(&STREAMS).get(&handle).copied().ok_or(Error::InvalidHandle)
    }
}

pub fn check(handle: Handle) -> Status {
    stream(handle).map(drop)
}

fn event(handle: Handle) -> Result<(c_uint, Option<Instant>), Error> {
    lock(&EVENTS).get(&handle).copied().ok_or(Error::InvalidHandle)
}

pub fn record(event: Handle) -> Status {
    lock(&EVENTS).get_mut(&event).ok_or(Error::InvalidHandle)?.1 = Some(Instant::now());
    Ok(())
}

fn create<T>(table: &Mutex<BTreeMap<Handle, T>>, out: Out<'_, Handle>, state: T) -> Status {
    let handle = new_handle();
    give(out, handle)?;
    lock(table).insert(handle, state);
    Ok(())
}

hip! {
    fn hipStreamCreate(out: Out<'_, Handle>) { create(&STREAMS, out, (0, 0)) }
    fn hipStreamCreateWithFlags(out: Out<'_, Handle>, flags: c_uint) { create(&STREAMS, out, (flags, 0)) }
    fn hipStreamCreateWithPriority(out: Out<'_, Handle>, flags: c_uint, priority: c_int) {
        create(&STREAMS, out, (flags, priority.clamp(PRIORITIES.1, PRIORITIES.0)))
    }
    fn hipStreamDestroy(handle: Handle) { lock(&STREAMS).remove(&handle).map(drop).ok_or(Error::InvalidHandle) }
    fn hipStreamSynchronize | hipStreamSynchronize_spt | hipStreamQuery | hipStreamQuery_spt(handle: Handle) { check(handle) }
    fn hipStreamWaitEvent | hipStreamWaitEvent_spt(handle: Handle, awaited: Handle) { check(handle).and(event(awaited).map(drop)) }
    fn hipStreamGetFlags | hipStreamGetFlags_spt(handle: Handle, out: Out<'_, c_uint>) { give(out, stream(handle)?.0) }
    fn hipStreamGetPriority | hipStreamGetPriority_spt(handle: Handle, out: Out<'_, c_int>) { give(out, stream(handle)?.1) }
    fn hipStreamGetDevice(handle: Handle, out: Out<'_, c_int>) { check(handle).and_then(|()| give(out, 0)) }
    /// No capture can begin.
    fn hipStreamIsCapturing | hipStreamIsCapturing_spt | hipStreamGetCaptureInfo | hipStreamGetCaptureInfo_spt | hipStreamGetCaptureInfo_v2 | hipStreamGetCaptureInfo_v2_spt(handle: Handle, out: Out<'_, c_int>) {
        check(handle).and_then(|()| give(out, 0))
    }
    fn hipDeviceGetStreamPriorityRange(least: Out<'_, c_int>, greatest: Out<'_, c_int>) {
        offer(least, PRIORITIES.0);
        offer(greatest, PRIORITIES.1);
        Ok(())
    }
    fn hipStreamAddCallback | hipStreamAddCallback_spt(handle: Handle, callback: Option<extern "C" fn(Handle, c_int, usize)>, data: usize) {
        check(handle)?;
        callback.map(|callback| callback(handle, 0, data)).ok_or(Error::InvalidValue)
    }
    fn hipLaunchHostFunc | hipLaunchHostFunc_spt(handle: Handle, function: Option<extern "C" fn(usize)>, data: usize) {
        check(handle)?;
        function.map(|function| function(data)).ok_or(Error::InvalidValue)
    }

    fn hipEventCreate(out: Out<'_, Handle>) { create(&EVENTS, out, (0, None)) }
    fn hipEventCreateWithFlags(out: Out<'_, Handle>, flags: c_uint) { create(&EVENTS, out, (flags, None)) }
    fn hipEventDestroy(handle: Handle) { lock(&EVENTS).remove(&handle).map(drop).ok_or(Error::InvalidHandle) }
    fn hipEventRecord | hipEventRecord_spt | hipEventRecordWithFlags(handle: Handle, stream: Handle) { check(stream).and_then(|()| record(handle)) }
    fn hipEventSynchronize | hipEventQuery(handle: Handle) { event(handle).map(drop) }
    fn hipEventElapsedTime(out: Out<'_, f32>, start: Handle, end: Handle) {
        let time = |handle: Handle| {
            let (flags, time) = event(handle)?;
            require(flags & NO_TIMING == 0, Error::InvalidHandle).and(time.ok_or(Error::InvalidHandle))
        };
        let (start, end) = (time(start)?, time(end)?);
        give(out, 1000.0 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
}
