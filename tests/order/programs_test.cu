// Draws programs with no waits but chance ones, and compares each with what it computes when run step by step.
#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <thread>
#include <variant>

#include "support/threads.hpp"

namespace programs_test {

using span = cr::device_span<unsigned>;

struct mixing {
  __host__ __device__ static unsigned mixed(unsigned old, unsigned in) { return (3 * old) + in + 1; }

  __device__ void operator()(std::size_t i) const {
    if (delay != 0) __nanosleep(delay);
    to[i] = mixed(to[i], from[i]);
  }

  cr::device_span<const unsigned> from;
  span to;
  unsigned delay;
};

__global__ void mix(cr::device_span<const unsigned> from, span to, unsigned delay) {
  mixing{from, to, delay}(threadIdx.x);
}

class program {
 public:
  program(std::uint64_t seed, const cr::device_buffer<unsigned>& constants) : random_(seed), constants_(constants) {
    for (std::size_t index = 0; index < 4; ++index) streams_.push_back(new_stream());
    cr::check(cudaStreamCreateWithFlags(&raw_stream_, cudaStreamNonBlocking));
    for (std::size_t index = 0; index < buffers; ++index) replace(index);
  }

  ~program() { static_cast<void>(cudaStreamDestroy(raw_stream_)); }
  program(const program&) = delete;
  program& operator=(const program&) = delete;

  /// Returns how many results were wrong.
  int run(int steps) {
    for (int step = 0; step < steps; ++step) {
      draw(0, 9) == 0 ? std::thread([this] { take_step(); }).join() : take_step();
    }
    for (std::size_t index = 0; index < buffers; ++index) compare({index, 0, values_[index].size()});
    return wrong_;
  }

 private:
  static constexpr std::size_t buffers = 6;
  using buffer = std::variant<cr::stream_buffer<unsigned>, cr::device_buffer<unsigned>, cr::managed_buffer<unsigned>,
                              cr::pinned_buffer<unsigned>>;
  using effect = std::function<void()>;

  struct slice {
    std::size_t buffer, first, count;
  };

  struct recorded {
    cr::graph graph;
    std::vector<effect> effects;
    std::vector<std::pair<std::size_t, int>> lives;
  };

  std::size_t draw(std::size_t lowest, std::size_t highest) { return random_.between(lowest, highest); }
  cr::stream new_stream() { return draw(0, 3) == 0 ? cr::stream() : cr::stream(cr::non_blocking); }

  cr::stream_ref draw_stream() {
    const std::size_t index = draw(0, streams_.size() + 1);
    if (index < streams_.size()) return streams_[index];
    return index == streams_.size() ? cr::stream_ref(raw_stream_) : cr::stream_ref();
  }

  slice draw_slice(std::size_t count) {
    const std::size_t index = draw(0, buffers - 1);
    used_.emplace_back(index, lives_[index]);
    return {index, draw(0, values_[index].size() - count), count};
  }

  slice draw_other_slice(const slice& taken) {
    while (true) {
      const slice next = draw_slice(taken.count);
      if (next.buffer != taken.buffer || next.first >= taken.first + taken.count ||
          taken.first >= next.first + next.count)
        return next;
    }
  }

  span view(const slice& part) {
    return std::visit([&](auto& cells) { return cells.subspan(part.first, part.count); }, buffers_[part.buffer]);
  }
  unsigned* model(const slice& part) { return &values_[part.buffer][part.first]; }

  void compare(const slice& part) {
    wrong_ += cr::to_vector(view(part)) != std::vector(model(part), model(part) + part.count) ? 1 : 0;
  }

  /// Queues a kernel, a copy or a fill, and returns what that does to the model.
  effect queue(cr::stream_ref stream) {
    const slice to = draw_slice(draw(1, 24)), from = draw_other_slice(to);
    const auto value = static_cast<unsigned>(draw(0, 1000)), delay = draw(0, 1) == 0 ? 0 : 400 * value;
    switch (draw(0, 5)) {
      case 0: cr::fill_async(stream, view(to), value); return [=, this] { std::fill_n(model(to), to.count, value); };
      case 1:
        cr::memcpy_async(stream, view(to), view(from));
        return [=, this] { std::copy_n(model(from), to.count, model(to)); };
      case 2:
        cr::launch(stream, cr::config(1, to.count), mix, constants_, view(to), delay);
        return
            [=, this] { std::for_each_n(model(to), to.count, [](unsigned& cell) { cell = mixing::mixed(cell, 5); }); };
      case 3: cr::for_each(stream, to.count, mixing{view(from), view(to), delay}); break;
      default: cr::launch(stream, cr::config(1, to.count), mix, view(from), view(to), delay);
    }
    return [=, this] { std::transform(model(to), model(to) + to.count, model(from), model(to), mixing::mixed); };
  }

