/*
 * The two sides of a file: one compilation for vector cores and the host, and one for cube cores.
 * belay/sides.h is the other half of this.
 */
#pragma once

#include "tools/cc/text.h"

/* Whether the file has kernels, and its own sources have a word that calls for a cube side. */
bool sides_differ(const struct text *preprocessed, const char *toolkit);

/*
 * Edits two objects so that they can be linked into one. The cube side's functions get names of
 * their own, its variables give way to the vector side's, and its constructors no longer run. The
 * vector side learns which kinds of instruction each kernel can reach.
 */
void sides_prepare(const char *vector_path, const char *cube_path);
