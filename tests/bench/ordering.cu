// What the ordering rule costs where nothing conflicts, and beside waits that were written by hand.
#include <unistd.h>

#include <cmath>
#include <curail/curail.hpp>
#include <fstream>
#include <thread>

#include "comparison.hpp"

namespace cr = curail;

namespace {

/// Plain CUDA's side has streams that curail never sees.
struct raw_stream {
  raw_stream() { cr::check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  ~raw_stream() { static_cast<void>(cudaStreamDestroy(handle)); }
  raw_stream(const raw_stream&) = delete;
  raw_stream& operator=(const raw_stream&) = delete;

  cudaStream_t handle = nullptr;
};

__global__ void accumulate(cr::device_span<const int> a, cr::device_span<const int> b, cr::device_span<int> total) {
  total[0] += a[0] + b[0];
}
__global__ void plain_accumulate(const int* a, const int* b, int* total) { *total += *a + *b; }

constexpr std::size_t calls = 4096;

/// Each side has a set of its own, since data() changes what a buffer's launches keep.
struct operands {
  explicit operands(std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) buffers.emplace_back(1, 1);
  }

  void launch_all(cr::stream_ref stream) {
    const std::size_t mask = buffers.size() - 1;
    for (std::size_t i = 0; i < calls; ++i) {
      const std::size_t at = buffers.size() > 4 ? 3 * i : 0;
      cr::launch<1, 1>(stream, accumulate, buffers[at & mask], buffers[(at + 1) & mask], buffers[(at + 2) & mask]);
    }
    stream.synchronize();
  }

  void launch_plainly(cudaStream_t stream) {
    for (std::size_t index = addresses.size(); index < buffers.size(); ++index)
      addresses.push_back(buffers[index].data());
    const std::size_t mask = addresses.size() - 1;
    for (std::size_t i = 0; i < calls; ++i) {
      const std::size_t at = addresses.size() > 4 ? 3 * i : 0;
      plain_accumulate<<<1, 1, 0, stream>>>(addresses[at & mask], addresses[(at + 1) & mask],
                                            addresses[(at + 2) & mask]);
      cr::check(cudaGetLastError());
    }
    cr::check(cudaStreamSynchronize(stream));
  }

  std::vector<cr::device_buffer<int>> buffers;
  std::vector<int*> addresses;
};

template <class Work>
bench::side per_call(Work work) {
  return [work] { return bench::seconds_of(work) / calls; };
}

void ordered_launches(benchmark::State& state) {
  const cr::stream stream(cr::non_blocking);
  const raw_stream raw, plain;
  operands few(4), on_raw(4), many(4096), plain_few(4), plain_many(4096);
  const auto times = bench::medians(
      state, {per_call([&] { few.launch_all(stream); }), per_call([&] { on_raw.launch_all(raw.handle); }),
              per_call([&] { many.launch_all(stream); }), per_call([&] { plain_few.launch_plainly(plain.handle); }),
              per_call([&] { plain_many.launch_plainly(plain.handle); })});
  bench::verify(few.buffers[2].to_vector() == plain_few.buffers[2].to_vector());
  bench::verify(many.buffers[9].to_vector() == plain_many.buffers[9].to_vector());
  bench::report_time("Launch with three spans on a `stream`", "`<<<>>>` and its check", times[0], times[3], 1.03);
  bench::report_time("The same on a raw handle", "`<<<>>>` and its check", times[1], times[3], 1.13);
  bench::report_time("The same over 4,096 buffers in turn", "`<<<>>>` and its check", times[2], times[4], 1.15);
}
COMPARISON(ordered_launches, 61);

void threads_launching(benchmark::State& state) {
  struct worker {
    cr::stream stream{cr::non_blocking};
    raw_stream plain;
    operands ours{4}, theirs{4};
  } workers[8];
  const auto together = [&](auto work) {
    return per_call([&workers, work] {
      std::vector<std::jthread> threads;
      for (worker& each : workers) threads.emplace_back(work, std::ref(each));
    });
  };
  const auto times =
      bench::medians(state, {together([](worker& own) { own.ours.launch_all(own.stream); }),
                             together([](worker& own) { own.theirs.launch_plainly(own.plain.handle); })});
  bench::report_time("One launch by each of eight threads", "`<<<>>>` and its check", times[0], times[1]);
}
COMPARISON(threads_launching, 15);

constexpr std::size_t slices = 32, slice = 2 << 20;

__global__ void stir(const unsigned* left, const unsigned* right, unsigned* out) {
  const auto i = cr::global_index();
  unsigned value = left[i] + right[i];
  for (int round = 0; round < 300; ++round) value = (value * value) + (value >> 7) + 1;
  out[i] = value;
}

/// The steps of a pipeline, through curail with no waits or through CUDA with those that `after` and `done` ask for.
template <bool ByHand>
class pipeline {
 public:
  enum lane { up, left, right, down };

