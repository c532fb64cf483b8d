//! Makes device code say how far each thread has come, so that the runtime can keep a warp's lanes in step.
//!
//! Only prefixes are added, each of which is valid wherever the statement after it is. So a macro that is misread
//! costs precision, and does not change the meaning.

use std::ops::Range;

use super::names::Names;
use super::stores::Store;
use crate::unit::code::{Code, ELSE, END_IF, IF, PRAGMA};
use crate::unit::device_code::Body;
use crate::unit::edits::Edits;
use crate::unit::qualifiers::Qualifiers;

/// Deeper code is left alone, rather than overflow our own stack.
const NESTING_LIMIT: usize = 400;

/// Returns `None` if conditionals or macros hide the shape of the statements.
pub fn track<'a>(code: &Code<'a>, body: &Body, names: &Names<'a>) -> Option<Edits<'a>> {
    let mut tracker = Tracker { code, body, names, edits: Edits::new(code.file), depth: 0, common_writes: 0 };
    (tracker.block(body.open())? == body.close + 1).then_some(())?;
    if tracker.edits.count() > 0 {
        let open = code.token(body.open());
        tracker.edits.after(open, format!(" kw_emulator::Place kw_place({open});"));
    }
    Some(tracker.edits)
}

/// Whether a statement stands in a block, or alone after `if`, `else` or a loop's head.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    InBlock,
    Alone,
}

struct Tracker<'t, 'a> {
    code: &'t Code<'a>,
    names: &'t Names<'a>,
    body: &'t Body,
    edits: Edits<'a>,
    depth: usize,
    /// The statements so far that may write what other lanes read, and that no barrier follows.
    common_writes: usize,
}

// Each method that reads something returns the place after it.
impl Tracker<'_, '_> {
    fn block(&mut self, open: usize) -> Option<usize> {
        let (mut at, mut conditionals, writes_outside) = (open + 1, 0_usize, self.common_writes);
        loop {
            match self.code.word(at) {
                b"}" => return (conditionals == 0).then_some(at + 1),
                IF => conditionals += 1,
                ELSE => drop(conditionals.checked_sub(1)?),
                END_IF => conditionals = conditionals.checked_sub(1)?,
                PRAGMA => {}
                _ => {
                    let (start, writes_before) = (at, self.common_writes);
                    at = self.statement(at, Standing::InBlock)?;
                    if self.code.word(start) == b"__syncthreads" {
                        self.common_writes = writes_outside;
                    } else if self.common_writes > writes_before && Store::at(self.code, start, self.names).is_none() {
                        self.rejoin(at);
                    }
                    continue;
                }
            }
            at += 1;
        }
    }

    /// Lanes that skipped a write wait before `next` for those that make it.
    fn rejoin(&mut self, next: usize) {
        let is_needless = self.code.word(next) == b"__syncthreads"
            || (next == self.body.close && self.body.qualifiers.has(Qualifiers::GLOBAL));
        if matches!(self.code.word(next - 1), b";" | b"}") && !is_needless {
            let last = self.code.token(next - 1);
            self.edits.after(last, format!(" kw_place.at({last}), kw_emulator::keep_step();"));
        }
    }

    fn statement(&mut self, at: usize, standing: Standing) -> Option<usize> {
        self.depth += 1;
        let end = (self.depth < NESTING_LIMIT).then(|| self.read_statement(at, standing))?;
        self.depth -= 1;
        end
    }

