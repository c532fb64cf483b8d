// NVTX on ROCTx, which records only the narrow text of marks and ranges. Colours, payloads, categories, domains and the
// names of threads and streams are accepted and left out of the trace.
#ifndef KERNELWRIGHT_COMPAT_NVTX_H
#define KERNELWRIGHT_COMPAT_NVTX_H

#if __has_include(<roctracer/roctx.h>)
#include <hip/hip_runtime_api.h>
#include <roctracer/roctx.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

typedef enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum nvtxMessageType_t {
  NVTX_MESSAGE_UNKNOWN,
  NVTX_MESSAGE_TYPE_ASCII,
  NVTX_MESSAGE_TYPE_UNICODE,
  NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;
typedef enum nvtxPayloadType_t {
  NVTX_PAYLOAD_UNKNOWN,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
  NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
  NVTX_PAYLOAD_TYPE_INT32,
  NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;

typedef struct kw_nvtx_domain* nvtxDomainHandle_t;
typedef struct kw_nvtx_string* nvtxStringHandle_t;

typedef union nvtxMessageValue_t {
  const char* ascii;
  const wchar_t* unicode;
  nvtxStringHandle_t registered;
} nvtxMessageValue_t;

typedef struct nvtxEventAttributes_v2 {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union payload_t {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxEventAttributes_t;

#define KERNELWRIGHT_IGNORED __attribute__((unused))
#define KERNELWRIGHT_EVENT const nvtxEventAttributes_t* event
#define KERNELWRIGHT_DOMAIN nvtxDomainHandle_t domain KERNELWRIGHT_IGNORED

static inline const char* kw_nvtx_text(KERNELWRIGHT_EVENT) {
  if (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED) return (const char*)event->message.registered;
  return event->messageType == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : "";
}

static inline void nvtxMarkEx(KERNELWRIGHT_EVENT) { roctxMarkA(kw_nvtx_text(event)); }
static inline int nvtxRangePushEx(KERNELWRIGHT_EVENT) { return roctxRangePushA(kw_nvtx_text(event)); }
static inline roctx_range_id_t nvtxRangeStartEx(KERNELWRIGHT_EVENT) { return roctxRangeStartA(kw_nvtx_text(event)); }

static inline nvtxDomainHandle_t nvtxDomainCreateA(const char* name KERNELWRIGHT_IGNORED) { return NULL; }
static inline nvtxDomainHandle_t nvtxDomainCreateW(const wchar_t* name KERNELWRIGHT_IGNORED) { return NULL; }
static inline void nvtxInitialize(const void* reserved KERNELWRIGHT_IGNORED) {}
static inline void nvtxDomainDestroy(KERNELWRIGHT_DOMAIN) {}
static inline void nvtxDomainMarkEx(KERNELWRIGHT_DOMAIN, KERNELWRIGHT_EVENT) { nvtxMarkEx(event); }
static inline int nvtxDomainRangePushEx(KERNELWRIGHT_DOMAIN, KERNELWRIGHT_EVENT) { return nvtxRangePushEx(event); }
static inline int nvtxDomainRangePop(KERNELWRIGHT_DOMAIN) { return roctxRangePop(); }
static inline roctx_range_id_t nvtxDomainRangeStartEx(KERNELWRIGHT_DOMAIN, KERNELWRIGHT_EVENT) {
  return nvtxRangeStartEx(event);
}
static inline void nvtxDomainRangeEnd(KERNELWRIGHT_DOMAIN, roctx_range_id_t range) { roctxRangeStop(range); }

// NVTX has no call that releases a registered string, so the copy lasts as long as the process.
static inline nvtxStringHandle_t nvtxDomainRegisterStringA(KERNELWRIGHT_DOMAIN, const char* text) {
  char* copy = (char*)malloc(strlen(text) + 1);
  return (nvtxStringHandle_t)(copy ? strcpy(copy, text) : "");
}
static inline nvtxStringHandle_t nvtxDomainRegisterStringW(KERNELWRIGHT_DOMAIN, const wchar_t* text KERNELWRIGHT_IGNORED) {
  return (nvtxStringHandle_t) "";
}

#define KERNELWRIGHT_CATEGORY KERNELWRIGHT_DOMAIN, uint32_t category KERNELWRIGHT_IGNORED
static inline void nvtxDomainNameCategoryA(KERNELWRIGHT_CATEGORY, const char* label KERNELWRIGHT_IGNORED) {}
static inline void nvtxDomainNameCategoryW(KERNELWRIGHT_CATEGORY, const wchar_t* label KERNELWRIGHT_IGNORED) {}
#undef KERNELWRIGHT_CATEGORY

#define KERNELWRIGHT_NAMING(name, Thing) \
  static inline void name(Thing thing KERNELWRIGHT_IGNORED, const char* label KERNELWRIGHT_IGNORED) {}
KERNELWRIGHT_NAMING(nvtxNameOsThreadA, uint32_t)
KERNELWRIGHT_NAMING(nvtxNameCategoryA, uint32_t)
KERNELWRIGHT_NAMING(nvtxNameCudaDeviceA, int)
KERNELWRIGHT_NAMING(nvtxNameCudaStreamA, hipStream_t)
KERNELWRIGHT_NAMING(nvtxNameCudaEventA, hipEvent_t)
KERNELWRIGHT_NAMING(nvtxNameCuDeviceA, hipDevice_t)
KERNELWRIGHT_NAMING(nvtxNameCuContextA, hipCtx_t)
KERNELWRIGHT_NAMING(nvtxNameCuStreamA, hipStream_t)
KERNELWRIGHT_NAMING(nvtxNameCuEventA, hipEvent_t)

#undef KERNELWRIGHT_NAMING
#undef KERNELWRIGHT_DOMAIN
#undef KERNELWRIGHT_EVENT
#undef KERNELWRIGHT_IGNORED
#endif

#endif
