#include "comm/ucx.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

#include "base/list.h"

/* clang-format off */
#define UCX_FUNCTIONS(X)                                                                           \
    X(ucp_am_send_nbx) X(ucp_config_modify) X(ucp_config_read) X(ucp_config_release)               \
    X(ucp_ep_close_nbx) X(ucp_ep_create) X(ucp_init_version) X(ucp_listener_create)                \
    X(ucp_listener_query) X(ucp_request_free) X(ucp_worker_arm) X(ucp_worker_create)               \
    X(ucp_worker_get_address) X(ucp_worker_get_efd) X(ucp_worker_progress)                         \
    X(ucp_worker_release_address) X(ucp_worker_set_am_recv_handler) X(ucp_worker_signal)           \
    X(ucs_status_string)
/* clang-format on */

static struct {
#define X(name) __typeof__(name) *(name);
    UCX_FUNCTIONS(X)
#undef X
} ucx;

enum {
    MESSAGE_ID = 1,
    MOST_LISTENERS = 16
};

struct endpoint {
    struct list link;
    ucp_ep_h handle;
    ucs_status_t status;
    bool is_unwanted; /* it was accepted or hung up, so nobody holds it between calls */
    bool closes;
    uint8_t address[NETWORK_ADDRESS_SIZE];
};

struct send {
    struct object *owner;
    char bytes[]; /* the header, and any copy of the payload */
};

static ucp_worker_h worker;
static int descriptor;
static ucx_receiver *deliver;
static uint8_t own_address[NETWORK_ADDRESS_SIZE];
static struct list endpoints = LIST_INIT(endpoints);

/* Starting. */

static bool load(void)
{
    /* Otherwise loading it takes over the program's fault signals and its mmap. */
    setenv("UCX_ERROR_SIGNALS", "", 0);
    setenv("UCX_DEBUG_SIGNO", "0", 0);
    setenv("UCX_MEM_EVENTS", "no", 0);
    void *library = dlopen("libucp.so.0", RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library;
#define X(name) is_whole = is_whole && (*(void **)&ucx.name = dlsym(library, #name));
    UCX_FUNCTIONS(X)
#undef X
    return is_whole;
}

static ucs_status_t receive(void *argument, const void *header, size_t header_size, void *payload,
                            size_t size, const ucp_am_recv_param_t *given)
{
    (void)argument;
    struct endpoint *sender = NULL;
    list_for_each (struct endpoint, endpoint, &endpoints, link) {
        if (given->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP &&
            endpoint->handle == given->reply_ep)
            sender = endpoint;
    }
    if (!(given->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV))
        deliver(header, header_size, payload, size, sender);
    return UCS_OK;
}

static ucs_status_t make_context(const struct interface *interface, ucp_context_h *context)
{
    const char *const settings[][2] = {
        {"TLS", "tcp"},        {"NET_DEVICES", interface->name}, {"SOCKADDR_TLS_PRIORITY", "tcp"},
        {"CM_REUSEADDR", "y"}, {"TX_SEG_SIZE", "272k"},          {"RX_SEG_SIZE", "272k"},
    };
    const ucp_params_t wanted = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                 .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP};
    ucp_config_t *config;
    ucs_status_t status = ucx.ucp_config_read(NULL, NULL, &config);
    if (status)
        return status;
    for (size_t i = 0; !status && i < countof(settings); i++)
        status = ucx.ucp_config_modify(config, settings[i][0], settings[i][1]);
    if (!status)
        status = ucx.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &wanted, config, context);
    ucx.ucp_config_release(config);
    return status;
}

static ucs_status_t make_worker(ucp_context_h context, ucp_worker_h *out)
{
    const ucp_worker_params_t wanted = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                        .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    const ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                          UCP_AM_HANDLER_PARAM_FIELD_CB,
                                            .id = MESSAGE_ID,
                                            .cb = receive};
    ucp_address_t *address;
    size_t size;
    ucs_status_t status = ucx.ucp_worker_create(context, &wanted, out);
    if (!status)
        status = ucx.ucp_worker_set_am_recv_handler(*out, &handler);
    if (!status)
        status = ucx.ucp_worker_get_efd(*out, &descriptor);
    if (!status)
        status = ucx.ucp_worker_get_address(*out, &address, &size);
    if (status)
        return status;
    if (size <= sizeof(own_address))
        memcpy(own_address, address, size);
    ucx.ucp_worker_release_address(*out, address);
    return size <= sizeof(own_address) ? UCS_OK : UCS_ERR_BUFFER_TOO_SMALL;
}

const char *ucx_start(const struct interface *interface, ucx_receiver *receiver)
{
    static ucp_context_h context;
    if (worker)
        return NULL;
    if (!context && !load())
        return "UCX is not installed (Debian's libucx0)";
    deliver = receiver;
    ucp_worker_h made;
    ucs_status_t status = context ? UCS_OK : make_context(interface, &context);
    if (!status)
        status = make_worker(context, &made);
    if (status)
        return ucx.ucs_status_string(status);
    worker = made;
    return NULL;
}

const uint8_t *ucx_address(void)
{
    return own_address;
}

/* Endpoints. */

static void note_failure(void *argument, ucp_ep_h handle, ucs_status_t status)
{
    (void)handle;
    struct endpoint *endpoint = argument;
    endpoint->status = status;
    endpoint->closes |= endpoint->is_unwanted;
}

