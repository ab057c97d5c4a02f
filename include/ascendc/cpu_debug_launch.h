/* Sources built with CMAKE_ASC_RUN_MODE=cpu include this. Belay's launches need nothing from it. */
