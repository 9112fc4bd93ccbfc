// The form that cuCtxCreate has since CUDA 13.
#include "api/toolkit/driver.hpp"

using namespace curail::tools::api;

/// Gives the device's one context.
CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* limits, unsigned /*flags*/, CUdevice device) {
  CUresult result = call_driver<call_kind::query>(__func__, [=] {
    demand_modelled(limits == nullptr || (limits->numExecAffinityParams == 0 && limits->cigParams == nullptr),
                    "a context with a part of the device");
  });
  if (result == CUDA_SUCCESS) result = ::cuDevicePrimaryCtxRetain(context, device);
  return result == CUDA_SUCCESS ? ::cuCtxPushCurrent(*context) : result;
}
