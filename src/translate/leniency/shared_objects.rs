//! `__shared__` variables of a type with a constructor. nvcc never runs it, and clang refuses the variable.
//!
//! The declaration becomes a `typedef`. A union that constructs nothing holds the memory, and the variable's name is a
//! reference to its member.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::alignment::{end_of_attribute, is_specifier};
use super::constructors::{Constructors, templates_behind};
use super::tree::{Mends, Tree, code_around, role_at};
use crate::sources::declarations::is_attribute;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::segments::Role;
use crate::unit::declared::STATEMENT_LIMIT;
use crate::unit::{brackets, macro_uses};

/// A statement that defines shared variables.
struct Statement {
    file: FileId,
    /// With no semicolon.
    tokens: Range<usize>,
    /// `__shared__`, `static` and macros for them.
    storage: Vec<usize>,
    alignments: Vec<Range<usize>>,
    element: Range<usize>,
    names: Vec<usize>,
}

pub fn mend(tree: &Tree<'_>, mends: &mut [Mends<'_>]) {
    let mut macros = FxHashSet::default();
    for (_, file, words) in tree.files() {
        let defines =
            words.shared.iter().map(|&t| &file.segments[file.segment_of(t)]).filter(|s| s.role == Role::Define);
        macros.extend(defines.map(|define| file.macro_name(define)).filter(|name| is_storage(tree, name)));
    }
    macros.remove(&b"__shared__"[..]);

    let constructors = Constructors::new(tree);
    let (mut statements, mut templates) = (Vec::new(), FxHashSet::default());
    for (id, file, words) in tree.files() {
        for token in words.shared.iter().copied().chain(macro_uses::uses(file, &macros)) {
            let Some(statement) = Statement::at(tree, id, token) else { continue };
            let element = std::slice::from_ref(&statement.element);
            let owners =
                file.function_around(token).map(|f| templates_behind(tree, id, f, element)).unwrap_or_default();
            let is_certain = owners.is_empty() && constructors.has_one(id, statement.element.clone());
            let may_be = is_certain || !owners.is_empty();
            if may_be && !tree.is_for_hip(id, token) && statement.can_be_a_reference(file) {
                let is_certain =
                    is_certain || statement.element.len() > 1 && constructors.has_one(id, statement.element.clone());
                templates.extend(owners.iter().copied().filter(|_| !is_certain));
                statements.push((statement, is_certain, owners));
            }
        }
    }
    let given_one = constructors.templates_given_one(&templates);
    for (statement, is_certain, owners) in statements {
        if is_certain || owners.iter().any(|name| given_one.contains(name)) {
            statement.rewrite(&tree.graph[statement.file], &mut mends[statement.file]);
        }
    }
}

/// Whether a word only says where a variable lives, so that the union can do without it.
fn is_storage(tree: &Tree<'_>, word: &[u8]) -> bool {
    let is_written = |word: &[u8]| matches!(word, b"__shared__" | b"static" | b"__device__");
    is_written(word) || tree.is_macro_for(word, |file, mut tokens| tokens.all(|token| is_written(file.word(token))))
}

fn is_builtin(word: &[u8]) -> bool {
    matches!(
        word,
        b"float" | b"double" | b"int" | b"unsigned" | b"char" | b"bool" | b"long" | b"short" | b"TempStorage"
    )
}

