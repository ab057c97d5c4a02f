// Stops the compiler at once with one message, where an ordinary error would be followed by a page
// of others about every name that is missing.
#pragma once

#define BELAY_PRAGMA(...) _Pragma(#__VA_ARGS__)

#ifdef __clang__
#define BELAY_STOP(message)                                                                        \
    BELAY_PRAGMA(clang diagnostic fatal "-W#pragma-messages") BELAY_PRAGMA(GCC warning message)
#else
// A dependency that cannot be found is the only fatal error that a macro can cause.
#define BELAY_STOP(message) BELAY_PRAGMA(GCC dependency message)
#endif

#define BELAY_NO_CUBE BELAY_STOP("this kernel uses the cube unit, which Belay does not run yet")
#define BELAY_NO_SIMT BELAY_STOP("this kernel uses SIMT, which Belay does not run yet")
#define BELAY_NO_REGISTERS                                                                         \
    BELAY_STOP("this kernel uses register-level vectors, which Belay does not run yet")
