// Gives each entry point CUDA's symbols. The build adds a weak one, which refuses, for every other name of the
// toolkit's.
#include "cudart/device_calls.hpp"
#include "cudart/graph_calls.hpp"
#include "cudart/launch_calls.hpp"
#include "cudart/memory_calls.hpp"
#include "cudart/node_calls.hpp"
#include "cudart/texture_calls.hpp"
#if CUDART_VERSION >= 13000
#include "cudart/cuda_13.hpp"
#include "cudart/nvtx.hpp"
#else
#include "cudart/cuda_12.hpp"
#endif

namespace curail::emulator {
namespace {

/// For code that was compiled with --default-stream per-thread.
template <auto Function, class Result, class... Parameters>
Result with_own_default_stream(Parameters... arguments) {
  const bool before = std::exchange(model::caller.has_own_default_stream, true);
  const Result result = Function(arguments...);
  model::caller.has_own_default_stream = before;
  return result;
}

template <auto Function, class Result, class... Parameters>
constexpr auto per_thread(Result (* /*same*/)(Parameters...)) noexcept {
  return with_own_default_stream<Function, Result, Parameters...>;
}

using any_function = void (*)();

[[maybe_unused]] const ptx_executor& installed = ptx_executor::instance();

}  // namespace

// An indirect function needs no signature: the loader asks its resolver for the address.
#define CURAIL_SYMBOL(symbol, function)                                                                     \
  [[gnu::used]] static any_function resolve_##symbol() { return reinterpret_cast<any_function>(function); } \
  [[gnu::ifunc("resolve_" #symbol), gnu::visibility("default")]] void export_##symbol() __asm__(#symbol);

#define CURAIL_EXPORT(name)                                                \
  CURAIL_SYMBOL(name, &exported::name)                                     \
  CURAIL_SYMBOL(name##_ptsz, per_thread<&exported::name>(&exported::name)) \
  CURAIL_SYMBOL(name##_ptds, per_thread<&exported::name>(&exported::name))

#define CURAIL_COMMON_CALLS(row) \
  CURAIL_DETAIL_CALLS(row)       \
  CURAIL_ARRAY_CALLS(row)        \
  CURAIL_TEXTURE_CALLS(row)      \
  CURAIL_DEVICE_CALLS(row)       \
  CURAIL_GRAPH_CALLS(row) CURAIL_LAUNCH_CALLS(row) CURAIL_MEMORY_CALLS(row) CURAIL_NODE_CALLS(row)

extern "C" {

CURAIL_COMMON_CALLS(CURAIL_EXPORT)
CURAIL_VERSION_CALLS(CURAIL_EXPORT)

[[noreturn]] void curail_refuse(const char* name, const void* /*caller*/) {
  give_up(std::string("the emulator does not support ") + name);
}

}  // extern "C"

#if CUDART_VERSION >= 13000
#define CURAIL_SAME_SIGNATURE(name) static_assert(requires(decltype(&exported::name) ours) { ours = &::name; });
CURAIL_COMMON_CALLS(CURAIL_SAME_SIGNATURE)

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(const nvtxExtModuleInfo_t* extension) {
  nvtx::attach(*extension);
  return 1;
}
#endif

}  // namespace curail::emulator
