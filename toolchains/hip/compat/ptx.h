// What translated PTX is made of. A statement keeps its text, and gains a call for each of its instructions.
//
// Every register is 64 bits of no type. An instruction reads as many of them as its own type has, and extends its
// result as that type does, which is what PTX does for a register that is wider than the instruction.
#ifndef KERNELWRIGHT_COMPAT_PTX_H
#define KERNELWRIGHT_COMPAT_PTX_H

#include "base.h"

#ifdef KERNELWRIGHT_KERNELS
namespace kernelwright_compat::ptx {

enum Kind { untyped = 1, unsigned_integer, signed_integer, ieee, brain, tensor, short_exponent };

constexpr int type_word(Kind kind, int width) { return kind << 16 | width << 8; }
constexpr int paired = 1 << 20;

// The names that translated code uses. They all start with kw_ or KW_, since they stand among a project's own.
inline namespace instructions {

using kw_bits = unsigned long long;

// What follows a dot in an instruction's name.
enum kw_word {
  KW_NONE,
  KW_RN, KW_RZ, KW_RM, KW_RP, KW_RNA, KW_RNI, KW_RZI, KW_RMI, KW_RPI, KW_APPROX, KW_FULL,
  KW_FTZ, KW_SAT, KW_SATFINITE, KW_RELU, KW_NAN, KW_XORSIGN_ABS,
  KW_LO, KW_HI, KW_WIDE, KW_CC, KW_L, KW_R, KW_CLAMP, KW_WRAP, KW_SHIFTAMT,
  KW_F4E, KW_B4E, KW_RC8, KW_ECL, KW_ECR, KW_RC16,
  KW_EQ, KW_NE, KW_LT, KW_LE, KW_GT, KW_GE, KW_LS, KW_HS, KW_EQU, KW_NEU, KW_LTU, KW_LEU, KW_GTU, KW_GEU, KW_NUM,
  KW_FINITE, KW_INFINITE, KW_NUMBER, KW_NOTANUMBER, KW_NORMAL, KW_SUBNORMAL,
  KW_AND, KW_OR, KW_XOR, KW_ADD, KW_MIN, KW_MAX, KW_INC, KW_DEC, KW_EXCH, KW_CAS, KW_POPC,
  KW_GLOBAL, KW_SHARED, KW_SHARED_CTA, KW_TO, KW_NC, KW_CA, KW_CG, KW_CS, KW_LU, KW_CV, KW_WB, KW_WT,
  KW_VOLATILE, KW_RELAXED, KW_ACQUIRE, KW_RELEASE, KW_ACQ_REL, KW_CTA, KW_GPU, KW_GL, KW_SYS,
  KW_V2, KW_V4, KW_V8, KW_X1, KW_X2, KW_X4, KW_TRANS, KW_ROW_ROW, KW_ROW_COL, KW_COL_ROW, KW_COL_COL,
  KW_UP, KW_DOWN, KW_BFLY, KW_IDX, KW_ALL, KW_ANY, KW_UNI, KW_BALLOT,
  KW_PRED = type_word(unsigned_integer, 1), KW_B1 = type_word(untyped, 1),
  KW_B8 = type_word(untyped, 8), KW_B16 = type_word(untyped, 16),
  KW_B32 = type_word(untyped, 32), KW_B64 = type_word(untyped, 64),
  KW_U4 = type_word(unsigned_integer, 4), KW_U8 = type_word(unsigned_integer, 8), KW_U16 = type_word(unsigned_integer, 16),
  KW_U32 = type_word(unsigned_integer, 32), KW_U64 = type_word(unsigned_integer, 64),
  KW_S4 = type_word(signed_integer, 4), KW_S8 = type_word(signed_integer, 8), KW_S16 = type_word(signed_integer, 16),
  KW_S32 = type_word(signed_integer, 32), KW_S64 = type_word(signed_integer, 64),
  KW_E5M2 = type_word(ieee, 8), KW_F16 = type_word(ieee, 16), KW_F32 = type_word(ieee, 32), KW_F64 = type_word(ieee, 64),
  KW_BF16 = type_word(brain, 16), KW_TF32 = type_word(tensor, 32),
  KW_E2M1 = type_word(short_exponent, 4), KW_E4M3 = type_word(short_exponent, 8),
  KW_U16X2 = KW_U16 | paired, KW_S16X2 = KW_S16 | paired, KW_F16X2 = KW_F16 | paired, KW_BF16X2 = KW_BF16 | paired,
  KW_F32X2 = KW_F32 | paired, KW_E4M3X2 = KW_E4M3 | paired, KW_E5M2X2 = KW_E5M2 | paired, KW_E2M1X2 = KW_E2M1 | paired,
};

}  // namespace instructions

// For a pair, these describe each of its two elements.
constexpr int width_of(kw_word type) { return type >> 8 & 0xff; }
constexpr bool is_signed(kw_word type) { return (type >> 16 & 0xf) == signed_integer; }
constexpr bool is_real(kw_word type) { return (type >> 16 & 0xf) >= ieee; }
constexpr bool is_pair(kw_word type) { return type & paired; }
constexpr kw_word element_of(kw_word type) { return static_cast<kw_word>(type & ~paired); }

constexpr kw_bits low_mask(unsigned count) { return count >= 64 ? ~0ull : (1ull << count) - 1; }

template <int Width>
using Unsigned = std::conditional_t<
    (Width <= 8), unsigned char,
    std::conditional_t<Width == 16, unsigned short, std::conditional_t<Width == 32, unsigned, unsigned long long>>>;

template <kw_word Type>
using Integer = std::conditional_t<is_signed(Type), std::make_signed_t<Unsigned<width_of(Type)>>, Unsigned<width_of(Type)>>;

// One instruction's words.
template <kw_word... Words>
struct Form {
  template <class... Wanted>
  static constexpr bool has(kw_word wanted, Wanted... others) {
    return ((Words == wanted) || ...) || (has(others) || ...);
  }
  static constexpr kw_word type_at(int index) {
    constexpr kw_word words[] = {Words..., KW_NONE};
    for (const kw_word word : words) {
      if (width_of(word) != 0 && index-- == 0) return word;
    }
    return KW_NONE;
  }
  static constexpr kw_word type = type_at(0), source = type_at(1) != KW_NONE ? type_at(1) : type;
  static constexpr int length = has(KW_V8) ? 8 : has(KW_V4, KW_X4) ? 4 : has(KW_V2, KW_X2) ? 2 : 1;
  using Value = Integer<type>;
};

// Applies an operation to single values, or to each half of pairs.
template <kw_word Type, class Operation, class... Bits>
KERNELWRIGHT_DEVICE kw_bits on_elements(Operation operation, Bits... operands) {
  if constexpr (is_pair(Type)) {
    using Half = Unsigned<width_of(Type)>;
    typedef Half Both __attribute__((vector_size(2 * sizeof(Half))));
    using Whole = Unsigned<2 * width_of(Type)>;
    const Both both = {static_cast<Half>(operation(bit_cast<Both>(static_cast<Whole>(operands))[0]...)),
                       static_cast<Half>(operation(bit_cast<Both>(static_cast<Whole>(operands))[1]...))};
    return bit_cast<Whole>(both);
  } else {
    return operation(operands...);
  }
}

template <int Length>
struct List {
  kw_bits items[Length];
};

// The registers that take a list of results, or its first ones.
template <int Length>
struct Targets {
  kw_bits* items[Length];
  template <int Given>
  KERNELWRIGHT_ANYWHERE void operator=(const List<Given>& results) const {
    for (int index = 0; index < Length; ++index) *items[index] = results.items[index];
  }
};

struct Input {
  kw_bits bits;
  KERNELWRIGHT_ANYWHERE void finish(kw_bits) const {}
};

// Bytes are copied, since code for PTX often names an array of one type through a pointer to another.
template <class T>
struct Output {
  kw_bits bits;
  T* target;
  KERNELWRIGHT_ANYWHERE void finish(kw_bits result) const {
    const auto narrow = static_cast<Unsigned<8 * sizeof(T)>>(result);
    if constexpr (std::is_volatile<T>::value) {
      *target = bit_cast<std::remove_cv_t<T>>(narrow);
    } else {
      __builtin_memcpy(target, &narrow, sizeof(T));
    }
  }
};

template <int Count, kw_word... Words>
KERNELWRIGHT_DEVICE List<Count> unpacked(kw_bits whole) {
  constexpr int width = width_of(Form<Words...>::type) / Count;
  List<Count> parts;
  for (int index = 0; index < Count; ++index) parts.items[index] = whole >> index * width & low_mask(width);
  return parts;
}

inline namespace instructions {

// nvcc refuses an operand whose type does not fit its constraint, so the type alone tells the register's bits.
template <class T>
KERNELWRIGHT_ANYWHERE Input kw_in(const char* /* constraint */, T value) {
  if constexpr (std::is_pointer<T>::value || std::is_floating_point<T>::value) {
    return {bit_cast<Unsigned<8 * sizeof(T)>>(value)};
  } else if constexpr (std::is_null_pointer<T>::value) {
    return {0};
  } else {
    return {static_cast<kw_bits>(value)};
  }
}

// A result that a predicate skips keeps its value, also under "=".
template <class T>
KERNELWRIGHT_ANYWHERE Output<T> kw_out(const char* constraint, T& target) {
  if constexpr (std::is_volatile<T>::value) {
    return {constraint[0] == '+' ? kw_in(constraint, target).bits : 0, &target};
  } else {
    Unsigned<8 * sizeof(T)> bits;
    __builtin_memcpy(&bits, &target, sizeof(T));
    return {bits, &target};
  }
}

template <class Steps, class... Operands>
KERNELWRIGHT_ANYWHERE void kw_ptx_run(Steps steps, Operands... operands) {
  kw_bits registers[] = {operands.bits..., 0};
  steps(registers);
  [[maybe_unused]] int index = 0;
  (operands.finish(registers[index++]), ...);
}

template <class... Bits>
KERNELWRIGHT_ANYWHERE List<sizeof...(Bits)> kw_list(Bits... items) { return {{static_cast<kw_bits>(items)...}}; }

template <class... Bits>
KERNELWRIGHT_ANYWHERE Targets<sizeof...(Bits)> kw_tie(Bits&... items) { return {{&items...}}; }

template <kw_word... Words>
KERNELWRIGHT_DEVICE kw_bits kw_ptx_mov(kw_bits a) { return Form<Words...>::type == KW_PRED ? a != 0 : a; }

template <kw_word... Words>
KERNELWRIGHT_DEVICE kw_bits kw_ptx_selp(kw_bits a, kw_bits b, bool takes_first) { return takes_first ? a : b; }

template <kw_word... Words, int Count>
KERNELWRIGHT_DEVICE kw_bits kw_ptx_pack(List<Count> parts) {
  constexpr int width = width_of(Form<Words...>::type) / Count;
  kw_bits whole = 0;
  for (int index = 0; index < Count; ++index) whole |= (parts.items[index] & low_mask(width)) << index * width;
  return whole;
}

template <kw_word... Words>
KERNELWRIGHT_DEVICE List<2> kw_ptx_unpack2(kw_bits whole) { return unpacked<2, Words...>(whole); }

template <kw_word... Words>
KERNELWRIGHT_DEVICE List<4> kw_ptx_unpack4(kw_bits whole) { return unpacked<4, Words...>(whole); }

template <kw_word... Words>
KERNELWRIGHT_DEVICE kw_bits kw_ptx_nothing() { return 0; }

}  // namespace instructions
}  // namespace kernelwright_compat::ptx

using namespace kernelwright_compat::ptx::instructions;

// Defines an instruction. Its body knows its words as `F`.
#define KERNELWRIGHT_INSTRUCTION(Result, name) \
  template <kw_word... Words, class F = Form<Words...>> KERNELWRIGHT_DEVICE Result kw_ptx_##name
#endif

#endif
