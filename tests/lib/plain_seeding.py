"""Triplet seeding by brute force in double precision, to check the plugin."""
import math
import struct
from types import SimpleNamespace

DEFAULTS = dict(
    z_min=-2000, z_max=2000, r_max=200, phi_min=-math.pi, phi_max=math.pi, beam_pos=[0, 0],
    phi_bin_deflection_coverage=1, neighbor_scope=[1, 1], b_field_in_z=1.99724, min_pt=0.5,
    cot_theta_max=27.2845, impact_max=10, collision_region_min=-250, collision_region_max=250,
    delta_r_min=20, delta_r_max=80, delta_z_max=450, sigma_scattering=3, max_pt_scattering=10,
    rad_length_per_seed=0.05, impact_weight_factor=1, delta_inv_helix_diameter=3e-5,
    filter_delta_r_min=5, compat_seed_weight=200, compat_seed_limit=2, good_sp_t_max_radius=150,
    good_sp_t_weight_increase=200, good_sp_b_min_radius=150, good_sp_b_weight_increase=400,
    good_sp_b_min_weight=380, max_seeds_per_middle=5, seed_min_weight=200, sp_b_min_radius=43)
TESLA = 0.000299792458


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


class Seeder:
    """Points are (x, y, z) or (x, y, z, var_r, var_z)."""

    def __init__(self, points, **settings):
        s = self.s = SimpleNamespace(**{**DEFAULTS, **settings})
        self.field = abs(s.b_field_in_z) * TESLA
        self.radius = s.min_pt / self.field
        x0 = s.rad_length_per_seed
        self.highland = 0.0136 * math.sqrt(x0) * (1 + 0.038 * math.log(x0))
        inner = s.r_max - s.delta_r_max
        sweep = math.asin(s.r_max / 2 / self.radius)
        if inner > 0:
            sweep += abs(math.asin(s.impact_max / inner) - math.asin(s.impact_max / s.r_max))
            sweep -= math.asin(inner / 2 / self.radius)
        self.n_phi = int(2 * math.pi * s.phi_bin_deflection_coverage / sweep) + 1
        self.n_z = max(1, int((s.z_max - s.z_min) / (s.cot_theta_max * s.delta_r_max)))
        self.points, self.bins = {}, {}
        for row, point in enumerate(points):
            self.add(row, *point)

    def add(self, row, x, y, z, var_r=0, var_z=0):
        s = self.s
        x, y = x - s.beam_pos[0], y - s.beam_pos[1]
        phi, rho = math.atan2(y, x), math.hypot(x, y)
        if (s.z_min <= z <= s.z_max and s.phi_min <= phi <= s.phi_max
                and int(rho) < int(s.r_max + math.hypot(*s.beam_pos))):
            key = (int((phi - s.phi_min) / (s.phi_max - s.phi_min) * self.n_phi) % self.n_phi,
                   min(int((z - s.z_min) / (s.z_max - s.z_min) * self.n_z), self.n_z - 1))
            point = SimpleNamespace(row=row, x=x, y=y, z=z, r=math.hypot(x, y), var_r=var_r,
                                    var_z=var_z, key=key)
            self.points[row] = point
            self.bins.setdefault(key, []).append(point)

    def neighbours(self, m):
        below, above = self.s.neighbor_scope
        for phi in dict.fromkeys((m.key[0] + i) % self.n_phi for i in range(-below, above + 1)):
            for z in range(m.key[1] - below, m.key[1] + above + 1):
                yield from self.bins.get((phi, z), ())

    def helix_passes(self, m, n):
        dx, dy = n.x - m.x, n.y - m.y
        chord = math.hypot(dx, dy)
        if chord > 2 * self.radius:
            return True
        h = math.sqrt(self.radius ** 2 - chord ** 2 / 4) / chord
        return all(math.hypot(m.x + dx / 2 + side * h * dy, m.y + dy / 2 - side * h * dx)
                   > self.radius - self.s.impact_max for side in (1, -1))

    def doublets(self, m, sign):
        s = self.s
        for n in self.neighbours(m):
            dr, dz = sign * (n.r - m.r), sign * (n.z - m.z)
            if (s.delta_r_min < dr < s.delta_r_max
                    and abs(dz) < min(s.cot_theta_max * dr, s.delta_z_max)
                    and s.collision_region_min < m.z - m.r * dz / dr < s.collision_region_max
                    and self.helix_passes(m, n)):
                dx, dy = n.x - m.x, n.y - m.y
                w = 1 / math.hypot(dx, dy)
                t = dz * w
                yield SimpleNamespace(
                    point=n, w=w, t=t, u=(dx * m.x + dy * m.y) / m.r * w * w,
                    v=(dy * m.x - dx * m.y) / m.r * w * w,
                    e=(m.var_z + n.var_z + t * t * (m.var_r + n.var_r)) * w * w)

    def triplets(self, m, b, tops):
        """The (top, curvature, impact parameter) of each triplet of a bottom."""
        s = self.s
        allowed = (1 + b.t ** 2) * (s.sigma_scattering * self.highland) ** 2
        for p in tops:
            error2 = p.e + b.e + 2 * (b.t * p.t * m.var_r + m.var_z) * b.w * p.w
            kink = abs(b.t - p.t) - math.sqrt(error2)
            if kink > 0 and kink * kink > allowed / s.min_pt ** 2 or p.u == b.u:
                continue
            slope = (p.v - b.v) / (p.u - b.u)
            offset = b.v - slope * b.u
            curvature = offset / math.hypot(1, slope)
            pt = self.field / abs(2 * curvature) if curvature else math.inf
            impact = abs((slope - offset * m.r) * m.r)
            if (pt >= s.min_pt and impact <= s.impact_max
                    and max(kink, 0) ** 2 <= allowed / min(pt, s.max_pt_scattering) ** 2):
                yield p.point, curvature, impact

    def weight(self, bottom, own, triplets):
        s = self.s
        top, curvature, impact = own
        radii = [top.r]
        for other, other_curvature, _ in triplets:
            if len(radii) > s.compat_seed_limit:
                break
            if (other is not top
                    and abs(other_curvature - curvature) <= s.delta_inv_helix_diameter
                    and all(abs(other.r - r) >= s.filter_delta_r_min for r in radii)):
                radii.append(other.r)
        bonus = (s.good_sp_t_weight_increase if top.r < s.good_sp_t_max_radius
                 else s.good_sp_b_weight_increase if bottom.r > s.good_sp_b_min_radius else 0)
        return -impact * s.impact_weight_factor + (len(radii) - 1) * s.compat_seed_weight + bonus

    def seeds_of(self, row):
        """The (bottom, middle, top, weight, z_vertex) of a middle's seeds, best first."""
        s, m = self.s, self.points[row]
        bottoms = list(self.doublets(m, -1))
        tops = list(self.doublets(m, 1)) if bottoms else []
        found = []
        for b in bottoms:
            bottom, triplets = b.point, list(self.triplets(m, b, tops))
            for triplet in triplets:
                top, weight = triplet[0], self.weight(bottom, triplet, triplets)
                if bottom.r <= s.good_sp_b_min_radius or weight >= s.good_sp_b_min_weight:
                    tie = bottom.y ** 2 + bottom.z ** 2 + top.y ** 2 + top.z ** 2
                    found.append((weight, tie, bottom.row, top.row, bottom.r, m.z - m.r * b.t))
        leaders = sorted(found, reverse=True)[:s.max_seeds_per_middle]
        return [(bottom, row, top, weight, z)
                for rank, (weight, _, bottom, top, r, z) in enumerate(leaders)
                if rank == 0 or weight > s.seed_min_weight or r > s.sp_b_min_radius]

    def seeds(self):
        return [seed for row in self.points for seed in self.seeds_of(row)]
