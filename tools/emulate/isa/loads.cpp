// Loads and stores.
#include <algorithm>
#include <cstring>
#include <type_traits>

#include "emulate/isa/addresses.hpp"

namespace curail::tools::emulate {
namespace {

// In these handlers, `count` elements go to or from the operands after the address.

template <class Word>
void copy_word(std::byte* to, const std::byte* from) noexcept {
  __atomic_store_n(reinterpret_cast<Word*>(to), __atomic_load_n(reinterpret_cast<const Word*>(from), __ATOMIC_ACQUIRE),
                   __ATOMIC_RELEASE);
}

/// An atomic copy: a flag and its value often share a vector, which must not tear.
void copy_whole(std::byte* to, const std::byte* from, unsigned bytes) {
  switch (bytes) {
    case 1: copy_word<u8>(to, from); break;
    case 2: copy_word<u16>(to, from); break;
    case 4: copy_word<u32>(to, from); break;
    case 8: copy_word<u64>(to, from); break;
    default: {
      const std::lock_guard lock(wide_accesses);
      std::memcpy(to, from, bytes);
    }
  }
}

template <class Element, bool IsStrong>
[[gnu::noinline]] void load_each(const instruction& step, warp& running, lane_mask lanes) {
  const unsigned bytes = step.count * unsigned{sizeof(Element)};
  region last;
  for (const unsigned lane : lanes_in(lanes)) {
    alignas(16) std::byte whole[16];
    copy_whole(whole, locate(step, running, lane, {address_in(step, running, lane), bytes, access::read}, last), bytes);
    for (unsigned part = 0; part < std::min<std::size_t>(step.count, 16 / sizeof(Element)); ++part) {
      const stored<Element> value = read_element<Element>(whole + (part * sizeof(Element)));
      running.values<stored<Element>>(step.operands[part + 1])[lane] = value;
      if (IsStrong) running.note_poll(value);
    }
  }
}

template <class Element>
[[gnu::noinline]] void store_each(const instruction& step, warp& running, lane_mask lanes) {
  const unsigned bytes = step.count * unsigned{sizeof(Element)};
  region last;
  for (const unsigned lane : lanes_in(lanes)) {
    alignas(16) std::byte whole[16]{};
    for (unsigned part = 0; part < std::min<std::size_t>(step.count, 16 / sizeof(Element)); ++part) {
      write_element<Element>(whole + (part * sizeof(Element)),
                             running.values<stored<Element>>(step.operands[part + 1])[lane]);
    }
    copy_whole(locate(step, running, lane, {address_in(step, running, lane), bytes, access::write}, last), whole,
               bytes);
  }
}

/// Loads from a warp-uniform address, such as a kernel argument's.
template <class Element>
void load_uniform(const instruction& step, warp& running, lane_mask lanes) {
  const memory_access wanted{address_in(step, running, 0), step.count * sizeof(Element), access::read};
  const std::byte* const from = locate(step, running, first_lane(lanes), wanted);
  for (unsigned part = 0; part < step.count; ++part) {
    running.fill(step.operands[part + 1], read_element<Element>(from + (part * sizeof(Element))), lanes);
  }
}

/// Bounds-checks all lanes at once. Returns the region's storage, or null unless all are valid and in one region.
/// Inactive lanes get an active lane's offset. Address is u64 for generic addresses.
template <class Address>
std::byte* find_offsets(const instruction& step, warp& running, lane_mask lanes, u32 bytes, access kind,
                        row<Address>& offsets) {
  const region found = region_at(step, running, address_in(step, running, first_lane(lanes)));
  if (found.bytes < bytes || (found.first & (bytes - 1)) != 0 || (kind == access::write && !found.is_writable))
    return nullptr;
  const row<Address>& bases = running.values<Address>(step.operands[0]);
  const auto shift = static_cast<Address>(step.immediate - found.first),
             last = static_cast<Address>(found.bytes - bytes);
  const Address first = bases[first_lane(lanes)];
  Address invalid = 0;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const Address is_active = (lanes & lane_bit[lane]) != 0 ? ~Address{0} : 0;
    const Address offset = ((bases[lane] & is_active) | (first & ~is_active)) + shift;
    invalid |= (offset > last ? 1 : 0) | (offset & (bytes - 1));
    offsets[lane] = offset + (lane * found.lane_stride);
  }
  return invalid == 0 ? found.storage : nullptr;
}

template <class Element, class Address>
void load(const instruction& step, warp& running, lane_mask lanes) {
  row<Address> offsets;
  const std::byte* from =
      find_offsets(step, running, lanes, step.count * unsigned{sizeof(Element)}, access::read, offsets);
  if (from == nullptr) load_each<Element, false>(step, running, lanes);
  for (unsigned part = 0; from != nullptr && part < step.count; ++part, from += sizeof(Element)) {
    row<stored<Element>>& values = running.values<stored<Element>>(step.operands[part + 1]);
    if (lanes == all_lanes) {
      for (unsigned lane = 0; lane < warp_lanes; ++lane) values[lane] = read_element<Element>(from + offsets[lane]);
    } else {
      for (const unsigned lane : lanes_in(lanes)) values[lane] = read_element<Element>(from + offsets[lane]);
    }
  }
}

template <class Element, class Address>
void store(const instruction& step, warp& running, lane_mask lanes) {
  row<Address> offsets;
  std::byte* to = find_offsets(step, running, lanes, step.count * unsigned{sizeof(Element)}, access::write, offsets);
  if (to == nullptr) store_each<Element>(step, running, lanes);
  for (unsigned part = 0; to != nullptr && part < step.count; ++part, to += sizeof(Element)) {
    const row<stored<Element>>& values = running.values<stored<Element>>(step.operands[part + 1]);
    for (const unsigned lane : lanes_in(lanes)) write_element<Element>(to + offsets[lane], values[lane]);
  }
}

/// Fast path for a full warp whose halves are each coalesced or a broadcast read (tiles are often 16 wide), in shared
/// memory or the allocation that the instruction last used. Other cases go to the handler in `details`.
template <class Element, class Address, access Kind>
void access_rows(const instruction& step, warp& running, lane_mask lanes) {
  constexpr unsigned half = warp_lanes / 2;
  constexpr Address size = sizeof(Element);
  const row<Address>& bases = running.values<Address>(step.operands[0]);
  const Address stride = Kind == access::read && bases[0] == bases[1] ? 0 : size;
  const region& found = sizeof(Address) == 8 ? running.host->hint_for(step)
                                             : running.home->shared_region(static_cast<u32>(bases[0] + step.immediate));
  const auto shift = static_cast<Address>(step.immediate - found.first);
  const Address starts[] = {bases[0] + shift, bases[half] + shift};
  const u64 highest = std::max(starts[0], starts[1]), length = ((half - 1) * stride) + size;
  Address differences = (starts[0] | starts[1] | static_cast<Address>(found.first)) % size;
#pragma omp simd reduction(| : differences)
  for (unsigned lane = 0; lane < half; ++lane) {
    const Address distance = (lane * size) & (stride != 0 ? ~Address{0} : 0);
    differences |= ((bases[lane] - distance) ^ bases[0]) | ((bases[half + lane] - distance) ^ bases[half]);
  }
  if (lanes != all_lanes || differences != 0 || highest >= found.bytes || length > found.bytes - highest ||
      (Kind == access::write && !found.is_writable)) {
    step.details_as<handler>()(step, running, lanes);
    return;
  }
  stored<Element>* values = running.values<stored<Element>>(step.operands[1]).data();
  for (std::byte* const memory : {found.storage + starts[0], found.storage + starts[1]}) {
    if (Kind == access::read && stride == 0) {
      std::fill_n(values, half, read_element<Element>(memory));
    } else {
#pragma omp simd
      for (std::size_t lane = 0; lane < half; ++lane) {
        if (Kind == access::read) values[lane] = read_element<Element>(memory + (lane * size));
        if (Kind == access::write) write_element<Element>(memory + (lane * size), values[lane]);
      }
    }
    values += half;
  }
}

/// `for_rows` is null where it could never apply.
struct handlers {
  handler general;
  handler for_rows = nullptr;
};

template <class Element, class Address>
handlers choose(access kind) {
  using bits = std::make_unsigned_t<Element>;
  if (kind == access::write)
    return {fastest<store<bits, Address>>(), fastest<access_rows<bits, Address, access::write>>()};
  return {fastest<load<Element, Address>>(), fastest<access_rows<Element, Address, access::read>>()};
}

template <class Element>
handlers choose(access kind, const address& at, bool is_strong) {
  if (is_strong) return {kind == access::write ? store_each<std::make_unsigned_t<Element>> : load_each<Element, true>};
  if (at.form == address_form::local) return {choose<Element, u32>(kind).general};
  const bool is_uniform = (at.base & bank::mask) == bank::constants || (at.base & bank::mask) == bank::block;
  if (is_uniform && kind == access::read) return {fastest<load_uniform<Element>>()};
  return at.form == address_form::generic ? choose<Element, u64>(kind) : choose<Element, u32>(kind);
}

/// Feeds spin detection with operand 0: a row just loaded, or the first half of a 64-bit one.
void note_values(const instruction& step, warp& running, lane_mask lanes) {
  const row<u32>& values = running.values<u32>(step.operands[0]);
  u32 sum = lanes;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) sum += values[lane];
  running.note_poll(sum);
}

