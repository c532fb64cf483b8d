//! The texts that an `asm` statement can have: one for each way through its `#if`s, each use of the macro that holds it,
//! and each definition of the macros in it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::is_keyword;
use super::statement::Statement;
use crate::sources::file::SourceFile;
use crate::sources::graph::{FileId, IncludeGraph};
use crate::sources::lexer::Kind;
use crate::sources::macros::{Definition, Macros, Piece, parts, pieces};
use crate::sources::segments::{Role, Segment};
use crate::unit::brackets;
use crate::unit::macro_uses::{self, ByName, defines};

/// Stands for a word that nothing here defines.
pub const UNKNOWN: &str = "…";
/// A statement with more texts than this has only so many translated.
const TEXT_LIMIT: usize = 256;
/// How many macros may pass a text on to the one that holds the statement.
const CALLER_LIMIT: usize = 6;

type Place = (FileId, usize);

pub struct Text {
    pub text: String,
    /// A token that is compiled where this is the text. `None` if the statement is just string literals.
    pub choice: Option<Place>,
}

impl Text {
    pub fn is_whole(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }
}

/// Source text that expands to one of a statement's texts.
#[derive(Clone)]
struct Recipe {
    /// The `#define`s that stand for the macros through which it is reached.
    definitions: Vec<u8>,
    code: Vec<u8>,
    choice: Place,
}

pub struct TextReader<'a> {
    graph: &'a IncludeGraph,
    macros: ByName<'a, &'a Segment>,
    uses: ByName<'a, usize>,
}

impl<'a> TextReader<'a> {
    pub fn new(graph: &'a IncludeGraph) -> Self {
        Self { graph, macros: ByName::new(), uses: ByName::new() }
    }

