//! `asm` statements, and which of them hold PTX.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::macro_uses::{defines, macros_leading_to, uses};
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::lexer::Kind;
use crate::sources::macros::parts;
use crate::sources::segments::Segment;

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
/// Stands for a word that only a macro's caller knows.
const UNKNOWN: &str = "…";
/// How deep macros are followed for a statement's text.
const NESTING_LIMIT: usize = 8;
/// No statement is longer, in tokens.
const STATEMENT_LIMIT: usize = 4096;

/// The parentheses of the `asm` statement at `keyword`, with all that they hold.
pub fn statement(file: &SourceFile, keyword: usize) -> Option<Range<usize>> {
    let limit = file.tokens.len().min(keyword + STATEMENT_LIMIT);
    let open = (keyword + 1..limit).take(4).find(|&token| !file.is_identifier(token) || token + 1 == limit)?;
    let is_statement = matches!(file.word(keyword), b"asm" | b"__asm" | b"__asm__") && file.word(open) == b"(";
    is_statement.then(|| file.closing_parenthesis(open, limit))?.map(|close| open..close + 1)
}

/// For each file, where it has PTX, with the first instruction there. `keywords` are each file's `asm` tokens.
pub fn find_ptx(graph: &IncludeGraph, keywords: &[&[usize]]) -> Vec<Vec<(usize, String)>> {
    let reader = TextReader { graph, macros: OnceCell::new() };
    let mut found = vec![Vec::new(); keywords.len()];
    let mut wrappers = Vec::new();
    for (id, file) in graph.files() {
        for &keyword in keywords[id] {
            let Some(text) = statement(file, keyword).map(|tokens| reader.template(file, tokens)) else { continue };
            match ptx_instruction(&text, || is_for_device_only(file, keyword)) {
                Some(instruction) => found[id].push((keyword, instruction)),
                None if text.contains(UNKNOWN) => wrappers.push((id, keyword)),
                None => {}
            }
        }
    }
    // A macro that is handed its text, as in `PTX("mov.b32 …")`, has PTX where it is used.
    let is_wrapper = |id: FileId, define: &Segment| {
        let next = wrappers.get(wrappers.partition_point(|&place| place < (id, define.tokens.start)));
        next.is_some_and(|&(file, keyword)| file == id && define.tokens.contains(&keyword))
    };
    let names = macros_leading_to(graph, is_wrapper);
    for (id, file) in graph.files() {
        for token in uses(file, &names).into_iter().filter(|&token| file.word(token + 1) == b"(") {
            let Some(close) = file.closing_parenthesis(token + 1, token + STATEMENT_LIMIT) else { continue };
            let text = reader.template(file, token + 1..close + 1);
            found[id].extend(ptx_instruction(&text, || false).map(|instruction| (token, instruction)));
        }
    }
    found
}

type Define<'a> = (&'a SourceFile, &'a Segment);

/// Reads the string literals of a statement, and those of every definition of the macros in it.
struct TextReader<'a> {
    graph: &'a IncludeGraph,
    macros: OnceCell<FxHashMap<&'a [u8], Vec<Define<'a>>>>,
}

