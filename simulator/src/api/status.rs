//! Error codes.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};

use super::process;

macro_rules! errors {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(dead_code, reason = "programs ask for the names of errors that never happen here")]
        pub enum Error {
            $($name = $code),*
        }

        fn words(code: c_int) -> (&'static str, &'static CStr) {
            match code {
                0 => ("hipSuccess\0", c"no error"),
                $($code => (concat!("hipError", stringify!($name), "\0"), $text),)*
                _ => ("hipErrorUnknown\0", c"unknown error"),
            }
        }
    };
}

errors! {
    InvalidValue = 1, c"invalid argument";
    OutOfMemory = 2, c"out of memory";
    NotInitialized = 3, c"initialization error";
    InvalidConfiguration = 9, c"invalid configuration argument";
    InvalidPitchValue = 12, c"invalid pitch argument";
    InvalidSymbol = 13, c"invalid device symbol";
    InvalidDevicePointer = 17, c"invalid device pointer";
    InvalidMemcpyDirection = 21, c"invalid copy direction for memcpy";
    InsufficientDriver = 35, c"driver version is insufficient for runtime version";
    MissingConfiguration = 52, c"__global__ function call is not configured";
    InvalidDeviceFunction = 98, c"invalid device function";
    NoDevice = 100, c"no ROCm-capable device is detected";
    InvalidDevice = 101, c"invalid device ordinal";
    InvalidImage = 200, c"device kernel image is invalid";
    InvalidContext = 201, c"invalid device context";
    NoBinaryForGpu = 209, c"no kernel image is available for execution on the device";
    UnsupportedLimit = 215, c"limit is not supported on this architecture";
    FileNotFound = 301, c"file not found";
    InvalidHandle = 400, c"invalid resource handle";
    NotFound = 500, c"named symbol not found";
    NotReady = 600, c"device not ready";
    IllegalAddress = 700, c"an illegal memory access was encountered";
    LaunchOutOfResources = 701, c"too many resources requested for launch";
    Assert = 710, c"device-side assert triggered";
    HostMemoryAlreadyRegistered = 712, c"part or all of the requested memory range is already mapped";
    HostMemoryNotRegistered = 713, c"pointer does not correspond to a registered memory region";
    LaunchFailure = 719, c"unspecified launch failure";
    CooperativeLaunchTooLarge = 720, c"too many blocks in cooperative launch";
    NotSupported = 801, c"operation not supported";
}

pub type Status = Result<(), Error>;

thread_local! {
    static LAST: Cell<c_int> = const { Cell::new(0) };
}

pub fn keep(call: impl FnOnce() -> Status) -> c_int {
    let code = call().map_or_else(|error| error as c_int, |()| 0);
    // Before HIP 7, the last error is the status of the last call, so a success clears it.
    if code != 0 || (LAST.get() != 0 && process::hip_major() < 7) {
        LAST.set(code);
    }
    code
}

pub fn require(holds: bool, error: Error) -> Status {
    if holds { Ok(()) } else { Err(error) }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> c_int {
    LAST.take()
}

#[unsafe(no_mangle)]
extern "C" fn hipExtGetLastError() -> c_int {
    LAST.take()
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> c_int {
    LAST.get()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(code: c_int) -> *const c_char {
    words(code).0.as_ptr().cast()
}

/// HIP 5.2 gives the name here too.
#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(code: c_int) -> *const c_char {
    if process::hip_major() == 5 { hipGetErrorName(code) } else { words(code).1.as_ptr() }
}

hip! {
    fn hipDrvGetErrorName(code: c_int, name: super::Out<'_, *const c_char>) { super::give(name, hipGetErrorName(code)) }
    fn hipDrvGetErrorString(code: c_int, text: super::Out<'_, *const c_char>) { super::give(text, hipGetErrorString(code)) }
}