  explicit pipeline(const cr::pinned_buffer<unsigned>& from)
      : output(slices * slice), input_(from), whole_(slices * slice), ring_(9) {
    for (auto& slot : ring_) slot.resize(slice);
    for (cudaEvent_t& event : events_) cr::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }
  ~pipeline() {
    for (cudaEvent_t event : events_) static_cast<void>(cudaEventDestroy(event));
  }
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;

  void in_slices() {
    for (std::size_t i = 0; i < slices; ++i) upload(up, part(i), i), done(up, i);
    for (std::size_t i = 0; i < slices; ++i)
      after(left, up, i), compute(left, part(i), part(i), part(i)), done(left, i);
    for (std::size_t i = 0; i < slices; ++i) after(down, left, i), download(down, i, part(i));
  }

  void ring_by_stage() {
    for (std::size_t i = 0; i < slices; ++i) {
      const span slot = ring_[i % 3];
      if (i >= 3) after(up, down, i - 3);
      upload(up, slot, i), done(up, i);
      after(left, up, i), compute(left, slot, slot, slot), done(left, i);
      after(down, left, i), download(down, i, slot), done(down, i);
    }
  }

  void ring_by_slot() {
    for (std::size_t i = 0; i < slices; ++i) {
      const auto on = static_cast<lane>(i % 3);
      upload(on, ring_[on], i), compute(on, ring_[on], ring_[on], ring_[on]), download(on, i, ring_[on]);
    }
  }

  void fork_and_join() {
    for (std::size_t i = 0; i < slices; ++i) {
      const span in = ring_[i % 3], one = ring_[3 + (i % 3)], other = ring_[6 + (i % 3)];
      if (i >= 3) after(up, left, i - 3);
      upload(up, in, i), done(up, i);
      after(right, up, i), compute(right, in, in, other), done(right, i);
      if (i >= 3) after(left, down, i - 3);
      after(left, up, i), compute(left, in, in, one);
      after(left, right, i), compute(left, one, other, one), done(left, i);
      after(down, left, i), download(down, i, one), done(down, i);
    }
  }

  bench::side timed(void (pipeline::*run)()) {
    return bench::timed([this, run] { (this->*run)(), cr::synchronize(); });
  }

  cr::pinned_buffer<unsigned> output;

 private:
  using span = cr::device_span<unsigned>;

  span part(std::size_t index) { return whole_.subspan(index * slice, slice); }

  void copy(lane on, span to, cr::device_span<const unsigned> from) {
    if constexpr (!ByHand) return cr::memcpy_async(streams_[on].own, to, from);
    cr::check(cudaMemcpyAsync(address(to), address(from), to.size_bytes(), cudaMemcpyDefault, raw_[on].handle));
  }
  void upload(lane on, span to, std::size_t index) { copy(on, to, input_.subspan(index * slice, slice)); }
  void download(lane on, std::size_t index, span from) { copy(on, output.subspan(index * slice, slice), from); }

  void compute(lane on, span first, span second, span out) {
    if constexpr (!ByHand) return cr::launch<slice / 256, 256>(streams_[on].own, stir, first, second, out);
    stir<<<slice / 256, 256, 0, raw_[on].handle>>>(address(first), address(second), address(out));
  }

  void done(lane on, std::size_t index) {
    if constexpr (ByHand) cr::check(cudaEventRecord(events_[(on * slices) + index], raw_[on].handle));
  }
  void after(lane on, lane other, std::size_t index) {
    if constexpr (ByHand) cr::check(cudaStreamWaitEvent(raw_[on].handle, events_[(other * slices) + index]));
  }

