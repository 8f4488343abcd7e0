/* The figures as JSON. It holds no times, so that it repeats to the byte. */
#include <sagitta/text/json.h>

#include "figures.h"

static void put_rate(json_object *to, const rate_t *rate)
{
    put_ratio(to, rate->all);
    for (int axis = 0; axis < N_AXES; axis++) {
        put_bins(to, &binnings[axis], rate->bins[axis]);
    }
}

static void put_classes(json_object *to, const class_t *classes)
{
    for (int i = 0; i < N_CLASSES; i++) {
        json_object *const entry = sg_json_map(to, class_names[i]);
        put_rate(sg_json_map(entry, "efficiency"), &classes[i].efficiency);
        put_ratio(sg_json_map(entry, "second_rate"), classes[i].second);
    }
}

static void put_finding(json_object *root, const figures_t *figures,
                        uint32_t kind)
{
    const finding_t *finding = &figures->findings[kind];
    json_object *const to = sg_json_map(root, finding->name);
    sg_json_count(to, "count", finding->count);
    if (kind == TRACKS) {
        sg_json_count(to, "failed_fits", figures->n_failed_fits);
    }
    if (kind == TRACKS && figures->n_scored) {
        sg_json_number(to, "trackml_score",
                       figures->score / (double)figures->n_scored);
    }
    if (kind == TRACKS && finding->split.total) {
        sg_json_number(to, "hit_efficiency",
                       finding->coverage / (double)finding->split.total);
        put_ratio(sg_json_map(to, "split_rate"), finding->split);
    }
    for (int i = 0; i < N_RATES && figures->n_with_truth; i++) {
        put_rate(sg_json_map(to, rate_names[i]), &finding->rates[i]);
    }
    if (figures->n_with_truth) {
        put_classes(sg_json_map(to, "classes"), finding->classes);
    }
}

static void put_place(json_object *root, const figures_t *figures, int place)
{
    json_object *const to = sg_json_map(root, place_names[place]);
    for (int i = 0; i < N_PARAMETERS; i++) {
        json_object *const entry = sg_json_map(to, parameter_names[place][i]);
        put_spread(entry, "residual", &figures->parameters[place][i].residual);
        put_spread(entry, "pull", &figures->parameters[place][i].pull);
    }
}

static void put_volumes(json_object *to, const char *name, sg_ints_t volumes)
{
    json_object *const list = sg_json_list(to, name);
    for (uint64_t i = 0; i < volumes.count; i++) {
        sg_json_push(list, json_object_new_int64(volumes.items[i]));
    }
}

static void put_rules(json_object *to, const settings_t *s)
{
    sg_json_number(to, "min_pt", s->min_pt);
    sg_json_number(to, "max_eta", s->max_eta);
    sg_json_number(to, "max_vertex_r", s->max_vertex_r);
    sg_json_number(to, "max_vertex_z", s->max_vertex_z);
    sg_json_count(to, "min_hits", (uint64_t)s->min_hits);
    sg_json_count(to, "min_layers", (uint64_t)s->min_layers);
    put_volumes(to, "layer_volumes", s->layer_volumes);
    put_volumes(to, "volumes", s->volumes);
    sg_json_number(to, "purity", s->purity);
    sg_json_number(to, "completeness", s->completeness);
    sg_json_number(to, "vertex_window", s->vertex_window);
    sg_json_count(to, "min_track_hits", (uint64_t)s->min_track_hits);
}

sg_status_t figures_as_json(const figures_t *figures, char **text,
                            sg_error_t *error)
{
    json_object *const root = json_object_new_object();
    sg_json_count(root, "events", figures->n_events);
    sg_json_count(root, "events_with_truth", figures->n_with_truth);
    sg_json_count(root, "measurements", figures->n_measurements);
    sg_json_count(root, "selected_particles", figures->n_selected);
    put_rules(sg_json_map(root, "rules"), figures->settings);
    for (uint32_t kind = 0; kind < N_FINDINGS; kind++) {
        if (figures->findings[kind].present) {
            put_finding(root, figures, kind);
        }
    }
    for (int place = 0; place < N_PLACES; place++) {
        if (figures->parameters[place][0].residual.count) {
            put_place(root, figures, place);
        }
    }
    resolutions_as_json(figures, root);
    material_as_json(&figures->material, root);
    vertices_as_json(&figures->vertices, root);
    return sg_json_finish(root, text, error);
}
