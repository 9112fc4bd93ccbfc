cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX CUDA)
enable_testing()

include(FetchContent)
set(CURAIL_BUILD_EMULATOR ON CACHE STRING "")
FetchContent_Declare(curail GIT_REPOSITORY "${CURAIL_URL}" GIT_TAG main)
FetchContent_MakeAvailable(curail)

add_executable(app main.cu other.cu)
curail_emulate(app --races)
add_test(NAME app COMMAND app)
