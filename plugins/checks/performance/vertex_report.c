/* The figures of vertices and V0s: as JSON, on the page and in the summary. */
#include "plots.h"

#include <inttypes.h>

static const char *const names[N_VERTEX_RATES] = {"found", "merged", "split",
                                                  "fake"};
static const char *const axes[3] = {"x", "y", "z"};

void vertices_as_json(const vertex_figures_t *figures, json_object *root)
{
    if (figures->present) {
        json_object *const to = sg_json_map(root, "vertices");
        sg_json_count(to, "count", figures->count);
        for (int i = 0; i < N_VERTEX_RATES; i++) {
            json_object *const rate = sg_json_map(to, names[i]);
            put_ratio(rate, figures->rates[i].all);
            put_bins(rate, &density_binning, figures->rates[i].bins);
        }
        put_ratio(sg_json_map(to, "hardest_first"), figures->hardest_first);
        for (int i = 0; i < 3; i++) {
            json_object *const entry = sg_json_map(to, axes[i]);
            put_spread(entry, "residual", &figures->coordinates[i].residual);
            put_spread(entry, "pull", &figures->coordinates[i].pull);
        }
    }
    if (figures->has_v0s) {
        json_object *const to = sg_json_map(root, "v0s");
        sg_json_count(to, "count", figures->n_v0s);
        for (int i = 0; i < N_SPECIES; i++) {
            const peak_t peak = peak_of(&figures->masses[i], &species[i]);
            json_object *const entry = sg_json_map(to, species[i].key);
            if (peak.signal > 0) {
                sg_json_number(entry, "peak", peak.mass);
            }
            sg_json_number(entry, "signal", peak.signal);
            sg_json_number(entry, "background", peak.background);
        }
    }
}

static void add_vertices(const figures_t *all, page_t *page)
{
    static const char *const titles[N_VERTEX_RATES] = {
        "Found collisions", "Merged collisions", "Split vertices",
        "Fake vertices"};
    static const ratio_t no_seeds[MOST_BINS];
    const vertex_figures_t *figures = &all->vertices;
    page_add(page, "<h2>Vertices</h2>\n<p>%" PRIu64 " vertices.",
             figures->count);
    if (!figures->rates[FOUND].all.total) {
        page_add(page, "</p>\n");
        return;
    }
    for (int i = 0; i < N_VERTEX_RATES; i++) {
        page_add(page, " %s: %" PRIu64 ".", titles[i],
                 figures->rates[i].all.passed);
    }
    page_add(
        page,
        " Vertices are matched one to one with the collisions within %g mm in "
        "z. %" PRIu64 " collisions count, with five or more prompt "
        "particles that could be found. One is merged if the vertices "
        "near it are taken. A vertex that is left over is split if a "
        "collision is near, and else a fake. The hardest collision comes "
        "first in %" PRIu64 " of %" PRIu64 " events.</p>\n"
        "<div class=\"plots four\">\n",
        all->settings->vertex_window, figures->rates[FOUND].all.total,
        figures->hardest_first.passed, figures->hardest_first.total);
    for (int i = 0; i < N_VERTEX_RATES; i++) {
        plot_bins(page, &density_binning, no_seeds, figures->rates[i].bins,
                  titles[i]);
    }
    page_add(page,
             "</div>\n<p>Fitted less true position of the %" PRIu64
             " collisions that have no other within 1 mm, and the same over "
             "the fit's error.</p>\n<div class=\"plots six\">\n",
             figures->coordinates[0].residual.count);
    for (int i = 0; i < 6 && figures->coordinates[0].residual.count; i++) {
        char label[32];
        (void)snprintf(label, sizeof label, "&#916; %s (&#181;m)", axes[i % 3]);
        if (i < 3) {
            plot_residual(page, &figures->coordinates[i].residual, 1000, label);
        } else {
            plot_pull(page, &figures->coordinates[i % 3].pull, axes[i % 3]);
        }
    }
    page_add(page, "</div>\n");
}

static void add_v0s(const vertex_figures_t *figures, page_t *page)
{
    page_add(page,
             "<h2>V0s</h2>\n<p>The masses of %" PRIu64 " pairs of displaced "
             "tracks: as two pions, and as a proton and a pion either way "
             "round. A peak's count is less the level of its sides.</p>\n"
             "<div class=\"plots\">\n",
             figures->n_v0s);
    for (int i = 0; i < N_SPECIES; i++) {
        const peak_t peak = peak_of(&figures->masses[i], &species[i]);
        page_add(page, "<figure class=\"mass\"><figcaption>%s",
                 species[i].label);
        if (peak.signal > 0) {
            page_add(page, ": %.0f at <b>%.1f MeV</b>", peak.signal,
                     1000 * peak.mass);
        }
        plot_mass(page, &figures->masses[i], &species[i]);
    }
    page_add(page, "</div>\n");
}

void vertices_as_html(const figures_t *figures, page_t *page)
{
    if (figures->vertices.present) {
        add_vertices(figures, page);
    }
    if (figures->vertices.has_v0s) {
        add_v0s(&figures->vertices, page);
    }
}

void summarise_vertices(const vertex_figures_t *figures, const sg_host_t *host)
{
    char key[32];
    for (int i = 0; i < N_VERTEX_RATES; i++) {
        (void)snprintf(key, sizeof key, "vertex_%s_rate", names[i]);
        if (figures->rates[i].all.total) {
            host->report_number(host, key, ratio_value(figures->rates[i].all));
        }
    }
    for (int i = 0; i < N_SPECIES; i++) {
        const peak_t peak = peak_of(&figures->masses[i], &species[i]);
        (void)snprintf(key, sizeof key, "%s_peak", species[i].key);
        if (peak.signal > 0) {
            host->report_number(host, key, peak.mass);
        }
    }
}
