//! Reads a unit as a list of items: declarations, directives and library headers.
//!
//! An item has effects on some keys, which stand for names, and mentions others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::file_scope::Position;
use super::library::order::Before;
use super::names::hash;
use super::outline::{self, Knowledge, Step, Visitor};
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::Kind;
use crate::sources::macros::{Macros, Piece, parts, pieces};
use crate::sources::segments::{Role, Segment};

/// All code mentions these two. Using-directives affect the second, and what else has no name the first.
const CODE: u64 = 0;
pub const DIRECTIVES: u64 = 1;
/// A library header mentions it if it comes late. All of the project's own items but guards affect it.
const HEADERS: u64 = 2;
/// A test of a library's macro mentions it, and every library header affects it.
const LIBRARIES: u64 = 3;
/// Their values depend on what else the compiler has read.
const POSITIONAL: [&[u8]; 3] = [b"__COUNTER__", b"__BASE_FILE__", b"__INCLUDE_LEVEL__"];
/// The starts of the macros that configure the standard library and the toolkits' template libraries.
const SWITCH_PREFIXES: [&str; 7] = ["_", "CCCL_", "CUB_", "HIPCUB_", "LIBCUDACXX_", "ROCPRIM_", "THRUST_"];

/// The ways in which a name can matter.
#[derive(Clone, Copy, Hash)]
enum Use {
    Macro,
    /// Two units that define one macro must agree on it, even if neither would see the other's.
    Definition,
    Unqualified,
    /// After `namespace::`.
    Qualified,
    /// By a template, when it is instantiated.
    Late,
    /// By an `extern` in a function.
    Linked,
    /// A function that was declared before has only one.
    Body,
}

impl Use {
    fn of(self, word: &[u8]) -> u64 {
        hash((self, word))
    }
}

