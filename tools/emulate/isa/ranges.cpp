// Loads and stores by a box of threads whose addresses are affine.
#include "emulate/isa/addresses.hpp"

namespace curail::tools::emulate {
namespace {

/// Calls move(a warp's values, their memory) for each `Width` threads, which must lie in one row and one warp.
template <class Element, unsigned Width, class Move>
void for_each_piece(const block& home, slot where, std::byte* memory, const range_access& made, Move move) {
  // In every bank, the rows of a block in lockstep are evenly spaced.
  std::byte* const rows_of_first = &home.warps[0].at<std::byte>(where);
  const std::ptrdiff_t warps_apart = &home.warps[1].at<std::byte>(where) - rows_of_first;
  const sides& block = home.warps[0].host->running.block;
  const u32 x = made.threads.first[0], y = made.threads.first[1], z = made.threads.first[2];
  // The inner loop is along y if a row is one piece.
  const bool is_narrow = made.threads.count[0] == Width;
  const u32 pieces = is_narrow ? made.threads.count[1] : made.threads.count[0] / Width,
            rows = is_narrow ? 1 : made.threads.count[1];
  const u32 threads_apart = is_narrow ? block[0] : Width;
  const s64 bytes_apart = is_narrow ? made.offsets.strides[1] : Width * made.offsets.strides[0];
  for (u32 layer = z; layer < z + made.threads.count[2]; ++layer) {
    for (u32 line = y; line < y + rows; ++line) {
      u32 thread = x + (block[0] * (line + (block[1] * layer)));
      std::byte* next = memory + made.offsets.at({{x, line, layer}});
      for (u32 left = pieces; left != 0; --left, thread += threads_apart, next += bytes_apart)
        move(reinterpret_cast<stored<Element>*>(rows_of_first + (thread / warp_lanes * warps_apart)) +
                 (thread % warp_lanes),
             next);
    }
  }
}

template <class Element, access Kind, unsigned Width>
void move_part(const block& home, slot where, std::byte* memory, const range_access& made) {
  const auto with_stride = [&](auto stride) {
    for_each_piece<Element, Width>(home, where, memory, made, [=](stored<Element>* values, std::byte* first) {
#pragma omp simd
      for (s64 lane = 0; lane < s64{Width}; ++lane) {
        if (Kind == access::read) values[lane] = read_element<Element>(first + (lane * stride));
        if (Kind == access::write) write_element<Element>(first + (lane * stride), values[lane]);
      }
    });
  };
  const s64 stride = made.offsets.strides[0];
  if (Width > 1 && stride == sizeof(Element)) {
    with_stride(std::integral_constant<s64, sizeof(Element)>());
  } else if (Width > 1 && stride == 0 && Kind == access::read) {
    for_each_piece<Element, Width>(home, where, memory, made, [](stored<Element>* values, const std::byte* only) {
      std::fill_n(values, Width, read_element<Element>(only));
    });
  } else {
    with_stride(stride);
  }
}

template <class Element, access Kind>
void move_range(const instruction& plain, const warp& samples, const range_access& made, bool is_uniform) {
  const u32 edges = made.threads.first[0] | made.threads.count[0] | samples.host->running.block[0];
  for (unsigned part = 0; part < plain.count; ++part) {
    const slot where = plain.operands[part + 1];
    std::byte* const memory = made.where.storage + (part * sizeof(Element));
    if (is_uniform) {
      samples.fill(where, read_element<Element>(memory + made.low), all_lanes);
    } else if (edges % 32 == 0) {
      move_part<Element, Kind, 32>(*samples.home, where, memory, made);
    } else if (edges % 16 == 0) {
      move_part<Element, Kind, 16>(*samples.home, where, memory, made);
    } else {
      move_part<Element, Kind, 1>(*samples.home, where, memory, made);
    }
  }
}

template <class Element>
decltype(range_site::move) move_for(access kind) {
  return kind == access::read ? fastest<move_range<Element, access::read>>()
                              : fastest<move_range<std::make_unsigned_t<Element>, access::write>>();
}

}  // namespace

decltype(range_site::move) range_move(type held, access kind) {
  switch (ptx::bytes_of(held)) {
    case 1: return ptx::is_signed(held) ? move_for<s8>(kind) : move_for<u8>(kind);
    case 2: return ptx::is_signed(held) ? move_for<s16>(kind) : move_for<u16>(kind);
    case 4: return move_for<u32>(kind);
    default: return move_for<u64>(kind);
  }
}

}  // namespace curail::tools::emulate
