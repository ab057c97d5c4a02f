/* The commonest reason for torch_npu not to start is one that Belay never gets to see. */
#pragma once

/*
 * If `command` belongs to a Python environment that has torch_npu beside a CUDA build of PyTorch,
 * says on stderr how to get the CPU build.
 */
void pytorch_warn_of_cuda_build(const char *command);
