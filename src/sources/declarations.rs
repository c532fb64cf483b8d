//! Finds a file's functions by their shape, in every branch, without parsing C++.

use std::ops::Range;

pub use super::file::Function;
use super::file::SourceFile;
use super::segments::Role;

impl SourceFile {
    /// The functions declared or defined outside other functions, in order.
    pub fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| functions(self))
    }

    /// The last function whose name is at or before `token`.
    pub fn function_before(&self, token: usize) -> Option<&Function> {
        let functions = self.functions();
        functions[..functions.partition_point(|function| function.name <= token)].last()
    }

    /// The function whose body holds `token`.
    pub fn function_around(&self, token: usize) -> Option<&Function> {
        self.function_before(token).filter(|function| function.body.as_ref().is_some_and(|body| body.contains(&token)))
    }

    /// The function, outside any class, that is declared with its name at `token`.
    pub fn free_function_named(&self, token: usize) -> Option<&Function> {
        self.function_before(token).filter(|function| function.name == token && !function.is_member)
    }
}

impl Function {
    pub fn has_specifier(&self, file: &SourceFile, accepts: impl Fn(&[u8]) -> bool) -> bool {
        self.specifiers.clone().any(|token| accepts(file.word(token)))
    }

    pub fn is_kernel(&self, file: &SourceFile) -> bool {
        self.has_specifier(file, |word| word == b"__global__")
    }
}

/// Words followed by parentheses that are not a function's name.
pub fn is_attribute(word: &[u8]) -> bool {
    matches!(
        word,
        b"__attribute__"
            | b"__declspec"
            | b"__launch_bounds__"
            | b"__cluster_dims__"
            | b"__maxnreg__"
            | b"__align__"
            | b"alignas"
            | b"decltype"
            | b"noexcept"
            | b"throw"
            | b"requires"
            | b"sizeof"
            | b"static_assert"
            | b"asm"
            | b"__asm__"
            | b"_Pragma"
            | b"void"
    )
}

/// The declaration being read.
#[derive(Clone, Copy, Default)]
struct Statement {
    start: Option<usize>,
    name: Option<usize>,
    /// An initialiser or a trailing return type has begun, so no later name counts.
    settled: bool,
    parentheses: usize,
    /// The token before, in this branch.
    last: Option<usize>,
    /// A constructor's list of members has begun, where braces may follow a name as parentheses do.
    lists_members: bool,
    member_braces: usize,
    /// Open angle brackets of a template head.
    template_depth: usize,
    opens_namespace: bool,
    opens_class: bool,
}

/// Where the reader is. It is saved at `#if`, since each branch starts from the same place.
#[derive(Clone, Copy, Default)]
struct State {
    statement: Statement,
    class_depth: usize,
    /// Open braces in a function body or an initialiser.
    body_depth: usize,
    open_function: Option<usize>,
}

fn functions(file: &SourceFile) -> Vec<Function> {
    let mut reader = Reader { file, state: State::default(), found: Vec::new() };
    let mut saved = Vec::new();
    for segment in &file.segments {
        match segment.role {
            Role::Code => segment.tokens.clone().for_each(|token| reader.read(token)),
            Role::If(_) => saved.push(reader.state),
            Role::Else(_) => reader.state = saved.last().copied().unwrap_or(reader.state),
            Role::EndIf => drop(saved.pop()),
            _ => {}
        }
    }
    reader.found.sort_by_key(|function| function.name);
    reader.found
}

struct Reader<'a> {
    file: &'a SourceFile,
    state: State,
    found: Vec<Function>,
}

