/* Cuts a file into events for the library, and keeps of each the particles
 * that may reach a detector. */
#include "listing.h"
#include "record.h"

#include <sagitta/text/file.h>

#define FINAL 1          /* a particle's status */
#define LEAST_FLIGHT 1.0 /* mm, of a decayed particle that is kept */
#define LEAST_HADRON 100 /* lower codes are partons, bosons and leptons */
#define LARGEST_VALUE 1e30

typedef struct {
    listing_t *listing;
    int version;                    /* of the format; 0 outside a listing */
    sg_buffer_t text;               /* of the event so far */
    uint64_t line;                  /* its first */
    double n_vertices, n_particles; /* as its first line states */
    double due; /* in HepMC2, the particles that the last vertex still lacks */
} reading_t;

static double flight_of(const hepmc_particle_t *particle)
{
    double sum = 0;
    for (int i = 0; i < 3 && particle->ends; i++) {
        const double way = particle->end[i] - particle->start[i];
        sum += way * way;
    }
    return sg_sqrt(sum);
}

static bool is_v0(int32_t type)
{
    return type == SG_K0S || llabs(type) == SG_LAMBDA;
}

static bool is_kept(const hepmc_particle_t *particle)
{
    const long long code = llabs(particle->type);
    const bool is_free = code >= LEAST_HADRON
                             ? code / 10 % 10 != 0 || code > 1000000
                             : code >= SG_ELECTRON && code != 21 && code < 40;
    return particle->status == FINAL ||
           (is_free && particle->mother != SG_NONE &&
            flight_of(particle) >=
                (is_v0(particle->type) ? 1e-30 : LEAST_FLIGHT));
}

/* The id of the nearest ancestor that flew, or 0. */
static uint64_t parent_of(const hepmc_record_t *record, uint32_t index)
{
    for (uint32_t steps = 0; steps < record->n_particles; steps++) {
        index = record->particles[index].mother;
        if (index >= record->n_particles) {
            break;
        }
        if (is_kept(&record->particles[index])) {
            return SG_NTH_PARTICLE(index);
        }
    }
    return 0;
}

static sg_status_t keep(listing_t *listing, const hepmc_record_t *record,
                        uint32_t index, sg_error_t *error)
{
    const hepmc_particle_t *in = &record->particles[index];
    const bool is_final = in->status == FINAL;
    const float charge = sg_charge_of(in->type);
    listing->counts[COUNT_FINAL] += is_final;
    listing->counts[COUNT_CHARGED] += is_final && charge != 0;
    listing->counts[COUNT_K0S] += in->type == SG_K0S;
    listing->counts[COUNT_LAMBDA] += llabs(in->type) == SG_LAMBDA;
    if (!is_kept(in)) {
        return SG_OK;
    }
    const sg_particle_t out = {
        .id = SG_NTH_PARTICLE(index),
        .parent = parent_of(record, index),
        .type = in->type,
        .at = {(float)in->start[0], (float)in->start[1], (float)in->start[2]},
        .time = (float)in->start[3],
        .p = {(float)in->p[0], (float)in->p[1], (float)in->p[2]},
        .mass = in->mass > 0 ? (float)in->mass : sg_mass_of(in->type),
        .charge = charge,
        .flight = is_final ? 0 : (float)flight_of(in)};
    return sg_buffer_add(&listing->sample.particles, &out, sizeof out, error);
}

static sg_status_t lacking(const reading_t *reading, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "expected %g more of the P lines that a vertex announces",
                   reading->due);
}

static sg_status_t close_event(reading_t *reading, const char *path,
                               sg_error_t *error)
{
    listing_t *const listing = reading->listing;
    hepmc_record_t record = {0};
    if (!reading->text.bytes) {
        return SG_OK;
    }
    sg_status_t status =
        reading->due > 0 ? lacking(reading, error)
                         : hepmc_parse(reading->text.data, reading->text.bytes,
                                       reading->version, &record, error);
    if (status == SG_OK) {
        status =
            sg_sample_open(&listing->sample, (uint64_t)record.number, error);
    }
    for (uint32_t i = 0; i < record.n_particles && status == SG_OK; i++) {
        status = keep(listing, &record, i, error);
    }
    free(record.particles);
    status = sg_in_line(status, path, reading->line, error);
    listing->counts[COUNT_EVENTS]++;
    listing->counts[COUNT_PARTICLES] += record.n_particles;
    listing->counts[COUNT_VERTICES] += record.n_vertices;
    reading->text.bytes = 0;
    return status;
}

/* Of HepMC3's format: the number at `place` in a line. */
static sg_status_t check_link(reading_t *reading, const char *line,
                              const char *word, int place, double value,
                              sg_error_t *error)
{
    const char *const close = strchr(word, ']');
    if (*line == 'E') {
        reading->n_vertices = place == 1 ? value : reading->n_vertices;
        reading->n_particles = place == 2 ? value : reading->n_particles;
    }
    const bool is_parent = *line == 'P' && place == 1;
    const bool enters = *line == 'V' && place >= 2 && close;
    if ((is_parent || enters) &&
        (value > reading->n_particles ||
         value < (enters ? 0 : -reading->n_vertices))) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found a link to %g, expected one of the event's %g particles%s",
            value, reading->n_particles, enters ? "" : " or of its vertices");
    }
    return SG_OK;
}

