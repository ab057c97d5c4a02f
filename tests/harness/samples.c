/* A test for each way in which one can end. */
#include <stdlib.h>
#include <unistd.h>

#include "support/harness.h"

TEST(returns)
{
    assert_true(getpid() > 0);
}

TEST(skips)
{
    skip();
}

TEST(asserts_wrongly)
{
    assert_true(getpid() < 0);
}

TEST(exits)
{
    exit(0);
}

TEST(exits_at_once)
{
    _exit(0);
}

TEST(aborts)
{
    abort();
}
