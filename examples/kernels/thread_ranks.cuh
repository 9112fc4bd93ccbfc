#pragma once

#include <cstddef>
#include <curail/curail.hpp>

namespace cr = curail;

template <int Rank>
__global__ void store_ranks(cr::device_span<std::size_t> ranks) {
  const auto i = cr::global_index<Rank>();
  ranks[i] = i;
}
