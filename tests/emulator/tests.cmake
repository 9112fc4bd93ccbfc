# The emulator's own tests. Those that nvcc builds say what a GPU does, and so run on one too.

block()
  set(CMAKE_CUDA_ARCHITECTURES 90)
  add_suite("" gpu emulator/threads_of_a_grid emulator/functions emulator/matrices emulator/numbers emulator/calls
    emulator/libraries emulator/filtering emulator/lockstep)
  curail_program(instructions_gpu gpu emulator/instructions.cu)
  target_include_directories(instructions_gpu PRIVATE .)
  curail_program(limits_gpu gpu emulator/limits/limits.cu)
  target_include_directories(limits_gpu PRIVATE .)
  target_compile_definitions(limits_gpu PRIVATE CUDA_ENABLE_DEPRECATED)
  if(curail_has_hopper)
    curail_program(hopper_gpu gpu emulator/hopper.cu)
    set_property(TARGET hopper_gpu PROPERTY CUDA_ARCHITECTURES 90a)
    curail_test(emulator.hopper gpu bash -c [[set -o pipefail && "$0" | diff "$1" -]] $<TARGET_FILE:hopper_gpu> "${CMAKE_CURRENT_LIST_DIR}/hopper.txt")
  endif()
endblock()

# Their twins on the emulator need commands of their own.
block()
  set(curail_emulates OFF)
  curail_test(emulator.limits gpu bash "${CMAKE_CURRENT_LIST_DIR}/limits/compare.sh" $<TARGET_FILE:limits_gpu>)
  curail_test(emulator.instructions gpu bash -c [["$0" | diff "$1" -]] $<TARGET_FILE:instructions_gpu>
    "${CMAKE_CURRENT_LIST_DIR}/h100.txt")
  if(curail_has_card)
    curail_program(driver_gpu gpu emulator/programs/driver.cu)
    target_link_libraries(driver_gpu PRIVATE CUDA::cuda_driver)
    curail_test(emulator.driver gpu $<TARGET_FILE:driver_gpu>)
    set_property(TEST gpu.emulator.driver PROPERTY PASS_REGULAR_EXPRESSION "51 21 in 8 bytes, refused with 500 1 1 1")
  endif()
endblock()

if(curail_emulates)
  foreach(name threads_of_a_grid libraries)
    curail_test(emulator.${name}.seeded emulated curail-run --seed 7 --threads 3 $<TARGET_FILE:${name}_gpu>)
  endforeach()
  curail_test(emulator.instructions emulated bash "${CMAKE_CURRENT_LIST_DIR}/instructions.sh" $<TARGET_FILE:curail-run>
    $<TARGET_FILE:instructions_gpu>)

  curail_test(emulator.limits emulated bash "${CMAKE_CURRENT_LIST_DIR}/limits/compare.sh" $<TARGET_FILE:curail-run>
    $<TARGET_FILE:limits_gpu>)
  find_package(Python COMPONENTS Interpreter)
  if(Python_FOUND)
    curail_test(emulator.generated emulated ${CMAKE_COMMAND} -E env "NVCC=${CMAKE_CUDA_COMPILER}" "${Python_EXECUTABLE}"
      "${CMAKE_CURRENT_LIST_DIR}/generated/generate.py" 0 50 $<TARGET_FILE:curail-run>)
  endif()

  add_executable(reader_test emulator/reader_test.cpp emulator/suppressions_test.cpp)
  target_link_libraries(reader_test PRIVATE test_main curail_engine curail_journal curail_report)
  target_include_directories(reader_test PRIVATE ../tools ../include)
  target_compile_definitions(reader_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  curail_test(reader emulator reader_test)
endif()
