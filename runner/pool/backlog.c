#include "pool/backlog.h"

enum { JOBS_A_PAGE = 256 };

typedef struct Page {
    struct Page *next;
    Arena arena; // which holds the page too
    int64_t first;
    int released;
    Results results[JOBS_A_PAGE];
} Page;

Berth backlog_berth(Backlog *backlog, int64_t job) {
    int64_t first = job - job % JOBS_A_PAGE;
    Page **link = &backlog->pages;
    while (*link && (*link)->first < first)
        link = &(*link)->next;
    if (!*link || (*link)->first > first) {
        Arena arena = {0};
        Page *page = ARENA_NEW(&arena, Page, 1);
        *page = (Page){*link, arena, first};
        *link = page;
    }
    return (Berth){&(*link)->results[job - first], &(*link)->arena};
}

void backlog_release(Backlog *backlog, int64_t end, const PoolWork *work) {
    for (Page *page; (page = backlog->pages);) {
        for (; page->released < JOBS_A_PAGE; page->released++) {
            if (page->first + page->released >= end)
                return;
            take_all(work, page->results[page->released]);
        }
        backlog->pages = page->next;
        Arena arena = page->arena;
        arena_free(&arena);
    }
}
