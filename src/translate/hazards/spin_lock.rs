//! A lock that several lanes of one wavefront spin on. They run in step, so the lane that has won waits at the end of
//! the loop for the others, and never gets to release the lock. NVIDIA's GPUs since Volta let each thread go on alone.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::control_flow::{Control, arguments, controls_before, is_stepped, says, split};
use super::one_lane::is_for_one_lane;
use super::tree::{Place, Spot, Tree};
use crate::diagnostic::Diagnostic;
use crate::unit::brackets;
use crate::unit::code::Code;

pub fn find(tree: &Tree<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for spin in spins(tree) {
        let Some(exposed) = reached_by_many(tree, spin, &mut FxHashSet::default()) else { continue };
        let by = if exposed == spin.place() { String::new() } else { format!(" (from {})", tree.cite(exposed)) };
        let message = format!(
            "several threads of a warp may spin on this lock{by}, which never ends on an AMD GPU, whose lanes run in step"
        );
        let warning = Diagnostic::warning("spin-lock", message).hint(
            "let one thread of the block take the lock, or do the work and release the lock inside the loop, \
             in the branch that has won it",
        );
        found.push(tree.locate(warning, spin.place()));
    }
    found
}

/// The keyword of each loop that waits for a lock and leaves its release to later code.
fn spins<'t>(tree: &'t Tree<'_>) -> Vec<Spot<'t>> {
    let mut pending = tree.words_starting_with(b"atomic");
    if pending.is_empty() {
        return Vec::new();
    }
    // These are members of cuda::atomic, so they count only in a tree that names it.
    if pending.iter().any(|&place| matches!(tree.word(place), b"atomic" | b"atomic_ref" | b"atomic_flag")) {
        let members: [&[u8]; 3] = [b"exchange", b"compare_exchange_", b"test_and_set"];
        pending.extend(members.into_iter().flat_map(|start| tree.words_starting_with(start)));
    }
    pending.retain(|&place| may_take_a_lock(tree, place));
    let (mut found, mut wrappers) = (Vec::new(), FxHashSet::default());
    while let Some(place) = pending.pop() {
        let Some(spot) = tree.spot(place).filter(|spot| spot.body.is_some() || spot.code.macro_name.is_some()) else {
            continue;
        };
        let (code, at) = (spot.code, spot.at);
        if is_counter(code.word(at)) {
            found.extend(wait_for_ticket(code, at).map(|at| Spot { at, ..spot }));
            continue;
        }
        let controls = controls_before(code, at, spot.scope().start);
        let is_around = |control: &&Control| control.condition.contains(&at) || control.body.contains(&at);
        match controls.iter().filter(is_around).find(|control| control.is_loop(code) && !runs_once(code, control)) {
            Some(control) if spins_on(code, control, at) => found.push(Spot { at: control.keyword, ..spot }),
            Some(_) => {}
            // A function or macro such as `try_lock`: the loop is its caller's.
            None => {
                if let Some(name) = spot.owner().filter(|_| is_one_attempt(spot))
                    && wrappers.insert(name.to_vec())
                {
                    pending.extend(tree.uses(name));
                }
            }
        }
    }
    found
}

fn is_counter(name: &[u8]) -> bool {
    name.starts_with(b"atomicAdd") || name.starts_with(b"atomicInc")
}

/// A first test by the neighbouring tokens, which spares most files a closer reading.
fn may_take_a_lock(tree: &Tree<'_>, (id, token): Place) -> bool {
    let (file, name) = (&tree.graph[id], tree.word((id, token)));
    let starts: [&[u8]; 6] =
        [b"atomicCAS", b"atomicExch", b"atomicOr", b"exchange", b"compare_exchange_", b"test_and_set"];
    let before = file.word_before(token, 1);
    if is_counter(name) {
        return before == b"=" && (token..token + 48).any(|later| file.word(later) == b"while");
    }
    let is_discarded = || {
        let starts_statement = matches!(before, b";" | b"{" | b"}" | b"else") && file.word_before(token, 2) != b"(";
        starts_statement && file.word(brackets::after(file, token + 1)) == b";"
    };
    starts.iter().any(|start| name.starts_with(start)) && file.word(token + 1) == b"(" && !is_discarded()
}

