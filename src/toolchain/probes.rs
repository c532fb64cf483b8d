//! Remembers compilers' answers, so that a repeated build runs no compiler at all.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::diagnostic::Result;
use crate::host::environment::Environment;
use crate::host::owned_tree::{Content, replace};
use crate::host::process::{Reply, ask};

pub const PROBES_FILE: &str = ".kernelwright-probes";

#[derive(Debug)]
pub struct Probes<'a> {
    pub environment: &'a Environment,
    /// The build folder. It exists unless this is a dry run.
    folder: Option<&'a Path>,
    pub is_dry_run: bool,
    answers: BTreeMap<String, String>,
}

impl<'a> Probes<'a> {
    pub fn open(environment: &'a Environment, folder: &'a Path, is_dry_run: bool) -> Self {
        // It is only a cache: a damaged one is asked again.
        let saved = std::fs::read(folder.join(PROBES_FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { environment, folder: Some(folder), is_dry_run, answers: saved.unwrap_or_default() }
    }

    /// Remembers only while it lives.
    pub fn in_memory(environment: &'a Environment) -> Self {
        Self { environment, folder: None, is_dry_run: false, answers: BTreeMap::new() }
    }

    /// The reply to `command` of the tools with this identity. A dry run gives only a remembered one.
    pub fn ask(&mut self, identity: &str, command: &mut Command) -> Result<Option<Reply>> {
        self.recall_or_ask(identity, command, false)
    }

    /// Likewise, for a question that a working tool may refuse: a refusal is remembered too.
    pub fn ask_once(&mut self, identity: &str, command: &mut Command) -> Result<Option<String>> {
        Ok(self.recall_or_ask(identity, command, true)?.map(|reply| reply.text))
    }

    fn recall_or_ask(&mut self, identity: &str, command: &mut Command, keeps_refusal: bool) -> Result<Option<Reply>> {
        let arguments: Vec<_> = command.get_args().collect();
        let key = blake3::hash(format!("{identity}{arguments:?}").as_bytes()).to_hex()[..32].to_owned();
        if let Some(text) = self.answers.get(&key) {
            return Ok(Some(Reply { success: true, text: text.clone() }));
        }
        if self.is_dry_run {
            return Ok(None);
        }
        let reply = ask(command)?;
        if reply.success || keeps_refusal {
            self.answers.insert(key, reply.text.clone());
            if let Some(folder) = self.folder {
                let text = serde_json::to_vec(&self.answers).unwrap_or_default();
                replace(folder, Path::new(PROBES_FILE), &Content::Bytes(text))?;
            }
        }
        Ok(Some(reply))
    }
}
