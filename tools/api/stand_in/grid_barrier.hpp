// The two functions of the device runtime with which Numba synchronises a grid. A handle is the launch's workspace,
// whose third word counts the blocks that have ever arrived.
#pragma once

namespace curail::tools::api {

inline constexpr const char* grid_barrier_ptx = R"(
.version 8.0
.target sm_80
.address_size 64

.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 low, high;
  .reg .b64 workspace;
  mov.u32 low, %envreg2;
  mov.u32 high, %envreg1;
  mov.b64 workspace, {low, high};
  st.param.b64 [handle], workspace;
  ret;
}

.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .pred is_other, is_early;
  .reg .b32 thread, blocks, arrived, goal;
  .reg .b64 workspace;
  barrier.sync 0;
  lop3.b32 thread, %tid.x, %tid.y, %tid.z, 0xFE;
  setp.ne.u32 is_other, thread, 0;
  @is_other bra DONE;
  mul.lo.u32 blocks, %nctaid.x, %nctaid.y;
  mul.lo.u32 blocks, blocks, %nctaid.z;
  ld.param.b64 workspace, [handle];
  atom.acq_rel.gpu.add.u32 arrived, [workspace+8], 1;
  div.u32 goal, arrived, blocks;
  mad.lo.u32 goal, goal, blocks, blocks;
WAIT:
  ld.acquire.gpu.u32 arrived, [workspace+8];
  setp.lt.u32 is_early, arrived, goal;
  @is_early bra WAIT;
DONE:
  barrier.sync 0;
  st.param.b32 [status], 0;
  ret;
}
)";

}  // namespace curail::tools::api
