// Many sources include this for the version alone. The emulator has none of the driver's functions.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12000
