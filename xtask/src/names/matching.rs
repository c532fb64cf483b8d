//! Proposes the HIP name for a CUDA name.

use std::collections::BTreeMap;

use super::declarations::{Declaration, Declarations, Kind};
use super::rules::Library;

/// HIP's names, also indexed without case or underscores.
pub struct HipNames<'a> {
    declarations: &'a Declarations,
    by_folded_name: BTreeMap<String, Vec<&'a str>>,
}

impl<'a> HipNames<'a> {
    pub fn new(declarations: &'a Declarations) -> Self {
        let mut by_folded_name = BTreeMap::<_, Vec<_>>::new();
        // Folding would confuse a reserved name with a public one.
        for name in declarations.keys().filter(|name| !name.starts_with('_')) {
            by_folded_name.entry(fold(name)).or_default().push(name.as_str());
        }
        Self { declarations, by_folded_name }
    }

    /// The best candidate, which the compiler has yet to confirm.
    pub fn propose(&self, library: &Library, name: &str, cuda: &Declaration) -> Option<String> {
        if library.no_equivalent.matches(name) {
            return None;
        }
        // Without its suffix an opaque tag would name the handle, which is a pointer to it.
        let spellings = if cuda.kind == Kind::OpaqueTag { vec![name] } else { stems(name) };
        let accepts_calls =
            |candidate: &String| library.signature_differs.matches(name) || !self.no_call_fits(cuda, candidate);
        if let Some(target) = spellings.iter().find_map(|stem| library.irregular.get(*stem)) {
            return Some(target.clone()).filter(accepts_calls);
        }
        let rewritten: Vec<String> = spellings.iter().map(|stem| rewrite(library, stem)).collect();
        if rewritten[0] == name {
            return Some(name.to_owned());
        }
        rewritten.iter().flat_map(|spelling| self.look_alikes(spelling, cuda.kind)).find(accepts_calls)
    }

    pub fn no_call_fits(&self, cuda: &Declaration, hip_name: &str) -> bool {
        self.declarations.get(hip_name).is_some_and(|hip| cuda.no_call_fits(hip))
    }

    /// HIP names of a fitting kind, closest first. A type may gain or lose `_t`.
    fn look_alikes(&self, spelling: &str, kind: Kind) -> Vec<String> {
        let mut names = Vec::new();
        let mut variants = vec![spelling.to_owned()];
        if kind == Kind::Type {
            variants.push(spelling.strip_suffix("_t").map_or_else(|| format!("{spelling}_t"), str::to_owned));
        }
        for variant in variants {
            if self.declarations.contains_key(&variant) {
                names.push(variant.clone());
            }
            let folded = self.by_folded_name.get(&fold(&variant)).into_iter().flatten();
            names.extend(folded.map(|name| (*name).to_owned()));
        }
        let hip_kind = |name: &String| self.declarations.get(name).map(|hip| hip.kind);
        names.retain(|name| hip_kind(name).is_some_and(|hip| kinds_fit(kind, hip)));
        // An alias fits every kind, so it is the weakest match.
        names.sort_by_key(|name| kind != Kind::Alias && hip_kind(name) == Some(Kind::Alias));
        names
    }
}

fn kinds_fit(cuda: Kind, hip: Kind) -> bool {
    cuda == hip || cuda == Kind::Alias || hip == Kind::Alias || (cuda, hip) == (Kind::OpaqueTag, Kind::Type)
}

fn rewrite(library: &Library, name: &str) -> String {
    library.rewrites.iter().fold(name.to_owned(), |name, rewrite| rewrite.apply(&name).unwrap_or(name))
}

/// The name, then what is left as each tag or version suffix is removed.
fn stems(name: &str) -> Vec<&str> {
    let is_version = |suffix: &str| suffix.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
    std::iter::successors(Some(name), |name| {
        let (stem, suffix) = name.rsplit_once('_')?;
        (matches!(suffix, "st" | "enum" | "union") || is_version(suffix)).then_some(stem)
    })
    .collect()
}

fn fold(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::super::declarations::scan;
    use super::*;

    /// The proposal for each name that `cuda` declares, in name order.
    fn proposals(rules: &str, cuda: &str, hip: &str) -> String {
        let rules = format!("rewrites = [['^(cuda|cu|CUDA|CU)', 'hip']]\n{rules}");
        let library: Library = toml::from_str(&rules).unwrap();
        let [cuda, hip] = [cuda, hip].map(|source| {
            let mut found = Declarations::new();
            scan(source, &mut found);
            found
        });
        let hip = HipNames::new(&hip);
        let propose = |(name, found): (&String, _)| hip.propose(&library, name, found).unwrap_or("-".into());
        cuda.iter().map(propose).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn case_and_underscores_do_not_matter() {
        assert_eq!(proposals("", "#define CU_EVENT_DEFAULT 0", "enum { hipEventDefault };"), "hipEventDefault");
    }

    #[test]
    fn a_type_never_becomes_a_function() {
        let hip = "int hipMemcpy2D(); struct hip_Memcpy2D {};";
        assert_eq!(proposals("", "struct CUDA_MEMCPY2D_v1_st {};", hip), "hip_Memcpy2D");
    }

    #[test]
    fn a_name_of_the_same_kind_beats_a_macro() {
        let hip = "#define HIP_DEVICE __device__\ntypedef int hipDevice_t;";
        assert_eq!(proposals("", "typedef int CUdevice;", hip), "hipDevice_t");
    }

    #[test]
    fn a_version_suffix_stays_where_hip_has_it() {
        let hip = "int hipA(); int hipA_v2(); int hipB();";
        assert_eq!(proposals("", "int cuA_v2(); int cuB_v2();", hip), "hipA_v2 hipB");
    }

    #[test]
    fn a_handle_and_its_tag_stay_apart() {
        let cuda = "typedef struct CUarray_st *CUarray;";
        let hip = "typedef struct hipArray *hipArray_t;";
        assert_eq!(proposals("", cuda, hip), "hipArray_t -");
        assert_eq!(proposals("irregular.CUarray_st = 'hipArray'", cuda, hip), "hipArray_t hipArray");
    }

    #[test]
    fn a_function_with_other_arguments_needs_permission() {
        let (cuda, hip) = ("int cuCopy(int a);", "int hipCopy(int a, int b);");
        assert_eq!(proposals("", cuda, hip), "-");
        assert_eq!(proposals("signature_differs = ['cuCopy']", cuda, hip), "hipCopy");
    }

    #[test]
    fn a_false_friend_can_be_refused() {
        assert_eq!(proposals("no_equivalent = ['cuA']", "int cuA();", "int hipA();"), "-");
    }
}
