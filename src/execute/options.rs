//! Where commands run, and what is recorded of them.

/// Where a build's commands run, and what is recorded of them.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Execution {
    /// Reuse other builds' objects through sccache, from the store that sccache is set up for
    #[cfg_attr(feature = "cli", arg(long))]
    pub cache: bool,
    /// Compile on a Remote Execution API service, such as grpc://host:port or unix:SOCKET
    #[cfg_attr(feature = "cli", arg(long, value_name = "URL"))]
    pub remote: Option<String>,
    /// Show where the time went, and write it as a trace for Perfetto or chrome://tracing
    #[cfg_attr(feature = "cli", arg(long))]
    pub timings: bool,
}
