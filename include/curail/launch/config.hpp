// How a kernel is to be launched. Constant shapes are refused when compiling; the others by launch, which can then
// name the kernel.
#pragma once

#include <cstddef>
#include <curail/core/block.hpp>
#include <curail/core/limits.hpp>
#include <curail/launch/attributes.hpp>
#include <curail/runtime/stream_ref.hpp>
#include <type_traits>

namespace curail::inline CURAIL_DETAIL_ABI {
namespace detail {

struct launch_plan {
  launch_shape grid;
  launch_shape block;
  source_location where;
  int covered_rank = 0;  ///< Not 0 if the grid was rounded up from a size: it may then be rounded further.
  bool may_be_empty = false;
  bool cooperative = false;
  launch_shape cluster = 1;
  std::size_t shared_count = 0;
  std::size_t shared_element_bytes = 1;
  stream_ref stream{};
  launch_hints hints{};
  const void* resident_kernel = nullptr;           ///< Not null if the grid is sized by this kernel's occupancy.
  void (*refit)(launch_plan&) noexcept = nullptr;  ///< Resizes that grid after an option that may lower occupancy.
};

/// A constant shape as a type, or void if the launch is about to be refused, so that one mistake is one error.
template <auto Shape, bool Valid>
using constant_shape =
    std::conditional_t<Valid,
                       block<static_cast<unsigned>(launch_shape(Shape).x), static_cast<unsigned>(launch_shape(Shape).y),
                             static_cast<unsigned>(launch_shape(Shape).z)>,
                       void>;

template <class Constant>
constexpr launch_shape sides_of() noexcept {
  return {Constant::x, Constant::y, Constant::z};
}

constexpr bool is_valid_cluster(launch_shape sides) noexcept {
  constexpr std::size_t most = limits::large_cluster_blocks;
  return sides.x - 1 < most && sides.y - 1 < most && sides.z - 1 < most && sides.size() <= most;
}

constexpr bool is_multiple(launch_shape grid, launch_shape cluster) noexcept {
  return grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
}

/// How many groups hold `size`. A negative size stays negative, for the validator to refuse.
constexpr std::size_t groups(std::size_t size, std::size_t group) noexcept {
  return size > largest_count ? size : divide_rounding_up(size, group);
}

inline launch_plan covering(triple size, int rank, launch_shape block, source_location where) noexcept {
  return {{groups(size.x, block.x), groups(size.y, block.y), groups(size.z, block.z)}, block, where, rank, true};
}

/// Rounds the covered axes up to whole clusters. Rounding another would repeat elements, so launch refuses that.
constexpr launch_shape whole_clusters(launch_shape grid, launch_shape cluster, int covered_rank) noexcept {
  if (covered_rank > 0) grid.x = groups(grid.x, cluster.x) * cluster.x;
  if (covered_rank > 1) grid.y = groups(grid.y, cluster.y) * cluster.y;
  if (covered_rank > 2) grid.z = groups(grid.z, cluster.z) * cluster.z;
  return grid;
}

}  // namespace detail

/// A grid, a block and options, ready for `launch`. Get one from `cover`, `config`, `one_block_each` or `resident`.
/// Each option returns a changed copy.
/// Block and Grid are `block<...>` types where the shape is constant, and every config converts to `launch_config<>`.
template <class Block = void, class Grid = void>
class [[nodiscard]] launch_config {
 public:
  /// Used by the functions that make a config.
  explicit launch_config(const detail::launch_plan& plan) noexcept : plan_(plan) {}

  /// Forgets that the shapes are constant, so that any config can be stored as a `launch_config<>`.
  template <class OtherBlock, class OtherGrid>
    requires(std::is_void_v<Block> && std::is_void_v<Grid>)
  launch_config(const launch_config<OtherBlock, OtherGrid>& other) noexcept : plan_(plan_of(other)) {}

  /// The number of blocks along each axis.
  [[nodiscard]] launch_shape grid() const noexcept { return plan_.grid; }
  /// The number of threads in a block along each axis.
  [[nodiscard]] launch_shape block() const noexcept { return plan_.block; }

  /// Gives each block `count` elements of dynamic shared memory, which the kernel gets from `dynamic_shared`. Beyond 48
  /// KB, `launch` opts in for the kernel, and refuses more than the device has.
  template <class T>
  launch_config shared(detail::any_count count) const noexcept {
    launch_config changed = *this;
    changed.plan_.shared_count = count.value;
    changed.plan_.shared_element_bytes = sizeof(T);
    return changed.refitted();
  }

  /// Gives each block a constant amount of dynamic shared memory. More than any device has does not compile.
  template <class T, auto Count>
  launch_config shared() const noexcept {
    static_assert(detail::any_count(Count).value <= limits::shared_bytes / sizeof(T),
                  "curail: no device gives a block more than 232448 bytes of shared memory; use smaller tiles");
    return shared<T>(Count);
  }

  /// Lets the kernel synchronise its whole grid, which must then be resident at once.
  launch_config cooperative() const noexcept {
    launch_config changed = *this;
    changed.plan_.cooperative = true;
    return changed.refitted();
  }

