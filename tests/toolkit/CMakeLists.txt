# The parsers are tested directly, since the library hides them.
belay_test_program(toolkit cgroup.c options.c securec.c)
target_link_libraries(test_toolkit PRIVATE cli_common c_sec)
belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})
