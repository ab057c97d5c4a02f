belay_benchmark(kernels kernels.cpp plain_add.c ${PROJECT_SOURCE_DIR}/examples/vector_add/kernel.cpp)
belay_kernel_sources(bench_kernels)
set_source_files_properties(plain_add.c PROPERTIES COMPILE_OPTIONS "-O3;-march=native")

belay_benchmark(cube cube.cpp)
belay_kernel_sources(bench_cube)