  /// Groups the blocks into clusters, on compute capability 9.0 and up. A cover's grid is rounded up to whole clusters,
  /// and a resident one shrinks to the clusters that fit; any other grid must be a multiple. Beyond 8 blocks `launch`
  /// opts in for the kernel, and it refuses more than 16, or than the device can hold.
  launch_config cluster(launch_shape sides) const noexcept {
    launch_config changed = *this;
    changed.plan_.cluster = sides;
    if (!detail::is_valid_cluster(sides)) return changed;
    changed.plan_.grid = detail::whole_clusters(plan_.grid, sides, plan_.covered_rank);
    return changed.refitted();
  }

  /// Groups the blocks into clusters of a constant shape. A bad one does not compile.
  template <auto Shape>
  launch_config cluster() const noexcept {
    constexpr bool valid = detail::is_valid_cluster(Shape);
    static_assert(valid, "curail: a cluster has 1 to 16 blocks; use more clusters");
    if constexpr (valid && !std::is_void_v<Grid>) {
      static_assert(detail::is_multiple(detail::sides_of<Grid>(), Shape),
                    "curail: the grid must be a multiple of the cluster on every axis; round it up, or use cover");
    }
    return cluster(Shape);
  }

  /// Sets one of CUDA's other launch attributes: a stream_priority, a shared_memory_carveout, an l2_policy or
  /// overlap_previous. A later one of the same kind replaces an earlier one.
  ///
  ///     curail::launch(curail::cover<256>(n).with(curail::l2_policy(table)), look_up, table, keys);
  template <class Attribute>
  launch_config with(const Attribute& attribute) const noexcept {
    launch_config changed = *this;
    constexpr bool is_known = requires { changed.plan_.hints.set(attribute); };
    static_assert(is_known,
                  "curail: with takes a stream_priority, a shared_memory_carveout, an l2_policy or overlap_previous");
    if constexpr (is_known) changed.plan_.hints.set(attribute);
    return changed;
  }

  friend const detail::launch_plan& plan_of(const launch_config& config) noexcept { return config.plan_; }
  friend detail::launch_plan plan_of(launch_config config, stream_ref stream) noexcept {
    config.plan_.stream = stream;
    return config.plan_;
  }

 private:
  launch_config refitted() noexcept {
    if (plan_.refit != nullptr) plan_.refit(plan_);
    return *this;
  }

  detail::launch_plan plan_;
};

/// A config whose grid and block are constants: an integer or a dim3 each. A shape that cannot be launched does not
/// compile.
template <auto Grid, auto Block>
launch_config<detail::constant_shape<Block, is_valid_launch(Grid, Block)>,
              detail::constant_shape<Grid, is_valid_launch(Grid, Block)>>
config(source_location where = source_location::current()) noexcept {
  detail::refuse_constant_shape<validate_launch(Grid, Block)>();
  return decltype(config<Grid, Block>())({Grid, Block, where});
}

/// A config whose grid and block are known only at run time. `launch` refuses a shape that cannot be launched.
///
///     curail::launch(curail::config(blocks, threads), twice, buffer);
inline launch_config<> config(launch_shape grid, launch_shape block,
                              source_location where = source_location::current()) noexcept {
  return launch_config<>({grid, block, where});
}

/// One block for each of `count` things, such as rows. Unlike config, it accepts a count of 0, and launches nothing.
///
///     curail::launch(curail::one_block_each<256>(rows), softmax, in, out);
template <auto Block>
launch_config<detail::constant_shape<Block, is_valid_launch(1, Block)>> one_block_each(
    launch_shape count, source_location where = source_location::current()) noexcept {
  detail::refuse_constant_shape<validate_launch(1, Block)>();
  return decltype(one_block_each<Block>(count))({count, Block, where, 0, true});
}

/// One block for each of `count` things, with a block that is known only at run time. A count of 0 launches nothing.
inline launch_config<> one_block_each(launch_shape count, launch_shape block,
                                      source_location where = source_location::current()) noexcept {
  return launch_config<>({count, block, where, 0, true});
}

/// A config with a constant block, and the smallest grid that gives every position in `size` a thread. The kernel must
/// skip the surplus threads. Covering nothing launches nothing.
///
///     curail::launch(curail::cover<dim3{32, 8}>(image.shape()), clear, image);
template <auto Block, int Rank>
launch_config<detail::constant_shape<Block, is_valid_launch(1, Block)>> cover(
    const shape<Rank>& size, source_location where = source_location::current()) noexcept {
  constexpr launch_shape sides = Block;
  detail::refuse_constant_shape<validate_launch(1, sides)>();
  static_assert(!is_valid_launch(1, sides) || ((Rank > 1 || sides.y == 1) && (Rank > 2 || sides.z == 1)),
                "curail: the block has more dimensions than what it covers, so threads would repeat elements; cover a "
                "shape, or flatten the block");
  return decltype(cover<Block>(size))(detail::covering(detail::padded(size, 1), Rank, sides, where));
}

/// A config with a constant block, and the smallest grid that gives each of `count` elements a thread. The kernel must
/// skip the surplus threads. Covering nothing launches nothing.
///
///     curail::launch(curail::cover<256>(sum.size()), add, a, b, sum);
template <auto Block>
launch_config<detail::constant_shape<Block, is_valid_launch(1, Block)>> cover(
    detail::any_count count, source_location where = source_location::current()) noexcept {
  return cover<Block>(shape<1>(count.value), where);
}

}  // namespace curail::inline CURAIL_DETAIL_ABI
