//! Translation and the emulator see a unit as its compiler does.