handlers choose(type held, access kind, const address& at, bool is_strong) {
  switch (ptx::bytes_of(held)) {
    case 0: decoder::throw_unsupported();
    case 1: return ptx::is_signed(held) ? choose<s8>(kind, at, is_strong) : choose<u8>(kind, at, is_strong);
    case 2: return ptx::is_signed(held) ? choose<s16>(kind, at, is_strong) : choose<u16>(kind, at, is_strong);
    case 4: return choose<u32>(kind, at, is_strong);
    default: return choose<u64>(kind, at, is_strong);
  }
}

/// Replaces a load of kernel arguments by their broadcast rows, if all have one. Returns whether it did.
bool take_from_rows(decoder& in, std::span<const ptx::term> parts, type held) {
  const binding* const argument = in.term(1).named;
  const u32 bytes = ptx::bytes_of(held);
  const u64 offset = in.term(1).bits;
  if (argument == nullptr || !argument->is_kernel_argument || (bytes != 4 && bytes != 8) ||
      offset > argument->variable->bytes() || offset + (parts.size() * bytes) > argument->variable->bytes()) {
    return false;
  }
  std::vector<slot> rows;
  for (auto next = static_cast<u32>(argument->offset + offset); rows.size() < parts.size(); next += bytes) {
    const std::optional<slot> found = in.function.outside.row_for({next, bytes});
    if (!found) return false;
    rows.push_back(*found);
  }
  for (std::size_t part = 0; part < parts.size(); ++part) in.assign(parts[part], rows[part], held);
  return true;
}

