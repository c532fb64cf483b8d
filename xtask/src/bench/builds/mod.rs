//! No-op, one-edit and clean builds, beside ninja and CMake.

mod project;
mod stand_in;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use self::project::Project;
use self::stand_in::Setting;
use super::{Cost, judge, measure, median};
use crate::tools::{json_lines, kernelwright, succeed};

const GROWTH: usize = 10;
const NO_OP_TARGET: RangeInclusive<f64> = 0.0..=1.5;
/// Two runs of one build differ by as much.
const NO_SLOWER: RangeInclusive<f64> = 0.0..=1.05;
const ABOUT_LINEAR: RangeInclusive<f64> = 0.0..=13.0;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// No-op, one-edit and clean builds with g++, beside ninja and CMake
    Cmake,
    /// No-op builds for ROCm, beside ninja
    Rocm,
    /// Ten times the sources, with a compiler that does no work
    Growth,
}

#[derive(clap::Args)]
#[group(id = "builds")]
pub struct Args {
    /// The sources of the library that is built
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    sources: u32,
    /// Rounds of each short build; a clean one gets a seventh as many
    #[arg(long, value_name = "N", default_value_t = 21, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Which builds to measure
    #[arg(long, value_delimiter = ',', default_values = ["cmake", "rocm", "growth"])]
    parts: Vec<Part>,
    /// CMake
    #[arg(long, value_name = "PATH", default_value = "cmake")]
    cmake: PathBuf,
    /// Work in this new folder and keep it, for a profiler
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    let temporary = tempfile::tempdir()?;
    args.keep.iter().try_for_each(std::fs::create_dir)?;
    let scratch = args.keep.as_deref().unwrap_or(temporary.path()).canonicalize()?;
    let mut bench = Bench { args, program: &kernelwright(root, "release")?, scratch: &scratch, ratios: Vec::new() };
    println!("{:<44}{:>9}{:>11}", "", "CPU s", "peak MiB");
    for part in &args.parts {
        match part {
            Part::Cmake => bench.beside_cmake()?,
            Part::Rocm => bench.rocm()?,
            Part::Growth => ["cpu", "rocm"].into_iter().try_for_each(|backend| bench.growth(backend))?,
        }
    }
    judge(&bench.ratios.iter().map(|(name, ratio, target)| (&**name, *ratio, target.clone())).collect::<Vec<_>>())
}

struct Bench<'a> {
    args: &'a Args,
    program: &'a Path,
    scratch: &'a Path,
    ratios: Vec<(String, f64, RangeInclusive<f64>)>,
}

/// A name, and a way to take one measurement in a round.
type Contender<'a> = (String, &'a dyn Fn(usize) -> Result<Cost>);

