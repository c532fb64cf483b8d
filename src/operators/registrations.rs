//! The operators that sources register with mmcv's or torch's macros.

use super::statements::{Expansion, Word, is_member_name};
use crate::sources::file::SourceFile;
use crate::sources::lexer::Kind;
use crate::vocabulary::Backend;

/// The macros that are understood here, so that their own definitions are not expanded.
const LANDMARKS: [&[u8]; 11] = [
    b"REGISTER_DEVICE_IMPL",
    b"REGISTER_NPU_IMPL",
    b"DISPATCH_DEVICE_IMPL",
    b"TORCH_LIBRARY",
    b"TORCH_LIBRARY_FRAGMENT",
    b"TORCH_LIBRARY_IMPL",
    b"STABLE_TORCH_LIBRARY",
    b"STABLE_TORCH_LIBRARY_FRAGMENT",
    b"STABLE_TORCH_LIBRARY_IMPL",
    b"TORCH_SELECTIVE_NAME",
    b"TORCH_SELECTIVE_SCHEMA",
];
/// torch's name for the key of an implementation that names none.
const CATCH_ALL: &str = "CatchAll";

/// An operator's name in a source: an implementation, or with no device a declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registration {
    pub operator: String,
    pub device: Option<String>,
    pub backends: Vec<Backend>,
    pub line: u32,
}

/// Each file's registrations.
pub fn find(files: &[SourceFile]) -> Vec<(&SourceFile, Vec<Registration>)> {
    let expansion = Expansion::of(files, &LANDMARKS);
    files.iter().filter(|file| expansion.may_register(file)).map(|file| (file, in_file(file, &expansion))).collect()
}

/// A file is read as ROCm's build sees it and as the others do, since `#ifndef USE_ROCM` often hides an operator.
fn in_file<'a>(file: &'a SourceFile, expansion: &Expansion<'a>) -> Vec<Registration> {
    let mut all: Vec<Registration> = Vec::new();
    for is_rocm in [false, true] {
        for mut found in read(&expansion.code(file, is_rocm)) {
            found.backends.retain(|&backend| backend.translates_to_hip() == is_rocm);
            let is_same = |other: &&mut Registration| {
                (other.line, &other.operator, &other.device) == (found.line, &found.operator, &found.device)
            };
            match all.iter_mut().find(is_same) {
                Some(same) => same.backends.append(&mut found.backends),
                None => all.push(found),
            }
        }
    }
    all
}

/// The backends that run what is registered for a device or a dispatch key. ROCm's torch answers to CUDA's.
fn backends(device: &str) -> Vec<Backend> {
    let answers = |backend: &Backend| backend.abilities().torch.dispatch_keys.iter().any(|key| key == device);
    match device {
        CATCH_ALL
        | "CompositeImplicitAutograd"
        | "CompositeExplicitAutograd"
        | "CompositeExplicitAutogradNonFunctional" => Backend::with_operators(),
        _ => Backend::all().into_iter().filter(answers).collect(),
    }
}

/// The body of a `TORCH_LIBRARY` or its like.
struct Library {
    namespace: String,
    key: Option<String>,
    variable: String,
    /// The open braces around it.
    depth: usize,
}

