//! `kernelwright explain`. The pages in `docs/codes/` are the one registry of diagnostic codes.

use std::collections::BTreeMap;
use std::process::ExitCode;

use clap::Args;
use include_dir::{Dir, include_dir};
use serde_json::json;

use super::printer::Printer;
use crate::Diagnostic;
use crate::diagnostic::nearest;

static PAGES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/docs/codes");

#[derive(Args)]
pub struct Arguments {
    /// The word in brackets in a message, such as inline-ptx [default: list them all]
    code: Option<String>,
}

fn pages() -> BTreeMap<&'static str, &'static str> {
    PAGES.files().filter_map(|page| Some((page.path().to_str()?.strip_suffix(".md")?, page.contents_utf8()?))).collect()
}

/// The paragraph that follows the title, on one line.
fn summary(page: &str) -> String {
    page.lines().skip(2).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

pub fn run(arguments: Arguments, printer: &mut Printer) -> ExitCode {
    let pages = pages();
    let Some(given) = arguments.code else {
        let width = pages.keys().map(|code| code.len()).max().unwrap_or(0);
        for (code, page) in pages {
            let summary = summary(page);
            printer.data(&format!("{code:<width$}  {summary}"), "code", json!({ "code": code, "summary": summary }));
        }
        return ExitCode::SUCCESS;
    };
    // It may have been copied from a message together with its level, as in `error[inline-ptx]:`.
    let code =
        given.rsplit('[').next().unwrap_or_default().trim_end_matches([']', ':']).to_lowercase().replace('_', "-");
    let Some(page) = pages.get(code.as_str()) else {
        let containing = || pages.keys().copied().find(|known| code.len() > 2 && known.contains(&code));
        let near = nearest(&code, pages.keys().copied()).or_else(containing);
        let guess = near.map_or_else(String::new, |near| format!("did you mean `{near}`? "));
        let unknown = Diagnostic::error("unknown-code", format!("there is no diagnostic code `{given}`"));
        return printer.conclude(Err(unknown.hint(format!("{guess}`kernelwright explain` lists them all")).misuse()));
    };
    printer.data(page.trim_end(), "explanation", json!({ "code": code, "summary": summary(page), "text": page }));
    ExitCode::SUCCESS
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use regex::Regex;

    use super::*;

    /// The text of each file below `folder`, up to its tests.
    fn texts(folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).into_iter();
        let texts = entries.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
        texts.map(|text| text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()).collect()
    }

    #[test]
    fn the_codes_in_use_are_those_that_have_a_page() {
        let constructor = r"Diagnostic::(?:(?:error|warning|note)\(|new\([^,]+,)\s*";
        let [written, passed, handed_on, of_signature] = [
            &format!(r#"{constructor}"([^"]*)""#),
            &format!("{constructor}[a-z]"),
            // Where a constructor is given a variable, the codes open a tuple or the call of a function in that file.
            r#"[^.\w]\w*\(\s*"([a-z][a-z0-9+-]*)","#,
            r#"(?m)^code = "(.*)""#,
        ]
        .map(|pattern| Regex::new(pattern).unwrap());
        let mut used = BTreeSet::new();
        let mut add = |pattern: &Regex, text: &str| used.extend(pattern.captures_iter(text).map(|at| at[1].to_owned()));
        for text in texts("src") {
            add(&written, &text);
            if passed.is_match(&text) {
                add(&handed_on, &text);
            }
        }
        texts("toolchains/signatures").iter().for_each(|text| add(&of_signature, text));

        let registered: BTreeSet<_> = pages().into_keys().map(str::to_owned).collect();
        assert_eq!(Vec::from_iter(used.difference(&registered)), [""; 0], "these need a page in docs/codes");
        assert_eq!(Vec::from_iter(registered.difference(&used)), [""; 0], "nothing reports these");
    }

    #[test]
    fn every_page_has_a_title_a_summary_and_a_cure() {
        for (code, page) in pages() {
            assert!(page.starts_with(&format!("# {code}\n\n")) && summary(page).ends_with('.'), "{code}");
            assert!(page.split_once("\n## What to do\n").is_some_and(|(_, cure)| cure.len() > 20), "{code}");
        }
    }
}
