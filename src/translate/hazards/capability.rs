//! Host code that chooses a path by compute capability. HIP answers with the AMD generation, such as 9.0 for gfx90a,
//! which says nothing of NVIDIA's features, and is not the `__CUDA_ARCH__` that the kernels were compiled with.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::control_flow::{Control, arguments, last_value, says, split};
use super::tree::{Place, Spot, Tree};
use crate::diagnostic::Diagnostic;
use crate::sources::graph::FileId;
use crate::unit::code::Code;
use crate::unit::hip_branches::segments_for_hip;

/// How many uses of one reading are examined, and how many words beside each.
const USE_LIMIT: usize = 512;
const REACH: usize = 64;

pub fn find<'t>(tree: &'t Tree<'t>) -> Vec<Diagnostic> {
    let mut tracer = Tracer { tree, for_hip: FxHashMap::default(), followed: FxHashSet::default() };
    let (mut found, mut functions) = (Vec::new(), FxHashSet::default());
    for reading in readings(tree) {
        let Some(choice) = tracer.first_choice(reading) else { continue };
        // One cure serves all the choices in a function.
        let function = tree.graph[choice.0].function_around(choice.1).map_or(choice.1, |function| function.name);
        if !functions.insert((choice.0, function)) {
            continue;
        }
        let (here, there) = (tree.cite(choice), tree.cite(reading.place()));
        let source = if here == there { String::new() } else { format!(" that is read at {there}") };
        let message = format!(
            "this chooses a path by the compute capability{source}, but an AMD GPU reports its own generation, \
             such as 9.0 for gfx90a"
        );
        let warning = Diagnostic::warning("compute-capability", message).hint(
            "under `#ifdef __HIP_PLATFORM_AMD__`, choose the path that the kernels take there; \
             the reported number is not their __CUDA_ARCH__",
        );
        found.push(tree.locate(warning, choice));
    }
    found
}

/// Each `properties.major`, and each call or attribute that asks for it.
fn readings<'t>(tree: &'t Tree<'_>) -> Vec<Spot<'t>> {
    let mut places = tree.cuda_names(|name| {
        matches!(
            name,
            b"cudaDevAttrComputeCapabilityMajor"
                | b"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR"
                | b"cuDeviceComputeCapability"
        )
    });
    // A template's argument asks for nothing yet.
    places.retain(|&(id, token)| tree.word((id, token + 1)) != b">");
    let mut members = tree.words_starting_with(b"major");
    members.retain(|&(id, token)| {
        tree.word((id, token)) == b"major" && matches!(tree.graph[id].word_before(token, 1), b"." | b"->")
    });
    if !members.is_empty() {
        let declared_after = |(id, token): Place| {
            let rest = (token + 1..token + 8).map(|token| tree.word((id, token)));
            rest.into_iter().find(|word| !matches!(*word, b"*" | b"&" | b">" | b"const"))
        };
        let holders =
            tree.cuda_names(|name| name == b"cudaDeviceProp").into_iter().filter_map(declared_after).collect();
        places.extend(
            members.into_iter().filter(|&place| tree.spot(place).is_some_and(|spot| is_of_a_device(spot, &holders))),
        );
    }
    places.sort_unstable();
    places.into_iter().filter_map(|place| tree.spot(place)).collect()
}

/// Whether the object before `.major` describes a device, and is not a version, say.
fn is_of_a_device(member: Spot<'_>, holders: &FxHashSet<&[u8]>) -> bool {
    let code = member.code;
    let describes = |at| holders.contains(code.word(at)) || says(code.word(at), &["deviceprop", "device_prop"]);
    let Some(last) = member.at.checked_sub(2) else { return false };
    let object = code.partner(last).map_or(last, |open| open.saturating_sub(1));
    (object..=last).take(REACH).any(describes)
        || last_value(code, object, member.scope().start).is_some_and(|mut value| value.any(describes))
}

/// Where a value goes from one of its uses.
enum Flow {
    /// To the comparison or `switch` at this word.
    Choice(usize),
    /// Into the variable or member whose name is at this word.
    Variable(usize),
    Returned,
    /// To the function whose name is at this word, as the argument of this number.
    Argument(usize, usize),
    Nowhere,
}

struct Tracer<'t> {
    tree: &'t Tree<'t>,
    for_hip: FxHashMap<FileId, Vec<bool>>,
    /// The names that have been followed through the whole tree. One finding for each is enough.
    followed: FxHashSet<Vec<u8>>,
}