impl Statement {
    /// `None` unless the statement around `shared` has a plain form and may define an object of a class.
    fn at(tree: &Tree<'_>, id: FileId, shared: usize) -> Option<Self> {
        let file = &tree.graph[id];
        if is_builtin(file.word(shared + 1)) {
            return None;
        }
        let code = code_around(file, shared)?;
        let is_boundary = |&token: &usize| matches!(file.word(token), b";" | b"{" | b"}");
        let start = (code.start..shared).rev().take(STATEMENT_LIMIT).find(is_boundary).map_or(code.start, |t| t + 1);
        let end = match (shared..code.end).take(STATEMENT_LIMIT).find(is_boundary) {
            Some(end) => Some(end).filter(|&end| file.word(end) == b";")?,
            None => Some(code.end).filter(|_| role_at(file, shared) == Role::Define)?,
        };

        let (mut storage, mut alignments, mut rest, mut token) = (Vec::new(), Vec::new(), Vec::new(), start);
        while token < end {
            let (word, mut next) = (file.word(token), brackets::after(file, token));
            let is_alignment =
                file.word(token + 1) == b"(" && (is_attribute(word) || !tree.replacements(word).is_empty());
            if is_alignment && word != b"decltype" {
                next = end_of_attribute(file, token);
                alignments.push(token..next);
            } else if is_storage(tree, word) {
                storage.push(token);
            } else if matches!(word, b"=" | b"(" | b"*" | b"&" | b":")
                || (word != b"volatile" && is_specifier(tree, word))
            {
                return None;
            } else {
                rest.push(token);
            }
            token = next;
        }
        let ends_a_name =
            |pair: &&[usize]| file.is_identifier(pair[0]) && matches!(file.word(pair[1]), b"[" | b"," | b";");
        let mut names: Vec<_> = rest.windows(2).filter(ends_a_name).map(|pair| pair[0]).collect();
        names.extend(rest.last().filter(|&&last| file.is_identifier(last)));
        let element = *rest.first()?..*names.first()?;
        let is_pasted = (start..end).any(|token| file.word(token) == b"##");
        if element.is_empty() || is_pasted || is_builtin(file.word(element.end - 1)) {
            return None;
        }
        Some(Self { file: id, tokens: start..end, storage, alignments, element, names })
    }

    /// The rest of the block that holds the statement, if it is in a function.
    fn scope(&self, file: &SourceFile) -> Option<Range<usize>> {
        let end = match role_at(file, self.tokens.start) {
            Role::Define => code_around(file, self.tokens.start)?.end,
            _ => file.function_around(self.tokens.start)?.body.as_ref()?.end,
        };
        let mut depth = 0;
        let closes = |&token: &usize| {
            depth += i32::from(file.word(token) == b"{") - i32::from(file.word(token) == b"}");
            depth < 0
        };
        Some(self.tokens.end..(self.tokens.end..end).find(closes).unwrap_or(end))
    }

    fn is_named_at(&self, file: &SourceFile, token: usize) -> bool {
        self.names.iter().any(|&name| file.word(name) == file.word(token))
    }

    /// No jump may pass a reference's definition, and `decltype` would tell it from the variable.
    fn can_be_a_reference(&self, file: &SourceFile) -> bool {
        let scope = self.scope(file).unwrap_or(self.tokens.end..file.tokens.len());
        let is_label = |token: usize| {
            matches!(file.word(token), b"case" | b"default")
                || (file.word(token + 1) == b":" && matches!(file.word(token - 1), b";" | b"}"))
        };
        let is_asked_about = |token: usize| file.word(token) == b"decltype" && self.is_named_at(file, token + 2);
        let has_label = self.scope(file).is_some() && brackets::level(file, scope.clone()).any(is_label);
        !has_label && !scope.into_iter().any(is_asked_about)
    }

    fn rewrite(&self, file: &SourceFile, Mends { edits, parts }: &mut Mends<'_>) {
        edits.before(self.tokens.start, "typedef ");
        self.storage.iter().for_each(|&token| edits.replace(token, ""));
        let mut alignment = Vec::new();
        for tokens in &self.alignments {
            alignment.extend([&b" "[..], &file.spell(tokens.clone())].concat());
            edits.erase(tokens.clone());
        }
        let mut definitions = Vec::new();
        for &name in &self.names {
            edits.replace(name, [b"KERNELWRIGHT_SHARED_TYPE(", file.word(name), b")"].concat());
            definitions.extend([b";", &alignment[..], b" KERNELWRIGHT_SHARED_OBJECT(", file.word(name), b")"].concat());
        }
        edits.after(self.tokens.end - 1, definitions);
        // A lambda that copies by default would take the reference for a constant of its own.
        let copies = |&token: &usize| file.word(token) == b"[" && file.word(token + 1) == b"=";
        for open in self.scope(file).unwrap_or_default().filter(copies) {
            let brace =
                brackets::level(file, open..file.tokens.len()).take(STATEMENT_LIMIT).find(|&t| file.word(t) == b"{");
            let body = brace.map_or(0..0, |brace| brace..brackets::after(file, brace));
            for &name in self.names.iter().filter(|&&name| body.clone().any(|t| file.word(t) == file.word(name))) {
                edits.after(open + 1, [b", &", file.word(name)].concat());
            }
        }
        parts.insert("shared_objects");
    }
}
