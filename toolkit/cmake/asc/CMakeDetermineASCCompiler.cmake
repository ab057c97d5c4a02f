# CMake runs this when a build tree first enables the language ASC.

get_property(driver GLOBAL PROPERTY BELAY_DRIVER)
if(NOT CMAKE_ASC_COMPILER)
    set(CMAKE_ASC_COMPILER "${driver}" CACHE FILEPATH "The Ascend C compiler" FORCE)
endif()
find_program(CMAKE_AR ar)
find_program(CMAKE_RANLIB ranlib)
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)

file(WRITE "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" "\
set(CMAKE_ASC_COMPILER [==[${CMAKE_ASC_COMPILER}]==])
set(CMAKE_ASC_COMPILER_LOADED 1)
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS asc)
set(CMAKE_ASC_OUTPUT_EXTENSION .o)
# Above C++, so that a target with any Ascend C in it is linked with the runtime.
set(CMAKE_ASC_LINKER_PREFERENCE 35)
set(CMAKE_ASC_LINKER_PREFERENCE_PROPAGATES 1)
if(NOT CMAKE_SIZEOF_VOID_P)
    set(CMAKE_SIZEOF_VOID_P 8)
endif()
")
