// Errors, devices and their limits, and what is left of streams.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "cudart/launch_calls.hpp"

// clang-format off
#define CURAIL_DEVICE_CALLS(row) \
  row(cudaCtxResetPersistingL2Cache) row(cudaDeviceDisablePeerAccess) row(cudaDeviceGetByPCIBusId) \
  row(cudaDeviceGetCacheConfig) row(cudaDeviceGetLimit) row(cudaDeviceGetP2PAttribute) row(cudaDeviceGetPCIBusId) \
  row(cudaDeviceSetCacheConfig) row(cudaDeviceSetLimit) row(cudaDriverGetVersion) row(cudaGetDeviceFlags) \
  row(cudaGetDriverEntryPoint) row(cudaGetErrorName) row(cudaGetErrorString) row(cudaGetLastError) row(cudaInitDevice) \
  row(cudaPeekAtLastError) row(cudaProfilerStart) row(cudaProfilerStop) row(cudaSetDeviceFlags) \
  row(cudaStreamSetAttribute) row(cudaThreadExchangeStreamCaptureMode)
// clang-format on

// Their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace curail::emulator::runtime_api {

struct error_text {
  const char *name, *sentence;
};

inline const error_text& text_of(cudaError_t error) noexcept {
  static constexpr error_text texts[] = {
#include "error_texts.inc"
  };
  return texts[std::min<std::size_t>(static_cast<unsigned>(error), std::size(texts) - 1)];
}

inline const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
inline const char* cudaGetErrorString(cudaError_t error) { return text_of(error).sentence; }

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return offer<call_kind::query>(__func__, [=] { describe_properties(output(properties), device); });
}

inline cudaError_t cudaDeviceReset() {
  return offer<call_kind::query>(__func__, [] {
    model::reset_device(caller.device);
    model::device_at(caller.device).peers.clear();
    model::device_at(caller.device).dynamic_shared_limits.clear();
    context_of(caller.device) = {};
    registry::instance().reset(caller.device);
  });
}

inline std::size_t& limit_for(cudaLimit which) {
  auto& limits = context_of(caller.device).limits;
  demand(limits.contains(which), status{cudaErrorUnsupportedLimit});
  return limits[which];
}

inline cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit which) {
  return offer(__func__, [=] { output(value) = limit_for(which); });
}

inline cudaError_t cudaDeviceSetLimit(cudaLimit which, std::size_t value) {
  return offer(__func__, [=] {
    model::refuse_unsafe_call();
    demand(which != cudaLimitStackSize || value <= 512 << 10);
    demand(which != cudaLimitMaxL2FetchGranularity || value <= 128);
    demand(which != cudaLimitPersistingL2CacheSize ||
           std::cmp_less_equal(value, model::capability_of(model::capability::persisting_l2_bytes)));
    model::run_device(caller.device);
    limit_for(which) = which == cudaLimitStackSize ? round_up<std::size_t>(value, 16) : value;
  });
}

inline void set_flags(int device, unsigned flags) {
  demand_flags(flags, cudaDeviceMask);
  demand(std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  context_of(device).flags = flags | cudaDeviceMapHost;
}

inline cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return offer(__func__, [=] { set_flags(caller.device, flags); });
}

inline cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return offer(__func__, [=] { output(flags) = context_of(caller.device).flags; });
}

inline cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return offer(__func__, [=] {
    set_flags(device, flags == cudaInitDeviceFlagsAreValid ? device_flags : context_of(device).flags);
  });
}

inline cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return offer(__func__, [=] { output(preference) = context_of(caller.device).cache_preference; });
}

inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return offer(__func__, [=] {
    demand_cache(preference);
    context_of(caller.device).cache_preference = preference;
  });
}

inline cudaError_t cudaDeviceGetPCIBusId(char* text, int bytes, int device) {
  return offer<call_kind::query>(__func__, [=] {
    model::device_at(device);
    demand(bytes > 0 &&
           std::snprintf(&output(text), static_cast<std::size_t>(bytes), "0000:%02X:00.0", device + 1) < bytes);
  });
}

inline cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return offer<call_kind::query>(__func__, [=] {
    const std::string_view address = &output(text);
    demand(address.find(':') != std::string_view::npos);
    const std::size_t bus = std::ranges::count(address, ':') == 2 ? address.find(':') + 1 : 0;
    const auto found = static_cast<int>(std::strtol(text + bus, nullptr, 16)) - 1;
    model::device_at(found);
    output(device) = found;
  });
}

inline cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr which, int from, int to) {
  return offer<call_kind::query>(__func__, [=] {
    demand(&model::device_at(from) != &model::device_at(to), status::invalid_device);
    output(value) = which == cudaDevP2PAttrAccessSupported || which == cudaDevP2PAttrNativeAtomicSupported ? 1 : 0;
  });
}

