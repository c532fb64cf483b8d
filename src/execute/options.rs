//! Where commands run, and what is recorded of them.

use std::num::{NonZeroU64, NonZeroUsize};

/// Where a build's commands run, and what is recorded of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Execution {
    /// Reuse other builds' objects through sccache, from the store that sccache is set up for
    #[cfg_attr(feature = "cli", arg(long))]
    pub cache: bool,
    /// Compile on a Remote Execution API service, such as grpc://host:port or unix:SOCKET
    #[cfg_attr(feature = "cli", arg(long, value_name = "URL"))]
    pub remote: Option<String>,
    /// Compiles to have on the remote service at once [default: four for each local job]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", requires = "remote"))]
    pub remote_jobs: Option<NonZeroUsize>,
    /// Compile here instead once the remote service has finished nothing for this long [default: 600]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS", requires = "remote"))]
    pub remote_timeout: Option<NonZeroU64>,
    /// Show where the time went, and write it as a trace for Perfetto or chrome://tracing
    #[cfg_attr(feature = "cli", arg(long))]
    pub timings: bool,
}
