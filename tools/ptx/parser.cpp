// Parses declarations, functions and their bodies.
#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <string>
#include <utility>

#include "ptx/terms.hpp"

namespace curail::tools::ptx {

std::uint64_t term::bits_as(type wanted) const noexcept {
  if (wanted != type::f32 && wanted != type::f64) return bits;
  if (kind == (wanted == type::f32 ? form::float32 : form::float64)) return bits;
  auto value = static_cast<double>(static_cast<std::int64_t>(bits));
  if (kind == form::float32) value = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (kind == form::float64) value = std::bit_cast<double>(bits);
  return wanted == type::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                             : std::bit_cast<std::uint64_t>(value);
}

namespace {

using form = token::form;

constexpr std::uint64_t most_elements = std::uint64_t{1} << 40;

void skip_statement(lexer& in) {
  while (!in.accept(';')) in.at(form::end) ? in.expect(';') : in.advance();
}

/// Parses `.attribute(...)`, and ignores all attributes but .managed.
bool parse_is_managed(lexer& in) {
  bool is_managed = false;
  in.expect('(');
  for (unsigned depth = 1; depth != 0; in.advance()) {
    if (in.at(form::end)) in.expect(')');
    is_managed = is_managed || in.next().text == "managed";
    if (in.at('(')) ++depth;
    if (in.at(')')) --depth;
  }
  return is_managed;
}

/// What comes before a variable's name.
variable parse_qualifiers(lexer& in, linkage link) {
  variable result{.name = {}, .link = link};
  const auto where = space_named(in.next().text);
  if (!where || !in.at(form::directive)) in.fail_expecting("a state space");
  result.where = *where;
  in.advance();
  bool is_pointer = false;  // What follows `.ptr` describes the memory pointed to.
  while (in.at(form::directive)) {
    const std::string_view word = in.take(form::directive, "a type");
    if (word == "align") {
      const auto alignment = static_cast<std::uint32_t>(parse_count(in, 1 << 20));
      if (!std::has_single_bit(alignment)) in.fail("the alignment " + std::to_string(alignment) + " is no power of 2");
      if (!is_pointer) result.alignment = alignment;
    } else if (word == "attribute") {
      result.is_managed = parse_is_managed(in);
    } else if (word == "ptr") {
      is_pointer = true;
    } else if (const auto element = type_named(word)) {
      result.element = *element;
    } else if (!is_pointer || !space_named(word)) {
      in.fail("a variable of the type '." + std::string(word) + "' is not supported");
    }
  }
  result.alignment = std::max(result.alignment, bytes_of(result.element));
  return result;
}

initial_value parse_initial_value(lexer& in) {
  initial_value result;
  bool is_masked = false;
  if (!in.at(form::name)) {
    result.value = parse_constant(in);
    is_masked = in.accept('(');
    if (!is_masked) return result;
    result.mask = result.value.bits;
  }
  result.value = parse_term(in);
  if (result.value.name == "generic" && in.accept('(')) {  // Global addresses are generic already.
    result.value = parse_term(in);
    in.expect(')');
    result.value.bits += parse_offset(in);
  }
  if (is_masked) in.expect(')');
  return result;
}

variable parse_declarator(lexer& in, variable result) {
  result.name = in.take(form::name, "a variable's name");
  if (in.accept('<')) {
    result.numbered = parse_count(in);
    in.expect('>');
  }
  while (in.accept('[')) {
    result.elements *= in.at(']') ? 0 : parse_count(in, most_elements / std::max<std::uint64_t>(result.elements, 1));
    in.expect(']');
  }
  if (!in.accept('=')) return result;
  const bool is_list = in.accept('{');
  do result.initializer.push_back(parse_initial_value(in));
  while (is_list && in.accept(','));
  if (is_list) in.expect('}');
  if (result.elements == 0) result.elements = result.initializer.size();
  if (result.initializer.size() > result.elements) in.fail(std::string(result.name) + " has too many initial values");
  return result;
}

template <class Keep>
void parse_variables(lexer& in, linkage link, Keep keep) {
  const variable common = parse_qualifiers(in, link);
  do keep(parse_declarator(in, common));
  while (in.accept(','));
  in.expect(';');
}

std::vector<variable> parse_parameters(lexer& in) {
  std::vector<variable> result;
  if (!in.accept('(')) return result;
  while (!in.accept(')')) {
    if (!result.empty()) in.expect(',');
    result.push_back(parse_declarator(in, parse_qualifiers(in, linkage::internal)));
  }
  return result;
}

void parse_function(lexer& in, linkage link, bool is_kernel, module& into) {
  function result{.name = {}, .link = link, .is_kernel = is_kernel};
  if (in.accept("attribute")) parse_is_managed(in);
  result.results = parse_parameters(in);
  result.name = in.take(form::name, "a function's name");
  result.parameters = parse_parameters(in);
  while (in.at(form::directive)) {
    if (in.accept("pragma")) {
      skip_statement(in);
      continue;
    }
    auto& values = result.directives[in.take(form::directive, "a directive")] = {1, 1, 1};
    for (std::size_t index = 0; index < values.size() && (index == 0 ? in.at(form::number) : in.accept(',')); ++index) {
      values[index] = parse_count(in);
    }
  }
  if (in.accept(';')) return;
  result.first_line = in.line();
  result.text = in.skip_braces();
  into.functions[result.name] = std::move(result);
}

void parse_target(lexer& in, module& into) {
  do {
    const std::string_view name = in.take(form::name, "a target");
    if (name.starts_with("sm_")) std::from_chars(name.begin() + 3, name.end(), into.architecture);
    if (name.starts_with("sm_")) into.is_specific = name.ends_with('a');
  } while (in.accept(','));
}

void parse_definition(lexer& in, module& into) {
  linkage link = linkage::internal;
  if (in.accept("visible")) link = linkage::visible;
  if (in.accept("weak") || in.accept("common")) link = linkage::weak;
  if (in.accept("extern")) link = linkage::external;
  if (const bool is_kernel = in.accept("entry"); is_kernel || in.accept("func")) {
    parse_function(in, link, is_kernel, into);
    return;
  }
  parse_variables(in, link, [&](variable declared) {
    if (link != linkage::external || declared.is_dynamic_shared()) into.variables[declared.name] = std::move(declared);
  });
}

class body_parser {
 public:
  explicit body_parser(const function& defined) : in_(defined.text, defined.first_line) {}

