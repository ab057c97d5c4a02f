/* How build scripts ask for the chip: one library, and no aclInit. */
#include <acl/acl.h>
#include <stdio.h>

int main(void)
{
    const char *name = aclrtGetSocName();
    return !name || puts(name) < 0;
}
