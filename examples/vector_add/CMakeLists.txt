cmake_minimum_required(VERSION 3.16)
project(vector_add CXX)

include("${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
ascendc_library(kernels STATIC kernel.cpp)

add_executable(vector_add main.cpp)
target_compile_options(vector_add PRIVATE -O2 -Wall -Werror)
target_link_libraries(vector_add PRIVATE host_intf_pub kernels ascendcl)
