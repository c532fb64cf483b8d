//! What the names of a whole tree stand for, where that changes how a file is rewritten.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{launches, shared};
use crate::unit::code::Code;
use crate::unit::qualifiers::QualifierWords;

/// A function of a file, by its name's token; `None` for everywhere.
type Scope<'a> = Option<(&'a Path, usize)>;

/// Variables, each with the functions that declare it. A name too many costs time, and nothing else.
#[derive(Default)]
struct Variables<'a>(FxHashMap<&'a [u8], FxHashSet<Scope<'a>>>);

fn scope_of<'a>(code: &Code<'a>, at: usize) -> Scope<'a> {
    let (file, token) = (code.file, code.token(at));
    let is_parameter = matches!(code.word(at + 1), b"," | b")");
    let function = file.function_before(token).filter(|_| code.macro_name.is_none())?;
    let is_within = function.body.as_ref().map_or(is_parameter, |body| token < body.end);
    is_within.then_some((&file.path, function.name))
}

impl<'a> Variables<'a> {
    fn declare(&mut self, code: &Code<'a>, at: usize) {
        self.0.entry(code.word(at)).or_default().insert(scope_of(code, at));
    }

    fn declare_everywhere(&mut self, name: &'a [u8]) {
        self.0.entry(name).or_default().insert(None);
    }

    /// A macro may be used in any function.
    fn has(&self, code: &Code<'a>, at: usize) -> bool {
        self.0.get(code.word(at)).is_some_and(|scopes| {
            code.macro_name.is_some() || scopes.contains(&None) || scopes.contains(&scope_of(code, at))
        })
    }
}

#[derive(Default)]
pub struct Names<'a> {
    pub qualifiers: QualifierWords<'a>,
    /// Macros that are only the `<<<…>>>` of a launch.
    pub configurations: FxHashSet<&'a [u8]>,
    volatile: Variables<'a>,
    /// Shared variables, the pointers and references made from them, and the macros that work on any of these.
    shared: Variables<'a>,
}

impl<'a> Names<'a> {
    pub fn gather<'c>(all: impl Iterator<Item = &'c Code<'a>> + Clone) -> Self
    where
        'a: 'c,
    {
        let mut names = Self::default();
        for code in all.clone() {
            names.configurations.extend(code.macro_name.filter(|_| launches::opens_at(code, 0)));
            for at in code.find(|word| word == b"volatile") {
                let end = (at + 1..code.len()).find(|&at| b"=;[](){},".contains(&code.word(at)[0])).unwrap_or(at + 1);
                if end > at + 1 && code.is_identifier(end - 1) {
                    names.volatile.declare(code, end - 1);
                }
            }
        }
        // A macro that holds a whole declaration is rewritten where it is defined.
        let is_head = |code: &&Code<'a>| shared::declarations(code, &QualifierWords::default()).is_empty();
        names.qualifiers = QualifierWords::of(all.clone().filter(|code| code.macro_name.is_some()).filter(is_head));
        for code in all.clone() {
            let variables = shared::declarations(code, &names.qualifiers).into_iter().flat_map(|found| found.variables);
            variables.for_each(|name| names.shared.declare(code, name.start));
        }
        let macros = all.clone().filter_map(|code| code.macro_name).collect();
        all.for_each(|code| names.follow_shared(code, &macros));
        names
    }

    fn follow_shared(&mut self, code: &Code<'a>, macros: &FxHashSet<&[u8]>) {
        for at in (0..code.len()).filter(|&at| code.is_name(at)) {
            let end = match (code.word_before(at), code.word(at + 1)) {
                (b"*" | b"&" | b"__restrict__", b"=") => {
                    code.level(at).find(|&end| code.word(end) == b";").unwrap_or(at)
                }
                (_, b"(") if macros.contains(code.word(at)) => code.next(at + 1),
                _ => at,
            };
            match (at..end).any(|at| self.is_common(code, at)) {
                true if macros.contains(code.word(at)) => self.shared.declare_everywhere(code.word(at)),
                true => self.shared.declare(code, at),
                false => {}
            }
        }
        if let Some(name) = code.macro_name.filter(|_| (0..code.len()).any(|at| self.is_common(code, at))) {
            self.shared.declare_everywhere(name);
        }
    }

    pub fn is_volatile(&self, code: &Code<'a>, at: usize) -> bool {
        code.word(at) == b"volatile" || self.volatile.has(code, at)
    }

    /// Whether a word suggests memory through which lanes talk to each other.
    pub fn is_common(&self, code: &Code<'a>, at: usize) -> bool {
        self.is_volatile(code, at) || self.shared.has(code, at)
    }

    pub fn is_common_macro(&self, name: &[u8]) -> bool {
        self.shared.0.contains_key(name)
    }
}
