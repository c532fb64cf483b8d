//! Whether two units mean the same when one follows the other.
//!
//! A unit is a list of items: declarations, directives and library headers. An item has effects on some names, and
//! mentions others. Its context is the set of effects so far on the names that it mentions. Two units can share a
//! batch if, in either order, every item keeps the context that it has alone.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::file_scope::Declaration;
use super::outline::{self, Knowledge, Step, Visitor};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::Kind;
use crate::sources::macros::{Macros, Piece, parts, pieces};
use crate::sources::segments::{Role, Segment};

/// The name that all code mentions.
const CODE: u64 = 0;
/// The name that library headers mention, and that all but include guards affect.
const HEADERS: u64 = 1;
/// Their values depend on what else the compiler has read.
const POSITIONAL: [&[u8]; 3] = [b"__COUNTER__", b"__BASE_FILE__", b"__INCLUDE_LEVEL__"];

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn hash_of(pieces: &[Piece<'_>]) -> u64 {
    hash(pieces.iter().map(|piece| &*piece.text).collect::<Vec<_>>())
}

fn name(word: &[u8]) -> u64 {
    hash(word)
}

#[derive(Debug, Default)]
struct Item {
    /// The same in every unit for an item that a batch would read once.
    id: u64,
    /// Names, each with what is done to it.
    effects: Vec<(u64, u64)>,
    mentions: FxHashSet<u64>,
    has_state: bool,
}

#[derive(Clone, Debug, Default)]
struct Scope {
    done: FxHashSet<(u64, u64)>,
    sums: FxHashMap<u64, u64>,
}

impl Scope {
    /// Returns the item's context.
    fn add(&mut self, item: &Item) -> u64 {
        for &effect in item.effects.iter().filter(|&&effect| self.done.insert(effect)) {
            let sum = self.sums.entry(effect.0).or_default();
            *sum = sum.wrapping_add(hash(effect));
        }
        item.mentions.iter().filter_map(|name| self.sums.get(name)).fold(0, |all, sum| all.wrapping_add(*sum))
    }
}

#[derive(Debug)]
pub struct Footprint {
    items: Vec<Item>,
    contexts: FxHashMap<u64, u64>,
    /// After its last item.
    scope: Scope,
    /// The macros that were taken to be undefined.
    pub assumed: BTreeSet<String>,
}

impl Footprint {
    /// `None` if the unit does something whose reach cannot be known.
    pub fn of(knowledge: &Knowledge<'_>, unit: FileId) -> Option<Self> {
        let mut reader = Reader::new(knowledge, unit);
        let (is_whole, assumed) = outline::walk(knowledge, unit, &mut reader);
        let Position { declaration, braces, namespaces, .. } = &reader.position;
        (is_whole && declaration.head.is_empty() && *braces == 0 && namespaces.is_empty()).then_some(())?;

        reader.mentions = std::mem::take(&mut reader.throughout);
        reader.push(Vec::new(), false);
        let mut scope = Scope::default();
        let contexts = reader.items.iter().map(|item| (item.id, scope.add(item))).collect();
        Some(Self { items: reader.items, contexts, scope, assumed })
    }

    pub fn goes_with(&self, other: &Self) -> bool {
        self.can_follow(other) && other.can_follow(self)
    }

    fn can_follow(&self, first: &Self) -> bool {
        let mut scope = first.scope.clone();
        self.items.iter().all(|item| match first.contexts.get(&item.id) {
            Some(context) => *context == self.contexts[&item.id] && !item.has_state,
            None => scope.add(item) == self.contexts[&item.id],
        })
    }
}

/// Where in the code the reader is. Each branch of an undecided conditional starts from the same one.
#[derive(Clone, Debug, Default)]
struct Position<'a> {
    declaration: Declaration<'a>,
    /// Open braces, not counting namespaces.
    braces: usize,
    parentheses: usize,
    namespaces: Vec<u64>,
}

