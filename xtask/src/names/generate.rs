//! `names generate`: derives the table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::cuda_headers;
use super::declarations::Declarations;
use super::hipcc::{Hipcc, Probe};
use super::matching::HipNames;
use super::rules::{Library, Rules};
use super::table::{self, HipVersion, Row, Table, Target};

/// The library whose unrenamed names get a row when only the old HIP lacks them.
const DEVICE_LIBRARY: &str = "device";

#[derive(clap::Args)]
pub struct Args {
    /// An include folder with NVIDIA's headers; repeat it for each toolkit and library version
    #[arg(long, value_name = "DIR", required = true)]
    cuda_include: Vec<PathBuf>,
    /// ROCm 6.4's hipcc, with the ROCm libraries' headers on its include path
    #[arg(long, value_name = "PATH")]
    hipcc: PathBuf,
    /// HIP 5.2's hipcc
    #[arg(long, value_name = "PATH")]
    old_hipcc: PathBuf,
    /// ROCm 7.2's hipcc, for the names that 6.4 lacks
    #[arg(long, value_name = "PATH")]
    new_hipcc: PathBuf,
    /// Write nothing, and fail if the committed table differs
    #[arg(long)]
    check: bool,
}

struct Proposal<'a> {
    library: &'a str,
    hip_name: Option<String>,
}

/// The proposed names that each HIP version lacks.
struct Missing {
    current: BTreeSet<String>,
    old: BTreeSet<String>,
}

pub fn run(args: &Args, rules: &Rules, table_path: &Path) -> Result<()> {
    let hipcc = Hipcc::open_version(&args.hipcc, HipVersion::CURRENT)?;
    let old_hipcc = Hipcc::open_version(&args.old_hipcc, HipVersion::OLD)?;
    let proposals = propose_all(&args.cuda_include, rules, &hipcc.declarations(rules)?)?;
    let probes = probes_for(&proposals);
    let missing = Missing { current: hipcc.missing(rules, &probes)?, old: old_hipcc.missing(rules, &probes)? };
    check_irregular_names(rules, &proposals, &missing)?;

    let mut table: Table =
        proposals.iter().filter_map(|(name, proposal)| Some((name.clone(), row(name, proposal, &missing)?))).collect();
    add_new_targets(&mut table, args, rules)?;
    if args.check {
        check_unchanged(&table, table_path)?;
    } else {
        std::fs::write(table_path, table::render(&table))
            .with_context(|| format!("cannot write {}", table_path.display()))?;
    }
    let unmapped = table.values().filter(|row| row.target.is_none()).count();
    println!("{} names, of which {unmapped} have no HIP equivalent", table.len());
    Ok(())
}

fn probes_for<'a>(proposals: &'a BTreeMap<String, Proposal>) -> BTreeSet<Probe<'a>> {
    let probe = |proposal: &'a Proposal| Some(Probe { library: proposal.library, name: proposal.hip_name.as_deref()? });
    proposals.values().filter_map(probe).collect()
}

/// Gives a target to each row that has none, if the newest HIP does.
fn add_new_targets(table: &mut Table, args: &Args, rules: &Rules) -> Result<()> {
    let hipcc = Hipcc::open_version(&args.new_hipcc, HipVersion::NEW)?;
    let mut proposals = propose_all(&args.cuda_include, rules, &hipcc.declarations(rules)?)?;
    proposals.retain(|name, _| table.get(name).is_some_and(|row| row.target.is_none()));
    let missing = hipcc.missing(rules, &probes_for(&proposals))?;
    for (cuda_name, row) in table {
        let found = proposals.remove(cuda_name).and_then(|proposal| proposal.hip_name);
        if let Some(name) = found.filter(|name| !missing.contains(name)) {
            row.target = Some(Target { name, since: HipVersion::NEW });
        }
    }
    Ok(())
}

/// A name that two libraries declare belongs to the first.
fn propose_all<'a>(
    folders: &[PathBuf],
    rules: &'a Rules,
    hip_declarations: &Declarations,
) -> Result<BTreeMap<String, Proposal<'a>>> {
    let hip_names = HipNames::new(hip_declarations);
    let mut proposals = BTreeMap::new();
    for library in &rules.libraries {
        let mut names = cuda_headers::public_names(folders, rules, library)?;
        add_retired_names(library, hip_declarations, &mut names);
        names.retain(|name, _| !proposals.contains_key(name));
        for (name, declaration) in names {
            let hip_name = hip_names.propose(library, &name, &declaration);
            if let Some(hip_name) = &hip_name
                && *hip_name != name
                && hip_names.no_call_fits(&declaration, hip_name)
            {
                println!("note: {name} and {hip_name} take different numbers of arguments");
            }
            proposals.insert(name, Proposal { library: &library.name, hip_name });
        }
    }
    Ok(proposals)
}

