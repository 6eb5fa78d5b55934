// Default offsets, lengths and page tables. Each agrees with those that already have data, wherever
// that can be. Those may be invalid, so nothing here trusts them.
#include "ops/paged_attention/paged_attention.h"
#include "tensor/fill.h"
#include "tensor/structure.h"

static int64_t clamped(int64_t value, int64_t least, int64_t most) {
    return MAX(MIN(value, most), least);
}

static int64_t step_of(const Tensor *offsets, int64_t number, int64_t total) {
    int64_t first = clamped(index_at(offsets, number), 0, total);
    return clamped(index_at(offsets, number + 1), first, total) - first;
}

// A written row of the table ends at its first negative entry, or at one that is out of range.
static int64_t listed_pages(const Batch *batch, int64_t number) {
    if (!batch->table->data)
        return MIN(batch->table_width, batch->cache[0].batch);
    int64_t count = 0;
    while (count < batch->table_width &&
           (uint64_t)index_at(batch->table, number * batch->table_width + count) <
               (uint64_t)batch->cache[0].batch)
        count++;
    return count;
}

static int64_t most_queries(const Batch *batch, int64_t number) {
    if (!batch->table)
        return step_of(batch->kv_offsets, number, batch->cache[0].tokens);
    int64_t keys = batch->lengths->data ? index_at(batch->lengths, number)
                                        : listed_pages(batch, number) * batch->cache[0].tokens;
    return MAX(keys, 1);
}

// Moves the queries for which a sequence has no keys to the first ones that have keys to spare.
static void fit_queries(const Batch *batch) {
    Arena arena = {0};
    int64_t *counts = ARENA_NEW(&arena, int64_t, batch->count), surplus = batch->q.tokens;
    for (int64_t i = 0; i < batch->count; i++) {
        counts[i] = MIN(step_of(batch->q_offsets, i, batch->q.tokens), most_queries(batch, i));
        surplus -= counts[i];
    }
    for (int64_t i = 0, end = 0; i < batch->count - 1; i++) {
        int64_t more = MIN(most_queries(batch, i) - counts[i], surplus);
        surplus -= more;
        end += counts[i] + more;
        tensor_set(batch->q_offsets, i + 1, (double)end);
    }
    arena_free(&arena);
}

// Of two or more sequences, one is empty; or else none is, if there are enough rows.
static void draw_uneven(Tensor *offsets, uint64_t key, int64_t total, bool has_empty) {
    int64_t count = tensor_count(offsets) - 1;
    structure_offsets(offsets, key, !has_empty && total >= count, total);
    if (has_empty && count == 2)
        tensor_set(offsets, 1, 0);
}

void batch_draw_q_offsets(const Batch *batch, uint64_t key, Split split) {
    int64_t total = batch->q.tokens;
    if (split != SPLIT_FITTING) {
        draw_uneven(batch->q_offsets, key, total, split == SPLIT_NO_QUERIES);
        return;
    }
    structure_offsets(batch->q_offsets, key, 0, total);
    if (batch->table || (batch->kv_offsets->data && total <= batch->cache[0].tokens))
        fit_queries(batch);
}

void batch_draw_kv_offsets(const Batch *batch, uint64_t key, Split split) {
    Tensor *offsets = batch->kv_offsets;
    int64_t total = batch->cache[0].tokens, queries = batch->q.tokens;
    if (split != SPLIT_FITTING) {
        draw_uneven(offsets, key, total, split == SPLIT_NO_KEYS);
        return;
    }
    bool adds_to_queries = batch->q_offsets->data && queries <= total;
    structure_offsets(offsets, key, 0, total - (adds_to_queries ? queries : 0));
    for (int64_t i = 0; adds_to_queries && i <= batch->count; i++)
        tensor_set(offsets, i, tensor_get(offsets, i) + tensor_get(batch->q_offsets, i));
}

// Within so many pages. Past LENGTH_KINDS, it is any length.
static int64_t draw_length(int64_t kind, int64_t pages, int64_t page_size, double unit) {
    enum { LONGEST, PAST_A_PAGE, WHOLE_PAGES, ONE };
    if (kind == LONGEST || pages == 0)
        return pages * page_size;
    if (kind == ONE)
        return 1;
    if (kind >= LENGTH_KINDS || pages == 1)
        return 1 + (int64_t)(unit * (double)(pages * page_size));
    int64_t fewer = (int64_t)(unit * (double)(pages - 1) / 2);
    return (pages - 1 - fewer) * page_size + (kind == PAST_A_PAGE);
}

// The sequences of a default table are to share no page, and to leave one free.
static int64_t page_budget(const Batch *batch) {
    int64_t pages = batch->cache[0].batch;
    return tensor_count(batch->table) > pages ? pages - 1 : pages;
}

void batch_draw_lengths(const Batch *batch, uint64_t key, int64_t first_kind, bool has_empty) {
    int64_t left = page_budget(batch), page_size = batch->cache[0].tokens;
    for (int64_t turn = 0; turn < batch->count; turn++) {
        int64_t number = shuffled(key, turn, batch->count), waiting = batch->count - turn;
        int64_t listed = listed_pages(batch, number);
        int64_t share = MAX(MAX(left - 2 * (waiting - 1), left / waiting), 1);
        int64_t length =
            draw_length(first_kind + turn, batch->table->data ? listed : MIN(listed, share),
                        page_size, fill_random_unit(key, (uint64_t)turn));
        int64_t queries = batch->q_offsets ? step_of(batch->q_offsets, number, batch->q.tokens) : 1;
        if (queries > 1)
            length = MAX(length, queries);
        if (queries == 1 && has_empty) {
            length = 0;
            has_empty = false;
        }
        // A page past the cache is a mistake to report on every seed, and no padding.
        if (batch->table->data && listed < batch->table_width &&
            index_at(batch->table, number * batch->table_width + listed) > 0)
            length = listed * page_size + 1;
        left -= batch_pages_for(batch, length);
        tensor_set(batch->lengths, number, (double)length);
    }
}

// Where the cache has too few pages for the lengths, they are used again.
void batch_draw_table(const Batch *batch, uint64_t key) {
    int64_t pages = batch->cache[0].batch, taken = 0;
    for (int64_t number = 0; number < batch->count; number++) {
        int64_t used = batch_pages_for(batch, index_at(batch->lengths, number));
        for (int64_t i = 0; i < batch->table_width; i++)
            tensor_set(batch->table, number * batch->table_width + i,
                       (double)shuffled(key, i < used ? taken++ % pages : pages - 1, pages));
    }
}
