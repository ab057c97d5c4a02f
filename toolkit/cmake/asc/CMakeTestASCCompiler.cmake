# CMake runs this to learn whether the compiler of the language ASC works.

execute_process(COMMAND "${CMAKE_ASC_COMPILER}" --version
                RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE reason)
if(failed)
    message(FATAL_ERROR "${CMAKE_ASC_COMPILER} does not work (${failed}):\n${reason}")
endif()
set(CMAKE_ASC_COMPILER_WORKS 1 CACHE INTERNAL "")