fn read(words: &[Word<'_>]) -> Vec<Registration> {
    let (mut found, mut library, mut depth) = (Vec::new(), None::<Library>, 0_usize);
    for (at, (word, line)) in words.iter().enumerate() {
        let mut add = |operator: String, device: Option<String>| {
            let backends = device.as_deref().map_or_else(Vec::new, backends);
            found.push(Registration { operator, device, backends, line: *line });
        };
        let name = word.text.strip_prefix(b"STABLE_").unwrap_or(&word.text);
        match name {
            b"{" => depth += 1,
            b"}" => {
                depth = depth.saturating_sub(1);
                library.take_if(|library| depth <= library.depth);
            }
            _ => {}
        }
        if !LANDMARKS.contains(&name) && !is_member_name(name) {
            continue;
        }
        let opened =
            |namespace, key, variable| Library { namespace: text(namespace), key, variable: text(variable), depth };
        match (name, arguments(&words[at + 1..]).as_slice()) {
            (b"REGISTER_DEVICE_IMPL", [operator, device, _, ..]) => add(text(operator), Some(text(device))),
            (b"REGISTER_NPU_IMPL", [operator, _, ..]) => add(text(operator), Some("NPU".to_owned())),
            (b"DISPATCH_DEVICE_IMPL", [operator, ..]) => add(text(operator), None),
            (b"TORCH_LIBRARY" | b"TORCH_LIBRARY_FRAGMENT", &[namespace, variable]) => {
                library = Some(opened(namespace, None, variable));
            }
            (b"TORCH_LIBRARY_IMPL", &[namespace, key, variable]) => {
                library = Some(opened(namespace, Some(text(key)), variable));
            }
            (b"impl" | b"def", [schema, rest @ ..]) => {
                let Some(library) = library.as_ref().filter(|library| is_called_on(&words[..at], &library.variable))
                else {
                    continue;
                };
                if let Some(operator) = operator_name(schema, &library.namespace) {
                    let is_implemented = rest.iter().any(|argument| !is_tag_list(argument));
                    let key = || dispatch_key(rest).or(library.key.clone()).unwrap_or_else(|| CATCH_ALL.to_owned());
                    add(operator, is_implemented.then(key));
                }
            }
            _ => {}
        }
    }
    found
}

/// The arguments of the call whose `(` comes first; none if there is no such call.
fn arguments<'w, 'a>(words: &'w [Word<'a>]) -> Vec<&'w [Word<'a>]> {
    if !words.first().is_some_and(|(word, _)| word.is(b"(")) {
        return Vec::new();
    }
    let (mut all, mut start, mut depth) = (Vec::new(), 1, 0_usize);
    for (at, (word, _)) in words.iter().enumerate().skip(1) {
        match &*word.text {
            b"(" | b"{" | b"[" => depth += 1,
            b")" | b"," if depth == 0 => {
                all.push(&words[std::mem::replace(&mut start, at + 1)..at]);
                if word.is(b")") {
                    return all;
                }
            }
            b")" | b"}" | b"]" => depth = depth.saturating_sub(1),
            b";" if depth == 0 => break,
            _ => {}
        }
    }
    Vec::new()
}

fn text(words: &[Word<'_>]) -> String {
    words.iter().map(|(word, _)| String::from_utf8_lossy(&word.text)).collect()
}

/// Whether the words end in `variable.`, or in `).` as a chain of calls does.
fn is_called_on(before: &[Word<'_>], variable: &str) -> bool {
    matches!(before, [.., (object, _), (dot, _)] if dot.is(b".") && (object.is(b")") || object.is(variable.as_bytes())))
}

/// `namespace::name`, from a name or a schema in string literals.
fn operator_name(argument: &[Word<'_>], namespace: &str) -> Option<String> {
    let literals = argument.iter().filter(|(word, _)| word.kind == Kind::Literal).map(|(word, _)| {
        let literal = String::from_utf8_lossy(&word.text);
        let inside = literal.split_once('"').map_or("", |(_, rest)| rest).trim_end_matches('"');
        let is_raw = !literal.starts_with('"') && literal.contains("R\"");
        if is_raw { inside.split_once('(').map_or("", |(_, rest)| rest) } else { inside }.to_owned()
    });
    let schema: String = literals.collect();
    let name = schema.split(['(', ')']).next().unwrap_or_default().trim();
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_:.".contains(c));
    // A name that is put together when the program runs cannot be known.
    let is_whole = !name.ends_with(':') && (schema.contains('(') || !argument.iter().any(|(word, _)| word.is(b"+")));
    (is_name && is_whole).then(|| if name.contains("::") { name.to_owned() } else { format!("{namespace}::{name}") })
}

/// What may follow a schema without being a function: `{at::Tag::pt2_compliant_tag}`, or a variable of tags.
fn is_tag_list(argument: &[Word<'_>]) -> bool {
    argument.first().is_none_or(|(word, _)| word.is(b"{"))
        || argument.iter().any(|(word, _)| word.is(b"Tag") || word.is(b"tags") || word.text.ends_with(b"_tags"))
}

/// The key in `impl(name, torch::kCUDA, f)` or `impl(name, torch::dispatch(c10::DispatchKey::CUDA, f))`.
fn dispatch_key(after_name: &[&[Word<'_>]]) -> Option<String> {
    let first = *after_name.first()?;
    let wrapped = first.iter().take(4).position(|(word, _)| word.is(b"dispatch")).map(|at| arguments(&first[at + 1..]));
    let key = match wrapped.as_deref() {
        Some([key, _, ..]) => key,
        _ if after_name.len() > 1 => first,
        _ => return None,
    };
    let spelling = text(key);
    let (scope, name) = spelling.rsplit_once("::").unwrap_or(("", &spelling));
    let constant = name.strip_prefix('k').filter(|rest| rest.starts_with(char::is_uppercase));
    constant.or((scope.ends_with("DispatchKey") || scope.ends_with("DeviceType")).then_some(name)).map(str::to_owned)
}
