//! What one declaration outside functions and classes brings into scope. When in doubt, it says too much.

use crate::sources::declarations::is_attribute;
use crate::sources::lexer::Kind;
use crate::sources::macros::Piece;

/// Macros that define only names of their own making.
const REGISTRATIONS: [&str; 4] = ["PYBIND11_MODULE", "TORCH_LIBRARY", "TORCH_LIBRARY_IMPL", "TORCH_LIBRARY_FRAGMENT"];
const NOT_NAMES: [&str; 23] = [
    "auto",
    "bool",
    "char",
    "class",
    "const",
    "double",
    "enum",
    "final",
    "float",
    "int",
    "long",
    "namespace",
    "override",
    "short",
    "signed",
    "struct",
    "try",
    "typedef",
    "union",
    "unsigned",
    "void",
    "volatile",
    "extern",
];

/// A declaration, with only `{` and `}` left of each body.
#[derive(Clone, Debug, Default)]
pub struct Declaration<'a> {
    pub head: Vec<Piece<'a>>,
    /// What was between the braces.
    pub body: Vec<Piece<'a>>,
}

/// Where in the code a reader is.
#[derive(Clone, Debug, Default)]
pub struct Position<'a> {
    pub declaration: Declaration<'a>,
    /// The head of each open namespace.
    pub namespaces: Vec<Vec<u8>>,
    /// Open braces, not counting namespaces.
    braces: usize,
    parentheses: usize,
}

impl<'a> Position<'a> {
    pub fn is_at_top(&self) -> bool {
        self.declaration.head.is_empty() && self.namespaces.is_empty()
    }

    /// Whether the piece ends a declaration. `None` if the brackets do not match.
    pub fn read(&mut self, piece: Piece<'a>) -> Option<bool> {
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
            self.namespaces.push(declaration.head.iter().flat_map(|piece| piece.text.to_vec()).collect());
            return Some(true);
        }
        self.parentheses = (self.parentheses + usize::from(piece.is(b"("))).checked_sub(usize::from(piece.is(b")")))?;
        self.braces = usize::from(opens);
        let ends = self.parentheses == 0 && (piece.is(b";") || (closes && declaration.is_function()));
        declaration.head.push(piece);
        Some(ends)
    }
}

#[derive(Debug, Default)]
pub struct Meaning {
    pub names: Vec<Vec<u8>>,
    /// It can change code that does not name it, as an operator or a specialisation can.
    pub affects_everything: bool,
    /// `using namespace`.
    pub is_directive: bool,
    /// Saying it twice is the same as saying it once.
    pub is_repeatable: bool,
    /// Each unit has a copy of a variable in it, and a batch would have one.
    pub has_state: bool,
}

fn is_any(piece: Option<&Piece<'_>>, words: &[&str]) -> bool {
    piece.is_some_and(|piece| words.iter().any(|word| piece.is(word.as_bytes())))
}

fn is_decoration(piece: &Piece<'_>) -> bool {
    is_attribute(&piece.text) && !piece.is(b"void") || piece.text.starts_with(b"C10_LAUNCH_BOUNDS")
}

