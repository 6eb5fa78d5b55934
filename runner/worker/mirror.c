#include "worker/mirror.h"

#include "worker/module.h"

static size_t region_size(const Buffer *buffer) {
    return (size_t)(buffer->memory.end - buffer->memory.start);
}

void mirror_begin(uint64_t order) {
    const opspec_device *device = module_device();
    if (device && device->shuffle)
        device->shuffle(order);
}

int mirror_wait(Binding *binding, int status) {
    const opspec_device *device = module_device();
    if (!device || binding->is_device_lost)
        return status;
    char message[OPSPEC_MESSAGE_SIZE];
    message[0] = '\0';
    int outcome = device->synchronise(message);
    binding->is_device_lost = outcome == OPSPEC_DEVICE_LOST;
    if (binding->is_device_lost)
        return opspec_failed(&binding->call, "crashed on the GPU: %s", message);
    // A kernel that refused has usually seen the same error, and says more about it.
    if (outcome != OPSPEC_OK && status == OPSPEC_OK)
        return opspec_failed(binding_mishap(binding), "%s", message);
    return status;
}

int mirror_upload(Binding *binding) {
    const opspec_device *device = module_device();
    for (int i = 0; device && i < binding->buffer_count; i++) {
        Buffer *buffer = binding->buffers[i];
        if (!buffer->owner) {
            buffer->mirror = device->allocate(region_size(buffer));
            if (!buffer->mirror)
                return opspec_failed(binding_mishap(binding),
                                     "the GPU has no room for %s (%zu bytes)", buffer->view.name,
                                     region_size(buffer));
            device->upload(buffer->mirror, buffer->memory.start, region_size(buffer));
        }
        char *mirror = buffer->owner ? buffer->owner->mirror : buffer->mirror;
        buffer->view.data = mirror + ((char *)buffer->view.data - buffer->memory.start);
    }
    return mirror_wait(binding, OPSPEC_OK);
}

int mirror_download(Binding *binding, int status) {
    for (int i = 0; i < binding->buffer_count && !binding->is_device_lost; i++) {
        const Buffer *buffer = binding->buffers[i];
        if (buffer->mirror)
            module_device()->download(buffer->memory.start, buffer->mirror, region_size(buffer));
    }
    return mirror_wait(binding, status);
}

int mirror_end(Binding *binding, int status) {
    for (int i = 0; i < binding->buffer_count; i++)
        if (binding->buffers[i]->mirror)
            module_device()->deallocate(binding->buffers[i]->mirror);
    return mirror_wait(binding, status);
}
