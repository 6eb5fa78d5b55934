#include "plan/deal.h"

#include <string.h>

#include <xxhash.h>

static void hash_bytes(Deal *deal, const char *bytes, size_t size) {
    deal->shard.plan = XXH3_64bits_withSeed(bytes, size, deal->shard.plan);
}

static void hash_text(Deal *deal, const char *text) {
    hash_bytes(deal, text, strlen(text));
}

// Line by line, since a checkout may have changed the lines' endings.
void deal_hash_source(Deal *deal, const Source *source) {
    for (const char *line = source->text; line && *line;) {
        size_t length = strcspn(line, "\r\n");
        hash_bytes(deal, line, length);
        line += length + strspn(line + length, "\r\n");
    }
}

Deal deal_start(const PlanRequest *request, int64_t size, Arena *arena) {
    Deal deal = {.shard = request->shard};
    if (!deal.shard.count)
        return deal;
    deal.is_own = bitset_new(arena, size);
    for (int i = 0; i < request->options.count; i++)
        hash_text(&deal, request->options.items[i]);
    return deal;
}

void deal_job(Deal *deal, int64_t number, const Job *job) {
    if (!deal->is_own)
        return;
    if (deal->source != job->test_case.position.source)
        deal_hash_source(deal, deal->source = job->test_case.position.source);
    hash_text(deal, job->id_stem);
    for (int i = 0; i < job->impl_count; i++)
        hash_text(deal, job->impls[i]->name);
    if (shard_of(deal->dealt++, deal->shard.count) == deal->shard.index)
        bitset_add(deal->is_own, number);
}

bool deal_has(const Deal *deal, int64_t number) {
    return !deal->is_own || bitset_has(deal->is_own, number);
}
