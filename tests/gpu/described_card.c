// As cardless.c, but cuDNN is given the description of an sm_90 card, as for compiling ahead of
// time. It then says which of its engines recognises a graph. Nothing computes.
#include "ops/backends/cudnn/graph.h"

static const char card[] =
    "{\"deviceName\": \"sm_90\", \"deviceVer\": 900, \"driverVer\": 13000, \"cudaDeviceId\": 0,"
    " \"pciDeviceId\": 0, \"isTccDriver\": 0, \"supportCoopLaunch\": 1,"
    " \"multiProcessorCount\": 132, \"warpSize\": 32, \"maxCtasPerSM\": 32,"
    " \"maxThreadsPerBlock\": 1024, \"maxThreadsPerSM\": 2048,"
    " \"maxBlockSize\": [1024, 1024, 64], \"maxGridSize\": [2147483647, 65535, 65535],"
    " \"regsPerBlock\": 65536, \"maxRegistersPerSM\": 65536,"
    " \"maxSharedMemoryPerBlock\": 49152, \"maxSharedMemoryPerBlockOptin\": 232448,"
    " \"reservedSharedMemoryPerBlock\": 1024, \"oversizedSharedMemoryPerBlock\": 0,"
    " \"totalGlobalMem\": 85000000000, \"l2CacheSize\": 52428800,"
    " \"smClockRateKHz\": 1980000, \"memClockRateKHz\": 2619000}";

static int start(opspec_startup *startup) {
    static opspec_call call;
    static Task task = {.call = &call};
    cudnn_described_card = backend_make(
        &task, CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR,
        (Setting[]){{sizeof card, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, card},
                    {0}});
    memcpy(startup->message, call.message, sizeof call.message);
    return task.status;
}

static const opspec_device no_device = {.abi = OPSPEC_ABI, .size = sizeof no_device};

OPSPEC_MODULE(.start = start, .device = &no_device);