impl<'a> Declaration<'a> {
    /// What follows the template heads, and whether one of them was `template <>`.
    fn after_template_heads(&self) -> (&[Piece<'a>], bool) {
        let (mut rest, mut is_specialisation) = (self.head.as_slice(), false);
        while is_any(rest.first(), &["template"]) && is_any(rest.get(1), &["<"]) {
            let (mut angles, mut parentheses) = (0, 0);
            let end = rest.iter().skip(1).position(|piece| {
                parentheses += i32::from(piece.is(b"(")) - i32::from(piece.is(b")"));
                angles += if parentheses == 0 { i32::from(piece.is(b"<")) - i32::from(piece.is(b">")) } else { 0 };
                angles == 0
            });
            is_specialisation |= end.is_none_or(|end| end == 1);
            rest = end.map_or(&[], |end| &rest[end + 2..]);
        }
        (rest, is_specialisation)
    }

    /// The tokens outside parentheses, with the opening ones, and their places.
    fn outermost<'p>(pieces: &'p [Piece<'a>]) -> impl Iterator<Item = (usize, &'p Piece<'a>)> {
        let mut depth = 0;
        pieces.iter().enumerate().filter(move |(_, piece)| {
            let is_outside = depth == 0;
            depth += i32::from(piece.is(b"(")) - i32::from(piece.is(b")"));
            is_outside
        })
    }

    /// Whether the braces that come next are a function's body, and so end the declaration.
    pub fn is_function(&self) -> bool {
        let (pieces, _) = self.after_template_heads();
        let opens_parameters = |at: usize| at > 0 && pieces[at].is(b"(") && !is_decoration(&pieces[at - 1]);
        let decisive = Self::outermost(pieces)
            .find(|&(at, piece)| opens_parameters(at) || is_any(Some(piece), &["=", "operator", "{"]));
        decisive.is_some_and(|(_, piece)| !piece.is(b"=") && !piece.is(b"{"))
    }

    /// For a function that is no template, all before its body or semicolon, and whether it has a body.
    pub fn signature(&self) -> Option<(&[Piece<'a>], bool)> {
        let has_body = self.head.last()?.is(b"}");
        let head = self.head.get(..self.head.len().checked_sub(1 + usize::from(has_body))?)?;
        (self.is_function() && !is_any(head.first(), &["template"]) && !is_any(head.get(1), &["("]))
            .then_some((head, has_body))
    }

    /// `is_own` tells whether the project has declared a name in this namespace.
    pub fn meaning(&self, is_in_unnamed_namespace: bool, is_own: impl Fn(&[u8]) -> bool) -> Meaning {
        let (pieces, is_specialisation) = self.after_template_heads();
        let has = |words: &[&str]| Self::outermost(pieces).any(|(_, piece)| is_any(Some(piece), words));
        let first = |words: &[&str]| is_any(pieces.first(), words);
        if first(&REGISTRATIONS) || first(&["static_assert"]) || has(&["template"]) {
            return Meaning::default();
        }
        let is_macro_call = is_any(pieces.get(1), &["("])
            && pieces[0].kind == Kind::Identifier
            && !is_decoration(&pieces[0])
            && !first(&NOT_NAMES);
        let is_free_operator = Self::outermost(pieces)
            .any(|(at, piece)| piece.is(b"operator") && !is_any(pieces.get(at.wrapping_sub(1)), &["::"]));
        let is_class = has(&["struct", "class", "union"]) && !self.is_function();
        let mut before_bases =
            Self::outermost(pieces).map(|(_, piece)| piece).take_while(|piece| !is_any(Some(piece), &[":", "{"]));
        let is_partial = is_class && has(&["{"]) && before_bases.any(|piece| piece.is(b"<"));
        let is_directive = first(&["using"]) && has(&["namespace", "enum"]);
        let is_alias = first(&["using", "namespace", "inline"]) && has(&["using", "namespace"])
            || (has(&["typedef"]) && !has(&["{"]));

        let declarators = if is_directive { Vec::new() } else { declarators(pieces) };
        let mut names: Vec<_> = declarators.iter().map(|&at| pieces[at].text.to_vec()).collect();
        let is_unscoped_enum = has(&["enum"]) && !has(&["class", "struct"]) && !self.is_function();
        if is_unscoped_enum
            || (is_class && is_any(pieces.get(1 + usize::from(first(&["static"]))), &["{"]) && names.is_empty())
            || first(&["auto"]) && is_any(pieces.get(1), &["["])
        {
            let inside = self.body.iter().chain(pieces).filter(|piece| piece.kind == Kind::Identifier);
            names.extend(inside.filter(|piece| !is_any(Some(piece), &NOT_NAMES)).map(|piece| piece.text.to_vec()));
        }
        let is_variable = |&at: &usize| {
            let is_call = is_any(pieces.get(at + 1), &["("])
                && pieces.get(at + 2).is_none_or(|next| !matches!(next.kind, Kind::Number | Kind::Literal));
            let is_type =
                is_any(pieces.get(at + 1), &["{", ":", "final"]) && has(&["struct", "class", "union", "enum"]);
            !is_call && !is_type && !is_any(pieces.get(at - at.min(1)), &["struct", "class", "union", "enum", ":"])
        };
        let is_constant = has(&["constexpr", "extern", "typedef"]) || (has(&["const"]) && !has(&["*"]));
        let has_local_static = self
            .body
            .windows(2)
            .any(|pair| pair[0].is(b"static") && !is_any(Some(&pair[1]), &["const", "constexpr", "__shared__"]));
        // The linker merges the copies of an inline host function's variables, unless the function is the unit's own.
        let is_for_device =
            self.head.iter().chain(&self.body).any(|piece| is_any(Some(piece), &["__device__", "__global__"]));
        let has_state = (has_local_static && is_in_unnamed_namespace)
            || match self.is_function() && has(&["{"]) {
                true => has_local_static && (has(&["static"]) || is_for_device || !has_plain_head(pieces)),
                false => is_macro_call || (!is_alias && !is_constant && declarators.iter().any(is_variable)),
            };
        // Only code that names the project's own template can reach a specialisation of it.
        let template = specialised(pieces).filter(|_| is_specialisation || is_partial).filter(|word| is_own(word));
        names.extend(template.map(<[u8]>::to_vec));
        Meaning {
            names,
            affects_everything: ((is_specialisation || is_partial) && template.is_none())
                || is_macro_call
                || is_free_operator,
            is_directive,
            is_repeatable: is_alias,
            has_state,
        }
    }

    /// Another name for a type, or for something of torch's. At global scope, torch's own names hide it from torch.
    pub fn is_harmless_alias(&self) -> bool {
        let is_at = |at: usize, words: &[&str]| is_any(self.head.get(at), words);
        is_at(0, &["using"]) && (is_at(2, &["="]) || (is_at(1, &["at", "c10", "torch"]) && is_at(2, &["::"])))
    }

    /// The `extern` declarations in the body, such as that of dynamic shared memory. They reach beyond it.
    pub fn local_externs(&self) -> impl Iterator<Item = (&[u8], &[Piece<'a>])> {
        let starts = (0..self.body.len()).filter(|&at| self.body[at].is(b"extern"));
        let statements = starts.filter_map(|at| self.body[at..].split_inclusive(|piece| piece.is(b";")).next());
        statements.filter_map(|pieces| Some((&*pieces[*declarators(pieces).last()?].text, pieces)))
    }
}

/// Whether no macro of a library, such as `C10_HOST_DEVICE`, can be hiding a qualifier before the parameters.
fn has_plain_head(pieces: &[Piece<'_>]) -> bool {
    let is_macro = |piece: &Piece<'_>| piece.text.contains(&b'_') && !piece.text.iter().any(u8::is_ascii_lowercase);
    !pieces.iter().take_while(|piece| !piece.is(b"(")).any(is_macro)
}

/// The places of the identifiers that stand where a declared name could.
fn declarators(pieces: &[Piece<'_>]) -> Vec<usize> {
    let (mut found, mut angles, mut is_initialiser) = (Vec::new(), 0, false);
    for (at, piece) in Declaration::outermost(pieces) {
        let next = pieces.get(at + 1);
        match &*piece.text {
            b"=" => is_initialiser = true,
            b"," if angles == 0 => is_initialiser = false,
            _ if is_initialiser => {}
            b"<" => angles += 1,
            b">" if angles > 0 => angles -= 1,
            // A pointer to a function or an array.
            b"(" if is_any(next, &["*", "&"]) => {
                found.extend(
                    (at + 2..pieces.len())
                        .take_while(|&at| !pieces[at].is(b")"))
                        .filter(|&at| pieces[at].kind == Kind::Identifier),
                );
            }
            _ if piece.kind != Kind::Identifier
                || angles > 0
                || is_decoration(piece)
                || is_any(Some(piece), &NOT_NAMES) => {}
            _ => {
                let is_pointers_type = is_any(next, &["("]) && is_any(pieces.get(at + 2), &["*", "&"]);
                let ends_name = next.is_none() || is_any(next, &["(", "=", ";", ",", "[", "{", ":", "final"]);
                let is_decorated = is_any(next, &["__attribute__", "asm", "__asm__"])
                    && !piece.text.starts_with(b"__")
                    && !is_any(Some(piece), &["static", "inline"]);
                found.extend(((ends_name && !is_pointers_type) || is_decorated).then_some(at));
            }
        }
    }
    found
}

/// The unqualified name before the parameters, the bases or the body, with any `<…>` after it passed over.
fn specialised<'p>(pieces: &'p [Piece<'_>]) -> Option<&'p [u8]> {
    let ends_name = |&(at, piece): &(usize, &Piece<'_>)| {
        at > 0 && is_any(Some(piece), &["(", ":", "{", ";"]) && !is_decoration(&pieces[at - 1])
    };
    let (end, _) = Declaration::outermost(pieces).find(ends_name)?;
    let mut angles = 0;
    let at = (0..end).rfind(|&at| {
        let is_outside = angles == 0 && !pieces[at].is(b">");
        angles += i32::from(pieces[at].is(b">")) - i32::from(pieces[at].is(b"<"));
        is_outside
    })?;
    (!is_any(pieces.get(at.wrapping_sub(1)), &["::"])).then_some(&pieces[at].text)
}
