// NVTX's C++ classes, on nvtx.h. They are apart from it because a project may carry its own copy of them.
#ifndef KERNELWRIGHT_COMPAT_NVTX_CLASSES_H
#define KERNELWRIGHT_COMPAT_NVTX_CLASSES_H

#include "nvtx.h"

#if defined(__cplusplus) && __has_include(<roctracer/roctx.h>)
#include <string>

namespace nvtx3 {

struct domain {
  struct global {};
};

// The attributes that ROCTx does not record.
struct kw_unrecorded {
  template <class... Parts>
  constexpr kw_unrecorded(Parts...) {}
};
#define KERNELWRIGHT_UNRECORDED(name) struct name : kw_unrecorded { using kw_unrecorded::kw_unrecorded; };
KERNELWRIGHT_UNRECORDED(rgb)
KERNELWRIGHT_UNRECORDED(argb)
KERNELWRIGHT_UNRECORDED(color)
KERNELWRIGHT_UNRECORDED(category)
KERNELWRIGHT_UNRECORDED(payload)
#undef KERNELWRIGHT_UNRECORDED

struct message {
  message(const char* text) : kw_text(text) {}
  message(std::string text) : kw_text(text) {}
  std::string kw_text;
};

template <class Domain = domain::global>
struct registered_string_in : message { using message::message; };
using registered_string = registered_string_in<>;

struct event_attributes : message {
  event_attributes() : message("") {}
  template <class... Rest>
  explicit event_attributes(const message& text, const Rest&...) : message(text) {}
  template <class First, class... Rest, std::enable_if_t<std::is_base_of<kw_unrecorded, First>::value, int> = 0>
  explicit event_attributes(const First&, const Rest&... rest) : event_attributes(rest...) {}
};

template <class Domain = domain::global>
struct scoped_range_in {
  template <class... Attributes>
  explicit scoped_range_in(const Attributes&... attributes) { roctxRangePushA(event_attributes(attributes...).kw_text.c_str()); }
  scoped_range_in(const scoped_range_in&) = delete;
  scoped_range_in& operator=(const scoped_range_in&) = delete;
  ~scoped_range_in() { roctxRangePop(); }
};
using scoped_range = scoped_range_in<>;

struct range_handle {
  roctx_range_id_t kw_id = 0;
  roctx_range_id_t get_value() const { return kw_id; }
};

template <class Domain = domain::global, class... Attributes>
range_handle start_range_in(const Attributes&... attributes) { return {roctxRangeStartA(event_attributes(attributes...).kw_text.c_str())}; }
template <class Domain = domain::global>
void end_range_in(range_handle range) { roctxRangeStop(range.kw_id); }
template <class Domain = domain::global, class... Attributes>
void mark_in(const Attributes&... attributes) { roctxMarkA(event_attributes(attributes...).kw_text.c_str()); }

template <class... Attributes>
range_handle start_range(const Attributes&... attributes) { return start_range_in(attributes...); }
inline void end_range(range_handle range) { end_range_in(range); }
template <class... Attributes>
void mark(const Attributes&... attributes) { mark_in(attributes...); }

}  // namespace nvtx3

#define NVTX3_FUNC_RANGE() const ::nvtx3::scoped_range kw_function_range(__func__)
#define NVTX3_FUNC_RANGE_IN(Domain) NVTX3_FUNC_RANGE()
#endif

#endif
