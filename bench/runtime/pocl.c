#include "runtime/backend.h"
#include "support/measure.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <string.h>

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_int status;
static clEnqueueCommandBufferKHR_fn enqueue_commands;

#define EXTENSION(name) ((name##_fn)find_extension(#name))

/* Checks a call that returns an object and leaves its result in `status`. */
static void *created(void *object)
{
    MUST(status);
    return object;
}

static void *find_extension(const char *name)
{
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    bench_must(function == NULL, name);
    return function;
}

static cl_platform_id find_pocl(void)
{
    enum {
        MOST = 16
    };
    cl_platform_id platforms[MOST];
    cl_uint count;
    MUST(clGetPlatformIDs(MOST, platforms, &count));
    for (cl_uint i = 0; i < count && i < MOST; i++) {
        char name[256];
        MUST(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strcmp(name, "Portable Computing Language") == 0)
            return platforms[i];
    }
    bench_must(CL_INVALID_PLATFORM, "looking for PoCL");
    return NULL;
}

void backend_start(void)
{
    platform = find_pocl();
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    context = created(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
}

void *queue_create(void)
{
    return created(clCreateCommandQueueWithProperties(context, device, NULL, &status));
}

void queue_wait(void *queue)
{
    MUST(clFinish(queue));
}

void queue_copy(void *queue, void *to, void *from, size_t size)
{
    MUST(clEnqueueCopyBuffer(queue, from, to, 0, 0, size, 0, NULL, NULL));
}

void queue_empty_kernel(void *queue)
{
    static cl_kernel kernel;
    if (!kernel) {
        const char *source = "kernel void empty_kernel(void) {}";
        cl_program program = created(clCreateProgramWithSource(context, 1, &source, NULL, &status));
        MUST(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
        kernel = created(clCreateKernel(program, "empty_kernel", &status));
    }
    const size_t one = 1;
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
}

void queue_order(void *first, void *second)
{
    cl_event event;
    MUST(clEnqueueMarkerWithWaitList(first, 0, NULL, &event));
    MUST(clEnqueueBarrierWithWaitList(second, 1, &event, NULL));
    MUST(clReleaseEvent(event));
}

void *buffer_create(size_t size)
{
    return created(clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status));
}

void buffer_destroy(void *buffer)
{
    MUST(clReleaseMemObject(buffer));
}

void buffer_fill(void *queue, void *buffer, unsigned char byte, size_t size)
{
    MUST(clEnqueueFillBuffer(queue, buffer, &byte, 1, 0, size, 0, NULL, NULL));
    queue_wait(queue);
}

unsigned char buffer_peek(void *queue, void *buffer, size_t offset)
{
    unsigned char byte;
    MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, 1, &byte, 0, NULL, NULL));
    return byte;
}

void *graph_record(void *queue, void *to, void *from, size_t size, size_t nodes)
{
    cl_command_queue queues[] = {queue};
    cl_command_buffer_khr commands =
        created(EXTENSION(clCreateCommandBufferKHR)(1, queues, NULL, &status));
    for (size_t i = 0; i < nodes; i++) {
        MUST(EXTENSION(clCommandCopyBufferKHR)(commands, NULL, from, to, 0, 0, size, 0, NULL, NULL,
                                               NULL));
    }
    MUST(EXTENSION(clFinalizeCommandBufferKHR)(commands));
    enqueue_commands = EXTENSION(clEnqueueCommandBufferKHR);
    return commands;
}

void graph_launch(void *queue, void *graph)
{
    (void)queue; /* A command buffer runs on the queue it was recorded for. */
    MUST(enqueue_commands(0, NULL, graph, 0, NULL, NULL));
}
