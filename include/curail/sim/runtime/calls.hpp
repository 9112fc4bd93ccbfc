// What every entry point does around its work: locking, counting, failing on request, and the last-error slot.
// The files of this folder need only CUDA's types, and compile against the toolkit's headers too.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <cstdint>
#include <curail/sim/model/streams.hpp>
#include <new>
#include <string_view>

// clang-format off
/// The entry points that can fail.
#define CURAIL_DETAIL_CALLS(row) \
  row(cudaDeviceCanAccessPeer) row(cudaDeviceEnablePeerAccess) row(cudaDeviceGetAttribute) \
  row(cudaDeviceGetDefaultMemPool) row(cudaDeviceGetGraphMemAttribute) row(cudaDeviceGetStreamPriorityRange) \
  row(cudaDeviceGraphMemTrim) row(cudaDeviceReset) row(cudaDeviceSynchronize) row(cudaEventCreate) \
  row(cudaEventCreateWithFlags) row(cudaEventDestroy) row(cudaEventElapsedTime) row(cudaEventQuery) \
  row(cudaEventRecord) row(cudaEventRecordWithFlags) row(cudaEventSynchronize) row(cudaFree) row(cudaFreeAsync) \
  row(cudaFreeHost) row(cudaFuncGetAttributes) row(cudaFuncGetName) row(cudaFuncSetAttribute) row(cudaGetDevice) \
  row(cudaGetDeviceCount) row(cudaGetDeviceProperties) row(cudaGetSymbolAddress) row(cudaGetSymbolSize) \
  row(cudaGraphAddChildGraphNode) row(cudaGraphAddDependencies) row(cudaGraphAddNode) \
  row(cudaGraphConditionalHandleCreate) row(cudaGraphDestroy) row(cudaGraphExecDestroy) row(cudaGraphExecUpdate) \
  row(cudaGraphGetNodes) row(cudaGraphInstantiate) row(cudaGraphInstantiateWithFlags) row(cudaGraphLaunch) \
  row(cudaGraphMemAllocNodeGetParams) row(cudaGraphNodeGetType) row(cudaGraphRetainUserObject) row(cudaHostAlloc) \
  row(cudaHostGetDevicePointer) row(cudaHostRegister) row(cudaHostUnregister) row(cudaLaunchHostFunc) row(cudaMalloc) \
  row(cudaMallocAsync) row(cudaMallocFromPoolAsync) row(cudaMallocHost) row(cudaMallocManaged) row(cudaMallocPitch) \
  row(cudaMemAdvise) row(cudaMemGetInfo) row(cudaMemPoolCreate) row(cudaMemPoolDestroy) row(cudaMemPoolGetAttribute) \
  row(cudaMemPoolSetAttribute) row(cudaMemPoolTrimTo) row(cudaMemPrefetchAsync) row(cudaMemRangeGetAttribute) \
  row(cudaMemcpy) row(cudaMemcpy2D) row(cudaMemcpy2DAsync) row(cudaMemcpy3D) row(cudaMemcpy3DAsync) \
  row(cudaMemcpyAsync) row(cudaMemcpyFromSymbol) row(cudaMemcpyToSymbol) row(cudaMemcpyToSymbolAsync) row(cudaMemset) \
  row(cudaMemset2D) row(cudaMemset2DAsync) row(cudaMemsetAsync) row(cudaOccupancyMaxActiveBlocksPerMultiprocessor) \
  row(cudaOccupancyMaxActiveClusters) row(cudaPointerGetAttributes) row(cudaRuntimeGetVersion) row(cudaSetDevice) \
  row(cudaStreamAddCallback) row(cudaStreamBeginCapture) row(cudaStreamBeginCaptureToGraph) row(cudaStreamCreate) \
  row(cudaStreamCreateWithFlags) row(cudaStreamCreateWithPriority) row(cudaStreamDestroy) row(cudaStreamEndCapture) \
  row(cudaStreamGetCaptureInfo) row(cudaStreamGetFlags) row(cudaStreamGetId) row(cudaStreamGetPriority) \
  row(cudaStreamIsCapturing) row(cudaStreamQuery) row(cudaStreamSynchronize) row(cudaStreamUpdateCaptureDependencies) \
  row(cudaStreamWaitEvent) row(cudaUserObjectCreate) row(cudaUserObjectRelease)
// clang-format on

