//! HIP's C interface. There is one device, and all work is complete when the call that asks for it returns.
//!
//! Every function here has the contract that HIP's headers give it, which is what makes its use of the caller's
//! pointers sound. A pointer to one value is taken as an `Option` of a reference, so only arrays need `unsafe`.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the names and the parameters are HIP's")]

/// Exports functions that return a status, which is kept for `hipGetLastError`. `a | b` exports one under two names,
/// as for the calls that end in `_spt`, which programs with a default stream for each thread use.
macro_rules! hip {
    ($($(#[$note:meta])* fn $($name:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $(hip!(@each [$($name)+] ($($parameters)*) $body);)*
    };
    (@each [$($name:ident)+] $parameters:tt $body:block) => {
        $(hip!(@one $name $parameters $body);)+
    };
    (@one $name:ident ($($parameter:tt: $type:ty),* $(,)?) $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> std::ffi::c_int {
            $crate::api::status::keep(|| $body)
        }
    };
}

mod copies;
mod device;
mod kernels;
mod memory;
mod modules;
mod not_written;
mod process;
mod properties;
mod status;
mod streams;

use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard, PoisonError};

use self::status::{Error, Status};

/// Where a call puts a result.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;
/// A pointer that is only passed on or looked up: a device address, a stream or a module.
type Handle = usize;

fn give<T>(out: Out<'_, T>, value: T) -> Status {
    out.ok_or(Error::InvalidValue)?.write(value);
    Ok(())
}

/// For a result that the caller need not want.
fn offer<T>(out: Out<'_, T>, value: T) {
    let _ = give(out, value);
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Held, shared, while a kernel runs, so that no memory is freed under it.
static RUNNING: std::sync::RwLock<()> = std::sync::RwLock::new(());

/// Waits for the kernels that the program's other threads have launched, and keeps others from starting.
fn idle_device() -> impl Sized {
    RUNNING.write().unwrap_or_else(PoisonError::into_inner)
}
