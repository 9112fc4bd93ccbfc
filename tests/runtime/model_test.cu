// Seeded random operations against std::vector. CURAIL_MODEL_OPERATIONS sets how many.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "support/staging.hpp"

namespace model_test {

using word = unsigned;
using owner =
    std::variant<cr::device_buffer<word>, cr::managed_buffer<word>, cr::pinned_buffer<word>, cr::stream_buffer<word>>;

/// Slow enough to be still running when the host makes its next call.
__global__ void slow_add(cr::device_span<word> cells, word value) {
  if (!cr::is_simulated) __nanosleep(20'000);
  for (const auto i : cr::grid_stride(cells.size())) cells[i] += value;
}

struct modelled {
  cr::device_span<word> span() {
    return std::visit([](auto& held) { return held.span(); }, memory);
  }

  owner memory;
  std::vector<word> model;
};

struct part {
  cr::device_span<word> real;
  std::span<word> model;
};

class machine {
 public:
  explicit machine(std::uint64_t seed) : random_(seed) {}

  void step() {
    const std::size_t choice = random_.between(0, 199);
    const auto value = static_cast<word>(random_.between(0, UINT32_MAX));
    modelled& target = pick();
    const part to = part_of(target, random_.between(0, target.model.size()));
    if (choice < 2) {
      reallocate(target, value);
    } else if (choice < 6) {
      std::swap(target, pick());
    } else if (choice < 10) {
      replay(to, value);
    } else if (choice < 16) {
      std::visit([&](auto& held) { change_size(held, target.model, value); }, target.memory);
    } else if (choice < 30) {
      const auto values = random_.values<word>(to.model.size());
      cr::memcpy(to.real, values);
      std::copy(values.begin(), values.end(), to.model.begin());
    } else if (choice < 60) {
      choice % 2 == 0 ? cr::fill(to.real, value) : cr::fill_async(next_stream(), to.real, value);
      std::fill(to.model.begin(), to.model.end(), value);
    } else if (choice < 110) {
      copy_into(to, choice % 2 == 0);
    } else if (choice < 170) {
      add(to, value, next_stream());
      for (word& cell : to.model) cell += value;
    } else {
      verify(target);
    }
  }

  std::size_t finish() {
    for (modelled& each : buffers_) verify(each);
    return wrong_;
  }

 private:
  modelled& pick() { return buffers_[random_.between(0, buffers_.size() - 1)]; }

  part part_of(modelled& whole, std::size_t count) {
    const std::size_t first = random_.between(0, whole.model.size() - count);
    return {whole.span().subspan(first, count), std::span(whole.model).subspan(first, count)};
  }

  /// The streams are blocking, so calls that name none need no more ordering than this.
  const cr::stream& next_stream() {
    const std::size_t previous = std::exchange(current_, random_.between(0, streams_.size() - 1));
    if (current_ != previous) streams_[current_].wait(streams_[previous]);
    return streams_[current_];
  }

  static void add(const part& to, word value, cr::stream_ref stream) {
    cr::launch(stream, cr::cover<64>(to.real.size()), slow_add, to.real, value);
  }

  void reallocate(modelled& target, word value) {
    const std::size_t count = random_.between(0, 5000);
    if (auto* const pooled = std::get_if<3>(&target.memory)) pooled->release_after(streams_[current_]);
    switch (value % 4) {
      case 0: target.memory = cr::device_buffer<word>(count, value); break;
      case 1: target.memory = cr::managed_buffer<word>(count, value); break;
      case 2: target.memory = cr::pinned_buffer<word>(count, value); break;
      default:
        target.memory = cr::stream_buffer<word>(next_stream(), count, pool_);
        cr::fill_async(streams_[current_], target.span(), value);
    }
    target.model.assign(count, value);
  }

  template <class Buffer>
  void change_size(Buffer& held, std::vector<word>& model, word value) {
    // A stream_buffer grows on its own stream, which comes between the last one used and the next.
    if constexpr (requires { held.stream(); }) held.stream().wait(streams_[current_]);
    const std::size_t count = random_.between(0, 5000),
                      some = random_.between(0, std::min<std::size_t>(model.size(), 500));
    const std::vector<word> front(model.begin(), model.begin() + static_cast<long>(some));
    switch (value % 7) {
      case 0: held.resize(count), model.resize(count); break;
      case 1: held.resize(count, value), model.resize(count, value); break;
      case 2: held.append(held.subspan(0, some)), model.insert(model.end(), front.begin(), front.end()); break;
      case 3: held.append(front), model.insert(model.end(), front.begin(), front.end()); break;
      case 4: held.reserve(count); break;
      case 5: held.shrink_to_fit(); break;
      default: held.clear(), model.clear();
    }
    if constexpr (requires { held.stream(); }) streams_[current_].wait(held.stream());
    wrong_ += held.size() != model.size() || held.capacity() < held.size() ? 1U : 0U;
  }

  void copy_into(const part& to, bool blocking) {
    modelled& source = pick();
    if (source.model.size() < to.model.size()) return;
    const part from = part_of(source, to.model.size());
    const auto copy = [&] {
      blocking ? cr::memcpy(to.real, from.real) : cr::memcpy_async(next_stream(), to.real, from.real);
    };
    const std::less<> below;
    const bool overlaps = below(to.model.data(), from.model.data() + from.model.size()) &&
                          below(from.model.data(), to.model.data() + to.model.size());
    if (support::message_of<cr::usage_error>(copy).empty() == overlaps) ++wrong_;
    if (!overlaps) std::copy(from.model.begin(), from.model.end(), to.model.begin());
  }

  void replay(const part& to, word value) {
    graph_.update([&](cr::stream_ref s) { add(to, value, s); });
    graph_.launch(next_stream());
    graph_.launch(next_stream());
    for (word& cell : to.model) cell += 2 * value;
  }

  void verify(modelled& target) { wrong_ += cr::to_vector(target.span()) != target.model ? 1U : 0U; }

  support::generator random_;
  cr::memory_pool pool_;
  std::array<cr::stream, 3> streams_;
  std::size_t current_ = 0;
  cr::graph graph_;
  std::array<modelled, 8> buffers_;
  std::size_t wrong_ = 0;
};

std::size_t wrong_results(std::uint64_t seed, std::size_t operations) {
  const support::eager_staging staging(2);
  machine tested(seed);
  for (std::size_t done = 0; done < operations; ++done) tested.step();
  return tested.finish();
}

TEST_CASE("random operations leave no wrong byte and no memory behind") {
  const char* const requested = std::getenv("CURAIL_MODEL_OPERATIONS");
  const std::size_t operations = requested != nullptr ? std::stoul(requested) : 4000;
  const auto free_bytes = [] {
    cr::synchronize();
    return cr::device::current().memory().free_bytes;
  };
  CHECK(wrong_results(1, 4000) == 0);  // The driver keeps some memory from the first use of each feature.
  const std::size_t before = free_bytes();
  CHECK(wrong_results(2, operations) == 0);
  const std::size_t after = free_bytes();
  MESSAGE(operations, " operations; free bytes before: ", before, ", after: ", after);
  CHECK(after >= before);
}

}  // namespace model_test
