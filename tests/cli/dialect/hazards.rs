//! Code that builds and cannot work. The library's tests go through the spellings in `fixtures/hazards`.

use crate::support::*;

const SOURCE: &str = "\
__global__ void add(int* lock) { while (atomicExch(lock, 1)) {} }
__global__ void parent(int* lock) { add<<<1, 32>>>(lock); }
void run(int* lock) { add<<<1, 32, 80 * 1024>>>(lock); }
int tile(const cudaDeviceProp& device) { return device.major >= 8 ? 128 : 64; }
";

#[test]
fn each_hazard_is_named_at_its_line_and_stops_a_strict_translation() {
    let sandbox = Sandbox::with(&[("src/a.cu", SOURCE)]);
    let arguments = ["hipify", "src", "--out", "hip"];
    let said = sandbox.kernelwright(&arguments).succeeds().stderr;
    let mut rest = said.as_str();
    for (code, line) in
        [("spin-lock", 1), ("device-launch", 2), ("too-much-shared-memory", 3), ("compute-capability", 4)]
    {
        let at = rest.find(&format!("a.cu:{line}")).unwrap_or_else(|| panic!("{said}"));
        assert!(rest.contains(&format!("warning[{code}]")), "{said}");
        rest = &rest[at..];
    }
    sandbox.kernelwright(&arguments).arg("--strict").exits(1);
}
