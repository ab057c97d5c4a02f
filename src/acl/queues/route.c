/* Routes between queues. As on hardware, one thread at a time may use a route, list or query. */
#include <stdlib.h>

#include "acl/acl_tdt_queue.h"
#include "acl/handle.h"
#include "acl/queues/message_queue.h"
#include "core/stream/context.h"

/* Indexed by acltdtQueueRouteParamType. */
struct entry {
    uint32_t fields[ACL_TDT_QUEUE_ROUTE_STATUS_INT32 + 1];
};

enum {
    SOURCE = ACL_TDT_QUEUE_ROUTE_SRC_UINT32,
    DESTINATION = ACL_TDT_QUEUE_ROUTE_DST_UINT32,
    STATUS = ACL_TDT_QUEUE_ROUTE_STATUS_INT32,
    QUERY_FIELDS = ACL_TDT_QUEUE_ROUTE_QUERY_DST_ID_UINT32 + 1,
};

struct route_object {
    struct object object;
    struct entry entry;
};

struct route_list {
    struct object object;
    struct entry *entries;
    size_t count;
};

/* Indexed by acltdtQueueRouteQueryInfoParamType. */
struct query {
    struct object object;
    uint32_t fields[QUERY_FIELDS];
    bool is_set[QUERY_FIELDS];
};

static void finish_list(struct object *object)
{
    free(container_of(object, struct route_list, object)->entries);
}

static const struct object_type route_type = {.name = "queue route"};
static const struct object_type list_type = {.name = "route list", .finish = finish_list};
static const struct object_type query_type = {.name = "route query"};

static struct field field_of(uint32_t *fields, size_t count, unsigned index)
{
    return (struct field){index < count ? &fields[index] : NULL, sizeof(*fields)};
}

acltdtQueueRoute *acltdtCreateQueueRoute(uint32_t srcId, uint32_t dstId)
{
    struct route_object *route = object_create(&route_type, sizeof(*route));
    if (route)
        route->entry = (struct entry){{srcId, dstId, ACL_TDT_QUEUE_ROUTE_UNBIND}};
    return handle_or_null(route);
}

aclError acltdtDestroyQueueRoute(const acltdtQueueRoute *route)
{
    return handle_destroy(&route_type, route);
}

aclError acltdtGetQueueRouteParam(const acltdtQueueRoute *handle, acltdtQueueRouteParamType type,
                                  size_t len, size_t *paramRetSize, void *param)
{
    struct route_object *route;
    aclError err = object_lookup(&route_type, handle, &route);
    if (err)
        return err;
    struct field field = field_of(route->entry.fields, countof(route->entry.fields), type);
    return field_get(field, len, paramRetSize, param);
}

acltdtQueueRouteList *acltdtCreateQueueRouteList(void)
{
    return handle_or_null(object_create(&list_type, sizeof(struct route_list)));
}

aclError acltdtDestroyQueueRouteList(const acltdtQueueRouteList *routeList)
{
    return handle_destroy(&list_type, routeList);
}

static aclError append_entry(struct route_list *list, struct entry entry)
{
    struct entry *entries = reallocarray(list->entries, list->count + 1, sizeof(entry));
    if (!entries)
        return fail_no_memory();
    entries[list->count++] = entry;
    list->entries = entries;
    return ACL_SUCCESS;
}

aclError acltdtAddQueueRoute(acltdtQueueRouteList *routeList, const acltdtQueueRoute *handle)
{
    struct route_list *list;
    const struct route_object *route;
    aclError err = object_lookup(&list_type, routeList, &list);
    if (!err)
        err = object_lookup(&route_type, handle, &route);
    return err ? err : append_entry(list, route->entry);
}

aclError acltdtGetQueueRoute(const acltdtQueueRouteList *routeList, size_t index,
                             acltdtQueueRoute *handle)
{
    const struct route_list *list;
    struct route_object *route;
    aclError err = object_lookup(&list_type, routeList, &list);
    if (!err)
        err = object_lookup(&route_type, handle, &route);
    if (err)
        return err;
    if (index >= list->count)
        return fail(ACL_ERROR_INVALID_PARAM, "the list has %zu routes; index is %zu", list->count,
                    index);
    route->entry = list->entries[index];
    return ACL_SUCCESS;
}

size_t acltdtGetQueueRouteNum(const acltdtQueueRouteList *routeList)
{
    const struct route_list *list = handle_find(&list_type, routeList);
    return list ? list->count : 0;
}

static aclError find_ends_locked(const struct device *device, struct entry entry, struct route *out)
{
    struct message_queue *source, *destination;
    aclError err =
        message_queue_find_locked(device, entry.fields[SOURCE], ACL_ERROR_FAILURE, &source);
    if (!err)
        err = message_queue_find_locked(device, entry.fields[DESTINATION], ACL_ERROR_FAILURE,
                                        &destination);
    if (!err)
        *out = (struct route){&source->fifo, &destination->fifo};
    return err;
}

