// The built-in variables, and how device code calls into the compiled simulator.
#pragma once

#include <driver_types.h>

#include <cassert>
#include <cstddef>
#include <cstdint>

#if !__has_builtin(__builtin_COLUMN)
#include <source_location>
#endif

#pragma GCC visibility push(default)

// One simulated thread runs at a time, so these are plain globals, which a debugger can print.
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
inline constexpr int warpSize = 32;

void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) noexcept;

namespace curail::sim::detail {

using ::threadIdx, ::blockIdx, ::blockDim, ::gridDim;  // NOLINT(*-unused-*): clang then gives gdb their types.

/// A place in a kernel's source.
struct site {
#if __has_builtin(__builtin_COLUMN)
  static constexpr site current(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE(),
                                unsigned column = __builtin_COLUMN()) noexcept {
    return {file, line, column};
  }
#else
  static constexpr site current(std::source_location where = std::source_location::current()) noexcept {
    return {where.file_name(), where.line(), where.column()};
  }
#endif

  const char* file;
  unsigned line, column;
};

class block_runner;

struct thread_context {
  block_runner* block = nullptr;  ///< Null in host code.
  bool in_user_code = false;      ///< False in the simulator's own code, whose accesses the hooks then skip.
};

extern constinit thread_local thread_context here;

inline bool in_kernel() noexcept { return here.block != nullptr; }

[[noreturn, gnu::cold]] void refuse_host_code(const char* problem) noexcept;

/// Aborts if host code indexes a device view. nvcc rejects that when compiling, but a host compiler cannot.
inline void require_kernel() noexcept {
  if (!in_kernel()) {
    refuse_host_code("host code indexed a device view, which only a kernel may do; copy the elements with memcpy");
  }
}

/// The running block, for the length of one call from device code.
class kernel_scope {
 public:
  kernel_scope() noexcept : block_(here.block), was_in_user_code_(here.in_user_code) {
    if (block_ == nullptr) refuse_host_code("host code called a function that exists only in kernels");
    set_in_user_code(false);
  }
  ~kernel_scope() { set_in_user_code(was_in_user_code_); }
  kernel_scope(const kernel_scope&) = delete;
  kernel_scope& operator=(const kernel_scope&) = delete;

  block_runner* operator->() const noexcept { return block_; }

 private:
  /// Race detection's hooks read the flag, and are inserted after the optimiser would have dropped or moved the store.
  static void set_in_user_code(bool value) noexcept {
    asm volatile("" ::: "memory");
    here.in_user_code = value;
    asm volatile("" ::: "memory");
  }

  block_runner* block_;
  bool was_in_user_code_;
};

void* dynamic_shared_data() noexcept;
unsigned dynamic_shared_bytes() noexcept;
bool is_cooperative_launch() noexcept;
dim3 cluster_sides() noexcept;
unsigned long long grid_id() noexcept;

/// The same shared variable in another block of the cluster.
void* shared_in_block(const volatile void* own, int rank, site where) noexcept;

/// Ends the launch, and leaves the context usable.
[[noreturn]] void end_launch(const char* reason) noexcept;

// These end the launch and, as on a GPU, the context.
[[noreturn]] void trap(const char* reason, site where) noexcept;
[[noreturn]] void fail_assertion(const char* condition, const char* file, unsigned line, const char* function) noexcept;

enum class wait_kind : unsigned char { none, barrier, cluster, grid, warp, convergence };

/// The values that the lanes of a warp operation passed in.
struct warp_values {
  unsigned present = 0;
  std::uint64_t of[32]{};
};

// Documented in tools/simulate/block_runner.hpp.
unsigned barrier(wait_kind kind, const char* operation, bool vote, site where) noexcept;
void meet_in_warp(const char* operation, unsigned mask, std::uint64_t value, warp_values* received,
                  site where) noexcept;
unsigned converge(site where) noexcept;
void yield() noexcept;
void fence(bool block_only) noexcept;

/// Reading a lane that takes no part is undefined on a GPU, and gives poison here.
std::uint64_t shuffle_bits(const char* operation, unsigned mask, std::uint64_t value, unsigned source, int width,
                           site where) noexcept;

enum class atomic_kind { update, exchange, compare_exchange };

// These three need a kernel_scope. `code` is the return address into the kernel.
void begin_atomic(const void* address, std::size_t bytes, atomic_kind kind, bool block_only, const void* code) noexcept;
void end_atomic(bool has_changed, bool may_spin) noexcept;
void begin_read_only_load(const void* address, std::size_t bytes, std::size_t alignment, const void* code) noexcept;

// For race detection's hooks.
void detect_races();
void observe(const volatile void* address, std::size_t bytes, std::size_t alignment, bool writes, bool is_volatile,
             const void* code) noexcept;

}  // namespace curail::sim::detail

#pragma GCC visibility pop

// Redirects __assert_fail, and not assert itself, since <cassert> redefines assert each time that it is included.
// NOLINTNEXTLINE(readability-redundant-declaration): NDEBUG hides the library's.
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept __attribute__((noreturn));

extern "C" inline __attribute__((noreturn)) void curail_detail_assert_fail(const char* condition, const char* file,
                                                                           unsigned line,
                                                                           const char* function) noexcept {
  if (curail::sim::detail::in_kernel()) curail::sim::detail::fail_assertion(condition, file, line, function);
  __assert_fail(condition, file, line, function);
}
#define __assert_fail curail_detail_assert_fail
