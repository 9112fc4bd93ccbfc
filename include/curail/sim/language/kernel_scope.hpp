// How device code calls into the simulator.
#pragma once

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <curail/sim/execution/block_runner.hpp>
#include <curail/sim/model/conditionals.hpp>

namespace curail::sim::detail {

inline bool in_kernel() noexcept { return here.block != nullptr; }

[[noreturn, gnu::cold]] inline void refuse_host_code(const char* problem) noexcept {
  static_cast<void>(std::fprintf(stderr, "curail: %s\n", problem));
  std::abort();
}

/// nvcc refuses this when compiling; a host compiler cannot tell the two kinds of code apart.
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

inline void* dynamic_shared_data() noexcept { return kernel_scope()->dynamic_shared.get(); }
inline unsigned dynamic_shared_bytes() noexcept { return static_cast<unsigned>(kernel_scope()->launch.shared_bytes); }
inline bool is_cooperative_launch() noexcept { return kernel_scope()->launch.cooperative; }

inline unsigned long long grid_id() noexcept { return running_grid_id; }

/// Ends the launch, and leaves the context usable.
[[noreturn]] inline void end_launch(const char* reason) noexcept {
  const kernel_scope block;
  block->stop([&] { return block->running_thread() + " " + reason; });
}

/// Ends the launch and, as on a GPU, the context.
[[noreturn]] inline void trap(const char* reason, site where) noexcept {
  const kernel_scope block;
  block->outcome.sticky = status::launch_failure;
  block->stop([&] { return block->running_thread() + " trapped (" + where.text() + "): " + reason; });
}

[[noreturn]] inline void fail_assertion(const char* condition, const char* file, unsigned line,
                                        const char* /*function*/) noexcept {
  const kernel_scope block;
  block->outcome.sticky = status::assertion;
  block->stop([&] {
    std::string failure =
        block->running_thread() + " failed the assertion `" + condition + "` (" + site{file, line, 0}.text() + ")";
    static_cast<void>(std::fprintf(stderr, "%s\n", failure.c_str()));  // A GPU prints it too.
    return failure;
  });
}

}  // namespace curail::sim::detail

inline void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) noexcept {
  const curail::sim::detail::kernel_scope block;
  if (curail::sim::detail::set_condition(handle, value)) return;
  block->stop([&] { return block->running_thread() + " set a condition that belongs to no graph"; });
}

// assert() calls the C library's __assert_fail. The macro below sends it here, since <cassert> defines assert anew each
// time that it is included.
// NOLINTNEXTLINE(readability-redundant-declaration): NDEBUG hides the library's.
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept __attribute__((noreturn));

extern "C" inline __attribute__((noreturn)) void curail_detail_assert_fail(const char* condition, const char* file,
                                                                           unsigned line,
                                                                           const char* function) noexcept {
  if (curail::sim::detail::in_kernel()) curail::sim::detail::fail_assertion(condition, file, line, function);
  __assert_fail(condition, file, line, function);
}
#define __assert_fail curail_detail_assert_fail
