cmake_minimum_required(VERSION 3.16)
project(model_switch CXX)

add_executable(model_switch main.cpp)
target_compile_options(model_switch PRIVATE -O2 -Wall -Werror)
target_include_directories(model_switch PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/include")
target_link_directories(model_switch PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/lib64")
target_link_libraries(model_switch PRIVATE ascendcl nnopbase opapi)
