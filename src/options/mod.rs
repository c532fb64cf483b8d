//! Compiler options: one table of them, read once into typed values and spelled for each compiler.

mod flag;
mod flags;
mod spelling;
mod table;

pub use self::flags::{Flags, PER_THREAD_MACROS};
pub use self::spelling::through_nvcc;
pub use self::table::{Compiler, Role, standards};
