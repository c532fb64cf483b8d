//! `kernelwright inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::{Value, json};

use super::printer::Printer;
use crate::diagnostic::counted;
use crate::inspect::{Device, Format, Image, InspectReport, Stamp, Summary, demangled, inspect};
use crate::{Diagnostic, Environment, Result};

/// Text names this many kernels, unless all are asked for.
const KERNELS_SHOWN: usize = 100;
/// A name from a template library can fill a screen.
const NAME_WIDTH: usize = 200;
const MISSING_KERNELS_SHOWN: usize = 5;
const REASONS_IN_MESSAGE: usize = 3;

#[derive(Args)]
pub struct Arguments {
    /// An object, archive, library, executable, wheel, cubin, PTX, fat binary, hsaco or offload bundle
    file: PathBuf,
    /// Exit with 1 unless its kernels run on this architecture, such as sm_86, gfx90a:xnack- or Ascend910B2
    #[arg(long = "for", value_name = "ARCH")]
    device: Option<String>,
    /// List every kernel, with its whole name
    #[arg(long)]
    all_kernels: bool,
}

pub fn run(arguments: Arguments, environment: &Environment, printer: &mut Printer) -> ExitCode {
    let result = show(&arguments, environment, printer);
    printer.conclude(result)
}

fn show(arguments: &Arguments, environment: &Environment, printer: &mut Printer) -> Result<()> {
    let device = arguments.device.as_deref().map(Device::named).transpose()?;
    let report = inspect(&arguments.file, environment)?;
    let (file, summary) = (arguments.file.display().to_string(), report.summary());
    let named = report
        .members
        .iter()
        .filter_map(|member| Some((member.name.as_deref()?, Summary::of(std::slice::from_ref(member)))));
    let members: Vec<_> = named.collect();

    let mut record = fields(&file, &summary);
    record["format"] = json!(report.format);
    record["kernels"] = json!(summary.kernels);
    record["members"] = members.iter().map(|(name, summary)| fields(name, summary)).collect();
    printer.record("artifact", record);
    printer.text(&format!("{file}: {} with {}", report.format, headline(&summary)));
    if device.is_none() {
        describe(&summary, &members, arguments.all_kernels, printer);
    }
    for stamp in summary.stamps.iter().filter(|stamp| stamp.format > Stamp::FORMAT) {
        let message =
            format!("a stamp has format {}, which is newer than this release's {}", stamp.format, Stamp::FORMAT);
        printer.diagnostic(&Diagnostic::warning("newer-stamp", message).hint("a newer kernelwright shows all of it"));
    }
    if report.format == Format::Other {
        let message = "this format is only searched for device code, so some may be missed and damage is not seen";
        printer.diagnostic(&Diagnostic::warning("partly-read", message));
    }
    device.map_or(Ok(()), |device| judge(&file, &report, &summary, &device, printer))
}

fn fields(file: &str, summary: &Summary<'_>) -> Value {
    let image = |(image, count): &(&Image, usize)| {
        let mut fields = json!(image);
        fields["count"] = json!(count);
        fields
    };
    let images: Vec<_> = summary.images.iter().map(image).collect();
    let Summary { backends, archs, ptx, stamps, .. } = summary;
    json!({ "file": file, "backends": backends, "archs": archs, "ptx": ptx, "images": images, "stamps": stamps })
}

fn headline(summary: &Summary<'_>) -> String {
    let backends: Vec<_> = summary.backends.iter().map(ToString::to_string).collect();
    match (backends.join(" and "), summary.archs.join(", ")) {
        (backends, _) if backends.is_empty() => "no device code".to_owned(),
        (backends, archs) if archs.is_empty() => format!("{backends} code"),
        (backends, archs) => format!("{backends} code for {archs}"),
    }
}

