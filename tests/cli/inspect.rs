//! `inspect`, and the stamp.
