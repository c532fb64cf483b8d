//! Makes each of ninja's commands take a token from cargo's job server, which ninja itself cannot join.
//!
//! A command announces itself on one FIFO and waits on another; see [`GATE_VARIABLE`]. Tokens are held only while
//! commands run, so a long build speeds up as the other crates finish.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jobserver::{Acquired, Client};

use crate::diagnostic::{IoContext, Result};
use crate::execute::GATE_VARIABLE;
use crate::host::environment::Environment;
use crate::host::fifo;

/// Runs `work` in an environment whose builds keep to cargo's limit.
pub fn serve<T>(environment: &Environment, work: impl FnOnce(&Environment) -> T) -> Result<T> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();
    let mut environment = environment.clone();
    let number = |name| environment.text(name)?.parse::<usize>().ok();
    if let Some(jobs) = number("NUM_JOBS").filter(|&jobs| number("MAX_JOBS").is_none_or(|most| jobs < most)) {
        environment.set("MAX_JOBS", jobs.to_string());
    }
    // SAFETY: cargo leaves the descriptors that it names open for a build script, and they are checked to be pipes.
    let Some(client) = CLIENT.get_or_init(|| unsafe { Client::from_env_ext(true) }.client.ok()) else {
        return Ok(work(&environment));
    };
    let folder = tempfile::tempdir().cannot("create a folder in", &std::env::temp_dir())?;
    environment.set(GATE_VARIABLE, folder.path());
    while_serving(client, folder.path(), || work(&environment))
}

fn while_serving<T>(client: &Client, folder: &Path, work: impl FnOnce() -> T) -> Result<T> {
    let (ask, grant) = (fifo::create(&folder.join("ask"))?, fifo::create(&folder.join("grant"))?);
    let slots = Arc::new(Mutex::new(Slots { grant, waiting: 0, running: 0, tokens: Vec::new() }));
    let for_helper = Arc::clone(&slots);
    let on_token = move |token: std::io::Result<Acquired>| {
        change(&for_helper, |slots| slots.tokens.extend(token));
    };
    let helper = client.clone().into_helper_thread(on_token).cannot("join the job server in", folder)?;
    let hear = |line: String| match line.as_str() {
        "+" if change(&slots, |slots| slots.waiting += 1) > 0 => helper.request_token(),
        "+" => {}
        _ => _ = change(&slots, |slots| slots.running = slots.running.saturating_sub(1)),
    };
    Ok(fifo::listen(&ask, hear, work))
}

/// The script's own slot, and one for each token.
struct Slots {
    grant: File,
    waiting: usize,
    running: usize,
    tokens: Vec<Acquired>,
}

/// Makes a change, starts what can start, and gives back idle tokens. Returns how many commands still wait.
fn change(slots: &Mutex<Slots>, change: impl FnOnce(&mut Slots)) -> usize {
    let slots = &mut *slots.lock().unwrap_or_else(PoisonError::into_inner);
    change(slots);
    while slots.waiting > 0 && slots.running <= slots.tokens.len() && slots.grant.write_all(b"\n").is_ok() {
        (slots.waiting, slots.running) = (slots.waiting - 1, slots.running + 1);
    }
    slots.tokens.truncate(slots.running.saturating_sub(1));
    slots.waiting
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, BuildOptions, OutFolder};

    #[test]
    fn a_build_runs_one_command_more_than_it_has_tokens() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        std::fs::create_dir(at("src")).unwrap();
        (0..6).for_each(|number| std::fs::write(at(&format!("src/{number}.c")), "").unwrap());
        // Each compile waits until two have started, so the build ends only if the token is used.
        let compiler = format!(
            "#!/bin/sh\ncase $* in *' -c '*) ;; *) exec g++ \"$@\"; esac\n\
             echo + >> {0}; for _ in $(seq 3000); do [ $(grep -c + {0}) -lt 2 ] || break; sleep 0.1; done\n\
             g++ \"$@\"; echo - >> {0}",
            at("log").display()
        );
        std::fs::write(at("script"), compiler).unwrap();
        // A script that this process had open could be "busy" for a while.
        assert!(std::process::Command::new("install").args([at("script"), at("compiler")]).status().unwrap().success());
        let mut environment = Environment::capture().unwrap();
        environment.set("CC", at("compiler"));
        environment.set(GATE_VARIABLE, folder.path());
        let options =
            BuildOptions { jobs: Some(6), out: OutFolder::At(at("out")), ..BuildOptions::new(at("src"), Backend::Cpu) };

        let client = Client::new(1).unwrap();
        while_serving(&client, folder.path(), || crate::build(&options, &environment, &mut |_| {})).unwrap().unwrap();
        let log = std::fs::read_to_string(at("log")).unwrap();
        let running = log.lines().scan(0, |running, line| {
            *running += if line == "+" { 1 } else { -1 };
            Some(*running)
        });
        assert_eq!((running.max(), client.available().unwrap()), (Some(2), 1));
    }
}
