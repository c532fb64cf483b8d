//! Tells PTX from AMD's assembly and the host's.

use super::texts::UNKNOWN;

/// Instructions that, followed by a dot, occur in PTX and in no host's or AMD's assembly.
const PTX_INSTRUCTIONS: &str = "abs activemask add addc and applypriority atom bar barrier bfe bfi bfind bmsk bra brev \
    call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 fence fma \
    fns getctarank griddepcontrol isspacep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min \
    mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red redux rem rsqrt sad \
    selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stmatrix sub subc suld sust szext tanh tcgen05 \
    tensormap testp tex tld4 vabsdiff vabsdiff2 vabsdiff4 vadd2 vadd4 vavrg2 vavrg4 vmad vmax2 vmax4 vmin2 vmin4 vote \
    vset vset2 vset4 vsub2 vsub4 wgmma wmma xor";
const PTX_STATEMENTS: [&str; 5] = ["trap", "exit", "brkpt", ".reg", ".pragma"];

const PTX_TYPES: [&str; 12] = ["b16", "b32", "b64", "s16", "s32", "s64", "u16", "u32", "u64", "f16", "f32", "f64"];
const AMD_PREFIXES: [&str; 7] = ["v_", "s_", "ds_", "buffer_", "flat_", "global_", "scratch_"];

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| c.is_whitespace() || ";{}(),".contains(c)).filter(|word| !word.is_empty())
}

/// A register of PTX may have any name, but no instruction has one of AMD's.
pub fn is_amds(text: &str) -> bool {
    words(text).any(|word| AMD_PREFIXES.iter().any(|prefix| word.starts_with(prefix))) && !text.contains(".reg")
}

/// The first instruction of a statement's text, if that is PTX.
pub fn ptx_instruction(text: &str, is_for_device_only: impl Fn() -> bool) -> Option<String> {
    let words = words(text);
    let is_instruction = |word: &&str| match word.split_once('.') {
        Some((name, rest)) if name.ends_with(UNKNOWN) => rest.split('.').any(|suffix| PTX_TYPES.contains(&suffix)),
        Some((name, _)) => PTX_INSTRUCTIONS.split_whitespace().any(|known| known == name),
        None => false,
    };
    // A block that spans statements is opened or closed by one of these.
    if matches!(text.trim(), "{" | "}") {
        return Some(text.trim().to_owned());
    }
    let is_statement = |word: &&str| PTX_STATEMENTS.contains(word) || word.starts_with(".reg.");
    // In device code, whatever else ends in a semicolon is an instruction that is newer than our list.
    let other = || {
        let is_whole = text.trim_start().starts_with(|c: char| c.is_ascii_lowercase() || c == '{')
            && text.trim_end_matches([' ', '}']).ends_with(';');
        words.clone().next().filter(|_| is_whole && is_for_device_only())
    };
    let known = words.clone().find(is_instruction).or_else(|| words.clone().find(is_statement));
    known.or_else(other).map(str::to_owned)
}
