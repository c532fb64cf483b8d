#include <ATen/ceil_div.h>
#include <ATen/cuda/DeviceUtils.cuh>
