// Large data in a memory file, which another process can map in place of copying them.
//
// That pays only on huge pages, which Linux gives such files from 6.1 on. So there may be no memory
// file to be had, and every user has a way without. All of this is for a process's main thread.
#pragma once

#include <stdbool.h>

#include "base/arena.h"

enum { MEMFILE_SMALLEST = 4 << 20 };

// Data start at a multiple of the alignment, and are padded to one. The pages after them fault, and
// so do those before memfile_start(), which leaves at least the margin.
enum { MEMFILE_ALIGNMENT = 64, MEMFILE_MARGIN = 1024 };

char *memfile_start(char *data);

// Room for `size` bytes that lasts as long as the arena's, or NULL.
void *memfile_new(Arena *arena, size_t size);

// The same, or else plain memory from the arena.
void *memfile_or_bulk(Arena *arena, size_t size);

// The file behind exactly these data, or -1.
int memfile_file(const void *data, size_t size);

// If the data lie in a memory file, no process can change it from now on. Where that cannot be made
// sure of, they stay as they are, but have no file.
void memfile_seal(const void *data, size_t size);
bool memfile_is_sealed(int file, size_t size);

// For a forked child: from now on its writes to the memory files stay its own, as those to other
// memory.
void memfiles_detach(void);

// The data in another process's file. What is written to them stays in this mapping.
void *memfile_map(Arena *arena, int file, size_t size);