fn hash_of(pieces: &[Piece<'_>]) -> u64 {
    hash(pieces.iter().map(|piece| &*piece.text).collect::<Vec<_>>())
}

#[derive(Debug, Default)]
pub struct Item {
    /// The same in every unit for an item that a batch would read once.
    pub id: u64,
    /// Keys, each with what is done to it.
    pub effects: Vec<(u64, u64)>,
    /// Those that a batch takes back at the unit's end.
    pub passing_effects: Vec<(u64, u64)>,
    pub mentions: FxHashSet<u64>,
    pub has_state: bool,
}

#[derive(Debug, Default)]
pub struct Reading {
    pub items: Vec<Item>,
    /// The library headers that it includes before anything of its own that they could notice.
    pub opening: Vec<PathBuf>,
    /// The macros that were taken to be undefined.
    pub assumed: BTreeSet<String>,
    /// The macros to restore after it.
    pub passing_macros: BTreeSet<String>,
}

/// `private_macros` are those that no file which several units share defines, and that nothing undefines.
pub fn read(knowledge: &Knowledge<'_>, unit: FileId, private_macros: &FxHashSet<&[u8]>) -> Option<Reading> {
    let (reading, position, forks, mentions, lingering, throughout, declared, signatures, own_words) =
        Default::default();
    let (owners, is_opening) = (vec![(unit, 0)], true);
    let mut reader = Reader {
        knowledge,
        private_macros,
        reading,
        owners,
        position,
        forks,
        mentions,
        lingering,
        throughout,
        declared,
        signatures,
        own_words,
        is_opening,
    };
    let (is_whole, assumed) = outline::walk(knowledge, unit, &mut reader);
    (is_whole && reader.position.is_at_top()).then_some(())?;
    reader.mentions = std::mem::take(&mut reader.throughout);
    reader.push(Item::default());
    Some(Reading { assumed, ..reader.reading })
}

struct Reader<'a, 'k> {
    knowledge: &'k Knowledge<'a>,
    private_macros: &'k FxHashSet<&'k [u8]>,
    reading: Reading,
    /// The unit and the open files that are read once, each with the number of its items so far.
    owners: Vec<(FileId, usize)>,
    position: Position<'a>,
    /// Each branch of an undecided conditional starts from the same position.
    forks: Vec<Position<'a>>,
    /// Since the last item.
    mentions: FxHashSet<u64>,
    /// In the values of macros that may or may not be in force.
    lingering: FxHashSet<u64>,
    /// What counts for the whole unit: its macros, which other macros may expand to, and the overloads and
    /// specialisations of what it calls or declares.
    throughout: FxHashSet<u64>,
    /// Each name so far, with its namespaces.
    declared: FxHashSet<u64>,
    /// The effect of each function's first declaration.
    signatures: FxHashMap<u64, u64>,
    /// The macros and names so far that could change a header which uses the same word.
    own_words: FxHashSet<u64>,
    is_opening: bool,
}

impl<'a> Reader<'a, '_> {
    fn next_id(&self) -> u64 {
        hash((self.owners.last(), self.owners.len() == 1))
    }

    fn push(&mut self, item: Item) {
        let mut mentions = std::mem::take(&mut self.mentions);
        mentions.extend(
            item.effects.iter().chain(&item.passing_effects).map(|effect| effect.0).filter(|&key| key != HEADERS),
        );
        self.reading.items.push(Item { id: self.next_id(), mentions, ..item });
        self.owners.last_mut().into_iter().for_each(|(_, count)| *count += 1);
    }

    fn affect(&mut self, keys: impl IntoIterator<Item = u64>) {
        self.push(Item { effects: keys.into_iter().map(|key| (key, self.next_id())).collect(), ..Item::default() });
    }

    fn mention(&mut self, pieces: &[Piece<'_>]) -> Option<()> {
        for (at, piece) in pieces.iter().enumerate().filter(|(_, piece)| piece.kind == Kind::Identifier) {
            let (word, before) = (&*piece.text, |distance| pieces.get(at.wrapping_sub(distance)));
            (!POSITIONAL.contains(&word)).then_some(())?;
            self.mentions.insert(Use::Macro.of(word));
            if before(1).is_some_and(|last| last.is(b".") || last.is(b"->")) {
                continue;
            }
            // `return ::f` has an identifier before the colons too.
            let names_scope =
                |scope: &Piece<'_>| scope.kind == Kind::Identifier && !scope.is(b"return") && !scope.is(b"else");
            let is_qualified = before(1).is_some_and(|last| last.is(b"::")) && before(2).is_some_and(names_scope);
            self.mentions.insert(if is_qualified { Use::Qualified } else { Use::Unqualified }.of(word));
            let is_call = !is_qualified && pieces.get(at + 1).is_some_and(|next| next.is(b"("));
            self.throughout.extend(is_call.then(|| Use::Late.of(word)));
        }
        Some(())
    }

    fn read_code(&mut self, written: &[Piece<'a>], expanded: &[Piece<'a>]) -> Option<()> {
        self.mentions
            .extend(written.iter().map(|piece| Use::Macro.of(&piece.text)).chain(self.lingering.iter().copied()));
        let mut start = 0;
        for (at, piece) in expanded.iter().enumerate() {
            if self.position.read(piece.clone())? {
                self.mention(&expanded[std::mem::replace(&mut start, at + 1)..=at])?;
                self.declare();
            }
        }
        self.mention(&expanded[start..])?;
        self.mentions.extend([CODE, DIRECTIVES]);
        self.push(Item::default());
        Some(())
    }

    fn declare(&mut self) {
        let (declaration, namespaces) = (std::mem::take(&mut self.position.declaration), &self.position.namespaces);
        let is_unnamed = namespaces.iter().any(|head| matches!(head.as_slice(), b"namespace" | b"inlinenamespace"));
        let meaning = declaration.meaning(is_unnamed, |word| self.declared.contains(&hash((namespaces, word))));
        self.declared.extend(meaning.names.iter().map(|word| hash((namespaces, word.as_slice()))));
        if !(namespaces.is_empty() && declaration.is_harmless_alias()) {
            self.own_words.extend(meaning.names.iter().map(|word| hash(word.as_slice())));
        }
        let id = self.next_id();
        let mut effect = if meaning.is_repeatable { hash((namespaces, hash_of(&declaration.head))) } else { id };
        let mut body = None;
        // Defining a function that a shared header has declared shows the other units nothing new.
        if let Some((head, has_body)) = declaration.signature() {
            let signature = hash((namespaces, hash_of(head)));
            effect = *self.signatures.entry(signature).or_insert(id);
            body = has_body.then(|| (Use::Body.of(&signature.to_le_bytes()), id));
        }
        let mut keys = vec![HEADERS];
        for word in &meaning.names {
            keys.push(Use::Unqualified.of(word));
            keys.extend((!namespaces.is_empty()).then(|| Use::Qualified.of(word)));
            keys.extend((!meaning.is_repeatable).then(|| Use::Late.of(word)));
            self.throughout.insert(Use::Late.of(word));
        }
        keys.extend(
            meaning.affects_everything.then_some(CODE).into_iter().chain(meaning.is_directive.then_some(DIRECTIVES)),
        );
        let linked = declaration.local_externs().map(|(word, pieces)| (Use::Linked.of(word), hash_of(pieces)));
        let effects = keys.into_iter().map(|key| (key, effect)).chain(linked).chain(body).collect();
        self.mentions.extend([CODE, DIRECTIVES]);
        self.push(Item { effects, has_state: meaning.has_state, ..Item::default() });
    }

    fn read_header(&mut self, path: &Path) {
        let id = hash((path, (!self.forks.is_empty()).then(|| self.next_id())));
        if self.reading.items.iter().any(|item| item.id == id) {
            return;
        }
        let macros = self.knowledge.library.macros_of(path).map(|(word, definer)| (Use::Macro.of(word), hash(definer)));
        let mut item = Item { id, effects: macros.chain([(LIBRARIES, id)]).collect(), ..Item::default() };
        if self.is_opening || self.can_come_first(path, &item) {
            self.reading.opening.push(path.to_owned());
        } else {
            item.effects.extend([(CODE, id), (HEADERS, id)]);
            item.mentions.insert(HEADERS);
        }
        self.reading.items.push(item);
    }

    /// Whether a late header and all that the unit has done so far are blind to each other.
    fn can_come_first(&self, path: &Path, header: &Item) -> bool {
        let items = &self.reading.items;
        let done: FxHashSet<_> =
            items.iter().flat_map(|item| item.effects.iter().chain(&item.passing_effects)).collect();
        let is_mentioned = |key| self.mentions.contains(key) || items.iter().any(|item| item.mentions.contains(key));
        let headers: Vec<_> = self.reading.opening.iter().map(PathBuf::as_path).collect();
        let has_code = items.iter().any(|item| item.mentions.contains(&DIRECTIVES));
        let before = Before {
            headers: &headers,
            words: &self.own_words,
            has_code,
            is_device: self.knowledge.pass.is_device_unit,
        };
        self.forks.is_empty()
            && self.position.is_at_top()
            && done.iter().all(|(key, _)| ![CODE, DIRECTIVES].contains(key))
            && header.effects.iter().all(|effect| done.contains(effect) || !is_mentioned(&effect.0))
            && self.knowledge.library.ignores(path, before)
    }

    fn read_macro(&mut self, file: &'a SourceFile, segment: &Segment, written: &[Piece<'_>]) {
        let (word, (parameters, body)) = (file.macro_name(segment), parts(file, segment));
        let effect = hash((segment.role == Role::Define, parameters.is_some(), hash_of(written)));
        // Headers that we do not read act on these, and what they did cannot be taken back.
        let has_switch_name = SWITCH_PREFIXES.iter().any(|prefix| word.starts_with(prefix.as_bytes()));
        let is_switch = (has_switch_name && parameters.is_none()) || matches!(word, b"NDEBUG" | b"assert");
        // torch's macros may use it where no source names it.
        let reaches_libraries = is_switch || self.knowledge.library.depends_on(word);
        let keys = [Use::Macro.of(word), HEADERS].into_iter().chain(reaches_libraries.then_some(CODE));
        let mut item = Item { effects: vec![(Use::Definition.of(word), effect)], ..Item::default() };
        if self.forks.is_empty() && !is_switch && self.private_macros.contains(word) {
            self.reading.passing_macros.insert(file.name(segment.tokens.start));
            item.passing_effects.extend(keys.map(|key| (key, effect)));
        } else {
            item.effects.extend(keys.map(|key| (key, effect)));
        }
        if !self.forks.is_empty() {
            let words = body.filter(|&token| file.is_identifier(token)).map(|token| file.word(token));
            self.lingering
                .extend(words.flat_map(|word| [Use::Macro, Use::Unqualified, Use::Qualified].map(|way| way.of(word))));
        }
        self.throughout.insert(Use::Macro.of(word));
        self.own_words.insert(hash(word));
        self.push(item);
    }

    fn read_condition(&mut self, step: Step<'a>, tested: &[Piece<'a>]) -> Option<()> {
        if matches!(step, Step::Branch) {
            let start = self.forks.last()?.clone();
            // A declaration that began in the branch before would be forgotten.
            if self.position.declaration.head.len() > start.declaration.head.len() {
                self.declare();
            }
            self.position = start;
        }
        self.forks.extend(matches!(step, Step::Fork).then(|| self.position.clone()));
        self.mentions.extend(tested.iter().map(|piece| Use::Macro.of(&piece.text)));
        if !matches!(step, Step::Decided) {
            let is_librarys = |piece: &Piece<'_>| {
                !self.knowledge.is_compilers(&piece.text) && self.knowledge.library_may_define(&piece.text)
            };
            self.mentions.extend([CODE].into_iter().chain(tested.iter().any(is_librarys).then_some(LIBRARIES)));
        }
        self.push(Item::default());
        Some(())
    }
}