  body parse() && {
    while (!in_.at(form::end)) parse_statement();
    return std::move(result_);
  }

 private:
  using position = std::array<std::uint32_t, 3>;

  void parse_statement() {
    if (in_.accept('{')) {
      if (++depth_ > deepest_nesting)
        in_.fail("braces are nested more than " + std::to_string(deepest_nesting) + " deep");
      result_.statements.emplace_back(brace::open);
    } else if (in_.accept('}')) {
      --depth_;
      result_.statements.emplace_back(brace::close);
    } else if (in_.accept("loc")) {
      parse_line();
    } else if (in_.accept("pragma")) {
      skip_statement(in_);
    } else if (in_.at(form::directive)) {
      parse_variables(in_, linkage::internal,
                      [this](variable declared) { result_.statements.emplace_back(std::move(declared)); });
    } else if (!in_.accept(';')) {
      parse_operation_or_label();
    }
  }

  position parse_position() { return {parse_count(in_), parse_count(in_), parse_count(in_)}; }

  void parse_line() {
    const position here = parse_position();
    source_line line{here[0], here[1]};
    while (in_.accept(',')) {
      if (in_.take(form::name, "function_name or inlined_at") == "function_name") {
        parse_term(in_);
      } else if (const auto caller = latest_at_.find(parse_position()); caller != latest_at_.end()) {
        line.inlined_at = caller->second;
      }
    }
    latest_at_[here] = source_ = static_cast<std::uint32_t>(result_.lines.size());
    result_.lines.push_back(line);
  }

  void parse_label(std::string_view name) {
    if (in_.accept("callprototype") || in_.accept("calltargets")) {
      skip_statement(in_);
    } else if (in_.accept("branchtargets")) {
      branch_targets table{name};
      do table.labels.push_back(in_.take(form::name, "a label"));
      while (in_.accept(','));
      result_.statements.emplace_back(std::move(table));
    } else {
      result_.statements.emplace_back(label{name});
    }
  }

  void parse_operation_or_label() {
    operation result{.opcode = {}, .ptx_line = in_.line(), .source = source_};
    if (in_.accept('@')) {
      result.guard = {
          .kind = term::form::name, .negated = in_.accept('!'), .name = in_.take(form::name, "a predicate")};
    }
    result.opcode = in_.take(form::name, "an instruction");
    if (in_.accept(':')) {
      parse_label(result.opcode);
      return;
    }
    while (in_.at(form::directive)) result.modifiers.push_back(in_.take(form::directive, "a modifier"));
    while (!in_.accept(';')) {
      if (!result.operands.empty()) in_.expect(',');
      result.operands.push_back(parse_operand(in_, result.opcode == "call"));
    }
    result_.statements.emplace_back(std::move(result));
  }

  lexer in_;
  body result_;
  std::map<position, std::uint32_t> latest_at_;
  std::uint32_t source_ = source_line::none;
  unsigned depth_ = 0;
};

}  // namespace

module parse_module(std::string_view text) {
  module result;
  for (lexer in(text, 1); !in.at(form::end);) {
    if (in.accept("version")) {
      parse_number(in);
    } else if (in.accept("target")) {
      parse_target(in, result);
    } else if (in.accept("address_size")) {
      if (parse_count(in) != 64) in.fail("only 64-bit addresses are supported");
    } else if (in.accept("file")) {
      std::string_view& path = result.files[parse_count(in)];
      path = in.take(form::string, "a file's name");
      while (in.accept(',')) parse_number(in);
    } else if (in.accept("section")) {
      in.advance();
      in.skip_braces();
    } else if (in.accept("pragma")) {
      skip_statement(in);
    } else if (in.accept("alias")) {
      std::string_view& original = result.aliases[in.take(form::name, "an alias")];
      in.expect(',');
      original = in.take(form::name, "a function's name");
      in.expect(';');
    } else {
      parse_definition(in, result);
    }
  }
  return result;
}

body parse_body(const function& defined) { return body_parser(defined).parse(); }

}  // namespace curail::tools::ptx
