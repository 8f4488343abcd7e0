/* Lengths are in mm, energies in GeV, charges in e and angles in rad. */
#ifndef SAGITTA_PHYSICS_UNITS_H
#define SAGITTA_PHYSICS_UNITS_H

#define SG_TESLA 0.000299792458  /* GeV / (e mm), so that radius = pT / B */
#define SG_NANOSECOND 299.792458 /* mm */

#endif
