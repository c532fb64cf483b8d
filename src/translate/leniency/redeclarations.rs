//! Finds the declarations whose `__host__` and `__device__` may be incomplete, by their text alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::Tree;
use crate::sources::declarations::Function;
use crate::sources::graph::FileId;
use crate::unit::brackets;
use crate::unit::signature::{Shape, Signature};

/// More declarations than this of one shape are not compared, which would take quadratic time.
const ALIKE_LIMIT: usize = 64;

#[derive(Clone)]
pub struct Declared<'a> {
    pub file: FileId,
    pub function: &'a Function,
    pub signature: Signature<'a>,
    /// Its `__host__` and `__device__`, and the macros that may hold them.
    pub words: Vec<usize>,
    /// A number that the declarations of one function share, if they disagree.
    pub group: Option<usize>,
    /// For an explicit specialisation or instantiation, the templates that it may be of.
    pub primaries: Vec<usize>,
}

pub struct Redeclarations<'a> {
    pub all: Vec<Declared<'a>>,
}

/// What all the functions of one name have.
#[derive(Default)]
struct Namesakes<'a> {
    first_spelling: Option<Vec<&'a [u8]>>,
    differ: bool,
    is_declared_apart: bool,
}

impl<'a> Redeclarations<'a> {
    /// `holders` are the macros that may hold specifiers, and `of_one_pass` those that may in the device pass only.
    pub fn find(tree: &Tree<'a>, holders: &FxHashSet<&[u8]>, of_one_pass: &FxHashSet<&[u8]>) -> Self {
        let mut is_for_device = vec![false; tree.graph.files().len()];
        for root in tree.survey.roots.iter().filter(|root| root.pass.is_device_unit) {
            root.closure.iter().for_each(|&id| is_for_device[id] = true);
        }
        let (mut functions, mut names) = (Vec::new(), FxHashMap::<&[u8], Namesakes<'_>>::default());
        for (id, file) in tree.graph.files().filter(|(id, _)| is_for_device[*id]) {
            for function in file.functions().iter().filter(|function| !function.is_kernel(file)) {
                let words = specifier_words(tree, id, function, holders);
                let spelling = spelling(tree, id, &words);
                let namesakes = names.entry(file.word(function.name)).or_default();
                namesakes.differ |= *namesakes.first_spelling.get_or_insert_with(|| spelling.clone()) != spelling;
                namesakes.is_declared_apart |= function.body.is_none() || is_specialisation(tree, id, function);
                functions.push((id, function, words));
            }
        }

        let (mut all, mut is_suspect) = (Vec::new(), Vec::new());
        for (id, function, words) in functions {
            let file = &tree.graph[id];
            let is_of_one_pass = |token| tree.survey.is_for_device_pass_only(id, file.segment_of(token));
            let varies = words.iter().any(|&token| of_one_pass.contains(file.word(token)) || is_of_one_pass(token))
                && !is_of_one_pass(function.name);
            let namesakes = &names[file.word(function.name)];
            if (varies || (namesakes.differ && namesakes.is_declared_apart))
                && tree.is_compiled(id, function.name)
                && let Some(signature) = Signature::of(file, tree.scopes(id), function)
                && (varies || !tree.is_for_hip(id, function.name))
            {
                all.push(Declared { file: id, function, signature, words, group: None, primaries: Vec::new() });
                is_suspect.push(varies);
            }
        }
        let mut found = Self { all };
        found.link(tree, &mut is_suspect);
        found.keep(&is_suspect);
        found
    }

    /// Sets `group` and `primaries`, and adds the declarations that they concern to the suspects.
    fn link(&mut self, tree: &Tree<'a>, is_suspect: &mut [bool]) {
        let mut by_shape = FxHashMap::<&Shape<'_>, Vec<usize>>::default();
        let mut by_count = FxHashMap::<_, Vec<usize>>::default();
        let all = &self.all;
        for (index, Declared { signature, .. }) in all.iter().enumerate().filter(|(_, d)| !d.signature.is_instance) {
            by_shape.entry(&signature.shape).or_default().push(index);
            by_count.entry((&signature.shape.name, signature.shape.parameters.len())).or_default().push(index);
        }
        let mut groups = FxHashMap::<usize, Vec<usize>>::default();
        let mut instances = Vec::new();
        for (index, Declared { signature, function, .. }) in all.iter().enumerate() {
            let few =
                |list: Option<&Vec<usize>>| list.filter(|list| list.len() <= ALIKE_LIMIT).cloned().unwrap_or_default();
            let mut similar = few(by_count.get(&(&signature.shape.name, signature.shape.parameters.len())));
            similar.retain(|&other| all[other].signature.shares_scope_with(signature));
            if signature.is_instance {
                similar.retain(|&other| all[other].signature.is_template || all[other].signature.is_in_its_class);
                instances.push((index, similar));
                continue;
            }
            let mut same = few(by_shape.get(&signature.shape));
            same.retain(|&other| all[other].signature.is_same_function(signature));
            // A qualified name must have been declared, so the only declaration that fits is it, whatever its aliases.
            similar.retain(|&other| {
                let Declared { signature: theirs, function, .. } = &all[other];
                !theirs.is_qualified() && function.body.is_none() && theirs.shape.tail == signature.shape.tail
            });
            let is_by_alias =
                same.len() == 1 && signature.is_qualified() && function.body.is_some() && similar.len() == 1;
            let leader = if is_by_alias { similar[0] } else { same.first().copied().unwrap_or(index) };
            groups.entry(leader).or_default().push(index);
        }

        for (leader, members) in groups {
            if self.may_disagree(tree, &members) {
                for index in members {
                    (self.all[index].group, is_suspect[index]) = (Some(leader), true);
                }
            }
        }
        for (index, primaries) in instances {
            if self.all[index].words.is_empty() && primaries.iter().any(|&other| !self.all[other].words.is_empty()) {
                primaries.iter().chain([&index]).for_each(|&suspect| is_suspect[suspect] = true);
                self.all[index].primaries = primaries;
            }
        }
    }

    /// Definitions that disagree are one for the host and one for the device, of which the prototype suits either.
    fn may_disagree(&self, tree: &Tree<'a>, members: &[usize]) -> bool {
        let spellings = |only_definitions: bool| {
            let chosen = members.iter().map(|&index| &self.all[index]);
            let chosen = chosen.filter(|declared| !only_definitions || declared.function.body.is_some());
            chosen.map(|declared| spelling(tree, declared.file, &declared.words)).collect::<FxHashSet<_>>().len()
        };
        spellings(false) > 1 && spellings(true) <= 1
    }

    fn keep(&mut self, is_suspect: &[bool]) {
        let kept: Vec<_> = (0..is_suspect.len()).filter(|&index| is_suspect[index]).collect();
        self.all = kept.iter().map(|&index| self.all[index].clone()).collect();
        for primary in self.all.iter_mut().flat_map(|declared| &mut declared.primaries) {
            *primary = kept.partition_point(|index| index < primary);
        }
    }
}

fn specifier_words(tree: &Tree<'_>, id: FileId, function: &Function, holders: &FxHashSet<&[u8]>) -> Vec<usize> {
    let file = &tree.graph[id];
    let is_one =
        |&token: &usize| matches!(file.word(token), b"__host__" | b"__device__") || holders.contains(file.word(token));
    brackets::level(file, function.specifiers.clone()).filter(is_one).collect()
}

fn spelling<'a>(tree: &Tree<'a>, id: FileId, words: &[usize]) -> Vec<&'a [u8]> {
    let mut spelling: Vec<_> = words.iter().map(|&token| tree.graph[id].word(token)).collect();
    spelling.sort_unstable();
    spelling
}

fn is_specialisation(tree: &Tree<'_>, id: FileId, function: &Function) -> bool {
    let file = &tree.graph[id];
    function.specifiers.clone().any(|token| file.word(token) == b"template" && file.word(token + 2) == b">")
}