/// `do { … } while (0)`, which macros use for a block.
fn runs_once(code: &Code<'_>, control: &Control) -> bool {
    control.condition.len() == 1 && matches!(code.word(control.condition.start), b"0" | b"false")
}

/// Whether the call at `at` writes a constant, and its function or macro gives back how that went.
fn is_one_attempt(spot: Spot<'_>) -> bool {
    let (code, at) = (spot.code, spot.at);
    let is_constant = |argument: &Range<usize>| {
        let word = code.word(argument.start);
        argument.len() == 1 && (!word.iter().any(u8::is_ascii_lowercase) || !code.is_identifier(argument.start))
    };
    let given = arguments(code, at);
    let mut statement = (0..at).rev().take_while(|&at| !matches!(code.word(at), b";" | b"{" | b"}"));
    given.iter().skip(1).take(1).any(is_constant)
        && !spot.is_in_kernel()
        && (code.macro_name.is_some() || statement.any(|at| code.word(at) == b"return"))
}

/// Whether a loop repeats the same attempt until it succeeds. One that updates a value or probes a table changes its
/// arguments as it goes, and some lane gets further each time round.
fn spins_on(code: &Code<'_>, control: &Control, call: usize) -> bool {
    let (name, given) = (code.word(call), arguments(code, call));
    let whole_call = call..code.next(call + 1);
    let is_changed = |at: usize| {
        let is_declared = code.is_name(at.wrapping_sub(1)) && matches!(code.word(at + 1), b"(" | b"{" | b";");
        let is_lent = code.word_before(at) == b"&" && matches!(code.word_before(at - 1), b"(" | b",");
        let is_written_through = code.word_before(at) == b"*" && !code.is_name(at.wrapping_sub(2));
        code.word(at + 1) == b"=" && !is_written_through
            || is_stepped(code, at)
            || is_declared
            || is_lent && code.word(at + 1) == b","
    };
    let changes = |at: &usize| code.is_name(*at) && !whole_call.contains(at) && is_changed(*at);
    let changed: FxHashSet<_> = control.repeated().filter(changes).map(|at| code.word(at)).collect();
    let varies = |words: &Range<usize>| words.clone().any(|at| changed.contains(code.word(at)) || is_stepped(code, at));
    let reads_memory = |words: &Range<usize>| words.clone().any(|at| matches!(code.word(at), b"*" | b"[" | b"->"));
    let is_same_attempt = match given.as_slice() {
        // The first argument receives what was found, so only the second tells a lock from an update.
        [_, wanted, ..] if name.starts_with(b"compare_exchange") => {
            wanted.len() == 1 && (!code.is_identifier(wanted.start) || code.word(wanted.start) == b"true")
        }
        [_, expected, wanted] if name.starts_with(b"atomicCAS") => {
            let only_polls = code.spell(expected.clone()) == code.spell(wanted.clone());
            !given.iter().any(varies) && !reads_memory(expected) && !only_polls
        }
        [_, bits] if name.starts_with(b"atomicOr") && code.spell(bits.clone()) == b"0" => false,
        _ => !given.iter().any(varies),
    };
    is_same_attempt && !varies(&object_of(code, call)) && waits(code, control, call) && !releases(code, control, call)
}

/// The words such as `node->locks[i].` before a member's name; none before a plain function's.
fn object_of(code: &Code<'_>, name: usize) -> Range<usize> {
    let mut start = name;
    while start >= 2 && matches!(code.word_before(start), b"." | b"->") {
        start -= 2;
        if let Some(open) = code.partner(start).filter(|&open| open < start) {
            start = open.saturating_sub(1);
        }
    }
    start..name
}

/// Whether only the attempt's outcome ends the loop.
fn waits(code: &Code<'_>, control: &Control, call: usize) -> bool {
    let stepped: FxHashSet<_> =
        control.repeated().filter(|&at| code.is_name(at) && is_stepped(code, at)).map(|at| code.word(at)).collect();
    let condition = || control.condition.clone();
    if condition().any(|at| stepped.contains(code.word(at))) {
        return false;
    }
    let is_endless = condition().all(|at| matches!(code.word(at), b"true" | b"1")) && control.condition.start > 0;
    let is_set_inside = |name: &[u8]| control.body.clone().any(|at| code.word(at) == name && code.word(at + 1) == b"=");
    control.condition.contains(&call)
        || is_endless
        || control.step.is_empty() && condition().take(16).any(|at| code.is_name(at) && is_set_inside(code.word(at)))
}

