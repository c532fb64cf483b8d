//! Trees that would take for ever if some step were exponential or quadratic in them.

use crate::support::*;

#[test]
fn tangled_links_are_walked_once() {
    let sandbox = Sandbox::with(&[("src/a.c", ""), ("tangle/30/b.c", "")]);
    for level in 0..30 {
        for name in ["left", "right"] {
            sandbox.link(&format!("tangle/{level}/{name}"), format!("../{}", level + 1));
        }
    }
    sandbox.link("src/tangle", "../tangle");
    assert_eq!(sandbox.build("cpu").succeeds().compiled(), 2);
    sandbox.hipify().succeeds();
}

#[test]
fn many_include_folders_keep_their_order() {
    let sandbox =
        Sandbox::with(&[("src/main.c", "#include <sub/v.h>\n#include <../up.h>\nint main(void) { return V; }")]);
    let mut flags = Vec::new();
    for number in 0..30 {
        sandbox.write(&format!("src/{number}/inc/other{number}.h"), "");
        flags.push(format!("-Isrc/{number}/inc"));
    }
    sandbox.write("src/29/up.h", "");
    for number in [20, 10] {
        sandbox.write(&format!("src/{number}/inc/sub/v.h"), format!("#define V {number}"));
        let build = sandbox.build("rocm").args(&["--kind", "executable"]);
        assert_eq!(super::status_of(flags.iter().fold(build, Call::arg)), number);
    }
}
