#pragma once

#include <curail/launch/occupancy.hpp>
#include <curail/program/kernel_table.hpp>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

template <class Signature>
constexpr bool is_kernel_signature = false;
template <class... Parameters>
constexpr bool is_kernel_signature<void(Parameters...)> = true;

struct kept_program : graph_note {
  explicit kept_program(std::shared_ptr<const void> table) noexcept : kept(std::move(table)) {}
  std::shared_ptr<const void> kept;
};

}  // namespace detail

inline namespace CURAIL_DETAIL_MODE {

/// A kernel of a `program`, which `launch`, `resident` and `cover` take like any other. It keeps the program's code
/// loaded, and so does a graph that `capture` makes of it.
template <class Signature>
class program_kernel {
 public:
  /// Used by `program`.
  program_kernel(std::shared_ptr<detail::kernel_table> table, const detail::kernel_table::entry& entry) noexcept
      : table_(std::move(table)), entry_(&entry) {}

  /// Names the same kernel. A move copies too, so that none is ever empty.
  program_kernel(const program_kernel&) noexcept = default;
  /// Names the other's kernel.
  program_kernel& operator=(const program_kernel&) noexcept = default;

  /// CUDA's handle, for raw calls. It is valid while this lives.
  [[nodiscard]] cudaKernel_t get() const noexcept { return table_->use(*entry_); }

  [[nodiscard]] Signature* curail_function() const {
    if (detail::handle_state* const graph = detail::this_thread.capture) graph->add(new detail::kept_program(table_));
    return reinterpret_cast<Signature*>(get());
  }

 private:
  std::shared_ptr<detail::kernel_table> table_;
  const detail::kernel_table::entry* entry_;
};

/// CUDA C++ that is compiled at run time; link NVRTC to use it. The source may include <curail/curail.hpp>, which gives
/// it the views and all else that kernels use, and the toolkit's headers. It is checked if this file is. The code is
/// unloaded, after a wait for the device, once the program and its kernels have gone. Any thread may use it.
class program {
 public:
  /// Compiles the source for the current device, with any of NVRTC's options, such as "-DSIZE=4". Throws `usage_error`
  /// with NVRTC's log, in which the source is program.cu and has its own line numbers.
  explicit program(std::string_view source, std::vector<std::string> options = {},
                   source_location where = source_location::current())
      : table_(std::make_shared<detail::kernel_table>(source, std::move(options), where)) {}

  /// Takes the other's code. Using the other then throws `usage_error`.
  program(program&&) noexcept = default;
  /// Drops this code, and takes the other's.
  program& operator=(program&&) noexcept = default;

  /// The kernel with this name, as C++ spells it: "add", "image::blur" or "scale<float>". The first request for a name
  /// compiles the source again. Throws `usage_error` if there is no such kernel, or Signature is not its own.
  ///
  ///     const auto scale = program.kernel<void(curail::device_span<float>, float)>("scale<float>");
  template <class Signature>
  [[nodiscard]] auto kernel(std::string_view name, source_location where = source_location::current()) const {
    static_assert(detail::is_kernel_signature<Signature>,
                  "curail: a kernel's signature is written void(Parameters...)");
    using signature = std::conditional_t<detail::is_kernel_signature<Signature>, Signature, void()>;
    if (table_ == nullptr) detail::refuse("this program is empty: it was moved from", where);
    const auto declared = detail::kernel_signature::of(static_cast<signature*>(nullptr));
    return program_kernel<signature>(table_, table_->find(std::string(name), declared, where));
  }

 private:
  std::shared_ptr<detail::kernel_table> table_;
};

/// `resident` with a constant block, for a program's kernel.
template <auto Block, class Signature>
CURAIL_DETAIL_LOCAL auto resident(const program_kernel<Signature>& kernel, detail::any_count shared_bytes = 0,
                                  source_location where = source_location::current()) {
  return curail::resident<Block>(kernel.curail_function(), shared_bytes, where);
}

/// `resident` with the best block, for a program's kernel.
template <class Signature>
CURAIL_DETAIL_LOCAL launch_config<> resident(const program_kernel<Signature>& kernel,
                                             detail::any_count shared_bytes = 0,
                                             source_location where = source_location::current()) {
  return curail::resident(kernel.curail_function(), shared_bytes, where);
}

/// `cover` with the best block, for a program's kernel.
template <class Signature>
CURAIL_DETAIL_LOCAL launch_config<> cover(detail::any_count count, const program_kernel<Signature>& kernel,
                                          detail::any_count shared_bytes = 0,
                                          source_location where = source_location::current()) {
  return curail::cover(count, kernel.curail_function(), shared_bytes, where);
}

}  // namespace CURAIL_DETAIL_MODE
}  // namespace curail::inline CURAIL_DETAIL_ABI
