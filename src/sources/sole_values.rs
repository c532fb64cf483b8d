//! The header that an `#include MACRO(…)` means, where its macros leave no choice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{HeaderName, SourceFile};
use super::macros::{Definition, Macros, joined, pieces};
use super::segments::{Role, Segment};

/// Each macro that some file defines; `None` if their definitions differ.
pub struct SoleValues<'a>(FxHashMap<&'a [u8], Option<(&'a SourceFile, &'a Segment)>>);

impl<'a> SoleValues<'a> {
    pub fn of(files: impl Iterator<Item = &'a SourceFile>) -> Self {
        let text = |(file, define): (&SourceFile, &Segment)| {
            pieces(file, define.tokens.clone()).map(|piece| piece.text.into_owned()).collect::<Vec<_>>()
        };
        let mut values = FxHashMap::default();
        for file in files {
            for define in file.defines() {
                let known = values.entry(file.macro_name(define)).or_insert(Some((file, define)));
                *known = known.filter(|&first| std::ptr::eq(first.1, define) || text(first) == text((file, define)));
            }
        }
        Self(values)
    }

    /// What the include in this segment of `file` expands to.
    pub fn header(&self, file: &'a SourceFile, include: usize) -> Option<HeaderName> {
        let tokens = file.segments[include].tokens.clone();
        let (mut macros, mut seen) = (Macros::default(), FxHashSet::default());
        let mut pending: Vec<_> = tokens.clone().map(|token| file.word(token)).collect();
        while let Some(name) = pending.pop() {
            let Some(&anywhere) = self.0.get(name).filter(|_| seen.insert(name)) else { continue };
            let (home, define) = anywhere.or_else(|| Some((file, just_defined(file, include, name)?)))?;
            macros.define(name, Definition::Directive(home, define));
            pending.extend(define.tokens.clone().map(|token| home.word(token)));
        }
        HeaderName::parse(&joined(&macros.expand(file, tokens, &[])?))
    }
}

/// The file's last definition of a name before a segment, unless it is conditional.
fn just_defined<'a>(file: &'a SourceFile, segment: usize, name: &[u8]) -> Option<&'a Segment> {
    let defines_it = |other: &Segment| other.role == Role::Define && file.macro_name(other) == name;
    let last = file.segments[..segment].iter().rposition(defines_it)?;
    (!file.is_conditional(last)).then(|| &file.segments[last])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_known_only_if_no_macro_in_it_may_differ() {
        let header = |own: &str| {
            let common = SourceFile::from_text("#define TEXT(x) #x\n#define NAMED(x) TEXT(x.h)\n#define KIND other\n");
            let file = SourceFile::from_text(&format!("{own}\n#include NAMED(KIND)\n"));
            SoleValues::of([&common, &file].into_iter()).header(&file, file.segments.len() - 1).map(|name| name.path)
        };
        assert_eq!(header(""), Some("other.h".into()));
        assert_eq!(header("#define KIND own"), Some("own.h".into()));
        assert_eq!(header("#if A\n#define KIND own\n#endif"), None);
    }
}
