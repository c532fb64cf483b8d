#!/bin/sh
# The hipcc of a toolkit that `kernelwright install rocm` has put together: clang, told where HIP is.
# Unlike AMD's, it takes a .cu or .cpp file for HIP only after `-x hip`.
root=$(readlink -f "$0")
root=${root%/bin/hipcc}
version=
while read -r _ name value; do
  case $name in HIP_VERSION_MAJOR | HIP_VERSION_MINOR | HIP_VERSION_PATCH) version=${version:+$version.}$value ;; esac
done < "$root/include/hip/hip_version.h"
case " $* " in *" --version "*) echo "HIP version: RELEASE, with the headers of $version" ;; esac
exec "$root/conda/bin/clang++-19" --start-no-unused-arguments \
  --rocm-path="$root" --rocm-device-lib-path="$root/lib/amdgcn/bitcode" --hip-version="$version" \
  -isystem "$root/include" --hip-link -Xlinker -rpath -Xlinker "$root/lib" --end-no-unused-arguments "$@"
