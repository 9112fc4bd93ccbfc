// The forms of the instructions whose results PTX defines exactly. Each reads a, b and c of some width and the
// predicate q, and writes d of some width or the predicate p. g and s address 16 bytes of global and shared memory that
// are the thread's own. FORM is the includer's.
#pragma once

// clang-format off
#define UNARY(name, w) FORM(name " d" #w ", a" #w)
#define BINARY(name, w) FORM(name " d" #w ", a" #w ", b" #w)
#define TERNARY(name, w) FORM(name " d" #w ", a" #w ", b" #w ", c" #w)
#define TEST(name, w) FORM(name " p, a" #w ", b" #w)
#define SHIFT(name, w) FORM(name " d" #w ", a" #w ", b32")
#define FIELD(name, w) FORM(name " d" #w ", a" #w ", b32, c32")
#define COUNT(name, w) FORM(name " d32, a" #w)

#define SIGNED(form, name) form(name ".s16", 16) form(name ".s32", 32) form(name ".s64", 64)
#define INTEGERS(form, name) SIGNED(form, name) form(name ".u16", 16) form(name ".u32", 32) form(name ".u64", 64)
#define WORDS(form, name) form(name ".s32", 32) form(name ".s64", 64) form(name ".u32", 32) form(name ".u64", 64)
#define BITS(form, name) form(name ".b16", 16) form(name ".b32", 32) form(name ".b64", 64)
#define REALS(form, name) form(name ".f32", 32) form(name ".ftz.f32", 32) form(name ".f64", 64)
#define SATURATING(form, name) REALS(form, name) form(name ".sat.f32", 32)
#define HALVES(form, name) form(name ".f16", 16) form(name ".ftz.f16x2", 32) form(name ".bf16", 16) form(name ".bf16x2", 32)
#define ROUNDED(types, form, name) types(form, name ".rn") types(form, name ".rz") types(form, name ".rm") types(form, name ".rp")

#define INTEGER_FORMS \
  INTEGERS(BINARY, "add") INTEGERS(BINARY, "sub") INTEGERS(BINARY, "mul.lo") INTEGERS(BINARY, "mul.hi") \
  INTEGERS(TERNARY, "mad.lo") INTEGERS(TERNARY, "mad.hi") INTEGERS(BINARY, "div") INTEGERS(BINARY, "rem") \
  INTEGERS(BINARY, "min") INTEGERS(BINARY, "max") INTEGERS(TERNARY, "sad") SIGNED(UNARY, "abs") SIGNED(UNARY, "neg") \
  BINARY("add.sat.s32", 32) BINARY("sub.sat.s32", 32) TERNARY("mad.hi.sat.s32", 32) BINARY("add.s16x2", 32) \
  BINARY("min.u16x2", 32) BINARY("max.relu.s16x2", 32) BINARY("min.relu.s32", 32) \
  FORM("mul.wide.s16 d32, a16, b16") FORM("mul.wide.u32 d64, a32, b32") FORM("mad.wide.s32 d64, a32, b32, c64") \
  BINARY("mul24.lo.s32", 32) BINARY("mul24.hi.u32", 32) TERNARY("mad24.hi.s32", 32) TERNARY("dp4a.s32.u32", 32) \
  TERNARY("dp2a.hi.u32.s32", 32) TERNARY("dp2a.lo.s32.s32", 32) TERNARY("vabsdiff4.u32.u32.u32.add", 32) \
  FORM("add.cc.u32 d32, a32, b32; addc.u64 d64, a64, b64") FORM("sub.cc.u64 d64, a64, b64; subc.u32 d32, a32, b32") \
  FORM("mad.lo.cc.u32 d32, a32, b32, c32; madc.hi.u64 d64, a64, b64, c64") \
  FORM("sub.cc.u32 d32, a32, b32; addc.u64 d64, a64, b64") FORM("add.cc.u32 d32, a32, b32; subc.u64 d64, a64, b64") \
  FORM("sub.cc.u32 d32, a32, b32; madc.lo.u64 d64, a64, b64, c64")

