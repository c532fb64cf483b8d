//! Failures that are known by what they print, from `toolchains/signatures/`.

mod log_text;

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer};

use self::log_text::LogText;
use crate::diagnostic::Diagnostic;
use crate::vendor::embedded;

const TABLES: [&str; 3] = [
    include_str!("../../../toolchains/signatures/toolchain.toml"),
    include_str!("../../../toolchains/signatures/source.toml"),
    include_str!("../../../toolchains/signatures/runtime.toml"),
];

static SIGNATURES: LazyLock<Vec<Signature>> =
    LazyLock::new(|| TABLES.into_iter().flat_map(|text| embedded::<Table>(text).signature).collect());

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    signature: Vec<Signature>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Signature {
    code: String,
    /// Any one is enough. They ignore case, a space matches a line break too, and every kind of quote is `'`.
    #[serde(deserialize_with = "compile")]
    patterns: Vec<Regex>,
    /// `${name}` in the cause and the cure is the pattern's group of that name.
    cause: String,
    cure: String,
    /// A public report of the failure.
    source: String,
    /// Codes that explain this failure better.
    #[serde(default)]
    unless: Vec<String>,
    /// Our own builds know the sources, and say more than this can.
    #[serde(default)]
    only_in_logs: bool,
}

fn compile<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Regex>, D::Error> {
    let build = |pattern: &String| {
        RegexBuilder::new(&pattern.replace(' ', r"\s+")).case_insensitive(true).multi_line(true).unicode(false).build()
    };
    Vec::deserialize(deserializer)?.iter().map(build).collect::<Result<_, _>>().map_err(serde::de::Error::custom)
}

impl Signature {
    fn find(&'static self, text: &LogText<'_>) -> Option<Diagnostic> {
        let matches = self.patterns.iter().filter_map(|pattern| pattern.captures(text.bytes()));
        let found = matches.min_by_key(|found| found.get_match().start())?;
        let fill = |template: &str| {
            let mut filled = Vec::new();
            found.expand(template.as_bytes(), &mut filled);
            String::from_utf8_lossy(&filled).into_owned()
        };
        let (line, excerpt) = text.line_at(found.get_match().start());
        let hint = format!("{} (see {})", fill(&self.cure), self.source);
        Some(Diagnostic {
            line: Some(line),
            ..Diagnostic::error(&self.code, fill(&self.cause)).detail(excerpt).hint(hint)
        })
    }
}

/// An error with the cause and the cure of each known failure in `log`, at the log's line that shows it.
pub fn diagnose(log: &str) -> Vec<Diagnostic> {
    diagnose_with(log, |_| true)
}

/// Likewise, for what one of our own commands printed.
pub fn diagnose_output(output: &str) -> Vec<Diagnostic> {
    diagnose_with(output, |signature| !signature.only_in_logs)
}

fn diagnose_with(log: &str, is_wanted: fn(&Signature) -> bool) -> Vec<Diagnostic> {
    let readings = LogText::readings(log);
    let found: Vec<_> = SIGNATURES
        .iter()
        .filter(|signature| is_wanted(signature))
        .filter_map(|signature| Some((signature, readings.iter().find_map(|text| signature.find(text))?)))
        .collect();
    let is_outdone = |signature: &Signature| found.iter().any(|(other, _)| signature.unless.contains(&other.code));
    let mut diagnostics: Vec<_> =
        found.iter().filter(|(signature, _)| !is_outdone(signature)).map(|(_, found)| found.clone()).collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.line);
    diagnostics
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn samples() -> BTreeMap<String, Vec<String>> {
        embedded(include_str!("../../../fixtures/logs/failures.toml"))
    }

    fn codes(log: &str) -> Vec<&'static str> {
        diagnose(log).iter().map(|found| found.code).collect()
    }

    #[test]
    fn every_pattern_has_a_sample_and_every_signature_a_source() {
        let samples = samples();
        assert!(SIGNATURES.len() >= 25 && SIGNATURES.len() == samples.len());
        for signature in SIGNATURES.iter() {
            assert!(signature.source.starts_with("https://"), "{}", signature.code);
            assert!(signature.unless.iter().all(|code| samples.contains_key(code)), "{}", signature.code);
            let log = samples[&signature.code].join("\n");
            let text = LogText::readings(&log).remove(0);
            assert!(signature.patterns.iter().all(|pattern| pattern.is_match(text.bytes())), "{}", signature.code);
        }
    }

    #[test]
    fn a_sample_is_known_once_however_the_log_dresses_it() {
        let each_line = |text: &str, dress: &dyn Fn(&str) -> String| text.lines().map(dress).collect::<String>();
        for (code, sample) in samples().iter().flat_map(|(code, all)| all.iter().map(move |sample| (code, sample))) {
            let dressed = [
                sample.clone(),
                each_line(sample, &|line| format!("      {line}\r\n")).repeat(3),
                each_line(sample, &|line| format!("2031-04-05T06:07:08.123Z #12 45.6 [rank0]: {line}\n")),
                each_line(sample, &|line| format!("\x1b[01;31m\x1b[K{}\x1b[m\n", line.replace(':', ":\x1b[m\x1b[K"))),
            ];
            for log in dressed {
                let found = diagnose(&log);
                assert_eq!(found.iter().map(|found| found.code).collect::<Vec<_>>(), [code], "{log}");
                assert!(!found[0].message.contains("  ") && !found[0].message.ends_with(' '), "{}", found[0]);
            }
        }
    }

    #[test]
    fn wrapped_lines_are_joined() {
        let line = "RuntimeError: CUDA error at layer 12 of the model: no kernel image is available for execution";
        assert_eq!(codes(&line.replace("image ", "image\n  ")), ["no-kernel-image"]);
        assert_eq!(codes(&format!("{}\n{}\n", &line[..58], &line[58..])), ["no-kernel-image"]);
    }

    #[test]
    fn a_finding_has_its_line_and_the_logs_own_values() {
        let found = diagnose("one\n[1/2] nvcc -c a.cu\nnvcc fatal   : Unsupported gpu architecture 'compute_120'\n");
        assert_eq!(found[0].line, Some(3));
        assert!(
            found[0].message.contains("compute_120") && found[0].detail.as_ref().unwrap().starts_with("nvcc fatal")
        );
    }

    #[test]
    fn a_clean_log_raises_no_alarm() {
        assert_eq!(codes(include_str!("../../../fixtures/logs/clean.log")), [""; 0]);
    }
}
