#include "comm/interface.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/process/error.h"
#include "hccl/hccl_types.h"

bool address_parse(const char *text, struct sockaddr_storage *out)
{
    struct addrinfo *found;
    if (getaddrinfo(text, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found))
        return false;
    *out = (struct sockaddr_storage){0};
    memcpy(out, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

void address_set_port(struct sockaddr_storage *address, uint16_t port)
{
    if (address->ss_family == AF_INET)
        ((struct sockaddr_in *)address)->sin_port = htons(port);
    else
        ((struct sockaddr_in6 *)address)->sin6_port = htons(port);
}

static size_t address_size(sa_family_t family)
{
    return family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

/* `pattern` is a list of prefixes. A leading = means whole names, and a leading ^ excludes. */
static bool matches(const char *name, const char *pattern)
{
    const bool excludes = *pattern == '^', is_exact = pattern[excludes] == '=';
    for (const char *word = pattern + excludes + is_exact; *word; word += *word == ',') {
        const size_t length = strcspn(word, ",");
        if (length && strncmp(name, word, length) == 0 && (!is_exact || !name[length]))
            return !excludes;
        word += length;
    }
    return excludes;
}

/* By name, but Docker's and then the loopback come last. */
static bool comes_before(const char *a, const char *b)
{
    const int late_a = matches(a, "docker") + 2 * matches(a, "=lo");
    const int late_b = matches(b, "docker") + 2 * matches(b, "=lo");
    return late_a != late_b ? late_a < late_b : strcmp(a, b) < 0;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

aclError interface_find(struct interface *out)
{
    const char *ip = variable("HCCL_IF_IP"), *names = variable("HCCL_SOCKET_IFNAME");
    const char *family = variable("HCCL_SOCKET_FAMILY");
    struct sockaddr_storage wanted = {
        .ss_family = family && strcmp(family, "AF_INET6") == 0 ? AF_INET6 : AF_INET};
    struct ifaddrs *all;
    *out = (struct interface){0};
    if (!ip && !names)
        return ACL_SUCCESS;
    if (ip && !address_parse(ip, &wanted))
        return fail(HCCL_E_PARA, "HCCL_IF_IP is \"%.64s\", which is no IPv4 or IPv6 address", ip);
    if (getifaddrs(&all))
        return fail(HCCL_E_SYSCALL, "cannot list the network interfaces: %s", strerror(errno));

    const size_t size = address_size(wanted.ss_family);
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != wanted.ss_family)
            continue;
        const bool is_named =
            ip ? memcmp(each->ifa_addr, &wanted, size) == 0 : matches(each->ifa_name, names);
        if (is_named && (!*out->name || comes_before(each->ifa_name, out->name))) {
            *out = (struct interface){0};
            APPEND(out->name, "%s", each->ifa_name);
            memcpy(&out->address, each->ifa_addr, size);
        }
    }
    freeifaddrs(all);
    if (!*out->name)
        return fail(HCCL_E_PARA,
                    "%s is \"%.64s\", which fits none of this host's network interfaces",
                    ip ? "HCCL_IF_IP" : "HCCL_SOCKET_IFNAME", ip ? ip : names);
    return ACL_SUCCESS;
}
