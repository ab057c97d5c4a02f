cmake_minimum_required(VERSION 3.16)
project(two_process_sharing C)

add_executable(two_process_sharing main.c)
target_compile_options(two_process_sharing PRIVATE -O2 -Wall -Werror)
target_include_directories(two_process_sharing PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/include")
target_link_directories(two_process_sharing PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/lib64")
target_link_libraries(two_process_sharing PRIVATE ascendcl)
