//! What build systems ask of nvcc, in the forms that they parse.

use super::call::Call;
use crate::options::Step;
use crate::toolkit::contents::CONTENTS;
use crate::toolkit::settings::{INCLUDE_FOLDER, LIBRARY_FOLDER, Settings};

/// `None` if the call asks for more than text.
pub fn to(call: &Call, settings: &Settings) -> Option<String> {
    let list = |start| CONTENTS.capabilities.iter().map(|number| format!("{start}_{number}\n")).collect();
    match call.step? {
        Step::Version => Some(version()),
        Step::ListCodes => Some(list("sm")),
        Step::ListArchs => Some(list("compute")),
        Step::Help => Some(format!(
            "Usage: nvcc [options] <inputfile>\n\nThis is kernelwright, standing in for nvcc {}. It takes nvcc's options, and builds for {}.\n\
             It was made in {} by `kernelwright toolkit`. --gpu-architecture sets __CUDA_ARCH__, and takes:\n{}",
            CONTENTS.release,
            settings.archs.join(", "),
            settings.folder.display(),
            list("sm")
        )),
        _ => None,
    }
}

/// The first line and the fourth are what build systems look for. Meson reads on from the last capital V.
fn version() -> String {
    let (release, own) = (CONTENTS.release, env!("CARGO_PKG_VERSION"));
    format!(
        "nvcc: NVIDIA (R) Cuda compiler driver\nThis is a stand-in that builds for AMD GPUs, and no product of that company\n\
         Built on kernelwright {own}\nCuda compilation tools, release {release}, V{release}.0\nBuild cuda_{release}.r{release}/kernelwright\n"
    )
}

/// The option that finds the toolkit's libraries. CMake knows the link by this very text.
pub fn library_search(settings: &Settings) -> String {
    format!("-L{}", settings.folder.join(LIBRARY_FOLDER).display())
}

/// The lines with which `-v` begins.
pub fn variables(call: &Call, settings: &Settings) -> [String; 5] {
    let folder = settings.folder.display();
    [
        format!("TOP={folder}"),
        format!("NVVMIR_LIBRARY_DIR={folder}/nvvm/libdevice"),
        format!("INCLUDES=\"-I{folder}/{INCLUDE_FOLDER}\""),
        format!("LIBRARIES={}", crate::host::process::quote(&library_search(settings))),
        format!("kernelwright -arch compute_{} --offload-arch={}", call.capability, settings.archs.join(",")),
    ]
}
