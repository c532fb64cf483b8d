//! `cargo xtask names`: generates and checks the CUDA-to-HIP name table.
//! `docs/hip-names.md` describes the table and the rules.

mod compare;
mod cuda_headers;
mod declarations;
mod generate;
mod hipcc;
mod matching;
mod prove;
mod rules;
mod table;
mod tokens;

use std::path::Path;

use anyhow::Result;

const RULES_PATH: &str = "toolchains/hip/name-rules.toml";
const TABLE_PATH: &str = "toolchains/hip/names.tsv";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Derive the table from the rules and the vendors' headers
    Generate(generate::Args),
    /// Compile a use of every target that one HIP version should have
    Prove(prove::Args),
    /// Measure agreement with another translator's table
    Compare(compare::Args),
}

pub fn run(args: &Args, repository_root: &Path) -> Result<()> {
    let rules = rules::Rules::load(&repository_root.join(RULES_PATH))?;
    let table_path = repository_root.join(TABLE_PATH);
    match &args.command {
        Command::Generate(args) => generate::run(args, &rules, &table_path),
        Command::Prove(args) => prove::run(args, &rules, &table::load(&table_path)?),
        Command::Compare(args) => compare::run(args, &rules),
    }
}

fn read_text(path: &Path) -> Result<String> {
    use anyhow::Context;
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    // Some vendor headers have Latin-1 in their comments.
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
