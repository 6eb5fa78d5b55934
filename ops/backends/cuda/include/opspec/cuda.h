/* Including this makes a plug-in a GPU one: the `data` of its tensors are device pointers, and it
 * is `unavailable` where there is no card. A .cu file given to --plugin gets it unasked.
 * Valid as C11 and as C++, in any number of a plug-in's files; needs the CUDA runtime.
 */
#ifndef OPSPEC_CUDA_H
#define OPSPEC_CUDA_H

#include <stdbool.h>

#include <cuda_runtime_api.h>

#include <opspec/kernel.h>

/* Writes "cudaErrorName: its text" to a message of OPSPEC_MESSAGE_SIZE bytes. */
static inline void opspec_cuda_describe(cudaError_t error, char *message) {
    snprintf(message, OPSPEC_MESSAGE_SIZE, "%s: %s", cudaGetErrorName(error),
             cudaGetErrorString(error));
}

#ifdef OPSPEC_EMULATED

static inline int opspec_cuda_start(opspec_startup *startup) {
    startup->isa[0] = '\0'; /* it stands for no card */
    return OPSPEC_OK;
}

#define OPSPEC_CUDA_SHUFFLE emulator_shuffle

#else

static inline int opspec_cuda_count_cards(int driver, char *message) {
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (!driver)
        snprintf(message, OPSPEC_MESSAGE_SIZE, "there is no NVIDIA driver");
    else if (error == cudaErrorInsufficientDriver)
        snprintf(message, OPSPEC_MESSAGE_SIZE,
                 "the NVIDIA driver is for CUDA %d.%d, and this was built with CUDA %d",
                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (error == cudaErrorNoDevice || (error == cudaSuccess && !count))
        snprintf(message, OPSPEC_MESSAGE_SIZE, "the NVIDIA driver finds no card");
    else if (error != cudaSuccess)
        opspec_cuda_describe(error, message);
    else
        return count;
    return 0;
}

/* The runtime knows only which CUDA the driver is for. Linux has its release, except under WSL. */
static inline void opspec_cuda_name_hardware(const char *card, int driver,
                                             opspec_startup *startup) {
    char release[24] = "";
    FILE *file = fopen("/sys/module/nvidia/version", "r");
    bool is_known = file && fscanf(file, "%23s", release) == 1;
    if (file)
        fclose(file);
    snprintf(startup->hardware, sizeof startup->hardware, "%.60s, driver %s%sfor CUDA %d.%d", card,
             release, is_known ? " " : "", driver / 1000, driver % 1000 / 10);
}

/* Takes the card that the option `gpu` names, and describes it. */
static inline int opspec_cuda_start(opspec_startup *startup) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    startup->isa[0] = '\0';
    int count = opspec_cuda_count_cards(driver, startup->message);
    if (!count)
        return OPSPEC_FAILED;
    const opspec_attr *option = opspec_find(startup->options, "gpu");
    long long index = option && option->ints ? option->ints[0] : 0;
    if (index < 0 || index >= count) {
        snprintf(startup->message, sizeof startup->message,
                 "there is no card %lld: the driver finds %d, counted from 0", index, count);
        return OPSPEC_FAILED;
    }
    struct cudaDeviceProp card;
    cudaError_t error = cudaGetDeviceProperties(&card, (int)index);
    if (error == cudaSuccess)
        error = cudaSetDevice((int)index);
    if (error != cudaSuccess) {
        opspec_cuda_describe(error, startup->message);
        return OPSPEC_FAILED;
    }
    snprintf(startup->isa, sizeof startup->isa, "sm_%d%d", card.major, card.minor);
    opspec_cuda_name_hardware(card.name, driver, startup);
    return OPSPEC_OK;
}

#define OPSPEC_CUDA_SHUFFLE NULL

#endif

static inline void *opspec_cuda_allocate(size_t bytes) {
    void *memory = NULL;
    return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : NULL;
}

/* The runtime keeps the errors of these three for opspec_cuda_synchronise(). */
static inline void opspec_cuda_deallocate(void *memory) {
    cudaFree(memory);
}

static inline void opspec_cuda_upload(void *device, const void *host, size_t bytes) {
    cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
}

static inline void opspec_cuda_download(void *host, const void *device, size_t bytes) {
    cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);
}

static inline int opspec_cuda_synchronise(char *message) {
    cudaError_t running = cudaDeviceSynchronize();
    cudaError_t last = cudaGetLastError(); /* a launch that was refused shows only here */
    if (running == cudaSuccess && last == cudaSuccess)
        return OPSPEC_OK;
    opspec_cuda_describe(running != cudaSuccess ? running : last, message);
    /* Reading an error clears it, unless it is one of those that ruin the context. */
    return cudaDeviceSynchronize() == cudaSuccess ? OPSPEC_FAILED : OPSPEC_DEVICE_LOST;
}

OPSPEC_EXPORT __attribute__((weak))
const opspec_device opspec_default_device = {OPSPEC_ABI,
                                             sizeof(opspec_device),
                                             opspec_cuda_start,
                                             opspec_cuda_allocate,
                                             opspec_cuda_deallocate,
                                             opspec_cuda_upload,
                                             opspec_cuda_download,
                                             opspec_cuda_synchronise,
                                             OPSPEC_CUDA_SHUFFLE,
                                             NULL,
                                             NULL};

#endif
