//! What tells whether two declarations are of one function.

use std::ops::Range;

use super::scopes::{self, Scopes};
use super::{brackets, templates};
use crate::sources::declarations::Function;
use crate::sources::file::SourceFile;

/// The part of a signature that all the declarations of a function spell alike, unless they use aliases.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape<'a> {
    /// The innermost namespace or class, and the words of the name.
    pub name: Vec<&'a [u8]>,
    /// The types, without what does not tell overloads apart.
    pub parameters: Vec<Vec<&'a [u8]>>,
    /// `const`, `&` and the like, after the parameters.
    pub tail: Vec<&'a [u8]>,
}

#[derive(Clone, Debug)]
pub struct Signature<'a> {
    pub shape: Shape<'a>,
    /// The first token of the qualified name. An attribute may always stand before it.
    pub start: usize,
    enclosing: Vec<&'a [u8]>,
    qualifiers: Vec<&'a [u8]>,
    pub is_template: bool,
    /// An explicit specialisation or instantiation.
    pub is_instance: bool,
    /// Declared within its own class, where a function can be declared only once.
    pub is_in_its_class: bool,
}

impl<'a> Signature<'a> {
    pub fn of(file: &'a SourceFile, scopes: &Scopes, function: &Function) -> Option<Self> {
        let first = function.name - usize::from(file.word_before(function.name, 1) == b"~");
        let list = parameter_list(file, function)?;
        let qualifiers: Vec<_> = scopes::qualifiers_before(file, first).into_iter().map(|t| file.word(t)).collect();
        let is_friend = function.has_specifier(file, |word| word == b"friend");
        let enclosing = scopes.path(file, function.name, !is_friend);

        let is_operator = file.word(function.name) == b"operator";
        let own_name = first..if is_operator { list.start - 1 } else { function.name + 1 };
        let scope = qualifiers.last().or(enclosing.last()).copied().unwrap_or_default();
        let placeholders: Vec<_> =
            templates::own_parameters(file, function).iter().map(|p| file.word(p.name)).collect();
        let mut parameters: Vec<_> =
            brackets::items(file, list.clone()).into_iter().map(|p| type_of(file, p)).collect();
        parameters.retain(|words| words != &[b"void"]);
        // Declarations may give a template's parameters different names. A class's own are not known here.
        if qualifiers.is_empty() {
            parameters.iter_mut().flatten().filter(|word| placeholders.contains(word)).for_each(|word| *word = b"?");
        }
        let after = (list.end + 1..).map(|token| file.word(token));
        let shape = Shape {
            name: [scope].into_iter().chain(own_name.map(|token| file.word(token))).collect(),
            parameters,
            tail: after.take_while(|word| matches!(*word, b"const" | b"volatile" | b"&" | b"&&")).collect(),
        };

        let last_head = brackets::level(file, function.specifiers.clone()).filter(|&t| file.word(t) == b"template");
        let last_head = last_head.last();
        let is_instance =
            last_head.is_some_and(|keyword| file.word(keyword + 1) != b"<" || file.word(keyword + 2) == b">");
        let is_in_class = scopes.around(function.name).next().is_some_and(|scope| scope.head.is_class(file));
        Some(Self {
            shape,
            start: scopes::start_of_name(file, first),
            enclosing,
            qualifiers,
            is_template: last_head.is_some() && !is_instance,
            is_instance,
            is_in_its_class: is_in_class && !is_friend,
        })
    }

    pub fn is_qualified(&self) -> bool {
        !self.qualifiers.is_empty()
    }

    /// Whether the two names can be in one scope. A `using namespace` may supply the middle of a qualified name.
    pub fn shares_scope_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|signature| [&signature.enclosing[..], &signature.qualifiers].concat());
        let reaches = |from: &Self, path: &[&[u8]]| {
            from.is_qualified() && path.starts_with(&from.enclosing) && path.ends_with(&from.qualifiers)
        };
        own == others || reaches(self, &others) || reaches(other, &own)
    }

    pub fn is_same_function(&self, other: &Self) -> bool {
        // A member of a class template has a template head only outside its class.
        let heads_agree = self.is_template == other.is_template || self.is_qualified() || other.is_qualified();
        self.shape == other.shape
            && heads_agree
            && self.is_instance == other.is_instance
            && self.shares_scope_with(other)
    }
}

