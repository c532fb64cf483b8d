//! Rewrites CUDA sources so that the host compiler can build them for the emulator.
