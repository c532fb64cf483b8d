//! Finds the names that a header declares outside any struct, function or parameter list.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::{Header, is_identifier, nesting_change, split_word};

/// Ordered by how much each tells: a name declared in two ways keeps the later kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A macro that stands for one other name, of any kind.
    #[default]
    Alias,
    /// A struct tag with no definition, which handles point to.
    OpaqueTag,
    Constant,
    Type,
    Function,
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub kind: Kind,
    /// The argument counts that some overload accepts; empty when unknown.
    pub argument_counts: BTreeSet<usize>,
    /// The later versions that a macro of this name selects, such as `name_v2`.
    selects: BTreeSet<String>,
}

impl Declaration {
    pub fn no_call_fits(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.argument_counts, &other.argument_counts);
        !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(theirs)
    }
}

pub type Declarations = BTreeMap<String, Declaration>;

/// Adds what `source` declares, in any `#if` branch, to `found`.
pub fn scan(source: &str, found: &mut Declarations) {
    let header = Header::new(source);
    for (name, kind) in macros(&header) {
        declare(found, name, kind);
    }
    for (name, version) in version_selections(&header) {
        declare(found, version, Kind::Alias);
        declare(found, name, Kind::Alias).selects.insert(version.to_owned());
    }
    scan_code(&without_attributes(&header.code()), found);
}

/// Lets a name accept the calls of the versions that it selects. Often another header declares
/// those, so this runs after every `scan`.
pub fn follow_version_selections(found: &mut Declarations) {
    let declared = found.clone();
    for declaration in found.values_mut() {
        for version in declaration.selects.iter().filter_map(|name| declared.get(name)) {
            declaration.argument_counts.extend(&version.argument_counts);
        }
    }
}

/// Each `#define name name_v2`.
fn version_selections(header: &Header) -> impl Iterator<Item = (&str, &str)> {
    header.directives().filter_map(|(keyword, rest)| {
        let (name, body) = split_word(rest);
        let version = body.trim();
        let is_version = version.strip_prefix(name)?.starts_with("_v") && is_identifier(version);
        (keyword == "define" && is_version).then_some((name, version))
    })
}

fn declare<'a>(found: &'a mut Declarations, name: &str, kind: Kind) -> &'a mut Declaration {
    let declaration = found.entry(name.to_owned()).or_default();
    declaration.kind = declaration.kind.max(kind);
    declaration
}

/// Leaves out include guards, which are empty, and helpers, which the header undefines.
fn macros(header: &Header) -> BTreeMap<&str, Kind> {
    let mut macros = BTreeMap::new();
    for (keyword, rest) in header.directives() {
        let (name, body) = split_word(rest);
        match keyword {
            "define" if body.is_empty() => None,
            "define" if body.starts_with('(') => macros.insert(name, Kind::Function),
            "define" if is_identifier(body.trim()) => macros.insert(name, Kind::Alias),
            "define" => macros.insert(name, Kind::Constant),
            "undef" => macros.remove(name),
            _ => None,
        };
    }
    macros
}

/// Attributes, and the macros that wrap them, would pass for the declared name.
fn without_attributes<'a>(mut code: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::with_capacity(code.len());
    while let [token, rest @ ..] = code {
        code = rest;
        let is_attribute = matches!(*token, "__attribute__" | "__device_builtin__" | "alignas")
            || token.contains("DEPRECATED")
            || token.ends_with("align__")
            || token.ends_with("ALIGN__");
        if !is_attribute {
            kept.push(*token);
        } else if code.first() == Some(&"(") {
            code = split_group(code).1;
        }
    }
    kept
}

/// For code that starts with an opening bracket: what the brackets hold, and what follows them.
fn split_group<'a, 'b>(code: &'a [&'b str]) -> (&'a [&'b str], &'a [&'b str]) {
    let mut depth = 0;
    for (index, token) in code.iter().enumerate().skip(1) {
        depth += nesting_change(token);
        if depth < 0 {
            return (&code[1..index], &code[index + 1..]);
        }
    }
    (&[], &[])
}

/// Splits at the commas outside any brackets.
fn split_list<'a, 'b>(list: &'a [&'b str], angle_brackets_nest: bool) -> Vec<&'a [&'b str]> {
    let mut depth = 0;
    let is_separator = |token: &&str| {
        depth += match *token {
            "<" if angle_brackets_nest => 1,
            ">" if angle_brackets_nest => -1,
            other => nesting_change(other),
        };
        depth == 0 && *token == ","
    };
    list.split(is_separator).collect()
}

fn argument_counts(parameter_list: &[&str]) -> std::ops::RangeInclusive<usize> {
    if matches!(parameter_list, [] | ["void"]) {
        return 0..=0;
    }
    let parameters = split_list(parameter_list, true);
    // `__dv(value)` is how both vendors write a default argument in a C header.
    let is_required = |parameter: &&&[&str]| !parameter.iter().any(|t| matches!(*t, "=" | "__dv"));
    parameters.iter().filter(is_required).count()..=parameters.len()
}