inline cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return offer(__func__, [=] {
    model::device_at(peer);
    model::run_device(caller.device);
    demand(model::device_at(caller.device).peers.erase(peer) == 1, status{cudaErrorPeerAccessNotEnabled});
  });
}

// These change only a GPU's speed, or what a profiler sees.

inline cudaError_t cudaCtxResetPersistingL2Cache() {
  return offer(__func__, [] {});
}
inline cudaError_t cudaProfilerStart() {
  return offer(__func__, [] {});
}
inline cudaError_t cudaProfilerStop() {
  return offer(__func__, [] {});
}

inline cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID which,
                                          const cudaLaunchAttributeValue* value) {
  return offer(__func__, [=] {
    stream_for(stream);
    if (which == cudaLaunchAttributeAccessPolicyWindow) {
      model::demand_policy(output(value).accessPolicyWindow);
      return;
    }
    demand_modelled(which != cudaLaunchAttributePriority && which != cudaLaunchAttributeMemSyncDomain &&
                        which != cudaLaunchAttributeMemSyncDomainMap,
                    "this attribute");
    demand(which == cudaLaunchAttributeSynchronizationPolicy && output(value).syncPolicy >= cudaSyncPolicyAuto &&
           value->syncPolicy <= cudaSyncPolicyBlockingSync);
  });
}

inline cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return offer(__func__, [=] { output(device) = stream_for(stream)->device; });
}

/// The driver's cuMemsetD16Async and cuMemsetD32Async.
template <class Word>
int fill_words(char* to, Word value, std::size_t count, cudaStream_t handle) {
  const status last = caller.last_error;  // The driver leaves the runtime's slot alone.
  const cudaError_t result = offer("cuMemsetAsync", [=] {
    const model::stream_pointer stream = stream_for(handle);
    model::work fill{.kind = model::work_kind::set,
                     .written = {to, count * sizeof value},
                     .bytes = {count * sizeof value, 1, 1},
                     .value = static_cast<int>(value),
                     .value_bytes = sizeof value};
    if (count == 0) return;
    model::classify(fill.written, fill.bytes, stream->capture != nullptr, true);
    demand(!fill.written.is_pageable && model::address_of(to) % sizeof value == 0);
    model::submit(stream, std::move(fill));
  });
  caller.last_error = last;
  return result;
}

/// The driver's cuLaunchKernelEx. A CUlaunchConfig is the runtime's, with a narrower size.
inline int launch_by_driver(const void* given, const void* kernel, void** arguments, void** extra) {
  struct {
    dim3 grid, block;
    unsigned shared_bytes;
    cudaStream_t stream;
    cudaLaunchAttribute* attributes;
    unsigned count;
  } own;
  if (extra != nullptr) give_up("the emulator does not support cuLaunchKernelEx with arguments in `extra`");
  std::memcpy(static_cast<void*>(&own), given, sizeof own);
  const cudaLaunchConfig_t config{own.grid, own.block, own.shared_bytes, own.stream, own.attributes, own.count};
  const status last = caller.last_error;
  const cudaError_t result = launch_as("cuLaunchKernelEx", &config, kernel, arguments);
  caller.last_error = last;
  return result;
}

/// What curail itself asks of the driver works. The rest comes from the stand-in that refuses.
inline void* driver_function(std::string_view name) {
  if (name == "cuEventRecord") return reinterpret_cast<void*>(model::api::cudaEventRecord);
  if (name == "cuStreamGetId") return reinterpret_cast<void*>(model::api::cudaStreamGetId);
  if (name == "cuStreamIsCapturing") return reinterpret_cast<void*>(model::api::cudaStreamIsCapturing);
  if (name == "cuLaunchKernelEx") return reinterpret_cast<void*>(launch_by_driver);
  if (name == "cuMemsetD16Async") return reinterpret_cast<void*>(fill_words<u16>);
  if (name == "cuMemsetD32Async") return reinterpret_cast<void*>(fill_words<u32>);
  if (void* const modelled = model::driver_entry_point(name)) return modelled;
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver != nullptr ? dlsym(driver, std::string(name).c_str()) : nullptr;
}

inline cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                                    unsigned long long flags, cudaDriverEntryPointQueryResult* found) {
  if (name == nullptr || function == nullptr || version > CUDART_VERSION || flags > cudaEnablePerThreadDefaultStream)
    return offer<call_kind::query>(__func__, [] { demand(false); });
  *function = driver_function(name);
  if (found != nullptr)
    *found = *function != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return cudaSuccess;
}

inline cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                           cudaDriverEntryPointQueryResult* found) {
  return runtime_api::cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, found);
}

}  // namespace curail::emulator::runtime_api
