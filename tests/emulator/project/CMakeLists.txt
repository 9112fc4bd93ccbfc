cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX CUDA)
enable_testing()

find_package(curail REQUIRED)
add_executable(app main.cu other.cu)
curail_emulate(app --timeout 60)
add_test(NAME app COMMAND app)

# As in a project that knows nothing of curail.
add_test(NAME unmodified COMMAND sh -c "exec ./app")
