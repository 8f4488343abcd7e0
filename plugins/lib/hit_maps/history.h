/* How a plane's efficiency goes in the course of a job. */
#ifndef SAGITTA_HIT_MAPS_HISTORY_H
#define SAGITTA_HIT_MAPS_HISTORY_H

#include <sagitta/plugin.h>

enum { MOST_SPANS = 128 };

/* Events in a row, and their tracks with a hit on the plane and in all. */
typedef struct {
    sg_event_id_t first;
    uint64_t n_events, passed, total;
} span_t;

/* It starts as zeros. Spans are joined in pairs when they run out. */
typedef struct {
    span_t spans[MOST_SPANS];
    uint32_t n_spans, n_joins;
} history_t;

void history_open_event(history_t *history, sg_event_id_t id);
/* Adds tracks to the latest event. */
void history_count(history_t *history, uint64_t passed, uint64_t total);
/* False unless the efficiency collapses for a time; else says when. With
 * SG_NONE for a plane, the history is that of all hits and those on tracks. */
bool history_tell(const history_t *history, uint32_t plane, char *text,
                  size_t bytes);

#endif
