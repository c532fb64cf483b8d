//! A log without what terminals and build tools add to the messages in it.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

/// The widths at which a terminal may have cut lines, even within a word.
const TERMINAL_WIDTHS: RangeInclusive<usize> = 40..=300;
const EXCERPT_LIMIT: usize = 240;
const QUOTES: [char; 7] = ['‘', '’', '“', '”', '"', '`', '´'];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid constant")
}

/// Colours and hyperlinks. A pasted log often has lost the escape character, or spells it out.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:\x1b|\^\[|\\x1b|\\033|\\u001b)\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\[[0-9;]+m|\[m\[K")
});
/// Indentation, CI's times, docker's steps, torchrun's ranks, cargo's and Nix's marks, and frames.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(?:[ \t│>]+|[0-9-]{10}[T ][0-9:.,]+Z?|\[[0-9:. TZ-]+\]|#[0-9]+ |[0-9]+\.[0-9]+ |\[rank[0-9]+\]:|cargo:warning=)+",
    )
});
/// Command lines, warnings and quoted source may hold any words, and show no failure.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^\[[0-9]+/[0-9]+\] [^ ]+ +['\x22]?[-/]|^(?:[^ ]*[/-])?(?:nvcc|hipcc|bisheng|g?cc|[gc]\+\+|clang(?:\+\+)?)(?:-[0-9]+)? +-",
        r"|^[^ ]+(?::[0-9]+|\([0-9]+\)): (?:warning|note|remark)[: ]|^[0-9]+ \| ",
    ))
});

pub struct LogText<'a> {
    text: String,
    /// Where each line starts in `text`, its number in the log, and the line as it was.
    lines: Vec<(usize, u32, Cow<'a, str>)>,
}

impl<'a> LogText<'a> {
    /// The log as it is; and, if a terminal may have wrapped it, with its full lines joined to the next.
    pub fn readings(log: &'a str) -> Vec<Self> {
        let lines: Vec<_> = log.lines().map(|line| ESCAPE.replace_all(line, "")).collect();
        let width = lines.iter().map(|line| line.chars().count()).max().filter(|width| TERMINAL_WIDTHS.contains(width));
        let unwrapped = width.map(|width| {
            let mut joined: Vec<(u32, Cow<'_, str>)> = Vec::new();
            let mut was_full = false;
            for (number, line) in (1..).zip(&lines) {
                match joined.last_mut().filter(|_| was_full) {
                    Some((_, start)) => start.to_mut().push_str(line),
                    None => joined.push((number, line.clone())),
                }
                was_full = line.chars().count() == width;
            }
            Self::new(joined)
        });
        std::iter::once(Self::new((1..).zip(lines))).chain(unwrapped).collect()
    }

    fn new(lines: impl IntoIterator<Item = (u32, Cow<'a, str>)>) -> Self {
        let mut log = Self { text: String::new(), lines: Vec::new() };
        for (number, line) in lines {
            let start = log.text.len();
            // A progress bar ends each of its states with a carriage return alone.
            for message in line.split('\r').map(message).filter(|message| !HARMLESS.is_match(message)) {
                log.text.extend([message.replace(QUOTES, "'").as_str(), "\n"]);
            }
            log.lines.push((start, number, line));
        }
        log
    }

    pub fn bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// The number of the line that holds a place in [`Self::bytes`], and enough of it to show.
    pub fn line_at(&self, offset: usize) -> (u32, String) {
        let (_, number, line) = &self.lines[self.lines.partition_point(|(start, ..)| *start <= offset) - 1];
        let shown = message(line.trim_end().rsplit('\r').next().unwrap_or_default());
        let mut excerpt = shown[..shown.floor_char_boundary(EXCERPT_LIMIT)].replace(char::is_control, " ");
        excerpt.extend((shown.len() > EXCERPT_LIMIT).then_some('…'));
        (*number, excerpt)
    }
}

fn message(line: &str) -> &str {
    line[PREFIX.find(line).map_or(0, |prefix| prefix.end())..].trim_end_matches([' ', '\t', '│'])
}
