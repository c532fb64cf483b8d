// The emulator's runtime, as one object. It uses little of the C++ library, since every build compiles it.
#include <cuda_runtime.h>
#include <kernelwright/meeting.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <exception>
#ifdef KERNELWRIGHT_THROWS
#include <stdexcept>
#endif

// Each part builds on those before it.
#include "support.h"

#include "fiber.h"
#include "shared_memory.h"

#include "block.h"

#include "warps.h"

#include "barriers.h"

#include "device.h"

#include "streams.h"

#include "grid.h"
#include "memory.h"
#include "special_functions.h"
#include "undefined_values.h"
