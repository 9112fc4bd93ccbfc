// The form that cuCtxCreate has since CUDA 13, and the cuEventElapsedTime that older clients call.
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
