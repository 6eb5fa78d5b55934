// Lowers the names of layouts, oneDNN's tags among them, to the one descriptor.
#include "tensor/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "tensor/packing.h"

const char layout_names[] =
    "contiguous channels_last transposed strided view unaligned any " PACKING_NAMES;

// The order of the axes in memory, outermost first, and the blocks inside them.
typedef struct Arrangement {
    int rank;
    int order[MAX_RANK];
    int block_count;
    int block_axis[OPSPEC_MAX_BLOCKS];
    int64_t block_size[OPSPEC_MAX_BLOCKS];
} Arrangement;

// A tag's letters name the axes in the order that they have in one of these.
static const char *const alphabets[] = {"abcdefgh", "tncdhw", "goidhw", "x"};

static bool letters_to_axes(const char *tag, int rank, const char *alphabet, int *axis_of) {
    int axis = 0;
    for (const char *letter = alphabet; *letter; letter++) {
        bool is_used = false;
        for (int i = 0; i < rank; i++)
            is_used |= tolower((unsigned char)tag[i]) == *letter;
        if (is_used)
            axis_of[*letter - 'a'] = axis++;
        else if (alphabet == alphabets[0])
            break;
    }
    return axis == rank;
}

static bool parse_blocks(const char *text, const int *axis_of, Arrangement *arrangement) {
    enum { LARGEST_BLOCK = 1 << 10 };
    while (*text) {
        char *end;
        long size = isdigit((unsigned char)*text) ? strtol(text, &end, 10) : 0;
        if (size < 1 || size > LARGEST_BLOCK || !isalpha((unsigned char)*end) ||
            arrangement->block_count == OPSPEC_MAX_BLOCKS)
            return false;
        int axis = axis_of[tolower((unsigned char)*end) - 'a'];
        if (axis < 0)
            return false;
        arrangement->block_axis[arrangement->block_count] = axis;
        arrangement->block_size[arrangement->block_count++] = size;
        text = end + 1;
    }
    return true;
}

// A capital only says that the axis has a block further on, so letter case does not matter.
static bool parse_tag(const char *tag, Arrangement *arrangement) {
    int rank = 0;
    while (isalpha((unsigned char)tag[rank]) && rank < MAX_RANK)
        rank++;
    for (size_t i = 0; rank && i < LENGTH(alphabets); i++) {
        int axis_of['z' - 'a' + 1];
        memset(axis_of, -1, sizeof axis_of);
        if (!letters_to_axes(tag, rank, alphabets[i], axis_of))
            continue;
        *arrangement = (Arrangement){.rank = rank};
        for (int place = 0; place < rank; place++)
            arrangement->order[place] = axis_of[tolower((unsigned char)tag[place]) - 'a'];
        return parse_blocks(tag + rank, axis_of, arrangement);
    }
    return false;
}

static LayoutStatus find_arrangement(const char *name, int rank, Arrangement *arrangement,
                                     Text *why) {
    *arrangement = (Arrangement){.rank = rank, .order = {0, 1, 2, 3, 4, 5, 6, 7}};
    int *order = arrangement->order;
    // With too few axes to move, these two are contiguous, so one case can serve every rank.
    if (strcasecmp(name, "channels_last") == 0) {
        for (int place = 1; place < rank; place++)
            order[place] = place + 1 < rank ? place + 1 : 1;
    } else if (strcasecmp(name, "transposed") == 0) {
        if (rank >= 2) {
            order[rank - 2] = rank - 1;
            order[rank - 1] = rank - 2;
        }
    } else if (strcasecmp(name, "contiguous") != 0 && !parse_tag(name, arrangement)) {
        return LAYOUT_UNKNOWN;
    }
    if (arrangement->rank == rank)
        return LAYOUT_OK;
    text_format(why, "layout %s is for %d axes, but the tensor has %d", name, arrangement->rank,
                rank);
    return LAYOUT_UNFIT;
}

// How a tensor sits in a larger buffer, in whole blocks along each axis.
typedef struct Margins {
    int64_t before[MAX_RANK], after[MAX_RANK];
    int64_t spread; // the distance between innermost neighbours
} Margins;

static LayoutStatus arrange(const Arrangement *arrangement, const Margins *margins,
                            const Shape *shape, Layout *layout, Text *why) {
    *layout = (Layout){.block_count = arrangement->block_count};
    int64_t stride = margins->spread, whole[MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (int block = 0; block < arrangement->block_count; block++) {
        layout->block_axis[block] = arrangement->block_axis[block];
        layout->block_size[block] = arrangement->block_size[block];
        whole[layout->block_axis[block]] *= layout->block_size[block];
        stride *= layout->block_size[block];
    }
    for (int place = shape->rank - 1; place >= 0; place--) {
        int axis = arrangement->order[place];
        int64_t blocks = DIVIDE_UP(shape->sizes[axis], whole[axis]);
        layout->padded[axis] = blocks * whole[axis];
        layout->strides[axis] = stride;
        layout->offset += margins->before[axis] * stride;
        int64_t room = margins->before[axis] + MAX(blocks, 1) + margins->after[axis];
        if (__builtin_mul_overflow(stride, room, &stride) || stride > MAX_ELEMENTS) {
            text_add(why, "in this layout the tensor passes the limit of 2^48 elements");
            return LAYOUT_UNFIT;
        }
    }
    layout->extent = shape_count(shape) ? stride : layout->offset;
    return LAYOUT_OK;
}

static LayoutStatus lower(const char *name, const Margins *margins, const Shape *shape,
                          Layout *layout, Text *why) {
    Arrangement arrangement;
    LayoutStatus status = find_arrangement(name, shape->rank, &arrangement, why);
    return status == LAYOUT_OK ? arrange(&arrangement, margins, shape, layout, why) : status;
}

// Cut along the first two axes, as a slice of a batch or a part of a concatenation is.
LayoutStatus layout_view(const char *name, const Shape *shape, Layout *layout, Text *why) {
    Margins margins = {.before = {1, 1}, .after = {0, 2}, .spread = 1};
    return lower(name, &margins, shape, layout, why);
}

LayoutStatus layout_named(const char *name, const Shape *shape, Layout *layout, Text *why) {
    if (strcasecmp(name, "view") == 0)
        return layout_view("contiguous", shape, layout, why);
    if (strcasecmp(name, "strided") == 0) {
        // Every other element, and a gap after each row, so that no two axes can be merged there.
        Margins margins = {.spread = 2};
        if (shape->rank)
            margins.after[shape->rank - 1] = 1;
        return lower("contiguous", &margins, shape, layout, why);
    }
    bool is_unaligned = strcasecmp(name, "unaligned") == 0, is_any = strcasecmp(name, "any") == 0;
    Packing packing = packing_parse(name);
    if (!is_unaligned && !is_any && !packing)
        return lower(name, &(Margins){.spread = 1}, shape, layout, why);
    *layout = layout_contiguous(shape);
    layout->offset = is_unaligned;
    layout->extent += is_unaligned;
    layout->any = is_any;
    layout->packing = packing;
    return LAYOUT_OK;
}
