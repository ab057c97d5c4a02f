file(GLOB sources CONFIGURE_DEPENDS *.c)
belay_test_program(graphs ${sources} ../core/fixture.c)
belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})