/// The tokens between a function's parentheses.
pub fn parameter_list(file: &SourceFile, function: &Function) -> Option<Range<usize>> {
    const LONGEST_OPERATOR: usize = 16;
    let open = match file.word(function.name) {
        b"operator" => (function.name + 2..).take(LONGEST_OPERATOR).find(|&token| file.word(token) == b"(")?,
        _ => brackets::closing_angle(file, function.name + 1).unwrap_or(function.name) + 1,
    };
    if file.word(open) != b"(" {
        return None;
    }
    Some(open + 1..brackets::closing(file, open)?)
}

/// Words that may stand anywhere in a type, and never are its name.
pub fn is_type_qualifier(word: &[u8]) -> bool {
    matches!(
        word,
        b"const" | b"volatile" | b"__restrict__" | b"__restrict" | b"struct" | b"class" | b"enum" | b"typename"
    )
}

/// A parameter without its name, its default, its namespaces and its outermost `const`.
fn type_of(file: &SourceFile, parameter: Range<usize>) -> Vec<&[u8]> {
    let (mut words, mut is_const) = (Vec::<&[u8]>::new(), false);
    for token in brackets::level(file, parameter) {
        let word = file.word(token);
        let is_builtin = matches!(word, b"char" | b"short" | b"int" | b"long" | b"double" | b"unsigned" | b"signed");
        match word {
            b"=" => break,
            b"const" => is_const = true,
            b"::" if file.word_before(token, 1) != b">" => _ = words.pop(),
            b"*" | b"&" | b"&&" | b"[" => {
                if std::mem::take(&mut is_const) {
                    words.push(b"const");
                }
                words.push(if word == b"[" { b"*" } else { word });
            }
            b"<" | b"(" => words.extend((token..brackets::after(file, token)).map(|inner| file.word(inner))),
            _ if is_type_qualifier(word) => {}
            _ if file.is_identifier(token) && !is_builtin && words.last().is_some_and(|last| *last != b"::") => {}
            b"int" if words.last().is_some_and(|last| matches!(*last, b"unsigned" | b"long" | b"short")) => {}
            _ => words.push(word),
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_same(text: &str) -> bool {
        let file = SourceFile::from_text(text);
        let scopes = Scopes::of(&file);
        let [first, second] = file.functions() else { panic!("{text}") };
        let [first, second] = [first, second].map(|function| Signature::of(&file, &scopes, function).unwrap());
        first.is_same_function(&second)
    }

    #[test]
    fn declarations_of_one_function_are_told_from_overloads() {
        for text in [
            "int f(const float*, unsigned int = 1); int f(float const* __restrict__ p, const unsigned n) {}",
            "int f(std::size_t, float v[]); int f(size_t n, float* v) {}",
            "namespace a { struct S { ~S(void); }; } using namespace a; S::~S() {}",
            "template <class T> struct S { T operator()(T) const; }; template <class T> T S<T>::operator()(T x) const {}",
            "template <class T> T f(T); template <class U> U f(U x) {}",
            "namespace a { class S { friend bool operator==(S, S); }; bool operator==(S x, S y) {} }",
        ] {
            assert!(are_same(text), "{text}");
        }
        for text in [
            "int f(const float*); int f(float* p) {}",
            "int f(long); int f(long long) {}",
            "int f(A<int>); int f(A<float>) {}",
            "struct S { int f() const; }; int S::f() {}",
            "namespace a { int f(); } int f() {}",
            "struct S { S(); }; S::~S() {}",
            "template <int N> int f(); int f() {}",
        ] {
            assert!(!are_same(text), "{text}");
        }
    }
}
