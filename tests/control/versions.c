#include <acl/acl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/harness.h"

static void install(const char *package, const char *text)
{
    char path[128];
    mkdir("share", 0700);
    mkdir("share/info", 0700);
    snprintf(path, sizeof(path), "share/info/%s", package);
    mkdir(path, 0700);
    snprintf(path, sizeof(path), "share/info/%s/version.info", package);
    write_text_file(path, text);
    setenv("ASCEND_HOME_PATH", ".", 1);
}

TEST(the_installed_versions)
{
    int32_t major, minor, patch, number;
    char text[ACL_PKG_VERSION_MAX_SIZE];
    aclCANNPackageVersion version;
    assert_ok(aclrtGetVersion(&major, &minor, &patch));
    assert_true(major == 1 && minor == 17 && patch == 0);
    assert_code(aclrtGetVersion(&major, NULL, &patch), 100000);

    unsetenv("ASCEND_HOME_PATH");
    assert_code(aclsysGetVersionStr("runtime", text), 100003);
    assert_contains(aclGetRecentErrMsg(), "set_env.sh");
    setenv("ASCEND_HOME_PATH", BELAY_PREFIX "/cann", 1);
    assert_ok(aclsysGetVersionStr("runtime", text));
    assert_string_equal(text, "9.1.0");
    assert_ok(aclsysGetVersionNum("runtime", &number));
    assert_int_equal(number, 90100000);
    assert_ok(aclsysGetVersionNum("CANN", &number));
    assert_int_equal(number, 90100000);
    assert_ok(aclsysGetVersionStr("driver", text));
    assert_string_equal(text, "24.1.0");
    for (int name = ACL_PKG_NAME_CANN; name <= ACL_PKG_NAME_DRIVER; name++)
        assert_ok(aclsysGetCANNVersion((aclCANNPackageName)name, &version));
    assert_code(aclsysGetCANNVersion((aclCANNPackageName)8, &version), 100000);
    assert_code(aclsysGetVersionStr("absent", text), 100003);
    assert_code(aclsysGetVersionStr(NULL, text), 100000);
    assert_code(aclsysGetVersionNum("runtime", NULL), 100000);
}

#define DIGITS_32 "01234567890123456789012345678901"

static const struct {
    const char *file;
    aclError text_code, number_code;
    int32_t number;
    const char *parts; /* NULL if aclsysGetCANNVersion fails */
} versions[] = {
    {"Version=9.1.0\n", 0, 0, 90100000, "9.1.0 = 9 1 0 0"},
    {"\xef\xbb\xbfname=x\r\n Version= 8.5.12 \r\nVersion=1\r\n", 0, 0, 80512000,
     "8.5.12 = 8 5 12 0"},
    {"Version=9.0.0-beta.2", 0, 0, 89999802, "9.0.0.beta2 = 9 0 0 beta2"},
    {"Version=9.0.0.ALPHA1", 0, 0, 89999701, "9.0.0.ALPHA1 = 9 0 0 ALPHA1"},
    {"Version=9.0.0rc3", 0, 0, 89999903, "9.0.0rc3 = 9 0 0rc3 0"},
    {"Version=8.3.RC1", 0, 500000, 0, "8.3.RC1 = 8 3 RC1 0"},
    {"Version=9.1", 0, 500000, 0, "9.1 = 9 1 0 0"},
    {"Version=999.0.0", 0, 500000, 0, "999.0.0 = 999 0 0 0"},
    {"Version=9", 0, 500000, 0, NULL},
    {"version=9.1.0", 100003, 100003, 0, NULL},
    {"Version=" DIGITS_32 DIGITS_32 DIGITS_32 DIGITS_32, 500000, 500000, 0, NULL},
};

TEST_ROWS(version_files, versions)
{
    char text[512];
    int32_t number = 0;
    aclCANNPackageVersion version;
    install("oam_tools", row->file);
    assert_code(aclsysGetVersionStr("oam-tools", text), row->text_code);
    assert_code(aclsysGetVersionNum("oam_tools", &number), row->number_code);
    assert_int_equal(number, row->number);
    assert_int_equal(aclsysGetCANNVersion(ACL_PKG_NAME_TOOLKIT, &version) == 0, row->parts != NULL);
    if (!row->parts)
        return;
    snprintf(text, sizeof(text), "%s = %s %s %s %s", version.version, version.majorVersion,
             version.minorVersion, version.releaseVersion, version.patchVersion);
    assert_string_equal(text, row->parts);
}

static const struct {
    const char *chip;
    size_t count;
    int32_t has_bf16;
} feature_sets[] = {{"910B3", 3, 1}, {"310P3", 1, 0}};

TEST_ROWS(release_attributes, feature_sets)
{
    const aclCannAttr *list;
    size_t count;
    int32_t value;
    setenv("BELAY_CHIP", row->chip, 1);
    assert_ok(aclGetCannAttributeList(&list, &count));
    assert_int_equal(count, row->count);
    assert_int_equal(list[count - 1], ACL_CANN_ATTR_JIT_COMPILE);
    assert_ok(aclGetCannAttribute(ACL_CANN_ATTR_BF16, &value));
    assert_int_equal(value, row->has_bf16);
    assert_code(aclGetCannAttribute(ACL_CANN_ATTR_UNDEFINED, &value), 100000);
}