struct Reader<'a, 'k> {
    knowledge: &'k Knowledge<'a>,
    items: Vec<Item>,
    /// The unit and the open files that are read once, each with the number of its items so far.
    owners: Vec<(FileId, usize)>,
    position: Position<'a>,
    forks: Vec<Position<'a>>,
    /// Since the last item.
    mentions: FxHashSet<u64>,
    /// In the values of macros that may or may not be in force.
    lingering: FxHashSet<u64>,
    /// What counts for the whole unit: its macros, which other macros may expand to, and the overloads of what it
    /// calls, since templates are instantiated at the end.
    throughout: FxHashSet<u64>,
}

fn overloads(word: &[u8]) -> u64 {
    hash(("overloads", word))
}

impl<'a, 'k> Reader<'a, 'k> {
    fn new(knowledge: &'k Knowledge<'a>, unit: FileId) -> Self {
        let (items, position, forks, mentions, lingering, throughout) = Default::default();
        Self { knowledge, items, owners: vec![(unit, 0)], position, forks, mentions, lingering, throughout }
    }

    fn next_id(&self) -> u64 {
        hash((self.owners.last(), self.owners.len() == 1))
    }

    fn push(&mut self, effects: Vec<(u64, u64)>, has_state: bool) {
        let mut mentions = std::mem::take(&mut self.mentions);
        mentions.extend(effects.iter().map(|effect| effect.0).filter(|&name| name != HEADERS));
        self.items.push(Item { id: self.next_id(), effects, mentions, has_state });
        self.owners.last_mut().into_iter().for_each(|(_, count)| *count += 1);
    }

