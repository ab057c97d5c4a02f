belay_test_program(hccl communicators.c messages.c mistakes.c ranks.c results.c
                   ../../src/comm/message.c)
belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(hccl_peer peer/peer.c)
target_link_libraries(hccl_peer PRIVATE hccl ascendcl)
