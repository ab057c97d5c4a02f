# Runs before anything is installed: Belay's files have CANN's names, and must not replace them.

foreach(root cann ascend-toolkit/latest)
    string(REGEX REPLACE "/.*" "" top ${root})
    set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
    if(EXISTS "${prefix}/${top}" AND NOT EXISTS "${prefix}/${root}/${belay_library}")
        message(FATAL_ERROR "Nothing was installed: ${prefix}/${top} is not Belay's, and may be a "
                            "real CANN installation. Choose another prefix.")
    endif()
endforeach()
