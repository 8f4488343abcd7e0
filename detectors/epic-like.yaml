# A silicon tracker after the published outline of ePIC's, for a field of 1.7 T.
# It is a starting point for studies, not the collaboration's geometry: it has
# no supports, services, gas detectors or timing layers.
version: 1
layers:
  - {r: 31 mm, z: [-500, 500], x_over_x0: 0.0022}
  - {r: 36 mm, z: [-135, 135], x_over_x0: 0.0005, pitch: [20 um, 20 um], thickness: 50 um}
  - {r: 48 mm, z: [-135, 135], x_over_x0: 0.0005, pitch: [20 um, 20 um], thickness: 50 um}
  - {r: 120 mm, z: [-135, 135], x_over_x0: 0.0005, pitch: [20 um, 20 um], thickness: 50 um}
  - {r: 270 mm, z: [-270, 270], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {r: 420 mm, z: [-420, 420], x_over_x0: 0.0055, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: -1050 mm, r: [46, 421], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: -850 mm, r: [40, 421], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: -650 mm, r: [37, 421], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: -450 mm, r: [37, 415], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: -250 mm, r: [37, 240], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: 250 mm, r: [37, 240], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: 450 mm, r: [37, 415], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: 700 mm, r: [38, 421], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: 1000 mm, r: [53, 421], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
  - {z: 1350 mm, r: [70, 421], x_over_x0: 0.0026, pitch: [20 um, 20 um], thickness: 50 um}
