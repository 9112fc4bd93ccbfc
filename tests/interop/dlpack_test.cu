#include <cstdint>
#include <curail/interop/dlpack.hpp>
#include <vector>

#include "support/support.cuh"

namespace dlpack_test {

using cr::detail::code_of;
static_assert(code_of<bool>().code == kDLBool && code_of<long>().code == kDLInt &&
              code_of<unsigned char>().code == kDLUInt && code_of<double>().code == kDLFloat);

TEST_CASE("a tensor goes out and comes back without a copy, and its deleter frees it") {
  cr::device_tensor<float, 2> matrix({2, 3}, {1, 2, 3, 4, 5, 6});
  const float* const data = matrix.data();
  DLManagedTensorVersioned* const sent = cr::to_dlpack(std::move(matrix));
  const DLTensor& plain = sent->dl_tensor;
  CHECK((sent->version.major == 1 && sent->flags == 0 && plain.data == data && plain.byte_offset == 0));
  CHECK((plain.device.device_type == kDLCUDA && plain.device.device_id == 0 && plain.ndim == 2));
  CHECK((plain.dtype.code == kDLFloat && plain.dtype.bits == 32 && plain.dtype.lanes == 1));
  CHECK((plain.shape[0] == 2 && plain.shape[1] == 3 && plain.strides[0] == 3 && plain.strides[1] == 1));
  const auto view = cr::from_dlpack<float, 2>(*sent);
  CHECK((view.data() == data && cr::to_vector(view.select(1, 1)) == std::vector<float>{2, 5}));
  sent->deleter(sent);
  CHECK_REFUSED(cr::to_vector(view), "freed");

  DLManagedTensorVersioned* const empty = cr::to_dlpack(cr::device_tensor<int, 2>({0, 3}));
  CHECK((empty->dl_tensor.device.device_id == 0 && cr::from_dlpack<int, 2>(*empty).extents() == cr::extents{0, 3}));
  empty->deleter(empty);
}

TEST_CASE("strides, their absence and byte_offset are honoured, and a mismatch names both values") {
  cr::device_buffer<int> cells{0, 1, 2, 3, 4, 5, 6};
  std::int64_t shape[] = {2, 3}, strides[] = {-1, 2};
  const DLManagedTensorVersioned good{
      {1, 0}, nullptr, nullptr, 0, {cells.data(), {kDLCUDA, 0}, 2, {kDLInt, 32, 1}, shape, nullptr, 4}};
  const auto read = [&](auto change) {
    DLManagedTensorVersioned given = good;
    change(given, given.dl_tensor);
    return cr::to_vector(cr::from_dlpack<int, 2>(given));
  };
#define READ_WITH(change) read([&]([[maybe_unused]] auto& managed, [[maybe_unused]] DLTensor& tensor) { (change); })
  CHECK(cr::to_vector(cr::from_dlpack<int, 2>(good.dl_tensor)) == std::vector{1, 2, 3, 4, 5, 6});
  CHECK(cr::from_dlpack<int, 2>(DLManagedTensor{good.dl_tensor, nullptr, nullptr}).data() == cells.data() + 1);
  CHECK(READ_WITH(tensor.strides = strides) == std::vector{1, 3, 5, 0, 2, 4});
  std::int64_t as_from_cupy[] = {(1LL << 62) - 1, 2}, expanded[] = {0, 1};
  CHECK(READ_WITH(tensor.strides = as_from_cupy) == std::vector{1, 3, 5, 0, 2, 4});
  CHECK_REFUSED(READ_WITH(tensor.strides = expanded), "may alias along axis 0");
  CHECK_REFUSED(READ_WITH(managed.flags = DLPACK_FLAG_BITMASK_IS_COPIED), "is a copy");
  cr::pinned_buffer<int> pinned{6, 5, 4, 3, 2, 1, 0};
  CHECK(READ_WITH((tensor.device.device_type = kDLCPU, tensor.data = pinned.data())) == std::vector{5, 4, 3, 2, 1, 0});
  CHECK_REFUSED(READ_WITH(tensor.device.device_type = kDLCPU), "is on the CPU", "wants a CUDA device");
  CHECK_REFUSED(READ_WITH(tensor.device.device_type = kDLROCM), "device type 10", "wants a CUDA device");
  CHECK_REFUSED(READ_WITH(tensor.device.device_id = 3), "CUDA device 3", "device 0");
  CHECK_REFUSED(READ_WITH(tensor.dtype.code = kDLUInt), "elements of uint32", "wants int32");
  CHECK_REFUSED(READ_WITH((tensor.dtype = {kDLBfloat, 16, 1})), "elements of bfloat16");
  CHECK_REFUSED(READ_WITH(tensor.dtype.lanes = 4), "has 4 lanes", "wants 1 lane");
  CHECK_REFUSED(READ_WITH(tensor.ndim = 1), "has rank 1", "wants rank 2");
  CHECK_REFUSED(READ_WITH(tensor.byte_offset = 2), "aligned to 2 bytes", "need 4");
  CHECK_REFUSED(READ_WITH(tensor.shape = strides), "extents (-1, 2)");
  CHECK_REFUSED(READ_WITH(tensor.shape = nullptr), "null shape");
  CHECK_REFUSED(READ_WITH(tensor.data = nullptr), "a null pointer cannot hold 6");
  CHECK_REFUSED(READ_WITH(managed.version.major = 2), "version 2.0", "wants version 1");
  CHECK_REFUSED(READ_WITH(managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY), "is read-only", "wants a writable one");
  DLManagedTensorVersioned read_only = good;
  read_only.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  CHECK(cr::from_dlpack<const int, 2>(read_only).size() == 6);
}

}  // namespace dlpack_test
