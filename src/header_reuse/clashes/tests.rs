use super::super::batches::private_macros;
use super::super::library::Library;
use super::*;
use crate::sources::file::SourceFile;
use crate::sources::folder_index::SearchPath;
use crate::sources::graph::IncludeGraph;

const INCLUDE: &str = "#include \"shared.h\"\n";

/// Whether two units that both include `shared.h` can be batched in this order. `one.h` and `two.h` share a guard.
fn go_together(shared: &str, first: &str, second: &str) -> bool {
    go_together_on(true, shared, first, second)
}

fn go_together_on(is_device: bool, shared: &str, first: &str, second: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    write("shared.h", format!("#pragma once\n#include <cuda.h>\n{shared}\n"));
    for name in ["one", "two"] {
        write(&format!("{name}.h"), format!("#ifndef GUARD\n#define GUARD\nint {name}();\n#endif\n"));
    }
    std::fs::create_dir(folder.path().join("torch")).unwrap();
    write("torch/late.h", "#pragma once\n#include \"inner.h\"\n#define LATE 1\n// a\n".into());
    write("torch/inner.h", "#pragma once\nnamespace at { inline Tensor round(float x) { return hook(x); } }\n".into());
    write("torch/half.h", "#pragma once\n#include <cuda_fp16.h>\n".into());
    write("torch/stream.h", "#pragma once\n#include <cuda_runtime.h>\n".into());
    std::fs::create_dir(folder.path().join("toolkit")).unwrap();
    write("toolkit/cuda_fp16.h", "#include \"detail.h\"\n".into());
    write("toolkit/detail.h", "#ifdef SLOW_HALF\n#endif\n".into());
    let mut graph = IncludeGraph::default();
    let units = [("a.cu", first), ("b.cu", second)].map(|(name, text)| {
        let start = if text.contains(INCLUDE) { "" } else { INCLUDE };
        graph.load(&write(name, format!("{start}{text}\n"))).unwrap().unwrap()
    });
    graph.link(&SearchPath::default(), &[]).unwrap();
    let defines = graph.files().flat_map(|(_, file)| file.defines().map(|segment| file.macro_name(segment)));
    let knowledge = Knowledge {
        graph: &graph,
        given: &SourceFile::of_defines(&[]),
        library: &Library::read(
            [&[folder.path().join("torch")], &[folder.path().join("toolkit")]],
            [(&graph, &units.to_vec())].into_iter(),
            |_| None,
        ),
        pass: crate::unit::pass::Pass::first(crate::unit::pass::Compiler::Nvcc, Default::default(), is_device),
        project_macros: &defines.collect(),
    };
    match units.map(|unit| Footprint::of(&knowledge, unit, &private_macros(&graph, &units))) {
        [Some(first), Some(second)] => first.can_precede(&second),
        _ => false,
    }
}

