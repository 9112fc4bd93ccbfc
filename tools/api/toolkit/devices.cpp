// Context limits and flags, and the device and stream calls that the simulator does not declare.
#include <algorithm>
#include <bit>
#include <cstdio>

#include "api/launches.hpp"

namespace curail::tools::api {
namespace {

std::size_t& limit_for(cudaLimit which) {
  auto& limits = context_of(caller.device).limits;
  demand(limits.contains(static_cast<limit>(which)), status{cudaErrorUnsupportedLimit});
  return limits[static_cast<limit>(which)];
}

void set_flags(int device, unsigned flags) {
  demand_flags(flags, cudaDeviceMask);
  demand(std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  context_of(device).flags = flags;
}

}  // namespace
}  // namespace curail::tools::api

using namespace curail::tools::api;

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit which) {
  return call(__func__, [=] { output(value) = limit_for(which); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit which, std::size_t value) {
  return call(__func__, [=] {
    refuse_unsafe_call();
    demand(which != cudaLimitStackSize || value <= 512 << 10);
    demand(which != cudaLimitMaxL2FetchGranularity || value <= 128);
    demand(which != cudaLimitPersistingL2CacheSize ||
           std::cmp_less_equal(value, capability_of(capability::persisting_l2_bytes)));
    run_device(caller.device);
    limit_for(which) = which == cudaLimitStackSize ? (value + 15) / 16 * 16 : value;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call(__func__, [=] { set_flags(caller.device, flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call(__func__, [=] { output(flags) = context_of(caller.device).flags | cudaDeviceMapHost; });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return call(__func__, [=] {
    set_flags(device, flags == cudaInitDeviceFlagsAreValid ? device_flags : context_of(device).flags);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call(__func__,
              [=] { output(preference) = static_cast<cudaFuncCache>(context_of(caller.device).cache_preference); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call(__func__, [=] {
    demand_cache(preference);
    context_of(caller.device).cache_preference = preference;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int bytes, int device) {
  return call<call_kind::query>(__func__, [=] {
    device_at(device);
    demand(bytes > 0 &&
           std::snprintf(&output(text), static_cast<std::size_t>(bytes), "0000:%02X:00.0", device + 1) < bytes);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return call<call_kind::query>(__func__, [=] {
    const std::string_view address = &output(text);
    demand(address.find(':') != std::string_view::npos);
    const std::size_t bus = std::ranges::count(address, ':') == 2 ? address.find(':') + 1 : 0;
    const auto found = static_cast<int>(std::strtol(text + bus, nullptr, 16)) - 1;
    device_at(found);
    output(device) = found;
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr which, int from, int to) {
  return call<call_kind::query>(__func__, [=] {
    demand(&device_at(from) != &device_at(to), status::invalid_device);
    output(value) = which == cudaDevP2PAttrAccessSupported || which == cudaDevP2PAttrNativeAtomicSupported ? 1 : 0;
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call(__func__, [=] {
    device_at(peer);
    run_device(caller.device);
    demand(context_of(caller.device).peers.erase(peer) == 1, status{cudaErrorPeerAccessNotEnabled});
  });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return call(__func__, [] {});
}

cudaError_t cudaProfilerStart() {
  return call(__func__, [] {});
}

cudaError_t cudaProfilerStop() {
  return call(__func__, [] {});
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID which,
                                   const cudaLaunchAttributeValue* value) {
  return call(__func__, [=] {
    stream_for(stream);
    if (which == cudaLaunchAttributeAccessPolicyWindow) {
      demand_policy(output(value).accessPolicyWindow);
      return;
    }
    demand_modelled(which != cudaLaunchAttributePriority && which != cudaLaunchAttributeMemSyncDomain &&
                        which != cudaLaunchAttributeMemSyncDomainMap,
                    "this attribute");
    demand(which == cudaLaunchAttributeSynchronizationPolicy && output(value).syncPolicy >= cudaSyncPolicyAuto &&
           value->syncPolicy <= cudaSyncPolicyBlockingSync);
  });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return call(__func__, [=] { output(device) = stream_for(stream)->device; });
}
