//! Prints the focal loss of a few logits, from the operator's CPU version, which every backend's library has.

use std::process::ExitCode;

#[allow(dead_code, non_camel_case_types, non_upper_case_globals)]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use kernels::*;

const CLASSES: usize = 2;

fn focal_loss(logits: &[[f32; CLASSES]], labels: &[i64]) -> Result<Vec<[f32; CLASSES]>, kw_status> {
    assert_eq!(logits.len(), labels.len());
    let context = kw_context { device: kw_device_KW_CPU, stream: std::ptr::null_mut() };
    let params =
        kw_focal_loss_params { samples: labels.len() as i64, classes: CLASSES as i64, gamma: 2.0, alpha: 0.25 };
    let mut loss = vec![[0.0; CLASSES]; labels.len()];
    let (input, output) = (logits.as_flattened().as_ptr(), loss.as_flattened_mut().as_mut_ptr());
    // SAFETY: the arrays have the sizes that `params` states, and the weights may be null.
    let status =
        unsafe { kw_sigmoid_focal_loss_forward(context, params, input, labels.as_ptr(), std::ptr::null(), output) };
    if status == kw_status_KW_OK { Ok(loss) } else { Err(status) }
}

fn main() -> ExitCode {
    println!("built with {} GPU code", if cfg!(kernelwright_backend = "cpu") { "no" } else { "its" });
    match focal_loss(&[[0.0, 0.0], [2.0, -1.0]], &[0, 1]) {
        Ok(loss) => {
            println!("{loss:.4?}");
            ExitCode::SUCCESS
        }
        Err(status) => {
            eprintln!("the operator failed with status {status}");
            ExitCode::FAILURE
        }
    }
}
