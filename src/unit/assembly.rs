//! `asm` statements, and which of them hold PTX.

use std::ops::Range;

use crate::sources::file::SourceFile;
use crate::sources::lexer::Kind;

/// Instructions that, followed by a dot, occur in PTX and in no host's or AMD's assembly.
const PTX_INSTRUCTIONS: &str = "abs activemask add addc and applypriority atom bar barrier bfe bfi bfind bmsk bra brev \
    call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 fence fma \
    fns getctarank griddepcontrol isspacep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min \
    mma mov movmatrix mul mul24 multimem nanosleep neg not or popc prefetch prefetchu prmt rcp red redux rem rsqrt sad \
    selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stmatrix sub subc suld sust szext tanh tcgen05 \
    tensormap testp tex tld4 vabsdiff vabsdiff2 vabsdiff4 vadd2 vadd4 vavrg2 vavrg4 vmad vmax2 vmax4 vmin2 vmin4 vote \
    vset vset2 vset4 vsub2 vsub4 wgmma wmma xor";
const PTX_STATEMENTS: [&str; 5] = ["trap", "exit", "brkpt", ".reg", ".pragma"];

/// No statement is longer, in tokens.
const STATEMENT_LIMIT: usize = 4096;

/// The parentheses of the `asm` statement at `keyword`, with all that they hold.
pub fn statement(file: &SourceFile, keyword: usize) -> Option<Range<usize>> {
    let limit = file.tokens.len().min(keyword + STATEMENT_LIMIT);
    let open = (keyword + 1..limit).take(4).find(|&token| !file.is_identifier(token) || token + 1 == limit)?;
    let is_statement = matches!(file.word(keyword), b"asm" | b"__asm" | b"__asm__") && file.word(open) == b"(";
    is_statement.then(|| file.closing_parenthesis(open, limit))?.map(|close| open..close + 1)
}

/// The first PTX instruction in the `asm` statement at `keyword`, if that is what it holds.
pub fn ptx_instruction(file: &SourceFile, keyword: usize) -> Option<String> {
    let limit = file.tokens.len().min(keyword + 4096);
    let open = (keyword + 1..limit).take(4).find(|&token| file.word(token) == b"(")?;
    let template = (open + 1..limit).take_while(|&token| !matches!(file.word(token), b":" | b"::" | b";"));
    let literals = template.filter(|&token| file.tokens[token].kind == Kind::Literal).map(|token| file.name(token));
    let text: String =
        literals.map(|literal| literal.trim_matches('"').replace("\\n", " ").replace("\\t", " ")).collect();
    let mut words = text.split(|c: char| c.is_whitespace() || ";{}(),".contains(c));
    let is_instruction = |word: &&str| {
        word.split_once('.').is_some_and(|(name, _)| PTX_INSTRUCTIONS.split_whitespace().any(|known| known == name))
    };
    words.clone().find(is_instruction).or_else(|| words.find(|word| PTX_STATEMENTS.contains(word))).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_ptx_from_other_assembly() {
        let instruction = |text| ptx_instruction(&SourceFile::from_text(text), 0);
        assert_eq!(
            instruction(r#"asm volatile("{\n.reg .b32 t;\n" "mov.b32 t, %0;}" :: "r"(x));"#).unwrap(),
            "mov.b32"
        );
        assert_eq!(instruction(r#"asm("trap;");"#).unwrap(), "trap");
        for other in [r#"asm("" ::: "memory");"#, r#"asm("v_cvt_f16_f32 %0, %1");"#, r#"asm("mov %0, %1; b.ne 1f");"#] {
            assert_eq!(instruction(other), None);
        }
    }
}
