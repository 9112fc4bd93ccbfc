// cp.async.bulk, of a range or of a tensor's tile. Checks see a copy as it is issued, and its bytes move at the wait.
#include <cstring>

#include "device/tensor_map.hpp"
#include "emulate/isa/asynchronous.hpp"

namespace curail::tools::emulate {
namespace {

/// The operands' slots. Addresses are generic.
struct bulk_operands {
  slot shared = 0;  ///< The destination if it has a barrier, and else the source.
  slot other = 0;   ///< The other side, or the tensor map.
  slot bytes = 0;
  std::vector<slot> coordinates{};
  std::optional<slot> barrier{}, ranks{};
};

/// One lane's copy, to one destination.
class bulk_copy {
 public:
  bulk_copy(const instruction& step, warp& running, unsigned lane)
      : step_(step), given_(step.details_as<bulk_operands>()), running_(running), lane_(lane) {}

  void issue(u64 shared, u64 barrier) {
    const u32 bytes = given_.coordinates.empty() ? add_range(shared) : add_tile(shared);
    made_.thread = (running_.index * warp_lanes) + lane_;
    block* owner = running_.home;
    if (loads()) {
      made_.barrier = complete_bytes(step_, running_, lane_, barrier, bytes);
      owner = &owner->cluster[static_cast<u32>(barrier) >> rank_shift];
    }
    owner->late_copies.push_back(std::move(made_));
  }

 private:
  using coordinates = std::array<s64, 5>;

  [[nodiscard]] bool loads() const noexcept { return given_.barrier.has_value(); }

  void demand(bool holds, const char* mistake) const {
    if (!holds) throw fault{failure::illegal_instruction, lane_, mistake};
  }

  std::byte* use(u64 address, u64 bytes, bool writes, u32 alignment = 16) {
    std::byte* const found =
        locate(step_, running_, lane_, {address, bytes, writes ? access::write : access::read, alignment});
    if (running_.home->watcher == nullptr) return found;
    row<u64> addresses;
    addresses.fill(address);
    tell_observer(step_, running_, lane_bit[lane_],
                  {.traits{.reads = !writes, .writes = writes, .is_asynchronous = true, .is_bulk = true},
                   .bytes = static_cast<u32>(bytes),
                   .alignment = alignment,
                   .is_profiled = false,
                   .needs{need::copy}},
                  addresses);
    return found;
  }

  void add(std::byte* shared, std::byte* other, u64 bytes) {
    made_.parts.push_back({loads() ? shared : other, loads() ? other : shared, bytes});
  }

  u32 add_range(u64 shared) {
    const u32 bytes = running_.values<u32>(given_.bytes)[lane_];
    demand(bytes % 16 == 0, "a bulk copy whose size is no multiple of 16 bytes");
    if (bytes == 0) return 0;
    std::byte* const other = use(running_.values<u64>(given_.other)[lane_], bytes, !loads());
    add(use(shared, bytes, loads()), other, bytes);
    return bytes;
  }

  [[nodiscard]] device::tensor_map read_map() const {
    const u64 address = running_.values<u64>(given_.other)[lane_];
    demand(window::holding(address) != window::local && window::holding(address) != window::shared,
           "a tensor map that is not in global or constant memory, nor a __grid_constant__ parameter");
    device::tensor_map map;
    std::memcpy(&map, locate(step_, running_, lane_, {address, 128, access::read, 64}), sizeof map);
    demand(map.mark == device::tensor_map::encoded, "a tensor map that cuTensorMapEncodeTiled did not make");
    demand(map.rank == given_.coordinates.size(), "a tile copy whose rank is not its tensor map's");
    return map;
  }

  u32 add_tile(u64 shared) {
    const device::tensor_map map = read_map();
    coordinates origin{};
    for (std::size_t axis = 0; axis < map.rank; ++axis) {
      origin[axis] = static_cast<s32>(running_.values<u32>(given_.coordinates[axis])[lane_]);
      demand(loads() || origin[axis] >= 0, "a tile that is stored at a negative coordinate");
    }
    demand(origin[0] * map.element_bytes % 16 == 0,
           "a tile that does not begin at a multiple of 16 bytes along its fastest axis");
    const u32 width = u32{map.box[0]} * map.element_bytes, pitch = std::max<u32>(width, map.swizzle_bytes);
    const u32 rows = u32{map.box[1]} * map.box[2] * map.box[3] * map.box[4];
    std::byte* const tile = use(shared, u64{rows} * pitch, loads(), 128);
    for (u32 index = 0; index < rows; ++index) {
      const auto [first, end, global] = row_in_tensor(map, origin, index);
      for (s64 offset = 0; offset < width; offset += 16) {
        u64 address = shared + (u64{index} * pitch) + static_cast<u64>(offset);
        if (map.swizzle_bytes != 0) address ^= (address >> 3) & (map.swizzle_bytes - 16U);
        std::byte* const chunk = tile + (address - shared);
        const auto inside = static_cast<u64>(offset < first ? 0 : std::clamp<s64>(end - offset, 0, 16));
        if (inside != 0) add(chunk, global + (offset - first), inside);
        if (inside != 16 && loads()) made_.parts.push_back({chunk + inside, filling(map), 16 - inside});
      }
    }
    return rows * width;
  }