impl Reader<'_> {
    fn read(&mut self, token: usize) {
        let (file, word) = (self.file, self.file.word(token));
        if self.state.body_depth > 0 {
            return self.read_in_body(token, word);
        }
        let statement = &mut self.state.statement;
        statement.start.get_or_insert(token);
        let last = statement.last.replace(token);
        let follows = |words: &[&[u8]]| last.is_some_and(|last| words.contains(&file.word(last)));
        let follows_name = follows(&[b">"]) || last.is_some_and(|last| file.is_identifier(last));
        match word {
            b"{" if statement.member_braces > 0
                || (statement.lists_members && statement.parentheses == 0 && follows_name) =>
            {
                statement.member_braces += 1;
            }
            _ if statement.member_braces > 0 => statement.member_braces -= usize::from(word == b"}"),
            b"(" => {
                if statement.parentheses == 0 && statement.template_depth == 0 && !statement.settled {
                    statement.name = name_before(file, token).or(statement.name);
                }
                statement.parentheses += 1;
            }
            b")" => statement.parentheses = statement.parentheses.saturating_sub(1),
            _ if statement.parentheses > 0 => {}
            b"<" if statement.template_depth > 0 || file.word_before(token, 1) == b"template" => {
                statement.template_depth += 1;
            }
            b">" if statement.template_depth > 0 => statement.template_depth -= 1,
            b";" => {
                self.record(None);
            }
            b"{" => self.open_brace(token),
            b"}" => self.state = State { class_depth: self.state.class_depth.saturating_sub(1), ..State::default() },
            _ if statement.template_depth > 0 => {}
            b"namespace" => statement.opens_namespace = true,
            b"struct" | b"class" | b"union" => (statement.opens_class, statement.name) = (true, None),
            b"operator" => (statement.name, statement.settled) = (Some(token), true),
            b"=" if !statement.settled => (statement.name, statement.settled) = (None, true),
            b":" if statement.name.is_some() && !statement.opens_class && follows(&[b")", b"noexcept"]) => {
                (statement.settled, statement.lists_members) = (true, true);
            }
            b":" | b"->" => statement.settled |= statement.name.is_some(),
            _ => {}
        }
    }

    fn read_in_body(&mut self, token: usize, word: &[u8]) {
        match word {
            b"{" => self.state.body_depth += 1,
            b"}" => self.state.body_depth -= 1,
            _ => {}
        }
        if self.state.body_depth == 0
            && let Some(body) = self.state.open_function.take().and_then(|open| self.found[open].body.as_mut())
        {
            body.end = token + 1;
        }
    }

    fn open_brace(&mut self, token: usize) {
        let statement = self.state.statement;
        if statement.opens_namespace || self.file.word_before(token, 2) == b"extern" {
            self.state.statement = Statement::default();
        } else if statement.opens_class && statement.name.is_none() && !statement.settled {
            self.state.statement = Statement::default();
            self.state.class_depth += 1;
        } else {
            self.state.open_function = self.record(Some(token..token + 1));
            self.state.body_depth = 1;
        }
    }

    fn record(&mut self, body: Option<Range<usize>>) -> Option<usize> {
        let statement = std::mem::take(&mut self.state.statement);
        let (start, name) = (statement.start?, statement.name?);
        let is_member = self.state.class_depth > 0 || self.file.word_before(name, 1) == b"::";
        self.found.push(Function { specifiers: start..name, name, body, is_member });
        Some(self.found.len() - 1)
    }
}

/// The name in `name(` or `name<arguments>(`.
fn name_before(file: &SourceFile, parenthesis: usize) -> Option<usize> {
    const LONGEST_ARGUMENT_LIST: usize = 128;
    let mut depth = 0_usize;
    let name = (0..parenthesis).rev().take(LONGEST_ARGUMENT_LIST).find(|&token| match file.word(token) {
        b">" => {
            depth += 1;
            false
        }
        b"<" if depth > 0 => {
            depth -= 1;
            false
        }
        _ => depth == 0,
    })?;
    (file.is_identifier(name) && !is_attribute(file.word(name))).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let file = SourceFile::from_text(text);
        let describe = |f: &Function| {
            let marks = [(f.is_kernel(&file), "!"), (f.is_member, "."), (f.body.is_some(), "{}")];
            marks.iter().filter(|mark| mark.0).fold(file.name(f.name), |text, mark| text + mark.1)
        };
        file.functions().iter().map(describe).collect()
    }

    #[test]
    fn sees_through_namespaces_templates_and_attributes() {
        let text = r#"namespace a { extern "C" {
            template <class T, int N = f(2)> __global__ void __launch_bounds__(64) k(T* p) { if (p) { g(); } }
            __device__ int declared(int);
            int variable = call(1);
            struct __align__(8) S { S() : x(1) {} float get() const; int x; };
            MACRO(x) template <> struct B<int> make<int>() { return {}; }
            float2 operator+(float2 a, float2 b) { return a; }
        } }"#;
        assert_eq!(outline(text), ["k!{}", "declared", "S.{}", "get.", "make{}", "operator{}"]);
    }

    #[test]
    fn a_members_braces_are_not_its_constructors_body() {
        for members in ["a{}", "a(1), b{{2}, f(3)}, Base<int>{4}", "a({1})\n#if A\n, b{2}\n#endif\n", "Bases{}..."] {
            let text = format!("struct S {{ S() noexcept : {members} {{ inside; }} void g(); }}; void h();");
            assert_eq!(outline(&text), ["S.{}", "g.", "h"], "{members}");
            let file = SourceFile::from_text(&text);
            let inside = (0..file.tokens.len()).find(|&token| file.word(token) == b"inside").unwrap();
            assert!(file.function_around(inside).is_some(), "{members}");
        }
    }

    #[test]
    fn branches_that_each_open_a_brace_do_not_unbalance_the_rest() {
        let text = "#if A\nvoid f(int) {\n#else\nvoid f(long) {\n#endif\n}\nvoid g();";
        assert_eq!(outline(text), ["f{}", "f{}", "g"]);
    }
}
