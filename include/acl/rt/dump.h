/* Switching model dumps on and off; acl_dump.h has the rest. */
#ifndef BELAY_ACL_RT_DUMP_H
#define BELAY_ACL_RT_DUMP_H

#include "../acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A dump session, configured by a JSON file. */
aclError aclmdlInitDump(void);
aclError aclmdlSetDump(const char *dumpCfgPath);
aclError aclmdlFinalizeDump(void);

#ifdef __cplusplus
}
#endif

#endif
