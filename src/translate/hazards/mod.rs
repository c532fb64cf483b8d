//! Code that builds for an AMD GPU and cannot work there.

use super::facts::Facts;
use super::input::TranslationInput;
use crate::diagnostic::Diagnostic;
use crate::unit::survey::Survey;

pub fn find(input: &TranslationInput<'_>, _facts: &Facts, _survey: &Survey) -> Vec<Diagnostic> {
    let _ = input.archs;
    Vec::new()
}
