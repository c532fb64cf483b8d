// Thrust's complex numbers, which torch's headers use in any CUDA source.
#pragma once

#include <complex>

namespace thrust {

template <class T>
struct alignas(2 * sizeof(T)) complex : std::complex<T> {
  using std::complex<T>::complex;
  constexpr complex() = default;
  template <class Other>
  constexpr complex(const std::complex<Other>& other) : std::complex<T>(other.real(), other.imag()) {}
};

#define KERNELWRIGHT_OF_COMPLEX(name) \
  template <class T>                  \
  complex<T> name(const complex<T>& value) { return std::name(static_cast<const std::complex<T>&>(value)); }
KERNELWRIGHT_OF_COMPLEX(conj) KERNELWRIGHT_OF_COMPLEX(proj) KERNELWRIGHT_OF_COMPLEX(sqrt)
KERNELWRIGHT_OF_COMPLEX(exp) KERNELWRIGHT_OF_COMPLEX(log) KERNELWRIGHT_OF_COMPLEX(log10)
KERNELWRIGHT_OF_COMPLEX(sin) KERNELWRIGHT_OF_COMPLEX(cos) KERNELWRIGHT_OF_COMPLEX(tan)
KERNELWRIGHT_OF_COMPLEX(asin) KERNELWRIGHT_OF_COMPLEX(acos) KERNELWRIGHT_OF_COMPLEX(atan)
KERNELWRIGHT_OF_COMPLEX(sinh) KERNELWRIGHT_OF_COMPLEX(cosh) KERNELWRIGHT_OF_COMPLEX(tanh)
KERNELWRIGHT_OF_COMPLEX(asinh) KERNELWRIGHT_OF_COMPLEX(acosh) KERNELWRIGHT_OF_COMPLEX(atanh)
#undef KERNELWRIGHT_OF_COMPLEX

using std::abs;
using std::arg;
using std::norm;

template <class T, class U>
complex<std::common_type_t<T, U>> polar(const T& size, const U& angle) { return std::polar<std::common_type_t<T, U>>(size, angle); }

template <class T>
const std::complex<T>& plain(const complex<T>& value) { return value; }

template <class T, class = std::enable_if_t<std::is_arithmetic<T>::value>>
T plain(T value) { return value; }

template <class Base, class Exponent>
auto pow(const Base& base, const Exponent& exponent) -> complex<typename decltype(std::pow(plain(base), plain(exponent)))::value_type> {
  return std::pow(plain(base), plain(exponent));
}

}  // namespace thrust
