/* Two questions settle a track. Is each crossing that the navigator reports a
 * true one, for some track within the allowance? And does it report each hit of
 * the scan that all such tracks have? */
#include "compare.h"

#include <inttypes.h>

typedef struct {
    const navigation_t *navigation;
    const sg_detector_t *detector;
    tally_t *tally;
    uint32_t track;
    uint32_t first, end; /* its rows of crossings */
    double sense;        /* -1 if it went backwards; paths here are positive */
    double length;
    allowance_t allowance;
    curve_t curve;
    const hit_t *hits;
    size_t n_hits;
} track_t;

static subject_t about(const track_t *t, uint32_t surface,
                       const vec_t *position)
{
    return (subject_t){t->navigation->name, t->track, SG_NONE, surface,
                       position};
}

static waypoint_t crossing(const track_t *t, uint32_t row)
{
    waypoint_t found = crossing_at(&t->navigation->crossings, row);
    found.point.path *= t->sense;
    return found;
}

static bool are_one(const track_t *t, const hit_t *hit, const waypoint_t *found)
{
    return hit->surface == found->surface &&
           sg_abs(hit->point.path - found->point.path) <=
               2 * hit_slack(t->allowance, hit);
}

static bool is_certain(const track_t *t, const hit_t *hit)
{
    return hit_is_certain(t->detector, &t->curve, t->allowance, hit);
}

/* How far the crossing is from lying on its surface, inside a mask. */
static double off_surface(const track_t *t, const waypoint_t *found)
{
    const sg_detector_surface_t *s =
        &sg_detector_surfaces(t->detector)[found->surface];
    const vec_t p = to_local(&s->placement, found->point.position);
    const vec_t d = direction_to_local(&s->placement, found->point.direction);
    const double height =
        surface_form(s) == FORM_LINE
            ? (p.x * d.x + p.y * d.y) / vec_rho(d)
            : shape_height(s->shape, surface_masks(t->detector, s)->bounds, p);
    uint32_t link = 0;
    return greater(-surface_margin(t->detector, found->surface,
                                   found->point.position, &link),
                   sg_abs(height));
}

static void check_against_hits(const track_t *t, const waypoint_t *found,
                               const waypoint_t *before)
{
    findings_t *findings = &t->tally->findings;
    const subject_t subject = about(t, found->surface, &found->point.position);
    const double path = t->sense * found->point.path;
    const hit_t *match = NULL;
    for (size_t i = 0; i < t->n_hits && !(match && match->reported); i++) {
        match = are_one(t, &t->hits[i], found) ? &t->hits[i] : match;
    }
    const bool certain = match && is_certain(t, match);
    if (certain && are_one(t, match, before)) {
        findings_add(findings, FINDING_ERROR, subject,
                     "reported twice at path %.4f mm", path);
    } else if (certain && !match->reported) {
        findings_add(findings, FINDING_ERROR, subject,
                     "reported at path %.4f mm, but the track has left this "
                     "surface's volume, or the world",
                     path);
    } else if (!match || !match->reported) {
        findings_add(findings, FINDING_NEAR_EDGE, subject,
                     "reported at path %.4f mm; the exact curve %s", path,
                     match && match->margin >= 0
                         ? "turns another way at this corner"
                         : "just misses it");
    }
}

static void check_crossing(const track_t *t, const waypoint_t *found,
                           const waypoint_t *before)
{
    findings_t *findings = &t->tally->findings;
    const subject_t subject = about(t, found->surface, &found->point.position);
    const point_t exact = curve_at(&t->curve, found->point.path);
    const double allowed = allowed_shift(t->allowance, &exact);
    const double astray =
        vec_norm(vec_sub(found->point.position, exact.position));
    const double off = off_surface(t, found),
                 path = t->sense * found->point.path;
    t->tally->compared++;
    t->tally->worst = greater(astray, t->tally->worst);
    if (!(astray <= allowed)) {
        findings_add(findings, FINDING_ERROR, subject,
                     "found %.3g mm from the exact curve at path %.4f mm, "
                     "expected at most %.3g mm",
                     astray, path, allowed);
    } else if (!(off <= allowed)) {
        findings_add(findings, FINDING_ERROR, subject,
                     "reported at path %.4f mm, but found %.3g mm off the "
                     "surface, expected at most %.3g mm",
                     path, off, allowed);
    } else if (found->point.path < before->point.path - 2 * allowed) {
        findings_add(findings, FINDING_ERROR, subject,
                     "reported at path %.4f mm, after a crossing at %.4f mm",
                     path, t->sense * before->point.path);
    } else {
        check_against_hits(t, found, before);
    }
}

static void check_hit(const track_t *t, const hit_t *hit)
{
    for (uint32_t row = t->first; row < t->end; row++) {
        if (column_value(t->navigation->crossings.columns[SURFACE], row) ==
            hit->surface) {
            const waypoint_t found = crossing(t, row);
            if (are_one(t, hit, &found)) {
                return;
            }
        }
    }
    const double slack = hit_slack(t->allowance, hit);
    if (hit->point.path > t->length - slack &&
        column_value(t->navigation->summary[STATUS], t->track) !=
            SG_TRACK_LEFT_WORLD) {
        return;
    }
    findings_add(&t->tally->findings,
                 is_certain(t, hit) ? FINDING_ERROR : FINDING_NEAR_EDGE,
                 about(t, hit->surface, &hit->point.position),
                 "missed at path %.4f mm, %.3g mm inside its edge with a "
                 "margin of %.3g mm%s",
                 t->sense * hit->point.path, hit->margin, slack,
                 hit->astray ? ": it lies outside its volume there" : "");
}

