include(../cmake/dependency.cmake)
set(DOCTEST_NO_INSTALL ON CACHE BOOL "")
set(DOCTEST_WITH_MAIN_IN_STATIC_LIB OFF CACHE BOOL "")
set(CMAKE_POLICY_VERSION_MINIMUM 3.5) # Or CMake 4 refuses doctest's own project.
curail_dependency(doctest 2.4.9 doctest/doctest 2.4.11 d/doctest/doctest
  632ed2c05a7f53fa961381497bf8069093f0d6628c5f26286161fbd32a560186)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(test_main SYSTEM INTERFACE "$<TARGET_PROPERTY:doctest::doctest,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
target_compile_features(test_main PUBLIC cxx_std_20)

# add_suite(<name> <backend> <file without _test.cu>...) makes a CTest test of each file. Most of a file's compile time
# goes to the headers, so a named suite is one program. With a card, or with a switch of its own, a GPU test stands alone.
function(add_suite name backend)
  set(joined "")
  foreach(file IN LISTS ARGN)
    set(source "${CMAKE_CURRENT_SOURCE_DIR}/${file}_test.cu")
    file(STRINGS "${source}" switches REGEX "^#define CURAIL_")
    if(backend STREQUAL gpu AND (NOT name OR curail_has_card OR switches))
      cmake_path(GET file FILENAME program)
      curail_program(${program}_gpu gpu "${source}")
      target_link_libraries(${program}_gpu PRIVATE test_main)
    else()
      set(program ${name})
      list(APPEND joined "${source}")
    endif()
    string(REPLACE / . test ${file})
    curail_test(${test} ${backend} $<TARGET_FILE:${program}_${backend}> --source-file=*${file}_test.cu)
    curail_forbid(${test} ${backend})
  endforeach()
  if(NOT joined)
    return()
  endif()

  if(backend STREQUAL gpu) # CMake has no unity builds for CUDA before 3.31.
    list(JOIN joined "\"\n#include \"" includes)
    set(joined "${CMAKE_CURRENT_BINARY_DIR}/${name}_suite.cu")
    file(CONFIGURE OUTPUT "${joined}" CONTENT "#include \"@includes@\"\n" @ONLY)
  endif()
  curail_program(${name}_${backend} ${backend} ${joined})
  set_target_properties(${name}_${backend} PROPERTIES UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD ON)
  target_link_libraries(${name}_${backend} PRIVATE test_main)
endfunction()

# These hold in any build mode.
set(kernel_files core/core core/system kernel/reference kernel/device_code kernel/algorithms view/view launch/launch
  launch/porting launch/diagnosis sim/intrinsics)
set(host_files memory/owners memory/lifetime copy/copy copy/operands runtime/streams runtime/ordering runtime/graph
  runtime/captures runtime/conditional runtime/beside_raw runtime/model)

set(order_files order/between_streams order/host order/lifetimes)

set(tensor_files memory/growth view/tensor copy/strided kernel/layer_norm interop/scratch)
find_path(CURAIL_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(CURAIL_DLPACK_INCLUDE_DIR)
  list(APPEND tensor_files interop/dlpack)
  target_include_directories(test_main SYSTEM INTERFACE "${CURAIL_DLPACK_INCLUDE_DIR}")
else()
  message(STATUS "No dlpack/dlpack.h, so there is no test of interop/dlpack.hpp")
endif()

set(thread_files copy/staging runtime/threads runtime/fault_delivery order/programs)
add_suite(threads sim ${thread_files})
curail_program(races_alone sim check/races_test.cpp)
target_include_directories(races_alone PRIVATE ../tools)
target_link_libraries(races_alone PRIVATE test_main curail_checks curail_device curail_report "${CURAIL_BACKTRACE_LIBRARY}")
curail_test(check.races sim races_alone)

foreach(backend IN LISTS curail_backends)
  add_suite(tensors ${backend} ${tensor_files} view/checked_tensor)
  add_suite(kernels ${backend} ${kernel_files} view/checked view/runaway launch/checked_arguments)
  add_suite(order ${backend} ${order_files} order/polling)
  add_suite(host ${backend} ${host_files} sim/raw_runtime sim/raw_capture)

  foreach(switch CHECKED TRAP_ON_FAULT)
    string(TOLOWER ${switch} name)
    curail_program(${name}_raw_wait_${backend} ${backend} runtime/raw_wait.cu)
    target_compile_definitions(${name}_raw_wait_${backend} PRIVATE CURAIL_${switch}=ON)
    curail_test(runtime.raw_wait.${name} ${backend} bash "${CMAKE_CURRENT_SOURCE_DIR}/support/fails_saying.sh"
      $<TARGET_FILE:${name}_raw_wait_${backend}> "index 32 is outside extent 32 in shift" "raw_wait.cu:5"
      "gave $<IF:$<STREQUAL:${switch},CHECKED>,cudaSuccess,cudaErrorLaunchFailure>")
  endforeach()

  curail_program(process_${backend} ${backend} copy/process_test.cu)
  target_link_libraries(process_${backend} PRIVATE test_main)
  foreach(case fork fork_during_copy exit_in_signal_handler affinity idle quota)
    curail_test(copy.process.${case} ${backend} $<TARGET_FILE:process_${backend}> --test-case=${case})
    curail_forbid(copy.process.${case} ${backend} curail:)
    set_tests_properties(${backend}.copy.process.${case} PROPERTIES
      ENVIRONMENT LSAN_OPTIONS=detect_leaks=0) # These leave without unwinding.
  endforeach()

  curail_program(fatal_${backend} ${backend} runtime/fatal_test.cu)
  target_link_libraries(fatal_${backend} PRIVATE test_main)
  foreach(case unwinding callback exit reset)
    curail_test(runtime.fatal.${case} ${backend} $<TARGET_FILE:fatal_${backend}> --test-case=${case})
    curail_forbid(runtime.fatal.${case} ${backend} curail:)
  endforeach()
  curail_test(runtime.fatal.thrown_crash ${backend} $<TARGET_FILE:fatal_${backend}> --test-case=thrown_crash)
  foreach(case callback crash)
    curail_test(runtime.fatal.unthrown_${case} ${backend} bash "${CMAKE_CURRENT_SOURCE_DIR}/support/fails_saying.sh"
      $<TARGET_FILE:fatal_${backend}> "curail: " "1 passed" -- --test-case=unthrown_${case})
  endforeach()
endforeach()
add_custom_target(thread_tests DEPENDS threads_sim races_alone)

add_suite(machines sim order/records order/devices sim/execution sim/crashes sim/machines sim/fault_sweep)
foreach(case unwaited_assertion unwaited_barrier ignored_division)
  curail_test(sim.${case} sim bash "${CMAKE_CURRENT_SOURCE_DIR}/support/fails_saying.sh" $<TARGET_FILE:machines_sim>
    "curail: the program " "went wrong" "1 passed" -- --no-skip --test-case=${case})
endforeach()

# The simulator is always checked and may have several devices. This runs the paths of an unchecked build on one GPU.
if(NOT curail_sanitizers)
  set(files view/view launch/launch launch/porting memory/growth view/tensor ${host_files})
  list(TRANSFORM files APPEND _test.cu)
  curail_program(unchecked_sim sim ${files})
  set_target_properties(unchecked_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_definitions(unchecked_sim PRIVATE CURAIL_DETAIL_AS_ONE_GPU)
  target_link_libraries(unchecked_sim PRIVATE test_main)
  curail_test(unchecked_on_one_device sim $<TARGET_FILE:unchecked_sim>)

  # The correct kernels run here too, to show that race detection, which takes the place of a sanitizer, reports nothing false.
  add_suite(races racecheck sim/races sim/findings sim/trace kernel/algorithms kernel/layer_norm order/programs)
  curail_test(sim.race_before_exit racecheck bash "${CMAKE_CURRENT_SOURCE_DIR}/support/fails_saying.sh"
    $<TARGET_FILE:races_racecheck> "ended without waiting" "a race on global memory, byte 0 of" "findings_test.cu:" --
    --no-skip --test-case=race_before_exit)
endif()
curail_test(kernel.seeded sim $<TARGET_FILE:kernels_sim> --source-file=*/kernel/*,*/intrinsics_test.cu)
set_tests_properties(sim.kernel.seeded PROPERTIES ENVIRONMENT CURAIL_SIM_SEED=7)

if(gpu IN_LIST curail_backends)
  curail_program(with_gpu gpu support/with_gpu.cpp)
  add_suite("" gpu ${thread_files} kernel/large runtime/exhaustion launch/no_code interop/interop texture/texture
    texture/sweep)
  curail_test(runtime.full_queue gpu $<TARGET_FILE:fault_delivery_gpu> --no-skip --test-case=full_queue)
  set(hardware_files runtime/waits launch/priorities)
  if(90 IN_LIST curail_cards)
    list(APPEND hardware_files launch/clusters)
  endif()
  add_suite(hardware gpu ${hardware_files})
  add_suite("" gpu virtual/virtual_buffer ipc/ipc)
  set_tests_properties(gpu.virtual.virtual_buffer PROPERTIES RUN_SERIAL ON)
  if(curail_has_hopper)
    add_suite("" gpu tile/tile tile/checked_hopper)
  endif()
  if(curail_has_hopper AND TARGET CUDA::nvrtc)
    add_suite("" gpu program/program)
    target_link_libraries(program_gpu PRIVATE CUDA::nvrtc)
  endif()
  curail_program(runaway_rdc_gpu gpu view/runaway_test.cu)
  target_link_libraries(runaway_rdc_gpu PRIVATE test_main)
  set_target_properties(runaway_rdc_gpu PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  curail_test(view.runaway_rdc gpu $<TARGET_FILE:runaway_rdc_gpu>)
  set_target_properties(no_code_gpu PROPERTIES CUDA_ARCHITECTURES 75-real)
  if(curail_has_card AND 75 IN_LIST curail_cards)
    set_target_properties(no_code_gpu PROPERTIES CUDA_ARCHITECTURES 90-real)
  endif()
  set_tests_properties(gpu.runtime.model gpu.runtime.exhaustion gpu.runtime.ordering gpu.sim.raw_runtime
    gpu.sim.raw_capture gpu.memory.lifetime gpu.copy.operands gpu.runtime.captures gpu.runtime.fault_delivery
    gpu.memory.growth gpu.runtime.waits gpu.launch.priorities gpu.order.between_streams gpu.order.host gpu.order.lifetimes
    gpu.runtime.full_queue PROPERTIES RUN_SERIAL ON) # They count the card's free memory, or time against a slow kernel.
  if(curail_emulates)
    curail_test(texture.other_device emulated curail-run --devices 2 $<TARGET_FILE:texture_gpu> --no-skip --test-case=other_device)
  endif()
  if(curail_emulates) # Their threads spin, which is slow beside other work, or they count on work staying queued.
    set_tests_properties(emulated.runtime.fault_delivery emulated.runtime.ordering emulated.runtime.waits
      emulated.order.between_streams emulated.order.host PROPERTIES RUN_SERIAL ON)
  endif()

  foreach(name first second)
    add_library(${name}_plugin_gpu MODULE copy/plugin.cu)
    target_link_libraries(${name}_plugin_gpu PRIVATE curail::curail)
  endforeach()
  add_executable(plugins_gpu copy/plugins_test.cpp)
  target_compile_options(plugins_gpu PRIVATE -Wall -Wextra -Wconversion -Werror)
  target_link_libraries(plugins_gpu PRIVATE test_main ${CMAKE_DL_LIBS})
  curail_test(copy.plugins gpu $<TARGET_FILE:plugins_gpu>)
  set_tests_properties(gpu.copy.plugins PROPERTIES
    ENVIRONMENT "FIRST_PLUGIN=$<TARGET_FILE:first_plugin_gpu>;SECOND_PLUGIN=$<TARGET_FILE:second_plugin_gpu>")

  curail_program(no_device gpu runtime/no_device_test.cpp)
  target_link_libraries(no_device PRIVATE test_main)
  curail_test(no_device runtime no_device)
  set_tests_properties(runtime.no_device PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
endif()

if(curail_emulates OR 90 IN_LIST curail_cards)
  include(emulator/tests.cmake)
endif()

if(CURAIL_TEST_TOOLCHAIN)
  set(host_compilers "")
  find_program(compiler_gcc g++)
  find_program(compiler_clang NAMES clang++-21 clang++-20 clang++-19)
  foreach(name gcc clang)
    if(compiler_${name})
      list(APPEND host_compilers ${name})
    endif()
  endforeach()
  message(STATUS "Host compilers under test: ${host_compilers}")
  add_subdirectory(compile_fail)
  add_subdirectory(package)
endif()
