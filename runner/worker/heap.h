// Poison for a kernel's own memory: one byte, repeated. On the heap glibc lays it, but for what
// realloc.c and hosted.c add.
#pragma once

#include "tensor/poison.h"

// In every float type of a byte or more with a sign, these give NaN and two huge finite numbers.
static inline int poison_byte(PoisonKind kind) {
    return kind == POISON_NAN ? 0xff : kind == POISON_HIGHEST ? 0x7b : 0xfb;
}

// 0 turns it off. It is on only while a module's own code runs and is not being timed.
void heap_poison(int byte);
int heap_poison_in_use(void);

// Fills the stack that the caller's next call will use.
void stack_poison(int byte);
