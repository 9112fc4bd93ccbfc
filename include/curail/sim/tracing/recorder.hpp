// Builds a trace from the accesses that an executor tells it of.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/sim/detect/shadow.hpp>
#include <curail/sim/model/work.hpp>
#include <curail/sim/runtime/indices.hpp>
#include <curail/sim/tracing/trace_data.hpp>
#include <map>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace curail::sim {
namespace detail {

struct element_type {
  /// A vector such as float4 is shown by its components, and any other struct as the widest integers that it is aligned
  /// to.
  template <class T>
  static element_type of() noexcept {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      return {sizeof(T), [](const unsigned char* bytes) {
                T value;
                std::memcpy(&value, bytes, sizeof value);
                return static_cast<long double>(value);
              }};
    } else if constexpr (requires { requires sizeof(T) % sizeof(T::x) == 0; }) {
      return of<decltype(T::x)>();
    } else {
      return integer(alignof(T));
    }
  }

  static element_type integer(std::size_t bytes) noexcept {
    if (bytes == 8) return of<std::int64_t>();
    if (bytes % 4 == 0) return of<std::int32_t>();
    return bytes == 2 ? of<std::int16_t>() : of<std::uint8_t>();
  }

  std::size_t bytes;
  long double (*decode)(const unsigned char*);
};

class recorder;

}  // namespace detail

/// Says what `record` keeps, and how it names memory. Each setter returns the options, so that calls chain.
class trace_options {
 public:
  /// Gives a name and an element type to a buffer, a span or a device_value. A vector such as float4 is shown by its
  /// components, and other structs and unnamed memory as integers. Throws std::invalid_argument if the name is taken.
  template <class Memory>
  trace_options& name(std::string label, const Memory& memory) {
    using element = std::remove_cvref_t<decltype(*memory.data())>;
    const bool taken =
        std::any_of(named_.begin(), named_.end(), [&](const named& other) { return other.label == label; });
    if (taken) throw std::invalid_argument("curail: two buffers of a trace are both named '" + label + "'");
    std::size_t bytes = memory.size() * sizeof(element);
    if constexpr (requires { memory.pitch_bytes(); })
      bytes = bytes == 0 ? 0 : memory.size() / memory.shape().x * memory.pitch_bytes();
    named_.push_back({std::move(label), detail::address_of(memory.data()), bytes, detail::element_type::of<element>()});
    return *this;
  }

  /// The element type of a __shared__ or __device__ variable, by its name in the source, or of "dynamic shared".
  template <class T>
  trace_options& type(const std::string& variable) {
    types_.insert_or_assign(variable, detail::element_type::of<T>());
    return *this;
  }

  /// Records this block, and others chosen so; by default, all.
  trace_options& block(unsigned x, unsigned y = 0, unsigned z = 0) {
    blocks_.push_back({x, y, z});
    return *this;
  }

  /// Recording ends after this many accesses and phases; 10,000 by default.
  trace_options& max_events(std::size_t count) noexcept {
    max_events_ = count;
    return *this;
  }

  /// A larger memory is shown from the first cell that the block touches; 64 by default.
  trace_options& max_cells(std::size_t count) noexcept {
    max_cells_ = count;
    return *this;
  }

 private:
  friend class detail::recorder;

  struct named {
    std::string label;
    std::uintptr_t first;
    std::size_t bytes;
    detail::element_type type;
  };

  std::vector<named> named_;
  std::map<std::string, detail::element_type> types_;
  std::vector<uint3> blocks_;
  std::size_t max_events_ = 10'000;
  std::size_t max_cells_ = 64;
};

namespace detail {

/// One thread's access, for a trace.
struct recorded_access {
  const void* block;  ///< As begin_block was told.
  uint3 thread;
  access_kind kind;
  const detect::watched_memory* memory;
  std::size_t offset, bytes;
  element_type type;                 ///< If the options give none.
  std::optional<uint3> neighbour{};  ///< The block whose shared memory it is, if that is another.
};

/// One thread at a time may use it.
class recorder {
 public:
  explicit recorder(trace_options options) : options_(std::move(options)) {}

  /// `block` stands for it until its last phase ends.
  void begin_block(const void* block, const std::string& kernel, uint3 index, dim3 threads) {
    const auto is_this = [&](uint3 chosen) { return text(chosen) == text(index); };
    open_.erase(block);
    if (!options_.blocks_.empty() && std::none_of(options_.blocks_.begin(), options_.blocks_.end(), is_this)) return;
    if (!spend_event()) return;
    open_[block] = {result.blocks.size(), {}};
    result.blocks.push_back({kernel, index, threads, {traced_phase()}});
  }

