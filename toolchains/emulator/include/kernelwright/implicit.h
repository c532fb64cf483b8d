// What every CUDA source starts with. It is not named cuda_runtime.h, since a project may have a header of that name.
#include "../cuda_runtime.h"
