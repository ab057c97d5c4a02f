// Gives one error for a part of the language that is missing, instead of a page of them about every
// name in it. The compiler driver preprocesses first, and goes no further after an error there.
#pragma once

#define BELAY_PRAGMA(...) _Pragma(#__VA_ARGS__)

#ifdef __clang__
#define BELAY_STOP(message)                                                                        \
    BELAY_PRAGMA(clang diagnostic fatal "-W#pragma-messages") BELAY_PRAGMA(GCC warning message)
#else
// g++ has no fatal pragma, so the first use puts back a definition that says nothing.
#define BELAY_ERROR(message)
#pragma push_macro("BELAY_ERROR")
#undef BELAY_ERROR
#define BELAY_ERROR(message) BELAY_PRAGMA(GCC error message)
#define BELAY_STOP(message) BELAY_ERROR(message) BELAY_PRAGMA(pop_macro("BELAY_ERROR"))
#endif

#define BELAY_NO_SIMT BELAY_STOP("this kernel uses SIMT, which Belay does not run yet")
#define BELAY_NO_REGISTERS                                                                         \
    BELAY_STOP("this kernel uses register-level vectors, which Belay does not run yet")
