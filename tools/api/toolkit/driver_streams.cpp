// The driver's spelling of streams and events.
#include "api/toolkit/driver.hpp"

using namespace curail::tools::api;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return as_driver_call(cudaStreamCreateWithFlags, stream, flags);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return as_driver_call(cudaStreamCreateWithPriority, stream, flags, priority);
}

CUresult cuStreamDestroy(CUstream stream) { return as_driver_call(cudaStreamDestroy, stream); }

CUresult cuStreamSynchronize(CUstream stream) { return as_driver_call(cudaStreamSynchronize, stream); }

CUresult cuStreamQuery(CUstream stream) { return as_driver_call(cudaStreamQuery, stream); }

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return as_driver_call(cudaStreamGetId, stream, id); }

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return as_driver_call(cudaStreamGetFlags, stream, flags);
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return as_driver_call(cudaStreamGetPriority, stream, priority);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* state) {
  return as_driver_call(cudaStreamIsCapturing, stream, reinterpret_cast<cudaStreamCaptureStatus*>(state));
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return as_driver_call(cudaStreamWaitEvent, stream, event, flags);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, std::size_t bytes, unsigned flags) {
  return as_driver_call(cudaStreamAttachMemAsync, stream, pointer_to(address), bytes, flags);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void* data, unsigned flags) {
  return as_driver_call(cudaStreamAddCallback, stream, reinterpret_cast<cudaStreamCallback_t>(function), data, flags);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return as_driver_call(cudaLaunchHostFunc, stream, function, data);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return as_driver_call(cudaEventCreateWithFlags, event, flags);
}

CUresult cuEventDestroy(CUevent event) { return as_driver_call(cudaEventDestroy, event); }

CUresult cuEventRecord(CUevent event, CUstream stream) { return as_driver_call(cudaEventRecord, event, stream); }

CUresult cuEventQuery(CUevent event) { return as_driver_call(cudaEventQuery, event); }

CUresult cuEventSynchronize(CUevent event) { return as_driver_call(cudaEventSynchronize, event); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return as_driver_call(cudaEventElapsedTime, milliseconds, start, stop);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return as_driver_call(cudaThreadExchangeStreamCaptureMode, reinterpret_cast<cudaStreamCaptureMode*>(mode));
}
