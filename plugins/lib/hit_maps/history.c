#include "history.h"

#include <inttypes.h>
#include <stdio.h>

#define COLLAPSED 0.5   /* of the efficiency at other times */
#define FEW 0.25        /* of the tracks in an event at other times */
#define SIGNIFICANT 7.0 /* standard deviations */
#define LEAST_EVENTS 20 /* as the tracks of one event may fail together */

static span_t joined(span_t a, span_t b)
{
    return (span_t){a.first, a.n_events + b.n_events, a.passed + b.passed,
                    a.total + b.total};
}

void history_open_event(history_t *history, sg_event_id_t id)
{
    span_t *const spans = history->spans;
    if (history->n_spans == 0 ||
        spans[history->n_spans - 1].n_events >> history->n_joins) {
        if (history->n_spans == MOST_SPANS) {
            for (size_t i = 0; i < MOST_SPANS / 2; i++) {
                spans[i] = joined(spans[2 * i], spans[2 * i + 1]);
            }
            history->n_spans /= 2;
            history->n_joins++;
        }
        spans[history->n_spans++] = (span_t){.first = id};
    }
    spans[history->n_spans - 1].n_events++;
}

void history_count(history_t *history, uint64_t passed, uint64_t total)
{
    history->spans[history->n_spans - 1].passed += passed;
    history->spans[history->n_spans - 1].total += total;
}

static double share_of(span_t span)
{
    return span.total ? (double)span.passed / (double)span.total : 0;
}

static span_t without(span_t all, span_t part)
{
    return (span_t){all.first, all.n_events - part.n_events,
                    all.passed - part.passed, all.total - part.total};
}

static double rate_of(span_t span)
{
    return (double)span.total / (double)span.n_events;
}

/* The chi2 against one efficiency, or 0 if the part is no collapse. Where most
 * tracks are gone, as another plane has failed, the rest may be chance. */
static double drop_of(span_t all, span_t part)
{
    const span_t rest = without(all, part);
    if (part.n_events < LEAST_EVENTS || rest.n_events < LEAST_EVENTS ||
        rate_of(part) < FEW * rate_of(rest) ||
        share_of(part) >= COLLAPSED * share_of(rest)) {
        return 0;
    }
    const double drop = share_of(rest) - share_of(part), mean = share_of(all);
    return drop * drop * (double)part.total * (double)rest.total /
           ((double)all.total * mean * (1 - mean) + 1);
}

static void name_event(sg_event_id_t id, char text[64])
{
    const int length = snprintf(text, 32, "event %" PRIu64, (uint64_t)id.event);
    if (id.run) {
        (void)snprintf(text + length, 32, " of run %" PRIu64, (uint64_t)id.run);
    }
}

bool history_tell(const history_t *history, uint32_t plane, char *text,
                  size_t bytes)
{
    span_t all = {0}, worst = {0};
    for (uint32_t i = 0; i < history->n_spans; i++) {
        all = joined(all, history->spans[i]);
    }
    double most = SIGNIFICANT * SIGNIFICANT;
    uint32_t end = 0;
    for (uint32_t i = 0; i < history->n_spans; i++) {
        span_t part = {.first = history->spans[i].first};
        for (uint32_t k = i; k < history->n_spans; k++) {
            part = joined(part, history->spans[k]);
            const double drop = drop_of(all, part);
            if (drop >= most) {
                most = drop;
                worst = part;
                end = k + 1;
            }
        }
    }
    if (end == 0) {
        return false;
    }
    char from[64], to[64] = "the end";
    name_event(worst.first, from);
    if (end < history->n_spans) {
        name_event(history->spans[end].first, to);
    }
    char what[48] = "tracks take";
    const bool is_one = plane != SG_NONE;
    if (is_one) {
        (void)snprintf(what, sizeof what, "plane %u has a hit for", plane);
    }
    (void)snprintf(
        text, bytes,
        "%s %.0f%% of the %s from about %s to %s, and %.0f%% otherwise: did %s "
        "lose step with the others' events, stop or move?",
        what, 100 * share_of(worst), is_one ? "tracks" : "hits", from, to,
        100 * share_of(without(all, worst)), is_one ? "it" : "a plane");
    return true;
}
