// Builds a trace from what race detection sees.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <curail/sim/model/tasks.hpp>
#include <curail/sim/racecheck/detector.hpp>
#include <curail/sim/racecheck/trace_data.hpp>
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

class trace_options {
 public:
  /// Names anything with data() and size(): a buffer, a span, a device_value. Unnamed memory is shown as integers.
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

/// Listens for as long as it lives.
class recorder final : access_listener {
 public:
  explicit recorder(trace_options options) : options_(std::move(options)) { listen(this); }
  ~recorder() { listen(nullptr); }
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;

  trace finish() {
    listen(nullptr);
    return std::move(trace_);
  }

 private:
  /// A named range, or else a whole allocation or variable.
  struct shown_memory {
    const watched_memory* memory;
    std::size_t offset;
    std::size_t count;
    element_type type;
    std::size_t first_cell;
  };

  struct open_block {
    std::size_t position;
    std::map<std::string, shown_memory> shown;
  };

  /// Earlier work is not recorded, and later work is.
  void listen(access_listener* listener) {
    const machine_lock lock;
    run_device(every_device);
    if (listener != nullptr || detector().listener == this) detector().listener = listener;
  }

  bool spend_event() noexcept {
    if (events_ == options_.max_events_) {
      trace_.cut = true;
      return false;
    }
    ++events_;
    return true;
  }

  void begin_block(const block_runner& block) override {
    const auto is_this = [&](uint3 index) { return text(index) == text(block.index); };
    open_.erase(&block);
    if (!options_.blocks_.empty() && std::none_of(options_.blocks_.begin(), options_.blocks_.end(), is_this)) return;
    if (!spend_event()) return;
    open_[&block] = {trace_.blocks.size(), {}};
    trace_.blocks.push_back(
        {short_name(block.launch.symbols->name), block.index, block.launch.block, {traced_phase()}});
  }

  void begin_access(const placed_access& placed) override {
    // Static data with no symbol is the compiler's own, such as a barrier's source location.
    const auto found = open_.find(here.block);
    if (found == open_.end() || (placed.memory->owner == nullptr && placed.memory->name == memory_map::unnamed)) return;
    const auto& [name, shown] = show(found->second, placed);
    const std::size_t offset = placed.offset - shown.offset;
    const memory_access& made = placed.access;
    access_kind kind = made.writes ? access_kind::write : access_kind::read;
    if (made.kind == flavour::atomic) kind = access_kind::atomic;
    auto& accesses = trace_.blocks[found->second.position].phases.back().accesses;
    for (std::size_t index = offset / shown.type.bytes;
         index * shown.type.bytes < offset + placed.bytes && index < shown.count && spend_event(); ++index) {
      if (made.writes) unfinished_.push_back({&accesses, accesses.size(), shown});
      accesses.push_back({threadIdx, kind, name, index, cell(shown, index), source_line(made.code)});
    }
  }

  void write_done() override {
    for (const auto& [accesses, position, shown] : std::exchange(unfinished_, {})) {
      (*accesses)[position].value = cell(shown, (*accesses)[position].index);
    }
  }

  void end_phase(const block_runner& block, bool last) override {
    write_done();
    const auto found = open_.find(&block);
    if (found == open_.end()) return;
    auto& phases = trace_.blocks[found->second.position].phases;
    for (const auto& [name, shown] : found->second.shown) phases.back().after[name] = snapshot(shown);
    if (last || !spend_event()) {
      open_.erase(found);
    } else {
      phases.push_back({phases.back().after, {}, {}});
    }
  }

  /// At its first access, a memory is also added to the block's earlier phases, in which the block left it alone.
  const std::pair<const std::string, shown_memory>& show(open_block& block, const placed_access& placed) {
    const watched_memory& memory = *placed.memory;
    std::string name = memory.name;
    shown_memory shown{&memory, 0, memory.bytes, element_type::integer(placed.bytes), 0};
    const auto named = std::find_if(options_.named_.begin(), options_.named_.end(), [&](const auto& range) {
      return address_of(placed.data()) - range.first < range.bytes;
    });
    if (named != options_.named_.end()) {
      name = named->label;
      const std::size_t offset = named->first - memory.first;
      shown = {&memory, offset, (std::min)(named->bytes, memory.bytes - offset), named->type, 0};
    } else if (name.empty()) {
      name = "buffer " + std::to_string(numbers_.try_emplace(memory.first, numbers_.size() + 1).first->second);
    } else if (options_.types_.contains(name)) {
      shown.type = options_.types_.at(name);
    }
    if (memory.owner != nullptr && memory.owner != here.block) name += " of block " + text(memory.owner->index);
    while (block.shown.contains(name) && block.shown.at(name).memory != &memory) name += "'";
    shown.count /= shown.type.bytes;
    if (shown.count > options_.max_cells_) shown.first_cell = (placed.offset - shown.offset) / shown.type.bytes;

    const auto [entry, is_new] = block.shown.try_emplace(name, shown);
    for (traced_phase& phase : trace_.blocks[block.position].phases) {
      if (is_new) phase.before[name] = phase.after[name] = snapshot(shown);
    }
    return *entry;
  }

  traced_memory snapshot(const shown_memory& shown) {
    traced_memory window{shown.memory->owner != nullptr, shown.first_cell, {}};
    const std::size_t end = (std::min)(shown.count, shown.first_cell + options_.max_cells_);
    for (std::size_t index = shown.first_cell; index < end; ++index) window.cells.push_back(cell(shown, index));
    if (window.cells.size() != shown.count) trace_.cut = true;
    return window;
  }

  static std::optional<long double> cell(const shown_memory& shown, std::size_t index) {
    const std::size_t offset = shown.offset + (index * shown.type.bytes);
    if (shown.memory->written != nullptr && shown.memory->written[offset] == 0) return std::nullopt;
    return shown.type.decode(shown.memory->at(offset));
  }

  struct unfinished_write {
    std::vector<traced_access>* accesses;
    std::size_t position;
    shown_memory shown;
  };

  trace_options options_;
  trace trace_;
  std::size_t events_ = 0;
  std::map<const block_runner*, open_block> open_;
  std::map<std::uintptr_t, std::size_t> numbers_;
  std::vector<unfinished_write> unfinished_;
};

}  // namespace detail
}  // namespace curail::sim