    fn mention(&mut self, pieces: &[Piece<'_>]) -> Option<()> {
        for (at, piece) in pieces.iter().enumerate().filter(|(_, piece)| piece.kind == Kind::Identifier) {
            (!POSITIONAL.contains(&&*piece.text)).then_some(())?;
            self.mentions.insert(name(&piece.text));
            self.throughout.extend(pieces.get(at + 1).filter(|next| next.is(b"(")).map(|_| overloads(&piece.text)));
        }
        Some(())
    }

    fn read_code(&mut self, written: &[Piece<'a>], expanded: Vec<Piece<'a>>) -> Option<()> {
        // Macros that are gone from the expansion count for all of it.
        let in_expansion: FxHashSet<_> = expanded.iter().map(|piece| name(&piece.text)).collect();
        let used = written.iter().map(|piece| name(&piece.text)).filter(|name| !in_expansion.contains(name));
        self.mentions.extend(used.chain(self.lingering.iter().copied()));
        let mut start = 0;
        for (at, piece) in expanded.iter().enumerate() {
            if self.position.read(piece.clone())? {
                self.mention(&expanded[std::mem::replace(&mut start, at + 1)..=at])?;
                self.declare();
            }
        }
        self.mention(&expanded[start..])?;
        if start < expanded.len() {
            self.mentions.insert(CODE);
        }
        self.push(Vec::new(), false);
        Some(())
    }

    fn declare(&mut self) {
        let declaration = std::mem::take(&mut self.position.declaration);
        let meaning = declaration.meaning();
        let content = || hash((&self.position.namespaces, hash_of(&declaration.head)));
        let effect = if meaning.is_repeatable { content() } else { self.next_id() };
        let names = meaning.names.iter().flat_map(|word| [name(word), overloads(word)]);
        let mut effects: Vec<_> = names
            .chain([HEADERS])
            .chain(meaning.affects_everything.then_some(CODE))
            .map(|name| (name, effect))
            .collect();
        effects.extend(declaration.local_externs().map(|(word, pieces)| (hash(("extern", word)), hash_of(pieces))));
        self.mentions.insert(CODE);
        self.push(effects, meaning.has_state);
    }

    fn read_macro(&mut self, file: &'a SourceFile, segment: &Segment) {
        let word = file.macro_name(segment);
        let all: Vec<_> = pieces(file, segment.tokens.clone()).collect();
        let (parameters, body) = parts(file, segment);
        let effect = hash((segment.role == Role::Define, parameters.is_some(), hash_of(&all)));
        // The libraries' macros may use it where no source names it.
        let reaches_libraries =
            word.starts_with(b"_") || matches!(word, b"NDEBUG" | b"assert") || self.knowledge.library.depends_on(word);
        let names = [name(word), HEADERS].into_iter().chain(reaches_libraries.then_some(CODE));
        if !self.forks.is_empty() {
            self.lingering.extend(body.filter(|&token| file.is_identifier(token)).map(|token| name(file.word(token))));
        }
        self.throughout.insert(name(word));
        self.push(names.map(|name| (name, effect)).collect(), false);
    }
}

impl<'a> Visitor<'a> for Reader<'a, '_> {
    fn visit(&mut self, step: Step<'a>, file: &'a SourceFile, segment: &'a Segment, macros: &Macros<'a>) -> Option<()> {
        let written: Vec<_> = pieces(file, segment.tokens.clone()).collect();
        let expanded = || macros.expand(file, segment.tokens.clone(), &[]);
        match step {
            Step::Header(header) => {
                let id = hash((&header.path, (!self.forks.is_empty()).then(|| self.next_id())));
                if self.items.iter().all(|item| item.id != id) {
                    let (effects, mentions) = (vec![(CODE, id), (HEADERS, id)], FxHashSet::from_iter([HEADERS]));
                    self.items.push(Item { id, effects, mentions, has_state: false });
                }
            }
            Step::EnterOnce(file) => self.owners.push((file, 0)),
            Step::LeaveOnce => _ = self.owners.pop(),
            Step::Guard => self.push(vec![(name(file.macro_name(segment)), self.next_id())], false),
            Step::Decided | Step::Fork | Step::Branch => {
                if matches!(step, Step::Branch) {
                    let start = self.forks.last()?.clone();
                    // A declaration that began in the branch before would be forgotten.
                    if self.position.declaration.head.len() > start.declaration.head.len() {
                        self.declare();
                    }
                    self.position = start;
                }
                self.forks.extend(matches!(step, Step::Fork).then(|| self.position.clone()));
                self.mention(&[written, expanded()?].concat())?;
                self.mentions.extend((!matches!(step, Step::Decided)).then_some(CODE));
                self.push(Vec::new(), false);
            }
            Step::Join => _ = self.forks.pop(),
            Step::Macro => self.read_macro(file, segment),
            Step::Pragma if matches!(file.macro_name(segment), b"unroll" | b"omp" | b"message") => {
                self.mention(&written)?
            }
            Step::Pragma => self.push(vec![(CODE, self.next_id()), (HEADERS, self.next_id())], false),
            Step::Code => self.read_code(&written, expanded()?)?,
            Step::Opaque => return None,
        }
        Some(())
    }
}

impl<'a> Position<'a> {
    /// Whether the piece ends a declaration. `None` if the brackets do not match.
    fn read(&mut self, piece: Piece<'a>) -> Option<bool> {
        let (opens, closes) = (piece.is(b"{"), piece.is(b"}"));
        let declaration = &mut self.declaration;
        if self.braces > usize::from(closes) {
            self.braces = self.braces + usize::from(opens) - usize::from(closes);
            declaration.body.push(piece);
            return Some(false);
        }
        if closes && self.braces == 0 {
            return (declaration.head.is_empty() && self.namespaces.pop().is_some()).then_some(false);
        }
        let is_namespace = || match declaration.head.as_slice() {
            [linkage, language] if linkage.is(b"extern") => language.kind == Kind::Literal,
            head => head.iter().take(2).any(|piece| piece.is(b"namespace")),
        };
        if opens && is_namespace() {
            self.namespaces.push(hash_of(&declaration.head));
            return Some(true);
        }
        self.parentheses = (self.parentheses + usize::from(piece.is(b"("))).checked_sub(usize::from(piece.is(b")")))?;
        self.braces = usize::from(opens);
        let ends = self.parentheses == 0 && (piece.is(b";") || (closes && declaration.is_function()));
        declaration.head.push(piece);
        Some(ends)
    }
}

#[cfg(test)]
mod tests;
