//! Kernels' names, as people write them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short symbol can spell a name of any length.
pub const NAME_LIMIT: usize = 64 * 1024;

struct Limited(String);

impl fmt::Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > NAME_LIMIT { Err(fmt::Error) } else { Ok(()) }
    }
}

/// A kernel's C++ declaration, or its symbol if that is not a mangled name.
pub fn demangled(symbol: &str) -> String {
    let mut name = Limited(String::new());
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let is_whole = parsed.is_some_and(|parsed| parsed.structured_demangle(&mut name, &DemangleOptions::new()).is_ok());
    if is_whole { name.0 } else { symbol.to_owned() }
}

/// A name from a binary, made safe to print.
pub fn text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if bytes.iter().all(u8::is_ascii_graphic) { text.into_owned() } else { text.replace(char::is_control, "?") }
}
