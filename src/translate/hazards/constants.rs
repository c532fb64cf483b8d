//! The values of constant expressions and the sizes of types, as far as a project's own text settles them.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Place, Tree};
use crate::sources::condition;
use crate::sources::file::SourceFile;
use crate::sources::graph::FileId;
use crate::sources::lexer::Kind;
use crate::sources::macros::{Definition, Macros, Piece};
use crate::sources::segments::{Role, Segment};
use crate::unit::macro_uses::ByName;
use crate::unit::macro_uses::within;
use crate::unit::occurrences;

/// How far a statement is followed, in tokens, and how many names may be defined by one another.
const REACH: usize = 512;
const NESTING_LIMIT: usize = 32;

/// The tokens at which a file gives each name a value or declares it as a type, in order.
type Definitions<'a> = FxHashMap<&'a [u8], Vec<usize>>;

pub struct Constants<'t> {
    tree: &'t Tree<'t>,
    macros: ByName<'t, &'t Segment>,
    /// By file.
    definitions: Vec<OnceCell<Definitions<'t>>>,
    included: Vec<OnceCell<FxHashSet<FileId>>>,
    /// A definition is `None` while it is being worked out, so one that refers to itself has no value.
    known: RefCell<FxHashMap<Place, Option<u64>>>,
    nesting: std::cell::Cell<usize>,
}

impl<'t> Constants<'t> {
    pub fn new(tree: &'t Tree<'t>) -> Self {
        let definitions = tree.graph.files().map(|_| OnceCell::new()).collect();
        let included = tree.graph.files().map(|_| OnceCell::new()).collect();
        let (macros, known, nesting) = Default::default();
        Self { tree, macros, definitions, included, known, nesting }
    }

