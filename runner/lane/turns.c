#include "lane/turns.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

bool turns_open(Turns *turns, int count) {
    *turns = (Turns){memfd_create("turns", MFD_CLOEXEC), count};
    return turns->file >= 0;
}

static bool lock(const Turns *turns, int command, int turn) {
    struct flock byte = {.l_type = F_WRLCK, .l_start = turn, .l_len = 1};
    return fcntl(turns->file, command, &byte) == 0;
}

void turns_take(const Turns *turns) {
    for (int turn = 0; turn < turns->count; turn++)
        if (lock(turns, F_SETLK, turn))
            return;
    while (!lock(turns, F_SETLKW, getpid() % turns->count) && errno == EINTR)
        continue;
}

void turns_give_back(const Turns *turns) {
    fcntl(turns->file, F_SETLK, &(struct flock){.l_type = F_UNLCK});
}
