// A limit on how many lanes do something at once. A lane that dies gives its turn back.
#pragma once

#include <stdbool.h>

typedef struct Turns {
    int file; // a turn is a lock on one of its bytes
    int count;
} Turns;

// Must precede the forking of the lanes. False, with errno, if it fails.
bool turns_open(Turns *turns, int count);

// Waits as long as it must.
void turns_take(const Turns *turns);
void turns_give_back(const Turns *turns);
