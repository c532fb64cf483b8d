// CUDART_PI_F and the rest.
#include "kernelwright/names/math_constants.h"
#include "kernelwright/parts/math_constants.h"