    fn read_statement(&mut self, at: usize, standing: Standing) -> Option<usize> {
        let code = self.code;
        match code.word(at) {
            b"" | b"}" | b")" | b"]" | b"else" | b"try" | IF | ELSE | END_IF => None,
            b";" => Some(at + 1),
            b"{" => self.block(at),
            PRAGMA => self.statement(at + 1, standing),
            b"[" if code.word(at + 1) == b"[" && code.word(code.next(at)) != b"static" => {
                let after = code.next(at);
                let is_block = matches!(code.word(after), b"{" | b";");
                if is_block { self.statement(after, standing) } else { self.simple(at, standing) }
            }
            b"if" | b"switch" => {
                let head = self.parentheses(at + 1 + usize::from(code.word(at + 1) == b"constexpr"))?;
                self.mark(at..head.end, standing, false);
                let end = self.statement(head.end, Standing::Alone)?;
                let has_else = code.word(at) == b"if" && code.word(end) == b"else";
                if has_else { self.statement(end + 1, Standing::Alone) } else { Some(end) }
            }
            b"for" | b"while" | b"do" => self.repetition(at, at),
            b"case" => self.labelled(code.level(at).find(|&at| code.word(at) == b":")? + 1, standing),
            _ if code.is_name(at) && code.word(at + 1) == b":" => self.labelled(at + 2, standing),
            // As in `GRID_STRIDE_LOOP(i, n) { … }`.
            _ if code.is_name(at) && code.word(at + 1) == b"(" && code.word(code.next(at + 1)) == b"{" => {
                self.repetition(at, at)
            }
            _ => self.simple(at, standing),
        }
    }

    fn labelled(&mut self, at: usize, standing: Standing) -> Option<usize> {
        if standing == Standing::InBlock { Some(at) } else { self.statement(at, standing) }
    }

    fn parentheses(&self, open: usize) -> Option<Range<usize>> {
        (self.code.word(open) == b"(").then_some(open..self.code.partner(open)? + 1)
    }

    /// A loop at `keyword`. What is between `start` and that must stay next to it.
    fn repetition(&mut self, start: usize, keyword: usize) -> Option<usize> {
        let (code, edits_before, writes_before) = (self.code, self.edits.count(), self.common_writes);
        let (head, end) = if code.word(keyword) == b"do" {
            let tail = self.statement(keyword + 1, Standing::Alone).filter(|&at| code.word(at) == b"while")?;
            let head = self.parentheses(tail + 1)?;
            (head.clone(), head.end + usize::from(code.word(head.end) == b";"))
        } else {
            let head = self.parentheses(keyword + 1)?;
            (head.clone(), self.statement(head.end, Standing::Alone)?)
        };
        let inside = || code.level(head.start + 1);
        let step = inside().filter(|&at| code.word(at) == b";").nth(1).filter(|_| code.word(keyword) == b"for");
        let lacks_step = step.is_some_and(|at| at + 2 == head.end);
        let is_open_ended = lacks_step || matches!(code.word(keyword), b"while" | b"do");
        let polls = self.reads_volatile(head.clone());
        let is_plain =
            self.edits.count() == edits_before && !is_open_ended && !polls && !self.may_call(head.start + 1..head.end);
        if is_plain || !self.release_from_pragma(start) {
            return Some(end);
        }
        let token = code.token(start);
        self.edits.before(token, format!(" if (kw_emulator::Loop kw_place{{{token}}}; false) {{}} else "));
        let repeat = match (polls, is_open_ended) {
            (true, _) => "kw_place.repeat(), kw_emulator::poll()",
            (false, true) => "kw_place.retry()",
            (false, false) => "kw_place.repeat()",
        };
        let repeat =
            [repeat, if self.common_writes > writes_before { ", kw_emulator::keep_step()" } else { "" }].concat();
        let may_declare = code.word(keyword) == b"while"
            && code.word(head.start + 2) != b"="
            && inside().any(|at| code.word(at) == b"=");
        match step {
            Some(step) => self.edits.after(code.token(step), format!("{repeat}{}", if lacks_step { "" } else { "," })),
            None if is_open_ended && !may_declare => self.edits.after(code.token(head.start), format!("{repeat}, ")),
            None if code.word(head.end) == b"{" => self.edits.after(code.token(head.end), format!(" {repeat};")),
            None => self.edits.after(code.token(head.end - 1), format!(" if ({repeat}, false) {{}} else ")),
        }
        Some(end)
    }