/// The two take turns, so that a change in the machine's load touches them alike. Returns the second's costs as
/// multiples of the first's.
fn compare(rounds: u32, contenders: [Contender<'_>; 2]) -> Result<Cost> {
    let mut costs = [const { Vec::new() }; 2];
    for round in 0..rounds as usize {
        for (costs, (_, measure)) in costs.iter_mut().zip(&contenders) {
            costs.push(measure(round)?);
        }
    }
    let [first, second] = costs.map(median);
    for ((name, _), cost) in contenders.iter().zip([first, second]) {
        println!("{name:<44}{:>9.4}{:>11.1}", cost.seconds, cost.mebibytes);
    }
    Ok(Cost { seconds: second.seconds / first.seconds, mebibytes: second.mebibytes / first.mebibytes })
}

impl Bench<'_> {
    fn project(&self, name: &str, backend: &'static str, scale: usize) -> Result<Project> {
        Project::generate(&self.scratch.join(name), backend, self.args.sources as usize * scale)
    }

    fn builder<'a>(&'a self, project: &'a Project, compiler: Option<&'a Setting>) -> Builder<'a> {
        Builder { program: self.program, project, out: project.root.with_extension("out"), compiler }
    }

    fn beside_cmake(&mut self) -> Result<()> {
        // Each has a copy, so that an edit is always fresh when it is built.
        let (project, copy) = (self.project("cpu", "cpu", 1)?, self.project("cmake", "cpu", 1)?);
        let (ours, out) = (self.builder(&project, None), copy.root.with_extension("out"));
        let cmake = || Command::new(&self.args.cmake);
        let build = || measure(cmake().arg("--build").arg(&out).args(["-j", &jobs()]));
        let clean = |_| {
            remove(&out)?;
            let configure = measure(cmake().args(["-G", "Ninja", "-S"]).arg(&copy.root).arg("-B").arg(&out))?;
            build().map(|build| Cost { seconds: configure.seconds + build.seconds, ..build })
        };
        let rounds = self.args.rounds;
        let clean = compare(
            rounds.div_ceil(7),
            [("clean: CMake".into(), &clean), ("clean: kernelwright".into(), &|_| ours.clean())],
        )?;
        let theirs = |round| copy.edit(round).and_then(|()| build());
        let edit = compare(
            rounds,
            [("one edit: CMake".into(), &theirs), ("one edit: kernelwright".into(), &|it| ours.edit(it))],
        )?;
        let ratios = [
            ("times CMake's CPU, clean".into(), clean.seconds, NO_SLOWER),
            // An edit is planned anew, which CMake does not do, so this ratio has no target.
            ("times CMake's CPU, one edit".into(), edit.seconds, 0.0..=f64::INFINITY),
            self.no_op(&ours)?,
        ];
        self.ratios.extend(ratios);
        Ok(())
    }

    fn rocm(&mut self) -> Result<()> {
        let compiler = stand_in::make(self.program, "rocm", &self.scratch.join("hipcc"))?;
        let project = self.project("rocm", "rocm", 1)?;
        let ours = self.builder(&project, Some(&compiler));
        ours.build()?;
        let ratio = self.no_op(&ours)?;
        self.ratios.push(ratio);
        Ok(())
    }

    fn no_op(&self, ours: &Builder<'_>) -> Result<(String, f64, RangeInclusive<f64>)> {
        let ninja = || {
            let mut command = Command::new("ninja");
            command.arg("-C").arg(ours.build_folder());
            command
        };
        let finished = json_lines(&succeed(ours.command().args(["--message-format", "json", "--quiet"]))?).last();
        ensure!(finished.is_some_and(|finished| finished["compiled"] == 0), "a repeated build compiled something");
        ensure!(succeed(ninja().arg("-n"))?.contains("no work to do"), "ninja alone finds work in our plan");
        let name = |tool| format!("no-op, {}: {tool}", ours.project.backend);
        let ratio = compare(
            self.args.rounds,
            [(name("ninja"), &|_| measure(&mut ninja())), (name("kernelwright"), &|_| ours.build())],
        )?;
        Ok((format!("times ninja's CPU, no-op for {}", ours.project.backend), ratio.seconds, NO_OP_TARGET))
    }

    fn growth(&mut self, backend: &'static str) -> Result<()> {
        let compiler = stand_in::make(self.program, backend, &self.scratch.join(format!("{backend}-compiler")))?;
        let projects = [("small", 1), ("large", GROWTH)]
            .map(|(size, scale)| self.project(&format!("{backend}-{size}"), backend, scale));
        let [small, large] = projects;
        let (small, large) = (small?, large?);
        let [small, large] = [&small, &large].map(|project| self.builder(project, Some(&compiler)));
        type Measure = fn(&Builder<'_>, usize) -> Result<Cost>;
        let builds: [(&str, u32, Measure); 3] = [
            ("clean", 1, |builder, _| builder.clean()),
            ("one edit", self.args.rounds.div_ceil(3), |builder, round| builder.edit(round)),
            ("no-op", self.args.rounds.div_ceil(3), |builder, _| builder.build()),
        ];
        let mut ratios = Vec::new();
        for (build, rounds, measure) in builds {
            let name = |scale| format!("{build}, {backend}, stand-in: {} sources", self.args.sources as usize * scale);
            let growth =
                compare(rounds, [(name(1), &|it| measure(&small, it)), (name(GROWTH), &|it| measure(&large, it))])?;
            for (what, ratio) in [("CPU", growth.seconds), ("memory", growth.mebibytes)] {
                ratios.push((
                    format!("times the {what} for {GROWTH} times the sources, {build}, {backend}"),
                    ratio,
                    ABOUT_LINEAR,
                ));
            }
        }
        self.ratios.extend(ratios);
        Ok(())
    }
}

/// kernelwright on one project.
struct Builder<'a> {
    program: &'a Path,
    project: &'a Project,
    out: PathBuf,
    compiler: Option<&'a Setting>,
}

impl Builder<'_> {
    fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.arg("build").arg(&self.project.root).arg("--out").arg(&self.out);
        command.args(["--backend", self.project.backend, "-j", &jobs()]).envs(self.compiler.cloned());
        command.args((self.project.backend == "rocm").then_some("--arch=gfx90a"));
        command
    }

    fn build_folder(&self) -> PathBuf {
        self.out.join(format!("{}-release", self.project.backend))
    }

    fn build(&self) -> Result<Cost> {
        measure(&mut self.command())
    }

    fn clean(&self) -> Result<Cost> {
        remove(&self.out).and_then(|()| self.build())
    }

    fn edit(&self, round: usize) -> Result<Cost> {
        self.project.edit(round).and_then(|()| self.build())
    }
}

fn jobs() -> String {
    std::thread::available_parallelism().map_or(1, usize::from).to_string()
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() { Ok(std::fs::remove_dir_all(folder)?) } else { Ok(()) }
}