namespace curail::sim::detail {

#define CURAIL_DETAIL_QUOTED(name) #name,
inline constexpr std::string_view call_names[] = {
    CURAIL_DETAIL_CALLS(CURAIL_DETAIL_QUOTED)  // And the two that are templates in the toolkit too:
    "cudaLaunchKernelEx",
    "cudaOccupancyMaxPotentialBlockSize"};
#undef CURAIL_DETAIL_QUOTED

inline constexpr std::size_t no_such_call = std::size(call_names);

constexpr std::size_t call_index(std::string_view name) noexcept {
  std::size_t index = 0;
  while (index != no_such_call && call_names[index] != name) ++index;
  return index;
}

/// An entry point that is missing from the list above does not compile.
struct call_name {
  consteval call_name(const char* name) : text(name), index(call_index(name)) {
    static_cast<void>(call_names[index].size());
  }

  /// For one that only the emulator has.
  constexpr call_name(const char* name, std::nullptr_t) noexcept : text(name), index(no_such_call) {}

  const char* text;
  std::size_t index;
};

/// What a test has asked to go wrong.
struct injected_failures {
  int driver_version = CUDART_VERSION;
  std::uint64_t failing_call = 0;
  std::size_t failing_function = no_such_call;
  status failing_status = status::success;
};

struct call_record : injected_failures {
  std::uint64_t total = 0;
  std::uint64_t by_name[no_such_call]{};
};

/// Guarded by the machine's lock.
CURAIL_DETAIL_PROCESS_WIDE inline constinit call_record calls;

enum class call_kind {
  ordinary,
  query,     ///< Needs no context, so it survives a sticky error.
  constant,  ///< A query that a forked child may make too.
  release,   ///< Does its work even when it reports a failure: a GPU reclaims everything with the context.
};

/// Counts the call, and says whether the machine lets it go ahead.
inline status admit(call_name name, call_kind kind) {
  if (name.index != no_such_call) {
    ++calls.by_name[name.index];
    if (++calls.total == calls.failing_call || name.index == calls.failing_function) return calls.failing_status;
  }
  if (caller.is_called_back) return status::not_permitted;
  if (kind != call_kind::constant && machine().is_forked) return status::not_initialized;
  if (kind != call_kind::constant) begin_use();
  if (calls.driver_version < CUDART_VERSION) return status::insufficient_driver;
  return machine().devices.empty() ? status::no_device : status::success;
}

[[gnu::noinline]] inline cudaError_t run_call(call_name name, call_kind kind, void (*body)(const void*),
                                              const void* closure) {
  const machine_lock lock;
  status result = admit(name, kind);
  if (result == status::success && kind != call_kind::query && kind != call_kind::constant) result = machine().sticky;
  caller.call = name.text;
  try {
    const bool may_release = result != status::not_permitted && !machine().is_forked;
    if (result == status::success || (kind == call_kind::release && may_release)) body(closure);
  } catch (const refusal& refused) {
    if (refused.unmodelled != nullptr) machine().kernels->note_unmodelled(name.text, refused.unmodelled);
    if (!refused.mistake.empty() && result == status::success && machine().inspector != nullptr)
      machine().inspector->mistaken_call(refused.mistake, refused.kernel);
    if (result == status::success) result = refused.code;
  } catch (const std::bad_alloc&) {
    result = status::out_of_memory;
  }
  if (result == status::success && kind == call_kind::release)
    result = machine().sticky;  // Of work that it waited for.
  if (result != status::success && result != status::not_ready) caller.last_error = result;
  return static_cast<cudaError_t>(result);
}

template <call_kind Kind = call_kind::ordinary, class Body>
cudaError_t call(call_name name, const Body& body) {
  return run_call(name, Kind, [](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body);
}

template <class T>
T& output(T* pointer) {
  demand(pointer != nullptr);
  return *pointer;
}

/// Checks where a handle is to go before make() makes what it names.
template <class Handle, class Make>
void output_handle(Handle* pointer, Make make) {
  Handle& handle = output(pointer);
  handle = reinterpret_cast<Handle>(make());  // NOLINT(performance-no-int-to-ptr)
}

inline void demand_flags(unsigned long long flags, unsigned long long known) { demand((flags & ~known) == 0); }

/// On the simulator, a null handle is the legacy stream whatever the default-stream mode.
inline stream_pointer stream_for(cudaStream_t handle) {
  if (handle == nullptr && caller.has_own_default_stream) handle = cudaStreamPerThread;
  if (handle == nullptr || handle == cudaStreamLegacy) return default_stream(caller.device);
  if (handle == cudaStreamPerThread) return default_stream(caller.device, std::this_thread::get_id());
  demand(machine().streams.live.contains(address_of(handle)) || !machine().was_reset, status::invalid_handle);
  demand(machine().streams.live.contains(address_of(handle)), status::invalid_handle,
         [] { return std::string(caller.call) + " was given a stream that does not exist, or no longer does"; });
  return machine().streams.at(handle);
}

}  // namespace curail::sim::detail
