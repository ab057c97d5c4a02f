# Not a test itself: test_verdicts.sh runs it, and looks at which of its tests failed.
add_executable(harness_samples samples.c)
target_link_libraries(harness_samples PRIVATE test_support)
belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})
