# find_package(Belay) gives:
#
#   Belay_TOOLKIT_ROOT   the directory that stands where CANN's would
#   Belay::belay         the command
#   Belay::ascendcl, Belay::acl_rt, Belay::nnopbase, Belay::opapi   libraries, with the headers
#
#   belay_add_test(NAME <name> COMMAND <target or program> [<argument>...]
#                  [OPTIONS <option of belay check>...] [WORKING_DIRECTORY <directory>])
#     adds a test that runs under the checker, and fails if the program fails or an error is found.

get_filename_component(Belay_TOOLKIT_ROOT "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(Belay_TOOLKIT_ROOT "${Belay_TOOLKIT_ROOT}/../../../.." ABSOLUTE)

if(NOT TARGET Belay::belay)
    add_executable(Belay::belay IMPORTED)
    set_target_properties(Belay::belay PROPERTIES
        IMPORTED_LOCATION "${Belay_TOOLKIT_ROOT}/bin/belay")
    foreach(_belay_library ascendcl acl_rt nnopbase opapi)
        add_library(Belay::${_belay_library} SHARED IMPORTED)
        set_target_properties(Belay::${_belay_library} PROPERTIES
            IMPORTED_LOCATION "${Belay_TOOLKIT_ROOT}/lib64/lib${_belay_library}.so"
            IMPORTED_SONAME lib${_belay_library}.so
            INTERFACE_INCLUDE_DIRECTORIES "${Belay_TOOLKIT_ROOT}/include")
    endforeach()
    unset(_belay_library)
endif()

function(belay_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;WORKING_DIRECTORY" "COMMAND;OPTIONS")
    if(NOT DEFINED test_NAME OR NOT DEFINED test_COMMAND OR DEFINED test_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: belay_add_test(NAME <name> COMMAND <program> [<argument>...] "
                            "[OPTIONS <option>...] [WORKING_DIRECTORY <directory>])")
    endif()
    list(POP_FRONT test_COMMAND program)
    if(TARGET "${program}")
        set(program "$<TARGET_FILE:${program}>")
    endif()
    if(NOT DEFINED test_WORKING_DIRECTORY)
        set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
    add_test(NAME "${test_NAME}" WORKING_DIRECTORY "${test_WORKING_DIRECTORY}"
             COMMAND Belay::belay check ${test_OPTIONS} -- "${program}" ${test_COMMAND})
endfunction()
