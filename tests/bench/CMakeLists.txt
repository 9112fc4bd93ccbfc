find_package(benchmark REQUIRED)

curail_program(bench_sim sim main.cpp simulator.cu)
target_link_libraries(bench_sim PRIVATE benchmark::benchmark)
target_compile_options(bench_sim PRIVATE -O2)
set(commands COMMAND bench_sim)

if(gpu IN_LIST curail_backends)
  add_library(checked_kernels OBJECT mode_kernels.cu)
  target_include_directories(checked_kernels PRIVATE "${PROJECT_SOURCE_DIR}/examples")
  target_link_libraries(checked_kernels PRIVATE curail::checked)

  curail_program(bench_checked gpu main.cpp checked_mode.cu mode_kernels.cu $<TARGET_OBJECTS:checked_kernels>)
  curail_program(bench_gpu gpu main.cpp copies.cu growth.cu vector_add.cu overheads.cu)
  target_compile_definitions(bench_gpu PRIVATE NVCC="${CMAKE_CUDA_COMPILER}" SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    FRESH_UPLOADS="$<TARGET_FILE:fresh_uploads>")
  curail_program(fresh_uploads gpu fresh_uploads.cu)
  target_link_libraries(fresh_uploads PRIVATE benchmark::benchmark)
  add_dependencies(bench_gpu fresh_uploads)
  target_link_libraries(bench_checked PRIVATE benchmark::benchmark)
  target_link_libraries(bench_gpu PRIVATE benchmark::benchmark)
  if(curail_has_card)
    list(APPEND commands COMMAND bench_checked COMMAND bench_gpu)
  endif()
endif()

add_custom_target(bench ${commands} USES_TERMINAL)