    /// Some tokens with the macros expanded that their file is sure to see.
    pub fn expand(&self, id: FileId, tokens: Range<usize>) -> Vec<Piece<'t>> {
        let names = |file: &'t SourceFile, tokens: Range<usize>| {
            tokens.filter(move |&token| file.is_identifier(token)).map(move |token| file.word(token))
        };
        let (file, mut macros, mut seen) = (&self.tree.graph[id], Macros::default(), FxHashSet::default());
        let mut pending: Vec<_> = names(file, tokens.clone()).collect();
        while let Some(name) = pending.pop() {
            if let Some((home, define)) = self.macro_at((id, tokens.start), name).filter(|_| seen.insert(name)) {
                macros.define(name, Definition::Directive(home, define));
                pending.extend(names(home, define.tokens.clone()));
            }
        }
        macros.expand(file, tokens, &[]).unwrap_or_default()
    }

    /// The file's own last definition, or else the only one in its headers, or else that of a `-D` option.
    fn macro_at(&self, (id, token): Place, name: &[u8]) -> Option<(&'t SourceFile, &'t Segment)> {
        let (graph, survey) = (self.tree.graph, self.tree.survey);
        let all = self.macros.get_or_init(|| {
            let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (id, file) in graph.files() {
                for (index, define) in file.segments.iter().enumerate() {
                    if define.role == Role::Define && survey.is_compiled(id, index) {
                        all.entry(file.macro_name(define)).or_default().push((id, define));
                    }
                }
            }
            all
        });
        let Some(defines) = all.get(name) else {
            let given = survey.given.segments.iter().rfind(|define| survey.given.macro_name(define) == name);
            return given.map(|define| (&survey.given, define));
        };
        let earlier = &defines[..defines.partition_point(|&(home, define)| (home, define.tokens.start) < (id, token))];
        if let Some(&(_, define)) = earlier.last().filter(|(home, _)| *home == id) {
            return Some((&graph[id], define));
        }
        let mut seen = defines.iter().filter(|(home, _)| *home != id && self.included(id).contains(home));
        let &(home, define) = seen.next()?;
        Some((&graph[home], define)).filter(|_| seen.next().is_none())
    }

    fn included(&self, id: FileId) -> &FxHashSet<FileId> {
        self.included[id].get_or_init(|| self.tree.graph.closure(id).into_iter().collect())
    }

    /// The value of an expanded expression, whose names mean what they do at `place`.
    pub fn value(&self, expression: &[Piece<'_>], place: Place) -> Option<u64> {
        let (mut plain, mut rest) = (Vec::new(), expression);
        while let [first, after @ ..] = rest {
            rest = after;
            let next = after.first().map_or(&[][..], |next| &*next.text);
            let number = match (&*first.text, next) {
                (b"sizeof", b"(") => {
                    let end = closer(after)?;
                    rest = &after[end + 1..];
                    self.size_of(&after[1..end], place)?
                }
                (b"static_cast", b"<") => {
                    rest = &after[after.iter().position(|piece| piece.is(b">"))? + 1..];
                    continue;
                }
                (b"(", _) if closer_of_cast(after).is_some() => {
                    rest = &after[closer_of_cast(after)? + 1..];
                    continue;
                }
                (b"::", _) | (_, b"::") if first.kind == Kind::Identifier || first.is(b"::") => continue,
                (word, b"(") if built_in_size(word).is_some() => continue,
                (_, b"(" | b"." | b"->" | b"[") if first.kind == Kind::Identifier => return None,
                (name, _) if first.kind == Kind::Identifier => self.meaning(name, place, Self::value_at)?,
                _ => {
                    plain.push(first.clone());
                    continue;
                }
            };
            plain.push(Piece { kind: Kind::Number, text: Cow::Owned(number.to_string().into_bytes()) });
        }
        condition::value(&plain)?.try_into().ok()
    }

    /// The size of a type. That of a struct leaves out its padding.
    fn size_of(&self, words: &[Piece<'_>], place: Place) -> Option<u64> {
        let has = |word: &[u8]| words.iter().any(|piece| piece.is(word));
        if has(b"<") || has(b"[") {
            return None;
        }
        let last = words.iter().rfind(|piece| !piece.is(b"const") && !piece.is(b"volatile"))?;
        match &*last.text {
            b"*" => Some(8),
            b"int" if has(b"long") => Some(8),
            b"int" if has(b"short") => Some(2),
            name => built_in_size(name).or_else(|| self.meaning(name, place, Self::size_at)),
        }
    }

    /// The least that a declaration such as `float a[4][8], b;` can take. An unknown type counts as one byte.
    pub fn bytes_declared(&self, declaration: &[Piece<'_>], place: Place) -> u64 {
        let mut plain = Vec::new();
        let mut rest = declaration;
        while let [first, after @ ..] = rest {
            let is_attribute = crate::sources::declarations::is_attribute(&first.text) && !first.is(b"sizeof");
            match closer(after).filter(|_| is_attribute) {
                Some(end) => rest = &after[end + 1..],
                None => (_, rest) = (plain.push(first.clone()), after),
            }
        }
        let declarators = split(&plain, b",");
        let name = |declarator: &[Piece<'_>]| declarator.iter().take_while(|piece| !piece.is(b"[")).count();
        let kind = &declarators[0][..name(declarators[0]).saturating_sub(1)];
        if kind.iter().any(|piece| piece.is(b"(") || piece.is(b"=")) {
            return 0;
        }
        let element = self.size_of(kind, place).unwrap_or(1);
        let bytes_of = |declarator: &[Piece<'_>]| {
            let (mut bytes, mut rest) = (element, &declarator[name(declarator)..]);
            while let Some(end) = closer(rest) {
                bytes = bytes.saturating_mul(self.value(&rest[1..end], place)?);
                rest = &rest[end + 1..];
            }
            Some(bytes)
        };
        declarators.iter().filter_map(|declarator| bytes_of(declarator)).fold(0, u64::saturating_add)
    }

    fn definitions(&self, id: FileId, name: &[u8]) -> &[usize] {
        let all = self.definitions[id].get_or_init(|| definitions_in(&self.tree.graph[id]));
        all.get(name).map_or(&[], Vec::as_slice)
    }

    /// What `read` makes of the definition that a name has at `place`. Several that differ give no answer.
    fn meaning(&self, name: &[u8], (id, token): Place, read: fn(&Self, Place) -> Option<u64>) -> Option<u64> {
        let file = &self.tree.graph[id];
        let once = |place: Place| {
            if let Some(&known) = self.known.borrow().get(&place) {
                return known;
            }
            self.known.borrow_mut().insert(place, None);
            self.nesting.set(self.nesting.get() + 1);
            let value = if self.nesting.get() < NESTING_LIMIT { read(self, place) } else { None };
            self.nesting.set(self.nesting.get() - 1);
            self.known.borrow_mut().insert(place, value);
            value
        };
        if let Some(function) = file.function_around(token) {
            let body = function.body.clone()?;
            if (function.specifiers.start..body.start).any(|token| file.word(token) == name) {
                return None;
            }
            let local = within(self.definitions(id, name), &body, |&token| token);
            if !local.is_empty() {
                // A variable counts as a constant if only its declaration gives it a value.
                let is_declaration = |&at: &usize| file.is_identifier(at - 1) && file.word_before(at, 2) != b"(";
                let last = local.iter().rfind(|&&at| at < token && self.tree.is_compiled((id, at)))?;
                let is_in_list = local.len() == 1 && file.word_before(*last, 1) == b",";
                return if is_in_list || local.iter().all(is_declaration) { once((id, *last)) } else { None };
            }
        }
        let in_file = |id: FileId| {
            let places = self.definitions(id, name).iter().map(move |&token| (id, token));
            places.filter(|&place| self.tree.is_compiled(place) && is_constant(&self.tree.graph[place.0], place.1))
        };
        let mut places: Vec<_> = in_file(id).collect();
        if places.is_empty() {
            places.extend(self.included(id).iter().flat_map(|&header| in_file(header)));
        }
        let first = once(*places.first()?)?;
        Some(first).filter(|_| places.into_iter().all(|place| once(place) == Some(first)))
    }

    /// The expanded tokens from `start` up to the end of their declarator.
    fn initialiser(&self, (id, start): Place) -> Vec<Piece<'t>> {
        let (file, mut depth) = (&self.tree.graph[id], 0);
        let limit = self.tree.segment((id, start - 1)).tokens.end.min(start + REACH);
        let end = (start..limit).find(|&token| {
            depth += nesting_change(file.word(token));
            depth < 0 || depth == 0 && matches!(file.word(token), b";" | b",")
        });
        self.expand(id, start..end.unwrap_or(start))
    }

    fn value_at(&self, (id, name): Place) -> Option<u64> {
        let is_initialised = matches!(self.tree.word((id, name + 1)), b"=" | b"{");
        self.value(&self.initialiser((id, name + 2)), (id, name)).filter(|_| is_initialised)
    }

    fn size_at(&self, (id, name): Place) -> Option<u64> {
        let file = &self.tree.graph[id];
        match file.word(name + 1) {
            b"=" if file.word_before(name, 1) == b"using" => {
                self.size_of(&self.initialiser((id, name + 2)), (id, name))
            }
            b";" => {
                let keyword = (0..name).rev().take(REACH).find(|&token| file.word(token) == b"typedef")?;
                self.size_of(&self.expand(id, keyword + 1..name), (id, name))
            }
            b"{" => {
                let mut depth = 0;
                let close = (name + 1..self.tree.segment((id, name)).tokens.end).take(REACH).find(|&token| {
                    depth += nesting_change(file.word(token));
                    depth == 0
                })?;
                let inside = self.expand(id, name + 2..close);
                let is_data = |member: &&[Piece<'_>]| {
                    !member.iter().any(|piece| matches!(&*piece.text, b"static" | b"using" | b"typedef" | b"{"))
                };
                let sizes = split(&inside, b";")
                    .into_iter()
                    .filter(is_data)
                    .map(|member| self.bytes_declared(member, (id, name)));
                if file.word_before(name, 1) == b"union" {
                    sizes.max()
                } else {
                    Some(sizes.fold(0, u64::saturating_add))
                }
            }
            _ => None,
        }
    }
}

fn definitions_in(file: &SourceFile) -> Definitions<'_> {
    let mut names = Vec::new();
    for (token, piece) in file.tokens.iter().enumerate().skip(2) {
        if piece.kind == Kind::Punctuation && matches!(file.text[piece.range()], [b'='] | [b'{']) {
            // In `n += 1` the name is one token further back.
            let is_compound = file.word(token) == b"=" && matches!(file.word(token - 1), b"+" | b"-" | b"*" | b"/");
            names.push(token - 1 - usize::from(is_compound));
        }
    }
    for keyword in occurrences::of(file, b"typedef") {
        names.extend((keyword..keyword + 8).find(|&token| file.word(token + 1) == b";"));
    }
    names.sort_unstable();
    let mut all = Definitions::default();
    for token in names.into_iter().filter(|&token| token > 0 && file.is_identifier(token)) {
        if !matches!(file.word(token - 1), b"." | b"->") {
            all.entry(file.word(token)).or_default().push(token);
        }
    }
    all
}

/// Whether a definition is of a constant or a type, outside functions and their parameters.
fn is_constant(file: &SourceFile, name: usize) -> bool {
    let earlier = || (0..name).rev().take(REACH).map(|token| file.word(token));
    let mut statement = earlier().take_while(|word| !matches!(*word, b";" | b"}" | b"("));
    let is_fixed = statement.any(|word| matches!(word, b"const" | b"constexpr" | b"enum" | b"using" | b"typedef"));
    let is_record = file.word(name + 1) == b"{" && !matches!(file.word_before(name, 1), b"namespace" | b")");
    (is_fixed || is_record)
        && file.function_around(name).is_none()
        && file.segments[file.segment_of(name)].role == Role::Code
}

fn nesting_change(word: &[u8]) -> isize {
    isize::from(matches!(word, b"(" | b"[" | b"{")) - isize::from(matches!(word, b")" | b"]" | b"}"))
}

/// The place of the bracket that closes the first piece, if that opens one.
pub fn closer(pieces: &[Piece<'_>]) -> Option<usize> {
    let mut depth = 0;
    let end = pieces.iter().position(|piece| {
        depth += nesting_change(&piece.text);
        depth <= 0
    });
    end.filter(|&end| end > 0)
}

/// The place of the `)` if the pieces start as `unsigned int)` does.
fn closer_of_cast(pieces: &[Piece<'_>]) -> Option<usize> {
    let is_type = |piece: &&Piece<'_>| built_in_size(&piece.text).is_some() || piece.is(b"std") || piece.is(b"::");
    let end = pieces.iter().take_while(is_type).count();
    Some(end).filter(|&end| end > 0 && pieces.get(end).is_some_and(|piece| piece.is(b")")))
}

/// The parts between the separators that are in no further bracket, up to the first bracket that closes around them.
pub fn split<'p, 'a>(pieces: &'p [Piece<'a>], separator: &[u8]) -> Vec<&'p [Piece<'a>]> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, piece) in pieces.iter().enumerate() {
        depth += nesting_change(&piece.text);
        if depth < 0 || depth == 0 && piece.is(separator) {
            parts.push(&pieces[start..at]);
            start = at + 1;
        }
        if depth < 0 {
            return parts;
        }
    }
    parts.push(&pieces[start..]);
    parts
}

fn built_in_size(name: &[u8]) -> Option<u64> {
    Some(match name {
        b"char" | b"uchar" | b"bool" | b"int8_t" | b"uint8_t" => 1,
        b"short" | b"ushort" | b"int16_t" | b"uint16_t" | b"half" | b"__half" | b"__nv_bfloat16" | b"nv_bfloat16" => 2,
        b"int" | b"uint" | b"unsigned" | b"float" | b"int32_t" | b"uint32_t" => 4,
        b"long" | b"ulong" | b"longlong" | b"ulonglong" | b"double" | b"size_t" | b"int64_t" | b"uint64_t" => 8,
        b"cuComplex" | b"cuFloatComplex" => 8,
        b"cuDoubleComplex" => 16,
        [member @ .., count @ b'1'..=b'4'] if name.len() <= 14 => built_in_size(member)? * u64::from(count - b'0'),
        _ => return None,
    })
}