#define BIT_FORMS \
  BITS(BINARY, "and") BITS(BINARY, "or") BITS(BINARY, "xor") BITS(UNARY, "not") BITS(UNARY, "cnot") BITS(SHIFT, "shl") \
  INTEGERS(SHIFT, "shr") WORDS(FIELD, "bfe") WORDS(COUNT, "bfind") WORDS(COUNT, "bfind.shiftamt") \
  COUNT("popc.b32", 32) COUNT("popc.b64", 64) COUNT("clz.b32", 32) COUNT("clz.b64", 64) UNARY("brev.b32", 32) \
  UNARY("brev.b64", 64) FORM("bfi.b32 d32, a32, 0x12345678, b32, c32") FORM("bfi.b64 d64, a64, b64, b32, c32") \
  TERNARY("shf.l.clamp.b32", 32) TERNARY("shf.r.clamp.b32", 32) TERNARY("shf.l.wrap.b32", 32) TERNARY("shf.r.wrap.b32", 32) \
  TERNARY("prmt.b32", 32) TERNARY("prmt.b32.f4e", 32) TERNARY("prmt.b32.b4e", 32) TERNARY("prmt.b32.rc8", 32) \
  TERNARY("prmt.b32.ecl", 32) TERNARY("prmt.b32.ecr", 32) TERNARY("prmt.b32.rc16", 32) \
  FORM("lop3.b32 d32, a32, b32, c32, 0xB4") FORM("fns.b32 d32, a32, 9, 3") FORM("fns.b32 d32, a32, 20, -2") \
  BINARY("bmsk.clamp.b32", 32) BINARY("bmsk.wrap.b32", 32) BINARY("szext.clamp.s32", 32) BINARY("szext.wrap.u32", 32)

#define FLOAT_FORMS \
  ROUNDED(SATURATING, BINARY, "add") ROUNDED(SATURATING, BINARY, "sub") ROUNDED(SATURATING, BINARY, "mul") \
  ROUNDED(SATURATING, TERNARY, "fma") ROUNDED(REALS, BINARY, "div") ROUNDED(REALS, UNARY, "sqrt") ROUNDED(REALS, UNARY, "rcp") \
  REALS(UNARY, "abs") REALS(UNARY, "neg") REALS(BINARY, "min") REALS(BINARY, "max") BINARY("min.NaN.f32", 32) \
  BINARY("max.xorsign.abs.f32", 32) BINARY("copysign.f32", 32) BINARY("copysign.f64", 64) \
  HALVES(BINARY, "add.rn") HALVES(BINARY, "sub.rn") HALVES(BINARY, "mul.rn") HALVES(TERNARY, "fma.rn") HALVES(UNARY, "abs") \
  HALVES(UNARY, "neg") HALVES(BINARY, "min") HALVES(BINARY, "max") BINARY("max.NaN.f16", 16) BINARY("add.sat.f16", 16) \
  TERNARY("fma.rn.relu.bf16x2", 32) BINARY("min.xorsign.abs.f16x2", 32) BINARY("mul.rn.ftz.f16", 16) \
  TERNARY("fma.rn.ftz.f16", 16)

#define FLOAT_TESTS(relation) REALS(TEST, "setp." relation) TEST("setp." relation ".f16", 16) TEST("setp." relation ".bf16", 16)
#define ALL_TESTS(relation) INTEGERS(TEST, "setp." relation) FLOAT_TESTS(relation) FLOAT_TESTS(relation "u")
#define CLASS(name) FORM("testp." name ".f32 p, a32") FORM("testp." name ".f64 p, a64")

#define COMPARISON_FORMS \
  ALL_TESTS("eq") ALL_TESTS("ne") ALL_TESTS("lt") ALL_TESTS("le") ALL_TESTS("gt") ALL_TESTS("ge") FLOAT_TESTS("num") \
  FLOAT_TESTS("nan") FORM("setp.lt.xor.s32 p, a32, b32, !q") BINARY("set.lt.u32.f32", 32) BINARY("set.geu.f32.f32", 32) \
  BINARY("set.gt.f16x2.f16x2", 32) BINARY("set.eq.u32.bf16x2", 32) FORM("selp.b64 d64, a64, b64, q") \
  TERNARY("slct.b32.s32", 32) TERNARY("slct.ftz.b32.f32", 32) CLASS("finite") CLASS("infinite") CLASS("number") \
  CLASS("notanumber") CLASS("normal") CLASS("subnormal")

