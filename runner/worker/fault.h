// Turns a fault in a buffer's guard into a reply that names the tensor. The worker then dies of it.
#pragma once

#include "worker/binding.h"

// Any other fault goes on to the handler that was there before.
void fault_install(Channel *channel);

// While the buffers have memory and the channel is idle; then NULL.
void fault_watch(Binding *binding);
