//! How many units of libraries that we did not tune on become gfx942 code. The census has a runner of its own.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use regex::Regex;

use super::Trial;
use crate::simulated::rocm;

const SAMPLE_REQUIRED: usize = 40;
const WHOLE_LIBRARIES: [&str; 5] =
    ["ctranslate2", "cufinufft", "boojum-cuda", "mistralrs-quant", "mistralrs-paged-attn"];
const WHOLE_REQUIRED_PERCENT: usize = 90;

impl Trial<'_> {
    /// What the runner prints, and each library's count of units that compile and of all its units.
    fn count_units(&self, census: &Path, root: &Path, options: &[&str]) -> Result<(String, Vec<(usize, usize)>)> {
        let mut runner = Command::new(census.join("run"));
        runner.args(options).arg("--cache").arg(root.join("target/corpora")).arg(census.join("libraries.toml"));
        let output = runner.arg(&self.program).env("ROCM_PATH", rocm()?).output()?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let row = Regex::new(r"(?m)^\S+ (\d+)/(\d+)$")?;
        let counts =
            row.captures_iter(&printed).map(|row| Ok((row[1].parse()?, row[2].parse()?))).collect::<Result<_>>()?;
        Ok((printed, counts))
    }

    pub(super) fn census_sample(&self, census: &Path, root: &Path) -> Result<String> {
        let (printed, counts) = self.count_units(census, root, &[])?;
        ensure!(counts.iter().map(|count| count.0).sum::<usize>() >= SAMPLE_REQUIRED, printed);
        Ok(printed)
    }

    pub(super) fn census_whole(&self, census: &Path, root: &Path) -> Result<String> {
        let only = WHOLE_LIBRARIES.iter().flat_map(|name| ["--only", name]);
        let (printed, counts) = self.count_units(census, root, &Vec::from_iter(only.chain(["--all"])))?;
        let enough = counts.iter().filter(|(built, all)| built * 100 >= all * WHOLE_REQUIRED_PERCENT);
        ensure!(enough.count() == WHOLE_LIBRARIES.len(), printed);
        Ok(printed)
    }
}