#define CONVERT(name, to, from) FORM("cvt" name " d" #to ", a" #from)
#define TO_INTEGERS(mode, from, w) \
  CONVERT(mode ".s8" from, 16, w) CONVERT(mode ".u8" from, 16, w) CONVERT(mode ".s16" from, 16, w) CONVERT(mode ".u16" from, 16, w) \
  CONVERT(mode ".s32" from, 32, w) CONVERT(mode ".u32" from, 32, w) CONVERT(mode ".s64" from, 64, w) CONVERT(mode ".u64" from, 64, w)
#define TO_FLOATS(mode, from, w) CONVERT(mode ".f16" from, 16, w) CONVERT(mode ".f32" from, 32, w) CONVERT(mode ".f64" from, 64, w)
#define CONVERSIONS_ROUNDING(mode) \
  TO_INTEGERS(mode "i", ".f16", 16) TO_INTEGERS(mode "i", ".f32", 32) TO_INTEGERS(mode "i", ".f64", 64) \
  TO_FLOATS(mode, ".s16", 16) TO_FLOATS(mode, ".s32", 32) TO_FLOATS(mode, ".u32", 32) TO_FLOATS(mode, ".s64", 64) \
  TO_FLOATS(mode, ".u64", 64) CONVERT(mode "i.f16.f16", 16, 16) CONVERT(mode "i.f32.f32", 32, 32) \
  CONVERT(mode "i.f64.f64", 64, 64) CONVERT(mode "i.ftz.s32.f32", 32, 32) CONVERT(mode ".f16.f32", 16, 32) \
  CONVERT(mode ".f16.f64", 16, 64) CONVERT(mode ".f32.f64", 32, 64) CONVERT(mode ".ftz.f32.f64", 32, 64) \
  CONVERT(mode ".bf16.f32", 16, 32) CONVERT(mode ".bf16.f64", 16, 64) CONVERT(mode ".bf16.s32", 16, 32) \
  CONVERT(mode "i.s32.bf16", 32, 16)

#define CONVERSION_FORMS \
  CONVERSIONS_ROUNDING(".rn") CONVERSIONS_ROUNDING(".rz") CONVERSIONS_ROUNDING(".rm") CONVERSIONS_ROUNDING(".rp") \
  TO_INTEGERS("", ".s8", 16) TO_INTEGERS("", ".u16", 16) TO_INTEGERS("", ".s32", 32) TO_INTEGERS("", ".u64", 64) \
  CONVERT(".sat.u8.s32", 16, 32) CONVERT(".sat.s16.u32", 16, 32) CONVERT(".sat.s32.s64", 32, 64) CONVERT(".sat.u64.s32", 64, 32) \
  CONVERT(".f32.f16", 32, 16) CONVERT(".f64.f16", 64, 16) CONVERT(".f32.bf16", 32, 16) CONVERT(".f64.f32", 64, 32) \
  CONVERT(".ftz.f64.f32", 64, 32) CONVERT(".sat.f32.f32", 32, 32) CONVERT(".rna.tf32.f32", 32, 32) \
  CONVERT(".rn.tf32.f32", 32, 32) CONVERT(".rz.relu.tf32.f32", 32, 32) CONVERT(".rna.satfinite.tf32.f32", 32, 32) \
  CONVERT(".f64.bf16", 64, 16) CONVERT(".rn.f16.bf16", 16, 16) CONVERT(".rn.bf16.f16", 16, 16) CONVERT(".rni.bf16.bf16", 16, 16) \
  CONVERT(".ftz.f32.f32", 32, 32) CONVERT(".sat.f64.f64", 64, 64) CONVERT(".rn.sat.f16.f32", 16, 32) \
  CONVERT(".rn.relu.satfinite.f16.f32", 16, 32) BINARY("cvt.rn.f16x2.f32", 32) BINARY("cvt.rz.relu.bf16x2.f32", 32) \
  FORM("cvt.rn.satfinite.e4m3x2.f32 d16, a32, b32") FORM("cvt.rn.satfinite.relu.e5m2x2.f32 d16, a32, b32") \
  CONVERT(".rn.satfinite.e4m3x2.f16x2", 16, 32) CONVERT(".rn.f16x2.e4m3x2", 32, 16) CONVERT(".rn.f16x2.e5m2x2", 32, 16) \
  BINARY("cvt.pack.sat.s16.s32", 32) TERNARY("cvt.pack.sat.u4.s32.b32", 32) FORM("mov.b64 d64, {a16, b16, c16, a16}") \
  FORM("mov.b64 {_, d32}, a64") CONVERT(".rm.ftz.f16.f32", 16, 32) CONVERT(".rp.ftz.sat.f16.f32", 16, 32) \
  CONVERT(".ftz.f32.bf16", 32, 16) CONVERT(".f32.f32", 32, 32) CONVERT(".f64.f64", 64, 64)