static bool is_exit(const track_t *t, const waypoint_t *found)
{
    if (found->surface == SG_NONE) {
        return false;
    }
    const sg_detector_surface_t *s =
        &sg_detector_surfaces(t->detector)[found->surface];
    const sg_detector_mask_t *masks = surface_masks(t->detector, s);
    const vec_t local = to_local(&s->placement, found->point.position);
    const double allowed = allowed_shift(t->allowance, &found->point);
    bool exits = false;
    for (uint32_t i = 0; i < s->n_masks; i++) {
        exits |= masks[i].link == SG_NONE &&
                 shape_margin(s->shape, masks[i].bounds, local) >= -allowed;
    }
    return exits;
}

static void check_crossings(const track_t *t, uint32_t status)
{
    waypoint_t last = {.surface = SG_NONE};
    for (uint32_t row = t->first; row < t->end; row++) {
        const waypoint_t found = crossing(t, row);
        if (found.surface != SG_NONE) {
            check_crossing(t, &found, &last);
            last = found;
        }
    }
    if (status == SG_TRACK_LEFT_WORLD && !is_exit(t, &last)) {
        findings_add(
            &t->tally->findings, FINDING_ERROR,
            about(t, last.surface, &last.point.position),
            "the track is said to leave the world here, but no portal does");
    }
}

static void write_hit(const track_t *t, const hit_t *hit, uint32_t step)
{
    const sg_detector_surface_t *s =
        &sg_detector_surfaces(t->detector)[hit->surface];
    point_t point = hit->point;
    point.direction = vec_scale(point.direction, t->sense);
    double local[2];
    hit_coordinates(t->detector, hit->surface, &point, local);
    page_add(
        &t->tally->page,
        "%" PRIu64 ",%u,%u,%u,%u,%.13g,%.13g,%.13g,%.13g,%.13g,%.13g,%.6g\n",
        t->navigation->tracks->track_id[t->track], step, s->volume,
        hit->surface, s->type, t->sense * point.path, point.position.x,
        point.position.y, point.position.z, local[0], local[1], hit->margin);
}

/* A helix is followed a little further than the navigator took it. */
static void scan(track_t *t, const point_t *start)
{
    const sg_tracks_const_t *tracks = t->navigation->tracks;
    const uint32_t i = t->track;
    const double p =
        vec_norm((vec_t){tracks->px[i], tracks->py[i], tracks->pz[i]});
    t->curve = curve_from(
        start->position, vec_scale(start->direction, t->sense),
        vec_scale(t->navigation->field, t->sense * tracks->q[i] / p));
    sg_buffer_t *hits = &t->tally->hits;
    t->tally->findings.failed |=
        !scan_curve(t->navigation->scanner, &t->curve,
                    lesser(t->length + SCAN_REACH, SCAN_LONGEST), hits);
    t->hits = SG_BUFFER_ITEMS(*hits, hit_t);
    t->n_hits = SG_BUFFER_COUNT(*hits, hit_t);
}

void compare_track(const void *data, uint32_t track, tally_t *tally)
{
    const navigation_t *navigation = data;
    const uint32_t status =
        (uint32_t)column_value(navigation->summary[STATUS], track);
    const double path = column_value(navigation->summary[END_PATH], track);
    track_t t = {.navigation = navigation,
                 .detector = navigation->scanner->detector,
                 .tally = tally,
                 .track = track,
                 .first = navigation->crossings.first[track],
                 .end = navigation->crossings.first[track + 1],
                 .sense = path < 0 ? -1 : 1,
                 .length = sg_abs(path),
                 .allowance = navigation->allowance};
    t.allowance.steps_per_mm =
        column_value(navigation->summary[N_STEPS], track) /
        greater(t.length, 1);
    point_t start;
    const bool starts =
        track_start(navigation->tracks, track, t.detector, &start);
    if (status != SG_TRACK_LEFT_WORLD && status != SG_TRACK_PATH_LIMIT) {
        const waypoint_t last =
            t.end > t.first ? crossing(&t, t.end - 1)
                            : (waypoint_t){.point = start, .surface = SG_NONE};
        findings_add(&tally->findings, FINDING_ERROR,
                     about(&t, last.surface, &last.point.position),
                     "lost%s: %s",
                     last.surface == SG_NONE ? "" : " after this surface",
                     track_ending(status));
    }
    if (!starts || status == SG_TRACK_OUTSIDE || status == SG_TRACK_BAD_START) {
        return;
    }
    scan(&t, &start);
    check_crossings(&t, status);
    for (uint32_t i = 0, step = 0; i < t.n_hits; i++) {
        if (t.hits[i].reported) {
            check_hit(&t, &t.hits[i]);
        }
        if (t.hits[i].reported && navigation->write_scan) {
            write_hit(&t, &t.hits[i], step++);
        }
    }
}
