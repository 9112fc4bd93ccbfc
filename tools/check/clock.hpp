// Vector clocks as persistent trees that share subtrees, so a join costs only what two clocks differ by.
#pragma once

#include <algorithm>

#include "check/events.hpp"

namespace curail::tools::check {

/// A logical time of one block. No two blocks share a stamp, and 0 precedes all.
using stamp = std::uint32_t;

/// A warp's vector clock entry: each lane's accesses before its stamp are ordered.
using stamp_row = std::array<stamp, warp_lanes>;

inline void raise(stamp_row& row, const stamp_row& to) noexcept {
  for (unsigned lane = 0; lane < warp_lanes; ++lane) row[lane] = std::max(row[lane], to[lane]);
}

inline stamp_row row_of(stamp moment, lane_mask lanes = all_lanes) noexcept {
  stamp_row row{};
  for (unsigned lane = 0; lane < warp_lanes; ++lane) row[lane] = (lanes >> lane & 1) != 0 ? moment : 0;
  return row;
}

/// A version of a monotonic clock. Of two versions with the same source, the later subsumes the earlier.
struct version {
  const void* source = nullptr;
  std::uint64_t number = 0;
};

/// A vector clock: maps a key (an agent and a warp) to a stamp for each lane.
class clock {
 public:
  clock() = default;
  clock(std::uint64_t key, const stamp_row& row) : root_(leaf_of(key, row, {})) {}

  [[nodiscard]] bool is_empty() const noexcept { return root_ == nullptr; }

  /// Compares pointers: unequal clocks may still have the same contents.
  bool operator==(const clock&) const = default;

  [[nodiscard]] stamp at(std::uint64_t key, unsigned lane) const noexcept {
    const node* next = root_.get();
    while (next != nullptr && next->holds(key) && next->keys != 1) next = next->halves[next->side_of(key)].get();
    return next != nullptr && next->holds(key) ? row_in(*next)[lane] : 0;
  }

  /// Pointwise maximum. Keeps its root if `other` adds nothing. `next` tags the new nodes with a monotonic clock's
  /// version, so that later joins compare versions instead of subtrees.
  void join(const clock& other, version next = {}) {
    if (other.root_ == nullptr || other.root_ == root_) return;
    root_ = root_ == nullptr ? other.root_ : joined(root_, other.root_, next);
  }

 private:
  struct node;
  using tree = std::shared_ptr<const node>;

  struct node {
    [[nodiscard]] bool holds(std::uint64_t key) const noexcept { return key - first < keys; }
    [[nodiscard]] std::size_t side_of(std::uint64_t key) const noexcept { return (key & (keys / 2)) != 0 ? 1 : 0; }

    std::uint64_t first, keys;  ///< An aligned range. A leaf has one key.
    version part_of;            ///< Set if this subtree is all that the version has in the range.
    std::array<tree, 2> halves{};
  };

  struct leaf : node {
    stamp_row row;
  };

  static const stamp_row& row_in(const node& end) noexcept { return static_cast<const leaf&>(end).row; }

  static tree leaf_of(std::uint64_t key, const stamp_row& row, version next) {
    return std::make_shared<const leaf>(leaf{{key, 1, next}, row});
  }

  static tree branch_of(std::uint64_t key, std::uint64_t keys, std::array<tree, 2> halves, version next) {
    return std::make_shared<const node>(node{key & ~(keys - 1), keys, next, std::move(halves)});
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as a key has bits.
  static tree joined(const tree& a, const tree& b, version next) {
    if (a == b) return a;
    if (a->keys == b->keys && a->first == b->first) return joined_alike(a, b, next);
    const bool a_is_wider = a->keys > b->keys;
    const tree &wide = a_is_wider ? a : b, &narrow = a_is_wider ? b : a;
    if (!wide->holds(narrow->first)) {
      const bool a_is_lower = a->first < b->first;
      return branch_of(a->first, 2 * std::bit_floor(a->first ^ b->first), {a_is_lower ? a : b, a_is_lower ? b : a},
                       next);
    }
    const std::size_t side = wide->side_of(narrow->first);
    tree half = a_is_wider ? joined(a->halves[side], b, next) : joined(a, b->halves[side], next);
    if (half == wide->halves[side]) return wide;
    std::array<tree, 2> halves;
    halves[side] = std::move(half);
    halves[1 - side] = wide->halves[1 - side];
    return branch_of(wide->first, wide->keys, std::move(halves), next);
  }

  static tree joined_alike(const tree& a, const tree& b, version next) {  // NOLINT(misc-no-recursion)
    if (a->part_of.source != nullptr && a->part_of.source == b->part_of.source) {
      return a->part_of.number >= b->part_of.number ? a : b;
    }
    if (a->keys == 1) {
      stamp_row row = row_in(*a);
      raise(row, row_in(*b));
      if (row == row_in(*a)) return a;
      return row == row_in(*b) ? b : leaf_of(a->first, row, next);
    }
    std::array<tree, 2> halves{joined(a->halves[0], b->halves[0], next), joined(a->halves[1], b->halves[1], next)};
    if (halves == a->halves) return a;
    return halves == b->halves ? b : branch_of(a->first, a->keys, std::move(halves), next);
  }

  tree root_;
};

}  // namespace curail::tools::check
