#pragma once

#include "tools/cc/text.h"

/*
 * The arguments after the program's name, with each response file replaced by what it holds:
 *
 *     @FILE               words, quoted as compilers expect
 *     --belay-lines=FILE  one on each line, or several after "SHELL:", as CMake keeps options
 */
struct words expand_response_files(int argc, char **argv);
