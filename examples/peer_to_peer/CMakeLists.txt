cmake_minimum_required(VERSION 3.16)
project(peer_to_peer C)

add_executable(peer_to_peer main.c)
target_compile_options(peer_to_peer PRIVATE -O2 -Wall -Werror)
target_include_directories(peer_to_peer PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/include")
target_link_directories(peer_to_peer PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/lib64")
target_link_libraries(peer_to_peer PRIVATE ascendcl)
