//! A file's namespaces and classes, in every branch.

use std::ops::Range;

use super::brackets;
use crate::sources::declarations::is_attribute;
use crate::sources::file::SourceFile;
use crate::sources::segments::Role;

/// No list of base classes is longer, in tokens.
const HEAD_LIMIT: usize = 256;

/// The start of a definition of a class or a namespace.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub keyword: usize,
    /// The last part of the name, if it has one.
    pub name: Option<usize>,
    /// The brace.
    pub open: usize,
}

impl Head {
    /// The definition that `struct`, `class`, `union` or `namespace` begins at `keyword`, if it begins one.
    pub fn at(file: &SourceFile, keyword: usize) -> Option<Self> {
        if file.word_before(keyword, 1) == b"enum" {
            return None;
        }
        let (mut name, mut has_bases) = (None, false);
        for token in brackets::level(file, keyword + 1..file.tokens.len().min(keyword + HEAD_LIMIT)) {
            match file.word(token) {
                b"{" => return Some(Self { keyword, name, open: token }),
                b";" => return None,
                _ if has_bases => {}
                b":" => has_bases = true,
                // An attribute, or a macro for one, comes before the name. Otherwise this is a function.
                b"(" if is_attribute(file.word(token - 1)) || file.is_identifier(brackets::after(file, token)) => {
                    name = None;
                }
                b"[" | b"<" | b"::" | b"final" => {}
                _ if file.is_identifier(token) => name = Some(token),
                _ => return None,
            }
        }
        None
    }

    pub fn is_class(self, file: &SourceFile) -> bool {
        file.word(self.keyword) != b"namespace"
    }
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub head: Head,
    /// With both braces.
    pub body: Range<usize>,
    parent: Option<usize>,
}

/// In the order of their opening braces.
#[derive(Debug)]
pub struct Scopes(Vec<Scope>);

impl Scopes {
    pub fn of(file: &SourceFile) -> Self {
        let mut scopes: Vec<Scope> = Vec::new();
        // For each open brace, the innermost scope that it is in, and whether it is that scope's own.
        let mut braces: Vec<(Option<usize>, bool)> = Vec::new();
        let (mut depths_at_if, mut next_head) = (Vec::new(), None::<Head>);
        let end_of_file = file.tokens.len();
        for segment in &file.segments {
            match segment.role {
                Role::If(_) => depths_at_if.push(braces.len()),
                // Of branches that each open a brace, only the last is left open.
                Role::Else(_) => {
                    let depth = depths_at_if.last().map_or(braces.len(), |&depth| depth.min(braces.len()));
                    for scope in braces.drain(depth..).filter_map(|(scope, is_own)| scope.filter(|_| is_own)) {
                        scopes[scope].body.end = segment.tokens.start;
                    }
                }
                Role::EndIf => _ = depths_at_if.pop(),
                _ => {}
            }
            for token in segment.tokens.clone().take_while(|_| segment.role == Role::Code) {
                match file.word(token) {
                    b"namespace" | b"struct" | b"class" | b"union" => next_head = Head::at(file, token).or(next_head),
                    b"{" => {
                        let parent = braces.last().and_then(|brace| brace.0);
                        if let Some(head) = next_head.take_if(|head| head.open == token) {
                            braces.push((Some(scopes.len()), true));
                            scopes.push(Scope { head, body: token..end_of_file, parent });
                        } else {
                            braces.push((parent, false));
                        }
                    }
                    b"}" => {
                        if let Some((Some(scope), true)) = braces.pop() {
                            scopes[scope].body.end = token + 1;
                        }
                    }
                    _ => {}
                }
            }
        }
        Self(scopes)
    }

    /// The scopes that hold `token`, from the innermost out.
    pub fn around(&self, token: usize) -> impl Iterator<Item = &Scope> {
        // No compiler takes deeper nesting.
        const NESTING_LIMIT: usize = 256;
        let last_opened = self.0.partition_point(|scope| scope.body.start <= token).checked_sub(1);
        let outwards = std::iter::successors(last_opened, |&scope| self.0[scope].parent).take(NESTING_LIMIT);
        outwards.map(|scope| &self.0[scope]).filter(move |scope| scope.body.contains(&token))
    }

    /// The body of the class or namespace that begins with `head`.
    pub fn body(&self, head: Head) -> Range<usize> {
        self.around(head.open).next().filter(|scope| scope.head.open == head.open).map_or(0..0, |s| s.body.clone())
    }

    /// The names of the scopes that hold `token`, from the outermost in.
    pub fn path<'a>(&self, file: &'a SourceFile, token: usize, with_classes: bool) -> Vec<&'a [u8]> {
        let mut path = Vec::new();
        for scope in self.around(token).filter(|scope| with_classes || !scope.head.is_class(file)) {
            if let Some(name) = scope.head.name {
                path.push(file.word(name));
                path.extend(qualifiers_before(file, name).into_iter().rev().map(|part| file.word(part)));
            }
        }
        path.reverse();
        path
    }
}

/// The `a` and `B` of `a::B<T>::name`.
pub fn qualifiers_before(file: &SourceFile, name: usize) -> Vec<usize> {
    const MOST_PARTS: usize = 32;
    let (mut parts, mut first) = (Vec::new(), name);
    while file.word_before(first, 1) == b"::" && parts.len() < MOST_PARTS {
        let last = first.wrapping_sub(2);
        let part = brackets::opening_angle(file, last).map_or(last, |open| open.wrapping_sub(1));
        // In `float ::f()` a blank parts the type from the name.
        let is_apart = !file.touches_next(last) && file.touches_next(first - 1);
        if !file.is_identifier(part) || is_apart {
            break;
        }
        parts.push(part);
        first = part;
    }
    parts.reverse();
    parts
}

/// The first token of the qualified name that ends at `name`.
pub fn start_of_name(file: &SourceFile, name: usize) -> usize {
    let first = qualifiers_before(file, name).first().copied().unwrap_or(name);
    first - usize::from(file.word_before(first, 1) == b"::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_go_through_namespaces_and_classes_only() {
        let file = SourceFile::from_text(
            "namespace a::b { template <class T> struct __align__(8) S final : B<T> { void f() { x; } };
             struct S g() { y; }\n#if A\nclass P {\n#else\nclass Q {\n#endif\nz; }; } w",
        );
        let scopes = Scopes::of(&file);
        let path = |word: &[u8]| {
            let token = (0..file.tokens.len()).find(|&token| file.word(token) == word).unwrap();
            String::from_utf8(scopes.path(&file, token, true).join(&b'.')).unwrap()
        };
        assert_eq!([b"x", b"y", b"z", b"w"].map(|word| path(word)), ["a.b.S", "a.b", "a.b.Q", ""]);
    }
}
