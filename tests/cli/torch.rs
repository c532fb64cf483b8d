//! PyTorch extensions.
