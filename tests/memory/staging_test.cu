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

TEST_CASE("the options are bounded") {
  const cr::staging_options defaults = cr::get_staging();
  CHECK(defaults.threads <= 8);
  CHECK(2 * 8 * defaults.slot_bytes <= 64U << 20);
  CHECK_REFUSED(cr::set_staging({65}), "65 staging threads", "64");
  CHECK_REFUSED(cr::set_staging({2, 100}), "100 bytes is outside 4096");
  CHECK(cr::get_staging().slot_bytes == defaults.slot_bytes);
}

}  // namespace staging_test
