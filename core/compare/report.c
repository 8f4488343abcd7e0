/* The verdict on each collection, and the text that explains it. */
#include "tally.h"

#include <inttypes.h>
#include <math.h>

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 1;
}

static double common_share(const tally_t *tally)
{
    return fmin(share(tally->n_common, tally->n_units[0]),
                share(tally->n_common, tally->n_units[1]));
}

/* Rounded down, so that 100% means all. */
static double percent(double value)
{
    return floor(value * 1e5 + 1e-7) / 1e3;
}

static bool is_equal(const rule_t *rule, bool shared_only)
{
    const tally_t *tally = rule->tally;
    uint64_t missing = tally->missing_files.count;
    for (const column_tally_t *c = tally->columns; c; c = c->next) {
        missing += c->missing.count;
    }
    return (shared_only || !missing) && !tally->bad_events.count &&
           common_share(tally) >= rule->common &&
           share(tally->n_within, tally->n_pairs) >= rule->within;
}

static void tell(FILE *out, const char *column, const char *what,
                 finding_t finding)
{
    if (finding.count) {
        (void)fprintf(out, "  %s%s%s: %" PRIu64 ", first %s\n", column,
                      *column ? ": " : "", what, finding.count, finding.first);
    }
}

static void tell_shares(FILE *out, const rule_t *rule)
{
    const tally_t *tally = rule->tally;
    for (int i = 0; i < 2; i++) {
        tell(out, rule->by_first_key && rule->n_keys ? rule->keys[0] : "",
             rule->by_first_key
                 ? (i ? "with other rows in B" : "with other rows in A")
                 : (i ? "rows only in B" : "rows only in A"),
             (finding_t){tally->lonely[i].count
                             ? tally->n_units[i] - tally->n_common
                             : 0,
                         tally->lonely[i].first});
    }
    if (common_share(tally) < rule->common) {
        (void)fprintf(out, "  found %.3f%% in common, expected at least %g%%\n",
                      percent(common_share(tally)), 100 * rule->common);
    }
    const double within = share(tally->n_within, tally->n_pairs);
    if (within < rule->within) {
        (void)fprintf(out,
                      "  found %.3f%% within tolerance, expected at least "
                      "%g%%\n",
                      percent(within), 100 * rule->within);
    }
    tell(out, "", "events far beyond the share allowed", tally->bad_events);
}

static void tell_details(FILE *out, const rule_t *rule, uint32_t flags)
{
    const bool verbose = flags & SG_COMPARE_VERBOSE;
    const bool tell_missing = verbose || !(flags & SG_COMPARE_SHARED);
    (void)fprintf(out, "\n%s\n", rule->name);
    if (tell_missing) {
        tell(out, "", "files that the other folder lacks",
             rule->tally->missing_files);
    }
    tell_shares(out, rule);
    for (const column_tally_t *c = rule->tally->columns; c; c = c->next) {
        if (tell_missing) {
            tell(out, c->name, "files that lack this column", c->missing);
        }
        tell(out, c->name, "values out of tolerance", c->outside);
        if (c->largest > 0 && (verbose || c->outside.count)) {
            (void)fprintf(out, "  %s: largest difference %.3g\n", c->name,
                          c->largest);
        }
    }
}

/* Returns whether the folders are equal. */
static bool write_report(FILE *out, const rules_t *rules,
                         const char *const folders[2])
{
    const bool shared_only = rules->flags & SG_COMPARE_SHARED;
    uint64_t n_files = 0;
    bool all_equal = true;
    (void)fprintf(out, "A: %s\nB: %s\n\n%-20s %7s %11s %11s %9s %9s\n",
                  folders[0], folders[1], "collection", "events", "rows in A",
                  "rows in B", "common", "within");
    for (const rule_t *rule = rules->first; rule; rule = rule->next) {
        const tally_t *tally = rule->tally;
        if (!tally) {
            continue;
        }
        const bool equal = is_equal(rule, shared_only);
        (void)fprintf(out, "%-20s %7" PRIu64, rule->name, tally->n_events);
        if (tally->n_events) {
            (void)fprintf(out, " %11" PRIu64 " %11" PRIu64 " %8.3f%% %8.3f%%",
                          tally->n_rows[0], tally->n_rows[1],
                          percent(common_share(tally)),
                          percent(share(tally->n_within, tally->n_pairs)));
        }
        (void)fprintf(out, "%*s  %s\n", tally->n_events ? 0 : 44, "",
                      !equal            ? "DIFFERENT"
                      : tally->n_events ? "equal"
                                        : "passed over");
        n_files += tally->n_events;
        all_equal &= equal;
    }
    for (const rule_t *rule = rules->first; rule; rule = rule->next) {
        if (rule->tally &&
            (!is_equal(rule, shared_only) ||
             (rules->flags & SG_COMPARE_VERBOSE && rule->tally->n_events))) {
            tell_details(out, rule, rules->flags);
        }
    }
    (void)fprintf(out, "\nThe folders %s.\n",
                  !n_files    ? "have no file in common"
                  : all_equal ? "are equal within tolerances"
                              : "differ");
    return all_equal && n_files;
}

sg_status_t tally_report(const rules_t *rules, const char *const folders[2],
                         char **report, sg_error_t *error)
{
    size_t bytes = 0;
    FILE *const out = open_memstream(report, &bytes);
    SG_GOT(out);
    const bool equal = write_report(out, rules, folders);
    const bool failed = ferror(out);
    if (fclose(out) != 0 || failed || !*report) {
        free(*report);
        *report = NULL;
        return SG_NO_MEMORY(error);
    }
    return equal ? SG_OK
                 : SG_FAIL(error, SG_ERROR_CHECK, "%s and %s differ",
                           folders[0], folders[1]);
}
