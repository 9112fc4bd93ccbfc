# The emulator's own tests. Those that nvcc builds say what a GPU does, and so run on one too.

block()
  set(CMAKE_CUDA_ARCHITECTURES 90)
  add_suite("" gpu emulator/threads_of_a_grid emulator/functions emulator/matrices emulator/numbers emulator/calls
    emulator/libraries)
  curail_program(instructions_gpu gpu emulator/instructions.cu)
  target_include_directories(instructions_gpu PRIVATE .)
endblock()

if(curail_emulates)
  foreach(name threads_of_a_grid libraries)
    curail_test(emulator.${name}.seeded emulated curail-run --seed 7 --threads 3 $<TARGET_FILE:${name}_gpu>)
  endforeach()
  curail_test(emulator.instructions emulated bash "${CMAKE_CURRENT_LIST_DIR}/instructions.sh" $<TARGET_FILE:curail-run>
    $<TARGET_FILE:instructions_gpu>)

  add_executable(reader_test emulator/reader_test.cpp emulator/suppressions_test.cpp)
  target_link_libraries(reader_test PRIVATE test_main curail_engine curail_reports)
  target_compile_definitions(reader_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  curail_test(reader emulator reader_test)
endif()
