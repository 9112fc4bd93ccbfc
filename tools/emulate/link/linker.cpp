// Gathers what one kernel reaches, and lays out its shared memory.
#include <algorithm>

#include "emulate/isa/builder.hpp"
#include "emulate/link/program.hpp"

namespace curail::tools::emulate {

class linker final : symbol_resolver {
 public:
  linker(program& whole, int device, kernel& result) : whole_(whole), device_(device), result_(result) {}

  void link(definition<ptx::function> entry) {
    result_.name = demangled(entry.item->name);
    result_.has_packed_shared = std::ranges::any_of(entry.module->functions, [&](const auto& each) {
      const ptx::function& other = each.second;
      return entry.module->is_specific && (&other == entry.item || !other.is_kernel) &&
             other.text.find("wgmma.") != std::string_view::npos;
    });
    add(entry);
    for (std::size_t next = 0, addressed = 0; next < sources_.size(); ++next) {
      decode(sources_[next], result_.functions[next]);
      for (; result_.calls_indirectly && addressed < whole_.addressed_.size(); ++addressed) {
        const auto [address, target] = whole_.addressed_[addressed];
        if (!target.item->is_kernel) result_.by_address[address] = add(target);
      }
    }
    for (const parameter& each : result_.functions.front().parameters)
      result_.argument_bytes = each.offset + each.bytes;
    if (is_observed()) result_.written = find_written();
  }

 private:
  [[nodiscard]] std::optional<ptx::write_targets> find_written() const {
    ptx::write_targets all;
    for (const function& each : result_.functions) {
      const auto own = each.typed != nullptr ? ptx::find_write_targets(*each.typed) : std::nullopt;
      if (!own) return {};
      all.arguments.insert(all.arguments.end(), own->arguments.begin(), own->arguments.end());
      all.has_variables = all.has_variables || own->has_variables;
    }
    return all;
  }

  const function* add(definition<ptx::function> source) {
    const function*& known = added_[source.item];
    if (known == nullptr) {
      known = &result_.functions.emplace_back(function{{}, source.item->name, sources_.size()});
      sources_.push_back(source);
    }
    return known;
  }

  void decode(definition<ptx::function> source, function& into) {
    module_ = source.module;
    try {
      translate(whole_.bodies_.try_emplace(source.item, *source.item).first->second, *this, into);
      for (const ptx::instruction& each : into.typed->instructions)
        result_.is_asynchronous = result_.is_asynchronous || each.op == opcode::cp || each.op == opcode::wgmma;
    } catch (const unsupported& refused) {
      refuse_function(into, refused.why);
    } catch (const ptx::syntax_error& error) {
      refuse_function(into, error.what());
    }
  }

  symbol place(definition<ptx::variable> variable) {
    const ptx::variable& declared = *variable.item;
    if (declared.where == ptx::space::global || declared.where == ptx::space::constant) {
      return {declared.where, whole_.place_of(variable, device_).first};
    }
    if (declared.where != ptx::space::shared)
      throw unsupported{std::string(declared.name) + " is outside any function"};
    if (declared.is_dynamic_shared()) {
      result_.dynamic_shared_alignment = std::max(result_.dynamic_shared_alignment, declared.alignment);
      return {ptx::space::shared, 0, true};
    }
    if (!shared_addresses_.contains(&declared)) shared_addresses_[&declared] = add_shared(declared);
    return {ptx::space::shared, shared_addresses_[&declared]};
  }

  u32 add_shared(const ptx::variable& declared) {
    using namespace shared_layout;
    std::vector<shared_variable>& all = result_.static_shared;
    const u32 offset = round_up(reserved_shared_bytes + result_.static_shared_bytes, declared.alignment);
    const u32 address =
        result_.has_packed_shared
            ? offset
            : address_for(offset, all.empty() ? static_part : all.back().address + all.back().bytes + margin);
    if (address + declared.bytes() + margin > shared_offset_mask) {
      throw unsupported{"its kernel has more than 500 shared variables, or 15 MiB of them"};
    }
    all.push_back({short_name(declared.name), address, offset, static_cast<u32>(declared.bytes())});
    result_.static_shared_bytes = offset + all.back().bytes - reserved_shared_bytes;
    return address;
  }

  std::optional<symbol> symbol_named(std::string_view name) override {
    if (const auto variable = whole_.variables.find(name, *module_)) return place(variable);
    if (const auto target = whole_.function_named(name, *module_))
      return symbol{ptx::space::generic, whole_.address_of(target)};
    return std::nullopt;
  }

  symbol symbol_of(const ptx::variable& declared) override { return place({&declared, module_}); }

  const function* callee_named(std::string_view name) override {
    const auto target = whole_.function_named(name, *module_);
    return target && !target.item->is_kernel ? add(target) : nullptr;
  }

  std::optional<slot> row_for(parameter argument) override {
    std::vector<parameter>& listed = result_.arguments_in_rows;
    const auto index = static_cast<std::size_t>(std::ranges::find(listed, argument) - listed.begin());
    if (index == std::tuple_size_v<decltype(block_rows::arguments)>) return std::nullopt;
    if (index == listed.size()) listed.push_back(argument);
    return bank::block + offsetof(block_rows, arguments) + (index * sizeof(row<u64>));
  }

  [[nodiscard]] bool is_observed() const noexcept override { return whole_.is_observed_; }

  void allow_indirect_calls() override { result_.calls_indirectly = true; }

  std::string_view file_numbered(u32 number) override {
    const auto found = module_->files.find(number);
    return found != module_->files.end() ? found->second : std::string_view();
  }

  program& whole_;
  int device_;
  kernel& result_;
  const ptx::module* module_ = nullptr;  ///< Of the function that is being decoded.
  std::vector<definition<ptx::function>> sources_;
  std::map<const ptx::function*, const function*> added_;
  std::map<const ptx::variable*, u32> shared_addresses_;
};

std::shared_ptr<const kernel> program::link(definition<ptx::function> entry, int device) {
  linked_kernel& known = kernels_[{entry.item, device}];
  if (known.code == nullptr || (known.code->calls_indirectly && known.addresses_known != addressed_.size())) {
    const auto made = std::make_shared<kernel>();
    linker(*this, device, *made).link(entry);
    known = {made, addressed_.size()};
  }
  return known.code;
}

}  // namespace curail::tools::emulate