fn scan_code(mut code: &[&str], found: &mut Declarations) {
    // The tokens of the current declaration, less anything in brackets.
    let mut statement: Vec<&str> = Vec::new();
    while let [token, rest @ ..] = code {
        let last_name = match statement[..] {
            // A constructor or conversion, defined outside its class.
            [.., ":", ":", _] | [.., "operator", _] => None,
            [.., last] if is_identifier(last) => Some(last),
            _ => None,
        };
        let is_typedef = statement.contains(&"typedef");
        match *token {
            "{" if statement.contains(&"namespace") || statement.last() == Some(&"\"") => {
                statement.clear();
                code = rest;
            }
            "{" => {
                let (body, after) = split_group(code);
                code = after;
                if statement.contains(&"()") {
                    statement.clear();
                } else {
                    scan_type_definition(&statement, body, found);
                    statement.push("{}");
                }
            }
            "(" => {
                let (inside, after) = split_group(code);
                code = after;
                match (inside, last_name) {
                    ([.., "*", name], _) if is_typedef && after.first() == Some(&"(") => {
                        declare(found, name, Kind::Type);
                    }
                    (_, Some(name)) if is_typedef => {
                        declare(found, name, Kind::Type);
                    }
                    (_, Some(name)) => {
                        let function = declare(found, name, Kind::Function);
                        function.argument_counts.extend(argument_counts(inside));
                    }
                    _ => {}
                }
                statement.push("()");
            }
            "[" => code = split_group(code).1,
            _ => {
                code = rest;
                if let Some(name) = last_name {
                    if let [.., "struct", _] = statement[..] {
                        declare(found, name, Kind::OpaqueTag);
                    } else if matches!(*token, ";" | ",") && is_typedef {
                        declare(found, name, Kind::Type);
                    } else if *token == "=" {
                        let is_type = statement.contains(&"using");
                        declare(found, name, if is_type { Kind::Type } else { Kind::Constant });
                    }
                }
                match *token {
                    ";" | "}" => statement.clear(),
                    other => statement.push(other),
                }
            }
        }
    }
}

fn scan_type_definition(head: &[&str], body: &[&str], found: &mut Declarations) {
    let is_keyword = |token: &&str| matches!(*token, "struct" | "union" | "class" | "enum");
    let Some(keyword) = head.iter().rposition(is_keyword) else {
        return;
    };
    if let Some(tag) = head.get(keyword + 1).filter(|tag| is_identifier(tag)) {
        declare(found, tag, Kind::Type);
    }
    if head[keyword] == "enum" {
        for name in split_list(body, false).iter().filter_map(|enumerator| enumerator.first()) {
            declare(found, name, Kind::Constant);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(source: &str) -> Declarations {
        let mut found = Declarations::new();
        scan(source, &mut found);
        found
    }

    fn kinds(source: &str) -> String {
        let describe = |(name, found): (String, Declaration)| format!("{name}:{:?}", found.kind);
        scanned(source).into_iter().map(describe).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn fields_parameters_and_locals_are_not_declarations() {
        let source = "extern \"C\" { typedef struct __align__(8) A_st { int field; } A, *B;
            inline int f(int parameter) { int local = g(); } }";
        assert_eq!(kinds(source), "A:Type A_st:Type B:Type f:Function");
    }

    #[test]
    fn handles_callbacks_and_arrays_are_types() {
        let source = "typedef struct S_st *S; typedef void (API *F)(int *p); typedef int V[32];";
        assert_eq!(kinds(source), "F:Type S:Type S_st:OpaqueTag V:Type");
    }

    #[test]
    fn enumerators_are_constants() {
        let source = "enum __device_builtin__ E { A = 1 << 2, B X_DEPRECATED = M(1, z), C, };";
        assert_eq!(kinds(source), "A:Constant B:Constant C:Constant E:Type");
    }

    #[test]
    fn guards_and_undefined_macros_are_left_out() {
        let source = "#define GUARD\n#define A (1)\n#define B b\n#define C(x) x\n#define D 1\n#undef D";
        assert_eq!(kinds(source), "A:Constant B:Alias C:Function");
    }

    #[test]
    fn constructors_and_conversions_do_not_make_a_class_a_function() {
        assert_eq!(kinds("struct S {}; S::S(int x) {} T::operator S() {}"), "S:Type");
    }

    #[test]
    fn a_name_accepts_the_calls_of_the_version_it_selects() {
        let mut found = scanned("#define f f_v2\n#define g g_v3\nint f(int a);");
        scan("int f_v2(int a, int b);", &mut found);
        follow_version_selections(&mut found);
        assert_eq!(found["f"].argument_counts, BTreeSet::from([1, 2]));
        assert!(found.contains_key("g_v3"));
    }

    #[test]
    fn argument_counts_cover_defaults_and_overloads() {
        let found = scanned("int f(void); int f(T<a, b> x, int y, int z __dv(0)); int g(int x);");
        assert_eq!(found["f"].argument_counts, BTreeSet::from([0, 2, 3]));
        assert!(found["f"].no_call_fits(&found["g"]));
        assert!(!found["f"].no_call_fits(&Declaration::default()));
    }
}