// The result is what the memory holds afterwards, plus 1 if the instruction gave what it held before.
#define ON_CELL(space, at, w, text) \
  FORM("st" space ".b" #w " [" at "], a" #w "; " text "; ld.volatile" space ".b" #w " d64, [" at "]")
#define UPDATE_IN(space, at, name, w) \
  ON_CELL(space, at, w, "atom" space "." name " c" #w ", [" at "], b" #w "; setp.eq.b" #w " p, a" #w ", c" #w)
#define UPDATE(name, w) UPDATE_IN(".global", "g", name, w) UPDATE_IN(".shared", "s", name, w)
// For shared memory, in this kernel, ptxas 13.0 takes a pair's upper half from the wrong register.
#define UPDATE_PAIR(name) UPDATE_IN(".global", "g", name, 32)
#define SWAP(name, w, more) \
  FORM("st.b" #w " [g], a" #w "; atom." name " c" #w ", [g], b" #w more "; ld.b" #w " d" #w ", [g]; xor.b" #w " d" #w ", d" #w ", c" #w)
#define ORDERS(name) UPDATE(name ".s32", 32) UPDATE(name ".u32", 32) UPDATE(name ".s64", 64) UPDATE(name ".u64", 64)
#define LOAD(name, w) FORM("st.global.v2.b64 [g], {a64, b64}; ld.global." name " d" #w ", [g + 4]")

#define MEMORY_FORMS \
  UPDATE("add.u32", 32) UPDATE("add.u64", 64) UPDATE("add.f32", 32) UPDATE("add.f64", 64) UPDATE("add.noftz.f16", 16) \
  UPDATE("add.noftz.bf16", 16) UPDATE_PAIR("add.noftz.f16x2") UPDATE_PAIR("add.noftz.bf16x2") UPDATE("inc.u32", 32) \
  UPDATE("dec.u32", 32) UPDATE("and.b32", 32) UPDATE("or.b64", 64) UPDATE("xor.b32", 32) ORDERS("min") ORDERS("max") \
  SWAP("exch.b32", 32, "") SWAP("exch.b64", 64, "") SWAP("cas.b16", 16, ", c16") SWAP("cas.b32", 32, ", c32") \
  SWAP("acq_rel.sys.cas.b64", 64, ", c64") ON_CELL(".global", "g", 64, "red.global.add.v2.f32 [g], {b32, c32}") \
  ON_CELL(".global", "g", 32, "red.global.max.noftz.v2.f16 [g], {b16, c16}") \
  LOAD("s8", 16) LOAD("s8", 64) LOAD("u8", 32) LOAD("s16", 32) LOAD("u16", 64) LOAD("s32", 64) LOAD("u32", 64) \
  FORM("st.shared.v4.b32 [s], {a32, b32, c32, a32}; ld.shared.v2.b64 {_, d64}, [s]") \
  FORM("st.shared.b64 [s], a64; st.shared.u8 [s + 3], b32; ld.shared.v2.u16 {d16, c16}, [s + 4]; ld.shared.b32 d32, [s]") \
  FORM("st.global.b64 [g], a64; cp.async.ca.shared.global [s], [g], 8, 5; cp.async.wait_all; ld.shared.b64 d64, [s]")

#define SHUFFLES(mode) \
  FORM("shfl.sync." mode ".b32 d32|p, a32, b32, 31, -1") FORM("shfl.sync." mode ".b32 d32|p, a32, b32, c32, -1") \
  FORM("shfl.sync." mode ".b32 d32|p, a32, 3, 0x181F, -1")
#define REDUCTION(name) FORM("redux.sync." name " d32, a32, -1")

#define WARP_FORMS \
  SHUFFLES("up") SHUFFLES("down") SHUFFLES("bfly") SHUFFLES("idx") FORM("vote.sync.ballot.b32 d32, !q, -1") \
  FORM("setp.eq.b32 q, a32, b32; vote.sync.any.pred p, q, -1") FORM("setp.eq.b32 q, a32, b32; vote.sync.all.pred p, !q, -1") \
  FORM("setp.lt.s32 q, a32, 0; vote.sync.uni.pred p, q, -1") FORM("match.any.sync.b32 d32, c32, -1") \
  FORM("match.any.sync.b64 d32, c64, -1") FORM("match.all.sync.b64 d32|p, a64, -1") FORM("elect.sync d32|p, -1") \
  REDUCTION("add.s32") REDUCTION("min.s32") REDUCTION("min.u32") REDUCTION("max.s32") REDUCTION("max.u32") \
  REDUCTION("and.b32") REDUCTION("or.b32") REDUCTION("xor.b32") FORM("bar.red.popc.u32 d32, 1, q") \
  FORM("bar.red.and.pred p, 1, q") FORM("bar.red.or.pred p, 1, !q")

// x0 to x3 are more registers, which are folded into the result. Floats are cut down until their sums are exact.
#define FOLDED(text) \
  FORM("mov.b64 {x0, x1}, a64; mov.b64 {x2, x3}, b64; " text "; mad.lo.u32 d32, x0, 3, x1; mov.b64 d64, {x2, x3}")
#define CUT(name, kept, set) "lop3.b32 " name ", " name ", " kept ", " set ", 0xEA; "
#define PRODUCT(name, kept, set, a, b) \
  FOLDED(CUT("x0", kept, set) CUT("x1", kept, set) CUT("x2", kept, set) CUT("x3", kept, set) CUT("a32", kept, set) \
         CUT("b32", kept, set) CUT("c32", "0x80600000", "0x40800000") "mma.sync.aligned." name " {x0, x1, x2, x3}, {" a "}, {" b "}, {c32, c32, c32, c32}")
#define PRODUCTS(small, large, types, kept, set) \
  PRODUCT(small ".row.col." types, kept, set, "x0, x1", "b32") PRODUCT(large ".row.col." types, kept, set, "x0, x1, x2, x3", "a32, b32")
#define ROWS(text) FOLDED("st.shared.v2.b64 [s], {a64, c64}; bar.warp.sync -1; " text)

#define MATRIX_FORMS \
  PRODUCTS("m16n8k8", "m16n8k16", "f32.f16.f16.f32", "0x83008300", "0x3C003C00") \
  PRODUCTS("m16n8k8", "m16n8k16", "f32.bf16.bf16.f32", "0x80608060", "0x3F803F80") \
  PRODUCTS("m16n8k4", "m16n8k8", "f32.tf32.tf32.f32", "0x80600FFF", "0x3F800000") \
  PRODUCT("m16n8k32.row.col.f32.e4m3.e5m2.f32", "0x83838383", "0x38383838", "x0, x1, x2, x3", "a32, b32") \
  PRODUCTS("m16n8k16", "m16n8k32", "s32.s8.u8.s32", "-1", "0") PRODUCTS("m16n8k32", "m16n8k64", "s32.u4.s4.s32", "-1", "0") \
  PRODUCTS("m16n8k128", "m16n8k256", "s32.b1.b1.s32.and.popc", "-1", "0") \
  FOLDED("mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.s8.s32 {x0, x1}, {x2}, {x3}, {b32, c32}") \
  FOLDED(CUT("x0", "0x82008200", "0x3C003C00") CUT("x1", "0x82008200", "0x3C003C00") CUT("x2", "0x82008200", "0x3C003C00") \
         "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {x0, x1}, {x0, x1}, {x2}, {x1, x2}") \
  FORM("cvt.rn.f64.s16 a64, a16; cvt.rn.f64.s16 b64, b16; cvt.rn.f64.s16 c64, c16; " \
       "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {c64, d64}, {a64}, {b64}, {a64, c64}; xor.b64 d64, d64, c64") \
  ROWS("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {x0}, [s]") ROWS("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {x0, x1, x2, x3}, [s]") \
  ROWS("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {x0, x1}, [s]") \
  ROWS("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [s], {x2, x3}; bar.warp.sync -1; ld.shared.v4.b32 {x0, x1, x2, x3}, [s]") \
  UNARY("movmatrix.sync.aligned.m8n8.trans.b16", 32)

#define ALL_FORMS INTEGER_FORMS BIT_FORMS FLOAT_FORMS COMPARISON_FORMS CONVERSION_FORMS MEMORY_FORMS WARP_FORMS MATRIX_FORMS
// clang-format on
