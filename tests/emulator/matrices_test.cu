// Products of small whole numbers, which are exact in any order.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "emulator/support.cuh"

namespace matrices_test {

using plain::cells, plain::tabulate;

int left_at(int row, int term) { return ((row * 7) + (term * 3)) % 5 - 2; }
int right_at(int term, int column) { return ((term * 5) + (column * column)) % 7 - 3; }

int product_at(int row, int column, int terms) {
  int sum = 0;
  for (int term = 0; term < terms; ++term) sum += left_at(row, term) * right_at(term, column);
  return sum;
}

namespace wmma = nvcuda::wmma;

constexpr int stride = 48;

template <class Element, class Held, class Sum, int M, int N, int K, class Layout>
__global__ void multiply(const Element* left, const Element* right, Sum* out, wmma::layout_t layout) {
  wmma::fragment<wmma::matrix_a, M, N, K, Held, Layout> a;
  wmma::fragment<wmma::matrix_b, M, N, K, Held, Layout> b;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> c;
  wmma::load_matrix_sync(a, left, stride);
  wmma::load_matrix_sync(b, right, stride);
  wmma::load_matrix_sync(c, out, stride, layout);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, stride, layout);
}

template <class Element, class Sum, int M, int N, int K, class Held = Element>
void check_product() {
  for (const bool by_rows : {true, false}) {
    const cells<Element> left(stride * stride), right(stride * stride);
    const cells<Sum> out(stride * stride);
    const auto at = [=](int row, int column) { return by_rows ? (row * stride) + column : (column * stride) + row; };
    for (int i = 0; i < 32 * 32; ++i) {
      left[at(i / 32, i % 32)] = static_cast<Element>(static_cast<float>(left_at(i / 32, i % 32)));
      right[at(i / 32, i % 32)] = static_cast<Element>(static_cast<float>(right_at(i / 32, i % 32)));
      out[at(i / 32, i % 32)] = static_cast<Sum>(static_cast<float>(i));
    }
    (by_rows ? multiply<Element, Held, Sum, M, N, K, wmma::row_major>
             : multiply<Element, Held, Sum, M, N, K, wmma::col_major>)<<<1, 32>>>(
        left, right, out, by_rows ? wmma::mem_row_major : wmma::mem_col_major);
    out.results();
    CHECK(tabulate(32 * 32, [&](int i) { return static_cast<int>(static_cast<float>(out[at(i / 32, i % 32)])); }) ==
          tabulate(32 * 32, [](int i) { return i + (i / 32 < M && i % 32 < N ? product_at(i / 32, i % 32, K) : 0); }));
  }
}

TEST_CASE("wmma, by rows and by columns") {
  check_product<__half, float, 16, 16, 16>();
  check_product<__half, __half, 32, 8, 16>();
  check_product<__nv_bfloat16, float, 8, 32, 16>();
  check_product<float, float, 16, 16, 8, wmma::precision::tf32>();
  check_product<signed char, int, 16, 16, 16>();
  check_product<double, double, 8, 8, 4>();
}

/// `right` is held by rows if `Transposes`, and else by columns.
template <bool Transposes>
__global__ void multiply_by_hand(const __half* left, const __half* right, float* out) {
  alignas(16) __shared__ __half staged[16 * 16 + 16 * 8];
  const unsigned lane = threadIdx.x;
  for (unsigned i = lane; i < 384; i += 32) staged[i] = i < 256 ? left[i] : right[i - 256];
  __syncwarp();
  const auto base = static_cast<unsigned>(__cvta_generic_to_shared(staged));
  unsigned a[4], b[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
               : "r"(base + (lane % 16 * 32) + (lane / 16 * 16))
               : "memory");
  if (Transposes) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(b[0]), "=r"(b[1])
                 : "r"(base + 512 + (lane % 16 * 16))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(b[0]), "=r"(b[1])
                 : "r"(base + 512 + (lane % 8 * 32) + (lane / 8 % 2 * 16))
                 : "memory");
  }
  float c[4]{};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  for (unsigned i = 0; i < 4; ++i) out[(((lane / 4) + (i / 2 * 8)) * 8) + (lane % 4 * 2) + (i % 2)] = c[i];
}

TEST_CASE("ldmatrix and mma have the manual's layouts") {
  for (const bool transposes : {false, true}) {
    const cells<__half> left(256), right(128);
    const cells<float> out(128);
    for (int i = 0; i < 256; ++i) left[i] = left_at(i / 16, i % 16);
    for (int i = 0; i < 128; ++i) right[i] = transposes ? right_at(i / 8, i % 8) : right_at(i % 16, i / 16);
    (transposes ? multiply_by_hand<true> : multiply_by_hand<false>)<<<1, 32>>>(left, right, out);
    CHECK(out.results() == tabulate(128, [](int i) { return static_cast<float>(product_at(i / 8, i % 8, 16)); }));
  }
}

}  // namespace matrices_test
