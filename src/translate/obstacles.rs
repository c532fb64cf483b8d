//! Code that has no HIP translation.

use super::facts::FileFacts;
use super::platform::is_presence_test;
use crate::diagnostic::Diagnostic;
use crate::host::files::{below, parent};
use crate::sources::file::{Reference, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::lexer::Kind;
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_header;
use crate::vendor::headers;
use crate::vendor::names::Support;
use crate::vocabulary::Version;

/// Instructions that, followed by a dot, occur in PTX and in no host's or AMD's assembly.
const PTX_INSTRUCTIONS: &str = "abs activemask add addc and applypriority atom bar barrier bfe bfi bfind bmsk bra brev \
    call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 fence fma \
    fns getctarank griddepcontrol isspacep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min \
    mma mov movmatrix mul mul24 multimem nanosleep neg not or popc prefetch prefetchu prmt rcp red redux rem rsqrt sad \
    selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stmatrix sub subc suld sust szext tanh tcgen05 \
    tensormap testp tex tld4 vabsdiff vabsdiff2 vabsdiff4 vadd2 vadd4 vavrg2 vavrg4 vmad vmax2 vmax4 vmin2 vmin4 vote \
    vset vset2 vset4 vsub2 vsub4 wgmma wmma xor";
const PTX_STATEMENTS: [&str; 5] = ["trap", "exit", "brkpt", ".reg", ".pragma"];
const USE_A_BRANCH: &str = "write a portable version, and select it with `#ifdef __HIP_PLATFORM_AMD__`";

#[derive(Clone, Debug)]
pub enum Cause {
    /// With its first instruction.
    InlinePtx(String),
    Name(Support),
    Header(Support, Option<&'static str>),
    /// A `"…"` include that nothing supplies. It is surely the project's if its folder is.
    MissingHeader {
        is_projects: bool,
    },
    /// An `#error`. It steers choices, but the compiler reports it.
    Refusal,
}

#[derive(Clone, Debug)]
pub struct Obstacle {
    pub token: usize,
    pub cause: Cause,
}

impl Obstacle {
    /// What it is, as the subject of a sentence.
    pub fn subject(&self, file: &SourceFile) -> String {
        match &self.cause {
            Cause::InlinePtx(instruction) => format!("inline PTX (`{instruction}`)"),
            Cause::Name(_) => format!("`{}`", file.name(self.token)),
            Cause::Header(..) | Cause::MissingHeader { .. } => format!("the header {}", file.name(self.token)),
            Cause::Refusal => "`#error`".to_owned(),
        }
    }

    pub fn diagnostic(&self, file: &SourceFile) -> Option<Diagnostic> {
        let subject = self.subject(file);
        let absent =
            |cure| Diagnostic::warning("no-hip-equivalent", format!("{subject} has no HIP equivalent")).hint(cure);
        let diagnostic = match self.cause {
            Cause::Refusal | Cause::MissingHeader { is_projects: false } => return None,
            Cause::MissingHeader { is_projects: true } => {
                Diagnostic::warning("missing-header", format!("cannot find {subject}"))
                    .hint("restore it, or add its folder with -I")
            }
            Cause::InlinePtx(_) => {
                Diagnostic::warning("inline-ptx", format!("{subject} cannot run on an AMD GPU")).hint(USE_A_BRANCH)
            }
            Cause::Name(Support::Since(version)) | Cause::Header(Support::Since(version), _) => {
                Diagnostic::warning("hip-too-old", format!("this HIP release has no equivalent of {subject}"))
                    .hint(format!("ROCm {version} has one: point ROCM_PATH at it"))
            }
            Cause::Header(_, Some(cure)) => absent(cure),
            Cause::Name(_) | Cause::Header(..) => absent(USE_A_BRANCH),
        };
        Some(file.locate(diagnostic, self.token))
    }
}

/// A file's obstacles in every branch, sorted by token.
pub fn find(graph: &IncludeGraph, id: FileId, facts: &FileFacts, hip_version: Version) -> Vec<Obstacle> {
    let file = &graph[id];
    let is_lacking = |support: Support| !support.includes(hip_version);
    let mut found = Vec::new();
    for &(token, name) in facts.names.iter().filter(|(_, name)| is_lacking(name.support)) {
        if !is_presence_test(file, token)
            && !matches!(file.word_before(token, 1), b"." | b"->")
            && !is_lone_case(file, token)
        {
            found.push(Obstacle { token, cause: Cause::Name(name.support) });
        }
    }
    for (reference, _) in
        graph.edges(id).filter(|(r, target)| target.is_none() && file.segments[r.segment].role == Role::Include)
    {
        let Some(header) = headers::lookup(&reference.name.path).map(|found| found.header) else {
            found.extend(missing_header(graph, file, reference));
            continue;
        };
        let support =
            if header.cure.is_some() { Support::Never } else { header.since.map_or(Support::Always, Support::Since) };
        if is_lacking(support) {
            found.push(Obstacle {
                token: reference.tokens.start,
                cause: Cause::Header(support, header.cure.as_deref()),
            });
        }
    }
    found.extend(
        facts
            .assembly
            .iter()
            .filter_map(|&token| Some(Obstacle { token, cause: Cause::InlinePtx(ptx_instruction(file, token)?) })),
    );
    let refusals = file.segments.iter().filter(|segment| segment.role == Role::Error && !segment.tokens.is_empty());
    found.extend(refusals.map(|segment| Obstacle { token: segment.tokens.start, cause: Cause::Refusal }));
    found.sort_by_key(|obstacle| obstacle.token);
    found
}

fn missing_header(graph: &IncludeGraph, includer: &SourceFile, reference: &Reference) -> Option<Obstacle> {
    let path = Some(&reference.name.path).filter(|path| !reference.name.angled && !is_system_header(path))?;
    let first_folder = parent(path).iter().next().map(|folder| parent(&includer.path).join(folder));
    let is_projects =
        first_folder.is_some_and(|folder| graph.files().any(|(_, file)| below(&file.path, &folder).is_some()));
    Some(Obstacle { token: reference.tokens.start, cause: Cause::MissingHeader { is_projects } })
}

/// `case CODE: return "…";`. For a status that this HIP lacks it is dropped, so it is no obstacle.
pub fn is_lone_case(file: &SourceFile, token: usize) -> bool {
    file.word_before(token, 1) == b"case"
        && matches!(file.word_before(token, 2), b";" | b"{")
        && (file.word_before(token, 2) == b"{" || file.word_before(token, 4) == b"return")
        && [(1, b":".as_slice()), (2, b"return"), (4, b";")]
            .iter()
            .all(|&(offset, word)| file.word(token + offset) == word)
        && file.tokens[token + 3].kind == Kind::Literal
}

/// The first PTX instruction in the `asm` statement at `keyword`, if that is what it holds.
fn ptx_instruction(file: &SourceFile, keyword: usize) -> Option<String> {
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
