//! After any sequence of changes, an incremental build equals a clean one.

use std::collections::BTreeMap;

use super::manifest;
use crate::support::*;

const SEEDS: [u64; 2] = [1, 2];
const STEPS: usize = 20;

/// A fixed generator, so that a seed means the same changes for ever.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// Shell lines, in which `$1` is a new number each time. Each toggles something or gives it that number.
const CHANGES: [&str; 16] = [
    "echo \"int core(void) { return $1; }\" > src/core.c",
    "echo \"#define LOCAL $1\" > src/late/local.h",
    "rm src/early/local.h || echo \"#define LOCAL $1\" > src/early/local.h",
    "echo \"#define SYSTEM $1\" > 'sys tem/system.h'",
    "rm first/system.h || echo \"#define SYSTEM $1\" > first/system.h",
    "echo \"#define LINKED $1\" > store/$1.h; ln -sfn ../store/$1.h src/linked.h",
    "echo \"#define LINKED $1\" > src/linked.h",
    "rm src/parts/extra.c || echo \"int extra = $1;\" > src/parts/extra.c",
    "archive $1 lib",
    "rm first/libv.a || archive $1 first",
    "echo -DFLAG=$1 > flags",
    "printf $1 > data",
    "echo \"V$1 { global: *; };\" > exports",
    "sed -i 's/static/was/; s/shared/static/; s/was/shared/' src/kernelwright.toml",
    "echo oops > src/parts/broken.c",
    "for file in out/cpu-release/obj/*/*.o; do [ -e $file ] && echo $1 > $file; done; true",
];
const FUNCTIONS: &str =
    "archive() { echo \"int v(void) { return $1; }\" | gcc -c -fPIC -xc - -o v.o; ar rcsD $2/libv.a v.o; }";

fn change(sandbox: &Sandbox, line: &str, number: usize) {
    let script = format!("{FUNCTIONS}\n{line}\nfind . -path ./out -prune -o -type f -exec touch -d @1 {{}} +");
    sandbox.tool("sh", &["-c", &script, "sh", &number.to_string()]);
}

fn project() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.tool("mkdir", &["-p", "src/early", "src/late", "src/parts", "first", "sys tem", "store", "lib"]);
    let root = sandbox.root.display();
    let keys = format!(
        "kind = 'executable'\nsources = ['parts/*.c']\ninclude = ['early', 'late']\n\
         system-include = ['../first', '../sys tem']\nhost-flags = ['@{root}/flags']\nlibraries = ['core', 'v']\n\
         link-flags = ['-L{root}/first', '-L{root}/lib', '-rdynamic', '-Wl,--version-script={root}/exports']\n\
         [target.core]\nkind = 'static'\nsources = ['core.c']"
    );
    sandbox.write("src/kernelwright.toml", manifest(&keys));
    let main = "#include <local.h>\n#include <system.h>\n#include \"../linked.h\"\nint core(void), v(void);\n\
        int numbers[] = {LOCAL, SYSTEM, LINKED, FLAG};\nint main(void) { return core() + v(); }\n";
    sandbox.write("src/parts/main (1).c", main);
    sandbox.write("src/parts/data.c", format!("__asm__(\".data\\n.incbin \\\"{root}/data\\\"\\n.text\");"));
    [0, 1, 3, 5, 8, 10, 11, 12].into_iter().for_each(|index| change(&sandbox, CHANGES[index], 100));
    sandbox
}

/// The exit status, and a hash of everything that is published afterwards.
fn result(sandbox: &Sandbox, out: &str) -> (Option<i32>, BTreeMap<String, String>) {
    let status = sandbox.build("cpu").args(&["--out", out]).0.output().unwrap().status.code();
    let files = sandbox.snapshot(&format!("{out}/cpu-release")).into_iter();
    let hashes = files.map(|(path, (bytes, _))| (path.display().to_string(), blake3::hash(&bytes).to_string()));
    (status, hashes.filter(|(path, _)| path.starts_with("lib") || path.starts_with("bin/")).collect())
}

#[test]
fn an_incremental_build_equals_a_clean_one() {
    for seed in SEEDS {
        let (sandbox, mut random, mut done, mut successes) = (project(), Random(seed), Vec::new(), 0);
        for step in 0..STEPS {
            for _ in 0..=random.below(2) {
                done.push(CHANGES[random.below(CHANGES.len())]);
                change(&sandbox, done[done.len() - 1], 101 + done.len());
            }
            let clean = result(&sandbox, "clean");
            assert_eq!(result(&sandbox, "out"), clean, "seed {seed}, step {step}, after {done:#?}");
            successes += usize::from(clean.0 == Some(0));
            sandbox.tool("rm", &["-rf", "clean", "src/parts/broken.c"]);
        }
        assert!(successes > STEPS / 2, "seed {seed} compares too few artifacts");
    }
}