/// Whether the loop itself gives the lock back, so that each lane in turn can win it.
fn releases(code: &Code<'_>, control: &Control, call: usize) -> bool {
    let is_member = matches!(code.word_before(call), b"." | b"->");
    let address = if is_member { Some(call.saturating_sub(2)..call) } else { arguments(code, call).into_iter().next() };
    let lock = address.and_then(|mut address| address.find(|&at| code.is_name(at))).map(|at| code.word(at));
    control.body.clone().filter(|&at| at != call && code.is_name(at)).any(|at| {
        let is_called = code.word(at + 1) == b"(";
        let writes = says(code.word(at), &["atomicexch", "atomiccas", "atomicand", "atomicsub"])
            && arguments(code, at).first().is_some_and(|address| address.clone().any(|at| Some(code.word(at)) == lock));
        let is_stored = Some(code.word(at)) == lock
            && (code.word(if code.word(at + 1) == b"[" { code.next(at + 1) } else { at + 1 }) == b"="
                || matches!(code.word(at + 2), b"store" | b"clear"));
        is_stored || is_called && (writes || says(code.word(at), &["unlock", "release"]))
    })
}

/// The `while` that waits for the turn of `ticket = atomicAdd(next, 1)`.
fn wait_for_ticket(code: &Code<'_>, call: usize) -> Option<usize> {
    let ticket = code.word_before(call.checked_sub(1)?);
    let wait = Control::at(code, code.next(call + 1) + 1).filter(|wait| code.word(wait.keyword) == b"while")?;
    let is_compared =
        |at: usize| code.word(at) == ticket && [code.word_before(at), code.word(at + 1)].contains(&&b"!="[..]);
    let is_drawn_again = wait.body.clone().any(|at| code.word(at) == ticket);
    Some(wait.keyword).filter(|_| wait.condition.clone().any(is_compared) && !is_drawn_again)
}

/// The place from which several lanes may reach a spot together, if there is one.
fn reached_by_many(tree: &Tree<'_>, spot: Spot<'_>, seen: &mut FxHashSet<Vec<u8>>) -> Option<Place> {
    if is_for_one_lane(spot) {
        return None;
    }
    let Some(name) = spot.owner() else { return Some(spot.place()) };
    if !seen.insert(name.to_vec()) {
        return None;
    }
    let uses = tree.uses(name).into_iter().filter_map(|place| tree.spot(place));
    if spot.is_in_kernel() {
        let launches: Vec<_> = uses.filter_map(|user| threads_of_launch(user.code, user.at)).collect();
        let is_alone = !launches.is_empty() && launches.iter().all(|threads| threads == b"1");
        return Some(spot.place()).filter(|_| !is_alone);
    }
    let is_macro = spot.code.macro_name.is_some();
    let is_call = |user: &Spot<'_>| {
        let is_followed =
            is_macro || matches!(user.code.word(user.at + 1), b"(" | b"<") || user.code.is_name(user.at + 1);
        is_followed && (user.body.is_some() || user.code.macro_name.is_some())
    };
    let callers: Vec<_> = uses.filter(is_call).collect();
    // A library's function has callers that we cannot see.
    if callers.is_empty() && (!is_macro || spot.body.is_some()) {
        return Some(spot.place());
    }
    callers.into_iter().find_map(|caller| reached_by_many(tree, caller, seen))
}

/// The size of a block, as the launch of the kernel named at `name` spells it.
fn threads_of_launch(code: &Code<'_>, name: usize) -> Option<Vec<u8>> {
    if (1..=3).any(|offset| code.word(name + offset) != b"<") {
        return None;
    }
    let end = code.level(name + 4).find(|&at| code.word(at) == b">" && code.word(at + 1) == b">")?;
    split(code, name + 4..end, b",").get(1).map(|threads| code.spell(threads.clone()))
}