  void record() {
    recorded made;
    const cr::stream branches[] = {cr::stream(cr::non_blocking), cr::stream(cr::non_blocking)};
    used_.clear();
    made.graph = cr::capture([&](cr::stream_ref on) {
      for (const cr::stream& branch : branches) branch.wait(on);
      for (std::size_t nodes = draw(1, 8); nodes != 0; --nodes) {
        const std::size_t branch = draw(0, 2);
        made.effects.push_back(queue(branch < 2 ? cr::stream_ref(branches[branch]) : on));
      }
      for (const cr::stream& branch : branches) on.wait(branch);
    });
    made.lives = used_;
    graphs_.push_back(std::move(made));
    if (graphs_.size() > 3) graphs_.pop_front();
  }

  void replay() {
    std::erase_if(graphs_, [this](const recorded& each) {
      return std::any_of(each.lives.begin(), each.lives.end(),
                         [this](auto life) { return lives_[life.first] != life.second; });
    });
    if (graphs_.empty()) return;
    const recorded& chosen = graphs_[draw(0, graphs_.size() - 1)];
    chosen.graph.launch(draw_stream());
    for (const effect& each : chosen.effects) each();
  }

  /// The first three are stream_buffers, whose end waits for nothing and so hides no race.
  void replace(std::size_t index) {
    const std::size_t count = draw(48, 64);
    if (index < 3) buffers_[index] = cr::stream_buffer<unsigned>(streams_[draw(0, 3)], count);
    if (index == 3) buffers_[index] = cr::device_buffer<unsigned>(count);
    if (index == 4) buffers_[index] = cr::managed_buffer<unsigned>(count);
    if (index == 5) buffers_[index] = cr::pinned_buffer<unsigned>(count);
    values_[index].assign(count, 0);
    ++lives_[index];
  }

  void grow(std::size_t index) {
    values_[index].resize(values_[index].size() + draw(1, 40));
    std::visit([&](auto& cells) { cells.resize(values_[index].size()); }, buffers_[index]);
    ++lives_[index];
  }

  template <std::size_t Index, class Buffer>
  void touch_on_host() {
    auto& cells = std::get<Buffer>(buffers_[Index]);
    const std::size_t at = draw(0, cells.size() - 1);
    wrong_ += std::as_const(cells)[at] != values_[Index][at] ? 1 : 0;
    if (draw(0, 1) == 0) cells[at] = ++values_[Index][at];
  }

  void take_step() {
    const std::size_t which = draw(0, 7) == 0 ? draw(3, 5) : draw(0, 2);
    switch (draw(0, 39)) {
      case 0: replace(which); break;
      case 1: grow(which); break;
      case 2: record(); break;
      case 3:
      case 4:
      case 5: replay(); break;
      case 6:
      case 7: compare(draw_slice(draw(1, 24))); break;
      case 8: touch_on_host<4, cr::managed_buffer<unsigned>>(); break;
      case 9: touch_on_host<5, cr::pinned_buffer<unsigned>>(); break;
      case 10: streams_[draw(0, 3)] = new_stream(); break;
      case 11: streams_[draw(0, 3)].wait(draw_stream()); break;
      case 12: draw_stream().synchronize(); break;
      case 13: {
        const slice to = draw_slice(draw(1, 24));
        const std::vector<unsigned> fresh = random_.values<unsigned>(to.count);
        cr::memcpy(view(to), fresh);
        std::copy(fresh.begin(), fresh.end(), model(to));
        break;
      }
      default: queue(draw_stream())();
    }
  }

  support::generator random_;
  const cr::device_buffer<unsigned>& constants_;
  std::vector<cr::stream> streams_;
  cudaStream_t raw_stream_ = nullptr;
  buffer buffers_[buffers];
  std::vector<unsigned> values_[buffers];
  int lives_[buffers]{};
  std::vector<std::pair<std::size_t, int>> used_;
  std::deque<recorded> graphs_;
  int wrong_ = 0;
};

/// CURAIL_TEST_PROGRAMS draws more.
std::uint64_t programs() {
  const char* const asked = std::getenv("CURAIL_TEST_PROGRAMS");  // NOLINT(concurrency-mt-unsafe)
  return asked != nullptr ? std::stoull(asked) : 12;
}

TEST_CASE("a random program computes what it would step by step") {
#ifdef CURAIL_RACECHECK
  static_cast<void>(cr::sim::take_findings());
#endif
  const cr::device_buffer<unsigned> constants(24, 5);
  for (std::uint64_t seed = 0; seed < programs(); ++seed) {
    CAPTURE(seed);
    REQUIRE(program(seed, constants).run(300) == 0);
  }
#ifdef CURAIL_RACECHECK
  CHECK(cr::sim::take_findings().empty());
#endif
}

TEST_CASE("so do four at once") {
  const cr::device_buffer<unsigned> constants(24, 5);
  std::atomic<int> wrong{0};
  const std::string failures = support::run_together(4, [&](int thread) {
    for (std::uint64_t seed = 0; seed < programs() / 12; ++seed) {
      wrong += program(1000 + (4 * seed) + static_cast<std::uint64_t>(thread), constants).run(300);
    }
  });
  CHECK(failures == "");
  CHECK(wrong == 0);
}

}  // namespace programs_test