#[test]
fn units_that_cannot_touch_go_together() {
    let kernel = |name| {
        format!(
            "template <class T, int N = 2> __global__ void __launch_bounds__(64) {name}(T* p) {{ int i = N; p[i] = f(i); }}"
        )
    };
    for (shared, first, second) in [
        ("__device__ inline int f(int i) { return i; }", kernel("a").as_str(), kernel("b").as_str()),
        ("#define N 1\nusing namespace std;", "int a = N;", "int b = N;"),
        ("", "#define N 1\nint a = N;", "#define N 1\nint b = N;"),
        ("", "using at::Tensor; Tensor a();", "using at::Tensor; Tensor b();"),
        ("", "namespace ns { namespace { struct A { int x; }; } }", "namespace ns { struct B { int x; }; }"),
        ("constexpr int n = 2; const float e = 1; enum E { X }; struct S; typedef int T;", "int a();", "int b();"),
        ("#ifdef OTHER\n#include <other.h>\n#endif", "#include <stdio.h>\nint a();", "#include <vector>\nint b();"),
        ("", "void a() { extern __shared__ float s[]; }", "void b() { extern __shared__ float s[]; }"),
        ("", "#if __CUDA_ARCH__ > 1\nvoid a(int) {\n#else\nvoid a(long) {\n#endif\n}", "extern \"C\" { int b(); }"),
        ("", "TORCH_LIBRARY_IMPL(x, CUDA, m) { m.impl(1); }", "TORCH_LIBRARY_IMPL(x, CUDA, m) { m.impl(2); }"),
        ("", "template <class T> T a(T); template <> int a<int>(int) {} template <> long a(long) {}", "int b();"),
        (
            "",
            "template <class T> struct A; template <> struct A<int> {}; template <class T> struct A<T*> {};",
            "int b();",
        ),
        ("", "#include <cuda_fp16.h>\n#include \"shared.h\"\nint a();", "int b();"),
        ("", "#define min(a, b) a", "int b() { return min(1, 2); }"),
        ("using at::Tensor;", "#define N 1\nint a();\n#include <late.h>", "int b();"),
        ("", "int a();", "int b();\n#include <late.h>\nint c = LATE;"),
        ("template <class T> T& registry() { static T all; return all; }", "int a();", "int b();"),
        ("int f(int x);", "int f(int x) { return x; }", "int b() { return f(1); }"),
        ("#if __cplusplus > 1 || __cpp_concepts\n#define API\n#endif", "#include <half.h>", "API int b();"),
        ("", "typedef enum { X } A;", "typedef int B;"),
        ("", "int a();", "using namespace std; int b();"),
        ("", "template <class T> struct A; template <> struct A<int> { int x; };", "int b(int x);"),
        ("", "int size();", "int b(V v) { return v.size() + std::size(v); }"),
        ("", "std::vector<int> a(std::map<int, long> m);", "std::vector<int> b(std::map<int, long> m);"),
    ] {
        assert!(go_together(shared, first, second), "{shared} | {first} | {second}");
    }
}