static aclError set_status(acltdtQueueRouteList *handle, uint32_t status)
{
    struct route_list *list;
    struct context *context;
    aclError err = object_lookup(&list_type, handle, &list);
    if (!err)
        err = context_current(&context);
    if (err)
        return err;
    struct route *routes = calloc(list->count + 1, sizeof(*routes));
    if (!routes)
        return fail_no_memory();

    pthread_mutex_lock(&message_queues_mutex);
    for (size_t i = 0; i < list->count && !err; i++)
        err = find_ends_locked(context->device, list->entries[i], &routes[i]);
    if (!err && status == ACL_TDT_QUEUE_ROUTE_BIND)
        err = routes_add(routes, list->count);
    else if (!err)
        routes_remove(routes, list->count);
    pthread_mutex_unlock(&message_queues_mutex);

    for (size_t i = 0; i < list->count && !err; i++)
        list->entries[i].fields[STATUS] = status;
    free(routes);
    return err;
}

aclError acltdtBindQueueRoutes(acltdtQueueRouteList *qRouteList)
{
    return set_status(qRouteList, ACL_TDT_QUEUE_ROUTE_BIND);
}

aclError acltdtUnbindQueueRoutes(acltdtQueueRouteList *qRouteList)
{
    return set_status(qRouteList, ACL_TDT_QUEUE_ROUTE_UNBIND);
}

acltdtQueueRouteQueryInfo *acltdtCreateQueueRouteQueryInfo(void)
{
    return handle_or_null(object_create(&query_type, sizeof(struct query)));
}

aclError acltdtDestroyQueueRouteQueryInfo(const acltdtQueueRouteQueryInfo *info)
{
    return handle_destroy(&query_type, info);
}

aclError acltdtSetQueueRouteQueryInfo(acltdtQueueRouteQueryInfo *param,
                                      acltdtQueueRouteQueryInfoParamType type, size_t len,
                                      const void *value)
{
    struct query *query;
    aclError err = object_lookup(&query_type, param, &query);
    if (!err)
        err = field_set(field_of(query->fields, QUERY_FIELDS, type), len, value);
    if (!err)
        query->is_set[type] = true;
    return err;
}

struct search {
    const struct device *device;
    const uint32_t *source, *destination; /* NULL matches any */
    struct route_list *results;
};

static aclError collect_match(struct route route, void *argument)
{
    const struct search *search = argument;
    const struct message_queue *from = container_of(route.source, struct message_queue, fifo);
    const struct message_queue *to = container_of(route.destination, struct message_queue, fifo);
    if (from->device != search->device || (search->source && from->id != *search->source) ||
        (search->destination && to->id != *search->destination))
        return ACL_SUCCESS;
    return append_entry(search->results,
                        (struct entry){{from->id, to->id, ACL_TDT_QUEUE_ROUTE_BIND}});
}

static aclError require_id(const struct query *query, unsigned field, const uint32_t **out)
{
    *out = &query->fields[field];
    return query->is_set[field] ? ACL_SUCCESS
                                : fail(ACL_ERROR_INVALID_PARAM, "the query's mode needs an id "
                                                                "that has not been set");
}

aclError acltdtQueryQueueRoutes(const acltdtQueueRouteQueryInfo *queryInfo,
                                acltdtQueueRouteList *qRouteList)
{
    const struct query *query;
    struct search search = {0};
    aclError err = object_lookup(&query_type, queryInfo, &query);
    if (!err)
        err = object_lookup(&list_type, qRouteList, &search.results);
    if (err)
        return err;

    uint32_t mode = query->fields[ACL_TDT_QUEUE_ROUTE_QUERY_MODE_ENUM];
    bool abnormal = mode == ACL_TDT_QUEUE_ROUTE_QUERY_ABNORMAL; /* no route here ever is */
    if (!query->is_set[ACL_TDT_QUEUE_ROUTE_QUERY_MODE_ENUM] ||
        (mode > ACL_TDT_QUEUE_ROUTE_QUERY_SRC_AND_DST && !abnormal))
        return fail(ACL_ERROR_INVALID_PARAM, "the query's mode is unset or unknown");
    if (!abnormal && mode != ACL_TDT_QUEUE_ROUTE_QUERY_DST)
        err = require_id(query, ACL_TDT_QUEUE_ROUTE_QUERY_SRC_ID_UINT32, &search.source);
    if (!err && !abnormal && mode != ACL_TDT_QUEUE_ROUTE_QUERY_SRC)
        err = require_id(query, ACL_TDT_QUEUE_ROUTE_QUERY_DST_ID_UINT32, &search.destination);
    struct context *context;
    if (!err)
        err = context_current(&context);
    if (err)
        return err;
    search.device = context->device;
    search.results->count = 0;
    return abnormal ? ACL_SUCCESS : routes_for_each(collect_match, &search);
}
