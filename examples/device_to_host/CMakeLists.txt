cmake_minimum_required(VERSION 3.16)
project(device_to_host CXX)

include("${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
ascendc_library(kernels STATIC kernel.cpp)

add_executable(device_to_host main.cpp)
target_compile_options(device_to_host PRIVATE -O2 -Wall -Werror)
target_link_libraries(device_to_host PRIVATE host_intf_pub kernels ascendcl)
