// How a spec says to make a tensor's data.
#pragma once

#include "tensor/fill.h"
#include "tensor/stored_array.h"

typedef enum RecipeKind {
    RECIPE_OPERATOR, // left to the operator: a standard fill, which it may then rework
    RECIPE_FILL,
    RECIPE_VALUES,
    RECIPE_FILE,
} RecipeKind;

typedef struct Override {
    int64_t index; // row-major
    Element value;
} Override;

// A pattern of entries to draw, for a sparse tensor whose spec lists no indices.
typedef struct Pattern {
    bool is_drawn;
    double density;
    bool shuffled; // CSR shuffles within each row
    bool duplicates;
} Pattern;

typedef struct Recipe {
    RecipeKind kind;
    Fill fill;
    const void *values; // all the elements, in the tensor's type
    const StoredArray *file;
    Pattern pattern;
    bool is_example;           // further runs make the data as if they were left to the operator
    bool is_positive;          // and then drop their signs
    const Override *overrides; // `set`
    int64_t override_count;
} Recipe;

// The number of entries that a pattern gives a matrix, whatever the seed.
int64_t pattern_count(const Pattern *pattern, const Shape *shape);

// Allocates and makes the data, and a drawn pattern's indices, without the overrides. A sparse
// tensor must already have its `count`. False, with the reason, if a file cannot be read.
bool recipe_make(const Recipe *recipe, uint64_t seed, Tensor *tensor, Arena *arena, Text *why);

// The same without the values, for a caller that writes them all.
void recipe_make_room(const Recipe *recipe, uint64_t seed, Tensor *tensor, Arena *arena);

void recipe_override(const Recipe *recipe, Tensor *tensor);
