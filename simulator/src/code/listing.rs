//! A code object's instructions. They are disassembled a page at a time, and decoded one at a time, when first reached.

use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::isa::{Instruction, Listed};
use crate::machine::{Fault, Outcome};
use crate::protocol::ProblemKind;
use crate::session;

/// A page is whole functions, of about this size: listing it takes as long as starting the disassembler.
const PAGE_SIZE: u64 = 64 << 10;
const NO_INSTRUCTION: u32 = u32::MAX;

pub struct Listing {
    /// A copy of the code object.
    pub file: PathBuf,
    /// The program or library that holds it.
    pub origin: Option<PathBuf>,
    /// Where it is loaded.
    pub base: u64,
    pages: Vec<(Range<u64>, LazyPage)>,
}

type LazyPage = OnceLock<Result<Page, String>>;

pub struct Page {
    start: u64,
    text: String,
    pub lines: Vec<Line>,
    /// The line for each word of code.
    starts: Vec<u32>,
}

pub struct Line {
    pub address: u64,
    pub next: u64,
    text: Range<usize>,
    word: u32,
    decoded: OnceLock<Option<Instruction>>,
}

impl Listing {
    pub fn new(file: PathBuf, origin: Option<PathBuf>, base: u64, text: Range<u64>, mut functions: Vec<u64>) -> Self {
        functions.retain(|start| text.contains(start));
        functions.sort_unstable();
        let (mut pages, mut start) = (Vec::new(), text.start);
        for end in functions.into_iter().chain([text.end]) {
            if end - start >= PAGE_SIZE || end == text.end {
                pages.push((base + start..base + end, OnceLock::new()));
                start = end;
            }
        }
        Self { file, origin, base, pages }
    }

    /// The page and the line of the instruction at an address.
    pub fn find(&self, address: u64) -> Outcome<(&Page, usize)> {
        let astray =
            || Fault::new(ProblemKind::OutOfBounds, format!("a jump to {address:#x}, where there is no instruction"));
        let index = self.pages.partition_point(|(range, _)| range.end <= address);
        let (range, page) = self.pages.get(index).filter(|(range, _)| range.contains(&address)).ok_or_else(astray)?;
        match page.get_or_init(|| self.disassemble(range)) {
            Ok(page) => Ok((page, page.line_at(address).ok_or_else(astray)?)),
            Err(why) => Err(Fault::new(ProblemKind::Disassembler, why)),
        }
    }

    fn disassemble(&self, range: &Range<u64>) -> Result<Page, String> {
        let program = &session::settings().disassembler;
        let mut command = Command::new(program);
        command.args(["--disassemble", "--disassemble-zeroes", &format!("--mcpu={}", session::model().arch)]);
        command.arg(format!("--start-address={}", range.start - self.base));
        command.arg(format!("--stop-address={}", range.end - self.base));
        command
            .arg(&self.file)
            .env_remove("LD_PRELOAD")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let output = command.output().map_err(|cause| format!("cannot run {}: {cause}", program.display()))?;
        let page = Page::read(String::from_utf8_lossy(&output.stdout).into_owned(), range, self.base);
        if !output.status.success() || page.lines.is_empty() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let complaint = complaint.lines().next().unwrap_or("it lists no instruction");
            return Err(format!("{} cannot disassemble the code: {complaint}", program.display()));
        }
        Ok(page)
    }
}

impl Page {
    /// A line is like `\ts_endpgm   // 000000001600: BF810000`.
    fn read(text: String, range: &Range<u64>, base: u64) -> Self {
        let mut starts = vec![NO_INSTRUCTION; (range.end - range.start).div_ceil(4) as usize];
        let mut lines: Vec<Line> = Vec::new();
        let parse = |line: &str| {
            let (statement, comment) = line.strip_prefix('\t')?.split_once("//")?;
            let (offset, encoding) = comment.trim_start().split_once(": ")?;
            let address = base + u64::from_str_radix(offset, 16).ok()?;
            let word = u32::from_str_radix(encoding.get(..8)?, 16).ok()?;
            // Branches are followed by their target, and doubtful operands by a remark.
            let statement = statement.split(" ;").next()?.trim_end();
            let first = statement.as_ptr().addr() - text.as_ptr().addr();
            Some(Line {
                address,
                next: range.end,
                text: first..first + statement.len(),
                word,
                decoded: OnceLock::new(),
            })
        };
        for line in text.lines().filter_map(parse).filter(|line| range.contains(&line.address)) {
            starts[(line.address - range.start) as usize / 4] = lines.len() as u32;
            if let Some(previous) = lines.last_mut() {
                previous.next = line.address;
            }
            lines.push(line);
        }
        Self { start: range.start, text, lines, starts }
    }

    #[inline]
    pub fn line_at(&self, address: u64) -> Option<usize> {
        let line = *self.starts.get(address.wrapping_sub(self.start) as usize / 4)?;
        (line != NO_INSTRUCTION).then_some(line as usize)
    }

    #[inline]
    pub fn instruction<'a>(&self, line: &'a Line) -> Outcome<&'a Instruction> {
        let decode = || {
            Instruction::decode(Listed { text: self.text_of(line), word: line.word, next: line.next }, session::model())
        };
        line.decoded.get_or_init(decode).as_ref().ok_or_else(|| {
            Fault::new(ProblemKind::UnsupportedInstruction, format!("`{}` is not simulated", self.text_of(line)))
        })
    }

    pub fn text_of(&self, line: &Line) -> &str {
        &self.text[line.text.clone()]
    }
}
