//! Which operators exist on which backend, and the code that dispatches them.

pub mod coverage;
mod definitions;
pub mod dispatch;
pub mod generate;
mod mirror;
mod prototype;
mod registrations;
mod statements;
mod subset;

pub use self::mirror::for_mirror;
pub use self::subset::select;
