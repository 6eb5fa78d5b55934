// Starting a worker's process, and telling when the system has too little left for one.
#pragma once

#include "lane/workers.h"

// Starts the worker that its `setup` describes, and sets its channel. False, with errno, if the
// system refuses.
bool spawn_worker(WorkerProcess *worker);

// Sets the variables that make the next exec check and poison its heap.
void set_up_heap(const Implementation *implementation);

// Whether its worker is to fill memory from malloc with a pattern.
bool poisons_heap(const Implementation *implementation);

// The loader, the interpreter and the libraries report a want of files, processes or memory only in
// words. These give what is short and what to do about it, or NULL.
const char *shortage_in(const char *why_it_did_not_start, Arena *arena);

// Only the last words of the worker itself or of a threading runtime count here, since a kernel
// may use up memory or files by a fault of its own. `printed` may be NULL.
const char *shortage_at_exit(const char *printed, Arena *arena);

bool has_file_to_spare(int open_file);
