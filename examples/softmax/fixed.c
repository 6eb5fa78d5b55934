// The same softmax, with the loop that it lacked.
#define SUM_THE_TAIL
#include "buggy.c" // NOLINT(bugprone-suspicious-include)
