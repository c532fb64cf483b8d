// Complex numbers.
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#include "kernelwright/names/complex.h"
#include "kernelwright/parts/complex.h"

#endif