#[test]
fn units_that_could_change_each_other_stay_apart() {
    for (shared, first, second) in [
        ("", "#define MAXN 100\nint a[MAXN];", "#define MAXN 20\nint b[MAXN];"),
        ("", "#define MAXN 100\nint a[MAXN];\n#undef MAXN", "#define MAXN 20\nint b[MAXN];\n#undef MAXN"),
        ("", "#define N 1", "#ifndef N\n#define N 2\n#endif"),
        ("", "#if __CUDA_ARCH__\n#define N 1\n#endif", "#ifdef N\nint b;\n#endif"),
        ("", "#undef min\n#define min(a, b) a", "int b() { return min(1, 2); }"),
        ("#define CALL min(1, 2)", "#undef min\n#define min(a, b) a", "int b() { return CALL; }"),
        ("#define N 1", "#undef N", "int b = N;"),
        ("#define N 1\n#define M N", "#undef N\n#define N 2", "int b = M;"),
        ("#ifdef FAST\nint f();\n#endif", "#define FAST\n#include \"shared.h\"\n", "int b();"),
        ("", "#define NDEBUG", "void b() {}"),
        ("", "#include \"one.h\"", "#include \"two.h\""),
        ("", "struct Point { int x; };", "struct Point { long x; };"),
        ("", "static const int threads = 1, other = 2;", "void b() { f(other); }"),
        ("namespace n { int f(double); }", "namespace n { int f(int); }", "int b = n::f(1);"),
        ("", "int f(int);", "int b() { return ::f(1); }"),
        ("", "static union { int x; };", "int b() { return x; }"),
        ("", "enum { EPS };", "int b = EPS;"),
        ("", "typedef void (*Hook)(int);", "typedef int (*Hook)(int);"),
        ("int f(double);", "static int f(int) { return 1; }", "int b() { return f(1); }"),
        ("int f(double);\n#define MAKE(x) static int x##f(int);", "MAKE()", "int b() { return f(1); }"),
        ("template <class T> int g(T t) { return f(t); }", "int f(float2);", "int b = g(float2());"),
        ("", "namespace { using T = int; }", "namespace { using T = long; }"),
        ("", "using namespace std;", "float b() { return abs(1.5f); }"),
        ("", "using namespace std;", "float b() { return abs(1.5f); } using namespace std;"),
        ("", "float2 operator+(float2, float2);", "void b() {}"),
        ("", "template <> struct Traits<int> {};", "void b() {}"),
        ("", "template <class T> struct Traits<T*> {};", "void b() {}"),
        ("", "#pragma pack(1)", "struct B { char c; int i; };"),
        ("", "int a();\n#include <cuda_fp16.h>", "int b();"),
        ("", "#include <cuda_fp16.h>", "#define __CUDA_NO_HALF_OPERATORS__\n#include <cuda_fp16.h>"),
        ("", "#include <cuda_fp16.h>", "#ifdef __CUDA_FP16_H__\nint b();\n#endif"),
        (
            "template <class T> struct Traits; template <class T> int g() { return Traits<T>::n; }",
            "template <> struct Traits<int> {};",
            "int b = g<int>();",
        ),
        ("", "template <class T> struct hash; template <> struct std::hash<int*> {};", "int b();"),
        ("", "#include <unknown.h>", "#include <unknown.h>"),
        ("", "#define hook other\n#include <late.h>", "int b();"),
        ("", "int hook(float);\n#include <late.h>", "int b();"),
        ("", "using std::hook;\n#include <late.h>", "int b();"),
        ("", "using namespace std;\n#include <late.h>", "using namespace std;"),
        ("", "#pragma pack(1)\n#include <late.h>", "int b();"),
        ("", "int LATE;\n#include <late.h>", "int b();"),
        ("", "namespace n {\n#include <late.h>\n}", "int b();"),
        ("", "#if __CUDA_ARCH__\n#include <late.h>\n#endif", "int b();"),
        ("", "int a();\n#include <half.h>", "int b();"),
        ("#define CUB_WRAPPED_NAMESPACE own", "#include <late.h>", "int b();"),
        ("#define SLOW_HALF", "#include <half.h>", "int b();"),
        ("#ifdef __cpp_lib_span\n#define API\n#endif", "#include <half.h>", "int b();"),
        ("static int f(int x);", "static int f(int x) { return 1; }", "static int f(int x) { return 2; }"),
        ("int f(long x);", "int f(int x) { return x; }", "int b() { return f(1); }"),
        ("", "UNKNOWN_MACRO(x);", "int b();"),
        ("", "int a = __COUNTER__;", "int b();"),
        ("", "void a() { extern __shared__ float s[]; }", "void b() { extern __shared__ int s[]; }"),
        ("static __device__ int counter;", "int a();", "int b();"),
        ("__constant__ float table[4] = {1, 2};", "int a();", "int b();"),
        ("namespace { int next() { static int n; return n++; } }", "int a();", "int b();"),
        ("namespace { struct Ids { int next() { static int n; return n++; } }; }", "int a();", "int b();"),
        ("inline __device__ int next() { static int n; return n++; }", "int a();", "int b();"),
        ("inline C10_DEVICE int next() { static int n; return n++; }", "int a();", "int b();"),
        ("static int next() { static int n; return n++; }", "int a();", "int b();"),
        ("", "#if __CUDA_ARCH__ > 1\nvoid x(int) {\n#else\nvoid a(long) {\n#endif\n}", "void b() { x(1); }"),
        ("", "namespace open {", "int b();"),
    ] {
        assert!(!go_together(shared, first, second), "{shared} | {first} | {second}");
    }
}

#[test]
fn only_device_code_has_read_the_runtime_before_a_late_header() {
    let first = "int a();\n#include <stream.h>";
    assert!(go_together_on(true, "", first, "int b();"));
    assert!(!go_together_on(false, "", first, "int b();"));
}
