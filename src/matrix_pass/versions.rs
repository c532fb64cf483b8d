//! Prints a kernel with its guard, and behind that a version for whole wavefronts and the original for any other.

use super::analysis::Analysis;
use super::fast_version::Changes;
use super::kernel::Id;
use super::library::{Library, inlined};
use super::syntax;

// Every name gets one of these prefixes. That also frees LLVM's numbered values from having to be in order.
const BEFORE: &str = "before.";
const FAST: &str = "fast.";
const ORIGINAL: &str = "original.";

struct Printer<'a> {
    analysis: &'a Analysis<'a>,
    lines: Vec<String>,
}

pub fn print(analysis: &Analysis<'_>, library: &Library<'_>, changes: &Changes) -> String {
    let (kernel, mut printer) = (&analysis.kernel, Printer { analysis, lines: Vec::new() });
    let guard = kernel.blocks[analysis.flow.guard].clone();
    for id in kernel.ids() {
        if id == guard.start || !analysis.is_behind_guard(id) {
            printer.push(BEFORE, &inlined(&printer.line(id, kernel[id].text)));
        }
        if id + 1 == guard.end {
            let (label, line) = (kernel.name(guard.start), analysis.first_line());
            let [fast, original] = [FAST, ORIGINAL].map(|version| prefixed(version, &label));
            printer
                .lines
                .push(inlined(&format!("  %.whole = call zeroext i1 @{}(){line}", library.suits_fast_version)));
            printer.lines.push(format!("  br i1 %.whole, label {fast}, label {original}"));
        }
    }
    for id in kernel.ids() {
        let mut added = Vec::new();
        if analysis.is_behind_guard(id) {
            let line = printer.line(id, changes.replaced.get(&id).map_or(kernel[id].text, String::as_str));
            printer.push(FAST, &if analysis.is_replaced(id) { line } else { inlined(&line) });
            added.extend(changes.phis.get(&kernel[id].block).filter(|_| kernel[id].is_label()));
        }
        added.extend(changes.after.get(&id));
        added.into_iter().flatten().for_each(|line| printer.push(FAST, &inlined(&format!("  {line}"))));
    }
    // Here products stay calls: they are slow in any case, and would only add to the compile's time.
    for id in kernel.ids().filter(|&id| analysis.is_behind_guard(id)) {
        printer.push(ORIGINAL, &printer.line(id, kernel[id].text));
    }
    printer.lines.join("\n")
}

fn prefixed(prefix: &str, name: &str) -> String {
    let (start, rest) = name.split_at(if name.starts_with("%\"") { 2 } else { 1 });
    format!("{start}{prefix}{rest}")
}

impl Printer<'_> {
    /// A label starts with `%` here, so that it is renamed like any other name.
    fn line(&self, id: Id, text: &str) -> String {
        let kernel = &self.analysis.kernel;
        match kernel[id].name {
            Some(_) if kernel[id].is_label() => format!("{}:", kernel.name(id)),
            Some(_) => format!("  {} = {text}", kernel.name(id)),
            None => format!("  {text}"),
        }
    }

    fn push(&mut self, version: &str, line: &str) {
        let prefix = |id| if self.analysis.is_behind_guard(id) { version } else { BEFORE };
        let line = syntax::renamed(line, |name| Some(prefixed(prefix(self.analysis.kernel.id_of(name)?), name)));
        self.lines.push(line.strip_prefix('%').unwrap_or(&line).to_owned());
    }
}
