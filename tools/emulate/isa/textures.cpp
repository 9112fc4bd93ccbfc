// Sampling textures, and reading and writing surfaces.
#include "emulate/isa/addresses.hpp"
#include "emulate/isa/sampling.hpp"
#include "emulate/isa/table.hpp"

namespace curail::tools::emulate {
namespace {

struct texture_access {
  slot object = 0, layer = 0;
  std::array<slot, 3> position{};
  std::array<slot, 4> values{};
  u32 axes = 1;
  bool is_layered = false, is_cube = false;
  bool has_integer_position = false;
  u32 value_count = 4, value_bytes = 4;                               ///< Of a surface.
  enum class stray : u8 { trap, clamp, zero } outside = stray::trap;  ///< Of a surface.
};

/// Takes the geometry, and the operand `[object, {layer, x, y, z}]`.
texture_access take_position(decoder& in, std::size_t operand, type coordinate) {
  const std::size_t geometry = in.require_one_of({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
  texture_access made{.axes = geometry < 5 ? static_cast<u32>(geometry % 3) + 1 : 3,
                      .is_layered = geometry >= 3 && geometry != 5,
                      .is_cube = geometry >= 5,
                      .has_integer_position = coordinate != type::f32};
  const std::span<const ptx::term> terms = in.terms(operand);
  const std::size_t first = made.is_layered ? 2 : 1;
  if (terms.size() < first + made.axes) decoder::throw_unsupported();
  made.object = in.read(terms[0], type::b64);
  if (made.is_layered) made.layer = in.read(terms[1], type::b32);
  for (std::size_t axis = 0; axis < made.axes; ++axis) made.position[axis] = in.read(terms[first + axis], coordinate);
  return made;
}

/// Caches the last texture or surface object, which a warp's lanes usually share.
class object_cache {
 public:
  const texture_object& of(const instruction& step, warp& running, unsigned lane) {
    const u64 number = running.values<u64>(step.details_as<texture_access>().object)[lane];
    if (number == number_ && number != 0) return object_;
    const region found = running.host->look_up(number);
    if (found.first != number || found.bytes != sizeof object_) {
      throw fault{failure::illegal_address,
                  lane,
                  hexadecimal(number) + " is no live texture or surface object",
                  {finding_kind::invalid_access}};
    }
    std::memcpy(&object_, found.storage, sizeof object_);
    number_ = number;
    return object_;
  }

 private:
  u64 number_ = 0;
  texture_object object_;
};

std::byte* texels_at(const instruction& step, warp& running, unsigned lane, u64 address, u32 bytes, access kind,
                     bool is_read_only) {
  if (running.home->watcher != nullptr) {
    row<u64> addresses{};
    addresses[lane] = address;
    tell_observer(
        step, running, lane_bit[lane],
        {.traits{.reads = kind == access::read, .writes = kind == access::write, .is_read_only = is_read_only},
         .bytes = bytes,
         .alignment = 1,
         .is_profiled = false,
         .needs{need::copy}},
        addresses);
  }
  region found;
  return locate(step, running, lane, {address, bytes, kind, 1}, found);
}

std::array<u32, 4> read_tap(const instruction& step, warp& running, unsigned lane, const texture_object& from,
                            const tap& which) {
  std::array<u64, 3> at{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::optional<u64> index = inside(which.at[axis], from.sides[axis], from.edges[axis]);
    if (!index) return from.border;
    at[axis] = *index;
  }
  const u32 bytes = from.element_bytes();
  const std::byte* const texel =
      texels_at(step, running, lane, from.address_of(at[0] * bytes, at[1], at[2]), bytes, access::read, true);
  std::array<u32, 4> channels{};
  for (u32 index = 0; index < from.channels; ++index) channels[index] = channel_at(from, texel, index);
  return channels;
}

std::array<u32, 4> sample(const instruction& step, warp& running, unsigned lane, texture_object from) {
  const auto& site = step.details_as<texture_access>();
  const u32 axes = site.is_cube ? 2 : std::max(site.axes, 2U);  // One dimension is sampled as two, at y = 0.
  std::fill(from.edges.begin() + (site.is_cube ? 0 : axes), from.edges.end(), texture_object::outside::clamp);
  std::array<float, 3> position{};
  for (std::size_t axis = 0; axis < site.axes; ++axis)
    position[axis] = running.values<float>(site.position[axis])[lane];
  const u32 faces = site.is_cube ? 6 : 1;
  u32 layer =
      site.is_layered ? std::min(running.values<u32>(site.layer)[lane], (from.sides[2] / faces) - 1) * faces : 0;
  if (site.is_cube) layer += project_on_cube(position);
  from.is_normalized = from.is_normalized || site.is_cube;

  std::array<tap, 8> taps;
  const std::size_t count = site.has_integer_position ? 1 : find_taps(from, std::span(position).first(axes), taps);
  for (std::size_t axis = 0; site.has_integer_position && axis < site.axes; ++axis)
    taps[0].at[axis] = running.values<s32>(site.position[axis])[lane];
  std::array<std::array<weighted_texel, 8>, 4> channels;
  std::size_t read = 0;
  for (tap& each : std::span(taps).first(count)) {
    if (!each.is_read) continue;
    each.at[2] += layer;
    const std::array<u32, 4> texel = read_tap(step, running, lane, from, each);
    if (count == 1) return texel;
    for (std::size_t index = 0; index < 4; ++index)
      channels[index][read] = {each.weight, std::bit_cast<float>(flush_subnormal(texel[index]))};
    ++read;
  }
  std::array<u32, 4> blended{};
  for (std::size_t index = 0; index < from.channels; ++index)
    blended[index] = std::bit_cast<u32>(blend(from, std::span(channels[index]).first(read)));
  return blended;
}

void sample_texture(const instruction& step, warp& running, lane_mask lanes) {
  object_cache objects;
  for (const unsigned lane : lanes_in(lanes)) {
    const std::array<u32, 4> found = sample(step, running, lane, objects.of(step, running, lane));
    for (std::size_t index = 0; index < 4; ++index)
      running.values<u32>(step.details_as<texture_access>().values[index])[lane] = found[index];
  }
}

void decode_texture(decoder& in) {
  in.take("base");
  in.require_one_of({"v4"});
  const type result = in.take_type_of({type::u32, type::s32, type::f32});
  in.require_operands(2);
  texture_access site = take_position(in, 1, in.take_type_of({type::s32, type::f32}));
  if (in.terms(0).size() != 4) decoder::throw_unsupported();
  for (std::size_t index = 0; index < 4; ++index) site.values[index] = in.write(in.terms(0)[index], result);
  in.emit(sample_texture).details = in.keep(site);
}

/// Null where the access is to be dropped. A surface counts bytes along x.
std::byte* surface_cell(const instruction& step, warp& running, unsigned lane, const texture_object& of, access kind) {
  const auto& site = step.details_as<texture_access>();
  const u32 bytes = site.value_count * site.value_bytes;
  std::array<s64, 3> at{0, 0, site.is_layered ? running.values<s32>(site.layer)[lane] : 0};
  for (std::size_t axis = 0; axis < site.axes; ++axis) at[axis] = running.values<s32>(site.position[axis])[lane];
  const std::array<s64, 3> last{(s64{of.sides[0]} * of.element_bytes()) - bytes, of.sides[1] - 1, of.sides[2] - 1};
  if (at[0] % bytes != 0) {
    throw fault{
        failure::misaligned_address,
        lane,
        "a surface's x counts bytes, and " + std::to_string(at[0]) + " is no multiple of " + std::to_string(bytes),
        {finding_kind::misaligned}};
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (site.outside == texture_access::stray::zero) return nullptr;
    if (site.outside == texture_access::stray::trap || last[axis] < 0) {
      throw fault{failure::illegal_address,
                  lane,
                  std::string("a surface's ") + "xyz"[axis] + " of " + std::to_string(at[axis]) + " is outside 0 to " +
                      std::to_string(last[axis]),
                  {finding_kind::invalid_access}};
    }
    at[axis] = std::clamp<s64>(at[axis], 0, last[axis]);
  }
  return texels_at(step, running, lane,
                   of.address_of(static_cast<u64>(at[0]), static_cast<u64>(at[1]), static_cast<u64>(at[2])), bytes,
                   kind, false);
}

template <access Kind>
void use_surface(const instruction& step, warp& running, lane_mask lanes) {
  const auto& site = step.details_as<texture_access>();
  const std::size_t held = std::max(site.value_bytes, 4U);
  object_cache objects;
  for (const unsigned lane : lanes_in(lanes)) {
    std::byte* const cell = surface_cell(step, running, lane, objects.of(step, running, lane), Kind);
    for (std::size_t index = 0; index < site.value_count; ++index) {
      std::byte* const own = &running.at<std::byte>(site.values[index]) + (lane * held);
      if (Kind == access::read) std::memset(own, 0, held);
      if (cell == nullptr) continue;
      std::byte* const stored = cell + (index * site.value_bytes);
      std::memcpy(Kind == access::read ? own : stored, Kind == access::read ? stored : own, site.value_bytes);
    }
  }
}

template <access Kind>
void decode_surface(decoder& in) {
  in.require_one_of({"b"});
  in.require_operands(2);
  in.take_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  in.take_one_of({"v2", "v4"});
  const type held = in.take_type_of({type::b8, type::b16, type::b32, type::b64});
  texture_access site = take_position(in, Kind == access::read ? 1 : 0, type::s32);
  const std::span<const ptx::term> values = in.terms(Kind == access::read ? 0 : 1);
  if (site.is_cube || values.empty() || values.size() > 4) decoder::throw_unsupported();
  site.outside = static_cast<texture_access::stray>(in.require_one_of({"trap", "clamp", "zero"}));
  site.value_bytes = ptx::bytes_of(held);
  site.value_count = static_cast<u32>(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    site.values[index] = Kind == access::read ? in.write(values[index], held) : in.read(values[index], held);
  }
  in.emit(use_surface<Kind>).details = in.keep(site);
}

}  // namespace

family texture_instructions() {
  static constexpr opcode_row opcodes[] = {
      {opcode::suld, decode_surface<access::read>},
      {opcode::sust, decode_surface<access::write>, "no `.p`"},
      {opcode::tex, decode_texture, "no mipmaps, offsets, depth comparison or half results"}};
  return {"Textures and surfaces", opcodes};
}

}  // namespace curail::tools::emulate
