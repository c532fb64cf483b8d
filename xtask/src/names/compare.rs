//! `names compare`: measures how the translator's renames agree with another translator's table.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use kernelwright::{Environment, HipifyOptions};

use super::hipcc::{Hipcc, Probe};
use super::rules::Rules;
use super::table::HipVersion;
use super::tokens::is_identifier;

const REQUIRED_PERCENT: usize = 98;

#[derive(clap::Args)]
pub struct Args {
    /// A tab-separated table whose first row names the columns cuda_name, hip_name and status
    #[arg(long, value_name = "FILE")]
    reference: PathBuf,
    /// ROCm 6.4's hipcc, which decides whether a reference target exists
    #[arg(long, value_name = "PATH")]
    hipcc: PathBuf,
}

#[derive(Debug, PartialEq)]
struct Rename<'a> {
    cuda_name: &'a str,
    hip_name: &'a str,
}

pub fn run(args: &Args, rules: &Rules) -> Result<()> {
    let text = super::read_text(&args.reference)?;
    let mut renames =
        default_renames(&text).with_context(|| format!("invalid reference {}", args.reference.display()))?;
    let listed = renames.len();

    // The last library's probes see every header.
    let library = &rules.libraries.last().context("the rules define no library")?.name;
    renames.retain(|rename| is_identifier(rename.hip_name));
    let probes = renames.iter().map(|rename| Probe { library, name: rename.hip_name }).collect();
    let missing = Hipcc::open_version(&args.hipcc, HipVersion::CURRENT)?.missing(rules, &probes)?;
    renames.retain(|rename| !missing.contains(rename.hip_name));
    println!("{} of the reference's {listed} default renames have a target that compiles", renames.len());
    report_agreement(&renames, &translations(&renames)?)
}

/// What the translator makes of each name, so that the compatibility headers' renames count too.
fn translations(renames: &[Rename]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let source: String = renames.iter().map(|rename| format!("@{};\n", rename.cuda_name)).collect();
    std::fs::write(folder.path().join("names.cu"), source)?;
    let options = HipifyOptions::new(folder.path().join("names.cu"), folder.path().join("out"));
    kernelwright::hipify(&options, &Environment::capture()?, &mut |_| {})?;
    let text = super::read_text(&folder.path().join("out/names.hip"))?;
    Ok(text.lines().filter_map(|line| Some(line.strip_prefix('@')?.strip_suffix(';')?.to_owned())).collect())
}

/// The rows with status `default` that change the name.
fn default_renames(text: &str) -> Result<Vec<Rename<'_>>> {
    let mut rows = text.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let titles = rows.next().context("the file is empty")?;
    let column = |title| {
        titles
            .iter()
            .position(|found| *found == title)
            .with_context(|| format!("the first row has no column `{title}`"))
    };
    let columns = [column("cuda_name")?, column("hip_name")?, column("status")?];
    let mut renames = Vec::new();
    for (number, row) in (2..).zip(rows) {
        let [Some(cuda_name), Some(hip_name), Some(status)] = columns.map(|index| row.get(index).copied()) else {
            anyhow::bail!("line {number} has too few columns");
        };
        if status == "default" && cuda_name != hip_name {
            renames.push(Rename { cuda_name, hip_name });
        }
    }
    Ok(renames)
}

fn report_agreement(renames: &[Rename], translations: &[String]) -> Result<()> {
    ensure!(!renames.is_empty(), "the reference has no rename to compare");
    let mut agreed = 0;
    for (Rename { cuda_name, hip_name }, ours) in renames.iter().zip(translations) {
        if ours == hip_name {
            agreed += 1;
        } else {
            println!("{cuda_name}\treference: {hip_name}\tours: {ours}");
        }
    }
    let total = renames.len();
    println!("{agreed} of {total} agree ({:.2}%)", 100.0 * agreed as f64 / total as f64);
    ensure!(agreed * 100 >= total * REQUIRED_PERCENT, "agreement is under {REQUIRED_PERCENT}%");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_default_rows_that_rename_count() {
        let text = "status\tcuda_name\thip_name\ndefault\ta\tb\ndefault\tc\tc\nexperimental\td\te";
        assert_eq!(default_renames(text).unwrap(), [Rename { cuda_name: "a", hip_name: "b" }]);
        assert!(default_renames("cuda_name\thip_name\n").is_err());
        assert!(default_renames("cuda_name\thip_name\tstatus\na\tb").is_err());
    }

    #[test]
    fn agreement_under_the_threshold_fails() {
        let ours = vec!["b".to_owned(); 100];
        let with_disagreements = |count| {
            let rename = |index| Rename { cuda_name: "a", hip_name: if index < count { "c" } else { "b" } };
            report_agreement(&(0..100).map(rename).collect::<Vec<_>>(), &ours)
        };
        assert!(with_disagreements(2).is_ok());
        assert!(with_disagreements(3).is_err());
        assert!(report_agreement(&[], &ours).is_err());
    }
}
