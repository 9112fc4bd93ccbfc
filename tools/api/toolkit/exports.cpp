// What the build generates from the toolkit's runtime: error texts, and the _ptds and _ptsz entry points for
// --default-stream per-thread. Every other symbol of that runtime gets a weak stub that calls curail_refuse.
#define CURAIL_PLAIN_NAMES
#include <algorithm>
#include <utility>

#include "api/front.hpp"
#include "api/stand_in/refusals.hpp"
#include "device/machine.hpp"
#include "report/journal.hpp"

namespace curail::tools::api {
namespace {

template <auto Function, class... Parameters>
constexpr auto per_thread(cudaError_t (* /*same*/)(Parameters...)) noexcept {
  return +[](Parameters... arguments) {
    const bool before = std::exchange(device::caller.has_own_default_stream, true);
    const cudaError_t result = Function(arguments...);
    device::caller.has_own_default_stream = before;
    return result;
  };
}

}  // namespace

error_text describe_error(cudaError_t error) noexcept {
  static constexpr error_text texts[] = {
#include "error_texts.inc"
  };
  return texts[std::min<std::size_t>(static_cast<unsigned>(error), std::size(texts) - 1)];
}

// An indirect function needs no signature: the loader asks its resolver for the address.
#define PER_THREAD(twin, name)                                                                                      \
  [[gnu::used]] static auto resolve_##twin() { return reinterpret_cast<void (*)()>(per_thread<&::name>(&::name)); } \
  [[gnu::ifunc("resolve_" #twin), gnu::visibility("default")]] void export_##twin() __asm__(#twin);

extern "C" {
#include "per_thread.inc"
}

}  // namespace curail::tools::api

void curail_refuse(const char* name, const void* /*caller*/) {
  curail::tools::give_up(std::string("the emulator does not support ") + name);
}
