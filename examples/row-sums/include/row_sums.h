#pragma once

// Adds up each row of a matrix. Both pointers are to device memory.
void row_sums(const float* matrix, float* sums, int rows, int columns);
