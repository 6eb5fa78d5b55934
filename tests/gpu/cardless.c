// Makes a plug-in of a library's adapters that starts with no card, and so has no handle. It
// prepares a case as on a card. Then the first launch fails: nothing computes.
#include <opspec/kernel.h>

static const opspec_device no_device = {.abi = OPSPEC_ABI, .size = sizeof no_device};

OPSPEC_MODULE(.device = &no_device);
