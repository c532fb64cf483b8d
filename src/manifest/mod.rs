//! What to build: from `kernelwright.toml`, or inferred from a folder that has none.

mod contents;
mod flags;
mod given;
mod infer;
pub mod layouts;
mod link_order;
pub mod matrix;
mod near_paths;
pub mod operators;
mod project;
mod render;
mod resolve;
mod schema;
mod tables;
mod target;

#[cfg(feature = "cli")]
pub use self::given::is_for_linker;
pub use self::given::{Given, SourceOptions};
pub use self::project::Project;
pub use self::render::render;
pub use self::schema::MANIFEST_FILE;
pub use self::target::{Settings, Target, Unit};
