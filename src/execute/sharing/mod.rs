//! Results from a shared cache and from remote workers.
//!
//! Each outdated compile is preprocessed here, which gives its key and its inputs. Its result is then fetched, if it
//! can be, into a scratch folder. Ninja runs as always: it takes what was fetched and compiles the rest. So whatever
//! goes wrong with a store or a service ends in an ordinary local compile, and no output is ever half written.

mod compilers;
mod fetch;
mod headers;
mod helpers;
mod job;
mod remote_action;
mod rules;
mod scan;
mod sccache;
mod service;
mod session;
mod summary;

pub use self::helpers::Helpers;
pub(super) use self::session::run;
