dataset: prcc-sketch
source: >-
  Yang et al., Person Re-identification by Contour Sketch under Moderate Clothing Change (TPAMI 2019). Get it from
  https://www.isee-ai.cn/~yangqize/clothing.html
terms: Research, on its authors' terms.
counts: {all: 33698, people: 221}
# Every picture from camera A is in the gallery (multi-shot), except under single-shot, which is the paper's protocol.
# Naming the gallery's camera makes the validation people enrol from it too.
protocols:
  changed-clothes: {gallery: image, probe: image, exclude: [camera, outfit], rows: {gallery: {camera: [A]}, probe: {camera: [C]}}}
  same-clothes: {gallery: image, probe: image, exclude: [camera], require: [outfit], rows: {gallery: {camera: [A]}, probe: {camera: [B]}}}
  general: {gallery: image, probe: image, exclude: [camera]}
  single-shot: {gallery: image, probe: image, exclude: [camera, outfit], rows: {gallery: {camera: [A]}, probe: {camera: [C]}}, draws: 10}
