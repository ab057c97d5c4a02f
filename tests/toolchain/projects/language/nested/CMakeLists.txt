add_library(kernels SHARED kernels.cpp)
set_source_files_properties(kernels.cpp PROPERTIES LANGUAGE ASC)
set_target_properties(kernels PROPERTIES LINKER_LANGUAGE ASC)
