/* Compiling Ascend C while the program runs. Link with -lacl_rtc. */
#ifndef BELAY_ACL_RT_COMPILE_H
#define BELAY_ACL_RT_COMPILE_H

#include "acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void *aclrtcProg;

#define ACL_ERROR_RTC_INVALID_PROG 176000
#define ACL_ERROR_RTC_INVALID_INPUT 176001
#define ACL_ERROR_RTC_INVALID_OPTION 176002
#define ACL_ERROR_RTC_COMPILATION 176003
#define ACL_ERROR_RTC_NAME_EXPR_NOT_VALID 176007

/* Every text is copied. The source includes a header by its name in `includeNames`. */
aclError aclrtcCreateProg(aclrtcProg *prog, const char *src, const char *name, int numHeaders,
                          const char **headers, const char **includeNames);
aclError aclrtcDestroyProg(aclrtcProg *prog);

/* The options are those of bisheng. */
aclError aclrtcCompileProg(aclrtcProg prog, int numOptions, const char **options);

/* A binary for aclrtBinaryLoadFromData. */
aclError aclrtcGetBinDataSize(aclrtcProg prog, size_t *binDataSizeRet);
aclError aclrtcGetBinData(aclrtcProg prog, char *binData);

/* What the compiler printed. The size counts the final NUL. */
aclError aclrtcGetCompileLogSize(aclrtcProg prog, size_t *logSizeRet);
aclError aclrtcGetCompileLog(aclrtcProg prog, char *log);

/* Asks, before compiling, for a kernel such as "ns::add<float>". */
aclError aclrtcAddNameExpr(aclrtcProg prog, const char *nameExpr);
/* Its name for aclrtBinaryGetFunction, which lasts as long as the program. */
aclError aclrtcGetLoweredName(aclrtcProg prog, const char *nameExpr, const char **loweredName);

#ifdef __cplusplus
}
#endif

#endif