    /// Whether something may come before the loop at `at`. `#pragma unroll` is dropped everywhere.
    fn release_from_pragma(&self, at: usize) -> bool {
        let file = self.code.file;
        self.code.word_before(at) != PRAGMA || file.is_unroll(&file.segments[file.segment_of(self.code.token(at - 1))])
    }

    fn simple(&mut self, start: usize, standing: Standing) -> Option<usize> {
        let (code, mut conditionals) = (self.code, 0_usize);
        for at in code.level(start) {
            match code.word(at) {
                IF => conditionals += 1,
                ELSE | END_IF if conditionals == 0 && at > start && code.word_before(at) == b")" => return Some(at),
                ELSE => drop(conditionals.checked_sub(1)?),
                END_IF => conditionals = conditionals.checked_sub(1)?,
                b";" | b"}" | b"else" | b"for" | b"while" | b"do" | b"if" | b"switch" if conditionals > 0 => {
                    return None;
                }
                b"for" | b"while" | b"do" if self.is_loop_hint(start..at) => return self.repetition(start, at),
                // A macro that needs no semicolon, or that heads the next statement.
                b"for" | b"while" | b"do" | b"if" | b"switch" => {
                    self.mark(start..at, standing, true);
                    return self.statement(at, Standing::Alone);
                }
                b";" | b"}" | b"else" => {
                    let store = Store::at(code, start, self.names);
                    self.mark(start..at, standing, store.is_some() || (at == start + 1 && code.is_name(start)));
                    self.common_writes += usize::from(self.may_write_common(start..at, store.as_ref()));
                    store.inspect(|store| store.wrap(code, &mut self.edits));
                    return Some(at + usize::from(code.word(at) == b";"));
                }
                _ => {}
            }
        }
        None
    }

    fn may_write_common(&self, words: Range<usize>, store: Option<&Store>) -> bool {
        let code = self.code;
        let mentions_common = |mut words: Range<usize>| words.any(|at| self.names.is_common(code, at));
        let Some(store) = store else {
            let is_call = code.is_name(words.start) && matches!(code.word(words.start + 1), b"(" | b"<" | b";");
            return is_call && mentions_common(words);
        };
        // A kernel's own parameters never point to shared memory.
        let is_parameter = || self.body.head.clone().any(|at| code.word(at) == code.word(store.root));
        mentions_common(store.root..code.next(store.root))
            || (!self.body.qualifiers.has(Qualifiers::GLOBAL) && code.is_name(store.root) && is_parameter())
    }

    fn is_loop_hint(&self, words: Range<usize>) -> bool {
        let text = self.code.spell(words).to_ascii_lowercase();
        [&b"unroll"[..], b"pragma"].iter().any(|hint| memchr::memmem::find(&text, hint).is_some())
    }

    fn may_call(&self, mut words: Range<usize>) -> bool {
        let code = self.code;
        words.any(|at| {
            code.word(at) == b"(" && (code.is_name(at - 1) || matches!(code.word(at - 1), b">" | b")" | b"]"))
        })
    }

    fn reads_volatile(&self, mut words: Range<usize>) -> bool {
        words.any(|at| self.names.is_volatile(self.code, at))
    }

    /// Notes the start of a statement in which the thread may have to wait.
    fn mark(&mut self, words: Range<usize>, standing: Standing, is_needed: bool) {
        let (token, polls) = (self.code.token(words.start), self.reads_volatile(words.clone()));
        let first = self.code.word(words.start);
        if !(is_needed || polls || self.may_call(words)) || matches!(first, b"break" | b"continue") {
            return;
        }
        let poll = if polls { ", kw_emulator::poll()" } else { "" };
        // A warp prints a line from each lane before any lane prints its next.
        let step = if first == b"printf" { ", kw_emulator::keep_step()" } else { "" };
        let mark = format!("kw_place.at({token}){poll}{step}");
        self.edits.before(
            token,
            if standing == Standing::InBlock {
                format!(" {mark}; ")
            } else {
                format!(" if ({mark}, false) {{}} else ")
            },
        );
    }
}
