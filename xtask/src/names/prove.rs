//! `names prove`: compiles a use of every target in the table.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::hipcc::{Hipcc, Probe};
use super::rules::Rules;
use super::table::{HipVersion, Table};

#[derive(clap::Args)]
pub struct Args {
    /// The compiler to prove the table against; its version selects the rows
    #[arg(long, value_name = "PATH")]
    hipcc: PathBuf,
}

pub fn run(args: &Args, rules: &Rules, table: &Table) -> Result<()> {
    let hipcc = Hipcc::open(&args.hipcc)?;
    let version = hipcc.version;
    let probes = promised_targets(table, version);
    ensure!(!probes.is_empty(), "the table has no target for HIP {version}");
    let missing = Vec::from_iter(hipcc.missing(rules, &probes)?);
    ensure!(
        missing.is_empty(),
        "HIP {version} lacks {} of the table's targets:\n  {}",
        missing.len(),
        missing.join("\n  ")
    );
    let targets: BTreeSet<_> = probes.iter().map(|probe| probe.name).collect();
    println!("HIP {version} has all {} targets", targets.len());
    Ok(())
}

fn promised_targets(table: &Table, version: HipVersion) -> BTreeSet<Probe<'_>> {
    table
        .values()
        .filter_map(|row| {
            let target = row.target.as_ref().filter(|target| target.since <= version)?;
            Some(Probe { library: &row.library, name: &target.name })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_answers_for_its_own_and_older_targets() {
        let rows = "a\thipA\tdriver\t5.2\nb\thipB\tblas\t6.4\nc\t-\tblas\t-";
        let table = super::super::table::parse(rows).unwrap();
        assert_eq!(promised_targets(&table, HipVersion::OLD).len(), 1);
        assert_eq!(promised_targets(&table, HipVersion::CURRENT).len(), 2);
    }
}
