// kernelwright's matrix pass has clang read this first. Nothing else may; see matrix_mfma.h.
#define KERNELWRIGHT_MATRIX_PASS
