use super::{Compiler, Flags, Reach, Role};

fn parse(line: &str, written_for: Compiler) -> Flags {
    Flags::parse(&shlex::split(line).unwrap(), written_for)
}

fn respell(line: &str, from: Compiler, to: Compiler) -> String {
    parse(line, from).spell(to).join(" ")
}

#[test]
fn every_form_of_a_value_is_read() {
    let flags = parse(
        "-Ia -I b -I=c,d --include-path e -Xcompiler -iquote -Xcompiler f -isystem=g -include h/i.h",
        Compiler::Nvcc,
    );
    assert_eq!(flags.header_folders().collect::<String>(), "abcdefgh");
    for line in ["--threads 4", "--threads=4", "-t4", "-t=4", "-t 9 -t 4"] {
        assert_eq!(parse(line, Compiler::Nvcc).threads(6), 4, "{line}");
    }
    assert_eq!(parse("-t0", Compiler::Nvcc).threads(6), 6);
}

#[test]
fn only_nvcc_splits_at_commas() {
    let names = |compiler| -> Vec<_> {
        let flags = parse(r#"-DA=1,B -D 'C=1\,2' '-DD="x,y"' -UA"#, compiler);
        flags.defines(&[]).iter().map(ToString::to_string).collect()
    };
    assert_eq!(names(Compiler::Nvcc), ["B", "C=1,2", "D=\"x,y\""]);
    assert_eq!(names(Compiler::Hipcc), [r"C=1\,2", "D=\"x,y\""]);
}

#[test]
fn a_compiler_keeps_its_own_options_as_they_were_written() {
    let of_nvcc = "-O 2 -t4 -std c++17 --keep -Xptxas -v,-O3 -Werror reorder --unheard-of -I";
    assert_eq!(respell(of_nvcc, Compiler::Nvcc, Compiler::Nvcc), of_nvcc);
    let of_gcc = "-Werror -time -lib -e main -Xlinker -z,now -D A=1,2 -std=c11 -O -MD -target x -Xclang -include";
    assert_eq!(respell(of_gcc, Compiler::Gcc, Compiler::Gcc), of_gcc);
    let of_hipcc = "-Werror -munsafe-fp-atomics -mllvm -x=1 -fno-gpu-rdc -save-temps -x hip -Os";
    assert_eq!(respell(of_hipcc, Compiler::Hipcc, Compiler::Hipcc), of_hipcc);
}

#[test]
fn hipcc_gets_nvccs_options_in_its_own_words() {
    for (line, wanted) in [
        ("-t4 -extended-lambda --prec-div=false -std c++17 --keep -Xptxas -v -gencode arch=a,code=b", "-std=c++17"),
        ("--optimize 2 --define-macro A -noeh", "-O2 -DA -fno-exceptions"),
        ("-Xcompiler '-Wall -DB,-fopenmp'", "-Xarch_host -Wall -DB -Xarch_host -fopenmp"),
        ("-fmad=false --fmad true --default-stream=per-thread", "-fgpu-default-stream=per-thread"),
        ("-ftz false --use_fast_math", "-fgpu-flush-denormals-to-zero -fno-gpu-flush-denormals-to-zero"),
    ] {
        assert_eq!(respell(line, Compiler::Hipcc, Compiler::Hipcc), wanted);
    }
}

#[test]
fn nvcc_passes_gccs_options_on() {
    let wanted = r"-Xcompiler=-Wall -Xcompiler=-iquote -Xcompiler=a -Xcompiler=-fsanitize=a\,b";
    assert_eq!(respell("-Wall -iquote a -fsanitize=a,b", Compiler::Nvcc, Compiler::Nvcc), wanted);
}

#[test]
fn architectures_are_taken_only_from_the_compilers_own_options() {
    let line = "-gencode arch=compute_80,code=[sm_80,compute_80] -arch=sm_90 --offload-arch=gfx90a";
    let archs = |line, compiler| parse(line, compiler).take_archs(compiler);
    assert_eq!(archs(line, Compiler::Nvcc), ["sm_80", "compute_80", "sm_90+PTX"]);
    assert_eq!(archs(line, Compiler::Hipcc), ["gfx90a"]);
    assert_eq!(archs("-arch compute_70 -code sm_75", Compiler::Nvcc), ["sm_75"]);
}

#[test]
fn each_option_reaches_the_commands_that_need_it() {
    let flags = parse("-O2 --use_fast_math -lm,dl -Xcompiler -fopenmp,--param=a -Xlinker -z,now -MD", Compiler::Nvcc);
    assert_eq!(flags.reaching(Reach::Compiles).spell(Compiler::Gcc).join(" "), "-O2 -fopenmp --param=a");
    assert_eq!(
        flags.reaching(Reach::Link).spell(Compiler::Gcc).join(" "),
        "-lm -ldl -fopenmp -Xlinker -z -Xlinker now"
    );
    assert!(flags.reaching(Reach::Device).has(Role::FastMath));
}
