cmake_minimum_required(VERSION 3.16)
project(timeline CXX)

include("${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
ascendc_library(kernels STATIC kernel.cpp)

add_executable(timeline main.cpp)
target_compile_options(timeline PRIVATE -O2 -Wall -Werror)
target_link_libraries(timeline PRIVATE host_intf_pub kernels ascendcl nnopbase opapi)
