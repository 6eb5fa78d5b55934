// Layouts whose gaps are so wide that they should cost addresses, and no memory.
#pragma once

#include "tensor/operand.h"

// The elements lie in `count` pieces of `span` each, small gaps included.
typedef struct Pieces {
    int64_t count; // 0 if the buffer is to be held whole
    int64_t span;
    int64_t lowest; // the offset in the buffer of the first

    // Of the axes that lead from piece to piece, with the shortest stride first.
    int rank;
    int64_t sizes[MAX_RANK], strides[MAX_RANK];
} Pieces;

// The bytes on each side of a piece that have memory too, at least.
enum { PIECE_MARGIN = 4096 };

Pieces operand_pieces(const Operand *operand);

// The offset in the buffer of piece `number`. These rise.
int64_t piece_offset(const Pieces *pieces, int64_t number);
