//! The compact form of the notes that builds leave for each other: numbers and byte strings, after a checksum.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::observed::Seen;

#[derive(Default)]
pub struct Packer(Vec<u8>);

impl Packer {
    /// Seven bits to a byte, since most numbers are small indices.
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend(bytes);
    }

    pub fn path(&mut self, path: &Path) {
        self.bytes(path.as_os_str().as_bytes());
    }

    pub fn seen(&mut self, seen: Seen) {
        match seen {
            Seen::Nothing => self.number(0),
            Seen::Something => self.number(1),
            Seen::Stamp(stamp) => {
                self.number(2);
                stamp.into_iter().for_each(|part| self.number(part));
            }
        }
    }

    pub fn finish(self) -> Vec<u8> {
        [blake3::hash(&self.0).as_bytes(), self.0.as_slice()].concat()
    }
}

/// Each method gives `None` once the bytes have run out.
#[derive(Clone)]
pub struct Unpacker<'a>(&'a [u8]);

impl<'a> Unpacker<'a> {
    /// `None` if the bytes are damaged.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let (sum, body) = bytes.split_first_chunk()?;
        (blake3::hash(body) == *sum).then_some(Self(body))
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn count(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        self.0.split_off(..length)
    }

    pub fn path(&mut self) -> Option<&'a Path> {
        Some(Path::new(OsStr::from_bytes(self.bytes()?)))
    }

    pub fn seen(&mut self) -> Option<Seen> {
        Some(match self.number()? {
            0 => Seen::Nothing,
            1 => Seen::Something,
            _ => Seen::Stamp([self.number()?, self.number()?, self.number()?, self.number()?, self.number()?]),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_back_what_was_packed_unless_it_is_damaged() {
        let (mut packer, stamp) = (Packer::default(), Seen::Stamp([0, 127, 128, 1 << 40, u64::MAX]));
        packer.path(Path::new("a\n\0b"));
        packer.seen(stamp);
        let bytes = packer.finish();
        let mut unpacker = Unpacker::new(&bytes).unwrap();
        assert_eq!((unpacker.path(), unpacker.seen()), (Some(Path::new("a\n\0b")), Some(stamp)));
        assert_eq!(unpacker.number(), None);
        assert!(Unpacker::new(&bytes[..bytes.len() - 1]).is_none());
    }
}
