//! Where HIP's types and libraries differ from CUDA's.
