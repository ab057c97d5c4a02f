# The other side of each test is a program of its own, started afresh.
add_executable(sharing_peer peer_main.c)
target_include_directories(sharing_peer PRIVATE .. ../../include)
target_link_libraries(sharing_peer PRIVATE ascendcl)

belay_test_program(sharing memory.c peer.c signals.c ../memory/fixture.c)
target_compile_definitions(test_sharing PRIVATE PEER_PROGRAM="$<TARGET_FILE:sharing_peer>")
add_dependencies(test_sharing sharing_peer)
belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})