  /// The bytes of a tile's row that lie within the tensor, and where the first of them is.
  struct row_part {
    s64 first = 0, end = 0;
    std::byte* global = nullptr;
  };

  row_part row_in_tensor(const device::tensor_map& map, const coordinates& origin, u32 index) {
    u64 address = map.address;
    for (std::size_t axis = 1; axis < map.rank; index /= map.box[axis++]) {
      const s64 at = origin[axis] + (s64{index % map.box[axis]} * map.steps[axis]);
      if (at < 0 || at > map.last[axis]) return {};
      address += static_cast<u64>(at) * map.strides[axis];
    }
    // As on a GPU, a store writes whole units of 16 bytes, even past the row's end.
    const s64 size = map.element_bytes, extent = round_up<s64>(s64{map.last[0]} + 1, loads() ? 1 : 16 / size);
    const s64 first = std::max<s64>(origin[0], 0), end = std::min(origin[0] + map.box[0], extent);
    if (first >= end) return {};
    return {(first - origin[0]) * size, (end - origin[0]) * size,
            use(address + static_cast<u64>(first * size), static_cast<u64>((end - first) * size), !loads())};
  }

  /// A GPU's NaN has the same 16 bits over and over, in every format.
  static const std::byte* filling(const device::tensor_map& map) noexcept {
    static constexpr u64 zeros[2]{}, nans[2]{0x7FF7'7FF7'7FF7'7FF7, 0x7FF7'7FF7'7FF7'7FF7};
    return reinterpret_cast<const std::byte*>(map.fills_with_nan ? nans : zeros);
  }

  const instruction& step_;
  const bulk_operands& given_;
  warp& running_;
  unsigned lane_;
  late_copy made_;
};

void issue_bulk_copies(const instruction& step, warp& running, lane_mask lanes) {
  const auto& given = step.details_as<bulk_operands>();
  for (const unsigned lane : lanes_in(lanes)) {
    const u64 shared = running.values<u64>(given.shared)[lane],
              barrier = running.values<u64>(given.barrier.value_or(given.shared))[lane];
    if (!given.ranks) {
      bulk_copy(step, running, lane).issue(shared, barrier);
      continue;
    }
    for (const u64 rank : lanes_in(running.values<u32>(*given.ranks)[lane] & 0xFFFF)) {
      const auto in_block = [=](u64 address) {
        return window::shared + (rank << rank_shift) + (address & shared_offset_mask);
      };
      bulk_copy(step, running, lane).issue(in_block(shared), in_block(barrier));
    }
  }
}

}  // namespace

void decode_bulk_copy(decoder& in) {
  if (in.take("prefetch")) {
    in.ignore({""});
    return;
  }
  const bool is_tile = in.take("tensor"), loads = in.take("mbarrier::complete_tx::bytes");
  const ptx::space to = in.take_space(), from = in.take_space();
  if ((loads ? to : from) != ptx::space::shared || (!loads && !in.take("bulk_group"))) decoder::throw_unsupported();
  take_cache_hints(in);
  const std::size_t other = loads ? 1 : 0, barrier = is_tile ? 2 : 3;
  bulk_operands given{generic_address(in, 1 - other, ptx::space::shared)};
  if (is_tile) {
    in.take("tile");
    const std::span<const ptx::term> terms = in.terms(other);
    if (terms.size() != in.require_one_of({"1d", "2d", "3d", "4d", "5d"}) + 2) decoder::throw_unsupported();
    given.other = generic_address(in, in.read_address(terms[0], ptx::space::generic));
    for (const ptx::term& each : terms.subspan(1)) given.coordinates.push_back(in.read(each, type::b32));
  } else {
    given.other = generic_address(in, other, loads ? from : to);
    given.bytes = in.read(2, type::b32);
  }
  if (loads) given.barrier = generic_address(in, barrier, ptx::space::shared);
  if (loads && in.take("multicast::cluster")) given.ranks = in.read(barrier + 1, type::b16);
  in.emit(issue_bulk_copies).details = in.keep(given);
}

}  // namespace curail::tools::emulate
