//! Compiler options: one table of them, read once into typed values and spelled for each compiler.

mod command_line;
mod command_words;
mod flag;
mod flags;
mod paths;
mod spelling;
mod table;
#[cfg(test)]
mod tests;

#[cfg(feature = "cli")]
pub use self::command_line::names;
pub use self::command_words::CommandWords;
pub use self::flag::Flag;
pub use self::flags::{Flags, PER_THREAD_MACROS};
pub use self::spelling::through_nvcc;
pub use self::table::{Compiler, Reach, Role, Step, at_least_17, standards, without_search_option};
