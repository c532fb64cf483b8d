//! Linkers' complaints about symbols, as errors at the declaration.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::messages::regex;
use crate::binary::symbol::demangled;
use crate::diagnostic::{Diagnostic, quoted_list};
use crate::plan::Prepared;
use crate::sources::file::SourceFile;
use crate::translate::other_warp_model;
use crate::unit::linkage::device_markers;
use crate::vendor::names;

static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?m)(?:[Uu]ndefined reference to|Unresolved extern function) [`'](.+?)'(?: in '|$)|undefined (?:hidden |protected )?symbol: (.+)$",
    )
});
static DUPLICATE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)[Mm]ultiple definition of [`'](.+?)'(?:;| in '|$)|duplicate symbol: (.+)$"));

pub fn diagnose(output: &str, prepared: &Prepared) -> Vec<Diagnostic> {
    // The compatibility header `warp_model.h` defines this symbol so that it clashes.
    if let Some(objects) = output.lines().find(|line| line.contains("kernelwright_warp_models_differ")) {
        let message = "some of the objects have warps of 32 lanes, and some native warps";
        return vec![other_warp_model(Diagnostic::error("warp-model", message).detail(objects))];
    }
    let named = |pattern: &Regex| -> BTreeSet<String> {
        pattern
            .captures_iter(output)
            .filter_map(|found| Some(demangle(found.get(1).or(found.get(2))?.as_str())))
            .collect()
    };
    let undefined = named(&UNDEFINED).into_iter().map(|symbol| undefined(&symbol, prepared));
    undefined.chain(named(&DUPLICATE).iter().map(|symbol| duplicate(symbol, prepared))).collect()
}

pub fn demangle(symbol: &str) -> String {
    demangled(symbol).replace("__device_stub__", "")
}

/// `f` in `void ns::f<int>(int)`.
fn last_name(symbol: &str) -> &str {
    let head = symbol.trim_start_matches("(anonymous namespace)").split('(').next().unwrap_or_default();
    let mut depth = 0;
    let end = head.rfind(|c| {
        depth += i32::from(c == '>' || c == ']');
        let is_outside = depth == 0;
        depth -= i32::from(c == '<' || c == '[');
        is_outside
    });
    head[..end.map_or(0, |end| head.ceil_char_boundary(end + 1))].rsplit([':', ' ']).next().unwrap_or_default()
}

/// The places that declare a function of this name, with a body or without.
fn declarations<'a>(
    prepared: &'a Prepared,
    name: &'a str,
    has_body: bool,
) -> impl Iterator<Item = (&'a SourceFile, usize)> {
    prepared.target.graph.files().flat_map(move |(_, file)| {
        let named = file
            .functions()
            .iter()
            .filter(move |function| function.body.is_some() == has_body && file.word(function.name) == name.as_bytes());
        named.map(move |function| (file, function.name))
    })
}

pub fn undefined(symbol: &str, prepared: &Prepared) -> Diagnostic {
    if symbol == "main" {
        return Diagnostic::error("undefined-symbol", "no source defines `main`")
            .hint("add one, or build a library with --kind shared");
    }
    let (name, graph) = (last_name(symbol), &prepared.target.graph);
    let is_vendors =
        |word: &[u8]| names::lookup(word).is_some_and(|known| word == name.as_bytes() || known.hip == Some(name));
    let mention = |accepts: &dyn Fn(&[u8]) -> bool| {
        graph.files().find_map(|(_, file)| Some((file, (0..file.tokens.len()).find(|&t| accepts(file.word(t)))?)))
    };
    let vendors = mention(&is_vendors);
    let hint = match declarations(prepared, name, true).next() {
        Some((file, token)) => {
            let markers = device_markers(graph);
            let is_device = file.functions().iter().any(|f| f.name == token && f.has_specifier(file, |word| markers.contains(word)));
            let cure = if is_device && !prepared.is_relocatable {
                "device code is shared between sources only in a linked kind, with --rdc"
            } else {
                "compare their parameters, namespace, `extern \"C\"` and `static`, and check that an #if does not leave it out"
            };
            format!("{}:{} defines a `{name}`; {cure}", file.path.display(), file.line(token))
        }
        None if vendors.is_some() || names::lookup(name.trim_end_matches("_v2").as_bytes()).is_some() => {
            "its library is not installed with this toolkit; install it, or pass --allow-undefined to resolve it at load time".to_owned()
        }
        None => "add the source or library that defines it; if the program that loads this supplies it, pass --allow-undefined".to_owned(),
    };
    let diagnostic =
        Diagnostic::error("undefined-symbol", format!("`{symbol}` is declared but defined nowhere")).hint(hint);
    let place =
        declarations(prepared, name, false).next().or(vendors).or_else(|| mention(&|word| word == name.as_bytes()));
    place.into_iter().fold(diagnostic, |diagnostic, (file, token)| file.locate(diagnostic, token))
}

fn duplicate(symbol: &str, prepared: &Prepared) -> Diagnostic {
    let places: Vec<_> = declarations(prepared, last_name(symbol), true).take(4).collect();
    let listed =
        quoted_list(places.iter().map(|(file, token)| format!("{}:{}", file.path.display(), file.line(*token))));
    let diagnostic = Diagnostic::error(
        "duplicate-symbol",
        format!("`{symbol}` is defined more than once{}{listed}", if places.is_empty() { "" } else { ": " }),
    )
    .hint("make it `static` or `inline`, or leave a source out with --exclude; --kind device-code links nothing");
    places.first().into_iter().fold(diagnostic, |diagnostic, (file, token)| file.locate(diagnostic, *token))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_name_in_a_signature() {
        for symbol in [
            "f",
            "f(int)",
            "void a::b<int>::f<c::d<char> >(float (*)(int))",
            "a::f[abi:cxx11](int)",
            &demangle("_ZN1a1fEi"),
        ] {
            assert_eq!(last_name(symbol), "f", "{symbol}");
        }
    }
}