  [[nodiscard]] bool follows(const void* block) const { return open_.contains(block); }

  /// Call it before the access, for a block that it follows.
  void begin_access(const recorded_access& made, const std::string& line) {
    open_block& block = open_.at(made.block);
    const auto& [name, shown] = show(block, made);
    const std::size_t offset = made.offset - shown.offset;
    auto& accesses = result.blocks[block.position].phases.back().accesses;
    for (std::size_t index = offset / shown.type.bytes;
         index * shown.type.bytes < offset + made.bytes && index < shown.count && spend_event(); ++index) {
      if (made.kind != access_kind::read) unfinished_.push_back({&accesses, accesses.size(), shown});
      accesses.push_back({made.thread, made.kind, name, index, cell(shown, index), line});
    }
  }

  /// The values of the writes so far are in memory.
  void write_done() {
    for (const auto& [accesses, position, shown] : std::exchange(unfinished_, {})) {
      (*accesses)[position].value = cell(shown, (*accesses)[position].index);
    }
  }

  void end_phase(const void* block, bool last) {
    write_done();
    const auto found = open_.find(block);
    if (found == open_.end()) return;
    auto& phases = result.blocks[found->second.position].phases;
    for (const auto& [name, shown] : found->second.shown) phases.back().after[name] = snapshot(shown);
    if (last || !spend_event()) {
      open_.erase(found);
    } else {
      phases.push_back({phases.back().after, {}, {}});
    }
  }

  trace result;

 private:
  /// A named range, or else a whole allocation or variable.
  struct shown_memory {
    const detect::watched_memory* memory;
    std::size_t offset;
    std::size_t count;
    element_type type;
    std::size_t first_cell;
  };

  struct open_block {
    std::size_t position;
    std::map<std::string, shown_memory> shown;
  };

  bool spend_event() noexcept {
    if (events_ == options_.max_events_) {
      result.cut = true;
      return false;
    }
    ++events_;
    return true;
  }

  /// At its first access, a memory is also added to the block's earlier phases, in which the block left it alone.
  const std::pair<const std::string, shown_memory>& show(open_block& block, const recorded_access& placed) {
    const detect::memory_label& memory = placed.memory->label;
    std::string name = memory.name;
    shown_memory shown{placed.memory, 0, memory.bytes, placed.type, 0};
    const auto named = std::find_if(options_.named_.begin(), options_.named_.end(), [&](const auto& range) {
      return memory.first + placed.offset - range.first < range.bytes;
    });
    if (named != options_.named_.end()) {
      name = named->label;
      const std::size_t offset = named->first - memory.first;
      shown = {placed.memory, offset, (std::min)(named->bytes, memory.bytes - offset), named->type, 0};
    } else if (name.empty()) {
      name = "buffer " + std::to_string(numbers_.try_emplace(memory.first, numbers_.size() + 1).first->second);
    } else if (options_.types_.contains(name)) {
      shown.type = options_.types_.at(name);
    }
    if (placed.neighbour) name += " of block " + text(*placed.neighbour);
    while (block.shown.contains(name) && block.shown.at(name).memory != placed.memory) name += "'";
    shown.count /= shown.type.bytes;
    if (shown.count > options_.max_cells_) shown.first_cell = (placed.offset - shown.offset) / shown.type.bytes;

    const auto [entry, is_new] = block.shown.try_emplace(name, shown);
    for (traced_phase& phase : result.blocks[block.position].phases) {
      if (is_new) phase.before[name] = phase.after[name] = snapshot(shown);
    }
    return *entry;
  }

  traced_memory snapshot(const shown_memory& shown) {
    traced_memory window{shown.memory->label.is_shared, shown.first_cell, {}};
    const std::size_t end = (std::min)(shown.count, shown.first_cell + options_.max_cells_);
    for (std::size_t index = shown.first_cell; index < end; ++index) window.cells.push_back(cell(shown, index));
    if (window.cells.size() != shown.count) result.cut = true;
    return window;
  }

  static std::optional<long double> cell(const shown_memory& shown, std::size_t index) {
    const std::size_t offset = shown.offset + (index * shown.type.bytes);
    if (shown.memory->written != nullptr && shown.memory->written[offset] == 0) return std::nullopt;
    return shown.type.decode(shown.memory->contents + offset);
  }

  struct unfinished_write {
    std::vector<traced_access>* accesses;
    std::size_t position;
    shown_memory shown;
  };

  trace_options options_;
  std::size_t events_ = 0;
  std::map<const void*, open_block> open_;
  std::map<std::uintptr_t, std::size_t> numbers_;
  std::vector<unfinished_write> unfinished_;
};

}  // namespace detail
}  // namespace curail::sim
