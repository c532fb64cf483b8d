// The integer intrinsics, and those that read one type's bits as another's.
#ifndef KERNELWRIGHT_COMPAT_INTEGERS_H
#define KERNELWRIGHT_COMPAT_INTEGERS_H

#include "base.h"

#ifdef KERNELWRIGHT_KERNELS
// HIP's have other result types, or overloads between which a `long` or a `short` cannot choose.
KERNELWRIGHT_INSTEAD int __popc(unsigned x) { return __builtin_popcount(x); }
KERNELWRIGHT_INSTEAD int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
KERNELWRIGHT_INSTEAD int __clz(int x) { return x != 0 ? __builtin_clz(x) : 32; }
KERNELWRIGHT_INSTEAD int __clzll(long long x) { return x != 0 ? __builtin_clzll(x) : 64; }
KERNELWRIGHT_INSTEAD int __ffs(int x) { return __builtin_ffs(x); }
KERNELWRIGHT_INSTEAD int __ffsll(long long x) { return __builtin_ffsll(x); }
KERNELWRIGHT_INSTEAD unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

// HIP's overflow, or halve the wrong sum.
KERNELWRIGHT_INSTEAD int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
KERNELWRIGHT_INSTEAD int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
KERNELWRIGHT_INSTEAD unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
KERNELWRIGHT_INSTEAD unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
KERNELWRIGHT_INSTEAD unsigned __sad(int a, int b, unsigned sum) { return sum + (a < b ? 1u * b - a : 1u * a - b); }
KERNELWRIGHT_INSTEAD unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a < b ? b - a : a - b); }

// The place of the offset-th set bit, counting from `base` upwards, or downwards if negative.
KERNELWRIGHT_INSTEAD unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return (mask >> base & 1) ? base : 0xffffffffu;
  const int step = offset < 0 ? -1 : 1;
  for (unsigned place = base; place < 32; place += step) {
    if ((mask >> place & 1) && (offset -= step) == 0) return place;
  }
  return 0xffffffffu;
}

KERNELWRIGHT_SUPPLY_ANYWHERE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
KERNELWRIGHT_SUPPLY_ANYWHERE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
KERNELWRIGHT_SUPPLY_ANYWHERE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

// HIP has the rest as CUDA does.
KERNELWRIGHT_SUPPLY unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}
KERNELWRIGHT_SUPPLY unsigned __brev(unsigned x) { return static_cast<unsigned>(__brevll(x) >> 32); }

KERNELWRIGHT_SUPPLY unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = 1ull * high << 32 | low;
  unsigned picked = 0;
  for (int byte = 0; byte < 4; ++byte) picked |= (bytes >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
  return picked;
}

KERNELWRIGHT_SUPPLY unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
  return static_cast<unsigned>((1ull * high << 32 | low) << (by < 32 ? by : 32) >> 32);
}
KERNELWRIGHT_SUPPLY unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
  return static_cast<unsigned>((1ull * high << 32 | low) >> (by < 32 ? by : 32));
}
KERNELWRIGHT_SUPPLY unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return __funnelshift_lc(low, high, by & 31);
}
KERNELWRIGHT_SUPPLY unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return __funnelshift_rc(low, high, by & 31);
}

KERNELWRIGHT_SUPPLY int __mul24(int a, int b) {
  return static_cast<int>(1ll * (int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8));
}
KERNELWRIGHT_SUPPLY int __mulhi(int a, int b) { return static_cast<int>(1ll * a * b >> 32); }
KERNELWRIGHT_SUPPLY unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(1ull * a * b >> 32); }
KERNELWRIGHT_SUPPLY long long __mul64hi(long long a, long long b) { return static_cast<long long>(__int128_t(a) * b >> 64); }
KERNELWRIGHT_SUPPLY unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__uint128_t(a) * b >> 64);
}

#define KERNELWRIGHT_BITS(name, From, To) \
  KERNELWRIGHT_SUPPLY To name(From value) { return kernelwright_compat::bit_cast<To>(value); }
KERNELWRIGHT_BITS(__float_as_int, float, int)
KERNELWRIGHT_BITS(__float_as_uint, float, unsigned)
KERNELWRIGHT_BITS(__int_as_float, int, float)
KERNELWRIGHT_BITS(__uint_as_float, unsigned, float)
KERNELWRIGHT_BITS(__double_as_longlong, double, long long)
KERNELWRIGHT_BITS(__longlong_as_double, long long, double)
#undef KERNELWRIGHT_BITS

KERNELWRIGHT_SUPPLY int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
KERNELWRIGHT_SUPPLY int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
KERNELWRIGHT_SUPPLY double __hiloint2double(int high, int low) {
  return kernelwright_compat::bit_cast<double>(1ull * unsigned(high) << 32 | unsigned(low));
}
#endif

#endif
