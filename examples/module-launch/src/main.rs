//! Opens HIP's runtime, as cudarc opens CUDA's driver, and runs an embedded module.

use std::error::Error;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use libloading::Library;

include!(concat!(env!("OUT_DIR"), "/kernels_device_code.rs"));

type Handle = *mut c_void;

/// Calls a function of the runtime, and returns from the caller if it fails.
macro_rules! call {
    ($runtime:ident.$name:ident($($argument:expr => $type:ty),*)) => {{
        let function = $runtime.get::<unsafe extern "C" fn($($type),*) -> i32>(stringify!($name).as_bytes())?;
        match function($($argument),*) {
            0 => {}
            status => return Err(format!("{} failed with status {status}", stringify!($name)).into()),
        }
    }};
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut values = [1.0_f32, 2.0, 3.0, 4.0];
    let (bytes, host) = (size_of_val(&values), values.as_mut_ptr().cast());
    let (mut module, mut kernel, mut memory) = (null_mut(), null_mut(), null_mut());
    let (mut factor, mut count) = (2.5_f32, values.len() as i32);
    // SAFETY: the types are those of hip_runtime_api.h, and the arguments those of the kernel.
    unsafe {
        let hip = Library::new("libamdhip64.so")?;
        call!(hip.hipModuleLoadData(&mut module => *mut Handle, SCALE.as_ptr() => *const u8));
        call!(hip.hipModuleGetFunction(&mut kernel => *mut Handle, module => Handle, c"scale".as_ptr() => *const c_char));
        call!(hip.hipMalloc(&mut memory => *mut Handle, bytes => usize));
        call!(hip.hipMemcpyHtoD(memory => Handle, host => Handle, bytes => usize));
        let mut arguments: [Handle; 3] = [(&raw mut memory).cast(), (&raw mut factor).cast(), (&raw mut count).cast()];
        call!(hip.hipModuleLaunchKernel(
            kernel => Handle,
            1 => u32, 1 => u32, 1 => u32,
            32 => u32, 1 => u32, 1 => u32,
            0 => u32, null_mut() => Handle, arguments.as_mut_ptr() => *mut Handle, null_mut() => *mut Handle
        ));
        call!(hip.hipMemcpyDtoH(host => Handle, memory => Handle, bytes => usize));
    }
    println!("{values:?}");
    Ok(())
}
