//! Code that has no HIP translation.

use std::ops::Range;
use std::path::Path;

use super::platform::is_presence_test;
use crate::diagnostic::Diagnostic;
use crate::host::files::{below, parent};
use crate::sources::file::{Reference, SourceFile};
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::macros::parts;
use crate::sources::segments::Role;
use crate::sources::system_headers::is_system_header;
use crate::vendor::headers;
use crate::vendor::names::{Name, Support};
use crate::vocabulary::Version;

const USE_A_BRANCH: &str = "write a portable version, and select it with `#ifdef __HIP_PLATFORM_AMD__`";

#[derive(Clone, Debug)]
pub enum Cause {
    /// With the instruction or register that is not translated.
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

/// What stands in for the CUDA toolkit.
#[derive(Clone, Copy)]
pub struct Lacks<'a> {
    pub hip: Version,
    /// Toolkit headers that are missing even though this HIP has them.
    pub header: &'a dyn Fn(&Path) -> bool,
}

/// A file's obstacles in every branch, sorted by token.
pub fn find(
    graph: &IncludeGraph,
    id: FileId,
    names: &[(usize, Name)],
    ptx: &[(usize, String)],
    lacks: Lacks<'_>,
) -> Vec<Obstacle> {
    let file = &graph[id];
    let is_lacking = |support: Support| !support.includes(lacks.hip);
    let mut found = Vec::new();
    for &(token, name) in names.iter().filter(|(_, name)| is_lacking(name.support)) {
        let is_called = file.word(token + 1) == b"(" && file.word(token + 2) == b")";
        if (!name.is_in_namespace || is_called || file.word_before(token, 1) == b"::")
            && !is_presence_test(file, token)
            && !matches!(file.word_before(token, 1), b"." | b"->")
            && case_to_drop(file, token).is_none()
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
        if is_lacking(support) || (lacks.header)(&reference.name.path) {
            found.push(Obstacle {
                token: reference.tokens.start,
                cause: Cause::Header(support, header.cure.as_deref()),
            });
        }
    }
    found.extend(ptx.iter().map(|(token, word)| Obstacle { token: *token, cause: Cause::InlinePtx(word.clone()) }));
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

/// The tokens that make `token` the label of a `case`. No value of HIP's can equal a name that it lacks, so they are
/// dropped, and are no obstacle.
pub fn case_to_drop(file: &SourceFile, token: usize) -> Option<Range<usize>> {
    if file.word_before(token, 1) == b"case" && file.word(token + 1) == b":" {
        return Some(token - 1..token + 2);
    }
    // A macro such as `#define NAME_OF(code) case code: return #code`, which no earlier case falls into.
    let name = token.checked_sub(2).filter(|&name| file.word(name + 1) == b"(")?;
    let before = &file.segments[..file.segment_of(name)];
    let define = before.iter().rfind(|s| s.role == Role::Define && file.macro_name(s) == file.word(name))?;
    let (parameters, body) = parts(file, define);
    let is_whole_case = file.word(body.start) == b"case"
        && file.word(body.start + 1) == file.word(parameters?.start)
        && body.clone().any(|token| matches!(file.word(token), b"return" | b"break"));
    let close = file.closing_parenthesis(name + 1, file.segments[file.segment_of(name)].tokens.end)?;
    is_whole_case.then_some(name..close + 1)
}
