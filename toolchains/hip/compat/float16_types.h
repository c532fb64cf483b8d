// A 16-bit floating-point type and its pair. half.h and bf16.h each include this, having named them:
//
//   KERNELWRIGHT_ONE, KERNELWRIGHT_TWO            the types
//   KERNELWRIGHT_ONE_RAW, KERNELWRIGHT_TWO_RAW    their bits
//   KERNELWRIGHT_LAYOUT, KERNELWRIGHT_OTHER       the format, and the other 16-bit type
//   KERNELWRIGHT_CONVERTS                         whether numbers convert to and from it
//   KERNELWRIGHT_NATIVE                           the compiler's type of that format, which HIP code mixes with it
//   KERNELWRIGHT_PAIR_WIDENS                      defined if, as in HIP, the pair converts to a float2

struct alignas(2) KERNELWRIGHT_ONE {
 protected:
  unsigned short __x;

 public:
  KERNELWRIGHT_ONE() = default;
  KERNELWRIGHT_ANYWHERE constexpr KERNELWRIGHT_ONE(const KERNELWRIGHT_ONE_RAW& raw) : __x(raw.x) {}
  KERNELWRIGHT_ANYWHERE operator KERNELWRIGHT_ONE_RAW() const { return {__x}; }
  KERNELWRIGHT_ANYWHERE operator KERNELWRIGHT_ONE_RAW() const volatile { return {__x}; }
  KERNELWRIGHT_ANYWHERE KERNELWRIGHT_ONE& operator=(const KERNELWRIGHT_ONE_RAW& raw) { return __x = raw.x, *this; }
  KERNELWRIGHT_ANYWHERE volatile KERNELWRIGHT_ONE& operator=(const KERNELWRIGHT_ONE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }
  KERNELWRIGHT_ANYWHERE volatile KERNELWRIGHT_ONE& operator=(const volatile KERNELWRIGHT_ONE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }

#if KERNELWRIGHT_CONVERTS
  // These are plain functions, as CUDA's are, since which expressions are ambiguous depends on it.
#define KERNELWRIGHT_FROM(T)                                                        \
  KERNELWRIGHT_ANYWHERE KERNELWRIGHT_ONE(T value)                                   \
      : __x(kernelwright_compat::Codes<KERNELWRIGHT_LAYOUT>::nearest(value)) {}     \
  KERNELWRIGHT_ANYWHERE KERNELWRIGHT_ONE& operator=(T value) { return *this = KERNELWRIGHT_ONE(value); }
#define KERNELWRIGHT_TO(Integer)                                                                   \
  KERNELWRIGHT_ANYWHERE operator Integer() const {                                                 \
    return kernelwright_compat::to_integer<Integer>(operator float(), kernelwright_compat::Rounding::rz); \
  }
#define KERNELWRIGHT_BOTH_WAYS(Integer) \
  KERNELWRIGHT_FROM(Integer) KERNELWRIGHT_TO(Integer) KERNELWRIGHT_FROM(unsigned Integer) KERNELWRIGHT_TO(unsigned Integer)
  KERNELWRIGHT_FROM(float)
  KERNELWRIGHT_FROM(double)
  KERNELWRIGHT_ANYWHERE operator float() const {
    return static_cast<float>(kernelwright_compat::Codes<KERNELWRIGHT_LAYOUT>::number(__x));
  }
  KERNELWRIGHT_BOTH_WAYS(short)
  KERNELWRIGHT_BOTH_WAYS(int)
  KERNELWRIGHT_BOTH_WAYS(long)
  KERNELWRIGHT_BOTH_WAYS(long long)
  KERNELWRIGHT_TO(char)
  KERNELWRIGHT_TO(signed char)
  KERNELWRIGHT_TO(unsigned char)
  KERNELWRIGHT_ANYWHERE constexpr operator bool() const { return (__x & 0x7fff) != 0; }
#undef KERNELWRIGHT_BOTH_WAYS
#undef KERNELWRIGHT_TO
#undef KERNELWRIGHT_FROM

  template <class Other, kernelwright_compat::only_if<std::is_same<Other, KERNELWRIGHT_OTHER>::value> = 0>
  explicit KERNELWRIGHT_ANYWHERE KERNELWRIGHT_ONE(const Other& other)
      : KERNELWRIGHT_ONE(kernelwright_compat::widen(other)) {}

#ifdef KERNELWRIGHT_NATIVE
#define KERNELWRIGHT_IF_NATIVE template <class T, kernelwright_compat::only_if<std::is_same<T, KERNELWRIGHT_NATIVE>::value> = 0>
  KERNELWRIGHT_IF_NATIVE KERNELWRIGHT_ANYWHERE KERNELWRIGHT_ONE(T value) : __x(__builtin_bit_cast(unsigned short, value)) {}
  KERNELWRIGHT_IF_NATIVE KERNELWRIGHT_ANYWHERE KERNELWRIGHT_ONE& operator=(T value) { return *this = KERNELWRIGHT_ONE(value); }
  KERNELWRIGHT_IF_NATIVE KERNELWRIGHT_ANYWHERE operator T() const { return __builtin_bit_cast(T, __x); }
#undef KERNELWRIGHT_IF_NATIVE
#endif
#endif
};

struct alignas(4) KERNELWRIGHT_TWO {
  KERNELWRIGHT_ONE x, y;

  KERNELWRIGHT_TWO() = default;
  KERNELWRIGHT_ANYWHERE constexpr KERNELWRIGHT_TWO(const KERNELWRIGHT_ONE& low, const KERNELWRIGHT_ONE& high)
      : x(low), y(high) {}
  KERNELWRIGHT_ANYWHERE KERNELWRIGHT_TWO(const KERNELWRIGHT_TWO_RAW& raw)
      : x(KERNELWRIGHT_ONE_RAW{raw.x}), y(KERNELWRIGHT_ONE_RAW{raw.y}) {}
  KERNELWRIGHT_ANYWHERE operator KERNELWRIGHT_TWO_RAW() const {
    return kernelwright_compat::bit_cast<KERNELWRIGHT_TWO_RAW>(*this);
  }

#ifdef KERNELWRIGHT_NATIVE
  // A property is no member, and a template takes no braced list, so CUDA code cannot meet any of these.
  typedef KERNELWRIGHT_NATIVE Native_ __attribute__((ext_vector_type(2), may_alias));
  template <class T, kernelwright_compat::only_if<std::is_same<T, Native_>::value> = 0>
  KERNELWRIGHT_ANYWHERE KERNELWRIGHT_TWO(T value) { set_native_(value); }
  KERNELWRIGHT_ANYWHERE operator Native_() const { return native_(); }
  KERNELWRIGHT_ANYWHERE Native_& native_() { return *reinterpret_cast<Native_*>(this); }
  KERNELWRIGHT_ANYWHERE const Native_& native_() const { return *reinterpret_cast<const Native_*>(this); }
  KERNELWRIGHT_ANYWHERE void set_native_(Native_ value) { native_() = value; }
  __declspec(property(get = native_, put = set_native_)) Native_ data;
#endif
#ifdef KERNELWRIGHT_PAIR_WIDENS
  template <class T, kernelwright_compat::only_if<std::is_same<T, float2>::value> = 0>
  KERNELWRIGHT_ANYWHERE operator T() const {
    return {kernelwright_compat::decode<KERNELWRIGHT_LAYOUT>(KERNELWRIGHT_ONE_RAW(x).x),
            kernelwright_compat::decode<KERNELWRIGHT_LAYOUT>(KERNELWRIGHT_ONE_RAW(y).x)};
  }
#endif
};