impl<'a> Visitor<'a> for Reader<'a, '_> {
    fn visit(&mut self, step: Step<'a>, file: &'a SourceFile, segment: &'a Segment, macros: &Macros<'a>) -> Option<()> {
        let written: Vec<_> = pieces(file, segment.tokens.clone()).collect();
        let expanded = || macros.expand(file, segment.tokens.clone(), &[]);
        self.is_opening &= step.keeps_opening();
        match step {
            Step::Header(header) => self.read_header(&header.path),
            Step::EnterOnce(file) => self.owners.push((file, 0)),
            Step::LeaveOnce => _ = self.owners.pop(),
            Step::Guard => {
                self.own_words.insert(hash(file.macro_name(segment)));
                self.affect([Use::Macro.of(file.macro_name(segment))]);
            }
            Step::Decided | Step::Fork | Step::Branch => self.read_condition(step, &[written, expanded()?].concat())?,
            Step::Join => _ = self.forks.pop(),
            Step::Macro => self.read_macro(file, segment, &written),
            Step::Pragma if matches!(file.macro_name(segment), b"unroll" | b"omp" | b"message") => {
                self.mention(&written)?
            }
            Step::Pragma => self.affect([CODE, HEADERS]),
            Step::Code => self.read_code(&written, &expanded()?)?,
            Step::Opaque => return None,
        }
        Some(())
    }
}
