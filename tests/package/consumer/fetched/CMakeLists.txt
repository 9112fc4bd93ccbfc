cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(curail GIT_REPOSITORY "${CURAIL_URL}" GIT_TAG main)
FetchContent_MakeAvailable(curail)
add_executable(app app.cu)
curail_simulate(app)