impl<'t> Tracer<'t> {
    /// Follows a reading through variables, returns and arguments, to the first choice that it decides.
    fn first_choice(&mut self, reading: Spot<'t>) -> Option<Place> {
        let (mut pending, mut seen) = (std::collections::VecDeque::from([reading.place()]), FxHashSet::default());
        while let Some(place) = pending.pop_front().filter(|_| seen.len() < USE_LIMIT) {
            if !seen.insert(place) || !self.tree.is_compiled(place) || self.is_for_hip(place) {
                continue;
            }
            let Some(spot) = self.tree.spot(place) else { continue };
            let code = spot.code;
            // A type's own comparison, which orders or matches two capabilities, works with any numbers.
            if spot.owner() == Some(b"operator") {
                continue;
            }
            let receiver = if place == reading.place() { receiver_of_query(code, spot.at) } else { None };
            match receiver.map_or_else(|| flow(code, spot.at), Flow::Variable) {
                Flow::Choice(at) if !only_refuses(code, at) => return Some(Spot { at, ..spot }.place()),
                Flow::Variable(at) => pending.extend(self.uses_of_variable(Spot { at, ..spot })),
                Flow::Returned => pending.extend(spot.owner().map(|name| self.uses_anywhere(name)).unwrap_or_default()),
                Flow::Argument(function, index) => pending.extend(self.uses_of_parameter(code.word(function), index)),
                Flow::Choice(_) | Flow::Nowhere => {}
            }
        }
        None
    }

    /// A project's own branch for HIP knows what the number means there.
    fn is_for_hip(&mut self, (id, token): Place) -> bool {
        let file = &self.tree.graph[id];
        self.for_hip.entry(id).or_insert_with(|| segments_for_hip(file))[file.segment_of(token)]
    }

    fn uses_anywhere(&mut self, name: &[u8]) -> Vec<Place> {
        if self.followed.insert(name.to_vec()) { self.tree.uses(name) } else { Vec::new() }
    }

    fn uses_of_variable(&mut self, variable: Spot<'_>) -> Vec<Place> {
        let (code, scope) = (variable.code, variable.scope());
        let name = code.word(variable.at);
        let is_member = |at| matches!(code.word_before(at), b"." | b"->");
        let is_same = |&at: &usize| code.word(at) == name && !is_member(at);
        let declares = |at: usize| {
            code.is_name(at.wrapping_sub(1))
                || code.word_before(at) == b"," && matches!(code.word(at + 1), b";" | b"," | b"=")
        };
        if is_member(variable.at) {
            let mut uses = self.uses_anywhere(name);
            uses.retain(|&(id, token)| matches!(self.tree.graph[id].word_before(token, 1), b"." | b"->"));
            uses
        } else if scope.len() > 1 && scope.clone().filter(is_same).any(declares) {
            (variable.at + 1..scope.end).filter(is_same).map(|at| Spot { at, ..variable }.place()).collect()
        } else {
            self.uses_anywhere(name)
        }
    }

    fn uses_of_parameter(&mut self, function: &[u8], index: usize) -> Vec<Place> {
        let mut found = Vec::new();
        for (id, token) in self.uses_anywhere(function) {
            let file = &self.tree.graph[id];
            let Some(body) =
                file.function_before(token).filter(|known| known.name == token).and_then(|known| known.body.clone())
            else {
                continue;
            };
            let Some(spot) = self.tree.spot((id, token)) else { continue };
            if let Some(parameter) = arguments(spot.code, spot.at).get(index) {
                let name = spot.code.word_before(split(spot.code, parameter.clone(), b"=")[0].end);
                found.extend(body.filter(|&token| file.word(token) == name).map(|token| (id, token)));
            }
        }
        found
    }
}

/// The variable that `cudaDeviceGetAttribute(&major, …)` or its like fills, given the call's or the attribute's name.
fn receiver_of_query(code: &Code<'_>, at: usize) -> Option<usize> {
    let end = match code.word(at) {
        b"major" => return None,
        b"cuDeviceComputeCapability" => arguments(code, at).first()?.end,
        _ => at.checked_sub(1).filter(|&comma| code.word(comma) == b",")?,
    };
    (0..end).rev().take(3).find(|&at| code.is_name(at))
}

