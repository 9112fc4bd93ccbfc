#include <future>

#include "support/staging.hpp"

namespace staging_test {

using support::eager_staging;

TEST_CASE("staged copies are exact around every threshold") {
  support::generator random(22);
  for (const unsigned threads : {1U, 2U, 5U}) {
    const eager_staging staging(threads);
    const std::size_t slot = eager_staging::slot;
    for (const std::size_t edge :
         {eager_staging::threshold, 2 * slot, 3 * slot, threads * slot * 4, threads * slot * 8, 41 * slot}) {
      for (const std::size_t bytes : {edge - 1, edge, edge + 1}) {
        CAPTURE(threads);
        CAPTURE(bytes);
        REQUIRE(support::survives_round_trip(bytes, random.between(0, 15), random));
      }
    }
  }
}

TEST_CASE("so they are with the default slots, as threads join") {
  support::generator random(23);
  cr::staging_options options;
  if (cr::is_simulated) options.threshold_bytes /= 8;
  options.threads = 3;
  options.bytes_per_new_thread = 2 * options.threshold_bytes;
  cr::set_staging(options);
  for (const std::size_t bytes : {options.threshold_bytes - 1, options.threshold_bytes, options.threshold_bytes + 1,
                                  (2 * options.threshold_bytes) + 4097}) {
    CHECK(support::survives_round_trip(bytes, 3, random));
  }
  cr::release_staging();
  CHECK(support::survives_round_trip(options.threshold_bytes + 5, 1, random));
  cr::set_staging({});
}

TEST_CASE("a large vector is made while other threads copy and release the staging threads") {
  const eager_staging staging(4);
  support::generator random(25);
  const auto values = random.values<int>(3 << 19);
  const cr::device_buffer<int> cells(values);
  const auto downloads_are_right = [&] {
    bool right = true;
    for (int round = 0; round < 3; ++round) {
      right &= cells.to_vector() == values;
      cr::release_staging();
    }
    return right;
  };
  auto other = std::async(std::launch::async, downloads_are_right);
  CHECK(downloads_are_right());
  CHECK(other.get());
}

TEST_CASE("a copy in stripes writes its range and nothing beside it") {
  support::generator random(24);
  for (int round = 0; round < 300; ++round) {
    const std::size_t bytes = random.between(0, 40'000);
    const std::size_t source_offset = random.between(0, 63);
    const std::size_t offset = random.between(0, 63);
    const auto source = random.values<char>(source_offset + bytes + 1);
    auto written = random.values<char>(offset + bytes + 64);
    auto expected = written;
    std::copy_n(&source[source_offset], bytes, &expected[offset]);
    cr::detail::copy_in_stripes(&written[offset], &source[source_offset], bytes,
                                round % 2 == 0 ? cr::detail::stores::cached : cr::detail::stores::streaming);
    CAPTURE(round);
    REQUIRE(written == expected);
  }
}

TEST_CASE("the options are bounded") {
  const cr::staging_options defaults = cr::get_staging();
  CHECK(defaults.threads <= 8);
  CHECK(2 * 8 * defaults.slot_bytes <= 64U << 20);
  CHECK_REFUSED(cr::set_staging({65}), "65 staging threads", "64");
  CHECK_REFUSED(cr::set_staging({2, 100}), "100 bytes is outside 4096");
  CHECK(cr::get_staging().slot_bytes == defaults.slot_bytes);
}

}  // namespace staging_test
