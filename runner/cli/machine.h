// What this process may use of the machine.
#pragma once

int machine_cores(void);
double machine_memory(void); // bytes
