# How `sagitta compare` matches rows, and how far their values may differ.
# This is not a workflow; docs/compare.md explains its keys.
version: 1

# For a column that is not listed. Whole numbers and text must be the same.
default: {absolute: 1e-6, relative: 0.1%}

collections:
  measurements:
    columns:
      "local[01]": &local {absolute: 1e-4}
      "var_*": &variance {relative: 0.1%}

  spacepoints:
    columns:
      "[xyz]": {absolute: 1e-3}
      "local[01]": *local
      "var_*": *variance
      iphi: {absolute: 1, period: 65536}

  seeds:
    keys: [bottom, middle, top]
    common: 99.95%
    columns:
      weight: {absolute: 0.02}
      z_vertex: {absolute: 0.01}

  params:
    follows: seeds
    columns:
      phi: {absolute: 1e-5, period: 6.283185307179586}
      theta: {absolute: 1e-5}
      qop: {absolute: 1e-4}
      "local[01]": *local
      "var_*": *variance

  tracks:
    keys: [seed|first_measurement]
    common: 99%
    within: 99%
    columns:
      seed: {refers: seeds}
      track_id: {ignore: true}
      first_state: {ignore: true}
      "[dz]0": &fitted {absolute: 0.005}
      phi: &azimuth {absolute: 1e-4, period: 6.283185307179586}
      theta: {absolute: 1e-4}
      qop: &curvature {absolute: 1e-4, relative: 0.1%}
      pt: {ignore: true}      # these three follow from theta and qop
      eta: {ignore: true}
      charge: {ignore: true}
      chi2: &chi2 {absolute: 0.05, relative: 1%}
      "var_*": {relative: 1%}
      "cov_*": {absolute: 1e-6, relative: 5%}

  track_hits: &members
    keys: [track_id, measurement]
    by_first_key: true
    common: 99%
    columns:
      track_id: {refers: tracks}

  track_measurements: *members

  track_truth:
    keys: [track_id]
    common: 99%
    within: 99%
    columns:
      track_id: {refers: tracks}

  track_states:
    keys: [track_id, measurement]
    by_first_key: true
    common: 99%
    within: 99%
    columns:
      track_id: {refers: tracks}
      "local[01]": *fitted
      "residual[01]": *fitted
      phi: *azimuth
      theta: {absolute: 1e-4}
      qop: *curvature
      chi2: *chi2
      "var_*": {relative: 1%}

  vertices:
    keys: [leading_track]
    common: 95%
    within: 90%
    columns:
      leading_track: &fitted_track {refers: tracks}
      vertex_id: {ignore: true}
      first_track: {ignore: true}
      "[xyz]": &vertex {absolute: 0.01}
      "free_[xy]": *vertex
      "var_*": {relative: 10%}
      "cov_*": {absolute: 1e-4, relative: 10%}
      chi2: &sum {absolute: 3, relative: 5%}
      ndf: *sum
      n_tracks: *sum
      sum_pt2: {absolute: 0.5, relative: 5%}

  vertex_tracks:
    keys: [vertex_id, track_id]
    common: 95%
    within: 95%
    columns:
      vertex_id: {refers: vertices}
      track_id: *fitted_track
      weight: {absolute: 0.05}

  v0s:
    keys: [positive, negative]
    common: 95%
    within: 95%
    columns:
      positive: *fitted_track
      negative: *fitted_track
      "[xyz]": {absolute: 0.05, relative: 0.1%}
      "*p[xyz]": {absolute: 1e-3, relative: 0.2%}
      "mass_*": {absolute: 5e-4, relative: 0.1%}
      chi2: {absolute: 0.1, relative: 2%}
      "var_*": {relative: 5%}

  crossings:
    keys: [track_id, step, surface]
    by_first_key: true
    common: 99.8%
    within: 99.9%
    columns:
      track_id: &track {refers: seeds}
      path: &place {absolute: 0.01}
      "[xyzt]": *place
      "l[01]": *place
      "p[xyz]": &momentum {absolute: 1e-4, relative: 0.1%}

  states:
    keys: [track_id, step, surface]
    by_first_key: true
    common: 99.8%
    within: 99%
    columns:
      track_id: *track
      path: *place
      "[xyzt]": *place
      "l[01]": *place
      phi: {absolute: 1e-4, period: 6.283185307179586}
      theta: {absolute: 1e-4}
      "c[0-5][0-5]": {relative: 1%, covariance: true}

  summary:
    keys: [track_id]
    within: 99.8%
    columns:
      track_id: *track
      n_steps: {ignore: true}
      path: *place
      "[xyzt]": *place
      "p[xyz]": *momentum

  material:
    keys: [track_id]
    within: 99%
    columns:
      track_id: *track
      eta: {absolute: 1e-4}
      phi: {absolute: 1e-5, period: 6.283185307179586}
      "[st][XL]0": {relative: 0.1%}
      "var_*": {relative: 1%}

  material_steps:
    keys: [track_id, step, surface]
    by_first_key: true
    common: 99.8%
    within: 99%
    columns:
      track_id: *track