/* `wanted` says where it leads. */
static struct endpoint *open_endpoint(ucp_ep_params_t wanted)
{
    struct endpoint *endpoint = calloc(1, sizeof(*endpoint));
    if (!endpoint)
        return NULL;
    wanted.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    wanted.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    wanted.err_handler = (ucp_err_handler_t){note_failure, endpoint};
    const ucs_status_t status = ucx.ucp_ep_create(worker, &wanted, &endpoint->handle);
    if (status)
        *endpoint = (struct endpoint){.status = status};
    list_append(&endpoints, &endpoint->link);
    return endpoint;
}

static void accept_connection(ucp_conn_request_h request, void *argument)
{
    (void)argument;
    struct endpoint *endpoint = open_endpoint(
        (ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST, .conn_request = request});
    if (endpoint) {
        endpoint->is_unwanted = true;
        endpoint->closes = endpoint->status;
    }
}

const char *ucx_listen(struct sockaddr_storage *address)
{
    static struct {
        struct sockaddr_storage asked, given;
    } listeners[MOST_LISTENERS];
    static size_t count;
    for (size_t i = 0; i < count; i++) {
        if (memcmp(&listeners[i].asked, address, sizeof(*address)) == 0) {
            *address = listeners[i].given;
            return NULL;
        }
    }
    const ucp_listener_params_t wanted = {
        .field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
        .sockaddr = {(const struct sockaddr *)address, sizeof(*address)},
        .conn_handler = {accept_connection, NULL},
    };
    ucp_listener_attr_t found = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
    ucp_listener_h listener;
    ucs_status_t status = count < MOST_LISTENERS
                              ? ucx.ucp_listener_create(worker, &wanted, &listener)
                              : UCS_ERR_EXCEEDS_LIMIT;
    if (!status)
        status = ucx.ucp_listener_query(listener, &found);
    if (status)
        return status == UCS_ERR_BUSY ? "the port is taken" : ucx.ucs_status_string(status);
    listeners[count].asked = *address;
    *address = listeners[count++].given = found.sockaddr;
    return NULL;
}

struct endpoint *ucx_reach(const uint8_t address[static NETWORK_ADDRESS_SIZE])
{
    list_for_each (struct endpoint, endpoint, &endpoints, link) {
        if (!endpoint->status && memcmp(endpoint->address, address, NETWORK_ADDRESS_SIZE) == 0)
            return endpoint;
    }
    struct endpoint *endpoint =
        open_endpoint((ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                        .address = (const ucp_address_t *)address});
    if (endpoint)
        memcpy(endpoint->address, address, NETWORK_ADDRESS_SIZE);
    return endpoint;
}

struct endpoint *ucx_dial(const struct sockaddr_storage *listener)
{
    return open_endpoint((ucp_ep_params_t){
        .field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
        .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
        .sockaddr = {(const struct sockaddr *)listener, sizeof(*listener)},
    });
}

void ucx_hang_up(struct endpoint *dialled)
{
    dialled->is_unwanted = dialled->closes = true;
}

const char *ucx_failure(const struct endpoint *endpoint)
{
    return endpoint->status ? ucx.ucs_status_string(endpoint->status) : NULL;
}

/* Outside UCX's callbacks, in which an endpoint must not be closed. */
static void close_unwanted(void)
{
    const ucp_request_param_t at_once = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                         .flags = UCP_EP_CLOSE_FLAG_FORCE};
    list_for_each (struct endpoint, endpoint, &endpoints, link) {
        if (!endpoint->closes)
            continue;
        void *request = endpoint->handle ? ucx.ucp_ep_close_nbx(endpoint->handle, &at_once) : NULL;
        if (UCS_PTR_IS_PTR(request))
            ucx.ucp_request_free(request);
        list_remove(&endpoint->link);
        free(endpoint);
    }
}

/* Messages. */

static void end_send(void *request, ucs_status_t status, void *argument)
{
    (void)status; /* the endpoint hears of a failure too */
    struct send *send = argument;
    if (send->owner)
        object_release(send->owner);
    free(send);
    if (request)
        ucx.ucp_request_free(request);
}

void ucx_send(struct endpoint *endpoint, const void *header, size_t header_size,
              const void *payload, size_t size, struct object *owner)
{
    if (endpoint->status)
        return;
    struct send *send = malloc(sizeof(*send) + header_size + (owner ? 0 : size));
    if (!send) {
        endpoint->status = UCS_ERR_NO_MEMORY;
        return;
    }
    memcpy(send->bytes, header, header_size);
    if ((send->owner = owner))
        object_retain(owner);
    else if (size)
        payload = memcpy(send->bytes + header_size, payload, size);

    const ucp_request_param_t how = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .flags = UCP_AM_SEND_FLAG_EAGER | (owner ? 0 : UCP_AM_SEND_FLAG_REPLY),
        .cb.send = end_send,
        .user_data = send,
    };
    void *request = ucx.ucp_am_send_nbx(endpoint->handle, MESSAGE_ID, send->bytes, header_size,
                                        payload, size, &how);
    if (UCS_PTR_IS_PTR(request)) {
        ucx_wake();
        return;
    }
    if (UCS_PTR_IS_ERR(request))
        endpoint->status = UCS_PTR_STATUS(request);
    end_send(NULL, UCS_OK, send);
}

int ucx_progress(void)
{
    const bool did_something = ucx.ucp_worker_progress(worker);
    close_unwanted();
    return did_something || ucx.ucp_worker_arm(worker) == UCS_ERR_BUSY ? -1 : descriptor;
}

void ucx_wake(void)
{
    ucx.ucp_worker_signal(worker);
}
