// The parser and the decoder, which run nothing.
#include <doctest/doctest.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <regex>
#include <sstream>

#include "emulate/isa/table.hpp"
#include "emulate/link/program.hpp"

namespace reader_test {

using namespace curail::tools;
using namespace emulate;

const std::string sample = R"(.version 9.0
.target sm_90
.address_size 64
.file 1 "a.cu"
.global .align 8 .u64 table[3] = {generic(cell) + 4, twice, -(1 << 3)};
.const .f32 cell[2] = {0f3F800000, 1.5e3};
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b32 result) twice(.param .b32 given) {
  .reg .b32 %r<3>; ld.param.b32 %r1, [given]; shl.b32 %r2, %r1, 1; st.param.b32 [result+0], %r2; ret;
}
.visible .entry main(.param .align 8 .b8 pair[16]) .maxntid 64, 1, 1 {
  .reg .pred %p<3>; .reg .b16 %h<3>; .reg .b32 %r<9>; .reg .b64 %rd<4>; .reg .b128 %q; /* a comment */
  .local .align 4 .b8 depot[8]; .shared .u64 gate;
  .loc 1 7 3
  ld.param.v2.u64 {%rd1, %rd2}, [pair]; mov.u32 %r1, %tid.x; ld.global.u64 %rd3, [table+8];
targets: .branchtargets again, done;
again:
  setp.lt.and.s32 %p1|%p2, %r1, 5, !%p1; @!%p1 bra done; brx.idx %r1, targets;
  { .param .b32 in; .param .b32 out; st.param.b32 [in], %r1; call (out), %rd3, (in), kind; ld.param.b32 %r1, [out]; }
  shfl.sync.idx.b32 %r2|%p2, %r1, 0, 31, -1; atom.shared.cas.b32 %r3, [dynamic], %r1, %r2; st.local.u32 [depot+4], %r3;
  mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r3, %r4}, {%r5}, {%r6, %r7};
  wmma.load.a.sync.aligned.row.m8n8k32.s4 {%r1}, [%rd1], 32; cvt.rn.f16.f32 %h1, %r1; mov.b128 %q, {%rd1, %rd2};
  cp.async.ca.shared.global [dynamic], [%rd1], 8, %p1; mbarrier.arrive.shared.b64 %rd2, [gate]; bar.red.popc.u32 %r1, 0, %p1;
done:
  ret;
}
)";

device_memory::held_region some_memory(const ptx::variable& declared, int /*device*/) {
  if (declared.bytes() > 1 << 20) throw std::bad_alloc();
  const auto bytes = std::make_shared<std::vector<std::byte>>(declared.bytes() + 1);
  return {{0x1000, bytes->size(), bytes->data()}, bytes};
}

/// Returns how many instructions the kernels have.
std::size_t decode(const std::string& text) {
  const ptx::module parsed = ptx::parse_module(text);
  program whole({&parsed}, nullptr, some_memory, true);
  std::size_t instructions = 0;
  for (const auto& [name, each] : parsed.functions) {
    ptx::parse_body(each);
    if (each.is_kernel) instructions += whole.link({&each, &parsed}, 0)->functions.front().code.size();
  }
  return instructions;
}

TEST_CASE("any text gives a result, or an error with a line") {
  REQUIRE(decode(sample) > 20);
  const std::regex token(R"([\w%$]+|\.\w+|\S|\s+)");
  const std::vector<std::string> tokens(std::sregex_token_iterator(sample.begin(), sample.end(), token), {});
  const std::vector<std::string> strangers{"",  "\"", "/*", "0",    "99999999999999999999", "4294967295",
                                           "_", "{}", "()", "\xFF", std::string(1, '\0')};
  std::mt19937 engine(1);
  int refused = 0;
  constexpr int rounds = 8000;
  for (int round = 0; round < rounds; ++round) {
    std::vector changed = tokens;
    for (auto changes = 1 + (engine() % 3); changes != 0; --changes) {
      const std::vector<std::string>& source = engine() % 4 == 0 ? strangers : tokens;
      changed[engine() % changed.size()] = source[engine() % source.size()];
    }
    std::string text;
    for (const std::string& each : changed) text += each;
    try {
      decode(text);
    } catch (const ptx::syntax_error& error) {
      ++refused;
      REQUIRE((error.line >= 1 && error.line <= 1 + std::ranges::count(text, '\n')));
    } catch (const std::bad_alloc&) {
      ++refused;
    }
  }
  CHECK((refused > rounds / 10 && refused < rounds * 9 / 10));
}

TEST_CASE("instructions keep their opcodes and types, in blocks that rank a join after both its sides") {
  const ptx::module parsed = ptx::parse_module(R"(.entry x() { .reg .pred %p; .reg .b32 %r<3>;
    @%p bra far; cvt.rzi.s32.f32 %r1, %r2;
    join: ret;
    far: novel.b32 %r1; bra join; })");
  const ptx::procedure code(parsed.functions.at("x"));
  CHECK(code.instructions[1].op == ptx::opcode::cvt);
  CHECK(code.instructions[1].types == std::vector{ptx::type::s32, ptx::type::f32});
  CHECK(code.instructions[3].op == ptx::opcode::unknown);
  CHECK(code.instructions[1].operands[0].terms[0].named == code.instructions[3].operands[0].terms[0].named);
  REQUIRE(code.blocks.size() == 5);
  CHECK(code.blocks[0].successors == std::vector<std::size_t>{1, 3});
  CHECK(code.blocks[2].rank > std::max(code.blocks[1].rank, code.blocks[3].rank));
  CHECK(code.blocks[4].rank == 0);
}

TEST_CASE("hints are decoded, with their types") {
  const ptx::module parsed = ptx::parse_module(R"(.entry x() { .reg .b64 %rd;
    createpolicy.fractional.L2::evict_last.b64 %rd, 1.0; prefetch.global.L2 [%rd]; nanosleep.u32 9; })");
  program whole({&parsed}, nullptr, some_memory, false);
  const auto linked = whole.link({&parsed.functions.at("x"), &parsed}, 0);
  for (const instruction& step : linked->functions.front().code)
    CHECK(step.details == nullptr);  // A refusal has its text.
}

TEST_CASE("nesting has a limit") {
  CHECK_THROWS_WITH(decode(".global .u32 x = " + std::string(100'000, '(')),
                    "line 1 of the PTX: an expression is nested more than 256 deep");
  CHECK_THROWS_WITH(decode(".entry x()\n" + std::string(100'000, '{') + std::string(100'000, '}')),
                    "line 2 of the PTX: braces are nested more than 256 deep");
}

TEST_CASE("the manual lists the instructions of the table") {
  std::string rows;
  for (const family& group : instruction_families()) {
    rows += "| " + std::string(group.title) + " |";
    for (const opcode_row& each : group.opcodes) {
      rows += " `" + std::string(ptx::opcode_names[static_cast<std::size_t>(each.op)]) + '`' +
              (each.limits.empty() ? "" : " (" + std::string(each.limits) + ')');
    }
    rows += " |\n";
  }
  std::ostringstream page;
  page << std::ifstream(SOURCE_DIR "/docs/emulator.md").rdbuf();
  CHECK_MESSAGE(page.str().find(rows) != std::string::npos, "it should have\n", rows);
}

}  // namespace reader_test