fn describe(summary: &Summary<'_>, members: &[(&str, Summary<'_>)], all_kernels: bool, printer: &Printer) {
    let section = |title: &str, lines: &mut dyn Iterator<Item = String>| {
        for (index, line) in lines.enumerate() {
            printer.text(&if index == 0 { format!("\n{title}\n  {line}") } else { format!("  {line}") });
        }
    };
    let mut images = summary.images.iter().map(|(image, count)| {
        let (backend, arch) = (image.backend.to_string(), image.arch.as_deref().unwrap_or("(not recorded)"));
        let packing = if image.is_compressed { ", compressed" } else { "" };
        format!("{backend:<7}{arch:<24} {}{packing} ({})", image.form, counted(*count, "image"))
    });
    section("Device code", &mut images);
    let with_code = members.iter().filter(|(_, summary)| !summary.images.is_empty());
    section("Members", &mut with_code.map(|(name, summary)| format!("{name}: {}", headline(summary))));
    for stamp in &summary.stamps {
        let Stamp { format, backend, archs, warp, compiler, target, rebuild } = stamp;
        let (format, archs, warp) = (format.to_string(), archs.join(", "), warp.join(", "));
        let values = [&format, backend, &archs, &warp, compiler, target, rebuild];
        let rows = ["format", "backend", "archs", "warp", "compiler", "target", "rebuild"].into_iter().zip(values);
        let filled = rows.filter(|(_, value)| !value.is_empty());
        section("Stamp", &mut filled.map(|(key, value)| format!("{key:<10}{value}")));
    }
    let symbols = summary.kernels.iter().copied();
    let kernels = match all_kernels {
        true => symbols.map(demangled).collect(),
        false => first_kernels(symbols, KERNELS_SHOWN, "; --all-kernels lists them"),
    };
    section(&format!("Kernels ({})", summary.kernels.len()), &mut kernels.into_iter());
}

fn first_kernels<'a>(symbols: impl ExactSizeIterator<Item = &'a str>, limit: usize, advice: &str) -> Vec<String> {
    let rest = (symbols.len() > limit).then(|| format!("and {} more{advice}", symbols.len() - limit));
    let shortened = |name: String| match name.char_indices().nth(NAME_WIDTH) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    };
    symbols.take(limit).map(demangled).map(shortened).chain(rest).collect()
}

fn judge(
    file: &str,
    report: &InspectReport,
    summary: &Summary<'_>,
    device: &Device,
    printer: &mut Printer,
) -> Result<()> {
    let verdict = report.runs_on(device);
    let fields = json!({
        "file": file,
        "arch": device.to_string(),
        "runs": verdict.runs,
        "conditional": verdict.is_conditional,
        "partial": verdict.is_partial,
        "reasons": verdict.reasons,
        "missing_kernels": verdict.missing_kernels,
    });
    printer.record("verdict", fields);
    if verdict.runs {
        let verb = if verdict.is_conditional { "may run" } else { "runs" };
        printer.text(&format!("It {verb} on {device}: {}", verdict.reasons.join("; ")));
        return Ok(());
    }
    let (first, rest) = verdict.reasons.split_at(verdict.reasons.len().min(REASONS_IN_MESSAGE));
    let missing = verdict.missing_kernels.iter().map(String::as_str);
    let kernels = first_kernels(missing, MISSING_KERNELS_SHOWN, "").into_iter().map(|name| format!("no code: {name}"));
    let detail: Vec<_> = rest.iter().cloned().chain(kernels.filter(|_| verdict.is_partial)).collect();
    let rebuild = summary.stamps.iter().map(|stamp| stamp.rebuild.as_str()).find(|command| !command.is_empty());
    let flags = format!("--backend {} --arch {device}", device.backend());
    let hint = match rebuild {
        Some(command) => format!("rebuild it in its project's folder with `{command} {flags}`"),
        None => format!("get a build for {device}, or make one from its sources with `kernelwright build {flags}`"),
    };
    let (verb, proviso) = match verdict.is_partial {
        true => ("runs only in part", "unless it chooses its kernels by architecture, as cuBLAS does, "),
        false => ("does not run", ""),
    };
    let (message, hint) = (format!("{file} {verb} on {device}: {}", first.join("; ")), format!("{proviso}{hint}"));
    Err(Diagnostic::error("wrong-arch", message).detail(detail.join("\n")).hint(hint).failure())
}