template <access Kind>
void decode_access(decoder& in) {
  constexpr std::size_t address_operand = Kind == access::read ? 1 : 0;
  check::access_traits how = take_ordering(in, in.take("cv") ? check::strength::is_volatile : check::strength::plain);
  (Kind == access::read ? how.reads : how.writes) = true;
  in.take_one_of({"ca", "cg", "cs", "lu", "wb", "wt"});
  how.is_read_only = in.take("nc");
  in.require_operands(2 + take_cache_hints(in));
  const type held = in.take_type();
  const std::optional<std::size_t> width = in.take_one_of({"v2", "v4"});
  const std::span<const ptx::term> parts = in.terms(1 - address_operand);
  if (parts.size() != (width ? 2U << *width : 1) || parts.size() * ptx::bytes_of(held) > 16)
    decoder::throw_unsupported();

  const ptx::space where = in.take_space();
  if (Kind == access::read && take_from_rows(in, parts, held)) return;
  const address at = in.read_address(address_operand, where);
  std::array<slot, 4> values{};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    values[part] = Kind == access::read ? in.write(parts[part], held) : in.read(parts[part], held);
  }
  if (held == type::b128) values[1] = values[0] + high_half;
  const auto count = static_cast<u8>(held == type::b128 ? 2 : parts.size());
  // Only this host thread can reach shared memory, so there an ordered access needs nothing more.
  const bool is_strong = how.kind != check::strength::plain, is_private = at.form != address_form::generic;
  const handlers chosen = choose(held, Kind, at, is_strong && !is_private);
  const bool tries_rows = count == 1 && chosen.for_rows != nullptr;
  instruction& added =
      in.emit(tries_rows ? chosen.for_rows : chosen.general, at, {values[0], values[1], values[2], values[3]});
  added.count = count;
  if (tries_rows) added.details = in.keep(chosen.general);
  const instruction plain = added;
  if (where != ptx::space::param) {
    observe(in, added,
            {.traits = how,
             .bytes = static_cast<u32>(parts.size()) * ptx::bytes_of(held),
             .element_bytes = ptx::bytes_of(held),
             .is_floating = ptx::is_floating(held),
             .is_profiled = where != ptx::space::constant});
  }
  if (!is_strong && at.form != address_form::local && held != type::b128) {
    in.range = in.keep(range_site{plain, added.run != plain.run ? &added.details_as<access_site>() : nullptr,
                                  count * ptx::bytes_of(held), Kind == access::write, in.function.range_sites++,
                                  range_move(held, Kind)});
  }
  if (Kind == access::read && is_strong && is_private) in.emit(fastest<note_values>(), {values[0]});
}

}  // namespace

void decode_load(decoder& in) { decode_access<access::read>(in); }
void decode_store(decoder& in) { decode_access<access::write>(in); }

}  // namespace curail::tools::emulate
