// Times the sides of a comparison in turn, so that drift hits them alike, and collects a table of ratios of medians.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// Returns the seconds that one run took.
using side = std::function<double()>;

template <class Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work>
side timed(Work work) {
  return [work] { return seconds_of(work); };
}

/// The median of each side, after one run to warm up. The order is shuffled for each round, since a side finds the
/// caches as the one before left them.
inline std::vector<double> medians(benchmark::State& state, const std::vector<side>& sides) {
  std::vector<std::vector<double>> samples(sides.size());
  for (const side& each : sides) each();
  std::vector<std::size_t> order(sides.size());
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand engine;
  for ([[maybe_unused]] auto iteration : state) {
    std::shuffle(order.begin(), order.end(), engine);
    for (const std::size_t next : order) samples[next].push_back(sides[next]());
    state.SetIterationTime(samples[0].back());
  }
  std::vector<double> middle;
  for (std::vector<double>& times : samples) {
    std::sort(times.begin(), times.end());
    middle.push_back(times[times.size() / 2]);
  }
  return middle;
}

inline void verify(bool right) {
  if (!right) throw std::logic_error("a benchmark computed a wrong result");
}

template <class T>
std::vector<T> random_values(std::size_t count, unsigned seed) {
  std::minstd_rand engine(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(engine() >> 12);
  return values;
}

inline std::string table;

inline std::string duration_text(double seconds) {
  char text[32];
  const char* unit = "ms";
  double value = seconds * 1e3;
  for (const char* smaller : {"us", "ns"}) {
    if (value < 1) value *= 1e3, unit = smaller;
  }
  static_cast<void>(std::snprintf(text, sizeof text, "%.4g %s", value, unit));
  return text;
}

inline void add_row(const std::string& work, const char* against, double ours, double theirs, bool as_speed,
                    double target) {
  const double ratio = as_speed ? theirs / ours : ours / theirs;
  char goal[40] = "";
  if (target != 0) {
    const bool met = as_speed ? ratio >= target : ratio <= target;
    static_cast<void>(
        std::snprintf(goal, sizeof goal, "%s %g%s", as_speed ? "at least" : "at most", target, met ? "" : ", MISSED"));
  }
  char row[300];
  static_cast<void>(std::snprintf(row, sizeof row, "| %s | %s | %s | %s | %.3f x the %s | %s |\n", work.c_str(),
                                  duration_text(ours).c_str(), against, duration_text(theirs).c_str(), ratio,
                                  as_speed ? "speed" : "time", goal));
  table += row;
}

inline void report_speed(const std::string& work, const char* against, double ours, double theirs, double least = 0) {
  add_row(work, against, ours, theirs, true, least);
}

inline void report_time(const std::string& work, const char* against, double ours, double theirs, double most = 0) {
  add_row(work, against, ours, theirs, false, most);
}

}  // namespace bench

#define COMPARISON(function, rounds) BENCHMARK(function)->UseManualTime()->Iterations(rounds)
