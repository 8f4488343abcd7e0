/* What the host side of `track_truth` and its kernel share. */
#ifndef TRACK_TRUTH_TRACK_TRUTH_H
#define TRACK_TRUTH_TRACK_TRUTH_H

#include <sagitta/physics/truth.h>
#include <sagitta/ports.h>

#define TRACK_TRUTH_TRACKS(X)                                                  \
    X(ROWS, rows, "", "one row per track")                                     \
    X(U32, n_measurements, "", "its rows of `track_hits`")                     \
    X(INDEX, first_state, "track_states", "the first of those")
SG_COLLECTION(track_truth_tracks, TRACK_TRUTH_TRACKS)

#define TRACK_TRUTH_MATCHES(X)                                                 \
    X(ROWS, rows, "", "one row per track, in the same order")                  \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(U64, particle_id, "", "that made most of its hits; 0 if none made any")  \
    X(U32, n_majority_hits, "", "the track's hits that this particle made")    \
    X(F32, purity, "", "their share of its hits of known origin")
SG_COLLECTION(track_truth_matches, TRACK_TRUTH_MATCHES)

#define PORTS(X)                                                               \
    X(INPUT, tracks, "tracks", track_truth_tracks, "to be matched")            \
    X(INPUT, hits, "track_hits", sg_track_hits, "their hits")                  \
    X(INPUT, truth, "truth", sg_truth, "the particle of each hit")             \
    X(OUTPUT, out, "track_truth", track_truth_matches, "each track's particle")

typedef struct {
    SG_VIEWS(PORTS)
} track_truth_args_t;

SG_KERNEL(track_truth_match, track_truth_args_t);

#endif
