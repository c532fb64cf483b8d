//! Verifies what a run has made, publishes it, and withdraws what is out of date.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::{BuildOptions, BuildReport};
use crate::diagnostic::{Diagnostic, Result};
use crate::event::Reporter;
use crate::execute::build_folder::BuildFolder;
use crate::execute::products::Published;
use crate::execute::receipts::Receipts;
use crate::host::environment::Environment;
use crate::host::files::identity;
use crate::host::owned_tree;
use crate::manifest::{Project, Settings};
use crate::plan::{Plan, Prepared, Product};
use crate::toolchain::Toolchain;
use crate::verify;

pub struct Handover<'a> {
    pub project: &'a Project,
    pub options: &'a BuildOptions,
    pub environment: &'a Environment,
    pub toolchain: &'a Toolchain,
    pub targets: &'a [Prepared],
    pub folder: &'a BuildFolder,
    pub plan: &'a Plan,
    pub receipts: &'a Receipts<'a>,
}

impl Handover<'_> {
    /// Adds to `errors` for each product that is not sound. Returns whether any artifact is new.
    pub fn publish(
        &self,
        errors: &mut Vec<Diagnostic>,
        reporter: &mut dyn Reporter,
        report: &mut BuildReport,
    ) -> Result<bool> {
        let Self { project, options, targets, folder, .. } = self;
        let bases: FxHashMap<_, _> =
            targets.iter().map(|prepared| (&prepared.target.name, self.basis(prepared))).collect();
        let lacks_receipt =
            self.plan.with_dependants(|index| !self.receipts.vouch_for_action(&self.plan.actions[index]));
        let actions = self.plan.actions.iter().zip(lacks_receipt);
        let broken: FxHashSet<_> =
            actions.filter(|(_, is_broken)| *is_broken).map(|(action, _)| &action.output).collect();
        let is_built =
            |product: &&Product| !product.checks.iter().chain([&product.built]).any(|it| broken.contains(it));
        let offer = |product: &Product| {
            let target = &targets[product.target].target.name;
            Published {
                path: product.path.clone().into(),
                built: product.built.clone(),
                project: project.id(),
                target: target.clone(),
                basis: bases[target].clone(),
            }
        };
        let built: Vec<_> = self.plan.products.iter().filter(is_built).collect();
        let candidates: Vec<_> = built.iter().copied().map(offer).collect();
        let unpublished = folder.unpublished(&candidates)?;

        let mut offers = Vec::new();
        for (product, candidate) in built.into_iter().zip(candidates) {
            let verdict = if unpublished.contains(&product.path) { self.verify(product, reporter) } else { Ok(()) };
            match verdict {
                Ok(()) => offers.push(candidate),
                Err(error) => errors.extend(error.diagnostics),
            }
        }
        let planned: FxHashSet<_> = self.plan.products.iter().map(|product| product.path.as_os_str()).collect();
        let (id, has_all_targets) = (project.id(), options.targets.is_empty() && options.manifest.is_none());
        let is_withdrawn = |earlier: &Published| match bases.get(&earlier.target) {
            _ if planned.contains(earlier.path.as_os_str()) => true,
            _ if earlier.project != id => false,
            // One that `--kind` asked for stays for as long as it is up to date.
            Some(basis) => earlier.basis != *basis || !self.receipts.vouch_for(&earlier.built),
            None => has_all_targets,
        };
        folder.publish(&offers, is_withdrawn, reporter)?;
        report.artifacts.extend(offers.iter().map(|offer| folder.path.join(&offer.path)));
        Ok(!unpublished.is_empty())
    }

    /// Changes with all that a target's products of every kind rest on, apart from the content of files.
    fn basis(&self, Prepared { target, archs, .. }: &Prepared) -> String {
        let settings = Settings { kind: None, device_format: None, ..target.settings.clone() };
        let manifest = self.project.manifest_path().map(identity);
        let mut archs: Vec<_> = archs.iter().flat_map(|arch| arch.images()).collect();
        archs.sort();
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{settings:?}{manifest:?}{archs:?}{:?}", self.toolchain).as_bytes());
        for unit in &target.units {
            hasher.update(unit.path.as_os_str().as_encoded_bytes());
        }
        hasher.finalize().to_hex()[..32].to_owned()
    }

    fn verify(&self, product: &Product, reporter: &mut dyn Reporter) -> Result<()> {
        let (folder, prepared) = (&self.folder.path, &self.targets[product.target]);
        // What a tool has spoilt is removed, so that the next build makes it again.
        let discard = |file: &str| _ = owned_tree::make_way(folder, &[Path::new(file).to_owned()]);
        for (object, units) in product.objects.iter().filter(|(object, _)| *object != product.built) {
            verify::object(&folder.join(object), units, product, prepared).inspect_err(|_| discard(object))?;
        }
        let built = folder.join(&product.built);
        verify::artifact(&built, product, prepared, reporter).inspect_err(|_| discard(&product.built))?;
        if product.objects.iter().all(|(object, _)| *object != product.built) {
            reporter.diagnostics(verify::warps::check(self.receipts.sources_of(&product.built), prepared));
        }
        verify::extension::check(&built, prepared, self.environment, reporter)?;
        verify::operators::check(product, &built, prepared)
    }
}
