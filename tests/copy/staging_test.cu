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

TEST_CASE("so are those of parts of a volume, on either side") {
  const eager_staging staging(3);
  support::generator random(29);
  for (int round = 0; round < 40; ++round) {
    const cr::shape part{random.between(1, 700), random.between(1, 30), random.between(1, 6)};
    const cr::shape whole{part.x + random.between(0, 9), part.y + random.between(0, 2), part.z + 1};
    const cr::coord<3> corner{whole.x - part.x, whole.y - part.y, 1};
    const auto values = random.values<int>(part.size());
    std::vector<int> wanted(whole.size(), 7);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t row = i / part.x;
      wanted[((((row / part.y) + 1) * whole.y + corner.y + (row % part.y)) * whole.x) + corner.x + (i % part.x)] =
          values[i];
    }
    cr::device_buffer<int> cells(whole.size(), 7);
    const auto on_device = cr::device_view(cells, whole).subview(corner, part);
    cr::memcpy(on_device, values);
    CAPTURE(round);
    REQUIRE(cells.to_vector() == wanted);

    std::vector<int> back(values.size());
    cr::memcpy(back, on_device);
    REQUIRE(back == values);

    std::vector<int> padded(whole.size(), 7);
    const auto on_host = cr::host_view(padded, whole).subview(corner, part);
    cr::memcpy(on_host, on_device);
    REQUIRE(padded == wanted);
    cr::device_buffer<int> dense(part.size(), 0);
    cr::memcpy(dense, on_host);
    REQUIRE(dense.to_vector() == values);
  }
}

TEST_CASE("so they are with the default slots, as staging begins") {
  support::generator random(23);
  cr::staging_options options;
  if (cr::is_simulated) options.threshold_bytes /= 8;
  options.threads = 3;
  options.bytes_per_new_thread = options.threshold_bytes / 4;
  cr::set_staging(options);
  for (const std::size_t bytes : {options.threshold_bytes - 1, options.threshold_bytes, options.threshold_bytes + 1,
                                  (2 * options.threshold_bytes) + 4097}) {
    CHECK(support::survives_round_trip(bytes, 3, random));
  }
  cr::release_staging();
  CHECK(support::survives_round_trip(options.threshold_bytes + 5, 1, random));
  cr::set_staging({});
}

TEST_CASE("the ring is set up when copies have paid for it, and grows only after many") {
  constexpr std::size_t slot = 4096, price = 3000;
  cr::set_staging({3, slot, slot, price});
  std::vector<char> host(48 * price);
  cr::device_buffer<char> device(host.size());
  const auto slots_after = [&](bool is_upload, std::size_t bytes) {
    const auto part = std::span(host).first(bytes);
    is_upload ? cr::memcpy(device.subspan(0, bytes), part) : cr::memcpy(part, device.subspan(0, bytes));
    return cr::detail::staging.ring_bytes / slot;
  };
  CHECK(slots_after(true, (8 * price) - 1) == 0);
  CHECK(slots_after(true, slot) == 1);
  cr::release_staging();
  CHECK(slots_after(false, host.size() - 6) == 0);
  CHECK(slots_after(false, host.size()) == 1);
  for (int round = 0; round < 8; ++round) CHECK(slots_after(true, 4 * slot) == 1);
  CHECK(slots_after(true, 5 * slot) == 3);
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
