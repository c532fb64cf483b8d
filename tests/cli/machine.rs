//! Builds a program for a simulated GPU, the emulator or a real GPU, and runs it there.

use crate::support::*;

pub const ROCM_6: &str = "KERNELWRIGHT_TEST_ROCM6";
pub const ROCM_7: &str = "KERNELWRIGHT_TEST_ROCM7";
pub const HOPPER: &str = "sm_90";

/// Where a program is executed.
#[derive(Clone, Copy)]
pub enum Machine {
    /// The architectures, which must all print the same, and the variable that names the ROCm release, if that is not the system's.
    Amd(&'static str, Option<&'static str>),
    Emulator,
    /// A real H100 or H200, through nvcc. It judges the references themselves.
    Hopper,
}

pub const OLDEST_HIP: Machine = Machine::Amd("gfx90a", None);

impl Machine {
    /// Builds a program and runs it, and returns what it printed. Its host code is not worth optimising.
    pub fn execute(self, sandbox: &Sandbox, path: &str) -> String {
        let build = |backend| sandbox.build_at(path, backend).args(&["--kind", "executable"]);
        let run = |call: Call| sandbox.tool(call.env("CXXFLAGS", "-O0").succeeds().artifact(), &[]);
        let (archs, release) = match self {
            Self::Amd(archs, release) => (archs, release),
            Self::Emulator => return run(build("emulator")),
            Self::Hopper => return run(build("cuda").args(&["--arch", HOPPER, "-DON_HOPPER"])),
        };
        let with_release = |call: Call| release.into_iter().fold(call, |call, name| call.env("ROCM_PATH", extra(name)));
        let call = build("rocm").args(&["--arch", archs]).env("CXXFLAGS", "-O0").env("HIPFLAGS", "-Xarch_host -O0");
        let built = with_release(call).succeeds();
        assert!(!built.stdout.contains("matrix pass failed"), "{}", built.stdout);
        let program = built.artifact();
        let simulate = |arch| with_release(sandbox.kernelwright(&["simulate", "--arch", arch, "--", &program]));
        let mut outputs: Vec<_> = archs.split(',').map(|arch| simulate(arch).succeeds().stdout).collect();
        outputs.dedup();
        assert_eq!(outputs.len(), 1, "{outputs:?}");
        outputs.remove(0)
    }
}
