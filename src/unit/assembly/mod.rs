//! `asm` statements: which of them hold PTX, and what that becomes.

mod dialects;
mod edits;
mod statement;
mod texts;

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

pub use self::edits::Assembly;
use self::edits::{Translated, Variant};
use self::statement::Statement;
use self::texts::{Text, TextReader};
use super::macro_uses::uses;
use super::scopes::Scopes;
use crate::ptx::{self, Registers, Untranslatable};
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::segments::Role;

pub fn is_keyword(word: &[u8]) -> bool {
    matches!(word, b"asm" | b"__asm" | b"__asm__")
}

/// Each file's PTX. `keywords` are each file's `asm` tokens.
pub fn find_ptx(graph: &IncludeGraph, keywords: &[&[usize]]) -> Vec<Assembly> {
    let mut found = vec![Assembly::default(); keywords.len()];
    let reader = TextReader::new(graph);
    let aliases = aliases(graph, keywords, &reader);
    for (id, file) in graph.files() {
        let mut starts = [keywords[id], &uses(file, &aliases)].concat();
        starts.sort_unstable();
        let (mut function, mut registers) = (None, Registers::default());
        for keyword in starts {
            let segment = &file.segments[file.segment_of(keyword)];
            let is_in_macro = segment.role == Role::Define;
            if is_in_macro && (keyword == segment.tokens.start || aliases.contains(file.macro_name(segment))) {
                continue;
            }
            // Statements share registers only within one function's own text.
            let body = file.function_around(keyword).and_then(|function| function.body.clone());
            let body = body.filter(|_| !is_in_macro).map(|body| body.start);
            if body.is_none() || body != function {
                (function, registers) = (body, Registers::default());
            }
            if let Some(statement) = Statement::at(file, keyword, &|name| reader.takes_arguments(name)) {
                let texts = reader.texts(id, &statement);
                add((id, file), statement, &texts, (body, &mut registers), &mut found);
            }
        }
    }
    let all_steps = found.iter().flat_map(|file| &file.translated).flat_map(|statement| &statement.variants);
    let passes_carry = all_steps.into_iter().any(|variant| variant.steps.reads_earlier_carry);
    for ((_, file), found) in graph.files().zip(&mut found) {
        found.passes_carry = passes_carry;
        let scopes = LazyCell::new(|| Scopes::of(file));
        let is_in_class = |&token: &usize| scopes.around(token).next().is_some_and(|scope| scope.head.is_class(file));
        found.refusals_in_classes = found.refusals.iter().map(|refusal| refusal.0).filter(is_in_class).collect();
    }
    found
}

/// The macros that are nothing but the keyword, as in `#define ASM asm volatile` or `#define PTX(...) asm(__VA_ARGS__)`.
fn aliases<'a>(graph: &'a IncludeGraph, keywords: &[&[usize]], reader: &TextReader<'a>) -> FxHashSet<&'a [u8]> {
    let mut names = FxHashSet::default();
    for (id, file) in graph.files() {
        let segments = keywords[id].iter().map(|&keyword| &file.segments[file.segment_of(keyword)]);
        names.extend(segments.filter(|segment| segment.role == Role::Define).map(|define| file.macro_name(define)));
    }
    let is_alias = |name| reader.definitions(name).iter().all(|(id, define)| statement::is_alias(&graph[*id], define));
    names.retain(|&name| !is_keyword(name) && is_alias(name));
    names
}

/// Records a statement, if it holds PTX. `function` is the brace that opens the one around it, with its registers.
fn add(
    (id, file): (FileId, &SourceFile),
    statement: Statement,
    texts: &[Text],
    (function, registers): (Option<usize>, &mut Registers),
    found: &mut [Assembly],
) {
    let keyword = statement.keyword;
    let instruction = |text: &Text| dialects::ptx_instruction(&text.text, || is_for_device_only(file, keyword));
    let Some(first) = texts.iter().find_map(instruction) else { return };
    if texts.iter().any(|text| dialects::is_amds(&text.text)) {
        return;
    }
    let (mut variants, mut refusals, earlier) = (Vec::new(), Vec::new(), (texts.len() > 1).then(|| registers.clone()));
    for text in texts {
        earlier.iter().for_each(|earlier| registers.clone_from(earlier));
        let steps = match &statement.operands {
            Some(operands) if text.is_whole() => ptx::translate(&text.text, operands.len(), registers),
            _ => Err(Untranslatable(instruction(text).unwrap_or_else(|| first.clone()))),
        };
        match steps {
            Ok(steps) => variants.push(Variant { text: text.choice.map(|_| text.text.clone()), steps }),
            Err(Untranslatable(word)) => refusals.push((text.choice.unwrap_or((id, keyword)), word)),
        }
    }
    if variants.is_empty() {
        found[id].refusals.extend(refusals.into_iter().next().map(|(_, word)| (keyword, word)));
        found[id].set_aside.push(statement);
    } else {
        refusals.into_iter().for_each(|((id, token), word)| found[id].refusals.push((token, word)));
        found[id].translated.push(Translated { statement, function, variants });
    }
}

/// Whether `token` is in a function that plainly never runs on the host.
pub fn is_for_device_only(file: &SourceFile, token: usize) -> bool {
    file.function_around(token).is_some_and(|function| {
        let has = |word: &[u8]| function.has_specifier(file, |specifier| specifier == word);
        (has(b"__global__") || has(b"__device__")) && !has(b"__host__")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line of each piece of PTX that is not translated, and the word that stops it.
    fn found(text: &str) -> Vec<String> {
        let mut graph = IncludeGraph::default();
        let id = graph.insert(SourceFile::from_text(text));
        let keywords: Vec<_> = (0..graph[id].tokens.len()).filter(|&token| graph[id].word(token) == b"asm").collect();
        let found = find_ptx(&graph, &[&keywords]).remove(id);
        found.refusals.iter().map(|(token, instruction)| format!("{} {instruction}", graph[id].line(*token))).collect()
    }

    #[test]
    fn what_cannot_be_translated_is_found_however_its_text_is_put_together() {
        for (text, wanted) in [
            (r#"asm volatile("{\n.reg .b32 t;\n" "fns.b32 t, %0;}" :: "r"(x));"#, "1 fns.b32"),
            (r#"asm("exit;");"#, "1 exit"),
            (r#"asm(R"(add.s8 %0, %0, 1;)" : "+r"(x));"#, "1 add.s8"),
            ("#define OP \"mov\"\n#define TEXT OP \".u8 %0, 1;\"\nasm(TEXT : \"=r\"(x));", "3 mov.u8"),
            ("#define DO(op) asm(#op \".s32 %0, %0, 1;\" : \"+r\"(x))", "1 ….s32"),
            ("#define PTX(text) asm volatile(text)\nPTX(\"membar.x;\"); PTX(\"s_nop 0\");", "2 membar.x"),
            ("#define DO(op) asm(#op \".s32 %0, %0, 1;\" : \"+r\"(x))\nDO(add);\nDO(vadd);", "3 vadd.s32"),
            ("asm(\n#if A\n\"exit;\"\n#else\n\"trap;\"\n#endif\n);", "3 exit"),
            ("asm(\"mov.b32 %0, %1;\" : OPERANDS);", "1 mov.b32"),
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
