//! Which types run code when an object of theirs begins or ends, judged by name across the tree.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::Tree;
use crate::sources::declarations::{Function, is_attribute};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::unit::declared::STATEMENT_LIMIT;
use crate::unit::macro_uses::ByName;
use crate::unit::scopes::{Head, qualifiers_before};
use crate::unit::signature::{is_type_qualifier, parameter_list};
use crate::unit::{brackets, macro_uses, templates};

/// How many classes and aliases may hold one another.
const NESTING_LIMIT: usize = 32;
/// How many templates may pass a type on to the one that declares the variable.
const CALLER_LIMIT: usize = 4;

pub struct Constructors<'t, 'a> {
    tree: &'t Tree<'a>,
    aliases: ByName<'a, Range<usize>>,
    known: RefCell<FxHashMap<&'a [u8], bool>>,
}

impl<'t, 'a> Constructors<'t, 'a> {
    pub fn new(tree: &'t Tree<'a>) -> Self {
        Self { tree, aliases: OnceCell::new(), known: RefCell::default() }
    }

    /// Whether the type that some tokens spell has a constructor or destructor that does something.
    pub fn has_one(&self, id: FileId, tokens: Range<usize>) -> bool {
        self.in_type(id, tokens, 0)
    }

    fn in_type(&self, id: FileId, tokens: Range<usize>, depth: usize) -> bool {
        let file = &self.tree.graph[id];
        names_by_value(file, tokens).any(|token| {
            let is_standard = matches!(file.word(token), b"complex" | b"pair" | b"tuple" | b"optional" | b"variant");
            (is_standard && file.word(token + 1) == b"<") || self.in_name(file.word(token), depth)
        })
    }

    fn in_name(&self, name: &'a [u8], depth: usize) -> bool {
        if let Some(&answer) = self.known.borrow().get(name) {
            return answer;
        }
        if depth > NESTING_LIMIT {
            return false;
        }
        // This ends the search at a class that mentions itself.
        self.known.borrow_mut().insert(name, false);
        let aliases = self.aliases.get_or_init(|| aliases(self.tree)).get(name).into_iter().flatten();
        let answer = self.tree.classes(name).iter().any(|&(id, head)| self.in_class(id, head, depth + 1))
            || aliases
                .chain(self.tree.replacements(name))
                .any(|(id, tokens)| self.in_type(*id, tokens.clone(), depth + 1));
        self.known.borrow_mut().insert(name, answer);
        answer
    }

    fn in_class(&self, id: FileId, head: Head, depth: usize) -> bool {
        let (file, body) = (&self.tree.graph[id], self.tree.scopes(id).body(head));
        let name = head.name.unwrap_or(head.keyword);
        if self.in_type(id, name + 1..head.open, depth) {
            return true;
        }
        let (mut start, mut is_data) = (body.start + 1, true);
        for token in brackets::level(file, body.start + 1..body.end) {
            match file.word(token) {
                b"virtual" => return true,
                b"(" if file.word(token - 1) == file.word(name) && does_something_unasked(file, token) => return true,
                b"(" if is_attribute(file.word(token - 1)) => {}
                b"(" | b"static" | b"using" | b"typedef" | b"template" | b"operator" | b"friend" | b"enum"
                | b"struct" | b"class" | b"union" => is_data = false,
                b"=" | b"{" if is_data => return true,
                b";" if is_data && self.in_type(id, start..token, depth) => return true,
                b";" | b"{" => (start, is_data) = (brackets::after(file, token), true),
                _ => {}
            }
        }
        false
    }

