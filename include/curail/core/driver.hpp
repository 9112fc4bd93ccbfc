// What only the driver can say: which allocation an address belongs to, and whether a context still exists.
#pragma once

#include <cstddef>
#include <cstdint>
#include <curail/core/check.hpp>

namespace curail::inline CURAIL_DETAIL_ABI::detail {

/// What the driver knows of the allocation that holds an address. All 0 if none does.
struct allocation_facts {
  std::uint64_t number = 0;  ///< Never used twice in a process.
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  std::uint64_t is_from_malloc = 0;

  [[nodiscard]] std::size_t bytes_from(const volatile void* address) const noexcept {
    return first + bytes - reinterpret_cast<std::uintptr_t>(address);
  }
};

/// Looks up a driver entry point through the runtime, to avoid linking libcuda. Null if not found.
template <class Signature>
Signature* driver_function(const char* name, atomic<void*>& found) noexcept {
  void* function = found.load();
  if (function == nullptr && succeeded(find_driver_function(name, &function))) found.store(function);
  return reinterpret_cast<Signature*>(function);
}

/// Converts to a pointer to the driver's function of that name. Throws `error` if there is none.
struct driver_entry {
  template <class Function>
  operator Function*() const {
    void* found = nullptr;
    expect(find_driver_function(name, &found), "finding the CUDA driver", {});
    if (found == nullptr) fail(cudaErrorNotSupported, "finding a driver function", text("there is no %s", name), {});
    return reinterpret_cast<Function*>(found);
  }

  const char* name;
};

/// Tries the driver API equivalent of a runtime call, which takes half the time. Falls back on the runtime call if that
/// fails, as on a thread with no context yet.
template <class... Parameters>
cudaError_t call_quickly(const char* twin, atomic<void*>& found, cudaError_t (*runtime_call)(Parameters...),
                         Parameters... arguments) noexcept {
  const auto driver_call = is_simulated ? nullptr : driver_function<int(Parameters...)>(twin, found);
  return driver_call != nullptr && driver_call(arguments...) == 0 ? cudaSuccess : runtime_call(arguments...);
}

[[gnu::noinline]] inline allocation_facts facts_of(const volatile void* address) noexcept {
  static atomic<void*> found;
  const auto query =
      driver_function<int(unsigned, const int*, void**, unsigned long long)>("cuPointerGetAttributes", found);

  allocation_facts facts;
  // CU_POINTER_ATTRIBUTE_BUFFER_ID, _RANGE_START_ADDR, _RANGE_SIZE and _IS_LEGACY_CUDA_IPC_CAPABLE.
  const int wanted[] = {7, 11, 12, 10};
  void* results[] = {&facts.number, &facts.first, &facts.bytes, &facts.is_from_malloc};
  if (query != nullptr) query(4, wanted, results, reinterpret_cast<std::uintptr_t>(address));
  return facts;
}

/// The CUDA buffer ID; 0 outside any allocation, or in a range mapped in pieces that each have their own ID.
inline std::uint64_t allocation_number(const volatile void* address) noexcept {
  const allocation_facts facts = facts_of(address);
  if (facts.bytes == 0) return 0;
  const auto* const end = static_cast<const volatile char*>(address) + facts.bytes_from(address);
  const bool is_whole = facts_of(end - facts.bytes).number == facts.number && facts_of(end - 1).number == facts.number;
  return is_whole ? facts.number : 0;
}

/// cuCtxGetId, whose number is never used twice. Context 0 is the calling thread's.
[[nodiscard, gnu::noinline]] inline int query_context_id(std::uintptr_t context, unsigned long long& id) noexcept {
  static atomic<void*> found;
  const auto query = driver_function<int(std::uintptr_t, unsigned long long*)>("cuCtxGetId", found);
  return query != nullptr ? query(context, &id) : cudaErrorNotSupported;
}

/// Identifies a CUDA context until cudaDeviceReset, after which using its streams or events can crash.
class context_life {
 public:
  /// The calling thread's context, which a runtime call must have made current.
  [[nodiscard, gnu::noinline]] static context_life current() noexcept {
    static atomic<void*> found;
    context_life life;
    if (const auto query = driver_function<int(std::uintptr_t*)>("cuCtxGetCurrent", found)) query(&life.context_);
    static_cast<void>(life.query_id(life.id_));
    return life;
  }

  /// False after a sticky error: the context's handles stay valid, and report that error.
  [[nodiscard]] bool has_ended() const noexcept {
    unsigned long long id = id_;
    const int status = query_id(id);
    return status == 0 ? id != id_ : !error::is_sticky(static_cast<cudaError_t>(status));
  }

 private:
  [[nodiscard]] int query_id(unsigned long long& id) const noexcept {
    return context_ != 0 ? query_context_id(context_, id) : 0;
  }

  std::uintptr_t context_ = 0;
  unsigned long long id_ = 0;
};

}  // namespace curail::inline CURAIL_DETAIL_ABI::detail
