# Build scripts search acl/acl_rt.h for a name, and drop a feature if it is not there. So the
# toolkit's copy has the text of its parts in place of their #include lines.

set(acl ${PROJECT_SOURCE_DIR}/include/acl)

# Sets `text` to that of the header. Each part comes once, before the first that needs it.
function(read_with_parts header)
    file(READ ${acl}/${header} whole)
    string(REPLACE "#include \"../" "#include \"" whole "${whole}")
    string(REGEX MATCHALL "#include \"[a-z_/]+\\.h\"" lines "${whole}")
    foreach(line ${lines})
        string(REGEX REPLACE ".*[\"/]([a-z_]+\\.h)\"" "rt/\\1" part "${line}")
        if(NOT EXISTS ${acl}/${part})
            continue()
        endif()
        set(text "")
        if(NOT part IN_LIST included)
            list(APPEND included ${part})
            read_with_parts(${part})
        endif()
        string(REPLACE "${line}\n" "${text}" whole "${whole}")
    endforeach()
    set(included ${included} PARENT_SCOPE)
    set(text "${whole}" PARENT_SCOPE)
endfunction()

# The build tree must have a directory of its own here, or the file would be written to the source.
set(staged ${BELAY_ARCH_DIR}/include/acl)
if(IS_SYMLINK ${PROJECT_BINARY_DIR}/${staged})
    file(REMOVE ${PROJECT_BINARY_DIR}/${staged})
endif()
belay_stage_directory(${acl} ${staged} EXCEPT acl_rt.h)

read_with_parts(acl_rt.h)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/acl_rt.h "${text}")
belay_stage_file(${CMAKE_CURRENT_BINARY_DIR}/acl_rt.h ${staged}/acl_rt.h)