    /// Those of some templates, by name, that are given such a type, directly or through other templates.
    pub fn templates_given_one(&self, templates: &FxHashSet<&'a [u8]>) -> FxHashSet<&'a [u8]> {
        let (mut given, mut callees) = (Vec::new(), FxHashMap::<&[u8], Vec<&[u8]>>::default());
        let (mut asked, mut names) = (templates.clone(), templates.clone());
        for _ in 0..CALLER_LIMIT {
            let mut callers = FxHashSet::default();
            for (id, file) in self.tree.graph.files() {
                for token in macro_uses::uses(file, &names) {
                    let caller = file.function_around(token);
                    let types = types_passed(file, token, caller);
                    if types.iter().any(|tokens| self.has_one(id, tokens.clone())) {
                        given.push(file.word(token));
                    }
                    for name in caller.map(|f| templates_behind(self.tree, id, f, &types)).unwrap_or_default() {
                        callees.entry(name).or_default().push(file.word(token));
                        callers.insert(name);
                    }
                }
            }
            callers.retain(|name| asked.insert(name));
            names = callers;
        }
        let mut found = FxHashSet::default();
        while let Some(name) = given.pop() {
            if found.insert(name) {
                given.extend(callees.get(name).into_iter().flatten());
            }
        }
        found
    }
}

/// The names in a type that it may hold a value of: not namespaces, nor what is only pointed to.
fn names_by_value(file: &SourceFile, tokens: Range<usize>) -> impl Iterator<Item = usize> {
    let mut resumes_at = 0;
    tokens.clone().filter(move |&token| {
        if token < resumes_at || !file.is_identifier(token) {
            return false;
        }
        let end = brackets::closing_angle(file, token + 1).unwrap_or(token) + 1;
        let is_held = end >= tokens.end || !matches!(file.word(end), b"::" | b"*" | b"&");
        if !is_held {
            resumes_at = end;
        }
        is_held
    })
}

/// Whether the constructor or destructor whose parameters open at `open` needs no arguments and is not empty.
fn does_something_unasked(file: &SourceFile, open: usize) -> bool {
    let end = brackets::after(file, open);
    let has_default =
        |parameter: &Range<usize>| parameter.clone().any(|token| matches!(file.word(token), b"=" | b"void"));
    let rest = end + usize::from(file.word(end) == b"noexcept");
    let is_empty = file.word(rest) == b"=" || (file.word(rest) == b"{" && file.word(rest + 1) == b"}");
    !is_empty && brackets::items(file, open + 1..end - 1).first().is_none_or(has_default)
}

/// What each name that `using` or `typedef` declares stands for.
fn aliases<'a>(tree: &Tree<'a>) -> FxHashMap<&'a [u8], Vec<(FileId, Range<usize>)>> {
    let mut aliases = FxHashMap::<_, Vec<_>>::default();
    for (id, file, words) in tree.files() {
        for &keyword in &words.alias_keywords {
            let statement = brackets::level(file, keyword..file.tokens.len().min(keyword + STATEMENT_LIMIT));
            let Some(end) = statement.into_iter().find(|&token| matches!(file.word(token), b";" | b"[")) else {
                continue;
            };
            let (name, meaning) = match (file.word(keyword), file.word(keyword + 2)) {
                (b"using", b"=") => (keyword + 1, keyword + 3..end),
                (b"typedef", _) if end > keyword + 2 => (end - 1, keyword + 1..end - 1),
                _ => continue,
            };
            aliases.entry(file.word(name)).or_default().push((id, meaning));
        }
    }
    aliases
}

/// The types that the use of a template at `name` gives it: its arguments, or else those of the values it is called with.
fn types_passed(file: &SourceFile, name: usize, caller: Option<&Function>) -> Vec<Range<usize>> {
    let is_launch = file.word(name + 2) == b"<";
    if let Some(close) = brackets::closing_angle(file, name + 1).filter(|_| !is_launch) {
        return brackets::items(file, name + 2..close);
    }
    let list = if is_launch { brackets::after(file, name + 1) } else { name + 1 };
    if file.word(list) != b"(" {
        return Vec::new();
    }
    let arguments: Vec<_> = (list..brackets::after(file, list)).filter(|&token| file.is_identifier(token)).collect();
    let Some(start) = caller.and_then(|caller| parameter_list(file, caller)).map(|parameters| parameters.start) else {
        // An explicit instantiation lists the types themselves.
        let is_instance =
            file.function_before(name).is_some_and(|function| function.name == name && function.body.is_none());
        return arguments.into_iter().filter(|_| is_instance).map(|token| token..token + 1).collect();
    };
    let words: FxHashSet<_> = arguments.iter().map(|&token| file.word(token)).collect();
    let mut types = Vec::new();
    for declared in (start..name).rev().take(4 * STATEMENT_LIMIT).filter(|&token| words.contains(file.word(token))) {
        let is_part_of_type = |word: &[u8]| matches!(word, b"*" | b"&" | b">") || is_type_qualifier(word);
        types.extend((start..declared).rev().find(|&token| !is_part_of_type(file.word(token))).map(|t| t..t + 1));
    }
    types
}

/// The function, and the classes around it, whose template parameters are among some types.
pub fn templates_behind<'a>(tree: &Tree<'a>, id: FileId, function: &Function, types: &[Range<usize>]) -> Vec<&'a [u8]> {
    let file = &tree.graph[id];
    let is_among = |parameters: Vec<templates::Parameter>| {
        let mut names =
            parameters.iter().filter(|p| p.kind != templates::ParameterKind::Value).map(|p| file.word(p.name));
        names.any(|name| types.iter().flat_map(Range::clone).any(|token| file.word(token) == name))
    };
    let mut owners = Vec::new();
    if is_among(templates::own_parameters(file, function)) {
        owners.push(function.name);
        owners.extend(qualifiers_before(file, function.name).last());
    }
    if function.is_member {
        let classes = tree.scopes(id).around(function.name).map(|scope| scope.head);
        owners.extend(classes.filter(|&head| is_among(templates::class_parameters(file, head))).filter_map(|h| h.name));
    }
    owners.into_iter().map(|token| file.word(token)).collect()
}
