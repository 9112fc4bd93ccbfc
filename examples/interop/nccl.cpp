// Sums one buffer from each device into all of them.
#include <nccl.h>

#include <cstddef>
#include <curail/curail.hpp>
#include <stdexcept>
#include <vector>

#include "show.hpp"

namespace cr = curail;

static void check_nccl(ncclResult_t status) {
  if (status != ncclSuccess) throw std::runtime_error(ncclGetErrorString(status));
}

struct participant {
  cr::stream stream;
  cr::device_buffer<int> values{1, 2, 3};
  cr::device_buffer<int> sums{0, 0, 0};
};

int main() {
  std::vector<participant> all;
  for (const cr::device gpu : cr::devices()) {
    const cr::device_guard on(gpu);
    all.emplace_back();
  }
  const int count = cr::device_count();
  std::vector<ncclComm_t> links(all.size());
  check_nccl(ncclCommInitAll(links.data(), count, nullptr));

  check_nccl(ncclGroupStart());
  for (std::size_t i = 0; i < all.size(); ++i) {
    auto& [stream, values, sums] = all[i];
    check_nccl(ncclAllReduce(values.data(), sums.data(), values.size(), ncclInt, ncclSum, links[i], stream.get()));
  }
  check_nccl(ncclGroupEnd());

  for (const participant& each : all) expect("sums", each.sums.to_vector(), {count, 2 * count, 3 * count});
  for (ncclComm_t link : links) check_nccl(ncclCommDestroy(link));
}