  template <class T>
  static T* address(cr::device_span<T> view) {
    return cr::unordered(view).data();
  }

  const cr::pinned_buffer<unsigned>& input_;
  cr::device_buffer<unsigned> whole_;
  std::vector<cr::device_buffer<unsigned>> ring_;
  struct {
    const cr::stream own{cr::non_blocking};
  } streams_[4];
  raw_stream raw_[4];
  cudaEvent_t events_[4 * slices]{};
};

void pipelines(benchmark::State& state) {
  using ours = pipeline<false>;
  using theirs = pipeline<true>;
  const cr::pinned_buffer<unsigned> input(bench::random_values<unsigned>(slices * slice, 1));
  ours by_rule(input);
  theirs by_hand(input);
  const auto which = state.range(0);
  const std::vector<bench::side> sides[] = {
      {by_rule.timed(&ours::in_slices), by_hand.timed(&theirs::in_slices)},
      {by_rule.timed(&ours::ring_by_stage), by_hand.timed(&theirs::ring_by_stage),
       by_hand.timed(&theirs::ring_by_slot)},
      {by_rule.timed(&ours::fork_and_join), by_hand.timed(&theirs::fork_and_join)}};
  const auto times = bench::medians(state, sides[which]);
  bench::verify(std::equal(by_rule.output.begin(), by_rule.output.end(), by_hand.output.begin()));
  const char* const shapes[] = {"one buffer in slices", "a ring of three buffers", "a fork and a join"};
  bench::report_time(std::string("Pipeline of 32 chunks of 8 MiB, ") + shapes[which], "waits by hand", times[0],
                     *std::min_element(times.begin() + 1, times.end()), 1.03);
}
COMPARISON(pipelines, 31)->DenseRange(0, 2);

template <class Cells>
[[gnu::noinline]] void update_on_host(Cells& cells, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) cells[i] = (3 * cells[i]) + 1;
}

void host_loop(benchmark::State& state) {
  cr::managed_buffer<unsigned> cells(1 << 16), plain(1 << 16);
  unsigned* const pointer = plain.data();
  const auto times = bench::medians(state, {bench::timed([&] { update_on_host(cells, cells.size()); }),
                                            bench::timed([&] { update_on_host(pointer, plain.size()); })});
  bench::verify(cells[9] == plain[9]);
  bench::report_time("Host loop over 65,536 managed elements", "a pointer", times[0], times[1], 1.1);
}
COMPARISON(host_loop, 1001);

double resident_mebibytes() {
  double all = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

/// Two streams, each with scattered slices of its own and now and then the other's, and no wait by the host.
void ten_million_launches(benchmark::State& state) {
  const cr::stream streams[] = {cr::stream(cr::non_blocking), cr::stream(cr::non_blocking)};
  cr::device_buffer<int> halves[] = {cr::device_buffer<int>(1 << 20), cr::device_buffer<int>(1 << 20)};
  const cr::device_buffer<int> one{1};
  std::minstd_rand engine;
  const auto run = [&](int count) {
    return bench::seconds_of([&] {
             for (int i = 0; i < count; ++i) {
               const int half = (i + (i % 5000 == 0 ? 1 : 0)) % 2;
               cr::launch<1, 1>(streams[i % 2], accumulate, one, one, halves[half].subspan(engine() % (1 << 20), 1));
             }
           }) /
           count;
  };
  for ([[maybe_unused]] auto iteration : state) {
    const double first = run(1'000'000), before = resident_mebibytes(), rest = run(9'000'000);
    const long grown = std::lround(1024 * (resident_mebibytes() - before));
    state.SetIterationTime(rest);
    bench::report_time(
        "Nine million more launches on slices, which add " + std::to_string(grown) + " KiB to the process",
        "the first million", rest, first);
  }
  long total = 0;
  for (const auto& half : halves) {
    for (const int cell : half.to_vector()) total += cell;
  }
  bench::verify(total == 20'000'000);
}
COMPARISON(ten_million_launches, 1);

}  // namespace
