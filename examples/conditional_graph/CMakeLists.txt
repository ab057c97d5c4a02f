cmake_minimum_required(VERSION 3.16)
project(conditional_graph CXX)

include("${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
ascendc_library(kernels STATIC kernel.cpp)

add_executable(conditional_graph main.cpp)
target_compile_options(conditional_graph PRIVATE -O2 -Wall -Werror)
target_link_libraries(conditional_graph PRIVATE host_intf_pub kernels ascendcl)
