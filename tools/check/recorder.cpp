#include "check/recorder.hpp"

#include "check/trace_table.hpp"

namespace curail::tools::check {

void recorder::begin_block(const void* block, const std::string& kernel, uint3 index, dim3 threads) {
  const auto is_this = [&](uint3 chosen) { return text(chosen) == text(index); };
  open_.erase(block);
  if (!options_.blocks.empty() && std::none_of(options_.blocks.begin(), options_.blocks.end(), is_this)) return;
  if (!spend_event()) return;
  open_[block] = {result.blocks.size(), {}};
  result.blocks.push_back({kernel, index, threads, {traced_phase()}});
}

void recorder::begin_access(const recorded_access& made, const std::string& line) {
  open_block& block = open_.at(made.block);
  const auto& [name, shown] = show(block, made);
  const std::size_t offset = made.offset - shown.offset;
  auto& accesses = result.blocks[block.position].phases.back().accesses;
  for (std::size_t index = offset / shown.type.bytes;
       index * shown.type.bytes < offset + made.bytes && index < shown.count && spend_event(); ++index) {
    if (made.kind != access_kind::read) unfinished_.push_back({&accesses, accesses.size(), shown});
    accesses.push_back({made.thread, made.kind, name, index, cell(shown, index), line});
  }
}

void recorder::write_done() {
  for (const auto& [accesses, position, shown] : std::exchange(unfinished_, {})) {
    (*accesses)[position].value = cell(shown, (*accesses)[position].index);
  }
}

void recorder::end_phase(const void* block, bool last) {
  write_done();
  const auto found = open_.find(block);
  if (found == open_.end()) return;
  auto& phases = result.blocks[found->second.position].phases;
  for (const auto& [name, shown] : found->second.shown) phases.back().after[name] = snapshot(shown);
  if (last || !spend_event()) {
    open_.erase(found);
  } else {
    phases.push_back({phases.back().after, {}, {}});
  }
}

bool recorder::spend_event() noexcept {
  if (events_ == options_.max_events) {
    result.cut = true;
    return false;
  }
  ++events_;
  return true;
}

const std::pair<const std::string, recorder::shown_memory>& recorder::show(open_block& block,
                                                                           const recorded_access& placed) {
  const memory_label& memory = placed.memory->label;
  std::string name = memory.name;
  shown_memory shown{placed.memory, 0, memory.bytes, placed.type, 0};
  const auto named = std::find_if(options_.named.begin(), options_.named.end(), [&](const auto& range) {
    return memory.first + placed.offset - range.first < range.bytes;
  });
  if (named != options_.named.end()) {
    name = named->label;
    const std::size_t offset = named->first - memory.first;
    shown = {placed.memory, offset, std::min(named->bytes, memory.bytes - offset), named->type, 0};
  } else if (name.empty()) {
    name = "buffer " + std::to_string(numbers_.try_emplace(memory.first, numbers_.size() + 1).first->second);
  } else if (options_.types.contains(name)) {
    shown.type = options_.types.at(name);
  }
  if (placed.neighbour) name += " of block " + text(*placed.neighbour);
  while (block.shown.contains(name) && block.shown.at(name).memory != placed.memory) name += "'";
  shown.count /= shown.type.bytes;
  if (shown.count > options_.max_cells) shown.first_cell = (placed.offset - shown.offset) / shown.type.bytes;

  const auto [entry, is_new] = block.shown.try_emplace(name, shown);
  for (traced_phase& phase : result.blocks[block.position].phases) {
    if (is_new) phase.before[name] = phase.after[name] = snapshot(shown);
  }
  return *entry;
}

traced_memory recorder::snapshot(const shown_memory& shown) {
  traced_memory window{shown.memory->label.is_shared, shown.first_cell, {}};
  const std::size_t end = std::min(shown.count, shown.first_cell + options_.max_cells);
  for (std::size_t index = shown.first_cell; index < end; ++index) window.cells.push_back(cell(shown, index));
  if (window.cells.size() != shown.count) result.cut = true;
  return window;
}

std::optional<long double> recorder::cell(const shown_memory& shown, std::size_t index) {
  const std::size_t offset = shown.offset + (index * shown.type.bytes);
  if (shown.memory->written != nullptr && shown.memory->written[offset] == 0) return std::nullopt;
  return shown.type.decode(shown.memory->contents + offset);
}

}  // namespace curail::tools::check