fn add_retired_names(library: &Library, hip_declarations: &Declarations, names: &mut Declarations) {
    let mirrored = library
        .retired_mirrors
        .iter()
        .flat_map(|mirror| hip_declarations.keys().filter_map(|hip_name| mirror.apply(hip_name)));
    for name in library.retired.iter().cloned().chain(mirrored) {
        names.entry(name).or_default();
    }
}

/// A misspelt entry would otherwise pass as "no equivalent".
fn check_irregular_names(rules: &Rules, proposals: &BTreeMap<String, Proposal>, missing: &Missing) -> Result<()> {
    let mut faults = Vec::new();
    for (cuda_name, hip_name) in rules.libraries.iter().flat_map(|library| &library.irregular) {
        match proposals.get(cuda_name) {
            None => faults.push(format!("no CUDA header declares {cuda_name}")),
            Some(Proposal { hip_name: None, .. }) => {
                faults.push(format!("{cuda_name} is in no_equivalent, or {hip_name} takes other arguments"));
            }
            Some(_) if missing.current.contains(hip_name) => faults.push(format!("no HIP header declares {hip_name}")),
            Some(_) => {}
        }
    }
    ensure!(faults.is_empty(), "wrong irregular names:\n  {}", faults.join("\n  "));
    Ok(())
}

/// `None` for a name that needs neither a rename nor a report.
fn row(cuda_name: &str, proposal: &Proposal, missing: &Missing) -> Option<Row> {
    let target = proposal.hip_name.clone().filter(|name| !missing.current.contains(name)).map(|name| {
        let since = if missing.old.contains(&name) { HipVersion::CURRENT } else { HipVersion::OLD };
        Target { name, since }
    });
    let is_needed = target.as_ref().is_none_or(|target| {
        target.name != cuda_name || (proposal.library == DEVICE_LIBRARY && target.since != HipVersion::OLD)
    });
    is_needed.then(|| Row { library: proposal.library.to_owned(), target })
}

fn check_unchanged(table: &Table, table_path: &Path) -> Result<()> {
    let committed = table::load(table_path)?;
    let names = table.keys().chain(committed.keys());
    let changed: BTreeSet<_> = names.filter(|name| table.get(*name) != committed.get(*name)).collect();
    ensure!(
        changed.is_empty(),
        "{} is out of date in {} rows, starting with {:?}; run again without --check",
        table_path.display(),
        changed.len(),
        changed.iter().take(10).collect::<Vec<_>>(),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missing() -> Missing {
        Missing { current: ["absent".into()].into(), old: ["absent".into(), "recent".into()].into() }
    }

    fn row_text(cuda_name: &str, hip_name: &str, library: &str) -> String {
        let proposal = Proposal { library, hip_name: Some(hip_name.to_owned()) };
        match row(cuda_name, &proposal, &missing()) {
            None => "no row".to_owned(),
            Some(Row { target: None, .. }) => "-".to_owned(),
            Some(Row { target: Some(target), .. }) => format!("{} {}", target.name, target.since),
        }
    }

    #[test]
    fn the_compilers_decide_target_and_version() {
        assert_eq!(row_text("cuA", "hipA", "driver"), "hipA 5.2");
        assert_eq!(row_text("cuA", "recent", "driver"), "recent 6.4");
        assert_eq!(row_text("cuA", "absent", "driver"), "-");
    }

    #[test]
    fn an_unchanged_name_has_a_row_only_where_it_is_lacking() {
        assert_eq!(row_text("shared", "shared", "device"), "no row");
        assert_eq!(row_text("recent", "recent", "device"), "recent 6.4");
        assert_eq!(row_text("recent", "recent", "nccl"), "no row");
        assert_eq!(row_text("absent", "absent", "nccl"), "-");
    }

    #[test]
    fn misspelt_irregular_names_are_refused() {
        let rules = "hip_defines = []\nleave_out = []\n[[library]]\nirregular = { cuA = 'absent', cuB = 'hipB' }";
        let proposal = Proposal { library: "", hip_name: Some("absent".into()) };
        let proposals = BTreeMap::from([("cuA".to_owned(), proposal)]);
        let error = check_irregular_names(&toml::from_str(rules).unwrap(), &proposals, &missing()).unwrap_err();
        assert!(error.to_string().contains("no HIP header declares absent"));
        assert!(error.to_string().contains("no CUDA header declares cuB"));
    }

    #[test]
    fn check_names_the_changed_rows() {
        let committed = "cuA\thipA\tdriver\t5.2\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, committed).unwrap();
        check_unchanged(&table::parse(committed).unwrap(), file.path()).unwrap();
        let changed = table::parse("cuA\thipA\tdriver\t6.4").unwrap();
        assert!(check_unchanged(&changed, file.path()).unwrap_err().to_string().contains("cuA"));
    }
}
