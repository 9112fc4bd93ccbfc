// Each mistake is compiled with its macro defined and must give exactly one error, which begins as its comment does.
// With TWINS, the correct twins must compile.
#include <array>
#include <curail/curail.hpp>
#include <span>
#include <string>
#include <vector>

namespace cr = curail;

__global__ void scale(cr::device_span<float> /*values*/, float /*factor*/) {}
__global__ void tiled(cr::block<16, 16> /*block*/) {}

template <class Parameter>
__global__ void takes(Parameter /*value*/) {}

template <std::size_t Width, std::size_t Height>
__global__ void staged() {
  __shared__ cr::shared_array<float, Width, Height> cells;
  cells[{0, 0}] = 1;
}

template <std::size_t Alignment>
__global__ void aligned() {
  cr::dynamic_shared<float, Alignment>()[0] = 1;
}

template <class Result>
__global__ void pushing(cr::append_view<float> out) {
  [[maybe_unused]] const Result added = out.push_back(1);
}

template <class T>
struct holder {
  T member;
};

void mistakes(cr::device_buffer<float>& floats, cr::device_buffer<int>& ints, const cr::device_buffer<float>& constant,
              cr::pitched_buffer<float, 2>& image, std::vector<float>& host, const cr::stream& stream,
              std::size_t count) {
  // Shapes

#ifdef MISTAKE_THREADS_1025  // a block has at most 1024 threads
  cr::launch<1, 1025>(scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch<1, 1024>(scale, floats, 2.0F);
#endif

#ifdef MISTAKE_BLOCK_32_32_2  // a block has at most 1024 threads
  cr::launch<1, dim3{32, 32, 2}>(stream, scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch<1, dim3{32, 16, 2}>(stream, scale, floats, 2.0F);
#endif

#ifdef MISTAKE_BLOCK_Z_65  // a block's z is at most 64
  cr::launch(cr::config<1, dim3{1, 1, 65}>(), scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch(cr::config<1, dim3{1, 1, 64}>(), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_GRID_Y_65536  // a grid's y and z are at most 65535
  cr::launch<dim3{1, 65536}, 1>(scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch<dim3{1, 65535}, 1>(scale, floats, 2.0F);
#endif

#ifdef MISTAKE_GRID_2_TO_32  // a grid's x is at most 2147483647
  cr::launch<(1LL << 32), 1>(scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch<(1LL << 30), 1>(scale, floats, 2.0F);
#endif

#ifdef MISTAKE_ZERO_DIMENSION  // every grid and block dimension is at least 1
  cr::launch<0, 32>(scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch<1, 32>(scale, floats, 2.0F);
#endif

#ifdef MISTAKE_COVER_ZERO_BLOCK  // every grid and block dimension is at least 1
  cr::launch(cr::cover<0>(count), scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch(cr::cover<1>(count), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_RESIDENT_2048  // a block has at most 1024 threads
  cr::launch(cr::resident<2048>(scale), scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch(cr::resident<256>(scale), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_COVER_RANK  // the block has more dimensions than what it covers
  cr::launch(cr::cover<dim3{16, 16}>(count), tiled);
#elif defined(TWINS)
  cr::launch(cr::cover<dim3{16, 16}>(cr::shape{count, count}), tiled);
#endif

#ifdef MISTAKE_DECLARED_BLOCK  // the kernel's block<...> parameter declares another block
  cr::launch<1, dim3{32, 8}>(tiled);
#elif defined(TWINS)
  cr::launch<1, dim3{16, 16}>(tiled);
#endif

#ifdef MISTAKE_DECLARED_BLOCK_COVER  // the kernel's block<...> parameter declares another block
  cr::launch(stream, cr::cover<256>(count), tiled);
#elif defined(TWINS)
  cr::launch(stream, cr::cover<dim3{16, 16}>(cr::shape{1, 1}), tiled);
#endif

#ifdef MISTAKE_DECLARED_BLOCK_ILLEGAL  // a block has at most 1024 threads
  cr::launch<1, dim3{64, 64}>(tiled);
#elif defined(TWINS)
  cr::launch<1, dim3{16, 16}>(stream, tiled);
#endif

#ifdef MISTAKE_CLUSTER_SIZE  // a cluster has 1 to 16 blocks
  cr::launch(cr::config<17, 1>().cluster<17>(), scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch(cr::config<16, 1>().cluster<16>(), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_CLUSTER_MULTIPLE  // the grid must be a multiple of the cluster
  cr::launch(cr::config<5, 1>().cluster<2>(), scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch(cr::config<6, 1>().cluster<2>(), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_DYNAMIC_SHARED_SIZE  // no device gives a block more than 232448 bytes
  cr::launch(cr::config<1, 1>().shared<float, 60'000>(), scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch(cr::config<1, 1>().shared<float, 50'000>(), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_STATIC_SHARED_SIZE  // static shared memory is at most 49152 bytes
  cr::launch<1, 1>(staged<128, 128>);
#elif defined(TWINS)
  cr::launch<1, 1>(staged<128, 96>);
#endif

#ifdef MISTAKE_SHARED_ALIGNMENT  // dynamic shared memory is aligned to a power of two up to 1024 bytes
  cr::launch<1, 1>(aligned<2048>);
#elif defined(TWINS)
  cr::launch<1, 1>(aligned<1024>);
#endif

#ifdef MISTAKE_APPENDED_AS_INT  // push_back gives a bool or a size_t
  cr::launch<1, 1>(pushing<int>, cr::appender(floats).view());
#elif defined(TWINS)
  cr::launch<1, 1>(pushing<bool>, cr::appender(floats).view());
#endif

  // Arguments

#ifdef MISTAKE_TOO_FEW  // the number of arguments is not the kernel's
  cr::launch<1, 1>(scale, floats);
#elif defined(TWINS)
  cr::launch<1, 1>(scale, floats, 1.0F);
#endif

#ifdef MISTAKE_TOO_MANY  // the number of arguments is not the kernel's
  cr::launch(cr::config(1, 1), takes<int>, 1, 2);
#elif defined(TWINS)
  cr::launch(cr::config(1, 1), takes<int>, 1);
#endif

#ifdef MISTAKE_FLOAT_BUFFER_FOR_INT_POINTER  // the argument's element type is not the parameter's
  cr::launch<1, 1>(takes<int*>, floats);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<int*>, ints);
#endif

#ifdef MISTAKE_INT_SPAN_FOR_FLOAT_SPAN  // the argument's element type is not the parameter's
  cr::launch<1, 1>(scale, ints.span(), 1.0F);
#elif defined(TWINS)
  cr::launch<1, 1>(scale, floats.span(), 1.0F);
#endif

#ifdef MISTAKE_CONST_BUFFER  // the kernel may write to a const argument
  cr::launch<1, 1>(scale, constant, 2.0F);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<cr::device_span<const float>>, constant);
#endif

#ifdef MISTAKE_CONST_POINTER  // the kernel may write to a const argument
  cr::launch<1, 1>(takes<float*>, constant.data());
#elif defined(TWINS)
  cr::launch<1, 1>(takes<const float*>, constant.data());
#endif

#ifdef MISTAKE_SIZE_T_FOR_INT  // the argument would lose width or precision
  cr::launch<1, 1>(takes<int>, count);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<int>, cr::narrow<int>(count));
#endif

#ifdef MISTAKE_DOUBLE_FOR_FLOAT  // the argument would lose width or precision
  cr::launch(cr::cover<32>(count), scale, floats, 2.0);
#elif defined(TWINS)
  cr::launch(cr::cover<32>(count), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_FLOAT_FOR_INT  // the argument would lose width or precision
  cr::launch<1, 1>(takes<long>, 2.0F);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<double>, 2);
#endif

#ifdef MISTAKE_VECTOR  // a kernel cannot reach a host container or view
  cr::launch<1, 1>(scale, host, 2.0F);
#elif defined(TWINS)
  cr::launch<1, 1>(scale, floats.subspan(0, 1), 2.0F);
#endif

#ifdef MISTAKE_STRING  // a kernel cannot reach a host container or view
  cr::launch<1, 1>(takes<std::string>, std::string("text"));
#elif defined(TWINS)
  cr::launch<1, 1>(takes<std::array<char, 4>>, std::array<char, 4>{});
#endif

#ifdef MISTAKE_HOST_SPAN  // a kernel cannot reach a host container or view
  cr::launch<1, 1>(takes<std::span<float>>, std::span(host));
#elif defined(TWINS)
  cr::launch<1, 1>(takes<cr::device_span<float>>, floats);
#endif

#ifdef MISTAKE_ARRAY_FOR_SPAN  // a kernel cannot reach a host container or view
  cr::launch<1, 1>(scale, std::array<float, 2>{}, 2.0F);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<std::array<float, 2>>, std::array<float, 2>{});
#endif

#ifdef MISTAKE_STRUCT_WITH_VECTOR  // a kernel parameter is copied as bytes
  cr::launch<1, 1>(takes<holder<std::vector<int>>>, holder<std::vector<int>>());
#elif defined(TWINS)
  cr::launch<1, 1>(takes<holder<cr::device_span<int>>>, holder<cr::device_span<int>>{ints});
#endif

#ifdef MISTAKE_OWNER_BY_VALUE  // a kernel cannot own memory
  cr::launch<1, 1>(takes<cr::device_buffer<int>>, ints);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<cr::device_span<int>>, ints);
#endif

#ifdef MISTAKE_REFERENCE_PARAMETER  // a kernel parameter cannot be a reference
  cr::launch<1, 1>(takes<const std::size_t&>, count);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<std::size_t>, count);
#endif

#ifdef MISTAKE_PITCHED_FOR_POINTER  // the argument's dimensions are not the parameter's
  cr::launch<1, 1>(takes<float*>, image);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<cr::device_view<float, 2>>, image);
#endif

#ifdef MISTAKE_POINTER_FOR_SPAN  // the argument does not convert to the kernel's parameter
  cr::launch<1, 1>(scale, floats.data(), 2.0F);
#elif defined(TWINS)
  cr::launch<1, 1>(scale, cr::device_span(floats.data(), count), 2.0F);
#endif

#ifdef MISTAKE_NULL_FOR_POINTER  // an integer is given for a pointer
  cr::launch<1, 1>(takes<float*>, 0);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<float*>, nullptr);
#endif

#ifdef MISTAKE_UNKNOWN_ATTRIBUTE  // with takes a stream_priority
  cr::launch(cr::config<1, 1>().with(-1), scale, floats, 2.0F);
#elif defined(TWINS)
  cr::launch(cr::config<1, 1>().with(cr::stream_priority{-1}), scale, floats, 2.0F);
#endif

#ifdef MISTAKE_TEMPORARY_ARGUMENT  // a temporary owner gives no view
  cr::launch<1, 1>(scale, floats.clone(), 2.0F);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<const void*>, floats);
#endif

#ifdef MISTAKE_PARAMETERS_TOO_LARGE  // a kernel's parameters total at most 32764 bytes
  cr::launch<1, 1>(takes<std::array<char, 32765>>, std::array<char, 32765>{});
#elif defined(TWINS)
  cr::launch<1, 1>(takes<std::array<char, 32764>>, std::array<char, 32764>{});
#endif

#ifdef MISTAKE_LAMBDA_AS_KERNEL  // a kernel is a __global__ function that returns void
  cr::launch<1, 1>([](int) {}, 1);
#elif defined(TWINS)
  cr::launch<1, 1>(&takes<int>, 1);
#endif

  // Memory

#ifdef MISTAKE_COPY_BETWEEN_TYPES  // a copy needs one element type on both sides
  cr::memcpy(ints, host);
#elif defined(TWINS)
  cr::memcpy(floats, host);
#endif

#ifdef MISTAKE_CONSTRUCT_FROM_OTHER_TYPE  // a copy needs one element type on both sides
  ints = cr::device_buffer<int>(host);
#elif defined(TWINS)
  floats = cr::device_buffer<float>(host);
#endif

#ifdef MISTAKE_COPY_INTO_CONST  // the destination is const
  cr::memcpy(constant, host);
#elif defined(TWINS)
  cr::memcpy(host, constant);
#endif

#ifdef MISTAKE_FILL_CONST  // the destination is const
  cr::fill(constant, 1);
#elif defined(TWINS)
  cr::fill(floats, 1);
#endif

#ifdef MISTAKE_COPY_TO_POINTER  // each side of a copy or fill is an owner
  cr::memcpy(floats.data(), host);
#elif defined(TWINS)
  cr::memcpy(cr::device_span(floats.data(), count), host);
#endif

#ifdef MISTAKE_ASYNC_FROM_TEMPORARY  // a temporary is gone before the copied data can be used
  cr::memcpy_async(stream, floats, std::vector<float>(count));
#elif defined(TWINS)
  cr::memcpy_async(stream, floats, std::span(host));
#endif

#ifdef MISTAKE_ASYNC_FILL_OF_VECTOR  // a stream cannot fill ordinary host memory
  cr::fill_async(stream, host, 1);
#elif defined(TWINS)
  cr::fill(host, 1);
#endif

#ifdef MISTAKE_HOST_INDEXES_BUFFER  // the host cannot index device memory
  host[0] = floats[0];
#elif defined(TWINS)
  host[0] = floats.to_vector()[0];
#endif

#ifdef MISTAKE_HOST_INDEXES_PITCHED  // the host cannot index device memory
  host[0] = image[{0, 0}];
#elif defined(TWINS)
  host[0] = image.to_vector()[0];
#endif

#ifdef MISTAKE_BUFFER_OF_STRINGS  // elements are copied as bytes
  static_cast<void>(cr::device_buffer<std::string>{"a", "b"}.to_vector());
#elif defined(TWINS)
  static_cast<void>(cr::device_buffer<char>{'a', 'b'}.to_vector());
#endif

#ifdef MISTAKE_SPAN_OF_TEMPORARY  // a temporary owner gives no view
  static_cast<void>(floats.clone().span());
#elif defined(TWINS)
  static_cast<void>(floats.span());
#endif

#ifdef MISTAKE_CONVERSION_OF_TEMPORARY  // a temporary owner gives no view
  [[maybe_unused]] const cr::device_view<const float, 2> view = image.clone();
#elif defined(TWINS)
  [[maybe_unused]] const cr::device_view<const float, 2> view = image;
#endif
}

__global__ void indexes(cr::tensor_view<float, 2> any, cr::tensor_view<float, 2, cr::contiguous_rows> rows) {
#ifdef MISTAKE_INDEX_COUNT  // the number of indices is not the tensor's rank
  any(0) = 1;
#elif defined(TWINS)
  any(0, 0) = 1;
#endif

#ifdef MISTAKE_ROW_OF_ANY_STRIDES  // only a tensor_view<T, Rank, contiguous_rows> has rows
  any.row(0)[0] = 1;
#elif defined(TWINS)
  rows.row(0)[0] = 1;
#endif

#ifdef MISTAKE_ROW_INDEX_COUNT  // row takes one index for each axis but the last
  rows.row(0, 0)[0] = 1;
#elif defined(TWINS)
  rows.row(0)[0] = 1;
#endif
}

void tensor_mistakes(cr::device_tensor<float, 2>& matrix, cr::device_tensor<float, 3>& box) {
#ifdef MISTAKE_RANK_9  // a tensor has 1 to 8 axes
  [[maybe_unused]] const cr::extents<9> sides;
#elif defined(TWINS)
  [[maybe_unused]] const cr::extents<8> sides;
#endif

#ifdef MISTAKE_EXTENT_COUNT  // the number of values is not the tensor's rank
  box = cr::device_tensor<float, 3>({2, 3});
#elif defined(TWINS)
  box = cr::device_tensor<float, 3>({2, 3, 4});
#endif

#ifdef MISTAKE_SELECT_LAST_AXIS  // select would leave a tensor with no axis
  static_cast<void>(matrix.view().select(0, 0).select(0, 0));
#elif defined(TWINS)
  static_cast<void>(matrix.view().select(0, 0).slice(0, 0, 1));
#endif

#ifdef MISTAKE_UNSIGNED_OFFSET  // a tensor_view's Layout is any_strides or contiguous_rows
  [[maybe_unused]] const cr::tensor_view<float, 2, cr::any_strides, unsigned> narrow;
#elif defined(TWINS)
  [[maybe_unused]] const cr::tensor_view<float, 2, cr::any_strides, int> narrow;
#endif

#ifdef MISTAKE_TENSOR_RANK  // the argument's axes are not the parameter's
  cr::launch<1, 1>(indexes, box, matrix);
#elif defined(TWINS)
  cr::launch<1, 1>(indexes, box.view().select(0, 0), matrix);
#endif

#ifdef MISTAKE_STRIDES_FOR_POINTER  // the argument's axes are not the parameter's
  cr::launch<1, 1>(takes<float*>, matrix.view());
#elif defined(TWINS)
  cr::launch<1, 1>(takes<float*>, matrix);
#endif

#ifdef MISTAKE_TENSOR_ELEMENT  // the argument's element type is not the parameter's
  cr::launch<1, 1>(takes<cr::tensor_view<int, 2>>, matrix);
#elif defined(TWINS)
  cr::launch<1, 1>(takes<cr::tensor_view<const float, 2>>, matrix);
#endif

#ifdef MISTAKE_LOOP_WITHOUT_STREAM  // a loop or a branch takes test(stream_ref, condition) and body(stream_ref)
  cr::capture_while({}, [](cr::stream_ref, cr::condition) {}, [] {});
#elif defined(TWINS)
  cr::capture_while({}, [](cr::stream_ref, cr::condition) {}, [](cr::stream_ref) {});
#endif

#ifdef MISTAKE_COPY_RANK  // a copy between tensors needs one rank on both sides
  cr::memcpy(matrix, box);
#elif defined(TWINS)
  cr::memcpy(matrix, box.span());
#endif

#ifdef MISTAKE_VIEW_OF_TEMPORARY_TENSOR  // a temporary owner gives no view
  static_cast<void>(box.clone().view());
#elif defined(TWINS)
  static_cast<void>(box.view());
#endif
}
