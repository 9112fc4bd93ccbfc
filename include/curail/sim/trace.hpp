// Records what each thread reads and writes, barrier by barrier. It needs curail::racecheck.
#pragma once

#include <curail/switches.hpp>

#ifndef CURAIL_DETAIL_WANTS_RACECHECK
#error "curail: traces need the race detector's instrumentation; link curail::racecheck"
#else

#include <cuda_runtime.h>

#include <curail/sim/trace_data.hpp>
#include <stdexcept>
#include <utility>

namespace curail::sim {

/// Says what `record` keeps, and how it names memory. Each setter returns the options, so that calls chain.
class trace_options {
 public:
  /// Gives a name and an element type to a buffer, a span or a device_value. A vector such as float4 is shown by its
  /// components, and other structs and unnamed memory as integers. Throws std::invalid_argument if the name is taken.
  template <class Memory>
  trace_options& name(std::string label, const Memory& memory) {
    using element = std::remove_cvref_t<decltype(*memory.data())>;
    for (const auto& other : chosen_.named) {
      if (other.label == label)
        throw std::invalid_argument("curail: two buffers of a trace are both named '" + label + "'");
    }
    std::size_t bytes = memory.size() * sizeof(element);
    if constexpr (requires { memory.pitch_bytes(); })
      bytes = bytes == 0 ? 0 : memory.size() / memory.shape().x * memory.pitch_bytes();
    chosen_.named.push_back({std::move(label), reinterpret_cast<std::uintptr_t>(memory.data()), bytes,
                             detail::element_type::of<element>()});
    return *this;
  }

  /// The element type of a __shared__ or __device__ variable, by its name in the source, or of "dynamic shared".
  template <class T>
  trace_options& type(const std::string& variable) {
    chosen_.types.insert_or_assign(variable, detail::element_type::of<T>());
    return *this;
  }

  /// Records this block, and others chosen so; by default, all.
  trace_options& block(unsigned x, unsigned y = 0, unsigned z = 0) {
    chosen_.blocks.push_back({x, y, z});
    return *this;
  }

  /// Recording ends after this many accesses and phases; 10,000 by default.
  trace_options& max_events(std::size_t count) noexcept {
    chosen_.max_events = count;
    return *this;
  }

  /// A larger memory is shown from the first cell that the block touches; 64 by default.
  trace_options& max_cells(std::size_t count) noexcept {
    chosen_.max_cells = count;
    return *this;
  }

 private:
  template <class Work>
  friend trace record(const trace_options& options, Work&& work);

  detail::trace_settings chosen_;
};

/// Finishes earlier work, calls work(), and records the kernels that it launches. What race detection finds in them is
/// left for the next wait, so a faulty kernel can be traced.
template <class Work>
[[nodiscard]] trace record(const trace_options& options, Work&& work) {
  trace recorded;
  recorded.cut = detail::record_trace(options.chosen_, [&] { std::forward<Work>(work)(); }, recorded.blocks);
  return recorded;
}

}  // namespace curail::sim

#endif