/* Of HepMC2's format, where a vertex's particles follow it. */
static sg_status_t count_due(reading_t *reading, const char *line, int place,
                             double value, sg_error_t *error)
{
    if (*line == 'V' && place == 0 && reading->due > 0) {
        return lacking(reading, error);
    }
    if (*line == 'V' && (place == 6 || place == 7)) {
        reading->due += value;
    }
    if (*line == 'P' && place == 0 && --reading->due < 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a particle that no vertex announces");
    }
    return SG_OK;
}

/* The library takes any word for the number 0, any unit for GeV or cm, and a
 * link that leads nowhere for none. */
static sg_status_t check_line(reading_t *reading, const char *line,
                              sg_error_t *error)
{
    static const char *const units[] = {"U GEV MM", "U GEV CM", "U MEV MM",
                                        "U MEV CM"};
    bool has_units = *line != 'U';
    for (uint32_t i = 0; i < SG_COUNT(units); i++) {
        has_units |= strcmp(line, units[i]) == 0;
    }
    if (!has_units) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found '%.40s', expected the units GEV or MEV, and MM "
                       "or CM",
                       line);
    }
    static const char between[] = " [],@";
    const char *word = line + 1 + strspn(line + 1, between);
    if (!*word) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found '%c' alone, expected numbers after it", *line);
    }
    for (int place = 0; *line != 'U' && *word; place++) {
        const size_t length = strcspn(word, between);
        char *end;
        const double value = strtod(word, &end);
        if (end != word + length || !(sg_abs(value) < LARGEST_VALUE)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found '%.*s', expected a number",
                           (int)(length < 40 ? length : 40), word);
        }
        SG_TRY(reading->version == 2
                   ? count_due(reading, line, place, value, error)
                   : check_link(reading, line, word, place, value, error));
        word += length + strspn(word + length, between);
    }
    return SG_OK;
}

/* Weights, attributes and the like are of no use here, and are left out. */
static sg_status_t add_line(reading_t *reading, sg_lines_t *lines,
                            sg_error_t *error)
{
    char *const line = lines->text;
    while (lines->length && strchr(" \t", line[lines->length - 1])) {
        line[--lines->length] = 0;
    }
    const bool is_mark = strncmp(line, "HepMC::", 7) == 0;
    if (is_mark || *line == 'E') {
        SG_TRY(close_event(reading, lines->path, error));
        reading->line = lines->number;
    }
    if (is_mark && strstr(line, "_EVENT_LISTING")) {
        reading->version = strstr(line, "::IO_GenEvent-START") ? 2
                           : strstr(line, "::Asciiv3-START")   ? 3
                                                               : 0;
    }
    if (!*line || !strchr("EUVP", *line) || !strchr(" ", line[1])) {
        return SG_OK;
    }
    const sg_status_t status =
        !reading->version ? SG_FAIL(error, SG_ERROR_INPUT,
                                    "found '%.40s' outside a listing of HepMC2 "
                                    "(IO_GenEvent) or HepMC3 (Asciiv3)",
                                    line)
        : *line != 'E' && !reading->text.bytes
            ? SG_FAIL(error, SG_ERROR_INPUT,
                      "found '%.40s', expected an event's E line first", line)
            : check_line(reading, line, error);
    SG_TRY(sg_in_line(status, lines->path, lines->number, error));
    SG_TRY(sg_buffer_add(&reading->text, line, lines->length, error));
    return sg_buffer_add(&reading->text, "\n", 1, error);
}

static sg_status_t read_lines(reading_t *reading, sg_lines_t *lines,
                              sg_error_t *error)
{
    SG_TRY(sg_lines_next(lines, error));
    while (lines->text) {
        SG_TRY(add_line(reading, lines, error));
        SG_TRY(sg_lines_next(lines, error));
    }
    if (reading->version) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: the file is cut short; expected a last line "
                       "HepMC::...-END_EVENT_LISTING",
                       lines->path);
    }
    return reading->listing->counts[COUNT_EVENTS]
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "%s: found no event, expected the text of HepMC2 "
                         "(IO_GenEvent) or HepMC3 (Asciiv3)",
                         lines->path);
}

sg_status_t read_listing(const char *path, listing_t *listing,
                         sg_error_t *error)
{
    reading_t reading = {.listing = listing};
    sg_lines_t lines;
    sg_status_t status = sg_lines_open(&lines, path, error);
    if (status == SG_OK) {
        status = read_lines(&reading, &lines, error);
    }
    sg_lines_close(&lines);
    free(reading.text.data);
    sg_sampled_t *const events = SG_SAMPLED(listing->sample);
    const size_t count = SG_SAMPLE_SIZE(listing->sample);
    bool ascends = true;
    for (size_t i = 0; i < count; i++) {
        ascends &= events[i].number <= INT64_MAX &&
                   (i == 0 || events[i].number > events[i - 1].number);
    }
    for (size_t i = 0; i < count && !ascends; i++) {
        events[i].number = i;
    }
    return status;
}