    pub fn definitions(&self, name: &[u8]) -> &[(FileId, &'a Segment)] {
        let macros = self.macros.get_or_init(|| {
            let mut macros = FxHashMap::<_, Vec<_>>::default();
            for (id, file, define) in defines(self.graph) {
                macros.entry(file.macro_name(define)).or_default().push((id, define));
            }
            macros
        });
        macros.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn takes_arguments(&self, name: &[u8]) -> bool {
        !name.starts_with(b"\"")
            && self.definitions(name).iter().any(|(id, define)| parts(&self.graph[*id], define).0.is_some())
    }

    /// The calls of a macro that leads to `asm`.
    fn calls(&self, name: &[u8]) -> &[Place] {
        let uses = self.uses.get_or_init(|| {
            let holds_one =
                |id: FileId, define: &Segment| define.tokens.clone().any(|t| is_keyword(self.graph[id].word(t)));
            let (names, mut uses) =
                (macro_uses::macros_leading_to(self.graph, holds_one), FxHashMap::<_, Vec<_>>::default());
            for (id, file) in self.graph.files() {
                for token in macro_uses::uses(file, &names) {
                    if file.word(token + 1) == b"(" && file.word_before(token, 1) != b"define" {
                        uses.entry(file.word(token)).or_default().push((id, token));
                    }
                }
            }
            uses
        });
        uses.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn texts(&self, id: FileId, statement: &Statement) -> Vec<Text> {
        let (file, tokens) = (&self.graph[id], statement.text.clone());
        if tokens.clone().all(|token| file.tokens[token].kind == Kind::Literal) {
            return vec![Text { text: contents(pieces(file, tokens)), choice: None }];
        }
        let mut recipes = Vec::new();
        for (code, token) in ways_through(file, statement) {
            let recipe = Recipe { definitions: Vec::new(), code, choice: (id, token) };
            self.add_callers(recipe, (id, statement.keyword), 0, &mut recipes);
        }
        let mut texts: Vec<_> = recipes.iter().flat_map(|recipe| self.expansions(recipe)).take(TEXT_LIMIT).collect();
        if texts.len() == TEXT_LIMIT {
            texts.push(Text { text: UNKNOWN.to_owned(), choice: Some((id, statement.keyword)) });
        }
        texts
    }

    /// Adds a recipe whose code stands at `place`: once for each call, if it has parameters of a macro there.
    fn add_callers(&self, recipe: Recipe, (id, token): Place, depth: usize, all: &mut Vec<Recipe>) {
        let file = &self.graph[id];
        let define = &file.segments[file.segment_of(token)];
        let parameters = Some(define).filter(|_| define.role == Role::Define).and_then(|_| parts(file, define).0);
        let is_mentioned = |token| {
            let name = if file.word(token) == b"..." { b"__VA_ARGS__" } else { file.word(token) };
            name != b","
                && recipe.code.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').any(|word| word == name)
        };
        let parameters = parameters.filter(|tokens| depth < CALLER_LIMIT && tokens.clone().any(is_mentioned));
        let Some(parameters) = parameters.filter(|_| !self.calls(file.macro_name(define)).is_empty()) else {
            return all.push(recipe);
        };
        let name = format!("kernelwright_level_{depth}").into_bytes();
        let head = [&b"#define "[..], &name, b"(", &file.spell(parameters), b") "].concat();
        let definitions = [&recipe.definitions[..], &head, &recipe.code, b"\n"].concat();
        for &(id, call) in self.calls(file.macro_name(define)) {
            if all.len() >= TEXT_LIMIT {
                return;
            }
            let arguments = self.graph[id].spell(call + 1..brackets::after(&self.graph[id], call + 1));
            let outer =
                Recipe { definitions: definitions.clone(), code: [&name[..], &arguments].concat(), choice: (id, call) };
            self.add_callers(outer, (id, call), depth + 1, all);
        }
    }

    /// What a recipe expands to, under each combination of the definitions of the macros that it leads to.
    fn expansions(&self, recipe: &Recipe) -> Vec<Text> {
        // The empty string keeps code that starts with `#` from being a directive.
        let source = SourceFile::parse(Default::default(), [&recipe.definitions[..], b"\"\" ", &recipe.code].concat());
        let mut own = Macros::default();
        own.define_all(&source);
        let code =
            source.segments.last().filter(|last| last.role == Role::Code).map_or(0..0, |last| last.tokens.clone());
        let (mut pending, mut texts) = (vec![(own, recipe.choice, Vec::new())], Vec::new());
        // Only what is left unexpanded is defined, so that arguments which are no part of the text add no combinations.
        while let Some((macros, choice, taken)) = pending.pop().filter(|_| texts.len() < TEXT_LIMIT) {
            let expanded = macros.expand(&source, code.clone(), &[]).unwrap_or_default();
            let mut words = expanded.iter().flat_map(|piece| piece.text.split(|&byte| byte == b'"' || byte == b' '));
            let is_open = |word: &&[u8]| macros.get(word).is_none() && !self.definitions(word).is_empty();
            let Some(name) = words.find(is_open) else {
                texts.push(Text { text: contents(expanded.into_iter()), choice: Some(choice) });
                continue;
            };
            for &(id, define) in self.definitions(name).iter().rev() {
                let (file, mut macros) = (&self.graph[id], macros.clone());
                let place = (id, file.segment_of(define.tokens.start));
                if taken.iter().any(|&(other, segment)| other == id && are_alternatives(file, segment, place.1)) {
                    continue;
                }
                macros.define(file.macro_name(define), Definition::Directive(file, define));
                let is_a_choice = self.definitions(name).len() > 1 && define.tokens.len() > 1;
                let choice = if is_a_choice { (id, define.tokens.end - 1) } else { choice };
                pending.push((macros, choice, [&taken[..], &[place]].concat()));
            }
        }
        texts
    }
}

/// Whether two segments that are near each other lie in different branches of one conditional.
fn are_alternatives(file: &SourceFile, a: usize, b: usize) -> bool {
    let (mut inner, mut has_left_branch) = (0, false);
    for segment in file.segments[a.min(b)..a.max(b)].iter().take_while(|_| a.abs_diff(b) < TEXT_LIMIT) {
        match segment.role {
            Role::If(_) => inner += 1,
            Role::EndIf if inner > 0 => inner -= 1,
            Role::Else(_) | Role::EndIf if inner == 0 => has_left_branch = segment.role != Role::EndIf,
            _ => {}
        }
    }
    has_left_branch
}

/// The code of a statement's text for each way through its conditionals, with a token of the last branch taken.
fn ways_through(file: &SourceFile, statement: &Statement) -> Vec<(Vec<u8>, usize)> {
    let Range { start, end } = statement.text;
    let mut ways = vec![(Vec::new(), statement.keyword)];
    // For each open conditional: the ways that enter it, and those that have left one of its branches.
    let mut open: Vec<(Vec<_>, Vec<_>)> = Vec::new();
    for segment in &file.segments[file.segment_of(statement.keyword)..=file.segment_of(end)] {
        let tokens = segment.tokens.start.max(start)..segment.tokens.end.min(end);
        match (segment.role, open.last_mut()) {
            (Role::If(_), _) => open.push((ways.clone(), Vec::new())),
            (Role::Else(_), Some((entering, left))) => {
                left.append(&mut ways);
                ways = if segment.tokens.is_empty() { std::mem::take(entering) } else { entering.clone() };
            }
            (Role::EndIf, Some(_)) => {
                let (skipping, left) = open.pop().unwrap_or_default();
                ways = [left, ways, skipping].concat();
                ways.truncate(TEXT_LIMIT);
            }
            (Role::Code | Role::Define, is_in_branch) if !tokens.is_empty() => {
                for (code, choice) in &mut ways {
                    code.extend(file.spell(tokens.clone()).into_iter().chain(*b" "));
                    *choice = if is_in_branch.is_some() { tokens.start } else { *choice };
                }
            }
            _ => {}
        }
    }
    ways.retain(|(code, _)| !code.is_empty());
    ways
}

/// The text of some string literals.
fn contents<'a>(pieces: impl Iterator<Item = Piece<'a>>) -> String {
    let mut text = String::new();
    for piece in pieces {
        let word = String::from_utf8_lossy(&piece.text);
        if let Some((delimiter, rest)) = word.strip_prefix("R\"").and_then(|raw| raw.split_once('(')) {
            text += &rest.strip_suffix(&format!("){delimiter}\"")).unwrap_or(UNKNOWN).replace("\r\n", "\n");
        } else if let Some(inside) = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            let mut characters = inside.chars();
            while let Some(character) = characters.next() {
                text.push(match (character, (character == '\\').then(|| characters.next()).flatten()) {
                    (_, Some('n')) => '\n',
                    (_, Some('t')) => '\t',
                    (_, Some('r')) => '\r',
                    (plain, escaped) => escaped.unwrap_or(plain),
                });
            }
        } else if !text.ends_with(UNKNOWN) {
            text += UNKNOWN;
        }
    }
    text
}