impl TextReader<'_> {
    /// What comes before the operands, within parentheses.
    fn template(&self, file: &SourceFile, parentheses: Range<usize>) -> String {
        let inside = parentheses.start + 1..parentheses.end - 1;
        let end = inside.clone().find(|&token| matches!(file.word(token), b":" | b"::")).unwrap_or(inside.end);
        let (mut text, mut budget) = (String::new(), STATEMENT_LIMIT);
        self.read(file, inside.start..end, 0, &mut budget, &mut text);
        text
    }

    fn read(&self, file: &SourceFile, tokens: Range<usize>, depth: usize, budget: &mut usize, text: &mut String) {
        for token in tokens {
            let Some(left) = budget.checked_sub(1) else { return };
            *budget = left;
            match file.tokens[token].kind {
                Kind::Literal => {
                    let literal = file.name(token);
                    let inside = literal.trim_start_matches('R').trim_matches('"');
                    text.push_str(&inside.replace("\\n", " ").replace("\\t", " "));
                }
                Kind::Identifier => match self.definitions(file.word(token)) {
                    definitions if definitions.is_empty() || depth == NESTING_LIMIT => text.push_str(UNKNOWN),
                    definitions => {
                        for (index, (definer, define)) in definitions.iter().enumerate() {
                            text.push_str(if index > 0 { " " } else { "" });
                            self.read(definer, parts(definer, define).1, depth + 1, budget, text);
                        }
                    }
                },
                _ if matches!(file.word(token), b"," | b"(" | b")") => text.push(' '),
                _ => {}
            }
        }
    }

    fn definitions(&self, name: &[u8]) -> &[Define<'_>] {
        let macros = self.macros.get_or_init(|| {
            let mut macros: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (_, file, define) in defines(self.graph) {
                macros.entry(file.macro_name(define)).or_default().push((file, define));
            }
            macros
        });
        macros.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Whether `token` is in a function that plainly never runs on the host.
pub fn is_for_device_only(file: &SourceFile, token: usize) -> bool {
    file.function_around(token).is_some_and(|function| {
        let has = |word: &[u8]| function.has_specifier(file, |specifier| specifier == word);
        (has(b"__global__") || has(b"__device__")) && !has(b"__host__")
    })
}

/// The first instruction of a statement's text, if that is PTX.
fn ptx_instruction(text: &str, is_for_device_only: impl Fn() -> bool) -> Option<String> {
    let words = text.split(|c: char| c.is_whitespace() || ";{}(),".contains(c)).filter(|word| !word.is_empty());
    let is_amds = |word: &str| AMD_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
    let is_instruction = |word: &&str| match word.split_once('.') {
        Some((name, rest)) if name.ends_with(UNKNOWN) => rest.split('.').any(|suffix| PTX_TYPES.contains(&suffix)),
        Some((name, _)) => PTX_INSTRUCTIONS.split_whitespace().any(|known| known == name),
        None => false,
    };
    // A register of PTX may have any name, but no instruction has one of AMD's.
    if words.clone().any(is_amds) && !text.contains(".reg") {
        return None;
    }
    // In device code, whatever else ends in a semicolon is an instruction that is newer than our list.
    let other = || {
        let is_statement = text.trim_start().starts_with(|c: char| c.is_ascii_lowercase() || c == '{')
            && text.trim_end_matches([' ', '}']).ends_with(';');
        words.clone().next().filter(|_| is_statement && is_for_device_only())
    };
    let known = words.clone().find(is_instruction).or_else(|| words.clone().find(|word| PTX_STATEMENTS.contains(word)));
    known.or_else(other).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line and first instruction of each piece of PTX.
    fn found(text: &str) -> Vec<String> {
        let mut graph = IncludeGraph::default();
        let id = graph.insert(SourceFile::from_text(text));
        let keywords: Vec<_> = (0..graph[id].tokens.len()).filter(|&token| graph[id].word(token) == b"asm").collect();
        let found = find_ptx(&graph, &[&keywords]).remove(id);
        found.iter().map(|(token, instruction)| format!("{} {instruction}", graph[id].line(*token))).collect()
    }

    #[test]
    fn finds_ptx_however_its_text_is_put_together() {
        for (text, wanted) in [
            (r#"asm volatile("{\n.reg .b32 t;\n" "mov.b32 t, %0;}" :: "r"(x));"#, "1 mov.b32"),
            (r#"asm("trap;");"#, "1 trap"),
            (r#"asm(R"(add.s32 %0, %0, 1;)" : "+r"(x));"#, "1 add.s32"),
            ("#define OP \"mov\"\n#define TEXT OP \".u32 %0, 1;\"\nasm(TEXT : \"=r\"(x));", "3 mov.u32"),
            ("#define DO(op) asm(#op \".s32 %0, %0, 1;\" : \"+r\"(x))", "1 ….s32"),
            ("#define PTX(text) asm volatile(text)\nPTX(\"membar.gl;\"); PTX(\"s_nop 0\");", "2 membar.gl"),
            (r#"__device__ void f() { asm("unheard.of 1;"); }"#, "1 unheard.of"),
        ] {
            assert_eq!(found(text), [wanted], "{text}");
        }
    }

    #[test]
    fn other_assembly_is_not_ptx() {
        for other in [
            r#"__device__ void f() { asm("" ::: "memory"); asm("s_waitcnt lgkmcnt(0);"); asm("; a mark"); }"#,
            r#"asm("mov %0, %1; b.ne 1f"); void f() { asm("pause;"); }"#,
            "#ifdef AMD\n#define T \"v_mov_b32 %0, 1\"\n#else\n#define T \"mov.b32 %0, 1;\"\n#endif\nasm(T : \"=v\"(x));",
            "#define A A A\nasm(A);",
        ] {
            assert_eq!(found(other), [""; 0], "{other}");
        }
    }
}
