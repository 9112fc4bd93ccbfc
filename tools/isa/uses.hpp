// What a function does with the values that it loads, which tells a flag from data and padding from a member.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/names.hpp"
#include "state/observer.hpp"

namespace curail::emulator {

/// It takes all the writes of a register as one, which is near enough: nvcc gives most values a register each.
class value_uses {
 public:
  value_uses(const ptx::function& source, const ptx::body& body, const local_names& names);

  /// Fills in the site of an ld or an atom.
  void describe(const ptx::operation& load, access_site& site) const;

 private:
  /// Statements, both included.
  struct stretch {
    bool operator==(const stretch&) const = default;
    [[nodiscard]] bool holds(std::size_t index) const noexcept { return first <= index && index <= last; }

    std::size_t first = SIZE_MAX, last = 0;
  };

  struct use {
    bool operator==(const use&) const = default;
    void add(const use& more) noexcept;

    need needs = need::nothing;
    bool is_compared = false;  ///< By a compare-and-swap.
    bool is_returned = false;
    bool is_kept_whole = false;  ///< It is stored or passed on with none of its bits masked.
    stretch ends{};              ///< The loops whose end it decides.
  };

  struct load_facts {
    bool polls = false;
    bool is_written_back = false;
    u32 struct_bytes_before = 0;
  };

  /// A register or a variable, and an offset.
  using location = std::pair<std::string_view, s64>;

  [[nodiscard]] location location_of(const ptx::term& address) const;
  [[nodiscard]] bool is_written_soon(const location& place, std::size_t after) const;
  [[nodiscard]] const ptx::operation* operation_at(std::size_t index) const noexcept;
  [[nodiscard]] use use_of(std::span<const ptx::term> results) const;
  bool mark(const ptx::term& value, const use& more);
  void find_loops();
  void find_offsets();
  bool follow(const ptx::operation& step);
  void judge_loads();

  const ptx::function& source_;
  const ptx::body& body_;
  const local_names& names_;
  std::vector<bool> is_in_loop_;                            ///< By statement.
  std::unordered_map<std::string_view, location> offsets_;  ///< Registers that are a constant away from another.
  std::unordered_map<const binding*, use> uses_;
  std::unordered_map<const ptx::operation*, load_facts> loads_;
};

}  // namespace curail::emulator
