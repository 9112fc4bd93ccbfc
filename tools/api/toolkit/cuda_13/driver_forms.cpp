// The driver's calls that are new in CUDA 13's header, or that it renames.
#include "api/toolkit/driver.hpp"

using namespace curail::tools::api;

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* limits, unsigned /*flags*/, CUdevice device) {
  const CUresult result = call_driver<call_kind::query>(__func__, [=] {
    demand_modelled(limits == nullptr || (limits->numExecAffinityParams == 0 && limits->cigParams == nullptr),
                    "a context with a part of the device");
  });
  return result == CUDA_SUCCESS ? create_context(context, device) : result;
}

[[gnu::visibility("default")]] CUresult old_elapsed_time(float* milliseconds, CUevent start,
                                                         CUevent stop) __asm__("cuEventElapsedTime");

CUresult old_elapsed_time(float* milliseconds, CUevent start, CUevent stop) {
  return ::cuEventElapsedTime(milliseconds, start, stop);
}

/// This driver's log stays empty, so the callback is never due.
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* /*data*/, CUlogsCallbackHandle* handle) {
  if (handle != nullptr) *handle = reinterpret_cast<CUlogsCallbackHandle>(callback);
  return callback != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return handle != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
