//! Prints a kernel's message: a word that picks the stream, the format, then the arguments.

use std::ffi::{CString, c_int};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
}

/// Returns the number of bytes.
pub fn print(message: &[u64]) -> usize {
    let Some((control, rest)) = message.split_first() else { return 0 };
    let text = format(rest);
    // SAFETY: the streams are the C library's, which keeps the program's own output in order with this.
    unsafe {
        let stream = if control & 1 == 0 { stdout } else { stderr };
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream)
    }
}

struct Arguments<'a>(&'a [u64]);

impl Arguments<'_> {
    fn word(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// Strings are in the message itself, padded to whole words.
    fn string(&mut self) -> Vec<u8> {
        let text: Vec<u8> = self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        self.0 = self.0.get(text.len() / 8 + 1..).unwrap_or_default();
        text
    }
}

fn format(words: &[u64]) -> Vec<u8> {
    let mut arguments = Arguments(words);
    let template = arguments.string();
    let (mut text, mut rest) = (Vec::new(), template.as_slice());
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..start]);
        rest = &rest[start..];
        let Some(length) = rest[1..].iter().position(|byte| !b"-+ #0123456789.*hlLjzt".contains(byte)) else { break };
        let (specifier, after) = rest.split_at(length + 2);
        text.extend(convert(specifier, &mut arguments).unwrap_or_else(|| specifier.to_vec()));
        rest = after;
    }
    text.extend(rest);
    text
}

/// `None` if the specifier is unknown, or has no argument.
fn convert(specifier: &[u8], arguments: &mut Arguments<'_>) -> Option<Vec<u8>> {
    let (&conversion, options) = specifier.split_last()?;
    let is_integer = b"diouxX".contains(&conversion);
    let mut own = Vec::new();
    for &byte in options {
        match byte {
            b'*' => match arguments.word()? as i32 {
                // A negative precision counts as none.
                ..0 if own.ends_with(b".") => drop(own.pop()),
                number => own.extend(number.to_string().bytes()),
            },
            b'L' => {}
            b'h' | b'l' | b'j' | b'z' | b't' if !is_integer => {}
            _ => own.push(byte),
        }
    }
    own.push(conversion);
    let own = CString::new(own).ok()?;
    macro_rules! printed {
        ($value:expr) => {{
            let value = $value;
            // SAFETY: the format has one conversion, which takes a value of this kind.
            let print =
                |to: &mut [u8]| unsafe { libc::snprintf(to.as_mut_ptr().cast(), to.len(), own.as_ptr(), value) };
            let mut text = vec![0; usize::try_from(print(&mut [])).ok()? + 1];
            print(&mut text);
            text.pop();
            Some(text)
        }};
    }
    match conversion {
        b'%' => Some(b"%".to_vec()),
        b'c' => printed!(arguments.word()? as c_int),
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p' => printed!(arguments.word()?),
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => printed!(f64::from_bits(arguments.word()?)),
        b's' => {
            let string = CString::new(arguments.string()).ok()?;
            printed!(string.as_ptr())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn string(text: &str) -> Vec<u64> {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(text.len() / 8 * 8 + 8, 0);
        bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
    }

    #[test]
    fn arguments_follow_their_specifiers() {
        let numbers = vec![u64::from(-3_i32 as u32), 6, 1.5_f64.to_bits(), 1 << 40];
        let message = [string("%d|%*.2lf|%llx|%-9s|%c|100%%|%n|%d"), numbers, string("8 bytes."), vec![65]].concat();
        assert_eq!(String::from_utf8(format(&message)).unwrap(), "-3|  1.50|10000000000|8 bytes. |A|100%|%n|%d");
    }
}
