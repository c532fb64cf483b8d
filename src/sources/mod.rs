//! Reading C++ and CUDA sources: tokens, directives, declarations and the include graph.

pub mod condition;
pub mod declarations;
pub mod discover;
pub mod excerpt;
pub mod exclusions;
pub mod file;
pub mod folder_index;
pub mod graph;
pub mod infer_includes;
pub mod lexer;
pub mod macros;
pub mod segments;
mod sole_values;
pub mod spelling;
pub mod system_headers;
pub mod walk;
mod word_index;