/// Widens the expression around a use, over arithmetic, casts and parentheses, until something takes its value.
fn flow(code: &Code<'_>, at: usize) -> Flow {
    let mut words = at..at + 1;
    for _ in 0..REACH {
        words = operand_around(code, words);
        let (before, after) = (words.start.wrapping_sub(1), words.end);
        if let Some(sign) = [after, before].into_iter().find(|&sign| is_comparison(code, sign)) {
            return Flow::Choice(sign);
        }
        match (code.word(before), code.word(after)) {
            (_, b"=") => break,
            (b"=", _) => {
                let last = before.wrapping_sub(1);
                let name = code.partner(last).map_or(last, |open| open.wrapping_sub(1));
                return if code.is_name(name) { Flow::Variable(name) } else { Flow::Nowhere };
            }
            (b"{", b"}") if code.is_name(before.wrapping_sub(1)) => return Flow::Variable(before - 1),
            (b"return", _) | (b"", b"") => return Flow::Returned,
            (b"(" | b",", b")" | b",") => {}
            _ => break,
        }
        let Some(close) = code.level(after).take(REACH).find(|&at| code.word(at) == b")") else { break };
        let Some(open) = code.partner(close) else { break };
        let callee = open.wrapping_sub(1);
        match code.word(callee) {
            b"switch" => return Flow::Choice(callee),
            b">" if code.word_before(callee.wrapping_sub(2)) == b"static_cast" => words = callee - 3..close + 1,
            b"int" | b"unsigned" | b"float" | b"make_pair" | b"make_tuple" | b"tie" => words = callee..close + 1,
            _ if code.is_name(callee) && !code.word(at).starts_with(b"cudaDevAttr") => {
                return Flow::Argument(
                    callee,
                    arguments(code, callee).iter().take_while(|given| given.end <= at).count(),
                );
            }
            b"if" | b"while" => break,
            _ => words = open..close + 1,
        }
    }
    Flow::Nowhere
}

/// The run of names, numbers, members, calls and arithmetic that holds some words.
fn operand_around(code: &Code<'_>, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    let is_part = |at: usize| match code.word(at) {
        b"." | b"->" | b"::" | b"+" | b"-" | b"*" | b"/" | b"%" | b"|" => true,
        // A shift by a number, and not a stream's operator.
        b"<" => [at, at.wrapping_sub(1)].into_iter().any(|first| {
            code.word(first) == b"<"
                && code.word(first + 1) == b"<"
                && code.word(first + 2).first().is_some_and(u8::is_ascii_digit)
        }),
        word => code.is_name(at) || word.first().is_some_and(u8::is_ascii_digit),
    };
    for _ in 0..REACH {
        let last = start.wrapping_sub(1);
        let opener = code.partner(last).filter(|&open| open < last && code.word(open) != b"{");
        match opener {
            Some(open) if !matches!(code.word_before(open), b"if" | b"while" | b"for") => start = open,
            None if is_part(last) => start = last,
            _ => break,
        }
    }
    for _ in 0..REACH {
        if !is_part(end) && !matches!(code.word(end), b"(" | b"[") {
            break;
        }
        end = code.next(end);
    }
    start..end
}

fn is_comparison(code: &Code<'_>, at: usize) -> bool {
    match code.word(at) {
        b"==" | b"!=" | b"<=" | b">=" => true,
        sign @ (b"<" | b">") => code.word_before(at) != sign && code.word(at + 1) != sign,
        _ => false,
    }
}

/// Whether a comparison only decides on a complaint, as a check for too old a GPU does. That cannot go wrong in silence.
fn only_refuses(code: &Code<'_>, comparison: usize) -> bool {
    const CHECKS: [&str; 5] = ["assert", "check", "enforce", "require", "expect"];
    let mut at = comparison;
    while let Some(close) = code.level(at).take(REACH).last().filter(|&last| code.word(last) == b")") {
        let Some(callee) = code.partner(close).and_then(|open| open.checked_sub(1)) else { break };
        if code.is_name(callee) && says(code.word(callee), &CHECKS) {
            return true;
        }
        if let Some(Control { body, .. }) = Control::at(code, callee) {
            return only_complains(code, body);
        }
        at = close + 1;
    }
    false
}

/// Whether a branch stops the program, or prints something and gives up.
fn only_complains(code: &Code<'_>, body: Range<usize>) -> bool {
    const STOPS: [&str; 5] = ["throw", "exit", "abort", "error", "fatal"];
    const REPORTS: [&str; 6] = ["printf", "puts", "cerr", "cout", "warn", "log"];
    let inner = usize::from(code.word(body.start) == b"{");
    let (mut reports, mut goes_on) = (false, false);
    for statement in split(code, body.start + inner..body.end - inner, b";") {
        let starts_with = |parts: &[&str]| statement.clone().take(4).any(|at| says(code.word(at), parts));
        let assigns = statement.clone().any(|at| code.word(at) == b"=");
        let leaves = code.word(statement.start) == b"return" && statement.len() < 4;
        if starts_with(&STOPS) && !assigns {
            return true;
        } else if starts_with(&REPORTS) && !assigns {
            reports = true;
        } else if !(statement.is_empty() || leaves || assigns && starts_with(&["support", "skip"])) {
            goes_on = true;
        }
    }
    reports && !goes_on
}
