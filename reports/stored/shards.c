#include "reports/stored/shards.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LISTED = 8 };

// The shards of one plan, seed and count. Jobs on several kinds of machine may each have run them
// all, and then each kind has a series.
struct Family {
    const ReportReader *first;
    Series *series;
    int series_count;
};

static bool are_siblings(const Summary *a, const Summary *b) {
    return a->shard.count && a->shard.count == b->shard.count && a->shard.plan == b->shard.plan &&
           a->seed == b->seed;
}

static void family_add(Family *family, ReportReader *reader, Arena *arena) {
    const Shard *shard = &reader->heading.shard;
    int place = MAX(shard->index, 1) - 1, count = MAX(shard->count, 1), free = 0;
    while (free < family->series_count && family->series[free].readers[place])
        free++;
    if (free == family->series_count)
        *ARENA_PUSH(arena, family->series, family->series_count) =
            (Series){count, ARENA_NEW(arena, ReportReader *, count),
                     ARENA_NEW(arena, const Result *, count)};
    family->series[free].readers[place] = reader;
}

// NULL if the series has them all.
static const char *name_missing(const Series *series, Arena *arena) {
    Text text = {0};
    int missing = 0;
    for (int i = 0; i < series->shard_count; i++)
        if (!series->readers[i] && missing++ < MOST_LISTED)
            text_format(&text, "%s%d/%d", missing > 1 ? ", " : "", i + 1, series->shard_count);
    if (missing > MOST_LISTED)
        text_format(&text, " and %d more", missing - MOST_LISTED);
    const char *list = text_finish(&text, arena);
    if (!missing)
        return NULL;
    return arena_format(arena, missing == 1 ? "shard %s is missing" : "shards %s are missing",
                        list);
}

// Two runs hardly ever agree in their counts and in their time to six digits.
static bool is_copy(const Summary *a, const Summary *b) {
    return a->seconds == b->seconds && memcmp(&a->counts, &b->counts, sizeof a->counts) == 0;
}

static const char *find_doubled(const Family *family, Arena *arena) {
    const Series *first = family->series, *last = first + family->series_count - 1;
    bool is_uneven = name_missing(last, arena) != NULL;
    for (const Series *later = last; later > first; later--) {
        for (int i = 0; i < later->shard_count; i++) {
            const ReportReader *again = later->readers[i];
            for (const Series *earlier = first; again && earlier < later; earlier++)
                if (is_uneven || is_copy(&earlier->readers[i]->heading, &again->heading))
                    return arena_format(arena, "shard %d/%d is doubled, in %s and %s", i + 1,
                                        later->shard_count, earlier->readers[i]->name, again->name);
        }
    }
    return NULL;
}

// A few cases may all ask for what a back end lacks, such as an instruction set. Its version and
// hardware then show that it was there; a plug-in's version is a constant, and shows nothing.
static bool is_lacking(const ReportReader *reader, const ImplSummary *ran) {
    const ImplSummary *impl = summary_find(&reader->found, ran->name);
    if (!impl || counts_checked(&impl->counts) || !impl->counts.by_reason[REASON_UNAVAILABLE])
        return false;
    return !impl->version || strings_have(&reader->heading.plugins, impl->name) ||
           !texts_equal(impl->version, ran->version) || !texts_equal(impl->hardware, ran->hardware);
}

static bool is_unavailable_in(const Family *family, int place, const ImplSummary *ran) {
    for (int i = 0; i < family->series_count; i++) {
        const ReportReader *reader = family->series[i].readers[place];
        if (reader ? !is_lacking(reader, ran) : i == 0)
            return false;
    }
    return true;
}

// Otherwise one shard from a machine with a GPU would vouch for those from machines without.
static const char *find_partly_run(const Family *family, const ReportReader *reader, Strings *seen,
                                   Arena *arena) {
    int count = family->series->shard_count;
    for (int i = 0; i < reader->found.impl_count; i++) {
        const ImplSummary *impl = &reader->found.impls[i];
        if (!counts_checked(&impl->counts) || strings_have(seen, impl->name))
            continue;
        strings_add(seen, arena, impl->name);
        for (int place = 0; place < count; place++)
            if (is_unavailable_in(family, place, impl))
                return arena_format(arena, "%s ran in shard %d/%d, but was unavailable in %d/%d",
                                    impl->name, reader->heading.shard.index, count, place + 1,
                                    count);
    }
    return NULL;
}

static void note(Strings *gaps, Arena *arena, const char *gap) {
    if (gap)
        strings_add(gaps, arena, gap);
}

static void check_family(const Family *family, bool is_alone, Arena *arena, Strings *gaps) {
    const char *missing = name_missing(family->series, arena);
    if (missing && !is_alone)
        missing = arena_format(arena, "%s beside %s", missing, family->first->name);
    note(gaps, arena, missing);
    note(gaps, arena, find_doubled(family, arena));
    Strings seen = {0};
    for (const Series *series = family->series; series < family->series + family->series_count;
         series++)
        for (int i = 0; i < series->shard_count; i++)
            if (series->readers[i])
                note(gaps, arena, find_partly_run(family, series->readers[i], &seen, arena));
}

static const char *tell_apart(const ReportReader *a, const ReportReader *b, Arena *arena) {
    const char *difference = "counts";
    if (a->heading.shard.plan != b->heading.shard.plan)
        difference = "plans (their specs or flags differ)";
    else if (a->heading.seed != b->heading.seed)
        difference = arena_format(arena, "seeds (%" PRIu64 " and %" PRIu64 ")", a->heading.seed,
                                  b->heading.seed);
    return arena_format(arena, "%s and %s are shards of different %s", a->name, b->name,
                        difference);
}

// Two runs that each lack shards were most likely meant as one.
static const char *find_strangers(const Family *families, int count, Arena *arena) {
    const ReportReader *stray = NULL;
    for (const Family *family = families; family < families + count; family++) {
        if (!name_missing(family->series, arena))
            continue;
        if (stray)
            return tell_apart(stray, family->first, arena);
        stray = family->first;
    }
    return NULL;
}

Runs shards_sort(ReportReader **readers, int count, Arena *arena) {
    Runs runs = {.families = ARENA_NEW(arena, Family, count)};
    for (int i = 0; i < count; i++) {
        Family *family = runs.families;
        while (family->first && !are_siblings(&family->first->heading, &readers[i]->heading))
            family++;
        if (!family->first)
            runs.families[runs.family_count++].first = readers[i];
        family_add(family, readers[i], arena);
    }
    for (const Family *family = runs.families; family < runs.families + runs.family_count; family++)
        for (int i = 0; i < family->series_count; i++)
            *ARENA_PUSH(arena, runs.series, runs.count) = &family->series[i];
    return runs;
}

Strings shards_find_gaps(const Runs *runs, Arena *arena) {
    Strings gaps = {0};
    note(&gaps, arena, find_strangers(runs->families, runs->family_count, arena));
    for (int i = 0; i < runs->family_count; i++)
        check_family(&runs->families[i], runs->family_count == 1, arena, &gaps);
    return gaps;
}
