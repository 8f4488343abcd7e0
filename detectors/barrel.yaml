# The layers of the built-in barrel: a beam pipe, four layers of pixels and
# seven discs on each side, each of 0.3 mm of silicon.
version: 1
layers:
  - {r: 19 mm, z: [-1509, 1509], x_over_x0: 0.00227}
  - {r: 32 mm, z: [-490, 490], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {r: 72 mm, z: [-490, 490], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {r: 116 mm, z: [-490, 490], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {r: 172 mm, z: [-490, 490], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: -1500 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: -1300 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: -1100 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: -960 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: -820 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: -700 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: -600 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: 600 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: 700 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: 820 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: 960 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: 1100 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: 1300 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
  - {z: 1500 mm, r: [32, 172], x_over_x0: 0.0032, pitch: [50 um, 56.25 um], thickness: 0.3}
